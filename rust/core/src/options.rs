//! The options and the result that all searching solvers share.

use std::str::FromStr;
use std::time::Duration;

use crate::{Error, Result};

/// The trade-off between running time and quality.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Preset {
    /// Has the shortest running time.
    Fast,
    /// Gives better results than [`Preset::Fast`] in a few times as long.
    #[default]
    Default,
    /// Gives the best results, and takes much longer.
    Strong,
}

impl FromStr for Preset {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "fast" => Ok(Self::Fast),
            "default" => Ok(Self::Default),
            "strong" => Ok(Self::Strong),
            _ => Err(Error::invalid_parameter(
                "preset",
                r#""fast", "default" or "strong""#,
                format!("{text:?}"),
            )),
        }
    }
}

/// A limit on a search that advances in steps. No step reads the clock, so a search with a time limit is
/// replayed exactly by a search with the number of steps that it completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// Runs the steps that end within this time, and discards the step that is running at the deadline.
    Time(Duration),
    /// Runs this many steps.
    Steps(u64),
}

/// The options of a searching solver.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchOptions {
    /// The configuration of one run.
    pub preset: Preset,
    /// If set, the solver completes one run of [`Preset::Fast`] and then improves it until the budget ends.
    pub budget: Option<Budget>,
    /// The root of all random choices.
    pub seed: u64,
}

impl SearchOptions {
    /// The preset of the run that is always completed.
    pub(crate) fn first_run_preset(self) -> Preset {
        self.budget.map_or(self.preset, |_| Preset::Fast)
    }
}

/// The result of a searching solver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The part or cluster of each vertex.
    pub labels: Vec<u32>,
    /// The number of completed steps. [`Budget::Steps`] with this count gives the same labels again.
    pub step_count: u64,
}
