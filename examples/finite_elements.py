"""Partition the triangles of a mesh into 8 connected subdomains, and count the ghost cells of each."""

import numpy as np
from scipy.spatial import Delaunay

import partita

mesh = Delaunay(np.random.default_rng(0).random((20_000, 2)))
triangles, sides = np.nonzero(mesh.neighbors >= 0)
dual_graph = partita.Graph.from_edges(triangles, mesh.neighbors[triangles, sides])
parts = partita.partition(dual_graph, 8, connected=True, objective="volume")
for rank in range(parts.k):
    nodes = np.unique(mesh.simplices[parts.members(rank)])
    ghost_count = len(parts.halo(rank))
    print(f"process {rank}: {parts.sizes[rank]} triangles on {len(nodes)} nodes, {ghost_count} ghost cells")

# Repartition from the current parts after the triangles in one corner double in computational cost.
triangle_weights = np.where((mesh.points[mesh.simplices].mean(axis=1) < 0.3).all(axis=1), 2, 1)
print(partita.partition(partita.Graph(dual_graph, triangle_weights), 8, connected=True, initial=parts))
