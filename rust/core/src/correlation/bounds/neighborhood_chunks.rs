//! Divides the neighborhoods of star centers into chunks of bounded size, which are colored separately.
//!
//! A *hub* is a vertex with more than `MAX_CHUNK_SIZE` neighbors. One star on all neighbors of a hub would
//! saturate every pair of them, and leave no capacity for another hub with the same neighbors. Each hub
//! therefore divides its neighbors in a pseudo-random order of its own, so that the chunks of different hubs
//! share few pairs.

use std::cmp::Reverse;
use std::ops::Range;

use num_integer::gcd;

use crate::graph::Adjacency;
use crate::runtime::parallel;
use crate::runtime::random::mix_bits;

/// The maximum number of neighbors in a chunk, and therefore of leaves in a star.
const MAX_CHUNK_SIZE: usize = 128;
/// A parallel task takes chunks until they have this many neighbors in total.
const MIN_TASK_SIZE: usize = 1 << 9;

/// A star center with a subset of its neighbors.
pub struct NeighborhoodChunk {
    pub center: u32,
    /// The neighbor of rank `i` has the position `i * stride % degree` in the adjacency list of the center.
    ranks: Range<u32>,
    /// It is coprime to the degree, so the ranks are a permutation of the positions.
    stride: u32,
}

impl NeighborhoodChunk {
    /// Iterates over the positions of the chunk's neighbors in the adjacency list of the center, whose length
    /// is `degree`.
    pub fn positions(&self, degree: usize) -> impl Iterator<Item = u32> {
        let permute = move |rank: u32| (u64::from(rank) * u64::from(self.stride) % degree as u64) as u32;
        // The common stride of 1 needs no division.
        self.ranks.clone().map(move |rank| if self.stride == 1 { rank } else { permute(rank) })
    }
}

/// Returns the chunks of all vertices with at least two neighbors, in descending order of degree.
pub fn split_neighborhoods(adjacency: &Adjacency) -> Vec<NeighborhoodChunk> {
    let centers = parallel::filter_indices(adjacency.n(), |v| adjacency.degree(v) > 1);
    let mut centers_by_degree = parallel::tabulate(centers.len(), |index| {
        (Reverse(adjacency.degree(centers[index] as usize) as u32), centers[index])
    });
    parallel::sort(&mut centers_by_degree);
    let split_neighborhood = |(Reverse(degree), center): (Reverse<u32>, u32)| {
        let chunk_count = (degree as usize).div_ceil(MAX_CHUNK_SIZE);
        let min_stride =
            if chunk_count > 1 { (mix_bits(center.into()) % u64::from(degree)) as u32 } else { 1 };
        let stride =
            (min_stride..).find(|&stride| gcd(stride, degree) == 1).expect("degree + 1 is coprime to degree");
        let get_first_rank = move |chunk: usize| (chunk * degree as usize / chunk_count) as u32;
        (0..chunk_count).map(move |chunk| NeighborhoodChunk {
            center,
            ranks: get_first_rank(chunk)..get_first_rank(chunk + 1),
            stride,
        })
    };
    centers_by_degree.into_iter().flat_map(split_neighborhood).collect()
}

/// Returns the range of chunk indices for each parallel task.
pub fn group_into_tasks(chunks: &[NeighborhoodChunk]) -> Vec<Range<usize>> {
    let (mut tasks, mut start, mut task_size) = (Vec::new(), 0, 0);
    for (index, chunk) in chunks.iter().enumerate() {
        task_size += chunk.ranks.len();
        if task_size >= MIN_TASK_SIZE || index + 1 == chunks.len() {
            tasks.push(start..index + 1);
            (start, task_size) = (index + 1, 0);
        }
    }
    tasks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::build_graph;

    #[test]
    fn the_chunks_of_a_center_partition_its_neighbors() {
        let degrees = [2, 128, 129, 360, 1_000];
        let edges =
            (0..).zip(degrees).flat_map(|(center, degree)| (0..degree).map(move |leaf| (center, 5 + leaf)));
        let graph = build_graph(1_005, edges);
        let chunks = split_neighborhoods(graph.adjacency());
        assert!(chunks.iter().all(|chunk| chunk.ranks.len() <= MAX_CHUNK_SIZE));
        assert!(group_into_tasks(&chunks).into_iter().flatten().eq(0..chunks.len()));
        for (center, degree) in (0..).zip(degrees) {
            let center_chunks = chunks.iter().filter(|chunk| chunk.center == center);
            let mut positions: Vec<_> =
                center_chunks.flat_map(|chunk| chunk.positions(degree as usize)).collect();
            positions.sort_unstable();
            assert!(positions.into_iter().eq(0..degree));
        }
    }
}
