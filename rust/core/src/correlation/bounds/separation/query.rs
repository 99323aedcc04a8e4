//! The parameters that the separation algorithms share.

use crate::runtime::random::Seed;

/// The point to separate, and the parameters of the search.
#[derive(Clone, Copy)]
pub struct SeparationQuery<'a> {
    /// The value `x_p` of each pair that has an index in the `PairIndex`. Every other pair has the value 0.
    pub values: &'a [f32],
    /// The search accepts an inequality only if its right-hand side exceeds the sum of its values by more
    /// than this.
    pub min_violation: f32,
    /// A factor of at least 1 on the work limits of the search.
    pub effort: usize,
    pub seed: Seed,
}
