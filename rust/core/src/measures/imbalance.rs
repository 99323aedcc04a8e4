//! The imbalance of a partition.

use super::labels::Labels;
use super::summation::sum_weights;
use super::target_fractions::TargetFractions;
use crate::Result;
use crate::error::bail_invalid;
use crate::graph::{Graph, Scalar, WeightArray, WeightSum, with_weight};

/// Computes the smallest ε for which the partition is balanced: (maximum part weight) / ⌈T/k⌉ − 1, where T is
/// the total vertex weight. For float weights, T/k is not rounded up.
///
/// With several constraints, the result is the maximum over them. `k` defaults to the number of distinct labels.
pub fn compute_imbalance(graph: &Graph, labels: Labels, k: Option<usize>) -> Result<f64> {
    let part_count = labels.compute_sizes().iter().filter(|&&size| size > 0).count();
    let k = k.unwrap_or(part_count);
    if k < part_count {
        bail_invalid!("k is {k}, but the labels name {part_count} parts");
    }
    Ok(compute_max_imbalance(graph, labels, &TargetFractions::equal(k)))
}

/// Computes the maximum of weight(p) / ⌈fraction(p) × T⌉ − 1 over the parts p, which generalizes
/// [`compute_imbalance`] to unequal `targets`. The labels are indices into `targets`.
pub fn compute_imbalance_for_targets(
    graph: &Graph,
    labels: Labels,
    targets: &TargetFractions,
) -> Result<f64> {
    if labels.label_bound > targets.k() {
        bail_invalid!("there is a label {}, but targets has {} parts", labels.label_bound - 1, targets.k());
    }
    Ok(compute_max_imbalance(graph, labels, targets))
}

fn compute_max_imbalance(graph: &Graph, labels: Labels, targets: &TargetFractions) -> f64 {
    compute_constraint_imbalances(graph, labels, targets).into_iter().fold(0.0, f64::max)
}

/// Computes the imbalance of each constraint, which is 0 if all its weights are zero. If the graph has no
/// positive vertex weight, the first entry is the imbalance of the vertex counts.
pub(crate) fn compute_constraint_imbalances(
    graph: &Graph,
    labels: Labels,
    targets: &TargetFractions,
) -> Vec<f64> {
    let compute_for_constraint = |(constraint, vertex_weights): (usize, &WeightArray)| {
        with_weight!(Some(vertex_weights), |get_weight| {
            let part_weights = labels.sum_by_label(graph.adjacency(), |v| [get_weight(v)]);
            compute_imbalance_from_weights(
                part_weights.into_iter().map(|[weight]| weight),
                targets,
                constraint,
            )
        })
    };
    let mut imbalances: Vec<_> =
        graph.vertex_weights().iter().enumerate().map(compute_for_constraint).collect();
    if imbalances.iter().all(Option::is_none) {
        let part_sizes = labels.compute_sizes().into_iter().map(|size| size as i64);
        imbalances.resize(imbalances.len().max(1), None);
        imbalances[0] = compute_imbalance_from_weights(part_sizes, targets, 0);
    }
    imbalances.into_iter().map(Option::unwrap_or_default).collect()
}

/// Computes the imbalance of one constraint, which is at least 0. Returns `None` if all `part_weights` are zero.
fn compute_imbalance_from_weights<T: WeightSum>(
    part_weights: impl Iterator<Item = T> + Clone,
    targets: &TargetFractions,
    constraint: usize,
) -> Option<f64> {
    let total_weight = Some(sum_weights(part_weights.clone())).filter(|total| total.to_f64() > 0.0)?;
    let compute_for_part = |(part, weight): (usize, T)| match (weight.to_scalar(), total_weight) {
        (Scalar::Integer(weight), Scalar::Integer(total_weight)) => {
            let target_weight = targets.compute_target_weight(total_weight as u128, part, constraint);
            (weight as u128).saturating_sub(target_weight) as f64 / target_weight as f64
        }
        (weight, _) => weight.to_f64() / total_weight.to_f64() / targets.get(part, constraint) - 1.0,
    };
    // A part whose weight and target are both zero gives NaN, which `f64::max` ignores.
    Some(part_weights.enumerate().map(compute_for_part).fold(0.0, f64::max))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::measures::testing::{assert_close, assert_deterministic, generate_small_instances};
    use crate::testing::make_grid;

    proptest! {
        #[test]
        fn imbalance_matches_its_definition(
            instance in generate_small_instances(0),
            mut weights in prop::collection::vec(1..9_i64, 8),
            empty_part_count in 0..2_usize,
        ) {
            let (mut graph, parts) = (instance.graph.clone(), instance.list_clusters());
            weights.truncate(graph.n());
            let k = parts.len() + empty_part_count;
            let max_weight = parts.iter().map(|part| part.iter().map(|&v| weights[v]).sum::<i64>()).max().unwrap();
            let mean_weight = weights.iter().sum::<i64>() as f64 / k as f64;
            let float_weights = WeightArray::F64(weights.iter().map(|&weight| weight as f64 / 16.0).collect());
            for (array, target_weight) in [(float_weights, mean_weight), (WeightArray::I64(weights.into()), mean_weight.ceil())] {
                graph.set_vertex_weights(&array, 1).unwrap();
                let actual = compute_imbalance(&graph, instance.labels(), (empty_part_count > 0).then_some(k));
                assert_close(actual.unwrap(), max_weight as f64 / target_weight - 1.0);
            }
        }
    }

    #[test]
    fn each_constraint_uses_its_own_weights_and_targets() {
        let mut graph = make_grid(2);
        let (labels, equal) = (Labels::new(&graph, &[0, 0, 0, 1]).unwrap(), TargetFractions::equal(2));
        assert_eq!(compute_constraint_imbalances(&graph, labels, &equal), [0.5]);
        graph.set_vertex_weights(&WeightArray::I32(vec![0; 8].into()), 2).unwrap();
        assert_eq!(compute_constraint_imbalances(&graph, labels, &equal), [0.5, 0.0]);
        graph.set_vertex_weights(&WeightArray::I32(vec![1, 1, 1, 1, 1, 0, 1, 6].into()), 2).unwrap();
        let targets = TargetFractions::new(&[0.75, 0.5, 0.25, 0.5], 2, 2).unwrap();
        assert_eq!(compute_constraint_imbalances(&graph, labels, &targets), [0.0, 0.5]);
        assert_eq!(compute_imbalance_for_targets(&graph, labels, &targets).unwrap(), 0.5);
        assert!(compute_imbalance_for_targets(&graph, labels, &TargetFractions::equal(1)).is_err());
    }

    #[test]
    fn imbalance_is_deterministic() {
        assert_deterministic(|graph, labels| compute_imbalance(graph, labels, None).unwrap());
    }
}
