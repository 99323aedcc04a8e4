//! Correlation clustering: PIVOT, local search on the clustering engine, and lower bounds.

pub mod bounds;
pub mod exact;
mod instance;
mod local_search;
pub mod pivot;

pub use instance::CorrelationInstance;
pub use local_search::solve_correlation_clustering;
