//! The presets as data, for each objective, and their resolution to a configuration for one instance.

mod cut;
mod volume;

pub use cut::create_cut_config;
#[cfg(test)]
pub use cut::{ByInstanceSize, CutPreset, FAST};
pub use volume::create_volume_config;
#[cfg(test)]
pub use volume::{IRREGULAR_ANNEALING, MESH_ANNEALING};
