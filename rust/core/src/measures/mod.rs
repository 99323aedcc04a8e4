//! The quality measures of partitions and clusterings, computed from a graph and its labels.
//!
//! The measures call no solver code and share no state with a solver, so they can verify its results. Each takes
//! O(n + m) time in a few parallel passes. Sums of integer weights are exact, and floats are summed over chunks
//! that depend only on the graph, so no value depends on the thread count or on how the clusters are numbered.
//!
//! Except for CPM, the clustering measures are those of the 10th DIMACS Implementation Challenge. The formulas
//! use this notation:
//!
//! - A pair is an unordered pair of distinct vertices, and w is its edge weight, or 0 if it has no edge. A pair
//!   is internal if its vertices have the same label, and cut otherwise.
//! - W is the total edge weight, in which a loop counts once.
//! - M is the maximum edge weight, including loops, or 1 if no weight is positive.

mod cluster_measures;
mod communication_volume;
mod correlation_scores;
mod edge_sums;
mod exact_coverage;
mod formula_terms;
mod imbalance;
mod labels;
mod pair_measures;
mod summation;
mod target_fractions;
#[cfg(test)]
mod testing;

pub(crate) use cluster_measures::check_resolution;
pub use cluster_measures::{ClusterMeasures, compute_cluster_measures, compute_modularity};
pub use communication_volume::{CommunicationVolume, compute_communication_volume};
pub(crate) use communication_volume::{get_vertex_sizes, has_positive_weight};
pub use correlation_scores::{CorrelationCosts, CorrelationScores, compute_correlation_scores};
pub(crate) use imbalance::compute_constraint_imbalances;
pub use imbalance::{compute_imbalance, compute_imbalance_for_targets};
pub use labels::Labels;
pub use pair_measures::{PairMeasures, compute_edge_cut, compute_pair_measures};
pub use target_fractions::TargetFractions;
