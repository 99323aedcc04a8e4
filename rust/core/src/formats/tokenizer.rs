//! The fast path for text that consists of unsigned integers and whitespace, as most large graph files do.
//!
//! Like simdjson (Langdale and Lemire, 2019), it makes two linear passes. The first finds the start of each
//! integer with bit masks over blocks of 64 bytes. The second converts each integer from one 8-byte word, so
//! that no branch depends on its length unless it has eight digits or more.

use wide::u8x16;

/// The number of bytes that one `u64` bit mask describes.
const BLOCK_BYTES: usize = 64;
/// The number of bytes in a `u8x16`.
const VECTOR_BYTES: usize = 16;
/// Start offsets are written in groups of this size, with one branch for each group instead of each integer.
const OFFSET_GROUP_LEN: usize = 12;
/// The most offsets that are written for one block, in which at most every second byte starts an integer.
const MAX_OFFSETS_PER_BLOCK: usize = (BLOCK_BYTES / 2).next_multiple_of(OFFSET_GROUP_LEN);
/// Multiplying a byte by this constant copies it into all eight bytes of a word.
const EACH_BYTE: u64 = u64::MAX / 255;

/// Splits text into lines of integers. Its buffers are reused between calls and never shrink.
#[derive(Default)]
pub(super) struct IntegerTokenizer {
    /// The text with a final newline, padded with spaces so that all loads of blocks and words are in bounds.
    padded_text: Vec<u8>,
    /// The offset of each integer in `padded_text`.
    start_offsets: Vec<u32>,
    values: Vec<u32>,
    /// For each line, the number of integers up to its end.
    line_ends: Vec<u32>,
}

impl IntegerTokenizer {
    /// Tokenizes `text`. Returns `false`, and leaves the results unspecified, unless `text` consists of
    /// whitespace and integers of up to nine digits without leading zeros.
    pub fn tokenize(&mut self, text: &[u8]) -> bool {
        if text.len() > i32::MAX as usize {
            return false;
        }
        self.padded_text.clear();
        self.padded_text.extend_from_slice(text);
        self.padded_text.extend(text.last().filter(|&&byte| byte != b'\n').map(|_| b'\n'));
        self.padded_text.resize(self.padded_text.len().next_multiple_of(BLOCK_BYTES) + BLOCK_BYTES, b' ');

        self.start_offsets.resize(self.start_offsets.len().max(self.padded_text.len() / 2 + BLOCK_BYTES), 0);
        self.line_ends.clear();
        let Some(count) =
            find_integer_starts(&self.padded_text, &mut self.start_offsets, &mut self.line_ends)
        else {
            return false;
        };
        self.values.resize(self.values.len().max(count), 0);
        convert_integers(&self.padded_text, &self.start_offsets[..count], &mut self.values)
    }

    /// Returns the integers of all lines.
    pub fn values(&self) -> &[u32] {
        &self.values[..self.line_ends.last().map_or(0, |&end| end as usize)]
    }

    /// Iterates over the integers of each line, including blank lines.
    pub fn lines(&self) -> impl Iterator<Item = &[u32]> {
        self.line_ends
            .iter()
            .scan(0, |start, &end| Some(&self.values[std::mem::replace(start, end as usize)..end as usize]))
    }
}

/// Fills `start_offsets` and `line_ends`, and returns the number of integers. Returns `None` if `text` has a
/// byte that is neither a digit nor whitespace.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
fn find_integer_starts(text: &[u8], start_offsets: &mut [u32], line_ends: &mut Vec<u32>) -> Option<usize> {
    // `digit_carry` is 1 if the previous block ended with a digit.
    let (mut count, mut digit_carry) = (0, 0);
    for (block_index, block) in text.as_chunks::<BLOCK_BYTES>().0.iter().enumerate() {
        // Bit `i` of a mask describes byte `i` of the block.
        let (mut digit_mask, mut newline_mask, mut valid_mask) = (0, 0, 0);
        for (vector_index, &bytes) in block.as_chunks::<VECTOR_BYTES>().0.iter().enumerate() {
            let bytes = u8x16::new(bytes);
            let to_mask = |lanes: u8x16| u64::from(lanes.move_mask() as u16) << (VECTOR_BYTES * vector_index);
            let is_byte = |byte: u8| bytes.cmp_eq(u8x16::splat(byte));
            let is_digit = bytes.max(u8x16::splat(b'0')).min(u8x16::splat(b'9')).cmp_eq(bytes);
            digit_mask |= to_mask(is_digit);
            newline_mask |= to_mask(is_byte(b'\n'));
            valid_mask |=
                to_mask(is_digit | is_byte(b'\n') | is_byte(b' ') | is_byte(b'\t') | is_byte(b'\r'));
        }
        if valid_mask != u64::MAX {
            return None;
        }
        let mut start_mask = digit_mask & !(digit_mask << 1 | digit_carry);
        digit_carry = digit_mask >> 63;
        while newline_mask != 0 {
            // `x ^ (x - 1)` selects the bits up to the lowest set bit of `x`, and `x & (x - 1)` clears that bit.
            line_ends.push(count as u32 + (start_mask & (newline_mask ^ (newline_mask - 1))).count_ones());
            newline_mask &= newline_mask - 1;
        }
        let count_in_block = start_mask.count_ones() as usize;
        // The surplus entries of the last group are meaningless, and the next block overwrites them.
        for group in start_offsets[count..count + MAX_OFFSETS_PER_BLOCK].as_chunks_mut::<OFFSET_GROUP_LEN>().0
        {
            for offset in group {
                *offset = (block_index * BLOCK_BYTES) as u32 + start_mask.trailing_zeros();
                start_mask &= start_mask.wrapping_sub(1);
            }
            if start_mask == 0 {
                break;
            }
        }
        count += count_in_block;
    }
    Some(count)
}

/// Converts the integer at each of `start_offsets`. Returns `false` if one has a leading zero or ten digits
/// or more.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn convert_integers(text: &[u8], start_offsets: &[u32], values: &mut [u32]) -> bool {
    let mut is_valid = true;
    for (value, &start) in values.iter_mut().zip(start_offsets) {
        let bytes = &text[start as usize..start as usize + 10];
        let word = u64::from_le_bytes(*bytes.first_chunk().expect("8 is less than 10"));
        // Among digits and whitespace, only digits have bit 4 set. The low four bits of a digit are its value.
        let bit_length = (!word & (0x10 * EACH_BYTE)).trailing_zeros() & !7;
        // The pattern is a zero in the first byte and any digit in the second.
        is_valid &= word & 0x100f != 0x1000;
        // The shift discards the bytes after the integer and pads it with leading zeros. Each multiplication
        // then combines adjacent groups of 1, 2 and 4 digits.
        let digits = (word << (64 - bit_length)) & (0x0f * EACH_BYTE);
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let quadruples = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        *value = (quadruples.wrapping_mul(10_000 << 32 | 1) >> 32) as u32;
        if bit_length == 64 && bytes[8].is_ascii_digit() {
            is_valid &= !bytes[9].is_ascii_digit();
            *value = 10 * *value + u32::from(bytes[8] - b'0');
        }
    }
    is_valid
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tokenize_naively(text: &str) -> Option<Vec<Vec<u32>>> {
        let parse_field = |field: &str| {
            field.parse::<u32>().ok().filter(|value| field.len() < 10 && value.to_string() == field)
        };
        text.split_terminator('\n')
            .map(|line| line.split_ascii_whitespace().map(parse_field).collect())
            .collect()
    }

    proptest! {
        #[test]
        fn reused_tokenizer_matches_standard_library(
            text in "(([1-9][0-9]{0,8}|0|[1-9])[ \t\r\n]{1,2}){0,90}(07|1234567890|x|-1|5)?",
        ) {
            let mut tokenizer = IntegerTokenizer::default();
            // The first text has the maximum number of integers in each block.
            for text in ["1 2\n".repeat(50), text] {
                let actual = tokenizer.tokenize(text.as_bytes()).then(|| tokenizer.lines().map(<[u32]>::to_vec).collect());
                prop_assert_eq!(actual, tokenize_naively(&text));
            }
        }
    }
}
