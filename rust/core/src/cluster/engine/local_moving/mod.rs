//! Local moving: sweeps in which each active vertex joins the cluster that improves the objective most.
//!
//! Parallel sweeps run on the shared [driver](crate::local_moving), whose documentation defines blocks, slices
//! and sub-rounds. `sweeps` schedules them, `slice_visitor` is the rating, and `shared_clustering` has the
//! commit test, which uses `conflicts`. The weight of a vertex or cluster is its null-model weight throughout.

mod activation;
mod conflicts;
mod shared_clustering;
mod slice_visitor;
mod sweeps;
mod task_buffers;

pub use activation::{ACTIVE, INTERIOR};
pub use sweeps::{LocalMoving, LocalMovingConfig};
