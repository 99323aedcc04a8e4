//! Parses a single field as a number.

/// Every field of up to this many digits fits in an `i64`.
const MAX_SAFE_DIGIT_COUNT: usize = 18;

/// A finite weight, which is kept as an integer if the file spells it as one that fits in 64 bits.
#[derive(Clone, Copy)]
pub(super) enum ParsedWeight {
    Integer(i64),
    Float(f64),
}

impl ParsedWeight {
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Integer(integer) => integer,
            Self::Float(float) => float as i64,
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

/// Parses a decimal integer with an optional sign and optional leading zeros.
#[inline(always)]
pub(super) fn parse_integer(field: &[u8]) -> Option<i64> {
    // Long fields go to the standard library, because with overflow checks `atoi_simd` panics on `i64::MIN`
    // followed by a letter.
    match field.len() {
        ..=MAX_SAFE_DIGIT_COUNT => atoi_simd::parse::<i64, true, true>(field).ok(),
        _ if field[1..].iter().all(u8::is_ascii_digit) => str::from_utf8(field).ok()?.parse().ok(),
        _ => None,
    }
}

/// Parses an integer only if formatting it reproduces `field`, which excludes `007`, `+7` and `-0`.
#[inline(always)]
pub(super) fn parse_canonical_integer(field: &[u8]) -> Option<i64> {
    parse_integer(field).filter(|_| matches!(field, [b'0'] | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]))
}

/// Parses an integer or a finite float.
#[inline(always)]
pub(super) fn parse_weight(field: &[u8]) -> Option<ParsedWeight> {
    let parse_float = || fast_float2::parse(field).ok().filter(|float: &f64| float.is_finite());
    parse_integer(field).map(ParsedWeight::Integer).or_else(|| parse_float().map(ParsedWeight::Float))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn parse_weight_matches_standard_library(
            field in "[-+]{0,2}[0-9]{0,22}[.]?[0-9]{0,22}([eE][-+]?[0-9]{0,3})?|inf|nan",
        ) {
            let expected = field.parse().ok().filter(|float: &f64| float.is_finite());
            prop_assert_eq!(parse_weight(field.as_bytes()).map(ParsedWeight::to_f64), expected);
        }

        #[test]
        fn canonical_integers_round_trip(field in "[-+]?0?[0-9]{0,20}x?") {
            let expected = field.parse().ok().filter(|integer: &i64| integer.to_string() == field);
            prop_assert_eq!(parse_canonical_integer(field.as_bytes()), expected);
        }
    }
}
