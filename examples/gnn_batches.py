"""Partition a graph into mini-batches with balanced numbers of nodes, training nodes and edges."""

import numpy as np

import partita

rng = np.random.default_rng(0)
sources = rng.integers(20_000, size=100_000)
edge_index = np.stack(
    [sources, (sources + rng.geometric(0.02, len(sources))) % 20_000]
)  # A tensor also works.
features, is_training = rng.random((20_000, 16)), rng.random(20_000) < 0.1

graph = partita.Graph.from_edges(edge_index, vertex_weights=np.column_stack([np.ones(20_000), is_training]))
parts = partita.partition(graph, 10, balance_edges=True)
for batch in range(parts.k):
    nodes = parts.members(batch)
    batch_edge_index = np.stack(parts.subgraph(batch).to_scipy().nonzero())
    training_count = is_training[nodes].sum()
    print(f"x {features[nodes].shape}, edge_index {batch_edge_index.shape}, {training_count} training nodes")
