//! Two-way FM refinement (Fiduccia and Mattheyses, 1982) and greedy graph growing, which share their state.
//!
//! A pass repeatedly moves the unlocked boundary vertex with the highest gain, even if that gain is negative,
//! and locks it. It then rolls back to the state with the lowest (overload, cut). A pass takes O(n) time to
//! find the boundary, and a move takes O(degree · log n).
//!
//! With several constraints, each side has one queue for each constraint, which holds the vertices in which
//! that constraint is dominant. The top of some queue is then likely to reduce the overload (Karypis and Kumar,
//! 1998). The fixed part of a vertex is interpreted as a side, 0 or 1.

use super::bounds::BisectionBounds;
use crate::collections::AddressableHeap;
use crate::multilevel::LevelGraph;
use crate::runtime::check_interrupt;
use crate::runtime::random::Rng;

/// Refinement ends after this many passes, or after the first that finds no improvement.
const MAX_PASSES: usize = 4;
/// A pass ends after `boundary_size / 2` consecutive moves without improvement, but at least this many.
const MIN_NON_IMPROVING_MOVES: usize = 8;
/// The upper limit of that number, which bounds the moves that are rolled back on a long boundary.
const MAX_NON_IMPROVING_MOVES: usize = 50;

/// The ranks of a candidate move. A higher rank takes precedence over any gain.
const RANK_OVERLOADS_TARGET: u8 = 0;
const RANK_FITS: u8 = 1;
const RANK_REDUCES_OVERLOAD: u8 = 2;

/// A two-way partition and its cost.
pub struct Bisection {
    /// The side, 0 or 1, of each vertex.
    pub sides: Vec<u8>,
    /// See [`TwoWayFm::compute_overload_bits`].
    overload_bits: u64,
    cut: i64,
}

impl Bisection {
    /// Returns a key that orders bisections by overload and then by cut. Lower is better.
    pub fn cost(&self) -> (u64, i64) {
        (self.overload_bits, self.cut)
    }
}

/// The state of the search, whose buffers are reused from call to call. `SINGLE_CONSTRAINT` removes the loops
/// over constraints at compile time.
#[derive(Default)]
pub struct TwoWayFm<const SINGLE_CONSTRAINT: bool> {
    sides: Vec<u8>,
    /// The reduction of the cut if the vertex moves: its external minus its internal edge weight.
    gains: Vec<i64>,
    /// The negated weighted degree. The gain exceeds it exactly if the vertex is on the boundary.
    min_gains: Vec<i64>,
    is_locked: Vec<bool>,
    /// The weight of each side, indexed by constraint and side.
    side_weights: Vec<[i64; 2]>,
    cut: i64,
    /// Max-heaps of unlocked vertices by gain, indexed by dominant constraint and side.
    queues: Vec<[AddressableHeap; 2]>,
    /// The dominant constraint of each vertex. It is empty if `SINGLE_CONSTRAINT`.
    dominant_constraints: Vec<u32>,
    /// The vertices that the current pass has moved, in order.
    moves: Vec<u32>,
}

impl<const SINGLE_CONSTRAINT: bool> TwoWayFm<SINGLE_CONSTRAINT> {
    /// Grows side 0 to its target weights, always by the adjacent vertex with the highest gain, and refines the
    /// result. Growth starts from the vertices that are fixed to side 0, or else from a random vertex.
    pub fn grow_bisection(
        &mut self,
        graph: &LevelGraph,
        bounds: &BisectionBounds,
        rng: &mut Rng,
    ) -> Bisection {
        self.initialize(graph, vec![1; graph.n()]);
        self.reset_pass(graph);
        (0..graph.n()).filter(|&v| graph.fixed_part(v) == 0).for_each(|v| self.move_vertex::<true>(graph, v));
        let first_start = rng.next_below(graph.n());
        // Whenever no adjacent vertex is available, growth restarts from the next useful vertex in this order.
        let mut start_vertices = (first_start..graph.n()).chain(0..first_start);
        loop {
            let get_deficit = |constraint: usize| {
                let bounds = &bounds.by_constraint[constraint];
                (bounds.target_weights[0] - self.side_weights[constraint][0]) as f64 * bounds.scale
            };
            let growable_constraints = (0..self.constraint_count()).filter(|&constraint| {
                get_deficit(constraint) > 0.0 && self.queues[constraint][1].peek().is_some()
            });
            let next_vertex = match growable_constraints
                .max_by(|&a, &b| get_deficit(a).total_cmp(&get_deficit(b)))
            {
                Some(constraint) => self.queues[constraint][1].pop().map(|v| v as usize),
                None if (0..self.constraint_count()).all(|constraint| get_deficit(constraint) <= 0.0) => None,
                None => start_vertices.find(|&v| {
                    !self.is_locked[v]
                        && get_deficit(Self::get_queue_index(&self.dominant_constraints, v)) > 0.0
                }),
            };
            let Some(v) = next_vertex else { break };
            self.is_locked[v] = true;
            if self.fits_other_side(graph, bounds, v) {
                self.move_vertex::<true>(graph, v);
            }
        }
        self.run_passes(graph, bounds)
    }

    /// Refines `sides`. The [`Bisection::cost`] of the result is no higher than that of `sides`.
    pub fn refine_bisection(
        &mut self,
        graph: &LevelGraph,
        sides: Vec<u8>,
        bounds: &BisectionBounds,
    ) -> Bisection {
        self.initialize(graph, sides);
        self.run_passes(graph, bounds)
    }

    #[inline(always)]
    fn constraint_count(&self) -> usize {
        if SINGLE_CONSTRAINT { 1 } else { self.side_weights.len() }
    }

    #[inline(always)]
    fn get_vertex_weight(graph: &LevelGraph, v: usize, constraint: usize) -> i64 {
        if SINGLE_CONSTRAINT { graph.vertex_weight(v) } else { graph.constraint_weight(v, constraint) }
    }

    /// Returns the first index of `v`'s queue in `queues`. It takes no `self`, so that other fields can be borrowed.
    #[inline(always)]
    fn get_queue_index(dominant_constraints: &[u32], v: usize) -> usize {
        if SINGLE_CONSTRAINT { 0 } else { dominant_constraints[v] as usize }
    }

    /// Computes the gains, the side weights and the cut of `sides`.
    fn initialize(&mut self, graph: &LevelGraph, sides: Vec<u8>) {
        check_interrupt();
        self.gains.clear();
        self.min_gains.clear();
        self.dominant_constraints.clear();
        if !SINGLE_CONSTRAINT {
            self.dominant_constraints
                .extend((0..graph.n()).map(|v| graph.find_dominant_constraint(v) as u32));
        }
        self.side_weights.clear();
        self.side_weights.resize(graph.constraint_count(), [0, 0]);
        self.cut = 0;
        for (v, &side) in sides.iter().enumerate() {
            let (mut weighted_degree, mut external_weight) = (0, 0);
            graph.for_each_arc(v, |u, weight| {
                weighted_degree += i64::from(weight);
                external_weight += i64::from(weight * u32::from(sides[u] ^ side));
            });
            self.gains.push(2 * external_weight - weighted_degree);
            self.min_gains.push(-weighted_degree);
            for (constraint, weights) in self.side_weights.iter_mut().enumerate() {
                weights[usize::from(side)] += Self::get_vertex_weight(graph, v, constraint);
            }
            // Each cut edge is counted once, at its end on side 1.
            self.cut += external_weight * i64::from(side);
        }
        self.sides = sides;
    }

    /// Empties the queues and the move list, and unlocks all free vertices.
    fn reset_pass(&mut self, graph: &LevelGraph) {
        self.queues.resize_with(graph.constraint_count(), Default::default);
        self.queues.iter_mut().flatten().for_each(|queue| queue.reset(graph.n()));
        self.is_locked.clear();
        self.is_locked.extend((0..graph.n()).map(|v| !graph.is_free(v)));
        self.moves.clear();
    }

    /// Returns the bits of [`BisectionBounds::compute_overload`]. Non-negative floats are ordered like their bits.
    #[inline(always)]
    fn compute_overload_bits(&self, bounds: &BisectionBounds) -> u64 {
        bounds.compute_overload(self.side_weights[..self.constraint_count()].iter().copied()).to_bits()
    }

    /// Returns the residual capacity of the side that `v` would move to. It is negative if that side is overloaded.
    #[inline(always)]
    fn get_target_capacity(&self, bounds: &BisectionBounds, v: usize, constraint: usize) -> i64 {
        let other_side = usize::from(self.sides[v] == 0);
        bounds.by_constraint[constraint].max_weights[other_side] - self.side_weights[constraint][other_side]
    }

    /// Returns whether moving `v` adds no overload to the other side.
    #[inline(always)]
    fn fits_other_side(&self, graph: &LevelGraph, bounds: &BisectionBounds, v: usize) -> bool {
        (0..self.constraint_count()).all(|constraint| {
            Self::get_vertex_weight(graph, v, constraint)
                <= self.get_target_capacity(bounds, v, constraint).max(0)
        })
    }

    fn run_passes(&mut self, graph: &LevelGraph, bounds: &BisectionBounds) -> Bisection {
        for _ in 0..MAX_PASSES {
            if !self.run_pass(graph, bounds) {
                break;
            }
        }
        debug_assert!(self.matches_recomputed_state(graph));
        let overload_bits = self.compute_overload_bits(bounds);
        Bisection { sides: std::mem::take(&mut self.sides), overload_bits, cut: self.cut }
    }

    /// Returns whether the tracked gains, side weights and cut equal those that are computed from `sides`.
    fn matches_recomputed_state(&self, graph: &LevelGraph) -> bool {
        let mut expected = Self::default();
        expected.initialize(graph, self.sides.clone());
        self.gains == expected.gains && self.side_weights == expected.side_weights && self.cut == expected.cut
    }

    /// Runs one pass, and returns whether it lowered the cost.
    fn run_pass(&mut self, graph: &LevelGraph, bounds: &BisectionBounds) -> bool {
        check_interrupt();
        self.reset_pass(graph);
        let is_overloaded = [0, 1].map(|side| {
            let mut constraints = bounds.by_constraint.iter().zip(&self.side_weights);
            constraints.any(|(bounds, weights)| weights[side] > bounds.max_weights[side])
        });
        let mut boundary_size = 0;
        for v in 0..graph.n() {
            let (side, is_boundary) = (usize::from(self.sides[v]), self.gains[v] > self.min_gains[v]);
            boundary_size += usize::from(is_boundary);
            // Isolated vertices and the interior of an overloaded side are queued too, as they can restore balance.
            if (is_boundary || is_overloaded[side] || self.min_gains[v] == 0) && !self.is_locked[v] {
                self.queues[Self::get_queue_index(&self.dominant_constraints, v)][side]
                    .set(v as u32, self.gains[v]);
            }
        }
        let non_improving_limit = (boundary_size / 2).clamp(MIN_NON_IMPROVING_MOVES, MAX_NON_IMPROVING_MOVES);
        let (mut best_cost, mut best_move_count) = ((self.compute_overload_bits(bounds), self.cut), 0);
        while self.moves.len() < best_move_count + non_improving_limit {
            let Some((constraint, side)) = self.select_queue(graph, bounds) else { break };
            let Some(v) = self.queues[constraint][side].pop() else { break };
            self.is_locked[v as usize] = true;
            self.move_vertex::<true>(graph, v as usize);
            self.moves.push(v);
            let cost = (self.compute_overload_bits(bounds), self.cut);
            if cost < best_cost {
                (best_cost, best_move_count) = (cost, self.moves.len());
            }
        }
        for index in best_move_count..self.moves.len() {
            self.move_vertex::<false>(graph, self.moves[index] as usize);
        }
        best_move_count > 0
    }

    /// Returns the constraint and the side of the queue whose top vertex moves next. The top vertices are compared
    /// by rank, then by gain unless they overload the target side, and then by the residual capacity of that side.
    /// A queue is skipped if its target side is already overloaded in the queue's constraint.
    #[inline(always)]
    fn select_queue(&self, graph: &LevelGraph, bounds: &BisectionBounds) -> Option<(usize, usize)> {
        let overload_bits = if SINGLE_CONSTRAINT { 0 } else { self.compute_overload_bits(bounds) };
        let mut best = None;
        for (constraint, side) in
            (0..self.constraint_count()).flat_map(|constraint| [(constraint, 0), (constraint, 1)])
        {
            let Some(v) = self.queues[constraint][side].peek().map(|v| v as usize) else { continue };
            let capacity = self.get_target_capacity(bounds, v, constraint);
            if capacity < 0 {
                continue;
            }
            let weights_after_move = self.side_weights.iter().enumerate().map(|(constraint, weights)| {
                // The factor is 1 for a move from side 0, and -1 for a move from side 1.
                let moved_weight = Self::get_vertex_weight(graph, v, constraint) * (1 - 2 * side as i64);
                [weights[0] - moved_weight, weights[1] + moved_weight]
            });
            let reduces_overload = !SINGLE_CONSTRAINT
                && overload_bits > 0
                && bounds.compute_overload(weights_after_move).to_bits() < overload_bits;
            let rank = if reduces_overload {
                RANK_REDUCES_OVERLOAD
            } else if self.fits_other_side(graph, bounds, v) {
                RANK_FITS
            } else {
                RANK_OVERLOADS_TARGET
            };
            let gain = if rank == RANK_OVERLOADS_TARGET { 0 } else { self.gains[v] };
            let capacity_key = if SINGLE_CONSTRAINT {
                capacity as u64
            } else {
                (capacity as f64 * bounds.by_constraint[constraint].scale).to_bits()
            };
            best = best.max(Some((rank, gain, capacity_key, (constraint, side))));
        }
        best.map(|(.., queue)| queue)
    }

    /// Moves `v` to the other side. With `UPDATE_QUEUES`, its unlocked neighbors are queued with their new gains.
    /// A side is masked with `& 1` where it is an index, which lets the compiler drop the bounds check.
    #[inline(always)]
    fn move_vertex<const UPDATE_QUEUES: bool>(&mut self, graph: &LevelGraph, v: usize) {
        let from = self.sides[v];
        self.sides[v] = from ^ 1;
        let constraint_count = self.constraint_count();
        for (constraint, weights) in self.side_weights[..constraint_count].iter_mut().enumerate() {
            weights[usize::from(from & 1)] -= Self::get_vertex_weight(graph, v, constraint);
            weights[usize::from(!from & 1)] += Self::get_vertex_weight(graph, v, constraint);
        }
        self.cut -= self.gains[v];
        self.gains[v] = -self.gains[v];
        let (sides, gains, is_locked) = (&self.sides[..], &mut self.gains[..], &self.is_locked[..]);
        graph.for_each_arc(v, |u, weight| {
            // The factor is 2 for a neighbor on the side that `v` left, and -2 for one on the side that it joined.
            gains[u] += i64::from(weight) * (2 - 4 * i64::from(sides[u] ^ from));
            if UPDATE_QUEUES && !is_locked[u] {
                self.queues[Self::get_queue_index(&self.dominant_constraints, u)][usize::from(sides[u] & 1)]
                    .set(u as u32, gains[u]);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::partition::constraints::fixtures::{
        fix_vertices, make_constraints, set_random_vertex_weights,
    };
    use crate::runtime::random::Seed;
    use crate::testing::{
        make_grid, make_irregular_graph, make_random_labels, to_level_graph, with_random_weights,
    };

    fn make_bounds(graph: &LevelGraph) -> BisectionBounds {
        BisectionBounds::new(graph, &make_constraints(graph, 2, 0.05), [&[0], &[1]])
    }

    fn compute_cut(graph: &LevelGraph, sides: &[u8]) -> i64 {
        graph.compute_cut(&sides.iter().map(|&side| side.into()).collect::<Vec<_>>())
    }

    fn compute_cost(graph: &LevelGraph, bounds: &BisectionBounds, sides: &[u8]) -> (u64, i64) {
        let sum_weights = |constraint: usize| {
            let mut weights = [0; 2];
            (0..graph.n())
                .for_each(|v| weights[usize::from(sides[v])] += graph.constraint_weight(v, constraint));
            weights
        };
        let overload = bounds.compute_overload((0..graph.constraint_count()).map(sum_weights));
        (overload.to_bits(), compute_cut(graph, sides))
    }

    fn check_refinement<const SINGLE_CONSTRAINT: bool>(constraint_count: usize) {
        let mut fm = TwoWayFm::<SINGLE_CONSTRAINT>::default();
        for seed in 0..20 {
            let input = with_random_weights(&make_irregular_graph(60, 150, seed), 1, 9);
            let mut graph = to_level_graph(&input);
            set_random_vertex_weights(&mut graph, constraint_count, 5, seed);
            let labels = make_random_labels(graph.n(), 2, seed);
            fix_vertices(&mut graph, &labels, 7);
            let (bounds, sides) =
                (make_bounds(&graph), Vec::from_iter(labels.iter().map(|&label| label as u8)));

            let refined = fm.refine_bisection(&graph, sides.clone(), &bounds);
            assert!(refined.cost() < compute_cost(&graph, &bounds, &sides));
            let refined_again = fm.refine_bisection(&graph, refined.sides.clone(), &bounds);
            assert!(refined_again.cost() <= refined.cost());
            let grown = fm.grow_bisection(&graph, &bounds, &mut Seed::new(seed).to_rng());
            for v in 0..graph.n() {
                let mut sides_after_move = grown.sides.clone();
                sides_after_move[v] ^= 1;
                assert_eq!(fm.gains[v], grown.cut - compute_cut(&graph, &sides_after_move));
            }
            for bisection in [refined, refined_again, grown] {
                assert_eq!(bisection.cost(), compute_cost(&graph, &bounds, &bisection.sides));
                assert!((0..graph.n()).all(|v| graph.is_free(v) || bisection.sides[v] == sides[v]));
            }
        }
    }

    #[test]
    fn refinement_tracks_gains_and_never_raises_the_cost() {
        check_refinement::<true>(1);
        check_refinement::<false>(3);
    }

    #[test]
    fn growing_bisects_a_grid_within_the_bounds() {
        let grid = make_grid(12);
        let graph = to_level_graph(&grid);
        for seed in 0..10 {
            let mut rng = Seed::new(seed).to_rng();
            let bisection =
                TwoWayFm::<true>::default().grow_bisection(&graph, &make_bounds(&graph), &mut rng);
            assert_eq!(bisection.overload_bits, 0);
            assert!(bisection.cut <= 24, "the cut is {}, and the optimum is 12", bisection.cut);
        }
    }
}
