//! The parameters of the volume annealer.

/// The boundary moves during annealing, so `with_total_sweep_count` gives a round, and thus a band, at most
/// this many cooling sweeps.
const MAX_SWEEPS_PER_BAND: usize = 30;

/// The vertices that may move.
#[derive(Clone, Copy, Debug)]
pub enum VolumeAnnealingRegion {
    /// The vertices within `depth` edges of the boundary, except those with a neighbor beyond that. The band
    /// is rebuilt for each of `round_count` rounds, which share one cooling schedule.
    Band { round_count: usize, depth: usize },
    /// All vertices, in a single round.
    Global,
}

#[derive(Clone, Copy, Debug)]
pub struct VolumeAnnealingConfig {
    pub region: VolumeAnnealingRegion,
    /// The number of cooling sweeps per round. It must be positive.
    pub sweep_count: usize,
    /// The temperature of the first sweep, in mean vertex sizes, before the context's `temperature_factor`.
    /// It does not affect the quench, which starts from `FINAL_TEMPERATURE` even if this value is 0.
    pub initial_temperature: f32,
    /// The penalty coefficient of the first sweep, with weights measured in mean vertex weights.
    pub initial_penalty_coefficient: f32,
    /// Whether the penalty coefficient is multiplied by the number of tasks. This suits an irregular graph,
    /// where all tasks move vertices into the same parts and each sees only its share of the overload.
    pub scales_penalty_by_task_count: bool,
    /// The fraction of a part's overload that is added to its Lagrange multiplier per sweep.
    pub multiplier_step_size: f32,
    /// The number of proposals in 256 whose target is the one of two random parts with the lower marginal
    /// cost, which need not be adjacent. It is treated as 0 if the parts must be connected.
    pub random_target_rate: u32,
}

impl VolumeAnnealingConfig {
    /// Returns the number of cooling sweeps in all rounds.
    pub fn total_sweep_count(&self) -> usize {
        match self.region {
            VolumeAnnealingRegion::Band { round_count, .. } => round_count * self.sweep_count,
            VolumeAnnealingRegion::Global => self.sweep_count,
        }
    }

    /// Divides a positive `total_sweep_count` among the fewest rounds possible, rounding down.
    pub fn with_total_sweep_count(self, total_sweep_count: usize) -> Self {
        match self.region {
            VolumeAnnealingRegion::Band { depth, .. } => {
                let round_count = total_sweep_count.div_ceil(MAX_SWEEPS_PER_BAND);
                let region = VolumeAnnealingRegion::Band { round_count, depth };
                Self { region, sweep_count: total_sweep_count / round_count, ..self }
            }
            VolumeAnnealingRegion::Global => Self { sweep_count: total_sweep_count, ..self },
        }
    }
}
