//! Separation: given a value `x_p ≥ 0` for each pair, finds inequalities `Σ_{p ∈ P} x_p ≥ b` that are
//! violated.
//!
//! The values are multipliers of the packing LP or a solution of the covering LP.

mod cycles;
mod family;
mod query;
mod stars;

pub use family::InequalityFamily;
pub use query::SeparationQuery;
