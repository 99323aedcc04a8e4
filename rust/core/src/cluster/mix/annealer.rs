//! Simulated annealing on all four measures of the mix objective.
//!
//! It minimizes `cost = Σ over clusters C of cost(C) + infeasibility penalty`, as [`super::objective`]
//! defines it. A vertex is offered the adjacent or new cluster that raises the cost least. The move is
//! accepted if
//!
//! ```text
//! cost after − cost before < temperature × noise × estimate_cut_cost(source cluster),
//! temperature = initial_temperature × mean edge weight × max(0, 1 − progress / ANNEALING_FRACTION),
//! ```
//!
//! where `noise` is about `−log₂` of a uniform random number and `progress` is the fraction of complete
//! sweeps.
//!
//! A sweep takes O(n + m) time. All vertices first propose moves in parallel, against the clustering at the
//! start of the sweep. The proposals are then tested again and applied sequentially, in the order of their
//! vertices, so the result does not depend on the number of threads.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::cluster_stats::{AdditiveMeasures, ClusterStats, IntraClusterTotals};
use super::objective::ScalarizedObjective;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::collections::{DenseRatingMap, RatingMap};
use crate::runtime::parallel::{self, ScratchPool};
use crate::runtime::random::{ExponentialRng, Seed};
use crate::runtime::{check_interrupt, memory};

/// As the target of a move, this label stands for a new cluster.
const NEW_CLUSTER: u32 = u32::MAX;
/// The temperature reaches 0 after this fraction of the sweeps, and the remaining ones are greedy.
const ANNEALING_FRACTION: f64 = 0.8;

/// The targets and the schedule of one annealing run.
#[derive(Clone, Copy)]
pub struct AnnealingTargets {
    /// The density that each cluster should have at least.
    pub min_density: f64,
    /// The measures, in the units of the input graph, that should improve by equal fractions. Without them,
    /// only performance is optimized.
    pub reference_measures: Option<AdditiveMeasures>,
    pub sweep_count: usize,
    /// The temperature of the first sweep, in units of the cost of cutting an edge of mean weight.
    pub initial_temperature: f64,
}

/// The data that all annealing runs on one graph share.
pub struct MultiObjectiveAnnealer {
    /// The factor that converts fixed-point weights to units of the largest edge weight.
    weight_scale: f64,
    /// The largest edge weight, in the units of the input graph.
    max_input_weight: f64,
    /// The sums of each vertex as a singleton.
    vertex_stats: Vec<ClusterStats>,
    /// The sums of all vertices as one cluster.
    graph_stats: ClusterStats,
}

impl MultiObjectiveAnnealer {
    pub fn new(graph: &ClusteringGraph, max_input_weight: f64) -> Self {
        #[derive(Clone, Copy)]
        struct RowWeights {
            cut_weight: i64,
            loop_weight: i64,
            max_weight: i64,
        }
        let rows = parallel::tabulate(graph.n(), |v| {
            let mut row = RowWeights { cut_weight: 0, loop_weight: 0, max_weight: 1 };
            graph.for_each_arc(v, |u, weight| {
                row.cut_weight += weight * i64::from(u != v);
                row.loop_weight += weight * i64::from(u == v);
                row.max_weight = row.max_weight.max(weight);
            });
            row
        });
        let weight_scale = 1.0 / rows.iter().map(|row| row.max_weight).max().unwrap_or(1) as f64;
        let vertex_stats = parallel::tabulate(graph.n(), |v| ClusterStats {
            size: 1.0,
            internal_weight: 0.0,
            cut_weight: rows[v].cut_weight as f64 * weight_scale,
            loop_weight: rows[v].loop_weight as f64 * weight_scale,
        });
        // Each end of an edge contributes half of its weight.
        let graph_stats = vertex_stats
            .iter()
            .fold(ClusterStats::default(), |sum, &vertex| sum.add_set(vertex, vertex.cut_weight / 2.0));
        Self { weight_scale, max_input_weight, vertex_stats, graph_stats }
    }

    /// Anneals `initial_labels`, which must be numbered without gaps, on the `graph` that the annealer was
    /// created for. It returns the labels after the last sweep, which are at most n.
    pub fn anneal(
        &self,
        graph: &ClusteringGraph,
        initial_labels: &[u32],
        targets: AnnealingTargets,
        seed: Seed,
    ) -> Vec<u32> {
        let mut is_interior = memory::alloc_zeroed(graph.n());
        let mut clustering =
            MixClustering::new(graph, self, initial_labels, memory::as_atomic_bytes(&mut is_interior));
        clustering.run_sweeps(targets, seed);
        debug_assert!(clustering.is_consistent());
        clustering.labels
    }
}

/// A move that passed the acceptance test at the start of a sweep.
struct MoveProposal {
    vertex: u32,
    target: u32,
    /// The right-hand side of the acceptance test.
    max_cost_increase: f64,
}

/// The edge weight from a vertex to the other vertices of the two clusters of its move.
#[derive(Clone, Copy)]
struct MoveConnections {
    to_source: f64,
    to_target: f64,
}

/// The clustering that one annealing run changes.
struct MixClustering<'a> {
    graph: &'a ClusteringGraph<'a>,
    annealer: &'a MultiObjectiveAnnealer,
    labels: Vec<u32>,
    clusters: Vec<ClusterStats>,
    /// The labels of the empty clusters.
    free_labels: Vec<u32>,
    totals: IntraClusterTotals,
    /// This is 1 for a vertex that had no neighbor in another cluster, and whose cluster was dense enough,
    /// when it was last rated. A move of the vertex or of a neighbor resets it to 0.
    is_interior: &'a [AtomicU8],
}

impl<'a> MixClustering<'a> {
    fn new(
        graph: &'a ClusteringGraph,
        annealer: &'a MultiObjectiveAnnealer,
        labels: &[u32],
        is_interior: &'a [AtomicU8],
    ) -> Self {
        let mut clustering = Self {
            graph,
            annealer,
            labels: labels.to_vec(),
            clusters: Vec::new(),
            free_labels: Vec::new(),
            totals: IntraClusterTotals::default(),
            is_interior,
        };
        clustering.clusters =
            clustering.compute_cluster_stats(labels.iter().max().map_or(0, |&label| label as usize + 1));
        clustering.totals = sum_intra_cluster_totals(&clustering.clusters);
        clustering
    }

    /// Computes the sums of each cluster from the labels, which must be below `cluster_count`.
    fn compute_cluster_stats(&self, cluster_count: usize) -> Vec<ClusterStats> {
        let labels = &self.labels;
        let connections =
            parallel::tabulate(labels.len(), |v| self.compute_connections(v, labels[v], labels[v]).to_source);
        let mut clusters = vec![ClusterStats::default(); cluster_count];
        for ((&label, &vertex), connection) in labels.iter().zip(&self.annealer.vertex_stats).zip(connections)
        {
            // Each end of an internal edge contributes half of its weight.
            clusters[label as usize] = clusters[label as usize].add_set(vertex, connection / 2.0);
        }
        clusters
    }

    fn run_sweeps(&mut self, targets: AnnealingTargets, seed: Seed) {
        let MultiObjectiveAnnealer { graph_stats, max_input_weight, .. } = *self.annealer;
        let (ranges, rating_maps) = (self.graph.adjacency.split_into_tasks(), ScratchPool::default());
        let mean_edge_weight =
            2.0 * graph_stats.internal_weight / self.graph.adjacency.targets.len().max(1) as f64;
        // Expansion is the only measure that has the unit of a weight.
        let reference_measures = targets.reference_measures.map(|measures| AdditiveMeasures {
            expansion: measures.expansion / max_input_weight,
            ..measures
        });
        let mut objective = ScalarizedObjective::new(graph_stats, targets.min_density, reference_measures);
        for sweep in 0..targets.sweep_count {
            let progress = sweep as f64 / targets.sweep_count as f64;
            objective.update_coefficients(&self.clusters, progress);
            let temperature = targets.initial_temperature
                * mean_edge_weight
                * (1.0 - progress / ANNEALING_FRACTION).max(0.0);
            let cluster_costs = parallel::tabulate(self.clusters.len(), |cluster| {
                objective.compute_cluster_cost(self.clusters[cluster])
            });
            let proposals_by_task = parallel::map_items(&ranges, |task, vertices| {
                let mut noise_rng = ExponentialRng::new(seed.child(sweep).child(task));
                let propose_moves = |ratings: &mut DenseRatingMap<i64>| {
                    let propose_move = |v| {
                        let scaled_noise = temperature * f64::from(noise_rng.sample());
                        self.propose_move(&objective, &cluster_costs, v, scaled_noise, ratings)
                    };
                    vertices.clone().filter_map(propose_move).collect::<Vec<_>>()
                };
                rating_maps.with(|| DenseRatingMap::new(self.labels.len() + 1), propose_moves)
            });
            for proposals in proposals_by_task {
                check_interrupt();
                proposals.into_iter().for_each(|proposal| self.try_move(&objective, proposal));
            }
        }
    }

    #[inline(always)]
    fn compute_connections(&self, v: usize, source: u32, target: u32) -> MoveConnections {
        let (mut to_source, mut to_target) = (0, 0);
        self.graph.for_each_arc(v, |u, weight| {
            to_source += weight * i64::from((self.labels[u] == source) & (u != v));
            to_target += weight * i64::from((self.labels[u] == target) & (u != v));
        });
        let scale = self.annealer.weight_scale;
        MoveConnections { to_source: to_source as f64 * scale, to_target: to_target as f64 * scale }
    }

    /// Returns the totals after a vertex has moved from `source` to `target`, which are the sums before the
    /// move.
    #[inline(always)]
    fn compute_totals_after_move(
        &self,
        source: ClusterStats,
        target: ClusterStats,
        connections: MoveConnections,
    ) -> IntraClusterTotals {
        IntraClusterTotals {
            internal_weight: self.totals.internal_weight + connections.to_target - connections.to_source,
            pair_count: self.totals.pair_count + target.size - (source.size - 1.0),
        }
    }

    /// Returns the best move of `v` if it passes the acceptance test. `cluster_costs` has the current cost of
    /// each cluster, and `scaled_noise` is `temperature × noise`.
    #[inline(always)]
    fn propose_move(
        &self,
        objective: &ScalarizedObjective,
        cluster_costs: &[f64],
        v: usize,
        scaled_noise: f64,
        ratings: &mut DenseRatingMap<i64>,
    ) -> Option<MoveProposal> {
        let (label, weight_scale) = (self.labels[v], self.annealer.weight_scale);
        let infeasibility_penalty = objective.compute_infeasibility_penalty(self.totals);
        if (self.is_interior[v].load(Relaxed) == 1) & (infeasibility_penalty == 0.0) {
            return None;
        }
        let (source, vertex) = (self.clusters[label as usize], self.annealer.vertex_stats[v]);
        self.graph.accumulate_ratings(v, ratings, |u| self.labels[u], |_| {});
        let to_source = ratings.take(label) as f64 * weight_scale - vertex.loop_weight;
        // This is the cost of the target plus the infeasibility penalty, both after the move.
        let compute_cost_after_joining = |target: ClusterStats, to_target: f64| {
            let totals =
                self.compute_totals_after_move(source, target, MoveConnections { to_source, to_target });
            objective.compute_cluster_cost(target.add_set(vertex, to_target))
                + objective.compute_infeasibility_penalty(totals)
        };
        let mut best_target = NEW_CLUSTER;
        let mut min_joining_cost = if source.size > 1.0 {
            compute_cost_after_joining(ClusterStats::default(), 0.0)
        } else {
            f64::INFINITY
        };
        let mut is_interior = true;
        for (target, connection) in ratings.drain().filter(|&(_, connection)| connection > 0) {
            let joining_cost =
                compute_cost_after_joining(self.clusters[target as usize], connection as f64 * weight_scale)
                    - cluster_costs[target as usize];
            (min_joining_cost, best_target) = if joining_cost < min_joining_cost {
                (joining_cost, target)
            } else {
                (min_joining_cost, best_target)
            };
            is_interior = false;
        }
        // An interior vertex of low degree is the first that should leave a cluster that is too sparse.
        self.is_interior[v]
            .store((is_interior & (objective.compute_density_deficit(source) == 0.0)).into(), Relaxed);
        let max_cost_increase = scaled_noise * objective.estimate_cut_cost(source);
        let leaving_gain = cluster_costs[label as usize]
            - objective.compute_cluster_cost(source.remove_set(vertex, to_source))
            + infeasibility_penalty;
        let proposal = MoveProposal { vertex: v as u32, target: best_target, max_cost_increase };
        (min_joining_cost < leaving_gain + max_cost_increase).then_some(proposal)
    }

    /// Applies `proposal` if it passes the acceptance test against the current clustering.
    fn try_move(&mut self, objective: &ScalarizedObjective, proposal: MoveProposal) {
        let (v, target) = (proposal.vertex as usize, proposal.target);
        let (source, vertex) = (self.labels[v], self.annealer.vertex_stats[v]);
        let connections = self.compute_connections(v, source, target);
        let old_source = self.clusters[source as usize];
        // The label `NEW_CLUSTER` is out of range, and gets the sums of an empty cluster.
        let old_target = self.clusters.get(target as usize).copied().unwrap_or_default();
        let new_source = old_source.remove_set(vertex, connections.to_source);
        let new_target = old_target.add_set(vertex, connections.to_target);
        let new_totals = self.compute_totals_after_move(old_source, old_target, connections);
        let compute_cost = |source, target, totals| {
            objective.compute_cluster_cost(source)
                + objective.compute_cluster_cost(target)
                + objective.compute_infeasibility_penalty(totals)
        };
        // Earlier moves of the sweep may have emptied the target, or made a singleton of a vertex that wants
        // to be one.
        let is_obsolete = (old_target.size == 0.0) & ((target != NEW_CLUSTER) | (new_source.size == 0.0));
        if is_obsolete
            || compute_cost(new_source, new_target, new_totals)
                >= compute_cost(old_source, old_target, self.totals) + proposal.max_cost_increase
        {
            return;
        }
        let target = if target == NEW_CLUSTER { self.allocate_cluster() } else { target };
        self.clusters[source as usize] = new_source;
        self.clusters[target as usize] = new_target;
        self.labels[v] = target;
        self.totals = new_totals;
        if new_source.size == 0.0 {
            // This discards the accumulated rounding errors.
            self.clusters[source as usize] = ClusterStats::default();
            self.free_labels.push(source);
        }
        self.is_interior[v].store(0, Relaxed);
        self.graph.for_each_arc(v, |u, _| self.is_interior[u].store(0, Relaxed));
    }

    /// Returns the label of an empty cluster.
    fn allocate_cluster(&mut self) -> u32 {
        self.free_labels.pop().unwrap_or_else(|| {
            self.clusters.push(ClusterStats::default());
            self.clusters.len() as u32 - 1
        })
    }

    /// Returns whether the tracked sums equal, up to rounding, those that are recomputed from the labels.
    fn is_consistent(&self) -> bool {
        let tolerance = 1e-6 * (1.0 + self.annealer.graph_stats.volume());
        let is_close = |tracked: f64, expected: f64| (tracked - expected).abs() <= tolerance;
        let expected_clusters = self.compute_cluster_stats(self.clusters.len());
        let expected_totals = sum_intra_cluster_totals(&expected_clusters);
        let are_clusters_consistent =
            self.clusters.iter().zip(&expected_clusters).all(|(tracked, expected)| {
                tracked.size == expected.size
                    && is_close(tracked.internal_weight, expected.internal_weight)
                    && is_close(tracked.cut_weight, expected.cut_weight)
                    && is_close(tracked.loop_weight, expected.loop_weight)
            });
        are_clusters_consistent
            && is_close(self.totals.internal_weight, expected_totals.internal_weight)
            && is_close(self.totals.pair_count, expected_totals.pair_count)
    }
}

fn sum_intra_cluster_totals(clusters: &[ClusterStats]) -> IntraClusterTotals {
    clusters.iter().fold(IntraClusterTotals::default(), |totals, cluster| IntraClusterTotals {
        internal_weight: totals.internal_weight + cluster.internal_weight,
        pair_count: totals.pair_count + cluster.pair_count(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::mix::candidate::MixCandidate;
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_grid, make_random_labels, with_random_weights,
    };

    const TARGETS: AnnealingTargets = AnnealingTargets {
        min_density: 0.05,
        reference_measures: Some(AdditiveMeasures {
            performance_deficit: 0.1,
            conductance: 0.4,
            expansion: 5.0,
        }),
        sweep_count: 8,
        initial_temperature: 0.3,
    };

    #[test]
    fn tracked_sums_give_the_measures_of_the_labels() {
        let n = 200;
        let edges_and_loops =
            (0..n as u32).flat_map(|v| [1, 2, v % 7].map(|offset| (v, (v + offset) % n as u32)));
        let input = with_random_weights(&build_graph(n, edges_and_loops), 1, 9);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let annealer = MultiObjectiveAnnealer::new(&graph, 9.0);
        let (initial_labels, mut is_interior) = (make_random_labels(n, 10, 1), vec![0; n]);
        let mut clustering =
            MixClustering::new(&graph, &annealer, &initial_labels, memory::as_atomic_bytes(&mut is_interior));
        clustering.run_sweeps(TARGETS, Seed::new(1));
        assert!(clustering.labels != initial_labels && clustering.is_consistent());

        let clusters: Vec<_> = clustering.clusters.iter().filter(|cluster| cluster.size > 0.0).collect();
        let sums = clusters.iter().fold(AdditiveMeasures::splat(0.0), |sums, cluster| {
            sums.zip_with(cluster.compute_terms(annealer.graph_stats), |sum, term| sum + term)
        });
        let expected = MixCandidate::new(&input, clustering.labels.clone()).get_losses();
        assert!(
            (sums.performance_deficit / annealer.graph_stats.pair_count() - expected.performance_deficit)
                .abs()
                < 1e-9
        );
        assert!((sums.conductance / clusters.len() as f64 - expected.conductance).abs() < 1e-9);
        assert!((9.0 * sums.expansion / clusters.len() as f64 - expected.expansion).abs() < 1e-9);
    }

    #[test]
    fn annealing_raises_the_coverage_of_singletons_on_any_thread_count() {
        let input = make_grid(150);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        assert!(graph.adjacency.split_into_tasks().len() > 1);
        let annealer = MultiObjectiveAnnealer::new(&graph, 1.0);
        let singletons: Vec<_> = (0..input.n() as u32).collect();
        let labels =
            assert_same_on_any_thread_count(|| annealer.anneal(&graph, &singletons, TARGETS, Seed::new(1)));
        let coverage = MixCandidate::new(&input, labels).coverage;
        assert!(coverage > 0.3, "{coverage}");
    }
}
