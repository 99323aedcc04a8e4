//! The connectivity constraint: within each connected component of the graph, the vertices of a part must induce
//! a connected subgraph.
//!
//! [`fixed_paths`] connects the fixed vertices of each part before partitioning. [`components`] tests and restores
//! the constraint, and [`checker`] finds the moves that preserve it.

mod checker;
mod components;
mod fixed_paths;

pub use checker::ConnectivityChecker;
pub use components::{are_parts_connected, reassign_fragments};
pub use fixed_paths::connect_fixed_vertices;
