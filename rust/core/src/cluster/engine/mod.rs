//! The clustering engine, which maximizes every objective of the form
//!
//! ```text
//! Σ over pairs {u, v} in the same cluster of (w_uv − λ × a_u × a_v).
//! ```
//!
//! `w_uv` is the edge weight, `a_v` the null-model weight of a vertex, and `λ` the scaled resolution. For
//! modularity, `a_v` is the weighted degree and `λ` is the resolution divided by twice the total edge weight.
//! For the constant Potts model (CPM), `a_v` is 1 and `λ` is the resolution. Correlation clustering is a
//! special case of CPM.
//!
//! The main modules are, from the caller down:
//!
//! | Module | Responsibility |
//! | - | - |
//! | [`problem`] | Builds the caller's constraints into the graph, and converts labels in both directions. |
//! | [`search`] | Runs a preset: one sequence of cycles, or a population search with the [`operators`]. |
//! | [`solver`] | Runs the sequence of cycles that a [`config`] lists. The [`presets`] hold the values. |
//! | [`cycle`] | Runs one multilevel cycle of Louvain or Leiden. |
//! | [`local_moving`] | Moves single vertices between the clusters of one level. |
//! | [`graph`] | Holds `w` and `a`, and evaluates the objective. |
//!
//! Labels are below the number of vertices. They are *canonical* if the label of each cluster is its smallest
//! vertex.

pub mod components;
pub mod config;
pub mod constraints;
mod contraction_map;
mod crossover;
mod cycle;
mod dense_annealer;
pub mod enumeration;
pub mod graph;
pub mod links;
mod local_moving;
mod matching;
mod operators;
pub mod presets;
pub mod problem;
pub mod search;
mod solver;
#[cfg(test)]
pub mod testing;
mod thresholds;
