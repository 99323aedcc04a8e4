//! Clustering for the mix objective of the 10th DIMACS Implementation Challenge.
//!
//! A clustering is feasible if its coverage and its mirror coverage are at least ½. Its objective is its mean
//! rank, among other clusterings, in four measures: performance and minimum density, which should be high,
//! and average conductance and average expansion, which should be low.
//!
//! A rank needs competitors, so the solver first computes [`baselines`] with the usual methods. The
//! [`generator`] then runs the [`annealer`] on all four measures to beat a baseline in each. The
//! [`pareto_front`] keeps the non-dominated candidates, and its first one, which has the best rank among the
//! baselines, is the result.

mod annealer;
mod baselines;
mod candidate;
mod cluster_stats;
mod generator;
mod objective;
mod pareto_front;
mod search;

pub use candidate::MixCandidate;
pub use search::{MixResult, solve_mix_clustering};
