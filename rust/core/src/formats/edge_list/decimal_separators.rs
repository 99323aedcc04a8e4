//! Parses CSV weights with a decimal point or a decimal comma, and detects ambiguous ones.
//!
//! Either character can also be a thousands separator: `1,234` is 1234 or 1.234. The weight is parsed as the
//! latter, and the file is rejected afterwards unless the rest of the column or the delimiter confirms that.

use crate::formats::numbers::{ParsedWeight, parse_weight};

/// The occurrences of one separator character in the weight column.
#[derive(Clone, Copy, Default)]
struct SeparatorUsage {
    /// A file offset in the first row that uses the separator.
    first_offset: Option<usize>,
    /// Whether it occurs in a position where a thousands separator cannot, as in `0,5`.
    is_decimal: bool,
}

impl SeparatorUsage {
    fn append(&mut self, later: Self) {
        self.first_offset = self.first_offset.or(later.first_offset);
        self.is_decimal |= later.is_decimal;
    }
}

/// The occurrences of points and commas in the weight column of consecutive rows.
#[derive(Default)]
pub(super) struct DecimalSeparatorStats {
    point: SeparatorUsage,
    comma: SeparatorUsage,
}

impl DecimalSeparatorStats {
    /// Parses the weight `field` of the row at the file offset `row_offset`, and records its first separator.
    #[inline(always)]
    pub fn parse_and_record(&mut self, field: &str, row_offset: usize) -> Option<ParsedWeight> {
        let Some(index) = field.bytes().position(|byte| byte == b'.' || byte == b',') else {
            return parse_weight(field.as_bytes());
        };
        let is_comma = field.as_bytes()[index] == b',';
        let usage = if is_comma { &mut self.comma } else { &mut self.point };
        usage.first_offset.get_or_insert(row_offset);
        usage.is_decimal =
            usage.is_decimal || !could_separate_thousands(&field[..index], &field[index + 1..]);
        if is_comma {
            parse_weight(field.replacen(',', ".", 1).as_bytes())
        } else {
            parse_weight(field.as_bytes())
        }
    }

    /// Adds the statistics of `later` rows.
    pub fn append(&mut self, later: &Self) {
        self.point.append(later.point);
        self.comma.append(later.comma);
    }

    /// Returns the offset of the first row with an ambiguous separator, and an error message.
    ///
    /// A semicolon as `delimiter` indicates a locale with decimal commas, so there a point needs confirmation,
    /// and elsewhere a comma does. A comma is always ambiguous in a column that also has points.
    pub fn find_ambiguous_value(&self, delimiter: Option<u8>) -> Option<(usize, &'static str)> {
        let (Self { point, comma }, expects_commas) = (self, delimiter == Some(b';'));
        if expects_commas
            && !point.is_decimal
            && let Some(offset) = point.first_offset
        {
            return Some((
                offset,
                "the point in this weight could mark decimals or thousands; write it with a comma",
            ));
        }
        let is_comma_ambiguous = point.first_offset.is_some() || !(expects_commas || comma.is_decimal);
        let offset = comma.first_offset.filter(|_| is_comma_ambiguous)?;
        Some((offset, "the comma in this weight could mark decimals or thousands; write it with a point"))
    }
}

/// Returns whether a separator between `prefix` and `suffix` follows one to three characters, the first of
/// which is a nonzero digit, and precedes exactly three digits.
fn could_separate_thousands(prefix: &str, suffix: &str) -> bool {
    let prefix = prefix.trim_start_matches(['-', '+']).as_bytes();
    matches!((prefix.first(), prefix.len(), suffix.len()), (Some(b'1'..=b'9'), ..=3, 3))
        && suffix.bytes().all(|byte| byte.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ambiguity_depends_on_the_column_and_the_delimiter() {
        for (fields, delimiter, expected_row) in [
            (["7", "1,234"], b'\t', Some(1)),
            (["1,234", "0,5"], b'\t', None),
            (["1234,567", "0,234"], b'\t', None),
            (["7", "1.234"], b'\t', None),
            (["7", "1,234"], b';', None),
            (["-1.234", "900"], b';', Some(0)),
            (["1.234", "1.5"], b';', None),
            (["1.5", "0,5"], b';', Some(1)),
        ] {
            let mut stats = DecimalSeparatorStats::default();
            for (row, field) in fields.into_iter().enumerate() {
                let mut row_stats = DecimalSeparatorStats::default();
                let weight = row_stats.parse_and_record(field, row).map(ParsedWeight::to_f64);
                assert_eq!(weight, field.replace(',', ".").parse().ok());
                stats.append(&row_stats);
            }
            assert_eq!(
                stats.find_ambiguous_value(Some(delimiter)).map(|(row, _)| row),
                expected_row,
                "{fields:?}"
            );
        }
    }
}
