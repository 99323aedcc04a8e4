//! The communication volume of a partition.

use super::labels::Labels;
use super::summation::sum_weights;
use crate::Result;
use crate::graph::{Graph, Scalar, WeightArray, WeightSum, with_weight};
use crate::runtime::memory;
use crate::runtime::parallel::{self, ScratchPool};

/// The communication volumes of the parts. That of a part is Σ size(v) × (λ(v) − 1) over its vertices v, where
/// λ(v) is the number of distinct parts among v and its neighbors.
#[derive(Clone, Copy, Debug)]
pub struct CommunicationVolume {
    /// The maximum over the parts.
    pub max: Scalar,
    /// The sum over the parts.
    pub total: Scalar,
}

/// Computes the [`CommunicationVolume`].
///
/// The sizes are the vertex sizes of `graph`. If it has none, they are its first column of vertex weights, and
/// if that is missing or all zero, they are 1.
pub fn compute_communication_volume(graph: &Graph, labels: Labels) -> Result<CommunicationVolume> {
    graph.check_non_negative_weights()?;
    let adjacent_part_counts = count_adjacent_parts(graph, labels);
    Ok(with_weight!(get_vertex_sizes(graph), |get_size| {
        aggregate_volumes(
            &labels.sum_by_label(graph.adjacency(), |v| [get_size(v).multiply(adjacent_part_counts[v])]),
        )
    }))
}

/// Returns λ(v) − 1 for each vertex v.
fn count_adjacent_parts(graph: &Graph, labels: Labels) -> Vec<u32> {
    let (adjacency, mut counts, scratch) =
        (graph.adjacency(), memory::alloc_zeroed::<u32>(graph.n()), ScratchPool::default());
    let tasks = adjacency.split_into_tasks();
    let count_slices = parallel::split_slice(&mut counts, tasks.iter().map(|vertices| vertices.len()));
    parallel::map_items(count_slices.zip(&tasks), |_, (task_counts, vertices)| {
        // Each vertex marks the parts that it has counted with its own stamp, so `part_stamps` is never reset.
        let create_stamps = || memory::alloc_zeroed::<u32>(labels.label_bound);
        scratch.with(create_stamps, |part_stamps| {
            for (count, u) in task_counts.iter_mut().zip(vertices.clone()) {
                let stamp = u as u32 + 1;
                part_stamps[labels.values[u] as usize] = stamp;
                for &v in adjacency.neighbors(u) {
                    let part_stamp = &mut part_stamps[labels.values[v as usize] as usize];
                    *count += u32::from(std::mem::replace(part_stamp, stamp) != stamp);
                }
            }
        })
    });
    counts
}

fn aggregate_volumes<T: WeightSum>(part_volumes: &[[T; 1]]) -> CommunicationVolume {
    let volumes = part_volumes.iter().map(|&[volume]| volume);
    let max = volumes.clone().fold(T::default(), |max, volume| if volume > max { volume } else { max });
    CommunicationVolume { max: max.to_scalar(), total: sum_weights(volumes) }
}

/// Returns the sizes that [`compute_communication_volume`] uses, or `None` if it uses unit sizes.
pub(crate) fn get_vertex_sizes<'a>(graph: &'a Graph) -> Option<&'a WeightArray<'a>> {
    let sizes = graph.attributes().vertex_sizes.as_ref().map(|sizes| &sizes.columns()[0]);
    sizes.or_else(|| graph.vertex_weights().first().filter(|weights| has_positive_weight(weights)))
}

/// Returns whether any of `weights` is positive.
pub(crate) fn has_positive_weight(weights: &WeightArray) -> bool {
    with_weight!(Some(weights), |get_weight| {
        parallel::find_first(weights.len(), |v| get_weight(v).to_f64() > 0.0).is_some()
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;
    use crate::measures::testing::{assert_deterministic, generate_small_instances};

    proptest! {
        #[test]
        fn volume_matches_its_definition(
            instance in generate_small_instances(0),
            vertex_weight in 0..3_i64,
            has_sizes: bool,
        ) {
            let (mut graph, n) = (instance.graph.clone(), instance.graph.n());
            graph.set_vertex_weights(&WeightArray::I64(vec![vertex_weight; n].into()), 1).unwrap();
            if has_sizes {
                graph.set_vertex_sizes(&WeightArray::I64((0..n as i64).collect())).unwrap();
            }
            let compute_vertex_volume = |&u: &usize| {
                let cut_neighbors = graph.adjacency().neighbors(u).iter().filter(|&&v| instance.is_cut(u, v as usize));
                let parts: BTreeSet<_> = cut_neighbors.map(|&v| instance.label_values[v as usize]).collect();
                parts.len() as i128 * if has_sizes { u as i128 } else { vertex_weight.max(1).into() }
            };
            let volumes: Vec<i128> =
                instance.list_clusters().iter().map(|part| part.iter().map(compute_vertex_volume).sum()).collect();
            let actual = compute_communication_volume(&graph, instance.labels()).unwrap();
            prop_assert_eq!(actual.total, Scalar::Integer(volumes.iter().sum()));
            prop_assert_eq!(actual.max, Scalar::Integer(volumes.into_iter().max().unwrap()));
        }
    }

    #[test]
    fn volume_is_deterministic() {
        assert_deterministic(|graph, labels| compute_communication_volume(graph, labels).unwrap());
    }
}
