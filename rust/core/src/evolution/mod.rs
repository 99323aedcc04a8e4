//! A deterministic memetic algorithm for any objective that implements [`EvolutionaryOperators`].

mod anytime;
mod operators;
mod population;

pub(crate) use anytime::AnytimeSearch;
pub(crate) use operators::{EvolutionaryOperators, compute_cut_distance};
pub(crate) use population::{EvolutionConfig, Population};
