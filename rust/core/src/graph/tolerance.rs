//! Decides whether the two directions of a pair differ only by floating-point rounding.

use super::adjacency::Adjacency;
use super::weights::{WeightArray, WeightSum, with_weight};
use crate::runtime::parallel;

/// Kernels and assembled matrices lose several digits to cancellation, so these are far above the machine
/// epsilons, and far below any intended difference.
const FLOAT64_TOLERANCE: f64 = 1e-10;
const FLOAT32_TOLERANCE: f64 = 1e-5;

pub(super) struct Tolerance {
    /// The relative tolerance, which is 0 for integer weights.
    relative: f64,
    /// The square root of the largest absolute weight of each row of a matrix. It is empty for an edge list.
    row_scales: Vec<f64>,
}

impl Tolerance {
    /// Creates a tolerance relative to the two weights themselves.
    pub fn for_edges(weights: Option<&WeightArray>) -> Self {
        let relative = match weights {
            Some(WeightArray::F64(_)) => FLOAT64_TOLERANCE,
            Some(WeightArray::F32(_)) => FLOAT32_TOLERANCE,
            _ => 0.0,
        };
        Self { relative, row_scales: Vec::new() }
    }

    /// Creates a tolerance relative to the geometric mean of the two rows' largest weights. An entry in which
    /// terms cancel can consist of rounding error alone, and can be missing in one direction.
    pub fn for_matrix(adjacency: &Adjacency, weights: Option<&WeightArray>) -> Self {
        let Self { relative, .. } = Self::for_edges(weights);
        let row_count = if relative > 0.0 { adjacency.n() } else { 0 };
        let row_scales = with_weight!(weights, |get_weight| parallel::tabulate(row_count, |v| {
            adjacency.arcs(v).map(|arc| get_weight(arc).to_f64().abs()).fold(0.0, f64::max).sqrt()
        }));
        Self { relative, row_scales }
    }

    /// Whether the unequal `weights` of the two directions between the vertices `endpoints` count as equal.
    pub fn accepts(&self, endpoints: [u32; 2], weights: [f64; 2]) -> bool {
        let [first, second] = endpoints.map(|v| self.row_scales.get(v as usize).copied().unwrap_or(0.0));
        let scale = (first * second).max(weights[0].abs()).max(weights[1].abs());
        self.relative > 0.0 && (weights[0] - weights[1]).abs() <= self.relative * scale
    }
}
