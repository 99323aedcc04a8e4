//! Conflicts between adjacent vertices that move in the same sub-round.
//!
//! A vertex rates its move as if its neighbors stayed. If a neighbor u, across an edge of weight w, moves too,
//! the gain of the move of v from cluster A to cluster B changes by the *correction*
//!
//! ```text
//! w × (sign(target of u) − sign(source of u)),   where sign(C) = [C = B] − [C = A].
//! ```
//!
//! Without a check, two vertices can join each other's cluster in every sweep and never meet. So the moves of a
//! sub-round are serialized by vertex ID: v records its smaller neighbors that may move in the sub-round, and
//! its move is committed only if the corrected gain is positive. A neighbor that joins B is committed earlier
//! by the same task, so its correction is exact. For any other neighbor, v assumes the worse outcome.
//!
//! # Why a sub-round makes progress under any numbering
//!
//! The smallest vertex that proposes a move has no correction, so it is rejected only if a committed move has
//! changed its target. Hence a sub-round with a proposal commits a move. The committed moves cannot cancel
//! each other either:
//!
//! - With [`ConflictCheck::Neighbors`], the correction is symmetric in u and v and is applied to the larger of
//!   the two, and the null-model term uses the weight of the target at the commit. So the objective increases
//!   by at least the sum of the corrected gains, which are positive, minus resolution × weight(u) × weight(v)
//!   for each pair that leaves the same cluster. That remainder can shrink a cluster too much, but a move
//!   back into it is checked again. At resolution 0, every sub-round strictly improves the objective.
//! - With [`ConflictCheck::Representative`], a vertex leaves the cluster that is labeled with its ID, and loses
//!   its target only if the representative of the target leaves. A cycle of such moves contains one whose
//!   target has a smaller representative, and that one is rejected. So every chain of committed moves ends in
//!   a cluster that keeps a member, and the last move of the chain is a merge.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::cluster::engine::graph::ClusteringGraph;
use crate::local_moving::Move;

/// The filter has at least this many buckets for each slice, which bounds its false positives.
const BUCKETS_PER_SLICE: usize = 16;
/// The bit of a [`ProposalTable`] entry that marks a committed move.
const COMMITTED_BIT: u32 = 1 << 31;

/// The concurrent moves against which a move is checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictCheck {
    /// Checks nothing. It is for sequential sweeps, and for annealing sweeps, which accept losses anyway and
    /// are followed by sweeps at temperature 0.
    None,
    /// Checks in O(1) time the move of the target's *representative*, the vertex whose ID is its label. That
    /// suffices in the first sweep from singletons, in which nearly every vertex moves.
    Representative,
    /// Checks the moves of all neighbors, in O(degree) time for each vertex that moves.
    Neighbors,
}

/// Returns sign(`cluster`): the gain of `proposal` for each unit of edge weight to a member of `cluster`.
#[inline(always)]
pub fn get_gain_sign(proposal: Move, cluster: u32) -> f64 {
    f64::from(i32::from(cluster == proposal.to) - i32::from(cluster == proposal.from))
}

/// An edge from a vertex that moves to a smaller neighbor that may move in the same sub-round.
#[derive(Clone, Copy)]
pub struct Conflict {
    pub neighbor: u32,
    /// The cluster of `neighbor` at the start of the sub-round.
    pub source: u32,
    pub weight: f64,
}

/// A conservative membership test for the slices that run in one sub-round.
#[derive(Default)]
pub struct RunningFilter {
    /// Whether each bucket of 2^`shift` consecutive vertices overlaps a running slice.
    is_running: Vec<bool>,
    shift: u32,
}

impl RunningFilter {
    /// Creates the filter for the `running` slices, out of `slice_count` slices with `n` vertices in total.
    pub fn new(running: &[Range<usize>], slice_count: usize, n: usize) -> Self {
        let shift = (n / (BUCKETS_PER_SLICE * slice_count)).max(1).ilog2();
        let mut is_running = vec![false; (n >> shift) + 1];
        for slice in running.iter().filter(|slice| !slice.is_empty()) {
            is_running[slice.start >> shift..=(slice.end - 1) >> shift].fill(true);
        }
        Self { is_running, shift }
    }

    /// Returns `true` for every running vertex, and for a few others.
    #[inline(always)]
    pub fn may_contain(&self, v: usize) -> bool {
        self.is_running[v >> self.shift]
    }

    /// Returns (neighbor, weight) for each arc from `v` to a running vertex below `bound`, as a prefix of
    /// `buffer`. About one arc in 16 is kept, so the loop avoids a branch.
    #[inline(always)]
    pub fn select_arcs<'b>(
        &self,
        graph: &ClusteringGraph,
        v: usize,
        bound: usize,
        buffer: &'b mut [(u32, i64)],
    ) -> &'b [(u32, i64)] {
        let (is_running, shift, mut count) = (&self.is_running[..], self.shift, 0);
        graph.for_each_rated_arc(v, |u, weight| {
            buffer[count] = (u as u32, weight);
            count += usize::from((u < bound) & is_running[u >> shift]);
        });
        &buffer[..count]
    }
}

/// The move that each vertex proposes in this sub-round. An entry is 0 without a move, and otherwise the
/// target plus 1, with [`COMMITTED_BIT`] once the move is committed.
#[derive(Clone, Copy)]
pub struct ProposalTable<'a>(pub &'a [AtomicU32]);

impl ProposalTable<'_> {
    #[inline(always)]
    pub fn record_move(self, proposal: Move, is_committed: bool) {
        let entry = proposal.to + 1 + COMMITTED_BIT * u32::from(is_committed);
        self.0[proposal.vertex as usize].store(entry, Relaxed);
    }

    /// Returns the target that `vertex` proposes, and whether that move is committed.
    #[inline(always)]
    pub fn get_move(self, vertex: u32) -> Option<(u32, bool)> {
        let entry = self.0[vertex as usize].load(Relaxed);
        Some(((entry & !COMMITTED_BIT).checked_sub(1)?, entry & COMMITTED_BIT != 0))
    }

    pub fn clear(self, vertices: Range<usize>) {
        self.0[vertices].iter().for_each(|entry| entry.store(0, Relaxed));
    }

    /// Returns a lower bound on what the move of `conflict.neighbor` adds to the gain of `proposal`. With
    /// `assume_committed`, a move to the same target counts as committed.
    ///
    /// Only the task that owns a cluster commits moves into it. A committed bit that decides the result has
    /// therefore been set by the calling task, and the timing of other tasks has no effect.
    #[inline(always)]
    pub fn compute_correction(self, proposal: Move, conflict: &Conflict, assume_committed: bool) -> f64 {
        let Some((target, is_committed)) = self.get_move(conflict.neighbor) else { return 0.0 };
        let change =
            conflict.weight * (get_gain_sign(proposal, target) - get_gain_sign(proposal, conflict.source));
        if target != proposal.to {
            change.min(0.0)
        } else if assume_committed || is_committed {
            change
        } else {
            0.0
        }
    }
}
