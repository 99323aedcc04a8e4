//! Validates CSR arrays in one parallel streaming pass, in O(n + m) time.
//!
//! The symmetry test needs no search. Each arc (u, v) adds a 64-bit hash of (min(u, v), max(u, v), weight) to
//! a fingerprint if u < v and subtracts it if u > v, so the arcs of a symmetric matrix cancel.

use std::ops::Range;

use super::adjacency::{Adjacency, MAX_VERTICES, Offsets};
use super::checksum::hash_rows;
use super::weights::{WeightArray, WeightSum, with_weight};
use crate::error::bail_invalid;
use crate::runtime::parallel;
use crate::runtime::random::mix_bits;
use crate::{Error, Result};

/// The sources of a row up to this length are written by one fixed-size fill, without a loop.
const SHORT_ROW_LEN: usize = 16;

/// Statistics of the edges, which validation computes so that no later call needs a pass for them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GraphStats {
    /// The number of loops.
    pub loop_count: usize,
    /// The minimum edge weight, or +∞ without edges.
    pub min_weight: f64,
    /// The maximum edge weight, or −∞ without edges.
    pub max_weight: f64,
    /// The sum of the absolute weights of all arcs.
    pub total_absolute_weight: f64,
}

impl GraphStats {
    /// Whether some edge has a weight other than 1.
    pub fn is_weighted(&self) -> bool {
        self.min_weight < 1.0 || self.max_weight > 1.0
    }
}

/// The properties of a range of rows.
pub(super) struct ValidationReport {
    pub stats: GraphStats,
    /// Whether every row is strictly increasing.
    pub is_sorted: bool,
    pub checksum: u64,
    symmetry_fingerprint: u64,
    /// Whether the offsets are non-decreasing and all offsets and targets are in range.
    is_in_range: bool,
}

impl ValidationReport {
    /// The report for no arcs, which is the identity of [`Self::merge`].
    const EMPTY: Self = Self {
        stats: GraphStats {
            loop_count: 0,
            min_weight: f64::INFINITY,
            max_weight: f64::NEG_INFINITY,
            total_absolute_weight: 0.0,
        },
        is_sorted: true,
        checksum: 0,
        symmetry_fingerprint: 0,
        is_in_range: true,
    };

    /// The result is meaningful only if the rows have no duplicates.
    pub fn is_symmetric(&self) -> bool {
        self.symmetry_fingerprint == 0
    }

    fn merge(self, other: Self) -> Self {
        let stats = GraphStats {
            loop_count: self.stats.loop_count + other.stats.loop_count,
            min_weight: self.stats.min_weight.min(other.stats.min_weight),
            max_weight: self.stats.max_weight.max(other.stats.max_weight),
            total_absolute_weight: self.stats.total_absolute_weight + other.stats.total_absolute_weight,
        };
        Self {
            stats,
            is_sorted: self.is_sorted && other.is_sorted,
            checksum: self.checksum.wrapping_add(other.checksum),
            symmetry_fingerprint: self.symmetry_fingerprint.wrapping_add(other.symmetry_fingerprint),
            is_in_range: self.is_in_range && other.is_in_range,
        }
    }
}

/// Returns an error for malformed arrays or non-finite weights. Unsorted or asymmetric rows are no error.
pub(super) fn validate_csr(adjacency: &Adjacency, weights: Option<&WeightArray>) -> Result<ValidationReport> {
    check_lengths(adjacency, weights)?;
    let tasks = adjacency.split_into_tasks();
    let reports = with_weight!(weights, |get_weight| {
        parallel::map_items(tasks, |_, rows| {
            let report = validate_rows(adjacency, rows.clone(), weights.map(|_| get_weight));
            let is_weighted = report.stats.is_weighted();
            ValidationReport {
                checksum: hash_rows(adjacency, weights.filter(|_| is_weighted), rows),
                ..report
            }
        })
    });
    let report = reports.into_iter().fold(ValidationReport::EMPTY, ValidationReport::merge);
    if !report.is_in_range {
        return Err(make_range_error(adjacency));
    }
    if !report.stats.total_absolute_weight.is_finite() {
        let Some((arc, weights)) = weights.and_then(|weights| Some((weights.find_non_finite()?, weights)))
        else {
            bail_invalid!("the sum of the edge weights overflows a 64-bit float; scale them down");
        };
        let problem = format!("has weight {}; weights must be finite", weights.get(arc));
        return Err(Error::invalid_edge(adjacency.find_endpoints(arc), problem));
    }
    Ok(report)
}

/// Checks in constant time that the lengths of the arrays and the first and last offsets are consistent.
pub(super) fn check_lengths(adjacency: &Adjacency, weights: Option<&WeightArray>) -> Result<()> {
    let (offsets, arc_count) = (&adjacency.offsets, adjacency.targets.len());
    if offsets.len() == 0 {
        bail_invalid!("indptr is empty; it needs one entry more than there are vertices");
    }
    check_vertex_count(adjacency.n() as u64)?;
    if offsets.get(0) != 0 {
        bail_invalid!("indptr must start at 0, not {}", get_signed_offset(offsets, 0));
    }
    if offsets.get(adjacency.n()) != arc_count {
        let last_offset = get_signed_offset(offsets, adjacency.n());
        bail_invalid!("indptr ends at {last_offset}, but indices has {arc_count} entries");
    }
    match weights {
        Some(weights) if weights.len() != arc_count => {
            bail_invalid!("there are {} weights for {arc_count} indices", weights.len())
        }
        _ => Ok(()),
    }
}

/// Returns an error if `n` exceeds [`MAX_VERTICES`].
pub fn check_vertex_count(n: u64) -> Result<()> {
    if n > MAX_VERTICES as u64 {
        bail_invalid!("a graph can have at most {MAX_VERTICES} vertices, not {n}");
    }
    Ok(())
}

/// Computes the report of `rows`, except for the checksum.
fn validate_rows<T: WeightSum>(
    adjacency: &Adjacency,
    rows: Range<usize>,
    get_weight: Option<impl Fn(usize) -> T>,
) -> ValidationReport {
    let arcs = adjacency.offsets.get(rows.start)..adjacency.offsets.get(rows.end);
    let are_offsets_sorted = rows.clone().all(|v| adjacency.offsets.get(v) <= adjacency.offsets.get(v + 1));
    let Some(targets) = adjacency.targets.get(arcs.clone()).filter(|_| are_offsets_sorted) else {
        return ValidationReport { is_in_range: false, ..ValidationReport::EMPTY };
    };
    if targets.is_empty() {
        return ValidationReport::EMPTY;
    }
    // With an explicit source for each arc, the checks are flat loops without a branch at the end of a row.
    // A fill may overrun its row; the following rows overwrite the excess.
    let mut sources = vec![0_u32; targets.len() + SHORT_ROW_LEN];
    for v in rows {
        let row = adjacency.arcs(v);
        let output = &mut sources[row.start - arcs.start..];
        output[..SHORT_ROW_LEN].fill(v as u32);
        if row.len() > SHORT_ROW_LEN {
            output[..row.len()].fill(v as u32);
        }
    }
    let (mut min_weight, mut max_weight, mut total_absolute_weight) = (1.0, 1.0, targets.len() as f64);
    // SciPy stores an unweighted graph with weights of 1. That weight has the salt 0, as a missing weight has,
    // so a task whose weights are all 1 can skip them.
    let get_weight = get_weight.filter(|get_weight| {
        !arcs.clone().fold(true, |are_ones, arc| are_ones & (get_weight(arc) == T::ONE))
    });
    let weight_salts: Option<Vec<u64>> = get_weight.map(|get_weight| {
        (min_weight, max_weight, total_absolute_weight) = (f64::INFINITY, f64::NEG_INFINITY, 0.0);
        let record_weight = |weight: T| {
            let value = weight.to_f64();
            min_weight = if value < min_weight { value } else { min_weight };
            max_weight = if value > max_weight { value } else { max_weight };
            total_absolute_weight += value.abs();
            weight.canonical_bits() ^ T::ONE.canonical_bits()
        };
        arcs.map(get_weight).map(record_weight).collect()
    });
    let mut report = scan_arcs(adjacency.n(), &sources[..targets.len()], targets, weight_salts.as_deref());
    report.stats = GraphStats { min_weight, max_weight, total_absolute_weight, ..report.stats };
    report
}

/// Computes the fingerprint, the loop count, the sortedness and the range check, in loops that vectorize.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn scan_arcs(n: usize, sources: &[u32], targets: &[u32], weight_salts: Option<&[u64]>) -> ValidationReport {
    let iter_arcs = || sources.iter().copied().zip(targets.iter().copied());
    let hash_arc = |(u, v): (u32, u32), salt: u64| {
        let hash = mix_bits((u64::from(u.min(v)) << 32 | u64::from(u.max(v))) ^ salt);
        (hash & u64::from(u < v).wrapping_neg()).wrapping_sub(hash & u64::from(u > v).wrapping_neg())
    };
    let symmetry_fingerprint = match weight_salts {
        None => iter_arcs().map(|arc| hash_arc(arc, 0)).fold(0, u64::wrapping_add),
        Some(salts) => iter_arcs()
            .zip(salts)
            .map(|(arc, &salt)| hash_arc(arc, mix_bits(salt)))
            .fold(0, u64::wrapping_add),
    };
    let next_arcs = sources[1..].iter().zip(&targets[1..]);
    let unsorted_flag = iter_arcs()
        .zip(next_arcs)
        .fold(0, |flag, ((u, v), (&next_u, &next_v))| flag | u32::from((u == next_u) & (v >= next_v)));
    let loop_count: u32 = iter_arcs().map(|(u, v)| u32::from(u == v)).sum();
    ValidationReport {
        stats: GraphStats { loop_count: loop_count as usize, ..ValidationReport::EMPTY.stats },
        is_sorted: unsorted_flag == 0,
        checksum: 0,
        symmetry_fingerprint,
        is_in_range: (targets.iter().copied().fold(0, u32::max) as usize) < n,
    }
}

/// Locates the first decreasing offset, or else the first target that is out of range.
fn make_range_error(adjacency: &Adjacency) -> Error {
    let n = adjacency.n();
    let get_offset = |index| get_signed_offset(&adjacency.offsets, index);
    if let Some(v) = parallel::find_first(n, |v| get_offset(v) > get_offset(v + 1)) {
        let (start, end) = (get_offset(v), get_offset(v + 1));
        return Error::InvalidInput(format!("indptr decreases from {start} to {end} at index {}", v + 1));
    }
    let arc = parallel::find_first(adjacency.targets.len(), |arc| adjacency.targets[arc] as usize >= n)
        .unwrap_or(0);
    make_id_error("indices", arc, (adjacency.targets[arc] as i32).into(), n)
}

pub(super) fn make_id_error(array_name: &str, index: usize, id: i64, n: usize) -> Error {
    Error::InvalidInput(format!(
        "{array_name}[{index}] is {id}, but a vertex id must be at least 0 and below {n}"
    ))
}

/// Returns an offset as the caller's array of signed integers holds it.
fn get_signed_offset(offsets: &Offsets, index: usize) -> i64 {
    match offsets {
        Offsets::Narrow(offsets) => (offsets[index] as i32).into(),
        Offsets::Wide(offsets) => offsets[index] as i64,
    }
}

/// Converts `ids` to 32 bits, and checks that they are in `0..n`. An error names the array `array_name`.
pub fn narrow_ids(array_name: &str, ids: &[i64], n: usize) -> Result<Vec<u32>> {
    check_vertex_count(n as u64)?;
    let narrowed = parallel::tabulate(ids.len(), |index| u32::try_from(ids[index]).unwrap_or(u32::MAX));
    match parallel::find_first(ids.len(), |index| narrowed[index] as usize >= n) {
        Some(index) => Err(make_id_error(array_name, index, ids[index], n)),
        None => Ok(narrowed),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validate_arrays(offsets: &[u32], targets: &[u32], weights: &[f64]) -> Result<ValidationReport> {
        let adjacency = Adjacency { offsets: Offsets::Narrow(offsets.into()), targets: targets.into() };
        validate_csr(&adjacency, Some(&WeightArray::F64(weights.into())))
    }

    #[test]
    fn the_report_describes_order_symmetry_and_weights() {
        let report = validate_arrays(&[0, 2, 3], &[0, 1, 0], &[-4.0, 2.0, 2.0]).unwrap();
        assert!(report.is_sorted && report.is_symmetric());
        assert_eq!(
            report.stats,
            GraphStats { loop_count: 1, min_weight: -4.0, max_weight: 2.0, total_absolute_weight: 8.0 }
        );
        assert!(!validate_arrays(&[0, 2, 3], &[1, 0, 0], &[1.0; 3]).unwrap().is_sorted);
        assert!(!validate_arrays(&[0, 1, 2], &[1, 0], &[2.0, 3.0]).unwrap().is_symmetric());
    }

    #[test]
    fn errors_name_the_invalid_entry() {
        let get_message = |result: Result<ValidationReport>| result.err().unwrap().to_string();
        assert!(get_message(validate_arrays(&[0, 2, 1], &[1], &[1.0])).contains("from 2 to 1 at index 2"));
        assert!(get_message(validate_arrays(&[0, 1, 2], &[1, 2], &[1.0; 2])).contains("indices[1] is 2"));
        assert!(get_message(validate_arrays(&[0, 1, 2], &[1, 0], &[1.0, f64::NAN])).contains("edge (1, 0)"));
    }
}
