//! Deterministic parallel graph partitioning and clustering.
//!
//! A module imports only from those listed before it: `error`, [`options`], [`runtime`], `collections`,
//! [`graph`], [`measures`] and [`formats`], then the frameworks `annealing`, `local_moving`,
//! `multilevel` and `evolution`, and last the solvers
//! [`partition`], [`cluster`] and [`correlation`].
//!
//! A function that is called directly runs on the calling thread. Inside [`runtime::run`], or in any rayon
//! pool, it runs in parallel and gives the same result.

#![warn(missing_docs)]

mod annealing;
pub mod cluster;
mod collections;
pub mod correlation;
mod error;
mod evolution;
pub mod formats;
pub mod graph;
mod local_moving;
pub mod measures;
mod multilevel;
pub mod options;
pub mod partition;
pub mod runtime;
#[cfg(test)]
mod testing;

pub use error::{Error, Hint, Result};
