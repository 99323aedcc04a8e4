//! Converts a list of vertex pairs to sorted symmetric rows, and merges the occurrences of each pair.
//!
//! A parallel counting sort assigns every pair to the row of its smaller endpoint, and each row is then sorted
//! and merged independently. Weights are summed in ascending order, so the input order cannot change a
//! floating-point sum. The time is O(m log Δ) for maximum degree Δ.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::str::FromStr;

use bytemuck::Zeroable;

use super::adjacency::Adjacency;
use super::tolerance::Tolerance;
use super::upper_triangle::{MatrixEntry, UpperTriangle, reverse_block_index};
use super::weights::{Scalar, StoredWeight, WeightArray, WeightSum, with_slice};
use crate::collections::{Buckets, KeyBlocks, KeyGroups};
use crate::runtime::parallel::{self, ScratchPool};
use crate::{Error, Hint, Result};

/// The rule that combines the two directions of a pair into one edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetrize {
    /// Takes the larger of the given weights.
    Max,
    /// Takes their sum. A loop has only one direction, so it keeps its weight.
    Sum,
    /// Takes their mean. A missing direction counts as 0 in a matrix, and is omitted in an edge list.
    Mean,
}

impl FromStr for Symmetrize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "max" => Ok(Self::Max),
            "sum" => Ok(Self::Sum),
            "mean" => Ok(Self::Mean),
            _ => {
                Err(Error::invalid_parameter("symmetrize", r#""max", "sum" or "mean""#, format!("{text:?}")))
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputKind {
    /// An edge may be given in one direction only.
    EdgeList,
    /// An edge is expected in both directions.
    Matrix,
}

/// Pairs whose endpoints are below `n`. Owned arrays are freed before the rows are written.
pub(super) struct PairList<'a> {
    pub n: usize,
    /// The sources and the targets.
    pub endpoints: [Cow<'a, [u32]>; 2],
    pub policy: MergePolicy,
}

/// The rules that combine the weights of all occurrences of a pair.
pub(super) struct MergePolicy {
    pub input_kind: InputKind,
    pub symmetrize: Option<Symmetrize>,
    pub tolerance: Tolerance,
}

impl PairList<'_> {
    /// Builds the rows. Integer weights stay integers unless they are averaged.
    pub(super) fn into_csr(
        self,
        weights: Option<WeightArray>,
    ) -> Result<(Adjacency<'static>, Option<WeightArray<'static>>)> {
        let wrap_integers =
            |(adjacency, weights): (_, Vec<i64>)| (adjacency, Some(WeightArray::I64(weights.into())));
        let wrap_floats =
            |(adjacency, weights): (_, Vec<f64>)| (adjacency, Some(WeightArray::F64(weights.into())));
        let keeps_integers = self.policy.symmetrize != Some(Symmetrize::Mean);
        Ok(match weights {
            None if self.policy.input_kind == InputKind::EdgeList => (self.merge_pairs(|_| ())?.0, None),
            None if keeps_integers => wrap_integers(self.merge_pairs(|_| 1)?),
            None => wrap_floats(self.merge_pairs(|_| 1.0)?),
            Some(WeightArray::I32(values)) if keeps_integers => {
                wrap_integers(self.merge_pairs(move |pair| values[pair].into())?)
            }
            Some(WeightArray::I64(values)) if keeps_integers => {
                wrap_integers(self.merge_pairs(move |pair| values[pair])?)
            }
            Some(weights) => {
                wrap_floats(with_slice!(weights, |values| self
                    .merge_pairs(move |pair| values[pair].widen().to_f64())?))
            }
        })
    }

    fn merge_pairs<W: MergeableWeight>(
        self,
        get_weight: impl Fn(usize) -> W + Sync,
    ) -> Result<(Adjacency<'static>, Vec<W>)> {
        let (n, policy, sources, targets) =
            (self.n, &self.policy, &self.endpoints[0][..], &self.endpoints[1][..]);
        let blocks = KeyBlocks::new(n, (2 * sources.len() + n) / (2 * parallel::CHUNK_SIZE));
        let get_entry = move |pair: usize| {
            let (u, v) = (sources[pair], targets[pair]);
            (u.min(v), u.max(v) << 1 | u32::from(u > v), get_weight(pair))
        };
        let get_bucket =
            |pair: usize| reverse_block_index(blocks, blocks.block_of(sources[pair].min(targets[pair])));
        let mut entries = Buckets::new(sources.len(), blocks.block_count(), get_bucket, get_entry);
        drop(self.endpoints);
        let scratch = ScratchPool::default();
        let lengths = parallel::map_items(entries.iter_mut(), |bucket, entries| {
            let rows = blocks.keys(reverse_block_index(blocks, bucket));
            scratch.with(KeyGroups::default, |groups| {
                groups.fill(entries, rows.clone(), |entry| entry.0);
                (0..rows.len()).try_fold(0, |len, offset| {
                    Ok(len + policy.merge_row(groups.get_mut(offset), &mut entries[len..])?)
                })
            })
        });
        let lengths = lengths.into_iter().rev().collect::<Result<_>>()?;
        Ok(UpperTriangle { n, blocks, entries, lengths }.into_symmetric_csr())
    }
}

impl MergePolicy {
    /// Writes one entry for each distinct column of `row` to `merged`, and returns their count. The column of
    /// an input entry is encoded as `2 * column + 1` if the pair was given as (column, row), else as `2 * column`.
    #[inline(always)]
    fn merge_row<W: MergeableWeight>(
        &self,
        row: &mut [MatrixEntry<W>],
        merged: &mut [MatrixEntry<W>],
    ) -> Result<usize> {
        row.sort_unstable_by_key(|entry| entry.1);
        let mut len = 0;
        for occurrences in row.chunk_by_mut(|a, b| a.1 >> 1 == b.1 >> 1) {
            let (u, v) = (occurrences[0].0, occurrences[0].1 >> 1);
            let is_trivial =
                size_of::<W>() == 0 || (occurrences.len() == 1 && self.input_kind == InputKind::EdgeList);
            merged[len] =
                (u, v, if is_trivial { occurrences[0].2 } else { self.combine_weights(u, v, occurrences)? });
            len += 1;
        }
        Ok(len)
    }

    /// Returns the weight of the edge between `u` and `v`, where `u <= v`.
    fn combine_weights<W: MergeableWeight>(
        &self,
        u: u32,
        v: u32,
        occurrences: &mut [MatrixEntry<W>],
    ) -> Result<W> {
        let (forward, backward) =
            occurrences.split_at_mut(occurrences.partition_point(|entry| entry.1 & 1 == 0));
        let (forward, backward) = (sum_weights([u, v], forward)?, sum_weights([u, v], backward)?);
        let [first, second] = [forward, backward].map(Option::unwrap_or_default);
        let differs_by_rounding = || {
            let is_comparable = self.input_kind == InputKind::Matrix || forward.and(backward).is_some();
            is_comparable
                && self.tolerance.accepts([u, v], [first, second].map(|weight| weight.to_scalar().to_f64()))
        };
        match (forward, backward) {
            (Some(weight), _) if u == v => Ok(weight),
            _ if self.symmetrize.is_none() && first != second && differs_by_rounding() => {
                Ok(first.midpoint(second))
            }
            (Some(_), Some(_)) => self.combine_directions([u, v], first, second),
            (Some(_), None) => self.complete_single_direction([u, v], first),
            (None, _) => self.complete_single_direction([v, u], second),
        }
    }

    fn complete_single_direction<W: MergeableWeight>(&self, edge: [u32; 2], weight: W) -> Result<W> {
        match (self.input_kind, self.symmetrize) {
            (InputKind::Matrix, Some(Symmetrize::Mean)) => Ok(weight.midpoint(W::default())),
            (InputKind::Matrix, None) if weight != W::default() => {
                Err(make_asymmetry_error(edge, "is listed in this direction only"))
            }
            _ => Ok(weight),
        }
    }

    fn combine_directions<W: MergeableWeight>(&self, edge: [u32; 2], forward: W, backward: W) -> Result<W> {
        match self.symmetrize {
            Some(Symmetrize::Max) => Ok(if forward.compare(backward).is_ge() { forward } else { backward }),
            Some(Symmetrize::Sum) => forward.checked_add(backward).ok_or_else(|| make_overflow_error(edge)),
            Some(Symmetrize::Mean) => Ok(forward.midpoint(backward)),
            None if forward == backward => Ok(forward),
            None => {
                let (forward, backward) = (forward.to_scalar(), backward.to_scalar());
                Err(make_asymmetry_error(
                    edge,
                    &format!("has weight {forward} in this direction and {backward} in the other"),
                ))
            }
        }
    }
}

/// Sums the weights of `entries` in ascending order. Returns `None` if there are none.
fn sum_weights<W: MergeableWeight>(edge: [u32; 2], entries: &mut [MatrixEntry<W>]) -> Result<Option<W>> {
    entries.sort_unstable_by(|a, b| a.2.compare(b.2));
    let Some((first, rest)) = entries.split_first() else { return Ok(None) };
    let sum = rest.iter().try_fold(first.2, |sum, entry| sum.checked_add(entry.2));
    sum.map(Some).ok_or_else(|| make_overflow_error(edge))
}

#[cold]
fn make_asymmetry_error(edge: [u32; 2], problem: &str) -> Error {
    Error::invalid_edge(edge, format!("{problem}, so the graph is not symmetric")).with_hint(Hint::Symmetrize)
}

#[cold]
fn make_overflow_error(edge: [u32; 2]) -> Error {
    Error::invalid_edge(edge, "has weights whose sum overflows 64 bits; give them as floats".into())
}

/// The weight of an input pair. The type `()` stands for an unweighted pair.
trait MergeableWeight: Copy + Default + PartialEq + Zeroable + Send + Sync {
    fn compare(self, other: Self) -> Ordering;
    fn checked_add(self, other: Self) -> Option<Self>;
    fn midpoint(self, other: Self) -> Self;
    fn to_scalar(self) -> Scalar;
}

impl MergeableWeight for () {
    fn compare(self, (): Self) -> Ordering {
        Ordering::Equal
    }
    fn checked_add(self, (): Self) -> Option<Self> {
        Some(())
    }
    fn midpoint(self, (): Self) {}
    fn to_scalar(self) -> Scalar {
        Scalar::Integer(1)
    }
}

impl MergeableWeight for i64 {
    fn compare(self, other: Self) -> Ordering {
        self.cmp(&other)
    }
    fn checked_add(self, other: Self) -> Option<Self> {
        i64::checked_add(self, other)
    }
    fn midpoint(self, other: Self) -> Self {
        i64::midpoint(self, other)
    }
    fn to_scalar(self) -> Scalar {
        Scalar::Integer(self.into())
    }
}

impl MergeableWeight for f64 {
    fn compare(self, other: Self) -> Ordering {
        self.total_cmp(&other)
    }
    /// Validation of the merged graph reports an infinite sum.
    fn checked_add(self, other: Self) -> Option<Self> {
        Some(self + other)
    }
    fn midpoint(self, other: Self) -> Self {
        f64::midpoint(self, other)
    }
    fn to_scalar(self) -> Scalar {
        Scalar::Float(self)
    }
}
