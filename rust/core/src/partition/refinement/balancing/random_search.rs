//! Randomized descent on the sum of the squared violations, for several constraints or minimum weights.
//!
//! The steps alternate between a swap of two random vertices and a move of a random vertex to a random part. A step
//! is accepted if it lowers the sum, whatever it does to the cut. Squaring also rewards steps that only distribute
//! the violation more evenly, which enables later steps. The number of steps is O(n).

use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::random::Seed;
use crate::runtime::{check_interrupt, parallel};

/// The search makes at most `BASE_STEP_BUDGET + STEP_BUDGET_PER_VERTEX * free_vertex_count` steps.
const STEP_BUDGET_PER_VERTEX: usize = 128;
/// The share of the budget that does not depend on the size, which small instances need.
const BASE_STEP_BUDGET: usize = 1 << 16;
/// The balance test reads all part weights, so it runs once in this many steps plus the number of part weights.
const BALANCE_TEST_INTERVAL: usize = 256;
/// The search does not use the caller's seed, so that [`super::pack_evenly`] depends on the instance alone.
const SEARCH_SEED: u64 = 0;

/// Moves and swaps free vertices until the partition is balanced, the search stagnates or its budget is exhausted.
pub fn balance_by_random_search(
    graph: &LevelGraph,
    partition: &mut PartitionedGraph,
    constraints: &BalanceConstraints,
) {
    let free_vertices = parallel::filter_indices(graph.n(), |v| graph.is_free(v));
    let size_budget = STEP_BUDGET_PER_VERTEX * free_vertices.len();
    let stagnation_limit = size_budget.min(BASE_STEP_BUDGET) + free_vertices.len();
    let test_interval = BALANCE_TEST_INTERVAL + constraints.max_part_weights.len();
    let (mut rng, mut non_improving_count) = (Seed::new(SEARCH_SEED).to_rng(), 0);
    // A step is tried on this copy of the part weights, which is restored if the step is rejected.
    let mut weights = partition.part_weights().to_vec();
    for step in 0..size_budget + BASE_STEP_BUDGET {
        if non_improving_count >= stagnation_limit
            || (step % test_interval == 0 && constraints.are_satisfied_by(&weights))
        {
            break;
        }
        let mut draw_vertex = || free_vertices[rng.next_below(free_vertices.len())] as usize;
        let (v, partner) = (draw_vertex(), draw_vertex());
        let (from, is_swap) = (partition.labels()[v], step % 2 == 0);
        let to = if is_swap { partition.labels()[partner] } else { rng.next_below(constraints.k()) as u32 };
        let cost_before = sum_squared_violations(constraints, &weights, [from, to]);
        non_improving_count += 1;
        if from == to || cost_before == 0.0 {
            continue;
        }
        check_interrupt();
        let swap_moves = [(v, [from, to]), (partner, [to, from])];
        let moves = if is_swap { &swap_moves[..] } else { &swap_moves[..1] };
        moves.iter().for_each(|&(u, parts)| graph.move_vertex_weights(u, &mut weights, parts));
        if sum_squared_violations(constraints, &weights, [from, to]) < cost_before {
            moves.iter().for_each(|&(u, [_, to])| partition.move_vertex(graph, u, to));
            non_improving_count = 0;
        } else {
            moves.iter().for_each(|&(u, [from, to])| graph.move_vertex_weights(u, &mut weights, [to, from]));
        }
    }
    debug_assert_eq!(weights, partition.part_weights());
}

/// Sums the squares of the scaled violations of two `parts` over all constraints.
fn sum_squared_violations(constraints: &BalanceConstraints, part_weights: &[i64], parts: [u32; 2]) -> f64 {
    let square_violation = |(index, scale): (usize, &f64)| {
        (constraints.compute_violation(index, part_weights[index]) as f64 * scale).powi(2)
    };
    let list_indices_with_scales =
        |part| constraints.weight_indices(part).zip(&constraints.constraint_scales);
    parts.into_iter().flat_map(list_indices_with_scales).map(square_violation).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        assert_feasible, fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::testing::{make_grid, make_random_labels, to_level_graph};

    #[test]
    fn three_tight_constraints_are_satisfied() {
        let grid = make_grid(15);
        for seed in 0..10 {
            let mut graph = to_level_graph(&grid);
            set_random_vertex_weights(&mut graph, 3, 9, seed);
            let labels = make_random_labels(graph.n(), 3, seed + 1);
            fix_vertices(&mut graph, &labels, 6);
            let constraints = make_constraints(&graph, 4, 0.01);
            let mut partition = PartitionedGraph::new(&graph, labels, 4);
            balance_by_random_search(&graph, &mut partition, &constraints);
            assert_feasible(&graph, &partition, &constraints);
        }
    }
}
