"""Cluster cells in a scanpy workflow, as a replacement for scanpy.tl.leiden."""

import scanpy

import partita.scanpy

cells = scanpy.datasets.pbmc68k_reduced()  # This dataset ships with scanpy and has a neighbor graph.
partita.scanpy.leiden(cells, resolution=0.8)
print(cells.obs["leiden"].value_counts())
