//! The interface through which contraction and prefetching read the solvers' working graphs.

use std::ops::AddAssign;

use super::adjacency::Adjacency;
use crate::collections::{DenseRatingMap, Rating};
use crate::runtime::memory;

/// [`WeightedGraph::prefetch_ahead`] loads the offset of the vertex that is this many iterations ahead.
const OFFSET_PREFETCH_DISTANCE: usize = 12;
/// It loads the arcs of the vertex that is this many iterations ahead, whose offset is cached by then.
const ARC_PREFETCH_DISTANCE: usize = 6;

/// A graph with edge weights and vertex weights.
pub trait WeightedGraph: Sync {
    /// The type in which edge weights are summed.
    type Sum: Rating;
    /// The type in which a coarse graph stores such a sum.
    type EdgeWeight: Copy + Default + Send + Sync;
    type VertexWeight: Copy + Default + AddAssign + Send + Sync;

    fn adjacency(&self) -> &Adjacency<'_>;
    fn vertex_weight(&self, v: usize) -> Self::VertexWeight;
    /// The stored vertex weights, for prefetching. The slice is empty if they are implicit.
    fn vertex_weight_slice(&self) -> &[Self::VertexWeight];
    /// Adds the weight of each arc (v, u) to the rating of `get_key(u)`.
    fn add_ratings(&self, v: usize, ratings: &mut DenseRatingMap<Self::Sum>, get_key: impl Fn(usize) -> u32);
    /// Prefetches the edge weight of `arc`.
    fn prefetch_weights(&self, arc: usize);
    /// Converts a sum of edge weights to the stored type.
    fn narrow_weight(sum: Self::Sum) -> Self::EdgeWeight;

    /// Prefetches adjacency lists for a loop that visits the vertices of the `upcoming` items in order.
    #[inline(always)]
    fn prefetch_ahead<T>(&self, upcoming: &[T], get_vertex: impl Fn(&T) -> u32) {
        if let Some([near, .., far]) = upcoming.get(ARC_PREFETCH_DISTANCE..=OFFSET_PREFETCH_DISTANCE) {
            let adjacency = self.adjacency();
            adjacency.prefetch_offset(get_vertex(far) as usize);
            let first_arc = adjacency.offsets.get(get_vertex(near) as usize);
            memory::prefetch(&adjacency.targets, first_arc);
            self.prefetch_weights(first_arc);
        }
    }
}
