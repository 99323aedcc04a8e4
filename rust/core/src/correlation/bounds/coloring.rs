//! Packs large stars by graph coloring, without storing the pairs between their leaves.
//!
//! A star with `k` leaves and the amount `y` contributes `(k − 1) y` to the bound. The leaves of a
//! [`NeighborhoodChunk`] are colored greedily, and each color class of at least two leaves becomes a star, so
//! the chunk contributes `(leaf_count − color_count) y`. Two leaves get different colors if their pair might
//! lack capacity: if its weight is above `-absent_cost`, or if the amounts of other stars that contain both
//! might exceed `absent_cost − y`. Only the edges have stored capacities, so memory is linear in the edges.
//!
//! Later rounds are a local search: they recolor each chunk with its current leaves and the edges that have
//! capacity, and accept the result unless it is worse. The chunks of a batch are colored in parallel against
//! the same state, and are committed sequentially.
//!
//! `y` starts at the largest *usable capacity* `min(weight, absent_cost)` of an attracting edge. Unless all
//! usable capacities equal `absent_cost`, the rounds then repeat with `y` halved, on the residual capacities.

use std::cmp::Reverse;
use std::iter::once;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::integer_instance::{EdgeIndex, IntegerInstance};
use super::jagged_array::JaggedArray;
use super::neighborhood_chunks::{NeighborhoodChunk, group_into_tasks, split_neighborhoods};
use super::packing::{InequalityKind, Packing};
use crate::runtime::parallel::{self, ScratchPool};
use crate::runtime::random::Seed;
use crate::runtime::{check_interrupt, memory};

/// The halving of the amount ends below this fraction of the mean usable edge capacity.
const MIN_RELATIVE_AMOUNT: f64 = 1.0 / 32.0;
/// The approximate number of batches in a round. More batches mean fewer conflicts but less parallelism.
const BATCHES_PER_ROUND: usize = 48;
const MIN_TASKS_PER_BATCH: usize = 2;
/// A vertex that is a leaf of more stars than this is skipped, because coloring it reads all of them.
const MAX_STARS_PER_LEAF: usize = 128;
/// Scanning this many arcs takes about as long as one binary search for an arc.
const ARCS_PER_BINARY_SEARCH: usize = 16;
/// The color of a vertex that is not colored. The real colors are 1 to 63, so a set of colors is a `u64`
/// mask.
const NO_COLOR: u8 = 0;
const GROUP_ORDER_SEED_STREAM: usize = 0;

#[derive(Clone, Copy)]
struct Star {
    center: u32,
    /// It is 0 for a star that has been replaced but not yet removed.
    amount: i64,
}

/// A range of consecutive star indices.
#[derive(Clone, Copy, Default)]
struct StarRange {
    start: u32,
    len: u32,
}

#[derive(Clone, Copy)]
struct ColoredLeaf {
    color: u8,
    /// The position of the leaf in the adjacency list of the center.
    position: u32,
}

/// The buffers of one thread. Between two chunks, all colors are [`NO_COLOR`] and all masks are 0.
struct ColoringScratch {
    vertex_colors: Vec<u8>,
    /// For each existing star, the mask of the colors that its leaves have in the current coloring.
    star_color_masks: Vec<u64>,
    /// The stars whose mask is not 0, with repetitions.
    marked_stars: Vec<u32>,
}

/// A feasible packing of stars under local search.
struct StarPacking<'a> {
    instance: &'a IntegerInstance<'a>,
    chunks: &'a [NeighborhoodChunk],
    arc_to_edge: Vec<u32>,
    /// The weight of each edge minus the amounts of the stars in which it joins the center to a leaf.
    residual_capacities: Vec<i64>,
    stars: Vec<Star>,
    /// The leaves of each star, as positions in the adjacency list of its center.
    leaf_positions: JaggedArray,
    /// For each vertex, the stars of which it is a leaf, in ascending order.
    stars_by_leaf: Vec<Vec<u32>>,
    /// For each chunk, its stars of the current amount. Stars of larger amounts are final.
    stars_by_chunk: Vec<StarRange>,
}

/// Packs stars with `round_count` rounds for each amount. The first round colors the leaves in descending
/// order of degree, and the others in random order.
pub fn pack_stars_by_coloring(instance: &IntegerInstance, round_count: usize, seed: Seed) -> Packing {
    let EdgeIndex { arc_to_edge, edge_weights } = instance.build_edge_index();
    // The pairs between leaves limit the amount of a star to `absent_cost`.
    let usable_capacities = || {
        edge_weights.iter().map(|&weight| weight.min(instance.absent_cost)).filter(|&capacity| capacity > 0)
    };
    let mut amount = usable_capacities().max().unwrap_or(0);
    let mean_capacity =
        usable_capacities().map(|capacity| capacity as f64).sum::<f64>() / usable_capacities().count() as f64;
    let is_uniform = usable_capacities().all(|capacity| capacity == amount) && instance.absent_cost == amount;
    let chunks = split_neighborhoods(&instance.adjacency);
    let tasks = group_into_tasks(&chunks);
    let mut packing = StarPacking {
        instance,
        chunks: &chunks,
        arc_to_edge,
        residual_capacities: edge_weights,
        stars: Vec::new(),
        leaf_positions: JaggedArray::default(),
        stars_by_leaf: vec![Vec::new(); instance.n()],
        stars_by_chunk: Vec::new(),
    };
    let scratch_pool = ScratchPool::default();
    while amount > 0 && amount as f64 >= MIN_RELATIVE_AMOUNT * mean_capacity {
        packing.stars_by_chunk = parallel::tabulate(chunks.len(), |_| StarRange::default());
        for round in 0..round_count {
            let round_seed = (round > 0).then(|| seed.child(round));
            for batch in tasks.chunks((tasks.len() / BATCHES_PER_ROUND).max(MIN_TASKS_PER_BATCH)) {
                packing.recolor_batch(batch, amount, round_seed, &scratch_pool);
            }
            packing.remove_replaced_stars();
        }
        debug_assert!(packing.to_packing().is_feasible(instance));
        amount = if is_uniform { 0 } else { amount / 2 };
    }
    packing.to_packing()
}

impl StarPacking<'_> {
    fn get_chunk_stars(&self, chunk: usize) -> Range<usize> {
        let StarRange { start, len } = self.stars_by_chunk[chunk];
        start as usize..(start + len) as usize
    }

    /// Sums the right-hand sides `k − 1` of the stars that `chunk` has at the current amount.
    fn compute_chunk_objective(&self, chunk: usize) -> usize {
        self.get_chunk_stars(chunk).map(|star| self.leaf_positions.get(star).len() - 1).sum()
    }

    /// Colors the chunks of `tasks` in parallel, and commits the colorings in chunk order.
    fn recolor_batch(
        &mut self,
        tasks: &[Range<usize>],
        amount: i64,
        round_seed: Option<Seed>,
        scratch_pool: &ScratchPool<ColoringScratch>,
    ) {
        let create_scratch = || ColoringScratch {
            vertex_colors: memory::alloc_zeroed_lazy(self.instance.n()),
            star_color_masks: Vec::new(),
            marked_stars: Vec::new(),
        };
        let colorings = parallel::map_items(tasks, |_, chunks| {
            scratch_pool.with(create_scratch, |scratch| {
                let propose_coloring = |chunk: usize| {
                    let seed = round_seed.map(|seed| seed.child(chunk));
                    Some((chunk, self.color_chunk(chunk, amount, scratch, seed)?))
                };
                chunks.clone().filter_map(propose_coloring).collect::<Vec<_>>()
            })
        });
        let first_batch_star = self.stars.len() as u32;
        for (chunk, leaves) in colorings.into_iter().flatten() {
            self.commit_coloring(chunk, leaves, amount, first_batch_star);
        }
    }

    /// Colors the leaves of `chunk` first-fit, and returns them sorted by color. Returns `None` if their
    /// objective is 0 or below that of the chunk's current stars. Without a `seed`, the order is by
    /// descending degree.
    fn color_chunk(
        &self,
        chunk: usize,
        amount: i64,
        scratch: &mut ColoringScratch,
        seed: Option<Seed>,
    ) -> Option<Vec<ColoredLeaf>> {
        let (adjacency, own_stars) = (&self.instance.adjacency, self.get_chunk_stars(chunk));
        let center = self.chunks[chunk].center as usize;
        let (neighbors, edges) = (adjacency.neighbors(center), &self.arc_to_edge[adjacency.arcs(center)]);
        let mut free_positions: Vec<_> = self.chunks[chunk]
            .positions(neighbors.len())
            .filter(|&position| self.residual_capacities[edges[position as usize] as usize] >= amount)
            .collect();
        // An improvement must merge two groups, each of which is a free leaf or a current star.
        if free_positions.len() + own_stars.len() < 2 {
            return None;
        }
        check_interrupt();
        scratch.star_color_masks.resize(self.stars.len().max(scratch.star_color_masks.len()), 0);
        // The leaves of a current star stay consecutive in the order, as in iterated greedy coloring. They do
        // not conflict with each other, so the star tends to need at most one new color.
        let mut groups: Vec<&[u32]> = own_stars.clone().map(|star| self.leaf_positions.get(star)).collect();
        match seed {
            None => free_positions
                .sort_by_key(|&position| Reverse(adjacency.degree(neighbors[position as usize] as usize))),
            Some(seed) => seed.to_rng().shuffle(&mut free_positions),
        }
        groups.extend(free_positions.chunks(1));
        if let Some(seed) = seed {
            seed.child(GROUP_ORDER_SEED_STREAM).to_rng().shuffle(&mut groups);
        }
        let mut leaves: Vec<ColoredLeaf> = Vec::new();
        for &position in groups.into_iter().flatten() {
            let leaf = neighbors[position as usize];
            // A leaf occurs twice if it is in a current star and its edge still has capacity.
            if scratch.vertex_colors[leaf as usize] != NO_COLOR
                || self.stars_by_leaf[leaf as usize].len() > MAX_STARS_PER_LEAF
            {
                continue;
            }
            let colored_vertices = leaves.iter().map(|leaf| neighbors[leaf.position as usize]);
            let other_stars = || {
                self.stars_by_leaf[leaf as usize]
                    .iter()
                    .filter(|&&star| !own_stars.contains(&(star as usize)))
            };
            let forbidden_colors = 1 << NO_COLOR
                | self.find_edge_conflicts(leaf, colored_vertices, &scratch.vertex_colors)
                | self.find_star_conflicts(other_stars(), amount, &scratch.star_color_masks);
            if forbidden_colors != u64::MAX {
                let color = forbidden_colors.trailing_ones() as u8;
                scratch.vertex_colors[leaf as usize] = color;
                other_stars().for_each(|&star| scratch.star_color_masks[star as usize] |= 1 << color);
                scratch.marked_stars.extend(other_stars());
                leaves.push(ColoredLeaf { color, position });
            }
        }
        leaves
            .iter()
            .for_each(|leaf| scratch.vertex_colors[neighbors[leaf.position as usize] as usize] = NO_COLOR);
        scratch.marked_stars.drain(..).for_each(|star| scratch.star_color_masks[star as usize] = 0);
        leaves.sort_unstable_by_key(|leaf| (leaf.color, leaf.position));
        let objective = leaves.len() - leaves.chunk_by(|a, b| a.color == b.color).count();
        (objective >= self.compute_chunk_objective(chunk).max(1)).then_some(leaves)
    }

    /// Returns the mask of the colors of the neighbors of `leaf` whose edge repels less than an unlisted
    /// pair. It either scans the arcs of `leaf` or searches for each of `colored_vertices`, whichever is
    /// faster.
    #[inline(always)]
    fn find_edge_conflicts(
        &self,
        leaf: u32,
        colored_vertices: impl ExactSizeIterator<Item = u32>,
        vertex_colors: &[u8],
    ) -> u64 {
        let instance = self.instance;
        let get_color_bit = |v: u32| 1_u64 << vertex_colors[v as usize];
        let is_conflict = |weight: i64| weight > -instance.absent_cost;
        if instance.adjacency.degree(leaf as usize) <= ARCS_PER_BINARY_SEARCH * colored_vertices.len() {
            // The multiplication avoids a branch. An uncolored neighbor sets the bit of `NO_COLOR`.
            let arcs = instance.weighted_neighbors(leaf as usize);
            arcs.fold(0, |mask, (v, weight)| mask | (get_color_bit(v) * u64::from(is_conflict(weight))))
        } else {
            let has_conflict = |&v: &u32| {
                instance.find_arc_between(leaf, v).is_some_and(|arc| is_conflict(instance.weights[arc]))
            };
            colored_vertices.filter(has_conflict).fold(0, |mask, v| mask | get_color_bit(v))
        }
    }

    /// Returns the mask of the colors that might overload a pair between the leaf being colored and a colored
    /// leaf. `stars` are the stars of other chunks, or of larger amounts, that contain the leaf being
    /// colored.
    ///
    /// Only those of `stars` that contain a colored leaf load such a pair. If the sum of their amounts and
    /// `amount` exceeds `absent_cost`, the colors of all their leaves are forbidden, and otherwise none.
    fn find_star_conflicts<'s>(
        &self,
        stars: impl Iterator<Item = &'s u32>,
        amount: i64,
        color_masks: &[u64],
    ) -> u64 {
        let (max_load, mask) = stars
            .filter(|&&star| color_masks[star as usize] != 0)
            .map(|&star| (self.stars[star as usize].amount, color_masks[star as usize]))
            .filter(|&(star_amount, _)| star_amount > 0)
            .fold((amount, 0), |(load, mask), (star_amount, star_mask)| {
                (load + star_amount, mask | star_mask)
            });
        if max_load > self.instance.absent_cost { mask } else { 0 }
    }

    /// Replaces the stars of `chunk` by the color classes of `leaves`, unless that lowers its objective.
    ///
    /// The coloring was computed without the stars from `first_batch_star` on. A leaf is therefore dropped if
    /// its edge lacks capacity now, or if one of those stars contains it and an earlier leaf of the same
    /// color.
    fn commit_coloring(
        &mut self,
        chunk: usize,
        mut leaves: Vec<ColoredLeaf>,
        amount: i64,
        first_batch_star: u32,
    ) {
        let (adjacency, old_stars) = (&self.instance.adjacency, self.get_chunk_stars(chunk));
        let center = self.chunks[chunk].center;
        let (neighbors, first_arc) =
            (adjacency.neighbors(center as usize), adjacency.arcs(center as usize).start);
        old_stars.clone().for_each(|star| self.add_residual_capacity(star, amount));
        // This maps each star from `first_batch_star` on to the colors of the kept leaves that it contains.
        let mut color_masks = FxHashMap::<u32, u64>::default();
        leaves.retain(|&ColoredLeaf { color, position }| {
            let batch_stars = || {
                let leaf_stars = &self.stars_by_leaf[neighbors[position as usize] as usize];
                leaf_stars.iter().rev().take_while(|&&star| star >= first_batch_star)
            };
            let edge = self.arc_to_edge[first_arc + position as usize];
            let is_kept = self.residual_capacities[edge as usize] >= amount
                && !batch_stars()
                    .any(|star| color_masks.get(star).is_some_and(|mask| mask >> color & 1 == 1));
            if is_kept {
                batch_stars().for_each(|&star| *color_masks.entry(star).or_default() |= 1 << color);
            }
            is_kept
        });
        let color_classes = || leaves.chunk_by(|a, b| a.color == b.color).filter(|class| class.len() > 1);
        if color_classes().map(|class| class.len() - 1).sum::<usize>() >= self.compute_chunk_objective(chunk)
        {
            old_stars.for_each(|star| self.stars[star].amount = 0);
            self.stars_by_chunk[chunk] =
                StarRange { start: self.stars.len() as u32, len: color_classes().count() as u32 };
            for class in color_classes() {
                let star = self.stars.len() as u32;
                for leaf in class {
                    self.stars_by_leaf[neighbors[leaf.position as usize] as usize].push(star);
                }
                self.leaf_positions.push_iter(class.iter().map(|leaf| leaf.position));
                self.stars.push(Star { center, amount });
            }
        }
        // This reserves capacity for the new stars, or again for the old ones if the coloring was rejected.
        self.get_chunk_stars(chunk).for_each(|star| self.add_residual_capacity(star, -amount));
    }

    /// Adds `change` to the residual capacity of each edge between the center and a leaf of `star`.
    fn add_residual_capacity(&mut self, star: usize, change: i64) {
        let edges = &self.arc_to_edge[self.instance.adjacency.arcs(self.stars[star].center as usize)];
        for &position in self.leaf_positions.get(star) {
            self.residual_capacities[edges[position as usize] as usize] += change;
        }
    }

    /// Removes the stars of amount 0, and renumbers the others in their order.
    fn remove_replaced_stars(&mut self) {
        let (stars, mut kept_count) = (&self.stars, 0);
        let assign_index = |star: &Star| {
            let index = kept_count;
            kept_count += u32::from(star.amount > 0);
            index
        };
        let new_indices: Vec<u32> = stars.iter().map(assign_index).collect();
        parallel::update_each(&mut self.stars_by_leaf, |_, leaf_stars| {
            leaf_stars.retain_mut(|star| {
                let old_index = *star as usize;
                *star = new_indices[old_index];
                stars[old_index].amount > 0
            })
        });
        parallel::update_each(&mut self.stars_by_chunk, |_, range| {
            range.start = if range.len > 0 { new_indices[range.start as usize] } else { 0 }
        });
        self.leaf_positions.retain(|star| stars[star].amount > 0);
        self.stars.retain(|star| star.amount > 0);
    }

    fn to_packing(&self) -> Packing {
        let mut star_vertices = JaggedArray::default();
        for (star, positions) in self.stars.iter().zip(self.leaf_positions.iter()) {
            let neighbors = self.instance.adjacency.neighbors(star.center as usize);
            let leaves = positions.iter().map(|&position| neighbors[position as usize]);
            star_vertices.push_iter(once(star.center).chain(leaves));
        }
        Packing::new(
            InequalityKind::Star,
            star_vertices.iter().zip(self.stars.iter().map(|star| star.amount)),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{
        SIGNED_WITH_ABSENT_COST, UNSIGNED, compute_optimum, make_small_instances,
    };
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_irregular_graph, with_random_weights,
    };

    #[test]
    fn the_packing_is_feasible_and_at_most_the_optimum() {
        for (graph, costs) in make_small_instances() {
            let instance = IntegerInstance::new(&graph, costs, None).unwrap();
            let packing = pack_stars_by_coloring(&instance, 3, Seed::new(1));
            assert!(packing.is_feasible(&instance));
            assert!(packing.total <= compute_optimum(&instance));
        }
    }

    #[test]
    fn parallel_batches_are_feasible_and_the_same_on_any_thread_count() {
        let irregular = make_irregular_graph(1_000, 5_000, 1);
        let signed = with_random_weights(&irregular, -3, 5);
        let hubs_with_equal_neighbors =
            build_graph(406, (0..6).flat_map(|hub| (6..406).map(move |v| (hub, v))));
        for (graph, costs) in
            [(irregular, UNSIGNED), (signed, SIGNED_WITH_ABSENT_COST), (hubs_with_equal_neighbors, UNSIGNED)]
        {
            let instance = IntegerInstance::new(&graph, costs, None).unwrap();
            let packing =
                assert_same_on_any_thread_count(|| pack_stars_by_coloring(&instance, 3, Seed::new(1)));
            assert!(packing.total > 0 && packing.is_feasible(&instance));
        }
    }

    #[test]
    fn local_search_improves_on_the_first_round() {
        let graph = make_irregular_graph(300, 3_000, 1);
        let instance = IntegerInstance::new(&graph, UNSIGNED, None).unwrap();
        let compute_total = |round_count| pack_stars_by_coloring(&instance, round_count, Seed::new(1)).total;
        assert!(compute_total(8) > compute_total(1));
    }
}
