//! Index translation between a shared array and the private copy of a slice.

use std::hint::select_unpredictable;
use std::ops::Range;

/// The view that one task has of the shared arrays. The private copy of its slice is stored in the same array,
/// behind the entries of the vertices, so that choosing between copy and original needs no branch.
#[derive(Clone, Copy)]
pub struct SliceView {
    start: usize,
    len: usize,
    /// The distance from an entry of the slice to its copy.
    copy_offset: usize,
}

impl SliceView {
    /// Creates the view in which the copy of `vertices` starts at the index `copy_start`. If that is
    /// `vertices.start`, there is no copy, and the task works on the shared entries.
    pub fn new(vertices: Range<usize>, copy_start: usize) -> Self {
        Self { start: vertices.start, len: vertices.len(), copy_offset: copy_start - vertices.start }
    }

    #[inline(always)]
    pub fn vertices(self) -> Range<usize> {
        self.start..self.start + self.len
    }

    #[inline(always)]
    pub fn has_copy(self) -> bool {
        self.copy_offset != 0
    }

    /// Whether the vertex or cluster `id` belongs to the slice.
    #[inline(always)]
    pub fn contains(self, id: usize) -> bool {
        id.wrapping_sub(self.start) < self.len
    }

    /// Returns the index of the copy of `id`, which must belong to the slice.
    #[inline(always)]
    pub fn copy_index(self, id: usize) -> usize {
        id + self.copy_offset
    }

    /// Returns the index at which the task reads the entry of any vertex or cluster `id`.
    #[inline(always)]
    pub fn resolve_index(self, id: usize) -> usize {
        select_unpredictable(self.contains(id), self.copy_index(id), id)
    }
}
