//! A smooth substitute for the maximum volume: the sum over the parts of a convex cost `C(volume)`.
//!
//! Only the marginal cost is needed:
//!
//! ```text
//! C′(volume) = BASE_MARGINAL_COST + scale · clamp((volume − zero_point) / width, 0, 4)¹⁶
//! ```
//!
//! where `zero_point + width` is the current maximum volume. The marginal cost rises steeply near the
//! maximum, so moves shift volume from the parts with the largest volumes to the others.

use super::volumes::find_max_volume;

/// The marginal cost of any volume, which keeps the total volume low as well.
const BASE_MARGINAL_COST: f32 = 0.03;
/// The power is computed by this many squarings.
const SQUARING_COUNT: u32 = 4;
const EXPONENT: f32 = (1 << SQUARING_COUNT) as f32;
/// The limit on the base of the power, which keeps the result finite.
const MAX_BASE: f32 = 4.0;

/// The marginal cost function for one sub-round.
#[derive(Clone, Copy)]
pub struct SmoothMaxCost {
    /// The volume up to which the steep term is 0.
    zero_point: f32,
    inverse_width: f32,
    scale: f32,
}

impl SmoothMaxCost {
    /// Fits the function to the current `volumes`.
    ///
    /// The steep term is smaller by a factor of about e at a distance of `max(maximum / steepness, 1)` below
    /// the maximum volume. It is scaled so that its mean over the parts, weighted by the term itself, is 1.
    pub fn new(volumes: &[f64], steepness: f32) -> Self {
        let max_volume = find_max_volume(volumes) as f32;
        let width = EXPONENT * (max_volume / steepness).max(1.0);
        let unscaled = Self { zero_point: max_volume - width, inverse_width: 1.0 / width, scale: 1.0 };
        let (mut sum, mut squared_sum) = (0.0, 0.0);
        for &volume in volumes {
            let steep_term = unscaled.compute_marginal_cost(volume as f32) - BASE_MARGINAL_COST;
            sum += steep_term;
            squared_sum += steep_term * steep_term;
        }
        Self { scale: sum / squared_sum, ..unscaled }
    }

    #[inline(always)]
    pub fn compute_marginal_cost(self, volume: f32) -> f32 {
        let mut power = ((volume - self.zero_point) * self.inverse_width).clamp(0.0, MAX_BASE);
        (0..SQUARING_COUNT).for_each(|_| power *= power);
        BASE_MARGINAL_COST + self.scale * power
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_marginal_cost_rises_monotonically_with_the_stated_steepness() {
        let cost = SmoothMaxCost::new(&[1000.0, 1000.0, 10.0], 20.0);
        let compute_steep_term = |volume| cost.compute_marginal_cost(volume) - BASE_MARGINAL_COST;
        assert_eq!(compute_steep_term(10.0), 0.0);
        assert!((compute_steep_term(1000.0) - 1.0).abs() < 1e-4);
        assert!((compute_steep_term(950.0) - (-1.0_f32).exp()).abs() < 0.02);
        assert!((0..2000).map(|volume| compute_steep_term(volume as f32)).is_sorted());
        assert!(compute_steep_term(f32::MAX).is_finite());
    }
}
