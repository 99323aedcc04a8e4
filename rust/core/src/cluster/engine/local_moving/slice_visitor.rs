//! The propose phase of one slice: each of its active vertices rates the adjacent clusters and chooses a move.
//!
//! For a vertex v of weight a, whose edges into the cluster C have the total weight connection(C),
//!
//! ```text
//! score(C) = connection(C) − resolution × a × weight(C \ {v}),   score(new empty cluster) = 0,
//! gain     = score(best other cluster) − score(current cluster).
//! ```
//!
//! Another cluster is a candidate only if its score exceeds `thresholds.min_score` and the constraints allow
//! the move. The vertex moves if `slack = gain − gain_tolerance + temperature × noise` is positive, where the
//! noise is exponentially distributed. The resolution is `thresholds.scaled_resolution`.
//!
//! A slice is visited in ascending order of IDs. If edge weights increase along a path, each vertex would join
//! the next one, which would then leave for the one after it, and all would end as singletons. So a singleton
//! that has just been joined is skipped in this visit, and such a path becomes a sequence of pairs.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::activation::{ACTIVE, ACTIVE_MARGIN, INTERIOR, compute_counter};
use super::conflicts::{Conflict, ConflictCheck, RunningFilter, get_gain_sign};
use super::shared_clustering::{RequestData, SharedClustering};
use super::task_buffers::TaskBuffers;
use crate::collections::RatingMap;
use crate::graph::WeightedGraph;
use crate::local_moving::{Move, MoveLog, SliceView};
use crate::runtime::memory::prefetch;
use crate::runtime::random::ExponentialRng;

/// This many low bits of a score are randomized to break ties.
const TIE_BREAK_BITS: u32 = u8::BITS;
/// A gain must exceed this fraction of the terms that it is computed from, so that rounding never moves a vertex.
const RELATIVE_GAIN_TOLERANCE: f64 = 1e-11;
/// During a visit, this counter marks an active singleton that is skipped because it has been joined.
const JOINED: u8 = 1;

/// The parameters of one sweep.
#[derive(Clone, Copy)]
pub struct VisitParams {
    /// The temperature of a vertex is this value × its total positive connection / √degree.
    pub relative_temperature: f32,
    /// Whether the next sweep visits the same vertices, so that the counters need no update.
    pub keeps_counters: bool,
    /// Whether only singletons move. It applies to the first sweep from singletons.
    pub moves_only_singletons: bool,
    pub conflict_check: ConflictCheck,
}

/// The best move of a vertex.
struct BestMove {
    /// `None` stands for a new empty cluster.
    target: Option<u32>,
    gain: f64,
    /// An upper bound on the rounding error of `gain`.
    gain_tolerance: f64,
    /// The connection to the current cluster, or 0 if that is negative.
    internal_connection: i64,
    /// The sum of the positive connections to other clusters.
    external_connection: i64,
}

/// A move that has passed the acceptance test.
struct CandidateMove {
    proposal: Move,
    /// The move is rejected if its gain decreases by this much or more.
    slack: f64,
    /// Whether the task applies the move at once, without a request.
    is_direct: bool,
}

/// The clustering as one task sees it.
#[derive(Clone, Copy)]
pub struct SliceVisitor<'a> {
    pub clustering: SharedClustering<'a>,
    pub view: SliceView,
    pub running: &'a RunningFilter,
}

impl SliceVisitor<'_> {
    /// Visits `buffers.active_vertices`. `counters` are the activation counters of the vertices of the view.
    pub fn visit_vertices<R: RatingMap<i64>>(
        self,
        counters: &mut [u8],
        buffers: &mut TaskBuffers,
        log: &mut MoveLog<RequestData>,
        connections: &mut R,
        params: VisitParams,
        rng: &mut ExponentialRng,
    ) {
        let visit = if self.clustering.reads_copies {
            Self::visit_specialized::<true, R>
        } else {
            Self::visit_specialized::<false, R>
        };
        visit(self, counters, buffers, log, connections, params, rng);
    }

    fn visit_specialized<const READS_COPY: bool, R: RatingMap<i64>>(
        self,
        counters: &mut [u8],
        buffers: &mut TaskBuffers,
        log: &mut MoveLog<RequestData>,
        connections: &mut R,
        params: VisitParams,
        rng: &mut ExponentialRng,
    ) {
        let SharedClustering { graph, labels, cluster_weights, thresholds, community_ids, .. } =
            self.clustering;
        let (start, end) = (self.view.vertices().start, self.view.vertices().end);
        let active = std::mem::take(&mut buffers.active_vertices);
        let (first_active, last_active) = (active[0], active[active.len() - 1]);
        let prefetches_rows =
            (last_active - first_active) as usize > 2 * active.len() && !buffers.prefetcher.is_enabled();
        // A new cluster takes the next label of the slice that is not in use.
        let mut candidate_labels = (first_active..end as u32).chain(start as u32..first_active);
        for (index, &vertex) in active.iter().enumerate() {
            if let Some(batch) =
                buffers.prefetcher.begin_batch(index..active.len(), |index| (active[index], true))
            {
                let neighbors =
                    graph.expand_prefetcher(batch).prefetch_entries(community_ids.unwrap_or_default());
                neighbors.map_ids(labels, |label| label.load(Relaxed)).prefetch_entries(cluster_weights);
            } else if prefetches_rows {
                graph.prefetch_ahead(&active[index..], |&v| v);
            }
            let v = vertex as usize;
            let is_skipped =
                params.moves_only_singletons && self.cluster_weight(vertex) != graph.null_model_weights[v];
            if is_skipped || counters[v - start] == JOINED {
                counters[v - start] = ACTIVE;
                continue;
            }

            // Rate the clusters. The sentinel label excludes the loop of `v` from its connections.
            let (label, vertex_weight) = (&labels[self.view.copy_index(v)], graph.null_model_weights[v]);
            let from = label.load(Relaxed);
            label.store(self.sentinel_label(), Relaxed);
            let (noise, penalty_rate) =
                (rng.sample(), thresholds.scaled_resolution * f64::from(vertex_weight));
            let arc_count = self.accumulate_connections::<READS_COPY, R>(v, connections);
            label.store(from, Relaxed);
            let BestMove { target, gain, gain_tolerance, internal_connection, external_connection } =
                self.find_best_move::<READS_COPY, R>(
                    v,
                    from,
                    penalty_rate,
                    connections,
                    rng.tie_break_bits(),
                );

            // Apply the acceptance test, and decide when to visit the vertex again.
            let (total_connection, degree) =
                ((internal_connection + external_connection) as f64, arc_count.max(1) as u32 as f32);
            let temperature = if params.relative_temperature > 0.0 {
                total_connection * f64::from(params.relative_temperature / degree.sqrt())
            } else {
                0.0
            };
            let slack = gain - gain_tolerance + temperature * f64::from(noise);
            if !params.keeps_counters {
                let margin = gain.abs() - ACTIVE_MARGIN * temperature;
                let counter = compute_counter(degree, (margin / total_connection) as f32);
                let counter = if external_connection == 0 && slack <= 0.0 { INTERIOR } else { counter };
                counters[v - start] = if margin < 0.0 { ACTIVE } else { counter };
            }
            // With communities no new cluster is opened: a pending request to its reused label could come from
            // another community.
            if slack <= 0.0
                || (target.is_none()
                    && (self.cluster_weight(from) == vertex_weight || community_ids.is_some()))
            {
                continue;
            }
            let Some(to) = target.or_else(|| candidate_labels.find(|&label| self.cluster_weight(label) == 0))
            else {
                continue;
            };

            // Check the move against those of the neighbors.
            let is_direct =
                self.view.contains(to as usize) && (READS_COPY || !self.view.has_copy() || target.is_none());
            let mut candidate = CandidateMove { proposal: Move { vertex, from, to }, slack, is_direct };
            let conflict_start = buffers.conflicts.len();
            let may_commit = match params.conflict_check {
                ConflictCheck::None => true,
                ConflictCheck::Representative => self.record_representative_conflict(&candidate, buffers),
                ConflictCheck::Neighbors => self.record_neighbor_conflicts::<READS_COPY>(
                    &mut candidate,
                    connections.drained_keys(arc_count),
                    buffers,
                ),
            };
            if !may_commit {
                buffers.conflicts.truncate(conflict_start);
                counters[v - start] = ACTIVE;
                continue;
            }
            if params.conflict_check != ConflictCheck::None {
                self.clustering.proposals.record_move(candidate.proposal, candidate.is_direct);
            }
            if (vertex < to) & (to <= last_active)
                && self.is_singleton(to)
                && counters[to as usize - start] == ACTIVE
            {
                counters[to as usize - start] = JOINED;
            }
            buffers.estimated_gain += gain;
            self.apply_or_request_move(candidate, conflict_start, buffers, log);
            if !params.keeps_counters {
                buffers.record_affected_neighbors(
                    graph.adjacency.neighbors(v),
                    connections.drained_keys(arc_count),
                    to,
                );
            }
        }
        buffers.active_vertices = active;
    }

    /// The conflicts of the move are `buffers.conflicts[conflict_start..]`.
    #[inline(always)]
    fn apply_or_request_move(
        self,
        candidate: CandidateMove,
        conflict_start: usize,
        buffers: &mut TaskBuffers,
        log: &mut MoveLog<RequestData>,
    ) {
        let CandidateMove { proposal, slack, is_direct } = candidate;
        let (v, from, to) = (proposal.vertex as usize, proposal.from as usize, proposal.to as usize);
        let label = &self.clustering.labels[self.view.copy_index(v)];
        if !is_direct {
            label.store(self.sentinel_label(), Relaxed);
            let (conflict_start, conflict_end) = (conflict_start as u32, buffers.conflicts.len() as u32);
            let target_weight = self.cluster_weight(proposal.to);
            return log.record_request(
                proposal,
                RequestData { target_weight, slack, conflict_start, conflict_end },
            );
        }
        buffers.conflicts.truncate(conflict_start);
        label.store(proposal.to, Relaxed);
        self.clustering.add_vertex(v, self.view.copy_index(to));
        if self.view.contains(from) {
            self.clustering.remove_vertex(v, self.view.copy_index(from));
            log.record_internal_move();
        } else {
            log.record_departure(proposal);
        }
    }

    /// Like [`Self::record_neighbor_conflicts`], for the representative of the target alone. The conflict has
    /// the maximum weight, so a move of the representative cancels any gain.
    #[inline(always)]
    fn record_representative_conflict(self, candidate: &CandidateMove, buffers: &mut TaskBuffers) -> bool {
        let Move { vertex, to: representative, .. } = candidate.proposal;
        if (representative < vertex)
            & self.running.may_contain(representative as usize)
            & !candidate.is_direct
        {
            // The request is certain to fail. Without it the vertex stays visible, and the next one can join it.
            if self.view.contains(representative as usize)
                && self.clustering.proposals.get_move(representative).is_some()
            {
                return false;
            }
            buffers.conflicts.push(Conflict {
                neighbor: representative,
                source: representative,
                weight: f64::MAX,
            });
        }
        true
    }

    /// Appends the conflicts of a move to `buffers.conflicts`, and turns the move into a request if it depends
    /// on an undecided one. Returns `false` if the earlier requests of this slice already cancel its gain.
    /// `neighbor_labels` are the labels that the rating read along the arcs of the vertex.
    #[inline(never)]
    fn record_neighbor_conflicts<const READS_COPY: bool>(
        &self,
        candidate: &mut CandidateMove,
        neighbor_labels: &[u32],
        buffers: &mut TaskBuffers,
    ) -> bool {
        let (SharedClustering { graph, labels, proposals, .. }, proposal) =
            (self.clustering, candidate.proposal);
        // With the copy, the gain reflects all earlier moves of this slice but requests, which have the sentinel label.
        let reflects_own_moves = READS_COPY
            && !neighbor_labels.iter().fold(false, |any, &label| any | (label == self.sentinel_label()));
        let (v, mut own_correction) = (proposal.vertex as usize, 0.0);
        let bound = if reflects_own_moves { self.view.vertices().start } else { v };
        if !graph.may_have_neighbor_below(v, bound) {
            return true;
        }
        if buffers.arc_buffer.len() < neighbor_labels.len() {
            buffers.arc_buffer.resize(2 * neighbor_labels.len(), (0, 0));
        }
        for &(neighbor, weight) in self.running.select_arcs(graph, v, bound, &mut buffers.arc_buffer) {
            let is_own = self.view.contains(neighbor as usize);
            if READS_COPY && is_own && self.read_entry::<true>(labels, neighbor) != self.sentinel_label() {
                continue;
            }
            let source = labels[neighbor as usize].load(Relaxed);
            let conflict = Conflict { neighbor, source, weight: weight as f64 };
            buffers.conflicts.push(conflict);
            if !is_own {
                candidate.is_direct = false;
                continue;
            }
            if READS_COPY {
                // The rating skipped this arc. The correction assumes that it saw the neighbor in `source`.
                candidate.slack += conflict.weight * get_gain_sign(proposal, source);
            }
            // An earlier request to the same target must be decided first.
            candidate.is_direct &=
                proposals.get_move(neighbor).is_none_or(|(target, _)| target != proposal.to);
            own_correction += proposals.compute_correction(proposal, &conflict, true);
        }
        candidate.slack + own_correction > 0.0
    }

    /// Sums the weights of the arcs of `v` by cluster, and returns the number of arcs. Arcs to a vertex of
    /// another community or with the sentinel label do not count toward any cluster.
    #[inline(always)]
    fn accumulate_connections<const READS_COPY: bool, R: RatingMap<i64>>(
        self,
        v: usize,
        connections: &mut R,
    ) -> usize {
        let (SharedClustering { graph, labels, community_ids, .. }, sentinel_label) =
            (self.clustering, self.sentinel_label());
        let get_label = move |u: usize| self.read_entry::<READS_COPY>(labels, u as u32);
        match community_ids {
            None => graph.accumulate_ratings(v, connections, get_label, move |u| prefetch(labels, u)),
            Some(ids) => {
                let own_id = ids[v];
                let get_key =
                    move |u: usize| select_unpredictable(ids[u] == own_id, get_label(u), sentinel_label);
                graph.accumulate_ratings(v, connections, get_key, move |u| {
                    prefetch(labels, u);
                    prefetch(ids, u)
                });
            }
        }
        // The map stores one key for each arc, in arc order. Its length is therefore the arc count, and
        // `drained_keys` gives the label of each neighbor.
        connections.take(sentinel_label);
        connections.len()
    }

    /// Drains `connections`. `penalty_rate` is resolution × the weight of `v`, and `salt` breaks ties.
    #[inline(always)]
    fn find_best_move<const READS_COPY: bool, R: RatingMap<i64>>(
        self,
        v: usize,
        from: u32,
        penalty_rate: f64,
        connections: &mut R,
        salt: u32,
    ) -> BestMove {
        let SharedClustering { graph, cluster_weights, cluster_loads, thresholds, .. } = self.clustering;
        let internal_connection = connections.take(from);
        // Positive floats are ordered as their bit patterns are, and only a positive score beats an empty cluster.
        let compute_key = move |cluster: u32, connection: i64| {
            // Without a positive connection the score cannot be positive, so a cached weight is read instead.
            let read_cluster = select_unpredictable(connection > 0, cluster, from);
            let weight = self.read_entry::<READS_COPY>(cluster_weights, read_cluster);
            (connection as f64 - penalty_rate * f64::from(weight)).to_bits() as i64
                ^ i64::from((cluster ^ salt) as u8)
        };
        // The pair is (key, cluster). Its initial key stays above `min_score` under any tie-break bits.
        let mut best = (thresholds.min_score.to_bits() as i64 + (1 << TIE_BREAK_BITS), from);
        let mut external_connection = 0;
        let current_penalty =
            penalty_rate * f64::from(self.cluster_weight(from).wrapping_sub(graph.null_model_weights[v]));
        if cluster_loads.is_empty() {
            for (cluster, connection) in connections.drain() {
                let key = compute_key(cluster, connection);
                best = select_unpredictable(key > best.0, (key, cluster), best);
                external_connection += connection.max(0);
            }
        } else {
            for (cluster, connection) in connections.drain() {
                let key = compute_key(cluster, connection);
                if key > best.0 && self.clustering.can_join(v, self.view.resolve_index(cluster as usize)) {
                    best = (key, cluster);
                }
                external_connection += connection.max(0);
            }
        }
        let (best_key, best_cluster) = best;
        let target = Some(best_cluster).filter(|&cluster| cluster != from);
        let score = f64::from_bits(select_unpredictable(target.is_some(), best_key as u64, 0));
        BestMove {
            target,
            gain: score - (internal_connection as f64 - current_penalty),
            gain_tolerance: RELATIVE_GAIN_TOLERANCE
                * ((internal_connection.abs() + external_connection) as f64 + current_penalty),
            internal_connection: internal_connection.max(0),
            external_connection,
        }
    }

    /// Reads the entry of a vertex or cluster. Without `READS_COPY` it reads the shared entry, which is current
    /// in a sequential sweep, and is from the start of the sub-round in a parallel one.
    #[inline(always)]
    fn read_entry<const READS_COPY: bool>(self, array: &[AtomicU32], id: u32) -> u32 {
        array[if READS_COPY { self.view.resolve_index(id as usize) } else { id as usize }].load(Relaxed)
    }

    #[inline(always)]
    fn cluster_weight(self, cluster: u32) -> u32 {
        self.read_entry::<true>(self.clustering.cluster_weights, cluster)
    }

    /// Whether `v` is the only member of the cluster that is labeled with its ID.
    #[inline(always)]
    fn is_singleton(self, v: u32) -> bool {
        let label = self.read_entry::<true>(self.clustering.labels, v);
        (label == v) & (self.cluster_weight(v) == self.clustering.graph.null_model_weights[v as usize])
    }

    /// A label that no cluster has, and whose connection is discarded.
    #[inline(always)]
    fn sentinel_label(self) -> u32 {
        self.clustering.graph.n() as u32
    }
}
