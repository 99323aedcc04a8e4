//! Balances connected parts across the components of a disconnected graph.
//!
//! Weight cannot move along a path between parts that share no component. A part with residual capacity may, however,
//! start a new connected region in a component where it has no vertex. The seed vertices of such regions are tried
//! in order of increasing weighted degree, which takes O(m + n log n) time plus the transfers.

use rustc_hash::FxHashSet;

use super::connected_mover::{ConnectedMover, WeightTransfer};
use crate::runtime::{check_interrupt, parallel};

/// A seed vertex is tried with at most this many of the receiving parts, which bounds its cost for a large `k`.
const MAX_RECEIVER_CANDIDATES: usize = 16;
/// A call is charged to the work budget as this many passes over the graph.
const CHARGED_PASS_COUNT: usize = 4;

/// Grows regions of parts with residual capacity in components where they have no vertex, and keeps those that
/// reduce the violation. `components` holds the component of each vertex.
pub fn seed_parts_in_components(mover: &mut ConnectedMover, components: &[u32]) {
    let (graph, constraints) = (mover.graph, mover.constraints);
    // The pairs of a part and a component in which it has, or has had, a vertex.
    let mut occupied: FxHashSet<_> =
        mover.partition().labels().iter().copied().zip(components.iter().copied()).collect();
    let mut seed_vertices = parallel::tabulate(graph.n(), |v| (graph.weighted_degree(v), v));
    parallel::sort(&mut seed_vertices);
    mover.charge_work(CHARGED_PASS_COUNT * graph.size());
    for constraint in 0..constraints.constraint_count {
        // The parts with the largest deficit come first, and then those with the largest residual capacity.
        let get_sort_key = |mover: &ConnectedMover, part: u32| {
            (mover.get_surplus(part, constraint).min(0), -mover.get_residual_capacity(part, constraint))
        };
        let mut receivers: Vec<u32> = (0..constraints.k() as u32)
            .filter(|&part| mover.get_residual_capacity(part, constraint) > 0)
            .collect();
        receivers.sort_by_key(|&part| get_sort_key(mover, part));
        for &(_, v) in &seed_vertices {
            let from = mover.partition().labels()[v];
            let is_useful = |to: u32| {
                mover.get_residual_capacity(from, constraint) < 0 || mover.get_surplus(to, constraint) < 0
            };
            let mut candidates =
                receivers.iter().take(MAX_RECEIVER_CANDIDATES).take_while(|&&to| is_useful(to));
            let Some(receiver_index) = candidates.position(|&to| !occupied.contains(&(to, components[v])))
            else {
                continue;
            };
            check_interrupt();
            let to = receivers[receiver_index];
            if !try_grow_region(mover, v, to, constraint) {
                continue;
            }
            occupied.insert((to, components[v]));
            receivers.remove(receiver_index);
            if mover.get_residual_capacity(to, constraint) > 0 {
                let new_index =
                    receivers.partition_point(|&part| get_sort_key(mover, part) < get_sort_key(mover, to));
                receivers.insert(new_index, to);
            }
        }
    }
}

/// Grows a region of the part `to` from `seed_vertex`, until it covers the overload of that vertex's part and the
/// deficit of `to`, or `to` is full. Returns whether that reduced the violation, and otherwise undoes it.
fn try_grow_region(mover: &mut ConnectedMover, seed_vertex: usize, to: u32, constraint: usize) -> bool {
    let from = mover.partition().labels()[seed_vertex];
    let previous_violation = mover.sum_violations(&[from, to]);
    let capacity = mover.get_residual_capacity(to, constraint);
    let (overload, deficit) =
        (-mover.get_residual_capacity(from, constraint), -mover.get_surplus(to, constraint));
    let seed_weight = mover.try_move_group(seed_vertex, to, constraint, capacity);
    let transfer = WeightTransfer {
        from,
        to,
        constraint,
        target_weight: overload.max(deficit).min(capacity) - seed_weight,
        max_weight: capacity - seed_weight,
    };
    mover.transfer_weight(transfer, &mover.list_neighbors_of_moved_vertices());
    mover.commit_if_improved(&[from, to], previous_violation)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::find_components;
    use crate::partition::constraints::fixtures::{assert_feasible, make_constraints};
    use crate::partition::partitioned_graph::PartitionedGraph;
    use crate::testing::{build_graph, to_level_graph};

    #[test]
    fn a_part_takes_weight_from_another_component() {
        let paths = build_graph(12, (0..9).map(|v| (v, v + 1)).chain([(10, 11)]));
        let graph = to_level_graph(&paths);
        let mut constraints = make_constraints(&graph, 2, 0.0);
        constraints.requires_connectivity = true;
        let mut partition = PartitionedGraph::new(&graph, (0..12).map(|v| v / 10).collect(), 2);
        let mut mover = ConnectedMover::new(&graph, &mut partition, &constraints, usize::MAX);
        seed_parts_in_components(&mut mover, &find_components(&graph.adjacency, |_, _, _| true));
        assert_feasible(&graph, &partition, &constraints);
        assert_eq!(graph.compute_cut(partition.labels()), 1);
    }
}
