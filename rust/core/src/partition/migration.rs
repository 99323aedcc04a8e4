//! The cost of migration in repartitioning: of assigning a vertex to a part other than its previous one.
//!
//! Partitions are compared by
//!
//! ```text
//! objective · (1 + MIGRATION_COST_WEIGHT · migrated_weight / total_vertex_weight)
//! ```
//!
//! Refiners use the linearization of this product at the current objective, which is a constant penalty per
//! unit of migrated weight.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::constraints::balance::BalanceConstraints;
use crate::multilevel::{LevelGraph, NOT_FIXED};
use crate::runtime::parallel;

/// Migrating 1% of the total vertex weight costs as much as this many percent of the objective.
const MIGRATION_COST_WEIGHT: f64 = 0.5;

/// Returns the factor by which migration multiplies the objective of `labels`, or 1 without `previous_parts`.
pub fn compute_migration_cost_factor(
    graph: &LevelGraph,
    previous_parts: Option<&[u32]>,
    labels: &[u32],
) -> f64 {
    let Some(previous_parts) = previous_parts else { return 1.0 };
    let migrated_weight = parallel::sum_by_key(graph.n(), 1, |v| {
        (0, graph.vertex_weight(v) * i64::from(labels[v] != previous_parts[v]))
    })[0];
    1.0 + MIGRATION_COST_WEIGHT * migrated_weight as f64 / graph.total_vertex_weight.max(1) as f64
}

/// Returns the cost of migrating one unit of vertex weight, in units of the objective. If `graph` has no
/// previous parts, returns 0 without calling `compute_objective`.
pub fn compute_migration_penalty(graph: &LevelGraph, compute_objective: impl FnOnce() -> f64) -> f32 {
    if graph.constraints.previous_parts.is_none() {
        return 0.0;
    }
    (MIGRATION_COST_WEIGHT * compute_objective() / graph.total_vertex_weight.max(1) as f64) as f32
}

/// Permutes the part numbers in `labels` to reduce the weight that migrates from `previous_parts`.
///
/// Parts are matched greedily to previous parts, in descending order of their common weight. A part keeps
/// its number if it contains a fixed vertex, and only takes a number that has the same weight bounds.
pub fn renumber_parts(
    graph: &LevelGraph,
    constraints: &BalanceConstraints,
    previous_parts: &[u32],
    labels: &mut [u32],
) {
    // `part_to_number` and `number_to_part` are inverse permutations. A final number stays with its part.
    let mut part_to_number = Vec::from_iter(0..constraints.k() as u32);
    let mut number_to_part = part_to_number.clone();
    let mut is_final = vec![false; constraints.k()];
    let fixed_parts = graph.constraints.fixed_parts.as_deref().unwrap_or_default();
    for &part in fixed_parts.iter().filter(|&&part| part != NOT_FIXED) {
        is_final[part as usize] = true;
    }
    for pair in sort_part_pairs_by_overlap(graph, labels, previous_parts) {
        let [part, new_number] = pair.map(|part| part as usize);
        let old_number = part_to_number[part] as usize;
        if !is_final[old_number]
            && !is_final[new_number]
            && constraints.have_equal_bounds([old_number, new_number])
        {
            part_to_number.swap(part, number_to_part[new_number] as usize);
            number_to_part.swap(old_number, new_number);
            is_final[new_number] = true;
        }
    }
    parallel::update_each(labels, |_, label| *label = part_to_number[*label as usize]);
}

/// Returns the distinct pairs `[labels[v], previous_parts[v]]` in descending order of their vertices' weight.
fn sort_part_pairs_by_overlap(
    graph: &LevelGraph,
    labels: &[u32],
    previous_parts: &[u32],
) -> impl Iterator<Item = [u32; 2]> + use<> {
    let partial_overlaps = parallel::map_ranges(graph.n(), |range| {
        let mut overlaps = FxHashMap::<_, i64>::default();
        for v in range {
            *overlaps.entry([labels[v], previous_parts[v]]).or_default() += graph.vertex_weight(v);
        }
        overlaps
    });
    let mut overlaps = FxHashMap::<_, i64>::default();
    for (pair, weight) in partial_overlaps.into_iter().flatten() {
        *overlaps.entry(pair).or_default() += weight;
    }
    let mut pairs: Vec<_> = overlaps.into_iter().map(|(pair, weight)| (Reverse(weight), pair)).collect();
    parallel::sort(&mut pairs);
    pairs.into_iter().map(|(_, pair)| pair)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::refinement::test_instances::make_constraints;
    use crate::testing::{make_grid, to_level_graph};

    const PREVIOUS_PARTS: [u32; 9] = [0, 0, 0, 1, 1, 1, 2, 2, 2];
    const ROTATED_PARTS: [u32; 9] = [1, 1, 1, 2, 2, 2, 0, 0, 0];

    #[test]
    fn renumbering_undoes_a_permutation_and_its_cost() {
        let grid = make_grid(3);
        let (graph, mut labels) = (to_level_graph(&grid), ROTATED_PARTS);
        assert_eq!(compute_migration_cost_factor(&graph, Some(&PREVIOUS_PARTS), &labels), 1.5);
        renumber_parts(&graph, &make_constraints(&graph, 3), &PREVIOUS_PARTS, &mut labels);
        assert_eq!(labels, PREVIOUS_PARTS);
        assert_eq!(compute_migration_cost_factor(&graph, Some(&PREVIOUS_PARTS), &labels), 1.0);
    }

    #[test]
    fn parts_with_fixed_vertices_or_distinct_bounds_keep_their_numbers() {
        let grid = make_grid(3);
        let mut graph = to_level_graph(&grid);
        let renumber = |graph: &LevelGraph, constraints: &BalanceConstraints| {
            let mut labels = ROTATED_PARTS;
            renumber_parts(graph, constraints, &PREVIOUS_PARTS, &mut labels);
            labels
        };
        let expected = [1, 1, 1, 0, 0, 0, 2, 2, 2];
        let mut constraints = make_constraints(&graph, 3);
        constraints.max_part_weights[1] += 1;
        assert_eq!(renumber(&graph, &constraints), expected);
        graph.constraints.fixed_parts = Some((0..9).map(|v| if v == 0 { 1 } else { NOT_FIXED }).collect());
        assert_eq!(renumber(&graph, &make_constraints(&graph, 3)), expected);
    }
}
