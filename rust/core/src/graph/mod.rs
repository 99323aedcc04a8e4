//! The input graph in compressed sparse row (CSR) form, and the operations on graphs that solvers share.
//!
//! An undirected edge is stored as two *arcs*, and a loop as one. The *row* of a vertex is its adjacency list.

mod adjacency;
mod checksum;
mod components;
mod contraction;
pub(crate) mod csr_builder;
mod edge_merging;
mod edge_selection;
pub mod halo;
mod input;
mod prefetch;
pub mod quotient;
mod relabel_by_size;
mod relabeling;
mod subgraph;
mod tolerance;
mod upper_triangle;
mod validate;
mod vertex_values;
mod weighted;
mod weights;

pub(crate) use adjacency::bisect_range;
pub use adjacency::{Adjacency, MAX_VERTICES, Offsets};
pub(crate) use components::{find_components, find_components_by_row};
pub(crate) use contraction::{contract_graph, group_by_label};
pub use edge_merging::Symmetrize;
pub use input::{Graph, GraphAttributes};
pub(crate) use prefetch::BatchPrefetcher;
pub(crate) use relabel_by_size::relabel_by_size;
pub(crate) use relabeling::{compact_labels, find_distinct_labels, project_values, restrict_labels};
pub(crate) use subgraph::{MappedArc, extract_subgraph};
pub use validate::{GraphStats, check_vertex_count, narrow_ids};
pub use vertex_values::VertexValues;
pub(crate) use weighted::WeightedGraph;
pub use weights::{Scalar, WeightArray};
pub(crate) use weights::{StoredWeight, WeightSum, floor_power_of_two, with_slice, with_weight};
