"""Baseline that reads an edge list into a symmetric matrix with pandas and SciPy."""

import numpy as np
import pandas as pd
from scipy import sparse


def _read_matrix(path, options):
    frame = pd.read_csv(path, **options)
    sources, targets, *weights = (frame[name] for name in frame)
    if sources.dtype.kind != "i":
        sources, targets = np.split(pd.factorize(pd.concat([sources, targets]))[0], 2)
    n = max(sources.max(), targets.max()) + 1
    matrix = sparse.csr_array((weights[0] if weights else np.ones(len(frame)), (sources, targets)), (n, n))
    return matrix + matrix.T


def _prepare_reader(path, **options):
    return lambda timer, _k, _seed: timer(lambda: _read_matrix(path, options)).nnz // 2


def prepare_edge_list(instance, _threads):
    return _prepare_reader(instance.get_edge_list_path(".txt"), sep=" ", header=None)


def prepare_table(instance, _threads):
    return _prepare_reader(instance.get_edge_list_path(".csv"))


def prepare_named_table(instance, _threads):
    return _prepare_reader(instance.get_named_table_path())
