//! The options of [`super::partition_graph`].

use std::str::FromStr;

use crate::graph::Scalar;
use crate::options::SearchOptions;
use crate::{Error, Result};

/// The quantity that a partition minimizes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionObjective {
    /// The total weight of the edges between parts; see [`crate::measures::compute_edge_cut`].
    #[default]
    Cut,
    /// The largest communication volume of a part; see [`crate::measures::compute_communication_volume`].
    Volume,
}

impl FromStr for PartitionObjective {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "cut" => Ok(Self::Cut),
            "volume" => Ok(Self::Volume),
            _ => Err(Error::invalid_parameter("objective", r#""cut" or "volume""#, format!("{text:?}"))),
        }
    }
}

/// The objective, the constraints and the effort of partitioning. Each column of the graph's vertex weights is one
/// balance constraint.
#[derive(Clone, Copy, Debug)]
pub struct PartitionOptions<'a> {
    /// The imbalance `ε`: one value for all constraints, or one for each. With the total weight `T` and the target
    /// fraction `f`, a part weighs at most `⌊(1 + ε) · ⌈f · T⌉⌋`, or `(1 + ε) · f · T` if the weights are floats.
    pub imbalance: &'a [f64],
    /// The quantity to minimize.
    pub objective: PartitionObjective,
    /// The target fractions of the parts, in the format of [`crate::measures::TargetFractions::new`]. The default is
    /// `1 / k` for each part.
    pub targets: Option<&'a [f64]>,
    /// The minimum part weights. One value for all parts, or one for each part, applies to the first constraint. A row
    /// for each part has one value for each constraint. An empty slice sets no minimum.
    pub min_weights: &'a [Scalar],
    /// For each vertex, the part to which it is fixed, or -1 if it is free.
    pub fixed: Option<&'a [i32]>,
    /// Whether each part must be connected within each component of the graph.
    pub connected: bool,
    /// The labels of a previous partition, from which little vertex weight should move. If they satisfy the
    /// constraints, the objective of the result is no higher than theirs.
    pub initial: Option<&'a [u32]>,
    /// The preset, the budget and the seed.
    pub search: SearchOptions,
}

impl Default for PartitionOptions<'_> {
    fn default() -> Self {
        Self {
            imbalance: &[0.03],
            objective: PartitionObjective::Cut,
            targets: None,
            min_weights: &[],
            fixed: None,
            connected: false,
            initial: None,
            search: SearchOptions::default(),
        }
    }
}
