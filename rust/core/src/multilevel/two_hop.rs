//! Two-hop clustering (LaSalle et al., 2015), in O(m + n log n) time.
//!
//! Label propagation stalls around a hub: the hub's cluster is full, and its leaves have no other neighbor.
//! This step merges the remaining singletons that have the same *favored cluster*, which is the cluster at the
//! other end of their heaviest edge. Isolated vertices are merged with each other.

use std::sync::atomic::Ordering::Relaxed;

use bytemuck::Zeroable;

use super::label_propagation::LabelPropagationConfig;
use super::level_graph::LevelGraph;
use crate::collections::{Buckets, KeyBlocks};
use crate::runtime::{memory, parallel};

/// The number of singletons for each task that finds favored clusters, and for each task that merges.
const SINGLETONS_PER_RATING_TASK: usize = 1024;
const SINGLETONS_PER_MERGE_TASK: usize = 2048;

/// The field order is the sort order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Zeroable)]
struct Singleton {
    /// This is n for an isolated vertex.
    favored_cluster: u32,
    community_id: u32,
    vertex: u32,
}

/// Merges singletons of `labels`, within the weight limit and the communities of `config`.
pub fn cluster_two_hop(graph: &LevelGraph, config: LabelPropagationConfig, labels: &mut [u32]) {
    let n = graph.n();
    let mut has_other_member = memory::alloc_zeroed::<u32>(n);
    let flags = memory::as_atomic_slice(&mut has_other_member);
    parallel::map_ranges(n, |range| {
        range.filter(|&v| labels[v] as usize != v).for_each(|v| flags[labels[v] as usize].store(1, Relaxed));
    });
    let vertices = parallel::filter_indices(n, |v| (labels[v] as usize == v) & (has_other_member[v] == 0));
    let describe_singleton = |&vertex: &u32| {
        let mut heaviest = (0, n as u32);
        graph.for_each_arc(vertex as usize, |u, weight| heaviest = heaviest.max((weight, labels[u])));
        let community_id = config.community_ids.map_or(0, |ids| ids[vertex as usize]);
        Singleton { favored_cluster: heaviest.1, community_id, vertex }
    };
    let singletons =
        parallel::concat(&parallel::map_items(vertices.chunks(SINGLETONS_PER_RATING_TASK), |_, vertices| {
            vertices.iter().map(describe_singleton).collect()
        }));
    let blocks = KeyBlocks::new(n + 1, singletons.len() / SINGLETONS_PER_MERGE_TASK);
    let get_block = |index: usize| blocks.block_of(singletons[index].favored_cluster);
    let mut buckets =
        Buckets::new(singletons.len(), blocks.block_count(), get_block, |index| singletons[index]);
    let labels = memory::as_atomic_slice(labels);
    parallel::map_items(buckets.iter_mut(), |_, singletons| {
        singletons.sort_unstable();
        for group in singletons
            .chunk_by(|a, b| (a.favored_cluster, a.community_id) == (b.favored_cluster, b.community_id))
        {
            let (mut cluster, mut cluster_weight) = (group[0].vertex, 0);
            for &Singleton { vertex, .. } in group {
                cluster_weight += graph.vertex_weight(vertex as usize);
                if cluster_weight > config.max_cluster_weight {
                    (cluster, cluster_weight) = (vertex, graph.vertex_weight(vertex as usize));
                }
                labels[vertex as usize].store(cluster, Relaxed);
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_graph, to_level_graph};

    #[test]
    fn leaves_merge_up_to_the_weight_limit_and_apart_from_isolated_vertices() {
        let input = build_graph(9, (1..7).map(|leaf| (0, leaf)));
        let config = LabelPropagationConfig { max_cluster_weight: 3, round_count: 1, community_ids: None };
        let mut labels = [0, 0, 2, 3, 4, 5, 6, 7, 8];
        cluster_two_hop(&to_level_graph(&input), config, &mut labels);
        assert_eq!(labels, [0, 0, 2, 2, 2, 5, 5, 7, 7]);
    }
}
