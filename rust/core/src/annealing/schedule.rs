//! The schedule of an annealer that enforces its constraints by a penalty: a cooling phase and then a quench.
//!
//! In the cooling phase, as the progress `p` goes from 0 to 1, the temperature falls and the penalty rises:
//!
//! ```text
//! temperature(p)         = initial_temperature + (final_temperature − initial_temperature) · p
//! penalty_coefficient(p) = initial_penalty_coefficient · (1 + (PENALTY_GROWTH − 1) · p²)
//! ```
//!
//! The [`Quench`] then takes the temperature to 0 and raises the penalty further, so that the annealer ends
//! in a local optimum that is feasible or nearly so.
//!
//! Only IEEE 754 basic operations and square roots are used, which give the same bits on every platform.

/// The factor by which the penalty coefficient grows over the cooling phase.
const PENALTY_GROWTH: f32 = 5.0;
/// A gradual quench allows overloading moves until this fraction of its sweeps is reached.
const GRADUAL_QUENCH_OVERLOAD_FRACTION: f32 = 0.5;

/// The parameters of one sweep, which is one pass over the vertices.
#[derive(Clone, Copy, Debug)]
pub struct SweepParams {
    pub temperature: f32,
    /// A constraint violation of `x` adds `penalty_coefficient · x² / 2` to the energy.
    pub penalty_coefficient: f32,
    /// Whether a move may exceed a capacity if it pays the penalty. Otherwise capacities are hard
    /// constraints.
    pub allows_overload: bool,
}

/// How the sweeps after the cooling phase remove the noise and the constraint violations.
#[derive(Clone, Copy, Debug)]
pub enum Quench {
    /// Every sweep has temperature 0, forbids overloading moves, and multiplies the penalty coefficient by
    /// `penalty_growth_per_sweep`.
    Abrupt { penalty_growth_per_sweep: f32 },
    /// The temperature falls linearly to 0 and the penalty coefficient changes geometrically to
    /// `final_penalty_coefficient`. The second half of the sweeps forbids overloading moves.
    Gradual { final_penalty_coefficient: f32 },
}

/// Maps a sweep index to its [`SweepParams`]. The cooling sweeps come first, then the quench sweeps.
#[derive(Clone, Copy, Debug)]
pub struct CoolingSchedule {
    pub cooling_sweep_count: usize,
    pub initial_temperature: f32,
    /// The temperature at the end of the cooling phase.
    pub final_temperature: f32,
    pub initial_penalty_coefficient: f32,
    pub quench_sweep_count: usize,
    pub quench: Quench,
}

impl CoolingSchedule {
    pub fn sweep_count(&self) -> usize {
        self.cooling_sweep_count + self.quench_sweep_count
    }

    pub fn is_quench_sweep(&self, sweep: usize) -> bool {
        sweep >= self.cooling_sweep_count
    }

    /// Returns the progress of the cooling phase at `sweep`: 0 at the first sweep and 1 during the quench.
    ///
    /// Before an abrupt quench, the last of several cooling sweeps has progress 1. A gradual quench itself
    /// starts from the values at progress 1, so the cooling sweeps stop one step short of them.
    pub fn compute_progress(&self, sweep: usize) -> f32 {
        if self.is_quench_sweep(sweep) {
            return 1.0;
        }
        let step_count = match self.quench {
            Quench::Abrupt { .. } => (self.cooling_sweep_count - 1).max(1),
            Quench::Gradual { .. } => self.cooling_sweep_count,
        };
        sweep as f32 / step_count as f32
    }

    /// Returns the parameters of `sweep`, which must be below [`Self::sweep_count`].
    pub fn compute_sweep_params(&self, sweep: usize) -> SweepParams {
        debug_assert!(sweep < self.sweep_count());
        let progress = self.compute_progress(sweep);
        let temperature =
            self.initial_temperature + (self.final_temperature - self.initial_temperature) * progress;
        let penalty_coefficient =
            self.initial_penalty_coefficient * (1.0 + (PENALTY_GROWTH - 1.0) * progress * progress);
        if !self.is_quench_sweep(sweep) {
            return SweepParams { temperature, penalty_coefficient, allows_overload: true };
        }
        let quench_step = sweep + 1 - self.cooling_sweep_count;
        match self.quench {
            Quench::Abrupt { penalty_growth_per_sweep } => SweepParams {
                temperature: 0.0,
                // The result of `powi` may differ between platforms.
                penalty_coefficient: (0..quench_step)
                    .fold(penalty_coefficient, |coefficient, _| coefficient * penalty_growth_per_sweep),
                allows_overload: false,
            },
            Quench::Gradual { final_penalty_coefficient } => {
                let fraction = quench_step as f32 / self.quench_sweep_count as f32;
                SweepParams {
                    temperature: temperature * (1.0 - fraction),
                    penalty_coefficient: interpolate_geometric(
                        penalty_coefficient,
                        final_penalty_coefficient,
                        fraction,
                    ),
                    allows_overload: fraction < GRADUAL_QUENCH_OVERLOAD_FRACTION,
                }
            }
        }
    }
}

/// Interpolates approximately geometrically from `start` at `fraction` 0 to `end` at `fraction` 1.
///
/// The interpolation is linear in the fourth roots, because `powf` may differ between platforms.
pub fn interpolate_geometric(start: f32, end: f32, fraction: f32) -> f32 {
    let (start_root, end_root) = (start.sqrt().sqrt(), end.sqrt().sqrt());
    let root = start_root + (end_root - start_root) * fraction;
    (root * root) * (root * root)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABRUPT: Quench = Quench::Abrupt { penalty_growth_per_sweep: 2.0 };
    const GRADUAL: Quench = Quench::Gradual { final_penalty_coefficient: 81.0 };

    fn list_sweep_params(cooling_sweep_count: usize, quench: Quench) -> Vec<SweepParams> {
        let schedule = CoolingSchedule {
            cooling_sweep_count,
            initial_temperature: 1.0,
            final_temperature: 0.25,
            initial_penalty_coefficient: 2.0,
            quench_sweep_count: 4,
            quench,
        };
        (0..schedule.sweep_count()).map(|sweep| schedule.compute_sweep_params(sweep)).collect()
    }

    #[test]
    fn temperature_falls_to_zero_while_the_penalty_rises() {
        for quench in [ABRUPT, GRADUAL] {
            for cooling_sweep_count in [1, 2, 7, 100] {
                let sweeps = list_sweep_params(cooling_sweep_count, quench);
                let (first, last) = (sweeps[0], sweeps[sweeps.len() - 1]);
                assert_eq!((first.temperature, first.penalty_coefficient), (1.0, 2.0));
                assert_eq!((last.temperature, last.allows_overload), (0.0, false));
                assert!(sweeps[..cooling_sweep_count].iter().all(|params| params.allows_overload));
                assert!(sweeps.is_sorted_by(|earlier, later| {
                    earlier.temperature >= later.temperature
                        && earlier.penalty_coefficient < later.penalty_coefficient
                        && earlier.allows_overload >= later.allows_overload
                }));
            }
        }
    }

    #[test]
    fn abrupt_quench_follows_a_complete_cooling_phase() {
        let actual: Vec<_> = list_sweep_params(3, ABRUPT)[..5]
            .iter()
            .map(|params| (params.temperature, params.penalty_coefficient))
            .collect();
        assert_eq!(actual, [(1.0, 2.0), (0.625, 4.0), (0.25, 10.0), (0.0, 20.0), (0.0, 40.0)]);
    }

    #[test]
    fn gradual_quench_ends_at_the_final_penalty_coefficient() {
        let quench = list_sweep_params(3, GRADUAL).split_off(3);
        let actual: Vec<_> =
            quench.iter().map(|params| (params.temperature, params.allows_overload)).collect();
        assert_eq!(actual, [(0.1875, true), (0.125, false), (0.0625, false), (0.0, false)]);
        assert!((quench[3].penalty_coefficient - 81.0).abs() < 1e-3);
    }

    #[test]
    fn geometric_interpolation_is_linear_in_the_fourth_root() {
        assert_eq!(
            [0.0, 0.5, 1.0].map(|fraction| interpolate_geometric(1.0, 81.0, fraction)),
            [1.0, 16.0, 81.0]
        );
    }
}
