//! The [`ClusteringGraph`] of each null model, and the evaluation of the objective. Each takes O(n + m) time.

use super::clustering_graph::{ClusteringGraph, ResolutionScale};
use super::weights::{FixedPointWeights, ROUNDING_OFFSET, TOTAL_UNITS, convert_to_units};
use crate::collections::sum_by_label;
use crate::graph::{Graph, WeightArray, floor_power_of_two};
use crate::runtime::{memory, parallel};

/// Before rounding, the null-model weights of modularity sum to less than twice this, so they fit a `u32`.
const TOTAL_NULL_MODEL_WEIGHT: f64 = (1_u64 << 30) as f64;
/// Every scaled resolution above the total edge weight keeps all vertices apart. The limit prevents overflow.
const MAX_SCALED_RESOLUTION: f64 = 8.0 * TOTAL_UNITS;

impl<'a> ClusteringGraph<'a> {
    /// Creates the graph of the constant Potts model, with `weight_offset` added to the weight of each edge.
    pub fn for_potts_model(graph: &'a Graph, weight_offset: f64) -> Self {
        let null_model_weights = parallel::tabulate(graph.n(), |_| 1);
        Self { null_model_weights, ..Self::from_edge_weights(graph, weight_offset) }
    }

    /// Creates the graph of modularity. Its null-model weights are proportional to the weighted degrees, in
    /// which a loop counts twice.
    pub fn for_modularity(graph: &'a Graph) -> Self {
        let graph = Self::from_edge_weights(graph, 0.0);
        let compute_degree = |v: usize| {
            let mut degree = graph.compute_weighted_degree(v);
            if graph.has_loops {
                graph.for_each_arc(v, |u, weight| degree += i64::from(u == v) * weight);
            }
            degree
        };
        // Counting the loops twice can double the sum of the degrees.
        let scale = TOTAL_NULL_MODEL_WEIGHT / TOTAL_UNITS / if graph.has_loops { 2.0 } else { 1.0 };
        let mut null_model_weights = memory::alloc_zeroed(graph.n());
        let ranges = graph.adjacency.split_into_tasks();
        let chunks = parallel::split_slice(&mut null_model_weights, ranges.iter().map(|range| range.len()));
        let degree_sums = parallel::map_items(chunks.zip(&ranges), |_, (chunk, vertices)| {
            let mut degree_sum = 0;
            for (null_model_weight, v) in chunk.iter_mut().zip(vertices.clone()) {
                let degree = compute_degree(v);
                *null_model_weight = ((degree as f64 * scale + 0.5) as u32).max(1);
                degree_sum += degree;
            }
            degree_sum
        });
        let resolution_scale = ResolutionScale {
            divisor: degree_sums.into_iter().sum::<i64>().max(1) as f64,
            multiplier: 1.0 / scale / scale,
            max_stable_resolution: Some(1.0),
        };
        Self { null_model_weights, resolution_scale, ..graph }
    }

    /// Creates a graph whose null-model weights are still missing. Its resolution scales as its weights do.
    fn from_edge_weights(graph: &'a Graph, weight_offset: f64) -> Self {
        let (stats, arc_count) = (graph.attributes().stats, graph.adjacency().targets.len());
        // A power of two makes the scaling exact.
        let weight_scale = floor_power_of_two(
            (stats.total_absolute_weight + weight_offset * arc_count as f64)
                .clamp(f64::from_bits(1), f64::MAX),
        );
        let scale = TOTAL_UNITS / weight_scale;
        let offset = ROUNDING_OFFSET + weight_offset / weight_scale * TOTAL_UNITS;
        let weights = match graph.weights() {
            None => FixedPointWeights::Uniform(convert_to_units(1.0, scale, offset)),
            Some(values) if scale.is_finite() => {
                FixedPointWeights::Scaled { values: values.borrowed(), scale, offset }
            }
            // The weights are so small that `scale` overflows, so a copy of them is scaled in two steps.
            Some(values) => {
                let normalized = parallel::tabulate(arc_count, |arc| values.get(arc).to_f64() / weight_scale);
                let values = WeightArray::F64(normalized.into());
                FixedPointWeights::Scaled { values, scale: TOTAL_UNITS, offset }
            }
        };
        Self {
            adjacency: graph.adjacency().borrowed(),
            weights,
            implicit_contraction: None,
            has_loops: stats.loop_count > 0,
            has_sorted_rows: true,
            null_model_weights: Vec::new(),
            resolution_scale: ResolutionScale {
                divisor: weight_scale,
                multiplier: TOTAL_UNITS,
                max_stable_resolution: None,
            },
            constraints: None,
        }
    }

    /// Converts the caller's `resolution` to the factor `λ` of the objective, in fixed-point units.
    pub fn scale_resolution(&self, resolution: f64) -> f64 {
        let ResolutionScale { divisor, multiplier, .. } = self.resolution_scale;
        (resolution / divisor * multiplier).min(MAX_SCALED_RESOLUTION)
    }

    /// Returns whether only vertices with a neighbor in another cluster can gain by moving.
    pub fn has_stable_interiors(&self, scaled_resolution: f64) -> bool {
        let max_resolution = self.resolution_scale.max_stable_resolution;
        max_resolution.is_some_and(|resolution| scaled_resolution <= self.scale_resolution(resolution))
    }

    /// Returns the objective of `labels`, which must be below n, in fixed-point units. That of singletons is
    /// 0.
    pub fn compute_objective(&self, labels: &[u32], scaled_resolution: f64) -> f64 {
        let internal_weights = parallel::map_items(self.adjacency.split_into_tasks(), |_, vertices| {
            let mut sum = 0;
            for v in vertices {
                self.for_each_lower_arc(v, |u, weight| sum += weight * i64::from(labels[u] == labels[v]));
            }
            sum
        });
        // The products `a_u × a_v` are summed as integers, which is exact. Each pair is counted twice.
        let cluster_weights = sum_by_label(labels, &self.null_model_weights, self.n());
        let products = parallel::map_ranges(self.n(), |vertices| {
            let compute_product = |v: usize| {
                let weight = self.null_model_weights[v];
                u64::from(weight) * u64::from(cluster_weights[labels[v] as usize] - weight)
            };
            vertices.map(compute_product).sum::<u64>()
        });
        internal_weights.into_iter().sum::<i64>() as f64
            - scaled_resolution * products.into_iter().sum::<u64>() as f64 / 2.0
    }

    /// Returns an upper bound on the objective: the sum of the positive terms `w_uv − λ × a_u × a_v`.
    pub fn compute_upper_bound(&self, scaled_resolution: f64) -> f64 {
        let partial_sums = parallel::map_items(self.adjacency.split_into_tasks(), |_, vertices| {
            let mut sum = 0.0;
            for v in vertices {
                let penalty = self.get_null_model_penalty(v, scaled_resolution);
                self.for_each_lower_arc(v, |u, weight| {
                    sum += (weight as f64 - penalty.evaluate(self.null_model_weights[u])).max(0.0)
                });
            }
            sum
        });
        partial_sums.into_iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::{compute_optimum, make_signed_graph, make_singletons};
    use crate::measures::{Labels, compute_cluster_measures};
    use crate::testing::{build_graph, make_irregular_graph, make_random_labels, with_random_weights};

    const RESOLUTION: f64 = 0.7;

    #[test]
    fn the_objective_is_an_affine_function_of_modularity_and_of_cpm() {
        let with_loops = build_graph(40, (0..40).flat_map(|v| [(v, (3 * v) % 40), (v, (v + 1) % 40)]));
        for input in [make_irregular_graph(40, 150, 1), with_loops] {
            let input = with_random_weights(&input, 1, 9);
            let measure = |labels: &[u32]| {
                compute_cluster_measures(&input, Labels::new(&input, labels).unwrap(), RESOLUTION).unwrap()
            };
            let labels = make_random_labels(40, 5, 2);
            let (measures, offsets) = (measure(&labels), measure(&make_singletons(40)));

            let graph = ClusteringGraph::for_potts_model(&input, 0.0);
            let objective = graph.compute_objective(&labels, graph.scale_resolution(RESOLUTION));
            assert!((objective / graph.scale_resolution(1.0) - (measures.cpm - offsets.cpm)).abs() < 1e-9);

            let graph = ClusteringGraph::for_modularity(&input);
            let objective = graph.compute_objective(&labels, graph.scale_resolution(RESOLUTION));
            let total_weight = graph.resolution_scale.divisor / 2.0;
            assert!((objective / total_weight - (measures.modularity - offsets.modularity)).abs() < 1e-6);
        }
    }

    #[test]
    fn the_objective_does_not_depend_on_the_scale_of_the_weights() {
        let compute_objective = |scale: f64| {
            let weights = WeightArray::F64([3.0, -1.0, 2.0].map(|weight| weight * scale).to_vec().into());
            let input = Graph::from_edges(4, &[0, 1, 2], &[1, 2, 3], Some(&weights), None).unwrap();
            let graph = ClusteringGraph::for_potts_model(&input, scale);
            graph.compute_objective(&[0, 0, 0, 3], graph.scale_resolution(scale))
        };
        assert!(compute_objective(1.0) > 0.0);
        for scale in [f64::MIN_POSITIVE, 0.5, 2.0_f64.powi(900)] {
            assert_eq!(compute_objective(scale), compute_objective(1.0), "scale {scale:e}");
        }
    }

    #[test]
    fn no_clustering_exceeds_the_upper_bound() {
        for seed in 0..10 {
            let input = make_signed_graph(6, 12, seed);
            let graph = ClusteringGraph::for_potts_model(&input, 0.0);
            let scaled_resolution = graph.scale_resolution(0.5);
            assert!(
                compute_optimum(&graph, scaled_resolution) <= graph.compute_upper_bound(scaled_resolution)
            );
        }
    }
}
