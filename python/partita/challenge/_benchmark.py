"""The reference task that makes running times from different machines comparable.

Stored values of ``benchmark_seconds`` depend on every constant here, so none may change.
"""

import math
import time

import numpy as np

_TORUS_SIDE = 64
# An odd multiplier permutes the ids modulo the vertex count, a power of two, which scatters memory accesses.
_ID_MULTIPLIER = 162_013
_RUN_COUNT = 5


def benchmark() -> float:
    """Measure the time that this machine takes for a fixed graph task.

    The task is SciPy's breadth-first search, on one thread, of a torus of 64³ vertices with scattered ids.
    The work of an entry is its ``seconds`` divided by this value.

    Returns
    -------
    float
        The seconds of the fastest of five runs.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import breadth_first_order

    shape = (_TORUS_SIDE, _TORUS_SIDE, _TORUS_SIDE)
    vertex_count = math.prod(shape)
    ids = (np.arange(vertex_count) * _ID_MULTIPLIER % vertex_count).astype(np.int32).reshape(shape)
    neighbors = [np.roll(ids, step, axis).ravel() for axis in range(ids.ndim) for step in (-1, 1)]
    sources, targets = np.tile(ids.ravel(), len(neighbors)), np.concatenate(neighbors)
    torus = sparse.csr_array((np.ones(len(sources)), (sources, targets)))
    min_seconds = math.inf
    for _ in range(_RUN_COUNT):
        start_time = time.perf_counter()
        breadth_first_order(torus, 0)
        min_seconds = min(min_seconds, time.perf_counter() - start_time)
    return min_seconds
