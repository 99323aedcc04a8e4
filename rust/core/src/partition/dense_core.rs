//! Separates the dense core of an irregular graph from its periphery, in O(n + m) time.
//!
//! Label propagation clusters hubs with their leaves, which hides the cut between the core and the periphery
//! from the coarse levels. Coarsening preserves that cut if it does not contract across it.

use super::constraints::balance::BalanceConstraints;
use crate::multilevel::LevelGraph;
use crate::runtime::parallel;

/// Shifting the bits of a non-negative `f32` by this amount leaves the exponent and 4 bits of the mantissa:
/// a logarithmic bucket index with 16 buckets per doubling.
const BUCKET_SHIFT: u32 = 19;
const BUCKET_COUNT: usize = 1 << (31 - BUCKET_SHIFT);

/// Labels the core with 1 and the periphery with 0. The core consists of the vertices with the highest ratio
/// of weighted degree to vertex weight, in as many whole buckets as fit into part 1.
pub fn find_dense_core(graph: &LevelGraph, constraints: &BalanceConstraints) -> Vec<u32> {
    // With several constraints, a vertex weight is the sum of the scaled constraint weights, and the first
    // constraint stands for all of them.
    let (core_part, constraint_count) = (1.min(constraints.k() - 1), constraints.constraint_count);
    let scaled_max_weight =
        constraints.max_part_weights[core_part * constraint_count] as f64 * constraints.constraint_scales[0];
    let max_core_weight = scaled_max_weight as i64 * constraint_count as i64;

    let compute_density = |v| graph.weighted_degree(v) as f32 / graph.vertex_weight(v).max(1) as f32;
    let mut buckets = parallel::tabulate(graph.n(), |v| compute_density(v).to_bits() >> BUCKET_SHIFT);
    let bucket_weights =
        parallel::sum_by_key(graph.n(), BUCKET_COUNT, |v| (buckets[v] as usize, graph.vertex_weight(v)));
    let mut core_weight = 0;
    let highest_periphery_bucket = bucket_weights.iter().rposition(|weight| {
        core_weight += weight;
        core_weight > max_core_weight
    });
    parallel::update_each(&mut buckets, |_, entry| {
        *entry = u32::from(highest_periphery_bucket.is_none_or(|highest| *entry as usize > highest))
    });
    buckets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::refinement::test_instances::make_constraints;
    use crate::testing::{make_irregular_graph, to_level_graph};

    #[test]
    fn the_core_has_the_highest_degrees_and_fits_into_a_part() {
        let input = make_irregular_graph(500, 4000, 0);
        let graph = to_level_graph(&input);
        let constraints = make_constraints(&graph, 4);
        let labels = find_dense_core(&graph, &constraints);
        let (core, periphery): (Vec<_>, Vec<_>) = (0..graph.n()).partition(|&v| labels[v] == 1);
        let get_degree = |&v: &usize| graph.weighted_degree(v);
        assert!(core.iter().map(get_degree).min() > periphery.iter().map(get_degree).max());
        assert!(core.len() as i64 <= constraints.max_part_weights[1]);
    }
}
