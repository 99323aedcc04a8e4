"""The exceptions of the package."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from partita._common.pickling import VersionedState


class InfeasibleError(VersionedState, ValueError):
    """No result that satisfies the constraints exists, or the solver found none.

    Parameters
    ----------
    message : str
        The description of the violated constraint.
    imbalance : float, list of float or None
        The value of the attribute ``imbalance``. A list with one element is stored as that element.
    labels : ndarray of int32
        The value of the attribute ``labels``.

    Attributes
    ----------
    labels : ndarray of int32
        The label of each vertex in the best attempt.
    imbalance : float, list of float or None
        An ``imbalance`` argument that makes the same call succeed and that ``labels`` satisfies, or None if
        none is known. With several constraints it is a list, in which only the entries of the violated
        constraints are increased.
    """

    def __init__(
        self, message: str, imbalance: float | list[float] | None, labels: NDArray[np.int32]
    ) -> None:
        super().__init__(message, imbalance, labels)
        self.imbalance = imbalance[0] if isinstance(imbalance, list) and len(imbalance) == 1 else imbalance
        self.labels = labels

    def __str__(self) -> str:
        return str(self.args[0])

    def __reduce__(self) -> tuple[Any, ...]:
        # `BaseException.__reduce__` would store `__dict__` without the format version.
        return type(self), self.args, self.__getstate__()
