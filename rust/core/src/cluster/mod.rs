//! Clustering: community detection by modularity or the constant Potts model, and the DIMACS mix objective.
//!
//! Both are clients of the module `engine`, as is the local search of [`crate::correlation`].

mod communities;
pub(crate) mod engine;
mod mix;

pub use communities::{CommunityDetector, CommunityObjective};
pub use engine::links::LinkConstraints;
pub(crate) use engine::links::build_pair_graph;
pub use engine::problem::{CommunityConstraints, MAX_SEQUENTIAL_SIZE};
pub use mix::{MixCandidate, MixResult, solve_mix_clustering};
