//! The constraints on a partition.
//!
//! A balance constraint is one column of vertex weights, with a minimum and a maximum weight for each part.
//! [`specification`] validates the caller's constraints, [`weight_constraint`] converts each to 64-bit integers, and
//! [`balance`] holds the resulting bounds in the form that all phases of the solver use.

pub mod balance;
#[cfg(test)]
pub mod fixtures;
pub mod specification;
pub mod weight_constraint;
