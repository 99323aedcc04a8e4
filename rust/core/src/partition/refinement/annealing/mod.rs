//! Parallel k-way refinement by simulated annealing.
//!
//! | Annealer | Objective | Vertices that may move |
//! | - | - | - |
//! | [`band_annealer`] | edge cut | a [`band`] around the boundary, which is thin on a mesh |
//! | [`global_annealer`] | edge cut | all, since most vertices of an irregular graph are on the boundary |
//! | [`volume_annealer`] | maximum communication volume | a band, or all |
//!
//! All three follow a [`CoolingSchedule`](crate::annealing::CoolingSchedule) and treat balance as a soft
//! constraint ([`balance_penalty`]). Each task works against its own share of every part's residual capacity
//! ([`capacity`]), so tasks need no locks and the result does not depend on the thread count. The arithmetic
//! uses only IEEE 754 basic operations and square roots, which give the same bits on every platform.

mod balance_penalty;
mod band;
mod band_annealer;
mod capacity;
mod global_annealer;
mod multipliers;
mod scaling;
mod volume_annealer;

pub use band_annealer::{BandAnnealingConfig, anneal_band};
pub use global_annealer::{GlobalAnnealingConfig, anneal_globally};
pub use volume_annealer::{
    VolumeAnnealingConfig, VolumeAnnealingRegion, anneal_coarse_volume, anneal_volume, compute_part_volumes,
    find_max_volume,
};
