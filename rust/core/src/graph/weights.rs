//! Weight arrays in the type that the caller gave, and the types in which they are summed.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use bytemuck::Zeroable;

use crate::runtime::parallel;

/// An array of weights in one of the types that can be borrowed.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum WeightArray<'a> {
    I32(Cow<'a, [i32]>),
    I64(Cow<'a, [i64]>),
    F32(Cow<'a, [f32]>),
    F64(Cow<'a, [f64]>),
}

/// Evaluates `$body` with `$values` bound to the typed slice inside a [`WeightArray`].
macro_rules! with_slice {
    ($weights:expr, |$values:ident| $body:expr) => {
        match $weights {
            $crate::graph::WeightArray::I32($values) => $body,
            $crate::graph::WeightArray::I64($values) => $body,
            $crate::graph::WeightArray::F32($values) => $body,
            $crate::graph::WeightArray::F64($values) => $body,
        }
    };
}
pub(crate) use with_slice;

/// Evaluates `$body` with `$weight` bound to a function from an index to its weight as a
/// [`WeightSum`]. The argument is an `Option<&WeightArray>`, and `None` means that every weight is 1.
macro_rules! with_weight {
    ($weights:expr, |$weight:ident| $body:expr) => {
        match $weights {
            None => {
                let $weight = |_: usize| 1_i64;
                $body
            }
            Some(weights) => $crate::graph::with_slice!(weights, |values| {
                let values = &values[..];
                let $weight = move |index: usize| $crate::graph::StoredWeight::widen(values[index]);
                $body
            }),
        }
    };
}
pub(crate) use with_weight;

impl WeightArray<'_> {
    pub(crate) fn len(&self) -> usize {
        with_slice!(self, |values| values.len())
    }

    /// Returns a view of the same values.
    pub(crate) fn borrowed(&self) -> WeightArray<'_> {
        match self {
            Self::I32(values) => WeightArray::I32(Cow::Borrowed(values)),
            Self::I64(values) => WeightArray::I64(Cow::Borrowed(values)),
            Self::F32(values) => WeightArray::F32(Cow::Borrowed(values)),
            Self::F64(values) => WeightArray::F64(Cow::Borrowed(values)),
        }
    }

    pub(crate) fn get(&self, index: usize) -> Scalar {
        with_slice!(self, |values| values[index].widen().to_scalar())
    }

    /// Returns the index of the first NaN or infinity.
    pub(crate) fn find_non_finite(&self) -> Option<usize> {
        with_slice!(self, |values| parallel::find_first(values.len(), |index| !values[index]
            .widen()
            .to_f64()
            .is_finite()))
    }
}

/// A weight or a sum of weights. A sum of integers is exact.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Scalar {
    Integer(i128),
    Float(f64),
}

impl Scalar {
    /// Returns the nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// Returns `self + factor × count`, which is exact if both numbers are integers and it fits.
    pub(crate) fn add_product(self, factor: Self, count: u64) -> Self {
        let exact = match (self, factor) {
            (Self::Integer(base), Self::Integer(factor)) => {
                factor.checked_mul(count.into()).and_then(|product| product.checked_add(base))
            }
            _ => None,
        };
        exact.map_or_else(|| Self::Float(self.to_f64() + factor.to_f64() * count as f64), Self::Integer)
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Scalar {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(own), Self::Integer(other)) => own.partial_cmp(other),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// A type in which no graph's weights overflow when they are added up.
pub(crate) trait WeightSum:
    Copy
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + AddAssign
    + Sum
    + Zeroable
    + Send
    + Sync
{
    const ONE: Self;
    /// Whether sums are free of rounding.
    const IS_EXACT: bool;

    fn to_scalar(self) -> Scalar;
    fn to_f64(self) -> f64;
    fn multiply(self, count: u32) -> Self;
    /// Returns a bit pattern that is the same for equal values, including 0.0 and -0.0.
    fn canonical_bits(self) -> u64;

    /// Returns `self` if `condition` holds and otherwise zero, without a branch.
    #[inline(always)]
    fn keep_if(self, condition: bool) -> Self {
        std::hint::select_unpredictable(condition, self, Self::default())
    }
}

macro_rules! impl_weight_sum {
    ($type:ty, $variant:ident, |$value:ident| $bits:expr) => {
        impl WeightSum for $type {
            const ONE: Self = 1 as Self;
            const IS_EXACT: bool = matches!(Scalar::$variant(0 as _), Scalar::Integer(_));

            fn to_scalar(self) -> Scalar {
                Scalar::$variant(self.into())
            }
            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }
            #[inline(always)]
            fn multiply(self, count: u32) -> Self {
                self * Self::from(count)
            }
            #[inline(always)]
            fn canonical_bits(self) -> u64 {
                let $value = self;
                $bits
            }
        }
    };
}
impl_weight_sum!(i64, Integer, |value| value as u64);
impl_weight_sum!(i128, Integer, |value| value as u64);
impl_weight_sum!(f64, Float, |value| (value + 0.0).to_bits());

/// A type in which weights are stored.
pub(crate) trait StoredWeight: Copy + Send + Sync {
    type Wide: WeightSum;
    fn widen(self) -> Self::Wide;
}

macro_rules! impl_stored_weight {
    ($($type:ty => $sum:ty),*) => {$(
        impl StoredWeight for $type {
            type Wide = $sum;
            #[inline(always)]
            fn widen(self) -> $sum {
                self.into()
            }
        }
    )*};
}
impl_stored_weight!(i32 => i128, i64 => i128, f32 => f64, f64 => f64);

/// Returns the largest power of two that is at most `value`, which must be positive and may be subnormal.
pub(crate) fn floor_power_of_two(value: f64) -> f64 {
    let mantissa_bit_count = value.to_bits().ilog2().min(52);
    f64::from_bits(value.to_bits() >> mantissa_bit_count << mantissa_bit_count)
}
