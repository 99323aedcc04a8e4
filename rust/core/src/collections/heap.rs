//! A binary max-heap of small integers whose priorities can change. Each operation takes O(log n) time.

/// The position of an item that is not in the heap.
const ABSENT: u32 = u32::MAX;

#[derive(Default)]
pub struct AddressableHeap {
    /// The (priority, item) pairs in heap order.
    entries: Vec<(i64, u32)>,
    /// The index of each item in `entries`, or [`ABSENT`].
    positions: Vec<u32>,
}

impl AddressableHeap {
    /// Empties the heap and prepares it for the items below `item_count`.
    pub fn reset(&mut self, item_count: usize) {
        self.entries.drain(..).for_each(|(_, item)| self.positions[item as usize] = ABSENT);
        self.positions.resize(item_count.max(self.positions.len()), ABSENT);
    }

    /// Returns the item with the highest priority.
    #[inline]
    pub fn peek(&self) -> Option<u32> {
        self.entries.first().map(|entry| entry.1)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<u32> {
        let last = self.entries.pop()?;
        let top = self.peek().unwrap_or(last.1);
        if !self.entries.is_empty() {
            self.sift_down(0, last);
        }
        self.positions[top as usize] = ABSENT;
        Some(top)
    }

    /// Inserts `item` or changes its priority. Unless the priority decreases, the item passes ancestors of
    /// equal priority, so ties tend to be popped in last-in, first-out order.
    #[inline]
    pub fn set(&mut self, item: u32, priority: i64) {
        let position = self.positions[item as usize] as usize;
        match self.entries.get(position) {
            Some(&(old_priority, _)) if priority < old_priority => self.sift_down(position, (priority, item)),
            Some(_) => self.sift_up(position, (priority, item)),
            None => {
                self.entries.push((priority, item));
                self.sift_up(self.entries.len() - 1, (priority, item));
            }
        }
    }

    #[inline(always)]
    fn write_entry(&mut self, position: usize, entry: (i64, u32)) {
        self.entries[position] = entry;
        self.positions[entry.1 as usize] = position as u32;
    }

    #[inline(always)]
    fn sift_up(&mut self, mut position: usize, entry: (i64, u32)) {
        while position > 0 && self.entries[(position - 1) / 2].0 <= entry.0 {
            self.write_entry(position, self.entries[(position - 1) / 2]);
            position = (position - 1) / 2;
        }
        self.write_entry(position, entry);
    }

    #[inline(always)]
    fn sift_down(&mut self, mut position: usize, entry: (i64, u32)) {
        while 2 * position + 1 < self.entries.len() {
            let (left, right) = (2 * position + 1, (2 * position + 2).min(self.entries.len() - 1));
            let child = left + usize::from(self.entries[right].0 > self.entries[left].0);
            if self.entries[child].0 <= entry.0 {
                break;
            }
            self.write_entry(position, self.entries[child]);
            position = child;
        }
        self.write_entry(position, entry);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn items_are_popped_by_their_latest_priority(updates in prop::collection::vec((0..20_u32, -9..9_i64), 0..80)) {
            let mut heap = AddressableHeap::default();
            heap.reset(20);
            updates.iter().for_each(|&(item, priority)| heap.set(item, priority));
            let latest: std::collections::BTreeMap<_, _> = updates.into_iter().collect();
            let popped: Vec<_> = std::iter::from_fn(|| heap.pop()).map(|item| latest[&item]).collect();
            prop_assert_eq!(popped.len(), latest.len());
            prop_assert!(popped.is_sorted_by(|a, b| a >= b));
        }
    }
}
