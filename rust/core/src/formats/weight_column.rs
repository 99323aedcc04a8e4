//! Collects parsed weights in the narrowest of `i32`, `i64` and `f64` that can represent all of them.

use super::numbers::ParsedWeight;
use crate::graph::WeightArray;
use crate::runtime::parallel;

/// The weights of one chunk, in the order `narrow`, `wide`, `floats`.
///
/// From the first weight that does not fit the current type, all weights go to the vector of a wider type, so
/// a push never converts earlier weights.
#[derive(Default)]
pub(super) struct WeightColumn {
    narrow: Vec<i32>,
    wide: Vec<i64>,
    floats: Vec<f64>,
}

impl WeightColumn {
    #[inline(always)]
    pub fn push(&mut self, weight: ParsedWeight) {
        match weight {
            ParsedWeight::Integer(integer) if self.floats.is_empty() => match i32::try_from(integer) {
                Ok(narrow) if self.wide.is_empty() => self.narrow.push(narrow),
                _ => self.wide.push(integer),
            },
            _ => self.floats.push(weight.to_f64()),
        }
    }

    /// Appends `weights` that fit in an `i32` to a column that holds no wider ones.
    #[inline(always)]
    pub fn extend_narrow(&mut self, weights: impl Iterator<Item = u32>) {
        debug_assert!(self.wide.is_empty() && self.floats.is_empty());
        self.narrow.extend(weights.map(|weight| weight as i32));
    }

    fn len(&self) -> usize {
        self.narrow.len() + self.wide.len() + self.floats.len()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> ParsedWeight {
        match index.checked_sub(self.narrow.len()) {
            None => ParsedWeight::Integer(self.narrow[index].into()),
            Some(index) if index < self.wide.len() => ParsedWeight::Integer(self.wide[index]),
            Some(index) => ParsedWeight::Float(self.floats[index - self.wide.len()]),
        }
    }
}

/// Concatenates the columns of consecutive chunks. At most one vector of the inner column is non-empty.
#[derive(Default)]
pub(super) struct WeightArrayBuilder(WeightColumn);

impl WeightArrayBuilder {
    /// Appends `chunks` in parallel. If they need a wider type, the existing weights are converted to it.
    /// `capacity_hint` is the expected final length.
    pub fn append(&mut self, chunks: &[&WeightColumn], capacity_hint: usize) {
        let columns = || std::iter::once(&self.0).chain(chunks.iter().copied());
        let has_floats = columns().any(|column| !column.floats.is_empty());
        let has_wide = columns().any(|column| !column.wide.is_empty());
        let mut unconverted = WeightColumn::default();
        let WeightColumn { narrow, wide, floats } = &mut self.0;
        if has_floats || has_wide {
            unconverted.narrow = std::mem::take(narrow);
        }
        if has_floats {
            unconverted.wide = std::mem::take(wide);
        }
        let sources = std::iter::once(&unconverted).chain(chunks.iter().copied());
        if has_floats {
            append_converted(floats, sources, capacity_hint, ParsedWeight::to_f64);
        } else if has_wide {
            append_converted(wide, sources, capacity_hint, ParsedWeight::to_i64);
        } else {
            append_converted(narrow, sources, capacity_hint, |weight| weight.to_i64() as i32);
        }
    }

    pub fn into_array(self) -> WeightArray<'static> {
        let WeightColumn { narrow, wide, floats } = self.0;
        match (wide.is_empty(), floats.is_empty()) {
            (true, true) => WeightArray::I32(narrow.into()),
            (false, _) => WeightArray::I64(wide.into()),
            (_, false) => WeightArray::F64(floats.into()),
        }
    }
}

/// Concatenates the columns of all chunks, and frees them.
pub(super) fn concat_columns(chunks: Vec<WeightColumn>) -> WeightArray<'static> {
    let mut builder = WeightArrayBuilder::default();
    builder.append(&chunks.iter().collect::<Vec<_>>(), 0);
    builder.into_array()
}

fn append_converted<'a, T: Copy + Send + Sync>(
    values: &mut Vec<T>,
    sources: impl Iterator<Item = &'a WeightColumn>,
    capacity_hint: usize,
    convert: impl Fn(ParsedWeight) -> T + Copy + Send,
) {
    let converted = sources.map(|source| (0..source.len()).map(move |index| convert(source.get(index))));
    parallel::extend_with_capacity_hint(values, converted, capacity_hint);
}

#[cfg(test)]
mod tests {
    use super::ParsedWeight::{Float, Integer};
    use super::*;

    #[test]
    fn widening_preserves_values_and_order() {
        let weights = [Integer(1), Integer(-2), Integer(1 << 40), Integer(3), Float(0.5), Integer(4)];
        for (len, chunk_len) in (0..=weights.len()).flat_map(|len| [(len, 1), (len, 2), (len, 6)]) {
            let mut builder = WeightArrayBuilder::default();
            for chunk in weights[..len].chunks(chunk_len) {
                let mut column = WeightColumn::default();
                chunk.iter().for_each(|&weight| column.push(weight));
                builder.append(&[&column], 0);
            }
            let array = builder.into_array();
            assert!(matches!(
                (len, &array),
                (..=2, WeightArray::I32(_)) | (3..=4, WeightArray::I64(_)) | (5.., WeightArray::F64(_))
            ));
            let actual = (0..array.len()).map(|index| array.get(index).to_f64());
            assert!(actual.eq(weights[..len].iter().map(|weight| weight.to_f64())));
        }
    }
}
