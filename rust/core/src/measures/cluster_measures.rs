//! The measures that are computed from the size, the internal weight and the cut weight of each cluster.

use super::formula_terms::{count_pairs, divide_or, get_max_weight};
use super::labels::Labels;
use super::summation::sum_floats;
use crate::graph::{Graph, WeightSum, with_weight};
use crate::{Error, Result};

/// The total weights of the arcs whose source is in one cluster.
#[derive(Clone, Copy)]
struct ClusterWeights {
    /// The weight of the arcs to other vertices of the cluster, which counts each such edge twice.
    internal_arcs: f64,
    cut: f64,
    loops: f64,
}

impl ClusterWeights {
    /// Returns the weight of the internal pairs.
    fn internal_weight(&self) -> f64 {
        self.internal_arcs / 2.0
    }

    /// Returns vol(C) / 2. The half volumes sum to W, which is finite for a valid graph, whereas 2W can overflow.
    fn half_volume(&self) -> f64 {
        (self.internal_arcs + self.cut) / 2.0 + self.loops
    }
}

/// Returns the weights of each label, in one pass over the arcs.
fn compute_cluster_weights(graph: &Graph, labels: Labels) -> Result<Vec<ClusterWeights>> {
    graph.check_non_negative_weights()?;
    Ok(with_weight!(graph.weights(), |get_weight| sum_arc_weights(graph, labels, get_weight)))
}

fn sum_arc_weights<T: WeightSum>(
    graph: &Graph,
    labels: Labels,
    get_weight: impl Fn(usize) -> T + Sync,
) -> Vec<ClusterWeights> {
    let adjacency = graph.adjacency();
    let sums = labels.sum_by_label(adjacency, |u| {
        let label = labels.values[u];
        let [mut internal_arcs, mut cut, mut loops] = [T::default(); 3];
        for (arc, &v) in adjacency.arcs(u).zip(adjacency.neighbors(u)) {
            let (is_cut, is_loop) = (labels.values[v as usize] != label, v as usize == u);
            internal_arcs += get_weight(arc).keep_if(!is_cut & !is_loop);
            cut += get_weight(arc).keep_if(is_cut);
            loops += get_weight(arc).keep_if(is_loop);
        }
        [internal_arcs, cut, loops]
    });
    let convert_sums = |sums: [T; 3]| {
        let [internal_arcs, cut, loops] = sums.map(T::to_f64);
        ClusterWeights { internal_arcs, cut, loops }
    };
    sums.into_iter().map(convert_sums).collect()
}

/// Returns an error unless `resolution` is finite and not negative.
pub(crate) fn check_resolution(resolution: f64) -> Result<()> {
    if !(0.0..f64::INFINITY).contains(&resolution) {
        return Err(Error::invalid_parameter("resolution", "finite and not negative", resolution));
    }
    Ok(())
}

/// Computes the modularity of Newman and Girvan: coverage − `resolution` × Σ (vol(C) / 2W)² over the clusters C.
///
/// The volume vol(C) is the sum of the weighted degrees in C, in which a loop counts twice. If the total edge
/// weight W is 0, the result is 0.
pub fn compute_modularity(graph: &Graph, labels: Labels, resolution: f64) -> Result<f64> {
    check_resolution(resolution)?;
    Ok(compute_modularity_from_weights(&compute_cluster_weights(graph, labels)?, resolution))
}

fn compute_modularity_from_weights(clusters: &[ClusterWeights], resolution: f64) -> f64 {
    let total_weight = sum_floats(clusters.iter().map(ClusterWeights::half_volume));
    let covered_weight = sum_floats(clusters.iter().map(|cluster| cluster.internal_weight() + cluster.loops));
    let expected_coverage = sum_floats(
        clusters.iter().map(|cluster| divide_or(cluster.half_volume(), total_weight, 0.0).powi(2)),
    );
    // Adding 0 turns −0 into +0.
    divide_or(covered_weight, total_weight, 0.0) - resolution * expected_coverage + 0.0
}

/// The clustering measures that are aggregated over the clusters C, in the
/// [notation of this module](crate::measures). cut(C) is the weight of the edges that leave C.
#[derive(Clone, Copy, Debug)]
pub struct ClusterMeasures {
    /// See [`compute_modularity`], which also defines vol(C).
    pub modularity: f64,
    /// The constant Potts model: Σ (w − `resolution`) over the internal pairs.
    pub cpm: f64,
    /// The minimum of (Σ w over the pairs in C) / (M × |C|(|C| − 1)/2). A singleton has density 1.
    pub min_density: f64,
    /// The mean of cut(C) / min(vol(C), 2W − vol(C)). A term is 0 if its denominator is.
    pub average_conductance: f64,
    /// The mean of cut(C) / min(|C|, n − |C|). A term is 0 if its denominator is.
    pub average_expansion: f64,
}

/// Computes the [`ClusterMeasures`] from one pass over the arcs.
pub fn compute_cluster_measures(graph: &Graph, labels: Labels, resolution: f64) -> Result<ClusterMeasures> {
    check_resolution(resolution)?;
    let (weights, sizes) = (compute_cluster_weights(graph, labels)?, labels.compute_sizes());
    let (n, max_weight) = (graph.n() as u64, get_max_weight(graph));
    let clusters = weights.iter().zip(sizes.iter().copied()).filter(|&(_, size)| size > 0);
    let cluster_count = clusters.clone().count() as f64;
    let internal_pair_count: u64 = sizes.iter().copied().map(count_pairs).sum();
    let internal_weight = sum_floats(weights.iter().map(ClusterWeights::internal_weight));
    let min_density = clusters
        .clone()
        .map(|(cluster, size)| {
            divide_or(cluster.internal_weight() / max_weight, count_pairs(size) as f64, 1.0)
        })
        .fold(1.0, f64::min);
    let expansion_sum =
        sum_floats(clusters.map(|(cluster, size)| divide_or(cluster.cut, size.min(n - size) as f64, 0.0)));
    Ok(ClusterMeasures {
        modularity: compute_modularity_from_weights(&weights, resolution),
        cpm: internal_weight - resolution * internal_pair_count as f64,
        min_density,
        average_conductance: divide_or(sum_conductances(&weights), cluster_count, 0.0),
        average_expansion: divide_or(expansion_sum, cluster_count, 0.0),
    })
}

fn sum_conductances(clusters: &[ClusterWeights]) -> f64 {
    // Only the cluster of maximum volume can have more volume than its complement, so the volume of that one
    // complement serves in all denominators. It is summed, because a subtraction would suffer from cancellation.
    let get_half_volume = |index: usize| clusters[index].half_volume();
    let largest = (0..clusters.len()).max_by(|&a, &b| get_half_volume(a).total_cmp(&get_half_volume(b)));
    let complement =
        sum_floats((0..clusters.len()).filter(|&index| Some(index) != largest).map(get_half_volume));
    sum_floats(
        clusters
            .iter()
            .map(|cluster| divide_or(cluster.cut / 2.0, cluster.half_volume().min(complement), 0.0)),
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::measures::testing::{assert_close, assert_deterministic, generate_small_instances};

    proptest! {
        #[test]
        fn measures_match_their_definitions(instance in generate_small_instances(0), resolution in 0.0..2.0) {
            let (clusters, total_weight) = (instance.list_clusters(), instance.sum_weights(|_, _| true));
            let (mut modularity, mut conductance_sum, mut expansion_sum, mut min_density) = (0.0, 0.0, 0.0, 1.0_f64);
            for members in &clusters {
                let (size, contains) = (members.len() as f64, |v| members.contains(&v));
                let cut = instance.sum_weights(|u, v| contains(u) != contains(v));
                let covered_weight = instance.sum_weights(|u, v| contains(u) && contains(v));
                let pair_weight = instance.sum_weights(|u, v| u != v && contains(u) && contains(v));
                let volume = 2.0 * covered_weight + cut;
                modularity += divide_or(covered_weight, total_weight, 0.0)
                    - resolution * divide_or(volume, 2.0 * total_weight, 0.0).powi(2);
                conductance_sum += divide_or(cut, volume.min(2.0 * total_weight - volume), 0.0);
                expansion_sum += divide_or(cut, size.min(instance.graph.n() as f64 - size), 0.0);
                let max_pair_weight = instance.compute_max_weight() * size * (size - 1.0) / 2.0;
                min_density = min_density.min(divide_or(pair_weight, max_pair_weight, 1.0));
            }
            let cpm = instance.sum_over_pairs(|is_cut, weight| if is_cut { 0.0 } else { weight.unwrap_or(0.0) - resolution });

            let actual = compute_cluster_measures(&instance.graph, instance.labels(), resolution).unwrap();
            prop_assert_eq!(compute_modularity(&instance.graph, instance.labels(), resolution).unwrap(), actual.modularity);
            assert_close(actual.modularity, modularity);
            assert_close(actual.cpm, cpm);
            assert_close(actual.min_density, min_density);
            assert_close(actual.average_conductance, conductance_sum / clusters.len() as f64);
            assert_close(actual.average_expansion, expansion_sum / clusters.len() as f64);
        }
    }

    #[test]
    fn measures_are_deterministic() {
        assert_deterministic(|graph, labels| compute_cluster_measures(graph, labels, 0.3).unwrap());
    }
}
