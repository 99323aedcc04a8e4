"""Adapter for KaHIP's sequential partitioner KaFFPa."""

import kahip

from benches.experiments.scenarios import IMBALANCE


def prepare_partition(instance, _threads, preset):
    matrix, mode = instance.matrix, getattr(kahip, preset.upper())
    arrays = [1] * matrix.shape[0], matrix.indptr.tolist(), matrix.data.tolist(), matrix.indices.tolist()
    return lambda timer, k, seed: timer(lambda: kahip.kaffpa(*arrays, k, IMBALANCE, True, seed, mode))[1]
