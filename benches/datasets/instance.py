"""Loads or generates a benchmark graph, and caches it in each format that a solver reads."""

import csv
import gzip
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse

import partita
from benches.datasets.generators import build_symmetric_matrix
from benches.datasets.suites import (
    CACHE_DIRECTORY,
    DATA_DIRECTORY,
    GENERATORS,
    SIGNED_SUBDIRECTORIES,
    SUITES,
    UNSIGNED_SUBDIRECTORIES,
)


def _read_signed_matrix(path):
    """Adds the weights of duplicate and reverse edges, and drops self-loops.

    Fractional weights are scaled by 10,000 and rounded, because SCC requires integers.
    """
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    if path.parent.name == "cplib":
        n, *weights = map(int, text.split())
        sources, targets = np.triu_indices(n, 1)
    else:
        rows = np.loadtxt(text.replace(",", " ").splitlines(), comments=["#", "MULTICUT"], usecols=(0, 1, 2))
        sources, targets = rows[:, :2].T.astype(np.int32)
        n = max(sources.max(), targets.max()) + 1
        weights = np.round(rows[:, 2] * (10_000 if (rows % 1).any() else 1))
    directed = sparse.coo_array((np.array(weights, np.int32), (sources, targets)), shape=(n, n))
    upper = sparse.triu(directed + directed.T, 1)
    return sparse.csr_array(upper + upper.T)


@dataclass(eq=False)
class Instance:
    """One benchmark graph. `seed` affects generated graphs only.

    Each `get_*_path` method writes its file to the cache on first use.
    """

    name: str
    seed: int

    def exists(self):
        return self.name in GENERATORS or self._find_source_path() is not None

    def populate_cache(self):
        """Caches the matrix and, if a job reads it, the METIS file, before any solver process starts."""
        if not self.is_signed and self.name not in SUITES["text files"]:
            self.get_metis_path()

    @cached_property
    def matrix(self):
        """The adjacency matrix as canonical int32 CSR, without self-loops."""

        def write_matrix(path):
            sparse.save_npz(path, self._build_matrix(), compressed=False)

        return sparse.load_npz(self._get_cached_path(".npz", write_matrix))

    @cached_property
    def is_weighted(self):
        return bool((self.matrix.data != 1).any())

    @cached_property
    def is_signed(self):
        return bool((self.matrix.data < 0).any())

    def get_edge_list_path(self, suffix):
        """Returns the path of an edge list. Weights are divided by 1000, so that readers parse decimals."""
        matrix = self.matrix / 1000 if self.is_weighted else self.matrix
        return self._get_cached_path(suffix, lambda path: partita.write(matrix, path, lossy=True))

    def get_named_table_path(self):
        """Returns the path of a CSV edge table whose vertex names are quoted strings."""

        def write_table(path):
            import pandas as pd

            frame = pd.read_csv(self.get_edge_list_path(".csv"))
            names = {column: "user " + frame[column].astype(str) for column in ("source", "target")}
            frame.assign(**names).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC)

        return self._get_cached_path(".named.csv", write_table)

    def get_metis_path(self):
        return self._get_cached_path(".graph", partial(partita.write, self.matrix))

    def _find_source_path(self):
        for subdirectory in UNSIGNED_SUBDIRECTORIES + SIGNED_SUBDIRECTORIES:
            if path := next((DATA_DIRECTORY / subdirectory).glob(f"{self.name}.*"), None):
                return path
        return None

    def _get_cached_path(self, suffix, write_file):
        """Calls `write_file` on a cache miss. The atomic rename keeps partial files out of the cache."""
        stem = f"{self.name}-{self.seed}" if self.name in GENERATORS else self.name
        path = CACHE_DIRECTORY / f"{stem}{suffix}"
        if not path.exists():
            CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
            temporary_path = path.with_name(f"temporary-{path.name}")
            write_file(temporary_path)
            temporary_path.replace(path)
        return str(path)

    def _build_matrix(self):
        if self.name in GENERATORS:
            return GENERATORS[self.name](np.random.default_rng(self.seed))
        path = self._find_source_path()
        if path.parent.name in SIGNED_SUBDIRECTORIES:
            return _read_signed_matrix(path)
        if ".csv" in path.suffixes:
            pairs = np.loadtxt(path, np.int32, delimiter=",", skiprows=1)
            return build_symmetric_matrix(pairs.max() + 1, *pairs.T)
        matrix = partita.read(path).to_scipy().tocoo()
        return build_symmetric_matrix(matrix.shape[0], matrix.row, matrix.col)


def make_contiguous_labels(instance, part_count=64):
    """Splits the vertex IDs into `part_count` equal ranges. The measures are timed on these labels."""
    n = instance.matrix.shape[0]
    return (np.arange(n) * part_count // n).astype(np.int32)
