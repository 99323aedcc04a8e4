//! The graph that the engine clusters: integer edge weights, and a null-model weight for each vertex.

mod clustering_graph;
mod derived;
mod objective;
mod weights;

pub use clustering_graph::ClusteringGraph;
