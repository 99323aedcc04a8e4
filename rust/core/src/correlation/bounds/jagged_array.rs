//! Lists of different lengths in one allocation.

/// A sequence of lists that are stored consecutively.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JaggedArray {
    /// The exclusive end of each list in `values`. A list starts where its predecessor ends.
    pub ends: Vec<usize>,
    /// The concatenation of the lists.
    pub values: Vec<u32>,
}

impl JaggedArray {
    pub(crate) fn push(&mut self, list: &[u32]) {
        self.values.extend_from_slice(list);
        self.ends.push(self.values.len());
    }

    pub(crate) fn push_iter(&mut self, list: impl Iterator<Item = u32>) {
        self.values.extend(list);
        self.ends.push(self.values.len());
    }

    #[inline(always)]
    pub(crate) fn get(&self, index: usize) -> &[u32] {
        &self.values[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.ends.len()).map(|index| self.get(index))
    }

    /// Keeps the lists whose index satisfies `is_kept`, in their order.
    pub(crate) fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let (mut start, mut value_count, mut list_count) = (0, 0, 0);
        for index in 0..self.ends.len() {
            let end = self.ends[index];
            if is_kept(index) {
                self.values.copy_within(start..end, value_count);
                value_count += end - start;
                self.ends[list_count] = value_count;
                list_count += 1;
            }
            start = end;
        }
        self.ends.truncate(list_count);
        self.values.truncate(value_count);
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn retain_keeps_exactly_the_selected_lists(lists: Vec<(Vec<u32>, bool)>) {
        let mut array = JaggedArray::default();
        lists.iter().for_each(|(list, _)| array.push(list));
        array.retain(|index| lists[index].1);
        let expected = lists.iter().filter(|(_, is_kept)| *is_kept).map(|(list, _)| &list[..]);
        proptest::prop_assert!(array.iter().eq(expected));
    }
}
