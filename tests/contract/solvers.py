"""One call for each solver and each of its main code paths, for the tests that every solver must pass."""

import numpy as np

import partita
from partita import Graph

SOLVERS = {
    "pivot": partita.pivot,
    "bisection": lambda graph, **options: partita.partition(graph, 2, **options),
    "fast": lambda graph, **options: partita.partition(graph, 37, preset="fast", imbalance=0, **options),
    "search": lambda graph, **options: partita.partition(graph, 3, preset="fast", work=4, **options),
    "default": lambda graph, **options: partita.partition(graph, 12, **options),
    "volume": lambda graph, **options: partita.partition(graph, 70, objective="volume", **options),
    "volume search": lambda graph, **options: partita.partition(
        graph, 3, objective="volume", preset="fast", work=3, **options
    ),
    "constrained": lambda graph, **options: partita.partition(
        Graph(graph, 1 + np.arange(2 * Graph(graph).n).reshape(-1, 2) % 3),
        6,
        imbalance=0.5,
        targets=[1, 2] * 3,
        fixed={0: 5, 77: 1},
        connected=True,
        preset="fast",
        **options,
    ),
    "repartition": lambda graph, **options: partita.partition(
        graph, 9, initial=np.linspace(0, 8.5, Graph(graph).n).astype(int), **options
    ),
    "correlation": partita.correlation_clustering,
    "links": lambda graph, **options: partita.correlation_clustering(
        graph, absent=0.1, must_link=[(0, 99)], cannot_link=[(0, 1)], work=2, **options
    ),
    "communities": partita.communities,
    "mix": lambda graph, **options: partita.mix_clustering(graph, preset="fast", **options),
    "max_size": lambda graph, **options: partita.communities(
        graph, 0.01, objective="cpm", max_size=30, **options
    ),
    "community search": lambda graph, **options: partita.communities(graph, preset="fast", work=3, **options),
}
