//! Compressed sparse rows: the structure of a graph, without weights.

use std::borrow::Cow;
use std::ops::Range;

use crate::runtime::{memory, parallel};

/// The maximum vertex count, which lets labels fit in `i32`.
pub const MAX_VERTICES: usize = i32::MAX as usize;
/// The number of vertices plus arcs for each task of [`Adjacency::split_into_tasks`].
const TASK_SIZE: usize = 1 << 15;

/// The index of the first arc of each vertex. There are two widths, so that an array of either can be borrowed.
#[derive(Clone, Debug)]
pub enum Offsets<'a> {
    /// 32-bit offsets, for fewer than 2³¹ arcs.
    Narrow(Cow<'a, [u32]>),
    /// 64-bit offsets, for any number of arcs.
    Wide(Cow<'a, [u64]>),
}

impl Offsets<'_> {
    /// The number of entries: one more than there are vertices.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Narrow(offsets) => offsets.len(),
            Self::Wide(offsets) => offsets.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> usize {
        match self {
            Self::Narrow(offsets) => offsets[index] as usize,
            Self::Wide(offsets) => offsets[index] as usize,
        }
    }
}

/// The adjacency lists of a graph. Every edge is stored as two arcs, and a loop as one.
///
/// All access is bounds-checked: borrowed arrays can change after they were validated.
#[derive(Clone, Debug)]
pub struct Adjacency<'a> {
    /// Vertex `v` has the arcs from `offsets[v]` up to `offsets[v + 1]`.
    pub offsets: Offsets<'a>,
    /// The vertex that each arc leads to.
    pub targets: Cow<'a, [u32]>,
}

impl Adjacency<'_> {
    /// The number of vertices.
    #[inline(always)]
    pub fn n(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The indices of the arcs of `v`.
    #[inline(always)]
    pub fn arcs(&self, v: usize) -> Range<usize> {
        match &self.offsets {
            Offsets::Narrow(offsets) => offsets[v] as usize..offsets[v + 1] as usize,
            Offsets::Wide(offsets) => offsets[v] as usize..offsets[v + 1] as usize,
        }
    }

    /// The number of `v`'s arcs.
    #[inline(always)]
    pub fn degree(&self, v: usize) -> usize {
        self.neighbors(v).len()
    }

    /// The targets of the arcs of `v`.
    #[inline(always)]
    pub fn neighbors(&self, v: usize) -> &[u32] {
        &self.targets[self.arcs(v)]
    }

    /// Finds the arc from `v` to `target` by binary search. The row of `v` must be sorted.
    #[inline]
    pub fn find_arc(&self, v: usize, target: u32) -> Option<usize> {
        self.neighbors(v).binary_search(&target).ok().map(|position| self.arcs(v).start + position)
    }

    /// Prefetches the offset of `v`.
    #[inline(always)]
    pub fn prefetch_offset(&self, v: usize) {
        match &self.offsets {
            Offsets::Narrow(offsets) => memory::prefetch(offsets, v),
            Offsets::Wide(offsets) => memory::prefetch(offsets, v),
        }
    }

    /// Panics if borrowed offsets have changed so that rows overlap. A caller that sizes buffers by
    /// sums of degrees calls this first: an oversized allocation would abort the process, and a panic does not.
    pub fn assert_rows_are_disjoint(&self) {
        let first_decrease =
            parallel::find_first(self.n(), |v| self.offsets.get(v) > self.offsets.get(v + 1));
        assert_eq!(first_decrease, None, "the offsets decrease");
    }

    /// Finds the source vertex of `arc`, in O(log n) time.
    pub fn find_source(&self, arc: usize) -> usize {
        bisect_range(0..self.n(), |v| self.offsets.get(v + 1) > arc)
    }

    /// Finds the source and the target of `arc`, in O(log n) time.
    pub fn find_endpoints(&self, arc: usize) -> [u32; 2] {
        [self.find_source(arc) as u32, self.targets[arc]]
    }

    /// Returns a view of the same arrays.
    pub fn borrowed(&self) -> Adjacency<'_> {
        let offsets = match &self.offsets {
            Offsets::Narrow(offsets) => Offsets::Narrow(Cow::Borrowed(offsets)),
            Offsets::Wide(offsets) => Offsets::Wide(Cow::Borrowed(offsets)),
        };
        Adjacency { offsets, targets: Cow::Borrowed(&self.targets) }
    }

    /// Splits the vertices into consecutive ranges, each with about `work` vertices plus arcs.
    pub fn split_by_work(&self, work: usize) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut start = 0;
        while start < self.n() {
            let work_at_end = self.offsets.get(start).saturating_add(start + work);
            let candidates = start + 1..self.n().min(start + work);
            let end = bisect_range(candidates, |v| self.offsets.get(v).saturating_add(v) >= work_at_end);
            ranges.push(start..end);
            start = end;
        }
        ranges
    }

    /// Splits the vertices into `count` consecutive ranges of about equal work, where a vertex costs as much as
    /// `vertex_cost` arcs. Some ranges may be empty.
    pub fn split_evenly(&self, count: usize, vertex_cost: usize) -> Vec<Range<usize>> {
        let get_work_before = |v: usize| self.offsets.get(v) + v * vertex_cost;
        let find_start = |index: usize| {
            bisect_range(0..self.n(), |v| get_work_before(v) * count >= get_work_before(self.n()) * index)
        };
        (0..count).map(|index| find_start(index)..find_start(index + 1)).collect()
    }

    /// Splits the vertices into the tasks of a pass that spends about a nanosecond on each arc.
    pub fn split_into_tasks(&self) -> Vec<Range<usize>> {
        self.split_by_work(TASK_SIZE)
    }
}

/// Returns the first index of the range that satisfies the monotone `predicate`, or the end of the range.
pub(crate) fn bisect_range(
    Range { mut start, mut end }: Range<usize>,
    predicate: impl Fn(usize) -> bool,
) -> usize {
    while start < end {
        let middle = start + (end - start) / 2;
        if predicate(middle) {
            end = middle;
        } else {
            start = middle + 1;
        }
    }
    start
}

#[cfg(test)]
mod tests {
    use crate::testing::make_irregular_graph;

    #[test]
    fn splits_cover_the_vertices_in_order() {
        let graph = make_irregular_graph(500, 1500, 1);
        for ranges in [graph.adjacency().split_by_work(100), graph.adjacency().split_evenly(7, 2)] {
            assert!(ranges.len() >= 7 && ranges.into_iter().flatten().eq(0..500));
        }
    }

    #[test]
    fn find_arc_inverts_find_endpoints() {
        let graph = make_irregular_graph(500, 400, 1);
        for arc in 0..graph.adjacency().targets.len() {
            let [v, u] = graph.adjacency().find_endpoints(arc);
            assert_eq!(graph.adjacency().find_arc(v as usize, u), Some(arc));
        }
    }
}
