//! A compact copy of one subproblem of a band.
//!
//! The vertices of the subproblem are its members. All other vertices of a part are merged into one terminal,
//! which never moves. Vertices and parts have local indices: the members come first, then the terminals in
//! the order of the local parts.

use super::shares::PartShare;
use crate::graph::WeightedGraph;
use crate::multilevel::LevelGraph;
use crate::partition::partitioned_graph::{MoveBatch, VertexMove};
use crate::partition::refinement::annealing::balance_penalty::{BalancePenalty, PartLoad};
use crate::partition::refinement::annealing::band::Band;
use crate::partition::refinement::annealing::scaling::{
    compute_constraint_weight_factor, compute_vertex_weight_factor, get_penalty_factor,
};

/// The local index of a part that the subgraph does not contain.
const NO_LOCAL_PART: u32 = u32::MAX;

/// The input from which the subgraphs of one round are loaded.
pub struct SubgraphSource<'a> {
    pub graph: &'a LevelGraph<'a>,
    pub labels: &'a [u32],
    pub k: usize,
    pub band: &'a Band<'a>,
    /// The limit on the root mean square of the edge weights in the noise scale of a vertex.
    pub noise_weight_limit: f32,
    /// In repartitioning, a member has an arc to the terminal of its previous part, whose weight is this
    /// value times the member's weight.
    pub migration_penalty: f32,
}

/// A member or a terminal. It fills half a cache line.
///
/// The connection of a vertex to a part is the weight of its edges to that part, and its rating for the part
/// is that connection minus the estimated balance penalty. The connections are valid after the first scan.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub struct LocalVertex {
    pub part: u32,
    /// The other part with the best rating at the last scan, or `part` if there is none.
    pub target: u32,
    pub own_connection: f32,
    pub target_connection: f32,
    /// An upper bound on the rating of any third part, at the marginal penalties of the last scan. It is
    /// infinite before the first scan.
    pub second_best_bound: f32,
    /// The normalized vertex weight.
    pub weight: f32,
    /// The factor by which the temperature is multiplied for this vertex.
    pub noise_scale: f32,
    /// The index of its first arc. Its arcs end at the `first_arc` of the next vertex.
    pub first_arc: u32,
}

/// An arc from a member to a member or a terminal.
#[derive(Clone, Copy, Default)]
pub struct LocalArc {
    pub head: u32,
    pub weight: f32,
}

/// One subproblem and its annealing state. [`Self::load`] reuses the buffers for another.
#[derive(Default)]
pub struct LocalSubgraph {
    pub(super) vertices: Vec<LocalVertex>,
    pub(super) member_count: usize,
    /// The arcs of the members, followed by unused entries.
    pub(super) arcs: Vec<LocalArc>,
    /// The local part of each vertex when it was loaded.
    pub(super) initial_parts: Vec<u32>,
    /// The loads of the local parts.
    pub(super) penalty: BalancePenalty,
    /// The mean noise scale of a member divided by the square of its mean weight, times the graph's penalty
    /// factor. Penalty coefficients are multiples of this value.
    pub(super) penalty_unit: f32,
    pub(super) constraint_count: usize,
    /// With several constraints, a row of normalized weights for each member. Otherwise it is empty.
    pub(super) constraint_weights: Vec<f32>,
    /// A buffer with a connection for each part, which is all zero between uses.
    pub(super) connections: Vec<f32>,
    /// A buffer for the parts to whose terminals one member has arcs.
    terminal_parts: Vec<u32>,
    local_to_global_part: Vec<u32>,
    /// The inverse of `local_to_global_part`, with [`NO_LOCAL_PART`] for the other parts.
    global_to_local_part: Vec<u32>,
}

impl LocalSubgraph {
    pub fn new(requires_adjacent_target: bool) -> Self {
        Self { penalty: BalancePenalty::new(requires_adjacent_target), ..Self::default() }
    }

    /// Replaces the contents by `subproblem` of the band, which has the capacity `shares`.
    pub fn load(&mut self, source: &SubgraphSource, subproblem: usize, shares: &[PartShare]) {
        let members = source.band.subproblem_vertices(subproblem);
        self.member_count = members.len();
        self.constraint_count = source.graph.constraint_count();
        self.load_parts(source, shares);
        self.constraint_weights.clear();
        if let Some(weights) = &source.graph.constraints.weights {
            let row_len = self.constraint_count;
            let get_row = |&v: &u32| &weights.normalized_values[v as usize * row_len..][..row_len];
            self.constraint_weights.extend(members.iter().flat_map(get_row));
        }
        let arc_count = self.load_members(source, subproblem);
        let create_terminal =
            |part| LocalVertex { part, target: part, first_arc: arc_count as u32, ..LocalVertex::default() };
        self.vertices.extend((0..self.local_to_global_part.len() as u32).map(create_terminal));
        self.initial_parts.clear();
        self.initial_parts.extend(self.vertices.iter().map(|vertex| vertex.part));
    }

    /// Makes the parts of `shares` the local parts. They include the part of every member.
    fn load_parts(&mut self, source: &SubgraphSource, shares: &[PartShare]) {
        for part in self.local_to_global_part.drain(..) {
            self.global_to_local_part[part as usize] = NO_LOCAL_PART;
        }
        self.global_to_local_part.resize(source.k, NO_LOCAL_PART);
        self.connections.resize(source.k, 0.0);
        // A branch-free append writes one entry past the last distinct part.
        self.terminal_parts.resize(source.k + 1, 0);
        self.penalty.loads.clear();
        for part_shares in shares.chunks(self.constraint_count) {
            let part = part_shares[0].weight_index / self.constraint_count as u32;
            self.global_to_local_part[part as usize] = self.local_to_global_part.len() as u32;
            self.local_to_global_part.push(part);
            for (constraint, entry) in part_shares.iter().enumerate() {
                let factor = compute_constraint_weight_factor(source.graph, constraint);
                self.penalty.loads.push(PartLoad::from_share(entry.share, factor));
            }
        }
    }

    /// Copies the members and their arcs, adds the parts that they are adjacent to, and sets `penalty_unit`.
    /// Returns the number of arcs.
    fn load_members(&mut self, source: &SubgraphSource, subproblem: usize) -> usize {
        let &SubgraphSource { graph, labels, band, noise_weight_limit, migration_penalty, .. } = source;
        let (members, positions) = (band.subproblem_vertices(subproblem), band.positions());
        let first_position = band.subproblem_ranges()[subproblem].start as u32 + 1;
        let weight_factor = compute_vertex_weight_factor(graph);
        let (mut arc_count, mut total_noise_scale, mut total_weight) = (0, 0.0, 0.0);
        self.vertices.clear();
        for (index, &v) in members.iter().enumerate() {
            graph.prefetch_ahead(&members[index..], |&v| v);
            let (v, first_arc) = (v as usize, arc_count);
            let degree = graph.adjacency.degree(v);
            // The two extra entries are for the migration arc and for a branch-free write.
            let required_len = arc_count + degree + 2;
            if self.arcs.len() < required_len {
                self.arcs.resize(2 * required_len, LocalArc::default());
            }
            let (arcs, connections, terminal_parts) =
                (&mut self.arcs[..], &mut self.connections[..], &mut self.terminal_parts[..]);
            let (mut terminal_count, mut squared_weight_sum) = (0, 0.0);
            // This loop is branch-free. It writes to the end of both lists and advances a length only to keep
            // the entry, and it zeroes the bits of a weight that must not be added.
            graph.for_each_arc(v, |u, weight| {
                // The subtraction wraps for a vertex before the subproblem or outside the band.
                let (head, weight) = (positions[u].wrapping_sub(first_position), weight as f32);
                let is_member = (head as usize) < members.len();
                arcs[arc_count] = LocalArc { head, weight };
                arc_count += usize::from(is_member);
                let connection = &mut connections[labels[u] as usize];
                terminal_parts[terminal_count] = labels[u];
                terminal_count += usize::from(!is_member & (connection.to_bits() == 0));
                *connection += f32::from_bits(weight.to_bits() * u32::from(!is_member));
                squared_weight_sum += weight * weight;
            });
            if let Some(previous_parts) = &graph.constraints.previous_parts {
                let connection = &mut connections[previous_parts[v] as usize];
                terminal_parts[terminal_count] = previous_parts[v];
                terminal_count += usize::from(connection.to_bits() == 0);
                *connection += migration_penalty * graph.vertex_weight(v) as f32;
            }
            for &part in &terminal_parts[..terminal_count] {
                let local_part = &mut self.global_to_local_part[part as usize];
                if *local_part == NO_LOCAL_PART {
                    *local_part = self.local_to_global_part.len() as u32;
                    self.local_to_global_part.push(part);
                    let load_count = self.local_to_global_part.len() * self.constraint_count;
                    self.penalty.loads.resize(load_count, PartLoad::WITHOUT_SHARE);
                }
                let weight = std::mem::take(&mut connections[part as usize]);
                arcs[arc_count] = LocalArc { head: members.len() as u32 + *local_part, weight };
                arc_count += 1;
            }
            let part = self.global_to_local_part[labels[v] as usize];
            let weight = graph.vertex_weight(v) as f32 * weight_factor;
            let noise_scale =
                f32::min(squared_weight_sum, degree as f32 * noise_weight_limit * noise_weight_limit).sqrt();
            self.vertices.push(LocalVertex {
                part,
                target: part,
                second_best_bound: f32::INFINITY,
                weight,
                noise_scale,
                first_arc: first_arc as u32,
                ..LocalVertex::default()
            });
            total_noise_scale += noise_scale;
            total_weight += weight;
        }
        self.penalty_unit = if total_weight > 0.0 {
            get_penalty_factor(graph) * total_noise_scale.max(1.0) * members.len() as f32
                / (total_weight * total_weight)
        } else {
            0.0
        };
        arc_count
    }

    /// Returns the arcs of the member `v`.
    #[inline(always)]
    pub(super) fn get_arcs(&self, v: usize) -> &[LocalArc] {
        &self.arcs[self.vertices[v].first_arc as usize..self.vertices[v + 1].first_arc as usize]
    }

    /// Returns the moves since [`Self::load`], in the indices of the whole graph.
    pub fn collect_moves(&self, source: &SubgraphSource, subproblem: usize) -> MoveBatch {
        let mut local_deltas = vec![0; self.local_to_global_part.len() * self.constraint_count];
        let mut moves = Vec::new();
        let members = source.band.subproblem_vertices(subproblem);
        for ((&vertex, member), &initial_part) in members.iter().zip(&self.vertices).zip(&self.initial_parts)
        {
            if member.part != initial_part {
                moves.push(VertexMove { vertex, target: self.local_to_global_part[member.part as usize] });
                source.graph.move_vertex_weights(
                    vertex as usize,
                    &mut local_deltas,
                    [initial_part, member.part],
                );
            }
        }
        let row_len = self.constraint_count as u32;
        let weight_indices =
            self.local_to_global_part.iter().flat_map(|&part| part * row_len..(part + 1) * row_len);
        MoveBatch { moves, weight_deltas: weight_indices.zip(local_deltas).collect() }
    }
}

/// Returns the normalized weights of the member `v`: its row of [`LocalSubgraph::constraint_weights`], or
/// `vertex_weight` alone if there is a single constraint. `SINGLE_CONSTRAINT` makes the length a constant.
#[inline(always)]
pub fn get_member_weights<'a, const SINGLE_CONSTRAINT: bool>(
    constraint_weights: &'a [f32],
    constraint_count: usize,
    v: usize,
    vertex_weight: &'a f32,
) -> &'a [f32] {
    if SINGLE_CONSTRAINT || constraint_count == 1 {
        std::slice::from_ref(vertex_weight)
    } else {
        &constraint_weights[v * constraint_count..][..constraint_count]
    }
}
