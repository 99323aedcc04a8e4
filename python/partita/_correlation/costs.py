"""The cost model of correlation clustering."""

from dataclasses import dataclass

from partita._common.validation import check_non_negative


@dataclass(slots=True)
class CorrelationCosts:
    """The arguments ``signed`` and ``absent``, which determine the cost of a pair together with the graph."""

    signed: bool
    absent: float | None

    def get_absent_cost(self) -> float:
        """Return the cost of joining an unlisted pair, with its default applied."""
        return int(not self.signed) if self.absent is None else self.absent


def check_costs(signed: bool, absent: float | None) -> CorrelationCosts:
    return CorrelationCosts(bool(signed), None if absent is None else check_non_negative("absent", absent))
