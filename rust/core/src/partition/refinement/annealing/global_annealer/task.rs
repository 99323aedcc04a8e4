//! Selects the moves of one range of vertices in a sub-round, against frozen labels.
//!
//! A vertex caches the loss, that is, the negated gain, of its best move. The cached loss decays in every
//! sweep, as an estimate of what the neighbors' moves may have changed, and the vertex scans its arcs again
//! only when the noise and the balance penalties could outweigh it.
//!
//! Two neighbors that decide in the same sub-round can exchange their parts, and would do so in every sweep.
//! An improving move is therefore followed by a randomized backoff: with probability ½, the next scan is one
//! sweep later. The two then decide in different sweeps with probability about ½, and the second sees the
//! move of the first.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::annealing::SweepParams;
use crate::collections::{DenseRatingMap, RatingMap};
use crate::graph::BatchPrefetcher;
use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::partitioned_graph::VertexMove;
use crate::partition::refinement::annealing::balance_penalty::{BalancePenalty, PartLoad};
use crate::partition::refinement::annealing::scaling::{
    compute_vertex_weight_factor, get_normalized_weights,
};
use crate::runtime::memory;
use crate::runtime::random::ExponentialRng;

/// The number of sub-rounds per sweep. The vertex at offset `i` of a range decides in sub-round
/// `i % SUBROUND_COUNT`.
pub const SUBROUND_COUNT: usize = 8;
/// The noise scale of a vertex is this fraction of its weighted degree.
const NOISE_SCALE_FRACTION: f32 = 0.4;
/// In each sweep, a cached loss decays by this fraction of the weighted degree, plus one mean edge weight.
const LOSS_DECAY_FRACTION: f32 = 0.05;
/// The random bit that decides on a backoff. It is not among the bits that determine the noise.
const BACKOFF_BIT: u32 = 1 << 15;
/// A scan prefetches the adjacency list of the vertex that decides this many positions later.
const ROW_PREFETCH_DISTANCE: usize = 2;

/// An unsigned integer type for labels. Every core reads the labels in every sub-round, so the narrowest
/// type that holds them saves cache and memory traffic.
pub trait CompactLabel: Copy + Send + Sync + Into<u32> {
    /// Converts a label that fits in this type.
    fn from_label(label: u32) -> Self;
}

macro_rules! impl_compact_label {
    ($($type:ty),*) => {$(
        impl CompactLabel for $type {
            fn from_label(label: u32) -> Self {
                label as Self
            }
        }
    )*};
}
impl_compact_label!(u8, u16, u32);

/// The result of the last scan of a vertex, and its two constants.
#[derive(Clone, Copy)]
struct CachedMove {
    /// The negated gain of the move to `target`, minus the decay since the scan. It is −∞ before the first
    /// scan, and +∞ for a fixed vertex, which is therefore never scanned.
    loss: f32,
    target: u32,
    noise_scale: f32,
    loss_decay: f32,
}

/// The state of one range of vertices. The alignment prevents false sharing between tasks.
#[repr(align(128))]
pub struct GlobalAnnealingTask {
    vertices: Range<usize>,
    /// For each sub-round, the entries of the vertices that decide in it.
    cached_moves: Vec<Vec<CachedMove>>,
    connections: DenseRatingMap,
    penalty: BalancePenalty,
    /// The cost per unit of weight that is outside its previous part.
    migration_penalty: f32,
    prefetcher: BatchPrefetcher,
    /// The moves of the last sub-round, and their effect on the part weights.
    moves: Vec<VertexMove>,
    weight_deltas: Vec<i64>,
}

impl GlobalAnnealingTask {
    /// `noise_weight_limit` limits the mean edge weight of a vertex in its noise scale and its loss decay.
    pub fn new(
        graph: &LevelGraph,
        vertices: Range<usize>,
        constraints: &BalanceConstraints,
        noise_weight_limit: f32,
        migration_penalty: f32,
        prefetcher: BatchPrefetcher,
    ) -> Self {
        let mut cached_moves: Vec<_> = (0..SUBROUND_COUNT)
            .map(|_| Vec::with_capacity(vertices.len().div_ceil(SUBROUND_COUNT)))
            .collect();
        for (offset, v) in vertices.clone().enumerate() {
            let degree = graph.adjacency.degree(v);
            let weighted_degree = (graph.weighted_degree(v) as f32).min(degree as f32 * noise_weight_limit);
            cached_moves[offset % SUBROUND_COUNT].push(CachedMove {
                loss: if graph.is_free(v) { f32::NEG_INFINITY } else { f32::INFINITY },
                target: 0,
                noise_scale: NOISE_SCALE_FRACTION * weighted_degree,
                loss_decay: LOSS_DECAY_FRACTION * weighted_degree + weighted_degree / degree.max(1) as f32,
            });
        }
        Self {
            vertices,
            cached_moves,
            connections: DenseRatingMap::new(constraints.k()),
            penalty: BalancePenalty::new(constraints.requires_connectivity),
            migration_penalty,
            prefetcher,
            moves: Vec::new(),
            weight_deltas: vec![0; constraints.max_part_weights.len()],
        }
    }

    pub fn vertex_count(&self) -> usize {
        self.vertices.len()
    }

    pub fn sum_noise_scales(&self) -> f32 {
        self.cached_moves.iter().flatten().map(|cached| cached.noise_scale).sum()
    }

    /// Sets the loads for the next sub-round, in the order of the weight indices.
    pub fn set_loads(&mut self, loads: impl Iterator<Item = PartLoad>) {
        self.penalty.loads.clear();
        self.penalty.loads.extend(loads);
    }

    /// Lets the vertices of `subround` decide, and records their moves without changing `labels`.
    /// `SINGLE_CONSTRAINT_NO_MIGRATION` selects the code for one constraint and no previous parts.
    pub fn select_moves<L: CompactLabel, const SINGLE_CONSTRAINT_NO_MIGRATION: bool>(
        &mut self,
        graph: &LevelGraph,
        labels: &[L],
        subround: usize,
        params: SweepParams,
        mut rng: ExponentialRng,
    ) {
        let Self { connections, penalty, moves, weight_deltas, prefetcher, .. } = self;
        let weight_factor = compute_vertex_weight_factor(graph);
        moves.clear();
        weight_deltas.fill(0);
        penalty.begin_sweep(params, graph.constraint_count());
        let (cached_moves, first_vertex) =
            (&mut self.cached_moves[subround][..], self.vertices.start + subround);
        for index in 0..cached_moves.len() {
            // A copy of the generator yields the noise of the next vertices, and so predicts their scans.
            let mut lookahead_rng = rng;
            let predict_scan = |index: usize| {
                let CachedMove { loss, noise_scale, loss_decay, .. } = cached_moves[index];
                let will_be_scanned =
                    loss - loss_decay < lookahead_rng.sample() * params.temperature * noise_scale;
                ((first_vertex + index * SUBROUND_COUNT) as u32, will_be_scanned)
            };
            if let Some(prefetcher) = prefetcher.begin_batch(index..cached_moves.len(), predict_scan) {
                prefetcher.expand_to_neighbors(graph).prefetch_entries(labels);
            }

            let (v, cached) = (first_vertex + index * SUBROUND_COUNT, &mut cached_moves[index]);
            let noise = rng.sample() * params.temperature * cached.noise_scale;
            let (part, weight): (u32, _) = (labels[v].into(), graph.vertex_weight(v) as f32 * weight_factor);
            cached.loss -= cached.loss_decay;
            let weights = get_normalized_weights::<SINGLE_CONSTRAINT_NO_MIGRATION>(graph, v, &weight);
            let balance_gain =
                penalty.estimate_penalty(part, weights) - penalty.estimate_penalty(cached.target, weights);
            if cached.loss >= noise + balance_gain {
                continue;
            }

            let later_vertex = (v + ROW_PREFETCH_DISTANCE * SUBROUND_COUNT).min(graph.n());
            memory::prefetch(&graph.adjacency.targets, graph.adjacency.offsets.get(later_vertex));
            let previous_parts =
                graph.constraints.previous_parts.as_ref().filter(|_| !SINGLE_CONSTRAINT_NO_MIGRATION);
            let migration = previous_parts
                .map(|parts| (parts[v], self.migration_penalty * graph.vertex_weight(v) as f32));
            // −0.0 is the additive identity, so without migration the compiler can remove this term.
            let get_migration_bonus = |part: u32| {
                migration
                    .map_or(-0.0, |(previous_part, bonus)| if part == previous_part { bonus } else { 0.0 })
            };
            let is_bisection = penalty.loads.len() == 2 * weights.len();
            let (target, cut_gain) = if is_bisection && !penalty.requires_adjacent_target() {
                (part ^ 1, compute_bisection_gain(graph, labels, v))
            } else {
                connections.add_arcs(graph.row(v), move |u| labels[u].into());
                let fallback_part = penalty.find_fallback_part(part, weights);
                let get_part_bias =
                    |other| get_migration_bonus(other) - penalty.estimate_penalty(other, weights);
                find_best_target(connections, part, fallback_part, get_part_bias, rng.tie_break_bits())
            };
            let gain = cut_gain + (get_migration_bonus(target) - get_migration_bonus(part));
            (cached.loss, cached.target) = (-gain, target);
            if penalty.try_apply_move(part, target, weights, gain + noise, params) {
                // The cached move becomes the reverse move. One more decay in its loss delays it by a sweep.
                let backs_off = (gain > 0.0) & (rng.tie_break_bits() & BACKOFF_BIT != 0);
                let backoff = select_unpredictable(backs_off, cached.loss_decay, 0.0);
                (cached.loss, cached.target) = (gain + backoff, part);
                moves.push(VertexMove { vertex: v as u32, target });
                graph.move_vertex_weights(v, weight_deltas, [part, target]);
            }
        }
    }

    /// Writes the moves of the last sub-round to `own_labels`, the labels of the task's range.
    pub fn apply_moves<L: CompactLabel>(&self, own_labels: &mut [L]) {
        for &VertexMove { vertex, target } in &self.moves {
            own_labels[vertex as usize - self.vertices.start] = L::from_label(target);
        }
    }

    /// Adds the effect of the last sub-round's moves to `part_weights`.
    pub fn apply_weight_deltas(&self, part_weights: &mut [i64]) {
        part_weights.iter_mut().zip(&self.weight_deltas).for_each(|(weight, delta)| *weight += delta);
    }
}

/// Returns the cut gain of moving `v` to the other of two parts, without a rating map.
#[inline(always)]
fn compute_bisection_gain<L: CompactLabel>(graph: &LevelGraph, labels: &[L], v: usize) -> f32 {
    // `2 * label - 1` maps the parts 0 and 1 to the signs −1 and +1.
    let mut gain_of_part_one = 0;
    graph.for_each_arc(v, |u, weight| {
        gain_of_part_one += i64::from(weight) * (2 * i64::from(labels[u].into()) - 1)
    });
    (gain_of_part_one * (1 - 2 * i64::from(labels[v].into()))) as f32
}

/// Drains the `connections` of a vertex in `own_part`. Returns the other part, among the adjacent ones and
/// `fallback_part`, that maximizes `connection + get_part_bias(part)`, and the cut gain of the move to it.
/// If there is no other part, the returned part is `own_part`.
#[inline(always)]
fn find_best_target(
    connections: &mut DenseRatingMap,
    own_part: u32,
    fallback_part: u32,
    get_part_bias: impl Fn(u32) -> f32 + Copy,
    tie_break_bits: u32,
) -> (u32, f32) {
    const NO_TARGET: i64 = i64::MIN;
    let own_connection = connections.take(own_part);
    // A key packs the rating above the randomized part, so that one integer comparison also breaks ties.
    // Flipping the low 31 bits of a negative float makes the order of the bits that of the values.
    let pack_key = move |part: u32, connection: u32| {
        let rating_bits = (connection as f32 + get_part_bias(part)).to_bits() as i32;
        i64::from(rating_bits ^ (rating_bits >> 31 & i32::MAX)) << 32 | i64::from(part ^ tie_break_bits)
    };
    let fallback_key = if fallback_part == own_part { NO_TARGET } else { pack_key(fallback_part, 0) };
    // The own part and repeated parts are drained with a connection of 0.
    let (best_key, best_connection) =
        connections.drain().fold((fallback_key, 0), move |best, (part, connection)| {
            let key = select_unpredictable(connection > 0, pack_key(part, connection), NO_TARGET);
            select_unpredictable(key > best.0, (key, connection), best)
        });
    let target = if best_key == NO_TARGET { own_part } else { best_key as u32 ^ tie_break_bits };
    (target, best_connection as f32 - own_connection as f32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{make_irregular_graph, make_random_labels, to_level_graph, with_random_weights};

    fn recompute_gain(graph: &LevelGraph, labels: &[u32], v: usize, target: u32) -> f32 {
        let mut moved_labels = labels.to_vec();
        moved_labels[v] = target;
        (graph.compute_cut(labels) - graph.compute_cut(&moved_labels)) as f32
    }

    #[test]
    fn bisection_gains_equal_recomputed_ones() {
        let input = with_random_weights(&make_irregular_graph(60, 300, 0), 1, 9);
        let (graph, labels) = (to_level_graph(&input), make_random_labels(60, 2, 0));
        for v in 0..graph.n() {
            assert_eq!(
                compute_bisection_gain(&graph, &labels, v),
                recompute_gain(&graph, &labels, v, labels[v] ^ 1)
            );
        }
    }

    #[test]
    fn the_best_target_matches_brute_force_for_ratings_of_either_sign() {
        let input = with_random_weights(&make_irregular_graph(60, 300, 0), 1, 9);
        let (graph, labels) = (to_level_graph(&input), make_random_labels(60, 6, 0));
        let get_part_bias = |part: u32| -7.25 * (1 + part) as f32;
        let mut connections = DenseRatingMap::new(6);
        for v in 0..graph.n() {
            let fallback_part = (labels[v] + 1) % 6;
            connections.add_arcs(graph.row(v), |u| labels[u]);
            let (target, gain) =
                find_best_target(&mut connections, labels[v], fallback_part, get_part_bias, v as u32);
            assert_eq!(gain, recompute_gain(&graph, &labels, v, target));
            let adjacent_parts = graph.adjacency.neighbors(v).iter().map(|&u| labels[u as usize]);
            let candidates = adjacent_parts.chain([fallback_part]).filter(|&part| part != labels[v]);
            let ratings =
                candidates.map(|part| recompute_gain(&graph, &labels, v, part) + get_part_bias(part));
            assert_eq!(gain + get_part_bias(target), ratings.fold(f32::NEG_INFINITY, f32::max));
        }
    }
}
