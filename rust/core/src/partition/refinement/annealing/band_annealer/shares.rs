//! Gives each subproblem of a band a share of the residual capacity of the parts in which it has vertices,
//! in proportion to those vertices.

use crate::collections::{DenseRatingMap, RatingMap};
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::partition::refinement::annealing::band::Band;
use crate::partition::refinement::annealing::capacity::{CapacityShare, SequentialDivision};
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// A vertex has a share weight of 1. With several constraints, it adds its normalized weight times this
/// factor, up to [`MAX_ADDED_SHARE_WEIGHT`], so that a constraint's capacity goes to the vertices that use
/// it.
const SHARE_WEIGHT_FACTOR: f32 = 16.0;
/// This limit keeps the share weight of a subproblem within 32 bits.
const MAX_ADDED_SHARE_WEIGHT: f32 = 4096.0;

/// A subproblem's share of one weight of one part.
#[derive(Clone, Copy)]
pub struct PartShare {
    /// `part * constraint_count + constraint`.
    pub weight_index: u32,
    pub share: CapacityShare,
}

/// The weight with which a subproblem takes part in the division at one weight index.
struct ShareWeight {
    weight_index: u32,
    value: u32,
}

/// Returns the shares of each subproblem. The shares of one part are consecutive, in constraint order.
pub fn compute_subproblem_shares(
    graph: &LevelGraph,
    partition: &PartitionedGraph,
    constraints: &BalanceConstraints,
    band: &Band,
    seed: Seed,
) -> Vec<Vec<PartShare>> {
    let part_weights = partition.part_weights();
    let mut share_weights = parallel::map(band.subproblem_count(), |subproblem| {
        compute_share_weights(
            graph,
            band.subproblem_vertices(subproblem),
            partition.labels(),
            constraints.k(),
        )
    });
    let mut totals = vec![0_u64; part_weights.len()];
    for weight in share_weights.iter().flatten() {
        totals[weight.weight_index as usize] += u64::from(weight.value);
    }
    // A part without vertices in the band, such as an empty part, goes to one subproblem, which can fill it.
    for (weight_index, total) in totals.iter_mut().enumerate().filter(|(_, total)| **total == 0) {
        let subproblem = weight_index / constraints.constraint_count % band.subproblem_count();
        share_weights[subproblem].push(ShareWeight { weight_index: weight_index as u32, value: 1 });
        *total = 1;
    }
    let tolerances = constraints.compute_weight_tolerances(graph);
    let create_division = |index: usize| {
        let capacity = constraints.max_part_weights[index] - part_weights[index];
        SequentialDivision::new(capacity, tolerances[index], totals[index])
    };
    let mut divisions: Vec<_> = (0..part_weights.len()).map(create_division).collect();
    let mut rng = seed.to_rng();
    let mut take_share = |&ShareWeight { weight_index, value }: &ShareWeight| PartShare {
        weight_index,
        share: divisions[weight_index as usize].take_share(value, &mut rng),
    };
    share_weights.iter().map(|weights| weights.iter().map(&mut take_share).collect()).collect()
}

/// Sums the share weights of `vertices` for each constraint of each part that contains any of them.
fn compute_share_weights(graph: &LevelGraph, vertices: &[u32], labels: &[u32], k: usize) -> Vec<ShareWeight> {
    let constraint_count = graph.constraint_count();
    let mut sums = DenseRatingMap::new(k * constraint_count);
    for constraint in 0..constraint_count {
        let compute_share_weight = |&v: &u32| {
            1 + graph.constraints.weights.as_ref().map_or(0, |weights| {
                let weight = weights.normalized_values[v as usize * constraint_count + constraint];
                (SHARE_WEIGHT_FACTOR * weight).min(MAX_ADDED_SHARE_WEIGHT) as u32
            })
        };
        let get_weight_index = |v: usize| labels[v] * constraint_count as u32 + constraint as u32;
        sums.add_each(vertices, vertices.iter().map(compute_share_weight), get_weight_index);
    }
    // Draining yields a repeated key with a sum of 0.
    let distinct_sums = sums.drain().filter(|&(_, sum)| sum > 0);
    let mut share_weights: Vec<_> =
        distinct_sums.map(|(weight_index, value)| ShareWeight { weight_index, value }).collect();
    if constraint_count > 1 {
        share_weights.sort_unstable_by_key(|weight| weight.weight_index);
    }
    share_weights
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::refinement::annealing::band::BandShape;
    use crate::partition::refinement::test_instances::{
        make_constraints, make_noisy_partition, with_two_constraints,
    };
    use crate::testing::{make_grid, to_level_graph};

    #[test]
    fn the_shares_of_every_part_sum_to_its_residual_capacity() {
        let grid = make_grid(30);
        for graph in [to_level_graph(&grid), with_two_constraints(to_level_graph(&grid))] {
            // The sixth part is empty, and the others are overloaded.
            let mut partition =
                PartitionedGraph::new(&graph, make_noisy_partition(&graph, 5).into_labels(), 6);
            let (constraints, mut positions) = (make_constraints(&graph, 6), vec![0; graph.n()]);
            let shape = BandShape {
                depth: 0,
                includes_fixed_vertices: false,
                min_split_size: 50,
                max_subproblem_size: 50,
            };
            let band = Band::new(&graph, &mut partition, 6, shape, &mut positions, Seed::new(0));
            let mut actual = partition.part_weights().to_vec();
            for entry in
                compute_subproblem_shares(&graph, &partition, &constraints, &band, Seed::new(0)).concat()
            {
                actual[entry.weight_index as usize] += entry.share.capacity;
            }
            assert_eq!(actual, constraints.max_part_weights);
        }
    }
}
