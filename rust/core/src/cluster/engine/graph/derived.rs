//! Graphs that are derived from a [`ClusteringGraph`] by contraction or by adding cannot-link edges. Each
//! takes O(n + m) time.

use super::clustering_graph::{ClusteringGraph, ImplicitContraction};
use super::weights::FixedPointWeights;
use crate::collections::sum_by_label;
use crate::graph::csr_builder::build_csr;
use crate::graph::{Adjacency, WeightArray, contract_graph, group_by_label};
use crate::runtime::parallel;

impl ClusteringGraph<'_> {
    /// Adds an edge of negative weight for each edge of `cannot_links`.
    ///
    /// Its magnitude exceeds twice the total positive weight at one of its ends. That end therefore gains by
    /// leaving any cluster that contains the other.
    pub fn with_cannot_link_edges(self, cannot_links: &Adjacency) -> Self {
        let positive_degrees = parallel::tabulate(self.n(), |v| {
            let mut sum = 0;
            self.for_each_arc(v, |u, weight| sum += weight.max(0) * i64::from(u != v));
            sum
        });
        let ranges = self.adjacency.split_into_tasks();
        let arc_count = self.adjacency.targets.len() + cannot_links.targets.len();
        let csr = build_csr(ranges.len(), self.n(), arc_count, |task, chunk| {
            for v in ranges[task].clone() {
                let mut push_arc = |u: usize, weight: i64| {
                    chunk.targets.push(u as u32);
                    chunk.weights.push(weight as f64);
                };
                self.for_each_arc(v, &mut push_arc);
                for &u in cannot_links.neighbors(v) {
                    push_arc(u as usize, -1 - 2 * positive_degrees[v].min(positive_degrees[u as usize]));
                }
                chunk.end_row();
            }
        });
        let weights = FixedPointWeights::from_units(WeightArray::F64(csr.weights.into()));
        Self { adjacency: csr.adjacency, weights, has_sorted_rows: false, ..self }
    }

    /// Contracts each vertex `v` into the coarse vertex `fine_to_coarse[v]`, and drops the edges of the
    /// coarse `excluded_vertex`.
    ///
    /// Unless edges are dropped, a clustering of the coarse graph has the objective of its projection, except
    /// for a constant and for the rounding of the coarse edge weights to `f32`.
    pub fn contract(
        &self,
        fine_to_coarse: &[u32],
        coarse_n: usize,
        excluded_vertex: Option<u32>,
    ) -> ClusteringGraph<'static> {
        let (adjacency, weights, null_model_weights) =
            contract_graph(self, fine_to_coarse, coarse_n, excluded_vertex);
        let weights = FixedPointWeights::from_units(WeightArray::F32(weights.into()));
        self.assemble_coarse_graph(adjacency, weights, null_model_weights, fine_to_coarse)
    }

    /// Returns the coarse graph without storing its edges, in O(n) time and memory.
    ///
    /// The row of a coarse vertex lists its fine vertices, whose arcs are read in place of its own. The
    /// result supports only local moving with `visits_all_vertices`, since activating neighbors needs real
    /// rows.
    pub fn contract_implicitly<'c>(
        &'c self,
        fine_to_coarse: &'c [u32],
        coarse_n: usize,
    ) -> ClusteringGraph<'c> {
        let members = group_by_label(fine_to_coarse, coarse_n);
        let null_model_weights = sum_by_label(fine_to_coarse, &self.null_model_weights, coarse_n);
        let unused_weights = FixedPointWeights::Uniform(0);
        ClusteringGraph {
            implicit_contraction: Some(ImplicitContraction { fine_graph: self, fine_to_coarse }),
            has_loops: true,
            ..self.assemble_coarse_graph(members, unused_weights, null_model_weights, fine_to_coarse)
        }
    }

    fn assemble_coarse_graph<'c>(
        &self,
        adjacency: Adjacency<'c>,
        weights: FixedPointWeights<'c>,
        null_model_weights: Vec<u32>,
        fine_to_coarse: &[u32],
    ) -> ClusteringGraph<'c> {
        let coarse_n = null_model_weights.len();
        debug_assert_eq!(
            null_model_weights.iter().sum::<u32>(),
            self.null_model_weights.iter().sum::<u32>(),
            "contraction must preserve the total null-model weight"
        );
        ClusteringGraph {
            adjacency,
            weights,
            implicit_contraction: None,
            has_loops: false,
            has_sorted_rows: false,
            null_model_weights,
            resolution_scale: self.resolution_scale,
            constraints: self.constraints.as_ref().map(|fine| fine.contract(fine_to_coarse, coarse_n)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::make_signed_graph;
    use crate::graph::project_values;
    use crate::testing::{build_graph, make_irregular_graph, make_random_labels};

    const FINE_N: usize = 300;
    const COARSE_N: usize = 40;

    fn make_fine_to_coarse() -> Vec<u32> {
        (0..FINE_N).map(|v| (7 * v % COARSE_N) as u32).collect()
    }

    #[test]
    fn contraction_preserves_the_objective_up_to_a_constant() {
        let (unsigned, signed) = (make_irregular_graph(FINE_N, 1500, 1), make_signed_graph(FINE_N, 1500, 2));
        let fine_to_coarse = make_fine_to_coarse();
        for fine in
            [ClusteringGraph::for_modularity(&unsigned), ClusteringGraph::for_potts_model(&signed, 1.0)]
        {
            let (coarse, scaled_resolution) =
                (fine.contract(&fine_to_coarse, COARSE_N, None), fine.scale_resolution(0.5));
            let constant = fine.compute_objective(&fine_to_coarse, scaled_resolution);
            for seed in 0..5 {
                let labels = make_random_labels(COARSE_N, 6, seed);
                let expected =
                    fine.compute_objective(&project_values(&labels, &fine_to_coarse), scaled_resolution);
                let actual = constant + coarse.compute_objective(&labels, scaled_resolution);
                assert!((actual - expected).abs() <= 1e-9 * expected.abs(), "{actual} != {expected}");
            }
        }
    }

    #[test]
    fn implicit_and_explicit_contraction_have_the_same_edges() {
        let (input, fine_to_coarse) = (make_signed_graph(FINE_N, 1500, 3), make_fine_to_coarse());
        let fine = ClusteringGraph::for_potts_model(&input, 0.0);
        let explicit = fine.contract(&fine_to_coarse, COARSE_N, None);
        let implicit = fine.contract_implicitly(&fine_to_coarse, COARSE_N);
        let compute_row = |graph: &ClusteringGraph, v: usize| {
            let mut row = [0; COARSE_N];
            graph.for_each_rated_arc(v, |u, weight| row[u] += weight * i64::from(u != v));
            row
        };
        assert_eq!(implicit.null_model_weights, explicit.null_model_weights);
        (0..COARSE_N).for_each(|v| assert_eq!(compute_row(&implicit, v), compute_row(&explicit, v)));
    }

    #[test]
    fn one_end_of_a_cannot_link_edge_gains_by_leaving() {
        let clique = build_graph(5, (0..5).flat_map(|v| (0..v).map(move |u| (u, v))));
        let graph = ClusteringGraph::for_potts_model(&clique, 0.0)
            .with_cannot_link_edges(build_graph(5, [(0, 1)]).adjacency());
        assert!(graph.compute_objective(&[0, 1, 1, 1, 1], 0.0) > graph.compute_objective(&[0; 5], 0.0));
    }
}
