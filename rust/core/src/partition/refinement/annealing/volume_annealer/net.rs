//! The pin counts of one net.
//!
//! The total communication volume is the connectivity metric (λ − 1) of a hypergraph with one net for each
//! vertex, which consists of the vertex and its neighbors. The vertex is the center of its net. Its size is
//! the weight of the net, and the cost of the net counts toward the volume of its part. The pin counts
//! exclude the center: they are the numbers of its neighbors in each part.
//!
//! The counts are in a table of `min(k, 1.5 · degree + 1)` entries, rounded up to a power of two. A table
//! with an entry for each part is indexed directly. A smaller one is a hash table with linear probing, whose
//! entries are `count << key_bits | part`, or 0 if empty; `TableFormat::new` describes one exception. The
//! header of a net summarizes the table in two 64-bit masks, so that most moves are rejected without reading
//! the tables of the neighbors.
//!
//! The words are atomic only so that tasks can share the arrays. No word is written while another task uses
//! it.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The number of words in the header of a net, which fills half a cache line.
pub const HEADER_WORD_COUNT: usize = 8;
/// Up to this `k`, every part has its own bit in the masks.
pub const MAX_K_FOR_EXACT_MASKS: usize = 64;

// The indices of the header words.
/// The part of the center.
const LABEL_WORD: usize = 0;
/// The bit pattern of the center's size, which is an `f32`.
const SIZE_WORD: usize = 1;
/// Two words. Bit `part % 64` is set if `part` contains the center or a neighbor.
const PRESENT_MASK_WORDS: usize = 2;
/// Two words. Bit `part % 64` is set if `part` contains exactly one neighbor and not the center.
const SINGLE_MASK_WORDS: usize = 4;
/// The low 32 bits of the table's start index.
const TABLE_START_WORD: usize = 6;
/// From the lowest byte: the base-2 logarithm of the table's length, `key_bits`, the high bits of the table's
/// start index, and the flags.
const LAYOUT_WORD: usize = 7;
const KEY_BITS_SHIFT: u32 = 8;
const START_HIGH_BITS_SHIFT: u32 = 16;

// The flags in `LAYOUT_WORD`.
/// The center has a neighbor in another task, so that more than one task reads the net.
const IS_SHARED: u32 = 1 << 24;
/// The center must not move.
const IS_FROZEN: u32 = 1 << 25;
/// Two parts of the net have had the same mask bit. Bits are no longer cleared, so the masks are supersets.
const HAS_MASK_COLLISION: u32 = 1 << 26;

/// The properties of a net's center that do not change during a round.
#[derive(Clone, Copy)]
pub struct NetAttributes {
    pub size: f32,
    /// Whether the center must not move.
    pub is_frozen: bool,
}

/// The length and the entry format of a table.
#[derive(Clone, Copy)]
pub struct TableFormat {
    log_len: u32,
    /// The number of low bits of an entry that hold the part, or 0 if the table is indexed directly.
    key_bits: u32,
}

impl TableFormat {
    #[inline(always)]
    pub fn new(degree: usize, k: usize) -> Self {
        let part_bits = k.next_power_of_two().ilog2();
        let log_len = part_bits.min((degree + degree / 2 + 1).next_power_of_two().ilog2());
        // For a hub and a very large k, a count may not fit beside a key. Such a table is indexed by the low
        // bits of the part, so parts can share an entry and the counts are approximate.
        let is_hashed = log_len < part_bits && degree >> (u32::BITS - part_bits) == 0;
        Self { log_len, key_bits: if is_hashed { part_bits } else { 0 } }
    }

    pub fn entry_count(self) -> usize {
        1 << self.log_len
    }
}

/// The location of a table in the array of all entries, decoded from a header.
#[derive(Clone, Copy)]
struct TableLocation {
    start: usize,
    /// The length of the table minus 1.
    offset_mask: usize,
    key_bits: u32,
}

/// A view of one net.
#[derive(Clone, Copy)]
pub struct Net<'a> {
    pub header: &'a [AtomicU32; HEADER_WORD_COUNT],
    /// The table entries of all nets.
    pub entries: &'a [AtomicU32],
}

impl Net<'_> {
    /// Writes the header of a net whose header and table, which starts at `table_start`, are all zero.
    #[inline(always)]
    pub fn initialize(
        self,
        label: u32,
        attributes: NetAttributes,
        is_shared: bool,
        table_start: usize,
        format: TableFormat,
    ) {
        let flags = (IS_SHARED * u32::from(is_shared)) | (IS_FROZEN * u32::from(attributes.is_frozen));
        let start_high_bits = (table_start as u64 >> u32::BITS) as u32;
        self.store_word(LABEL_WORD, label);
        self.store_word(SIZE_WORD, attributes.size.to_bits());
        self.store_word(TABLE_START_WORD, table_start as u32);
        self.store_word(
            LAYOUT_WORD,
            format.log_len
                | format.key_bits << KEY_BITS_SHIFT
                | start_high_bits << START_HIGH_BITS_SHIFT
                | flags,
        );
    }

    /// Adds all `neighbors` to an initialized net, and returns the number of other parts among them.
    #[inline(always)]
    pub fn add_neighbors(self, neighbors: &[u32], labels: &[u32]) -> u32 {
        let (own_part, mut own_count, mut adjacent_part_count) = (self.label(), 0, 0);
        self.update_masks(own_part, 0);
        for part in neighbors.iter().map(|&u| labels[u as usize]) {
            if part == own_part {
                own_count += 1;
            } else {
                adjacent_part_count += u32::from(self.add_pins(part, 1));
            }
        }
        if own_count > 0 {
            self.add_pins(own_part, own_count);
        }
        adjacent_part_count
    }

    /// The part of the center.
    #[inline(always)]
    pub fn label(self) -> u32 {
        self.load_word(LABEL_WORD)
    }

    /// The size of the center.
    #[inline(always)]
    pub fn size(self) -> f32 {
        f32::from_bits(self.load_word(SIZE_WORD))
    }

    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.load_word(LAYOUT_WORD) & IS_SHARED != 0
    }

    #[inline(always)]
    pub fn is_frozen(self) -> bool {
        self.load_word(LAYOUT_WORD) & IS_FROZEN != 0
    }

    /// Returns the number of neighbors in `part`.
    #[inline(always)]
    pub fn get_pin_count(self, part: u32) -> u32 {
        let (_, entry) = self.find_entry(part);
        entry >> self.decode_layout().key_bits
    }

    /// Returns the index in `entries` at which the search for `part` starts.
    #[inline(always)]
    pub fn get_first_probe_index(self, part: u32) -> usize {
        let TableLocation { start, offset_mask, .. } = self.decode_layout();
        start + (part as usize & offset_mask)
    }

    /// Returns an upper bound on [`Self::compute_connectivity_gain`] from the masks, without reading the
    /// table. The bound is exact for `k` up to [`MAX_K_FOR_EXACT_MASKS`].
    #[inline(always)]
    pub fn compute_gain_upper_bound(self, source: u32, target: u32) -> i32 {
        (self.get_mask_bit(SINGLE_MASK_WORDS, source) + self.get_mask_bit(PRESENT_MASK_WORDS, target)) as i32
            - 1
    }

    /// Returns the decrease, from −1 to 1, in the number of other parts adjacent to the center if a neighbor
    /// moves from `source` to `target`.
    #[inline(always)]
    pub fn compute_connectivity_gain(self, source: u32, target: u32, has_exact_masks: bool) -> i32 {
        if has_exact_masks {
            return self.compute_gain_upper_bound(source, target);
        }
        let own_part = self.label();
        let loses_source = (own_part != source) & (self.get_pin_count(source) == 1);
        let gains_target = (own_part != target) & (self.get_pin_count(target) == 0);
        i32::from(loses_source) - i32::from(gains_target)
    }

    /// Moves the center from `source` to `target`, and returns the numbers of neighbors in these two parts.
    #[inline(always)]
    pub fn move_center(self, source: u32, target: u32) -> (u32, u32) {
        let (source_count, target_count) = (self.get_pin_count(source), self.get_pin_count(target));
        self.record_mask_collision(target, target_count == 0);
        self.store_word(LABEL_WORD, target);
        self.update_masks(source, source_count);
        self.update_masks(target, target_count);
        (source_count, target_count)
    }

    /// Adds `added_count` neighbors in `part`. Returns whether the center has gained an adjacent other part.
    #[inline(always)]
    pub fn add_pins(self, part: u32, added_count: u32) -> bool {
        let ((offset, entry), TableLocation { start, key_bits, .. }) =
            (self.find_entry(part), self.decode_layout());
        let (count, is_new_part) = ((entry >> key_bits) + added_count, (entry == 0) & (part != self.label()));
        self.entries[start + offset].store(count << key_bits | part & ((1 << key_bits) - 1), Relaxed);
        self.record_mask_collision(part, is_new_part);
        self.update_masks(part, count);
        is_new_part
    }

    /// Removes one neighbor in `part`. Returns whether the center has lost an adjacent other part.
    #[inline(always)]
    pub fn remove_pin(self, part: u32) -> bool {
        let (mut offset, entry) = self.find_entry(part);
        let TableLocation { start, offset_mask, key_bits } = self.decode_layout();
        // With an asymmetric adjacency the table could fill up, and a search in it would never end.
        assert!(entry != 0, "a part has no pin to remove, so the adjacency is not symmetric");
        let (table, count) = (&self.entries[start..=start + offset_mask], (entry >> key_bits) - 1);
        // This is backward-shift deletion: a later entry fills the vacated offset if its probe passed through
        // it. The hash function is `part & offset_mask`, so the low bits of an entry are its first probe
        // offset.
        let mut next_offset = (offset + 1) & offset_mask;
        while (count == 0) & (key_bits > 0)
            && let next_entry @ 1.. = table[next_offset].load(Relaxed)
        {
            let probe_length = next_offset.wrapping_sub(next_entry as usize) & offset_mask;
            if probe_length >= next_offset.wrapping_sub(offset) & offset_mask {
                table[offset].store(next_entry, Relaxed);
                offset = next_offset;
            }
            next_offset = (next_offset + 1) & offset_mask;
        }
        table[offset].store(if count == 0 { 0 } else { entry - (1 << key_bits) }, Relaxed);
        self.update_masks(part, count);
        (count == 0) & (part != self.label())
    }

    #[inline(always)]
    fn load_word(self, index: usize) -> u32 {
        self.header[index].load(Relaxed)
    }

    #[inline(always)]
    fn store_word(self, index: usize, value: u32) {
        self.header[index].store(value, Relaxed);
    }

    /// Returns bit `part % 64` of the mask that starts at the header word `mask_words`.
    #[inline(always)]
    fn get_mask_bit(self, mask_words: usize, part: u32) -> u32 {
        self.load_word(mask_words + (part as usize >> 5 & 1)) >> (part & 31) & 1
    }

    #[inline(always)]
    fn decode_layout(self) -> TableLocation {
        let layout = self.load_word(LAYOUT_WORD);
        let start_high_bits = u64::from(layout >> START_HIGH_BITS_SHIFT & 0xff);
        TableLocation {
            start: (u64::from(self.load_word(TABLE_START_WORD)) | start_high_bits << u32::BITS) as usize,
            offset_mask: (1 << (layout & 31)) - 1,
            key_bits: layout >> KEY_BITS_SHIFT & 31,
        }
    }

    /// Returns the offset and the value of the entry for `part`, or of the empty entry where it belongs.
    #[inline(always)]
    fn find_entry(self, part: u32) -> (usize, u32) {
        let TableLocation { start, offset_mask, key_bits } = self.decode_layout();
        let mut offset = part as usize & offset_mask;
        loop {
            let entry = self.entries[start + offset].load(Relaxed);
            // The minimum is 0 if the key matches or the entry is empty, which takes one branch to test.
            if ((entry ^ part) & ((1 << key_bits) - 1)).min(entry) == 0 {
                return (offset, entry);
            }
            offset = (offset + 1) & offset_mask;
        }
    }

    /// Updates the mask bits of `part`, which now has `count` neighbors.
    #[inline(always)]
    fn update_masks(self, part: u32, count: u32) {
        let is_own_part = part == self.label();
        let may_clear = u32::from(self.load_word(LAYOUT_WORD) & HAS_MASK_COLLISION == 0);
        let (is_present, is_single) = (is_own_part | (count > 0), !is_own_part & (count == 1));
        for (mask_words, is_set) in [(PRESENT_MASK_WORDS, is_present), (SINGLE_MASK_WORDS, is_single)] {
            let (word, bit) = (mask_words + (part as usize >> 5 & 1), part & 31);
            self.store_word(word, self.load_word(word) & !(may_clear << bit) | u32::from(is_set) << bit);
        }
    }

    /// Sets [`HAS_MASK_COLLISION`] if `part` is new to the net and another part has already set its bit.
    #[inline(always)]
    fn record_mask_collision(self, part: u32, is_new_part: bool) {
        let has_collision = u32::from(is_new_part) & self.get_mask_bit(PRESENT_MASK_WORDS, part);
        self.store_word(LAYOUT_WORD, self.load_word(LAYOUT_WORD) | (HAS_MASK_COLLISION * has_collision));
    }
}
