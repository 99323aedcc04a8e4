//! Validates the caller's constraints, and converts them to the [`BalanceConstraints`] and the vertex weights that
//! the solver uses. It takes O(n + k) time for each constraint.

use std::borrow::Cow;

use super::balance::BalanceConstraints;
use super::weight_constraint::{ConstraintSpec, ViolatingParts, WeightConstraint};
use crate::error::bail_invalid;
use crate::graph::{Graph, Scalar};
use crate::measures::{TargetFractions, has_positive_weight};
use crate::multilevel::{ConstraintWeights, LevelGraph, NOT_FIXED, VertexConstraints};
use crate::partition::options::PartitionOptions;
use crate::runtime::parallel;
use crate::{Error, Result};

/// With several constraints, the phases that need a single vertex weight use a weighted sum with about this total, to
/// which each constraint contributes equally. It makes rounding errors negligible and is far from overflow.
const COMBINED_TOTAL_WEIGHT: f64 = (1_u64 << 50) as f64;

/// The constraints of one call.
pub struct InputConstraints<'a> {
    pub graph: &'a Graph<'a>,
    pub target_fractions: TargetFractions,
    /// The imbalance for each column of the graph's vertex weights, or one entry if it has none.
    pub imbalances: Vec<f64>,
    /// The constraints whose weights are not all 0. If there are none, it holds one constraint with unit weights.
    pub weight_constraints: Vec<WeightConstraint<'a>>,
    /// The other constraints. Their maximum weights always hold, and a positive minimum weight never does.
    pub zero_weight_specs: Vec<ConstraintSpec>,
    /// The bounds of `weight_constraints`.
    pub balance: BalanceConstraints,
    /// The part of each vertex or [`NOT_FIXED`]. It is `None` if no vertex is fixed.
    pub fixed_parts: Option<Vec<u32>>,
    /// It is `None` if there is only one entry in `weight_constraints`.
    multi_constraint_weights: Option<MultiConstraintWeights>,
}

struct MultiConstraintWeights {
    /// The scaled sum of each vertex's weights; see [`COMBINED_TOTAL_WEIGHT`].
    combined: Vec<i64>,
    by_constraint: ConstraintWeights,
}

impl<'a> InputConstraints<'a> {
    /// Returns an error if an option has a wrong length or value. It does not check whether the constraints are feasible.
    pub fn new(graph: &'a Graph<'a>, k: usize, options: &PartitionOptions) -> Result<Self> {
        let (n, columns) = (graph.n(), graph.vertex_weights());
        let column_count = columns.len().max(1);
        let target_fractions = match options.targets {
            Some(targets) => TargetFractions::new(targets, k, column_count)?,
            None => TargetFractions::equal(k),
        };
        validate_bounds(options, k, column_count)?;
        let imbalances: Vec<_> = options.imbalance.iter().copied().cycle().take(column_count).collect();
        let make_spec = |index: usize| ConstraintSpec {
            index,
            imbalance: imbalances[index],
            min_weights: select_min_weights(options.min_weights, k, column_count, index),
        };

        let (weighted_indices, mut zero_indices): (Vec<_>, Vec<_>) =
            (0..columns.len()).partition(|&index| has_positive_weight(&columns[index]));
        let convert_column =
            |index: usize| WeightConstraint::new(&columns[index], make_spec(index), &target_fractions);
        let mut weight_constraints: Vec<_> = weighted_indices.into_iter().map(convert_column).collect();
        if weight_constraints.is_empty() {
            weight_constraints.push(WeightConstraint::with_unit_weights(n, make_spec(0), &target_fractions));
            zero_indices.retain(|&index| index != 0);
        }
        let zero_weight_specs = zero_indices.into_iter().map(make_spec).collect();

        let balance = collect_bounds(&weight_constraints, &target_fractions, options.connected);
        let fixed_parts = convert_fixed_parts(options.fixed, n, k)?;
        let multi_constraint_weights = (weight_constraints.len() > 1)
            .then(|| MultiConstraintWeights::new(n, &weight_constraints, &balance.constraint_scales));
        Ok(Self {
            graph,
            target_fractions,
            imbalances,
            weight_constraints,
            zero_weight_specs,
            balance,
            fixed_parts,
            multi_constraint_weights,
        })
    }

    /// Returns a view of the graph with `edge_weights`, the solver's vertex weights and the fixed vertices.
    pub fn build_level_graph(&'a self, edge_weights: Option<Cow<'a, [u32]>>) -> LevelGraph<'a> {
        let (vertex_weights, total_vertex_weight) = match &self.multi_constraint_weights {
            Some(weights) => (Some(&weights.combined[..]), weights.combined.iter().sum()),
            None => (self.weight_constraints[0].weights.as_deref(), self.weight_constraints[0].total_weight),
        };
        LevelGraph {
            adjacency: self.graph.adjacency().borrowed(),
            edge_weights,
            vertex_weights: vertex_weights.map(Into::into),
            total_vertex_weight,
            constraints: VertexConstraints {
                fixed_parts: self.fixed_parts.as_deref().map(Into::into),
                previous_parts: None,
                weights: self
                    .multi_constraint_weights
                    .as_ref()
                    .map(|weights| Cow::Borrowed(&weights.by_constraint)),
            },
        }
    }

    /// Returns whether all parts of `labels` are within their bounds. Integer weights are compared exactly.
    pub fn is_balanced(&self, labels: &[u32]) -> bool {
        self.weight_constraints
            .iter()
            .all(|constraint| constraint.check_labels(labels) == ViolatingParts::default())
    }

    /// Returns whether `labels` has each fixed vertex in its part.
    pub fn keeps_fixed_vertices(&self, labels: &[u32]) -> bool {
        self.fixed_parts.as_ref().is_none_or(|fixed_parts| {
            parallel::find_first(labels.len(), |v| ![NOT_FIXED, labels[v]].contains(&fixed_parts[v]))
                .is_none()
        })
    }
}

impl MultiConstraintWeights {
    fn new(n: usize, constraints: &[WeightConstraint], scales: &[f64]) -> Self {
        let combine_weights = |v| {
            let scaled_weights =
                constraints.iter().zip(scales).map(|(constraint, scale)| constraint.weight(v) as f64 * scale);
            scaled_weights.sum::<f64>().ceil() as i64
        };
        let count = constraints.len();
        let values = parallel::tabulate(n * count, |index| constraints[index % count].weight(index / count));
        Self {
            combined: parallel::tabulate(n, combine_weights),
            by_constraint: ConstraintWeights::new(values, count, None),
        }
    }
}

/// Checks the lengths and the values of `options.imbalance` and `options.min_weights`.
fn validate_bounds(options: &PartitionOptions, k: usize, column_count: usize) -> Result<()> {
    let (imbalances, min_weights) = (options.imbalance, options.min_weights);
    if ![1, column_count].contains(&imbalances.len()) {
        bail_invalid!("imbalance has {} entries, but a vertex has {column_count} weights", imbalances.len());
    }
    if ![0, 1, k, k * column_count].contains(&min_weights.len()) {
        bail_invalid!(
            "min_weight has {} entries, but it needs one for each of {k} parts, or rows of {column_count}",
            min_weights.len()
        );
    }
    let check_value = |name, value: f64| {
        let is_valid = (0.0..f64::INFINITY).contains(&value);
        if is_valid { Ok(()) } else { Err(Error::invalid_parameter(name, "finite and not negative", value)) }
    };
    imbalances.iter().try_for_each(|&imbalance| check_value("imbalance", imbalance))?;
    min_weights.iter().try_for_each(|min_weight| check_value("min_weight", min_weight.to_f64()))
}

/// Extracts the minimum weight of each part in the column `index` from [`PartitionOptions::min_weights`].
fn select_min_weights(min_weights: &[Scalar], k: usize, column_count: usize, index: usize) -> Vec<Scalar> {
    match min_weights {
        _ if min_weights.len() == k * column_count => {
            min_weights[index..].iter().step_by(column_count).copied().collect()
        }
        _ if index > 0 => Vec::new(),
        &[min_weight] => vec![min_weight; k],
        _ => min_weights.to_vec(),
    }
}

/// Interleaves the bounds of `constraints` in the order of weight indices.
fn collect_bounds(
    constraints: &[WeightConstraint],
    fractions: &TargetFractions,
    requires_connectivity: bool,
) -> BalanceConstraints {
    let constraint_count = constraints.len();
    let list_entries =
        || (0..fractions.k()).flat_map(|part| constraints.iter().map(move |constraint| (part, constraint)));
    let compute_scale = |constraint: &WeightConstraint| match constraint_count {
        1 => 1.0,
        _ => COMBINED_TOTAL_WEIGHT / constraint_count as f64 / constraint.total_weight as f64,
    };
    BalanceConstraints {
        constraint_count,
        max_part_weights: list_entries().map(|(part, constraint)| constraint.bounds[part].max).collect(),
        min_part_weights: list_entries().map(|(part, constraint)| constraint.bounds[part].min).collect(),
        target_fractions: list_entries()
            .map(|(part, constraint)| fractions.get(part, constraint.spec.index))
            .collect(),
        constraint_scales: constraints.iter().map(compute_scale).collect(),
        requires_connectivity,
    }
}

/// Validates [`PartitionOptions::fixed`] and replaces -1 by [`NOT_FIXED`]. Returns `None` if no vertex is fixed.
fn convert_fixed_parts(fixed: Option<&[i32]>, n: usize, k: usize) -> Result<Option<Vec<u32>>> {
    let Some(fixed) = fixed else { return Ok(None) };
    if fixed.len() != n {
        bail_invalid!("fixed has {} entries, but the graph has {n} vertices", fixed.len());
    }
    if let Some(v) = parallel::find_first(n, |v| !(-1..k as i64).contains(&fixed[v].into())) {
        bail_invalid!("fixed[{v}] is {}, but it must be -1 (free) or from 0 to {}", fixed[v], k - 1);
    }
    let has_fixed_vertex = parallel::find_first(n, |v| fixed[v] >= 0).is_some();
    Ok(has_fixed_vertex.then(|| parallel::tabulate(n, |v| u32::try_from(fixed[v]).unwrap_or(NOT_FIXED))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::WeightArray;
    use crate::testing::make_grid;

    #[test]
    fn each_column_with_weight_gets_its_own_bounds() {
        let mut graph = make_grid(2);
        graph.set_vertex_weights(&WeightArray::I64([5, 0, 10].repeat(4).into()), 3).unwrap();
        let min_weights = [1, 0, 2, 3, 0, 4].map(Scalar::Integer);
        let options = PartitionOptions {
            imbalance: &[0.0, 9.0, 0.1],
            targets: Some(&[0.25, 0.75]),
            min_weights: &min_weights,
            ..Default::default()
        };
        let constraints = InputConstraints::new(&graph, 2, &options).unwrap();
        assert_eq!(constraints.balance.max_part_weights, [5, 11, 15, 33]);
        assert_eq!(constraints.balance.min_part_weights, [1, 2, 3, 4]);
        assert_eq!(constraints.zero_weight_specs[0].index, 1);
        assert!(constraints.is_balanced(&[1, 0, 1, 1]) && !constraints.is_balanced(&[0, 0, 1, 1]));
    }

    #[test]
    fn weights_that_are_all_zero_are_replaced_by_unit_weights() {
        let mut graph = make_grid(2);
        graph.set_vertex_weights(&WeightArray::I64(vec![0; 4].into()), 1).unwrap();
        let constraints = InputConstraints::new(&graph, 2, &PartitionOptions::default()).unwrap();
        assert_eq!(constraints.balance.max_part_weights, [2, 2]);
        assert!(constraints.zero_weight_specs.is_empty());
    }

    #[test]
    fn invalid_options_are_named() {
        let (graph, defaults) = (make_grid(2), PartitionOptions::default());
        for (options, expected) in [
            (PartitionOptions { imbalance: &[0.1, 0.1], ..defaults }, "imbalance has 2 entries"),
            (
                PartitionOptions { imbalance: &[f64::NAN], ..defaults },
                "imbalance must be finite and not negative, not NaN",
            ),
            (
                PartitionOptions { min_weights: &[Scalar::Integer(1); 3], ..defaults },
                "min_weight has 3 entries",
            ),
            (PartitionOptions { fixed: Some(&[0, -1, 2, 1]), ..defaults }, "fixed[2] is 2"),
        ] {
            let message = InputConstraints::new(&graph, 2, &options).err().unwrap().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
