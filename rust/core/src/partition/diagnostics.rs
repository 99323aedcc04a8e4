//! Builds the [`Error::Infeasible`] that explains why the constraints are not met.
//!
//! A message says "no feasible partition" if the cause proves that none exists, and "no feasible partition found" if
//! the heuristics have failed. Weights are given in the units of the input, and `{}` stands for a vertex name.

use super::constraints::specification::InputConstraints;
use super::constraints::weight_constraint::{ConstraintSpec, FLOAT_TOLERANCE, WeightConstraint};
use super::refinement::balancing::pack_evenly;
use crate::graph::Scalar;
use crate::measures::{self, Labels};
use crate::multilevel::NOT_FIXED;
use crate::runtime::parallel;
use crate::{Error, Result};

/// A suggested imbalance is a multiple of the reciprocal of this number, so that it has at most six decimals.
const IMBALANCE_RESOLUTION: f64 = 1e6;

/// Rounds an imbalance up to six decimals, with a margin for the rounding errors of its computation.
pub fn round_imbalance_up(imbalance: f64) -> f64 {
    (imbalance * (1.0 + FLOAT_TOLERANCE) * IMBALANCE_RESOLUTION).ceil() / IMBALANCE_RESOLUTION
}

/// Returns the labels of [`pack_evenly`] for the input graph.
pub fn compute_even_packing(input: &InputConstraints) -> Vec<u32> {
    pack_evenly(&input.build_level_graph(None), &input.balance).into_labels()
}

/// Returns the requested imbalances, in which that of each overloaded constraint is raised to what `labels` satisfy.
pub fn compute_required_imbalances(input: &InputConstraints, labels: &[u32]) -> Vec<f64> {
    let validated_labels = Labels::new(input.graph, labels).expect("each vertex has a label below k");
    let reached =
        measures::compute_constraint_imbalances(input.graph, validated_labels, &input.target_fractions);
    let mut imbalances = input.imbalances.clone();
    for constraint in &input.weight_constraints {
        if constraint.check_labels(labels).overloaded.is_some() {
            imbalances[constraint.spec.index] = round_imbalance_up(reached[constraint.spec.index]);
        }
    }
    imbalances
}

/// Returns an error if the minimum weights or the fixed vertices rule out a partition at any imbalance.
pub fn check_feasibility(input: &InputConstraints) -> Result<()> {
    match describe_excessive_min_weights(input).or_else(|| describe_unfillable_parts(input)) {
        Some(message) => Err(make_structural_error(input, message, Vec::new())),
        None => Ok(()),
    }
}

/// Returns the error for two vertices that are fixed to `part` and that could not be connected.
pub fn make_separation_error(input: &InputConstraints, part: u32, vertices: [u32; 2]) -> Error {
    let message = format!(
        "no feasible partition found with connected parts: vertices {{}} and {{}} are fixed to part {part}, but are \
         separated by the fixed vertices of other parts or by the paths that connect those"
    );
    make_structural_error(input, message, vertices.into())
}

/// Returns the error for an `attempt` that violates a bound. Its imbalances are only candidates, which
/// [`super::advice`] verifies.
pub fn make_balance_error(input: &InputConstraints, attempt: Vec<u32>) -> Error {
    let constraints = &input.weight_constraints;
    let k = input.balance.k();
    let connectivity = if input.balance.requires_connectivity { " with connected parts" } else { "" };
    let Some(overloaded) =
        constraints.iter().find(|constraint| constraint.check_labels(&attempt).overloaded.is_some())
    else {
        let (spec, part) = constraints
            .iter()
            .find_map(|constraint| Some((&constraint.spec, constraint.check_labels(&attempt).underloaded?)))
            .expect("the attempt violates a bound");
        let message = format!(
            "no feasible partition found{connectivity} for k={k}{}: part {part} is below its min_weight {}",
            format_constraint_suffix(input, spec),
            spec.min_weights[part]
        );
        return Error::infeasible(message, attempt);
    };
    let format_parameters = |spec: &ConstraintSpec| {
        format!("for k={k}, imbalance={}{}", spec.imbalance, format_constraint_suffix(input, spec))
    };
    let required_imbalances = compute_required_imbalances(input, &attempt);
    let proof = constraints
        .iter()
        .find_map(|constraint| Some((&constraint.spec, find_infeasibility_cause(input, constraint)?)));
    if let Some((spec, InfeasibilityCause { description, vertices })) = proof {
        // Only this constraint is relaxed, since the attempt may have violated the others while trying to meet it.
        let mut imbalances = input.imbalances.clone();
        imbalances[spec.index] = required_imbalances[spec.index];
        let message = format!("no feasible partition {}: {description}", format_parameters(spec));
        return Error::Infeasible { message, vertices, imbalance: Some(imbalances), attempt };
    }
    let cause = match (input.balance.requires_connectivity, &input.fixed_parts) {
        (true, None) => "the parts could not be balanced while keeping them connected",
        (true, Some(_)) => {
            "the parts could not be balanced while keeping them connected around the fixed vertices"
        }
        (false, _) => "the vertex weights could not be packed within the maximum part weights",
    };
    let message = format!("no feasible partition found {}: {cause}", format_parameters(&overloaded.spec));
    Error::Infeasible { message, vertices: Vec::new(), imbalance: Some(required_imbalances), attempt }
}

/// Returns an error that no imbalance would avoid. Its attempt is the even packing, which keeps the fixed vertices.
fn make_structural_error(input: &InputConstraints, message: String, vertices: Vec<u32>) -> Error {
    Error::Infeasible { message, vertices, imbalance: None, attempt: compute_even_packing(input) }
}

/// Describes the first constraint whose minimum weights sum to more than its total weight.
fn describe_excessive_min_weights(input: &InputConstraints) -> Option<String> {
    let (n, k) = (input.graph.n(), input.balance.k());
    let exceeds_total = |constraint: &&WeightConstraint| {
        // Rounding raises each of the k minimum weights by at most n + 1.
        let rounding_margin = if constraint.is_rounded() { 2 * n * k } else { 0 };
        let required_weight: i128 = constraint.bounds.iter().map(|bounds| i128::from(bounds.min)).sum();
        required_weight > i128::from(constraint.total_weight) + rounding_margin as i128
    };
    let has_min_weight = |spec: &&ConstraintSpec| spec.min_weights.iter().any(|weight| weight.to_f64() > 0.0);
    let (spec, total_weight) = match input.weight_constraints.iter().find(exceeds_total) {
        Some(constraint) => (&constraint.spec, sum_input_weights(input, constraint, 0..n)),
        None => (input.zero_weight_specs.iter().find(has_min_weight)?, Scalar::Integer(0)),
    };
    let is_rounded_up = matches!(total_weight, Scalar::Integer(1..))
        && spec.min_weights.iter().any(|weight| weight.to_f64().fract() != 0.0);
    let round_up = |&weight: &Scalar| match weight {
        Scalar::Float(weight) if is_rounded_up => Scalar::Integer(weight.ceil() as i128),
        _ => weight,
    };
    Some(format!(
        "min_weight{} sums to {} over {k} parts, which exceeds the total vertex weight {total_weight}{}",
        if is_rounded_up { ", rounded up because the vertex weights are integers," } else { "" },
        sum_scalars(spec.min_weights.iter().map(round_up)),
        format_constraint_suffix(input, spec)
    ))
}

/// Describes a shortage of free vertices for the parts that have no fixed vertex.
fn describe_unfillable_parts(input: &InputConstraints) -> Option<String> {
    let (fixed_parts, k) = (input.fixed_parts.as_ref()?, input.balance.k());
    // The free vertices are counted under the key k.
    let counts =
        parallel::sum_by_key(fixed_parts.len(), k + 1, |v| ((fixed_parts[v] as usize).min(k), 1_usize));
    let (free_count, unfilled_count) = (counts[k], counts[..k].iter().filter(|&&count| count == 0).count());
    (free_count < unfilled_count).then(|| {
        format!("fixed leaves {free_count} vertices free for {unfilled_count} other parts, but no part may be empty")
    })
}

/// A fact which proves that no partition satisfies the maximum weights of a constraint.
struct InfeasibilityCause {
    description: String,
    /// The vertices that replace the `{}` in `description`.
    vertices: Vec<u32>,
}

fn find_infeasibility_cause(
    input: &InputConstraints,
    constraint: &WeightConstraint,
) -> Option<InfeasibilityCause> {
    let (n, bounds) = (input.graph.n(), &constraint.bounds);
    let compute_max_weight = |part: usize| {
        constraint.spec.compute_input_max_weight(
            sum_input_weights(input, constraint, 0..n),
            &input.target_fractions,
            part,
        )
    };
    let largest_part = (0..bounds.len()).max_by_key(|&part| bounds[part].max)?;
    let heaviest_vertex = (0..n).max_by_key(|&v| constraint.weight(v))?;
    if constraint.weight(heaviest_vertex) > bounds[largest_part].max {
        let description = format!(
            "vertex {{}} has weight {}, which exceeds the maximum part weight {}",
            sum_input_weights(input, constraint, [heaviest_vertex]),
            compute_max_weight(largest_part)
        );
        return Some(InfeasibilityCause { description, vertices: vec![heaviest_vertex as u32] });
    }
    let description = if let Some(part) = bounds.iter().position(|bounds| bounds.min > bounds.max) {
        format!(
            "min_weight of part {part} is {}, which exceeds its maximum weight {}",
            constraint.spec.min_weights[part],
            compute_max_weight(part)
        )
    } else {
        let fixed_parts = input.fixed_parts.as_ref()?;
        let get_fixed_part = |v: usize| (fixed_parts[v] != NOT_FIXED).then_some(fixed_parts[v] as usize);
        let part = constraint.find_violating_parts(n, get_fixed_part).overloaded?;
        format!(
            "the vertices that are fixed to part {part} have total weight {}, which exceeds its maximum weight {}",
            sum_input_weights(input, constraint, (0..n).filter(|&v| get_fixed_part(v) == Some(part))),
            compute_max_weight(part)
        )
    };
    Some(InfeasibilityCause { description, vertices: Vec::new() })
}

/// Sums the weights of `vertices` in `constraint`, in the units of the input.
fn sum_input_weights(
    input: &InputConstraints,
    constraint: &WeightConstraint,
    vertices: impl IntoIterator<Item = usize>,
) -> Scalar {
    let column = constraint.weights.as_ref().map(|_| &input.graph.vertex_weights()[constraint.spec.index]);
    sum_scalars(vertices.into_iter().map(|v| column.map_or(Scalar::Integer(1), |column| column.get(v))))
}

/// Returns an integer if all `values` are integers, and otherwise a float.
fn sum_scalars(values: impl Iterator<Item = Scalar>) -> Scalar {
    values.fold(Scalar::Integer(0), |sum, value| match (sum, value) {
        (Scalar::Integer(sum), Scalar::Integer(value)) => Scalar::Integer(sum.saturating_add(value)),
        _ => Scalar::Float(sum.to_f64() + value.to_f64()),
    })
}

/// Names the constraint of `spec` if the graph has several.
fn format_constraint_suffix(input: &InputConstraints, spec: &ConstraintSpec) -> String {
    if input.graph.vertex_weights().len() > 1 {
        format!(" (constraint {})", spec.index)
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::WeightArray;
    use crate::partition::options::PartitionOptions;
    use crate::testing::make_grid;

    /// Returns the message for a bisection of four vertices, in which the last vertex is alone in part 1.
    fn diagnose(weights: WeightArray, options: PartitionOptions) -> String {
        let mut graph = make_grid(2);
        graph.set_vertex_weights(&weights, weights.len() / 4).unwrap();
        let input = InputConstraints::new(&graph, 2, &options).unwrap();
        check_feasibility(&input)
            .err()
            .unwrap_or_else(|| make_balance_error(&input, vec![0, 0, 0, 1]))
            .to_string()
    }

    fn make_integers(weights: &[i64]) -> WeightArray<'_> {
        WeightArray::I64(weights.into())
    }

    #[test]
    fn a_heavy_vertex_is_named_with_the_maximum_part_weight() {
        assert_eq!(
            diagnose(make_integers(&[1, 1, 1, 1, 1, 1, 1, 97]), PartitionOptions::default()),
            "no feasible partition for k=2, imbalance=0.03 (constraint 1): vertex 3 has weight 97, which exceeds \
             the maximum part weight 51"
        );
        let options = PartitionOptions { imbalance: &[0.25], ..Default::default() };
        let message = diagnose(WeightArray::F64(vec![0.5, 0.5, 0.5, 6.5].into()), options);
        assert!(message.ends_with("has weight 6.5, which exceeds the maximum part weight 5.0"), "{message}");
    }

    #[test]
    fn minimum_weights_are_named_with_their_values() {
        let diagnose_min_weights = |weights: &[i64], min_weights: &[Scalar]| {
            diagnose(
                make_integers(weights),
                PartitionOptions { min_weights, imbalance: &[0.5], ..Default::default() },
            )
        };
        assert_eq!(
            diagnose_min_weights(&[1; 4], &[Scalar::Integer(3)]),
            "min_weight sums to 6 over 2 parts, which exceeds the total vertex weight 4"
        );
        assert_eq!(
            diagnose_min_weights(&[1; 4], &[Scalar::Float(2.5), Scalar::Float(1.5)]),
            "min_weight, rounded up because the vertex weights are integers, sums to 5 over 2 parts, which exceeds \
             the total vertex weight 4"
        );
        assert_eq!(
            diagnose_min_weights(&[0, 1].repeat(4), &[Scalar::Integer(1)]),
            "min_weight sums to 2 over 2 parts, which exceeds the total vertex weight 0 (constraint 0)"
        );
        assert_eq!(
            diagnose_min_weights(&[1; 4], &[Scalar::Integer(2)]),
            "no feasible partition found for k=2: part 1 is below its min_weight 2"
        );
    }

    #[test]
    fn fixed_vertices_are_named_with_their_weight() {
        let diagnose_fixed = |fixed: &[i32]| {
            diagnose(make_integers(&[2; 4]), PartitionOptions { fixed: Some(fixed), ..Default::default() })
        };
        assert!(
            diagnose_fixed(&[0, 0, 0, -1])
                .ends_with("part 0 have total weight 6, which exceeds its maximum weight 4")
        );
        assert!(diagnose_fixed(&[0; 4]).starts_with("fixed leaves 0 vertices free for 1 other parts"));
    }
}
