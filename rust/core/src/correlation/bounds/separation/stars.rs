//! Heuristic separation of the star inequalities `Σ_l x_cl + Σ_{l < l'} x_ll' ≥ k − 1`, for a center `c` and
//! `k` leaves that it attracts and that repel each other.
//!
//! Adding the leaf `l` to a star with the leaves `L` increases the violation by the gain
//! `1 − x_cl − Σ_{l' ∈ L} x_ll'`, and a star without leaves has the violation −1. A star starts from a random
//! leaf and greedily adds the candidate of maximum gain while that is positive. The number of candidates is
//! bounded, so for a fixed effort the number of pair lookups is linear in the arcs.

use super::query::SeparationQuery;
use crate::correlation::bounds::jagged_array::JaggedArray;
use crate::correlation::bounds::pair_index::PairIndex;
use crate::runtime::parallel;

/// The number of candidates of a star for each unit of effort, if a pair lookup is a matrix access.
const CANDIDATES_WITH_MATRIX: usize = 48;
/// The number of candidates of a star, at any effort, if a pair lookup is a search.
const CANDIDATES_WITHOUT_MATRIX: usize = 12;
/// A center starts at most `effort * (BASE_START_COUNT + leaf_count / LEAVES_PER_START)` stars.
const BASE_START_COUNT: usize = 4;
const LEAVES_PER_START: usize = 12;
/// The approximate number of centers plus arcs in a parallel task.
const TASK_SIZE: usize = 1 << 11;

/// An attracting neighbor of the center.
#[derive(Clone, Copy, Default)]
struct Leaf {
    vertex: u32,
    /// The gain `1 − x_cl` in a star without leaves, or 0 once the leaf belongs to a returned star.
    gain: f32,
}

/// A leaf that may be added to the current star.
#[derive(Clone, Copy, Default)]
struct Candidate {
    leaf_index: usize,
    gain: f32,
}

/// Returns violated stars with at most `max_leaf_count` leaves, each as its center followed by its leaves in
/// ascending order. The stars of one center have disjoint leaves.
pub fn separate_stars(
    pair_index: &PairIndex,
    query: SeparationQuery,
    max_leaf_count: usize,
) -> Vec<JaggedArray> {
    let SeparationQuery { values, min_violation, effort, seed } = query;
    let candidate_count =
        if pair_index.has_matrix() { effort * CANDIDATES_WITH_MATRIX } else { CANDIDATES_WITHOUT_MATRIX };
    parallel::map_items(pair_index.instance.adjacency.split_by_work(TASK_SIZE), |_, centers| {
        let mut stars = JaggedArray::default();
        let (mut leaves, mut candidates, mut star) = (Vec::new(), Vec::new(), Vec::new());
        for center in centers {
            let to_leaf = |(vertex, pair): (u32, u32)| Leaf { vertex, gain: 1.0 - values[pair as usize] };
            leaves.clear();
            leaves.extend(
                pair_index.attracting_neighbors(center).map(to_leaf).filter(|leaf| leaf.gain > min_violation),
            );
            seed.child(center).to_rng().shuffle(&mut leaves);
            let start_count = effort * (BASE_START_COUNT + leaves.len() / LEAVES_PER_START);
            for first in 0..leaves.len().min(start_count) {
                let to_candidate =
                    |leaf_index: usize| Candidate { leaf_index, gain: leaves[leaf_index].gain };
                // The candidates are the leaves that follow `first` cyclically in the shuffled order.
                candidates.clear();
                candidates.extend(
                    (first + 1..leaves.len()).chain(0..first).take(candidate_count).map(to_candidate),
                );
                let (mut best, mut violation) = (to_candidate(first), -1.0);
                // While the star grows, it holds indices into `leaves`.
                star.clear();
                while best.gain > 0.0 {
                    let added_index = best.leaf_index;
                    star.push(added_index as u32);
                    violation += best.gain;
                    best = Candidate::default();
                    if star.len() == max_leaf_count {
                        break;
                    }
                    candidates.retain_mut(|candidate| {
                        // A triangle takes the first candidate that makes it violated, which saves lookups.
                        let has_triangle = max_leaf_count == 2 && violation + best.gain > min_violation;
                        if candidate.leaf_index == added_index || candidate.gain <= 0.0 || has_triangle {
                            return false;
                        }
                        let (u, v) = (leaves[added_index].vertex, leaves[candidate.leaf_index].vertex);
                        candidate.gain -= pair_index.get_repelling_value(u, v, values);
                        best = if candidate.gain > best.gain { *candidate } else { best };
                        candidate.gain > 0.0
                    });
                }
                if violation > min_violation && star.len() > 1 {
                    // `take` resets the gain of the leaf to 0, which excludes it from later stars.
                    star.iter_mut()
                        .for_each(|entry| *entry = std::mem::take(&mut leaves[*entry as usize]).vertex);
                    star.sort_unstable();
                    star.insert(0, center as u32);
                    stars.push(&star);
                }
            }
        }
        stars
    })
}
