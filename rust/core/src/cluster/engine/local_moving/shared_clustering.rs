//! The clustering that the tasks of local moving share, and the test that commits their requests.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};

use super::activation::{ACTIVE, decrement_counter};
use super::conflicts::{ConflictCheck, ProposalTable};
use super::task_buffers::TaskBuffers;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::cluster::engine::thresholds::MoveThresholds;
use crate::local_moving::{CommitRule, Move, MoveRequest};

/// What the commit test needs to update the gain of a requested move.
#[derive(Clone, Copy, Default)]
pub struct RequestData {
    /// The weight of the target in the requesting task's view, at the time of the request.
    pub target_weight: u32,
    /// The move is rejected if its gain has decreased by this much or more.
    pub slack: f64,
    /// The range of the move's conflicts in [`TaskBuffers::conflicts`].
    pub conflict_start: u32,
    pub conflict_end: u32,
}

#[derive(Clone, Copy)]
pub struct SharedClustering<'a> {
    pub graph: &'a ClusteringGraph<'a>,
    pub labels: &'a [AtomicU32],
    /// The sum of the null-model weights of each cluster.
    pub cluster_weights: &'a [AtomicU32],
    /// The sum of the constraint loads of each cluster. It is empty if the graph has no constraints.
    pub cluster_loads: &'a [AtomicU32],
    pub proposals: ProposalTable<'a>,
    pub thresholds: MoveThresholds,
    /// Whether a task rates clusters by the private copy of its slice. If not, it saves the index translation
    /// for each arc, and in a parallel sweep every move into a non-empty cluster is a request. A sequential
    /// sweep has no copy and makes no requests.
    pub reads_copies: bool,
    /// Vertices with different IDs never share a cluster.
    pub community_ids: Option<&'a [u32]>,
}

impl SharedClustering<'_> {
    /// Calls `update(cluster_sum, vertex_value)` for the weight and for the load. In this and the following
    /// methods, `cluster_index` is a label or the index of its copy.
    #[inline(always)]
    fn update_cluster(self, v: usize, cluster_index: usize, update: impl Fn(&AtomicU32, u32)) {
        update(&self.cluster_weights[cluster_index], self.graph.null_model_weights[v]);
        if let Some(constraints) = &self.graph.constraints {
            update(&self.cluster_loads[cluster_index], constraints.vertex_loads[v]);
        }
    }

    /// Whether the constraints let `v` join the cluster.
    #[inline(always)]
    pub fn can_join(self, v: usize, cluster_index: usize) -> bool {
        let constraints = self.graph.constraints.as_ref();
        constraints.is_none_or(|constraints| {
            constraints.can_join(v, self.cluster_loads[cluster_index].load(Relaxed))
        })
    }

    /// Adds `v` to a cluster that no other task modifies.
    #[inline(always)]
    pub fn add_vertex(self, v: usize, cluster_index: usize) {
        self.update_cluster(v, cluster_index, |sum, value| {
            sum.store(sum.load(Relaxed).wrapping_add(value), Relaxed)
        });
    }

    /// Subtracts `v` from a cluster that no other task modifies.
    #[inline(always)]
    pub fn remove_vertex(self, v: usize, cluster_index: usize) {
        self.update_cluster(v, cluster_index, |sum, value| {
            sum.store(sum.load(Relaxed).wrapping_sub(value), Relaxed)
        });
    }
}

/// Accepts a request if its corrected slack (gain − tolerance + temperature × noise) is positive, its target
/// has not become empty, and the constraints hold. It also updates the activation counters.
pub struct SlackCommitRule<'a> {
    pub clustering: SharedClustering<'a>,
    pub conflict_check: ConflictCheck,
    /// The running slice of each block.
    pub running: &'a [Range<usize>],
    pub counters: &'a [AtomicU8],
}

impl CommitRule<RequestData, TaskBuffers> for SlackCommitRule<'_> {
    #[inline(always)]
    fn try_commit_move(&self, request: &MoveRequest<RequestData>, requester: &TaskBuffers) -> bool {
        let (clustering, MoveRequest { proposal, data: rated, .. }) = (self.clustering, *request);
        let (v, to) = (proposal.vertex as usize, proposal.to as usize);
        let target_weight = clustering.cluster_weights[to].load(Relaxed);
        let weight_increase = f64::from(target_weight) - f64::from(rated.target_weight);
        let penalty_rate =
            clustering.thresholds.scaled_resolution * f64::from(clustering.graph.null_model_weights[v]);
        let mut slack = rated.slack - penalty_rate * weight_increase;
        for conflict in &requester.conflicts[rated.conflict_start as usize..rated.conflict_end as usize] {
            slack += clustering.proposals.compute_correction(proposal, conflict, false);
        }
        // A target that has become empty has lost its connection, unless the vertex asked for an empty one.
        let is_target_valid = (target_weight > 0) | (rated.target_weight == 0);
        let is_accepted = is_target_valid & (slack > 0.0) && clustering.can_join(v, to);
        if is_accepted {
            clustering.add_vertex(v, to);
            if self.conflict_check == ConflictCheck::Neighbors {
                clustering.proposals.record_move(proposal, true);
            }
        }
        is_accepted
    }

    #[inline(always)]
    fn remove_from_source(&self, Move { vertex, from, .. }: Move) {
        self.clustering
            .update_cluster(vertex as usize, from as usize, |sum, value| _ = sum.fetch_sub(value, Relaxed));
    }

    #[inline(always)]
    fn handle_rejection(&self, vertex: u32) {
        self.counters[vertex as usize].store(ACTIVE, Relaxed);
    }

    fn finish_block(&self, block: usize, buffers: &TaskBuffers) {
        if self.conflict_check != ConflictCheck::None {
            self.clustering.proposals.clear(self.running[block].clone());
        }
        // Decrements commute with each other and with `handle_rejection`, because `ACTIVE` is absorbing.
        let decrement = |counter| (counter != ACTIVE).then(|| decrement_counter(counter));
        let counters = self.counters;
        for &u in buffers.affected_vertices() {
            _ = counters[u as usize].fetch_update(Relaxed, Relaxed, decrement);
        }
    }
}
