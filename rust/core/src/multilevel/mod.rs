//! The coarsening phase of the multilevel method, which does not depend on the objective: a graph is
//! clustered and contracted repeatedly, so that a solver can solve the coarsest graph and refine the
//! solution on each finer one.

mod cluster_selection;
mod hierarchy;
mod label_propagation;
mod level_graph;
mod sparsify;
mod two_hop;
mod vertex_constraints;

pub(crate) use hierarchy::{CoarseningConfig, Hierarchy};
pub(crate) use level_graph::LevelGraph;
pub(crate) use sparsify::sparsify_graph;
pub(crate) use vertex_constraints::{
    ConstraintWeights, NOT_FIXED, VertexConstraints, compute_normalization_factor,
};
