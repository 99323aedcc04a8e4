//! A list of strings that share one allocation.

use std::ops::Index;

use crate::graph::bisect_range;

/// A list of strings that are concatenated in one buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StringArena {
    buffer: String,
    /// The end offset of each string in `buffer`, which is also the start offset of the next one.
    end_offsets: Vec<usize>,
}

impl StringArena {
    /// Iterates over the strings in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len()).map(|index| &self[index])
    }

    pub(super) fn len(&self) -> usize {
        self.end_offsets.len()
    }

    pub(super) fn clear(&mut self) {
        self.buffer.clear();
        self.end_offsets.clear();
    }

    #[inline(always)]
    pub(super) fn push(&mut self, string: &str) {
        self.buffer.push_str(string);
        self.end_offsets.push(self.buffer.len());
    }

    /// Returns the index of `key`. The strings must be sorted by their bytes.
    pub(super) fn binary_search(&self, key: &[u8]) -> Option<usize> {
        let index = bisect_range(0..self.len(), |index| self[index].as_bytes() >= key);
        (index < self.len() && self[index].as_bytes() == key).then_some(index)
    }
}

impl Index<usize> for StringArena {
    type Output = str;

    #[inline(always)]
    fn index(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |previous| self.end_offsets[previous]);
        &self.buffer[start..self.end_offsets[index]]
    }
}

impl<'a> FromIterator<&'a str> for StringArena {
    fn from_iter<I: IntoIterator<Item = &'a str>>(strings: I) -> Self {
        let mut arena = Self::default();
        strings.into_iter().for_each(|string| arena.push(string));
        arena
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn binary_search_matches_linear_search(
            strings in prop::collection::btree_set("[abé]{0,3}", 0..12),
            key in "[abé]{0,3}",
        ) {
            let arena: StringArena = strings.iter().map(String::as_str).collect();
            prop_assert!(arena.iter().eq(&strings));
            prop_assert_eq!(arena.binary_search(key.as_bytes()), strings.iter().position(|string| *string == key));
        }
    }
}
