//! Connects the fixed vertices of each part by paths, whose vertices become fixed to that part too.
//!
//! This is a heuristic for vertex-disjoint Steiner trees. A terminal group has one representative for each connected
//! set of vertices that are fixed to one part within one component of the graph. The groups are connected one after
//! another, each by a breadth-first search in O(n + m) time that avoids the vertices that are fixed to other parts.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::graph::find_components;
use crate::multilevel::{LevelGraph, NOT_FIXED};
use crate::runtime::random::Seed;
use crate::runtime::{check_interrupt, parallel};

/// The paths of one group can separate the terminals of a later group, so up to this many orders are tried.
const MAX_ORDER_COUNT: usize = 8;
/// The parent of a vertex that the current search has not reached.
const UNVISITED: u32 = u32::MAX;
/// The item of the seed's hash that selects the terminal at which a search starts.
const START_TERMINAL_ITEM: usize = 0;

/// Extends `fixed_parts` so that, within each component of `graph`, the fixed vertices of each part are connected.
/// The error holds two vertices that are fixed to the same part and that could not be connected.
pub fn connect_fixed_vertices(
    graph: &LevelGraph,
    fixed_parts: &[u32],
    seed: Seed,
) -> Result<Vec<u32>, [u32; 2]> {
    let mut groups = find_terminal_groups(graph, fixed_parts);
    seed.to_rng().shuffle(&mut groups);
    let mut parents = vec![UNVISITED; graph.n()];
    let mut order_count = 0;
    loop {
        order_count += 1;
        let mut extended_parts = fixed_parts.to_vec();
        let failure = groups.iter().enumerate().find_map(|(index, terminals)| {
            let result = connect_terminals(
                graph,
                &mut extended_parts,
                terminals,
                &mut parents,
                seed.child(order_count),
            );
            result.err().map(|separated_pair| (index, separated_pair))
        });
        let Some((failed_index, separated_pair)) = failure else { return Ok(extended_parts) };
        // No path obstructs the first group, so its failure is final. Any other is connected first in the next order.
        if failed_index == 0 || order_count == MAX_ORDER_COUNT {
            return Err(separated_pair);
        }
        groups[..=failed_index].rotate_right(1);
    }
}

/// Returns the groups with at least two terminals. Each group is sorted, and so is the list.
fn find_terminal_groups(graph: &LevelGraph, fixed_parts: &[u32]) -> Vec<Vec<u32>> {
    let components = find_components(&graph.adjacency, |_, _, _| true);
    let roots = find_components(&graph.adjacency, |v, u, _| fixed_parts[v] == fixed_parts[u]);
    let mut groups = FxHashMap::<_, Vec<u32>>::default();
    for v in parallel::filter_indices(graph.n(), |v| fixed_parts[v] != NOT_FIXED && roots[v] as usize == v) {
        groups.entry((fixed_parts[v as usize], components[v as usize])).or_default().push(v);
    }
    let mut groups: Vec<_> = groups.into_values().filter(|terminals| terminals.len() > 1).collect();
    groups.sort_unstable();
    groups
}

/// Searches from a random one of the sorted `terminals` until it has reached all of them, and fixes the tree path
/// to each vertex of their part that it reaches. The error holds the start and a terminal that was not reached.
/// All entries of the buffer `parents` are [`UNVISITED`] before and after the call.
fn connect_terminals(
    graph: &LevelGraph,
    fixed_parts: &mut [u32],
    terminals: &[u32],
    parents: &mut [u32],
    seed: Seed,
) -> Result<(), [u32; 2]> {
    let start = terminals[seed.hash(START_TERMINAL_ITEM) as usize % terminals.len()];
    let (part, mut unreached_count) = (fixed_parts[start as usize], terminals.len());
    let (mut queue, mut visited) = (VecDeque::from([start]), vec![start]);
    parents[start as usize] = start;
    while unreached_count > 0
        && let Some(v) = queue.pop_front()
    {
        if fixed_parts[v as usize] == part {
            check_interrupt();
            unreached_count -= usize::from(terminals.binary_search(&v).is_ok());
            let mut ancestor = parents[v as usize] as usize;
            while fixed_parts[ancestor] == NOT_FIXED {
                fixed_parts[ancestor] = part;
                ancestor = parents[ancestor] as usize;
            }
        }
        // The neighbors are rotated by a random offset, so that different seeds give different paths.
        let neighbors = graph.adjacency.neighbors(v as usize);
        let (head, tail) = neighbors.split_at(seed.hash(v as usize) as usize % neighbors.len().max(1));
        for &u in tail.iter().chain(head) {
            if parents[u as usize] == UNVISITED && [NOT_FIXED, part].contains(&fixed_parts[u as usize]) {
                parents[u as usize] = v;
                visited.push(u);
                // A vertex that is already fixed to the part adds nothing to the length of a path.
                if fixed_parts[u as usize] == part { queue.push_front(u) } else { queue.push_back(u) }
            }
        }
    }
    let unreached = terminals.iter().find(|&&terminal| parents[terminal as usize] == UNVISITED);
    visited.into_iter().for_each(|v| parents[v as usize] = UNVISITED);
    unreached.map_or(Ok(()), |&terminal| Err([start.min(terminal), start.max(terminal)]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_graph, make_grid, to_level_graph};

    #[test]
    fn the_fixed_vertices_of_each_part_become_connected() {
        let grid = make_grid(9);
        let graph = to_level_graph(&grid);
        // The shortest path of part 1 spans the middle row and separates part 0, so part 0 must be connected first.
        let mut fixed_parts = vec![NOT_FIXED; 81];
        for (v, part) in [(22, 0), (58, 0), (36, 1), (44, 1)] {
            fixed_parts[v] = part;
        }
        for seed in 0..10 {
            let extended = connect_fixed_vertices(&graph, &fixed_parts, Seed::new(seed)).unwrap();
            assert!((0..81).all(|v| fixed_parts[v] == NOT_FIXED || extended[v] == fixed_parts[v]));
            assert!(find_terminal_groups(&graph, &extended).is_empty());
            assert_eq!(extended.iter().filter(|&&part| part == 0).count(), 5);
        }
    }

    #[test]
    fn separated_vertices_are_reported_only_within_a_component() {
        let paths = build_graph(5, [(0, 1), (1, 2), (3, 4)]);
        let connect =
            |fixed_parts: &[u32]| connect_fixed_vertices(&to_level_graph(&paths), fixed_parts, Seed::new(0));
        assert_eq!(connect(&[0, 1, 0, NOT_FIXED, NOT_FIXED]), Err([0, 2]));
        assert_eq!(connect(&[0, NOT_FIXED, 0, NOT_FIXED, 0]), Ok(vec![0, 0, 0, NOT_FIXED, 0]));
    }
}
