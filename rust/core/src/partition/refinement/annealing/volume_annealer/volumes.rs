//! Computes the communication volumes of a partition from its labels.

use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::PartitionedGraph;
use crate::runtime::parallel;

/// A task has about `max(TASK_WORK, TASK_WORK_PER_PART · k)` vertices and arcs, since it allocates two arrays
/// of length `k`.
const TASK_WORK: usize = 200_000;
const TASK_WORK_PER_PART: usize = 16;

/// Returns the size of `v`, which is 1 if there are no `vertex_sizes`.
#[inline(always)]
pub fn get_vertex_size(vertex_sizes: Option<&[f32]>, v: usize) -> f32 {
    vertex_sizes.map_or(1.0, |sizes| sizes[v])
}

/// Returns the volume of each part. Only the boundary candidates, a superset of the boundary, are scanned.
pub fn compute_part_volumes(
    graph: &LevelGraph,
    partition: &PartitionedGraph,
    vertex_sizes: Option<&[f32]>,
) -> Vec<f64> {
    let (k, labels) = (partition.part_weights().len() / graph.constraint_count(), partition.labels());
    let task_ranges = graph.adjacency.split_by_work(TASK_WORK.max(TASK_WORK_PER_PART * k));
    let partial_volumes = parallel::map_items(task_ranges, |_, vertices| {
        // `last_visitor[part]` is the last vertex that has counted `part` or belongs to it.
        let (mut volumes, mut last_visitor) = (vec![0.0; k], vec![usize::MAX; k]);
        for v in vertices.filter(|&v| partition.is_boundary_candidate(v)) {
            last_visitor[labels[v] as usize] = v;
            let is_in_new_part =
                |&&u: &&u32| std::mem::replace(&mut last_visitor[labels[u as usize] as usize], v) != v;
            let adjacent_part_count = graph.adjacency.neighbors(v).iter().filter(is_in_new_part).count();
            volumes[labels[v] as usize] +=
                f64::from(get_vertex_size(vertex_sizes, v)) * adjacent_part_count as f64;
        }
        volumes
    });
    parallel::tabulate(k, |part| partial_volumes.iter().map(|volumes| volumes[part]).sum())
}

pub fn find_max_volume(volumes: &[f64]) -> f64 {
    volumes.iter().fold(0.0, |max, &volume| max.max(volume))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_graph, to_level_graph};

    #[test]
    fn a_vertex_counts_each_other_adjacent_part_once() {
        let star = build_graph(5, (1..5).map(|leaf| (0, leaf)));
        let graph = to_level_graph(&star);
        let partition = PartitionedGraph::new(&graph, vec![0, 0, 1, 1, 2], 4);
        assert_eq!(compute_part_volumes(&graph, &partition, None), [2.0, 2.0, 1.0, 0.0]);
        assert_eq!(
            compute_part_volumes(&graph, &partition, Some(&[3.0, 9.0, 1.0, 0.5, 2.0])),
            [6.0, 1.5, 2.0, 0.0]
        );
    }
}
