"""Converts the scores of pairs to signed edge weights.

With the threshold t, a probability p has the weight log₂(p / (1 − p)) − log₂(t / (1 − t)), and a raw weight
w becomes w − t. A pair whose score is at least t is a match, and has a positive weight.
"""

from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from partita._common.arrays import Array, raise_if_any
from partita._common.options import ScoreScale
from partita._common.tables import get_column

# Probabilities are clipped to this distance from 0 and 1, which keeps their log odds finite.
_PROBABILITY_EPSILON = 2.0**-53
# A score within this relative distance of the threshold counts as equal to it, because the mean of repeated
# scores has a rounding error.
_THRESHOLD_TOLERANCE = 1e-13
# The weight of a pair whose score equals the threshold. It is positive because the pair is a match.
_WEIGHT_AT_THRESHOLD = 2.0**-20


@dataclass(frozen=True)
class ScoreModel:
    """The name of the score column, and the interpretation of its values."""

    column: str
    scale: ScoreScale
    threshold: float

    @property
    def is_probability(self) -> bool:
        return self.scale == "probability"

    def read_scores(self, table: Any) -> Array:
        """Return the validated scores as float64. The column holds numbers or their text."""
        try:
            scores: Array = get_column(table, self.column).cast(pa.float64(), safe=False).to_numpy()
        except pa.ArrowException as error:
            raise ValueError(f"column {self.column!r} must hold numbers: {error}") from None
        raise_if_any(self.column, scores, ~np.isfinite(scores), "finite")
        if self.is_probability:
            expected = (
                f'from 0 to 1; for other scores pass scale="weight" and score="{self.column}" '
                f"(--scale weight --score {self.column})"
            )
            raise_if_any(self.column, scores, (scores < 0) | (scores > 1), expected)
        return scores

    def adapt_to_precision(self, table: Any) -> "ScoreModel":
        """Return a model in which a float32 score of 0.9, which is below the float64 0.9, reaches 0.9."""
        if not pa.types.is_float32(get_column(table, self.column).type):
            return self
        return replace(self, threshold=min(self.threshold, float(np.float32(self.threshold))))

    def compute_weights(self, scores: Array) -> Array:
        threshold = self.threshold
        weights: Array
        if self.is_probability:
            weights = _compute_log_odds(scores) - _compute_log_odds(threshold)
        else:
            weights = scores - threshold
        weights[np.abs(scores - threshold) <= _THRESHOLD_TOLERANCE * abs(threshold)] = _WEIGHT_AT_THRESHOLD
        return weights


def make_score_model(score: str | None, threshold: float | None, scale: ScoreScale | None) -> ScoreModel:
    """Validate the caller's arguments. The default columns are Splink's two score columns."""
    scale = scale or ("weight" if score == "match_weight" else "probability")
    if scale not in get_args(ScoreScale):
        raise ValueError(f'scale must be "probability" or "weight", not {scale!r}')
    if threshold is None:
        threshold = 0.5 if scale == "probability" else 0.0
    lower_limit, upper_limit = (0, 1) if scale == "probability" else (-np.inf, np.inf)
    if not (isinstance(threshold, int | float | np.number) and lower_limit < threshold < upper_limit):
        raise ValueError(
            f"threshold must be a number between {lower_limit} and {upper_limit}, not {threshold!r}"
        )
    return ScoreModel(score or f"match_{scale}", scale, threshold)


def _compute_log_odds(probability: Any) -> Any:
    clipped = np.clip(probability, _PROBABILITY_EPSILON, 1 - _PROBABILITY_EPSILON)
    return np.log2(clipped / (1 - clipped))
