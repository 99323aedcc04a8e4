//! The interface between the memetic algorithm and an objective.

use crate::graph::Adjacency;
use crate::runtime::random::Seed;

/// [`compute_cut_distance`] reads the arcs of about this many vertices.
const DISTANCE_SAMPLE_SIZE: usize = 8192;

/// The operators of the memetic algorithm for one instance. Each is a deterministic function of its arguments.
pub trait EvolutionaryOperators: Sync {
    /// A complete solution.
    type Individual: Send + Sync;
    /// A smaller cost is better.
    type Cost: Ord + Copy + Send + Sync;

    /// Creates an individual from scratch. `variant_index` is its position in the population, by which an
    /// implementation can vary its configuration.
    fn create_individual(&self, variant_index: usize, seed: Seed) -> Self::Individual;
    /// Creates an offspring that starts from `better` and can adopt regions of `other`.
    fn combine(&self, better: &Self::Individual, other: &Self::Individual, seed: Seed) -> Self::Individual;
    fn mutate(&self, parent: &Self::Individual, seed: Seed) -> Self::Individual;
    /// Whether to run a (1+λ) strategy, which keeps one individual and [merges](Self::merge) all mutants into it.
    fn is_single_individual(&self) -> bool {
        false
    }
    /// Combines two individuals without randomness, for the (1+λ) strategy. An implementation can replace this
    /// by a cheaper operator that takes the better of the two in each region.
    fn merge(&self, base: &Self::Individual, other: &Self::Individual) -> Self::Individual {
        self.combine(base, other, Seed::new(0))
    }
    fn compute_cost(&self, individual: &Self::Individual) -> Self::Cost;
    /// Whether no individual can have a smaller cost, which ends a search with a budget.
    fn is_optimal(&self, cost: Self::Cost) -> bool;
    /// Measures the difference between two individuals. It is 0 for equal ones.
    fn compute_distance(&self, a: &Self::Individual, b: &Self::Individual) -> u64;
}

/// Counts the arcs that exactly one of two labelings cuts, at an evenly spaced sample of the vertices. Vertices
/// for which `may_differ` is false are skipped.
pub fn compute_cut_distance(
    adjacency: &Adjacency,
    [a, b]: [&[u32]; 2],
    may_differ: impl Fn(usize) -> bool,
) -> u64 {
    let count_differences = |v: usize| {
        let differs = |&&u: &&u32| (a[u as usize] == a[v]) != (b[u as usize] == b[v]);
        adjacency.neighbors(v).iter().filter(differs).count() as u64
    };
    let sample = (0..adjacency.n()).step_by(1 + adjacency.n() / DISTANCE_SAMPLE_SIZE);
    sample.filter(|&v| may_differ(v)).map(count_differences).sum()
}

/// A toy objective for tests: an individual is a 64-bit word, and its cost is the number of set bits.
#[cfg(test)]
pub(super) struct BitCountOperators {
    pub is_single_individual: bool,
}

#[cfg(test)]
impl EvolutionaryOperators for BitCountOperators {
    type Individual = u64;
    type Cost = u32;

    fn create_individual(&self, _: usize, seed: Seed) -> u64 {
        seed.hash(0)
    }
    fn combine(&self, better: &u64, other: &u64, seed: Seed) -> u64 {
        better & (other | seed.hash(0))
    }
    fn mutate(&self, parent: &u64, seed: Seed) -> u64 {
        parent ^ 1 << (seed.hash(0) % 64)
    }
    fn is_single_individual(&self) -> bool {
        self.is_single_individual
    }
    fn merge(&self, base: &u64, other: &u64) -> u64 {
        base & other
    }
    fn compute_cost(&self, individual: &u64) -> u32 {
        individual.count_ones()
    }
    fn is_optimal(&self, cost: u32) -> bool {
        cost == 0
    }
    fn compute_distance(&self, a: &u64, b: &u64) -> u64 {
        (a ^ b).count_ones().into()
    }
}
