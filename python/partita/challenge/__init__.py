"""The scoring rules of the 10th DIMACS Implementation Challenge, for the results of any solvers.

``measure`` completes an ``Entry`` from a solver's labels, and ``score`` computes the standings of the six
competitions from a list of entries. ``docs/challenge.md`` states the rules.
"""

from partita.challenge._benchmark import benchmark
from partita.challenge._entries import Entry, is_feasible, measure
from partita.challenge._rules import dominance_counts, mix_ranks, points, ranks
from partita.challenge._scoring import score

__all__ = [
    "Entry",
    "benchmark",
    "dominance_counts",
    "is_feasible",
    "measure",
    "mix_ranks",
    "points",
    "ranks",
    "score",
]

# Pickles name the class by this public path. Older ones name `partita.challenge._entries`, which must remain.
Entry.__module__ = __name__
