//! Lower bounds on the disagreements of correlation clustering, each with a certificate.
//!
//! Let `c_p` be the cost of a disagreement on the vertex pair `p`, and let `x_p` be 1 if a clustering
//! disagrees with `p`. Every clustering satisfies the star and cycle inequalities ([`InequalityKind`]), each
//! of which has the form `Σ_{p ∈ P_i} x_p ≥ b_i`. They define a covering LP and its dual, a packing LP:
//!
//! ```text
//! covering:  minimize Σ_p c_p x_p   subject to  Σ_{p ∈ P_i} x_p ≥ b_i      for each inequality i,  x ≥ 0
//! packing:   maximize Σ_i b_i y_i   subject to  Σ_{i: p ∈ P_i} y_i ≤ c_p   for each pair p,        y ≥ 0
//! ```
//!
//! `y_i` is the *amount* of inequality `i`, `c_p` the *capacity* of pair `p`, and the sum of the amounts on a
//! pair its *load*. By weak duality, the objective value of any feasible [`Packing`] is a lower bound.
//!
//! A pair is *listed* if it is an edge of the graph, and each edge other than a loop is stored as two *arcs*,
//! one in each direction. An *unlisted* pair has the weight `-absent_cost`. A pair *attracts* if its weight
//! is positive and *repels* if it is negative, and `c_p` is the absolute value of the weight.
//!
//! `lower_bound` runs one or both of two algorithms and returns the best single packing. `coloring` packs
//! large stars combinatorially. `dual_ascent` approximates the packing LP with `packing_lp`, which obtains
//! its inequalities from `separation`.

#[cfg(test)]
pub(super) mod brute_force;
mod coloring;
mod cost_unit;
pub(super) mod dual_ascent;
pub(super) mod integer_instance;
mod jagged_array;
mod lower_bound;
mod neighborhood_chunks;
mod packing;
pub(super) mod packing_lp;
pub(super) mod pair_index;
pub(super) mod separation;
mod triangles;

pub use cost_unit::CostUnit;
pub use jagged_array::JaggedArray;
pub use lower_bound::{BoundMethod, BoundOptions, LowerBound, compute_lower_bound, fit_triangle_packing};
pub use packing::{InequalityKind, Packing};
pub use triangles::{count_bad_triangles, list_bad_triangles};
