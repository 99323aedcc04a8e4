//! The type [`ClusteringGraph`] and the loops over its arcs.

use super::weights::{FixedPointWeights, with_weights};
use crate::cluster::engine::constraints::ClusterConstraints;
use crate::collections::{DenseRatingMap, RatingMap};
use crate::graph::{Adjacency, BatchPrefetcher, WeightedGraph, with_slice};
use crate::runtime::memory;

/// [`ClusteringGraph::accumulate_ratings`] prefetches the data of a neighbor this many arcs in advance.
const PREFETCH_DISTANCE: usize = 32;

/// A graph with fixed-point edge weights and a null-model weight for each vertex.
///
/// The rows may contain loops. They count toward the degrees of modularity, but not toward the objective.
pub struct ClusteringGraph<'a> {
    /// The neighbors of each vertex or, in an implicit contraction, its fine vertices.
    pub adjacency: Adjacency<'a>,
    pub(super) weights: FixedPointWeights<'a>,
    /// This is set by [`ClusteringGraph::contract_implicitly`].
    pub(super) implicit_contraction: Option<ImplicitContraction<'a>>,
    /// If false, no arc leads from a vertex to itself.
    pub has_loops: bool,
    /// If true, the neighbors of each vertex are in ascending order.
    pub(super) has_sorted_rows: bool,
    /// The weight `a_v` of each vertex. Each is at least 1, and their sum fits in a `u32`.
    pub null_model_weights: Vec<u32>,
    pub(super) resolution_scale: ResolutionScale,
    pub constraints: Option<ClusterConstraints>,
}

/// The source of the arcs of a coarse graph that does not store them.
#[derive(Clone, Copy)]
pub(super) struct ImplicitContraction<'a> {
    pub fine_graph: &'a ClusteringGraph<'a>,
    pub fine_to_coarse: &'a [u32],
}

/// The relation between the caller's resolution and the scaled one, `resolution / divisor × multiplier`.
///
/// The two factors are separate because their quotient can overflow.
#[derive(Clone, Copy)]
pub(super) struct ResolutionScale {
    pub divisor: f64,
    pub multiplier: f64,
    /// Up to this resolution, a vertex whose neighbors are all in its cluster never gains by leaving.
    pub max_stable_resolution: Option<f64>,
}

/// The null-model term of one vertex `v`, as a function of the null-model weight that it is paired with.
///
/// It holds `scaled_resolution × a_v`, so that a loop over neighbors or clusters needs one multiplication.
#[derive(Clone, Copy)]
pub struct NullModelPenalty(f64);

impl NullModelPenalty {
    /// Returns `(scaled_resolution × a_v) × null_model_weight`.
    #[inline(always)]
    pub fn evaluate(self, null_model_weight: impl Into<f64>) -> f64 {
        self.0 * null_model_weight.into()
    }
}

impl ClusteringGraph<'_> {
    #[inline(always)]
    pub fn n(&self) -> usize {
        self.adjacency.n()
    }

    /// The number of vertices plus the number of arcs, which measures the cost of one pass over the graph.
    pub fn size(&self) -> usize {
        self.n() + self.get_arc_storage().adjacency.targets.len()
    }

    /// Returns the graph that stores the arcs, which is the fine graph of an implicit contraction.
    fn get_arc_storage(&self) -> &Self {
        self.implicit_contraction.map_or(self, |contraction| contraction.fine_graph)
    }

    /// Returns the null-model term of `v` at `scaled_resolution`.
    #[inline(always)]
    pub fn get_null_model_penalty(&self, v: usize, scaled_resolution: f64) -> NullModelPenalty {
        NullModelPenalty(scaled_resolution * f64::from(self.null_model_weights[v]))
    }

    /// Returns the total weight of the arcs of `v`, in which a loop counts once.
    #[inline(always)]
    pub fn compute_weighted_degree(&self, v: usize) -> i64 {
        with_weights!(self, self.adjacency.arcs(v), |weights| weights.sum())
    }

    /// Calls `visit(neighbor, weight)` for each arc of `v`.
    #[inline(always)]
    pub fn for_each_arc(&self, v: usize, mut visit: impl FnMut(usize, i64)) {
        let arcs = self.adjacency.arcs(v);
        let targets = &self.adjacency.targets[arcs.clone()];
        with_weights!(self, arcs, |weights| {
            targets.iter().zip(weights).for_each(|(&u, weight)| visit(u as usize, weight))
        })
    }

    /// Calls `visit(neighbor, weight)` for each arc with `neighbor < v`. Over all vertices, that visits each
    /// edge once and skips the loops.
    #[inline(always)]
    pub fn for_each_lower_arc(&self, v: usize, mut visit: impl FnMut(usize, i64)) {
        let arcs = self.adjacency.arcs(v);
        let targets = &self.adjacency.targets[arcs.clone()];
        with_weights!(self, arcs, |weights| {
            for (&u, weight) in targets.iter().zip(weights) {
                if (u as usize) < v {
                    visit(u as usize, weight);
                } else if self.has_sorted_rows {
                    break;
                }
            }
        })
    }

    /// Calls `visit(neighbor, weight)` for the arcs that [`ClusteringGraph::accumulate_ratings`] adds, in the
    /// same order. Unlike [`ClusteringGraph::for_each_arc`], it supports implicit contractions.
    #[inline(always)]
    pub fn for_each_rated_arc(&self, v: usize, mut visit: impl FnMut(usize, i64)) {
        let Some(ImplicitContraction { fine_graph, fine_to_coarse }) = self.implicit_contraction else {
            return self.for_each_arc(v, visit);
        };
        for &member in self.adjacency.neighbors(v) {
            fine_graph.for_each_arc(member as usize, |u, weight| visit(fine_to_coarse[u] as usize, weight));
        }
    }

    /// Returns false only if `v` has no neighbor below `bound`. It takes constant time.
    #[inline(always)]
    pub fn may_have_neighbor_below(&self, v: usize, bound: usize) -> bool {
        !self.has_sorted_rows || self.adjacency.neighbors(v).first().is_some_and(|&u| (u as usize) < bound)
    }

    /// Returns whether `v` has a neighbor `u` with `w_uv > scaled_resolution × a_u × a_v`.
    #[inline(always)]
    pub fn has_attracting_neighbor(&self, v: usize, scaled_resolution: f64) -> bool {
        let (arcs, penalty) = (self.adjacency.arcs(v), self.get_null_model_penalty(v, scaled_resolution));
        let targets = &self.adjacency.targets[arcs.clone()];
        // The first three tests avoid the random access to the neighbor's weight where they can.
        let is_attracting = |(&u, weight): (&u32, i64)| {
            weight > 0
                && u as usize != v
                && (scaled_resolution == 0.0
                    || weight as f64 > penalty.evaluate(self.null_model_weights[u as usize]))
        };
        with_weights!(self, arcs, |weights| targets.iter().zip(weights).any(is_attracting))
    }

    /// Returns a vertex whose cluster violates the `constraints`, if there is one. `labels` must be below n.
    pub fn find_violating_vertex(&self, labels: &[u32]) -> Option<usize> {
        self.constraints.as_ref()?.find_violating_vertex(labels)
    }

    /// Creates a prefetcher for a loop over the vertices of this graph.
    pub fn create_prefetcher(&self) -> BatchPrefetcher {
        BatchPrefetcher::new(self.get_arc_storage(), self.n())
    }

    /// Replaces the vertices in the batch of `prefetcher` by their neighbors.
    pub fn expand_prefetcher<'p>(&self, prefetcher: &'p mut BatchPrefetcher) -> &'p mut BatchPrefetcher {
        match self.implicit_contraction {
            None => prefetcher.expand_to_neighbors(self),
            Some(ImplicitContraction { fine_graph, fine_to_coarse }) => prefetcher
                .expand_to_neighbors(self)
                .expand_to_neighbors(fine_graph)
                .map_ids(fine_to_coarse, |&coarse_vertex| coarse_vertex),
        }
    }

    /// Adds the weight of each arc of `v`, loops included, to `ratings` under `get_key(neighbor)`.
    ///
    /// Except on an implicit contraction, it calls `prefetch_neighbor` with the target of the arc that is
    /// [`PREFETCH_DISTANCE`] arcs ahead, which usually belongs to a later vertex.
    #[inline(always)]
    pub fn accumulate_ratings(
        &self,
        v: usize,
        ratings: &mut impl RatingMap<i64>,
        get_key: impl Fn(usize) -> u32,
        prefetch_neighbor: impl Fn(usize),
    ) {
        let Some(ImplicitContraction { fine_graph, fine_to_coarse }) = self.implicit_contraction else {
            let (arcs, all_targets) = (self.adjacency.arcs(v), &self.adjacency.targets[..]);
            let prefetch_start = (arcs.start + PREFETCH_DISTANCE).min(all_targets.len() - arcs.len());
            let upcoming_targets = &all_targets[prefetch_start..][..arcs.len()];
            let targets = &all_targets[arcs.clone()];
            ratings.reserve(|| targets.len());
            return with_weights!(self, arcs, |weights| {
                let prefetching_weights = weights.zip(upcoming_targets).map(|(weight, &u)| {
                    prefetch_neighbor(u as usize);
                    weight
                });
                ratings.add_each(targets, prefetching_weights, get_key)
            });
        };
        ratings.reserve(|| {
            let members = self.adjacency.neighbors(v);
            members.iter().map(|&member| fine_graph.adjacency.degree(member as usize)).sum()
        });
        for index in self.adjacency.arcs(v) {
            let members = &self.adjacency.targets[index..];
            fine_graph.prefetch_ahead(members, |&member| member);
            fine_graph.add_stored_arcs(members[0] as usize, ratings, |u| get_key(fine_to_coarse[u] as usize));
        }
    }

    #[inline(always)]
    fn add_stored_arcs(&self, v: usize, ratings: &mut impl RatingMap<i64>, get_key: impl Fn(usize) -> u32) {
        let arcs = self.adjacency.arcs(v);
        let targets = &self.adjacency.targets[arcs.clone()];
        with_weights!(self, arcs, |weights| ratings.add_each(targets, weights, get_key))
    }
}

impl WeightedGraph for ClusteringGraph<'_> {
    type Sum = i64;
    /// Both arcs of a coarse edge are rounded from the same exact sum, so a coarse graph is symmetric.
    type EdgeWeight = f32;
    type VertexWeight = u32;

    fn adjacency(&self) -> &Adjacency<'_> {
        &self.adjacency
    }

    #[inline(always)]
    fn vertex_weight(&self, v: usize) -> u32 {
        self.null_model_weights[v]
    }

    fn vertex_weight_slice(&self) -> &[u32] {
        &self.null_model_weights
    }

    #[inline(always)]
    fn add_ratings(&self, v: usize, ratings: &mut DenseRatingMap<i64>, get_key: impl Fn(usize) -> u32) {
        self.add_stored_arcs(v, ratings, get_key);
    }

    #[inline(always)]
    fn prefetch_weights(&self, arc: usize) {
        if let FixedPointWeights::Scaled { values, .. } = &self.weights {
            with_slice!(values, |values| memory::prefetch(values, arc));
        }
    }

    #[inline(always)]
    fn narrow_weight(sum: i64) -> f32 {
        sum as f32
    }
}
