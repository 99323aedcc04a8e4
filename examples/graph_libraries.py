"""Cluster and partition graphs from NetworkX, igraph and rustworkx, and a data frame of edges."""

import igraph
import networkx as nx
import pandas as pd
import rustworkx

import partita

character_graph = nx.les_miserables_graph()
print(partita.communities(character_graph).to_sets()[-1])
print(
    len(nx.community.louvain_communities(character_graph, backend="partita")),
    "communities from the NetworkX backend",
)
print(partita.communities(igraph.Graph.Famous("Zachary")))
print(partita.partition(rustworkx.generators.grid_graph(8, 8), 4))

roads = pd.DataFrame({"from": ["Ulm", "Graz", "Linz"], "to": ["Linz", "Wien", "Wien"], "weight": [3, 4, 1]})
print(partita.partition(roads, 2).to_frame())
