//! Initial partitioning of the coarsest graph.
//!
//! [`recursive_bisection`] splits the graph into `k` parts by multilevel [`bisection`]s, each of which is
//! grown and refined by two-way [`fm`] under the weight [`bounds`] of its two sides.

mod bisection;
mod bounds;
mod fm;
mod recursive_bisection;

pub use bisection::InitialPartitioningConfig;
pub use recursive_bisection::partition_by_recursive_bisection;
