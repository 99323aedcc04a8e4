"""Partition a generated triangle mesh into 16 balanced parts, and plot them to mesh.png."""

import numpy as np
from scipy.spatial import Delaunay

import partita

points = np.random.default_rng(0).random((100_000, 2))
mesh = partita.Graph.from_csr(*Delaunay(points).vertex_neighbor_vertices)
parts = partita.partition(mesh, 16)

print(mesh)
print(f"{parts} in {parts.seconds:.3f} s")
for name, value in partita.evaluate(mesh, parts).items():
    print(f"  {name:28}{value:,.10g}")

partita.plot.overview(parts, points).savefig("mesh.png", dpi=90)
print("Wrote the plot to mesh.png.")
