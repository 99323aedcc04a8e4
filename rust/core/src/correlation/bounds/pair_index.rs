//! Maps vertex pairs to consecutive indices, which are the variables of the covering LP.
//!
//! The edges come first, in the order of [`EdgeIndex`]. An unlisted pair gets an index when an inequality
//! first uses it. A lookup reads an `n × n` matrix if the instance is small or dense. Otherwise it searches
//! an adjacency list and then a hash map.

use rustc_hash::FxHashMap;

use super::integer_instance::{EdgeIndex, IntegerInstance};
use super::packing::InequalityKind;

/// Up to this vertex count, memory for all pairs is affordable: the matrix takes at most 4 MiB.
pub const MAX_SMALL_VERTEX_COUNT: usize = 1024;
/// At most `BASE_PAIR_LIMIT + PAIR_LIMIT_PER_ARC * arc_count` pairs get an index, so memory stays linear. An
/// index is never released, even if no stored inequality uses its pair.
const BASE_PAIR_LIMIT: usize = 1 << 20;
const PAIR_LIMIT_PER_ARC: usize = 4;
/// The result of a lookup for an unlisted pair that has no index.
const UNASSIGNED: u32 = u32::MAX;

/// An instance with the indices of its pairs.
pub struct PairIndex<'a> {
    pub instance: IntegerInstance<'a>,
    pub arc_to_pair: Vec<u32>,
    /// The signed weight of each pair. Its absolute value is the capacity.
    pub pair_weights: Vec<i64>,
    /// The index of each pair in row-major order, or empty.
    matrix: Vec<u32>,
    /// Without a matrix, the indices of unlisted pairs, keyed by their vertices in ascending order.
    unlisted_pairs: FxHashMap<[u32; 2], u32>,
}

impl<'a> PairIndex<'a> {
    pub fn new(instance: IntegerInstance<'a>) -> Self {
        let uses_matrix = instance.n() <= MAX_SMALL_VERTEX_COUNT || instance.is_dense();
        Self::with_representation(instance, uses_matrix)
    }

    fn with_representation(instance: IntegerInstance<'a>, uses_matrix: bool) -> Self {
        let (adjacency, n) = (&instance.adjacency, instance.n());
        let EdgeIndex { arc_to_edge: arc_to_pair, edge_weights: pair_weights } = instance.build_edge_index();
        let mut matrix = vec![UNASSIGNED; if uses_matrix { n * n } else { 0 }];
        for (v, row) in matrix.chunks_mut(n.max(1)).enumerate() {
            adjacency.arcs(v).for_each(|arc| row[adjacency.targets[arc] as usize] = arc_to_pair[arc]);
        }
        Self { instance, arc_to_pair, pair_weights, matrix, unlisted_pairs: FxHashMap::default() }
    }

    /// Returns the number of pairs that have an index.
    pub fn pair_count(&self) -> usize {
        self.pair_weights.len()
    }

    pub fn has_matrix(&self) -> bool {
        !self.matrix.is_empty()
    }

    #[inline(always)]
    fn find_pair(&self, u: u32, v: u32) -> u32 {
        if self.has_matrix() {
            return self.matrix[u as usize * self.instance.n() + v as usize];
        }
        let listed_pair = self.instance.find_arc_between(u, v).map(|arc| self.arc_to_pair[arc]);
        listed_pair.or_else(|| self.unlisted_pairs.get(&[u.min(v), u.max(v)]).copied()).unwrap_or(UNASSIGNED)
    }

    /// Returns the entry of `values` for the pair of `u` and `v` if that pair repels, and infinity otherwise.
    /// A repelling pair without an index has the value 0.
    #[inline(always)]
    pub fn get_repelling_value(&self, u: u32, v: u32, values: &[f32]) -> f32 {
        match self.find_pair(u, v) {
            UNASSIGNED if self.instance.absent_cost > 0 => 0.0,
            pair if pair != UNASSIGNED && self.pair_weights[pair as usize] < 0 => values[pair as usize],
            _ => f32::INFINITY,
        }
    }

    /// Iterates over the neighbor and the pair index of each attracting arc of `v`.
    #[inline(always)]
    pub fn attracting_neighbors(&self, v: usize) -> impl Iterator<Item = (u32, u32)> {
        let arcs =
            self.instance.weighted_neighbors(v).zip(&self.arc_to_pair[self.instance.adjacency.arcs(v)]);
        arcs.filter(|((_, weight), _)| *weight > 0).map(|((u, _), &pair)| (u, pair))
    }

    /// Overwrites `pairs` with the pair indices of the inequality on `vertices`, and assigns missing indices.
    /// Returns `false`, with `pairs` unusable, if the pair limit prevents an assignment.
    pub fn assign_pairs(&mut self, kind: InequalityKind, vertices: &[u32], pairs: &mut Vec<u32>) -> bool {
        let pair_limit =
            (PAIR_LIMIT_PER_ARC * self.arc_to_pair.len() + BASE_PAIR_LIMIT).min(UNASSIGNED as usize);
        pairs.clear();
        kind.for_each_pair(vertices, |u, v| {
            let mut pair = self.find_pair(u, v);
            if pair == UNASSIGNED && self.pair_count() < pair_limit {
                pair = self.pair_count() as u32;
                self.pair_weights.push(-self.instance.absent_cost);
                if self.has_matrix() {
                    let (u, v, n) = (u as usize, v as usize, self.instance.n());
                    (self.matrix[u * n + v], self.matrix[v * n + u]) = (pair, pair);
                } else {
                    self.unlisted_pairs.insert([u.min(v), u.max(v)], pair);
                }
            }
            pairs.push(pair);
        });
        !pairs.contains(&UNASSIGNED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{SIGNED_WITH_ABSENT_COST, get_pair_weight};
    use crate::runtime::random::Seed;
    use crate::testing::{make_irregular_graph, with_random_weights};

    #[test]
    fn the_matrix_and_the_hash_map_agree() {
        let graph = with_random_weights(&make_irregular_graph(40, 150, 1), -3, 5);
        let instance = IntegerInstance::new(&graph, SIGNED_WITH_ABSENT_COST, None).unwrap();
        let [mut dense, mut hashed] =
            [true, false].map(|uses_matrix| PairIndex::with_representation(instance.clone(), uses_matrix));
        assert!(dense.has_matrix() && !hashed.has_matrix());
        let (mut vertices, mut rng) = ((0..40).collect::<Vec<u32>>(), Seed::new(1).to_rng());
        let (mut dense_pairs, mut hashed_pairs) = (Vec::new(), Vec::new());
        for kind in [InequalityKind::Star, InequalityKind::Cycle].repeat(15) {
            rng.shuffle(&mut vertices);
            assert!(dense.assign_pairs(kind, &vertices[..5], &mut dense_pairs));
            assert!(hashed.assign_pairs(kind, &vertices[..5], &mut hashed_pairs));
            assert_eq!(dense_pairs, hashed_pairs);
        }
        assert!(dense.pair_count() > graph.m());
        assert_eq!(dense.pair_weights, hashed.pair_weights);
        for (u, v) in (0..40).flat_map(|u| (0..40).map(move |v| (u, v))) {
            let pair = dense.find_pair(u, v);
            assert_eq!(pair, hashed.find_pair(u, v));
            assert!(
                pair == UNASSIGNED || dense.pair_weights[pair as usize] == get_pair_weight(&instance, u, v)
            );
        }
    }
}
