//! Reads and writes label files.
//!
//! If the vertices have no names, each line holds one label, as in the `.part.k` files of METIS. Otherwise each
//! line holds a vertex name, a tab and a label. When a file is read, any whitespace can replace the tab, named
//! lines can be in any order, and integer names can be omitted if the lines are in vertex order.

use std::io::Write;

use rustc_hash::FxHashMap;

use super::numbers::parse_canonical_integer;
use super::text::{Line, TextSpan, quote_field};
use super::vertex_names::VertexNames;
use crate::Result;
use crate::error::bail_invalid;
use crate::runtime::parallel;

/// Returns the contents of the label file for `labels`, with the lines in vertex order.
pub fn write_labels(labels: &[u32], names: &VertexNames) -> Vec<u8> {
    parallel::concat(&parallel::map_ranges(labels.len(), |vertices| {
        let mut bytes = Vec::new();
        for v in vertices {
            let result = match names {
                VertexNames::None => writeln!(bytes, "{}", labels[v]),
                VertexNames::Integers(names) => writeln!(bytes, "{}\t{}", names[v], labels[v]),
                VertexNames::Text(names) => writeln!(bytes, "{}\t{}", &names[v], labels[v]),
            };
            result.expect("writing to memory cannot fail");
        }
        bytes
    }))
}

/// Parses the labels of `n` vertices. A label is any string without whitespace. The distinct labels are
/// numbered from 0 in the order of their lowest vertices.
pub fn parse_labels(bytes: &[u8], n: usize, names: &VertexNames) -> Result<Vec<u32>> {
    let mut label_indices = FxHashMap::default();
    let intern_label = |field| {
        let next_index = label_indices.len() as u32;
        *label_indices.entry(field).or_insert(next_index)
    };
    Ok(extract_label_fields(bytes, n, names, None)?.into_iter().map(intern_label).collect())
}

/// Parses the fixed part or cluster of each of `n` vertices as an integer, which is -1 for a free vertex. A
/// file with named lines can omit the free vertices.
pub fn parse_fixed_labels(bytes: &[u8], n: usize, names: &VertexNames) -> Result<Vec<i32>> {
    let parse_field = |field| match parse_canonical_integer(field).and_then(|label| i32::try_from(label).ok())
    {
        Some(label) => Ok(label),
        None => bail_invalid!("{} is not a group number, or -1 for a free vertex", quote_field(field)),
    };
    extract_label_fields(bytes, n, names, Some(b"-1"))?.into_iter().map(parse_field).collect()
}

/// Returns the unparsed label of each vertex. In a file with named lines, a vertex without a line gets
/// `default_label`, and is an error if that is `None`.
fn extract_label_fields<'a>(
    bytes: &'a [u8],
    n: usize,
    names: &VertexNames,
    default_label: Option<&'a [u8]>,
) -> Result<Vec<&'a [u8]>> {
    let text = TextSpan::from_file(bytes)?;
    let lines = || text.data_lines(b"");
    // A string name can contain spaces, so all fields before the label count as one.
    let max_field_count = if matches!(names, VertexNames::Text(_)) { 2 } else { usize::MAX };
    let count_fields = |line: Line| line.count().min(max_field_count);
    let field_count = lines().next().map_or(1, count_fields);
    let (valid_field_counts, expected) = match names {
        VertexNames::None => (1..=1, "one label"),
        VertexNames::Integers(_) => {
            (1..=2, "a vertex name and a label, or a label alone, like the first line")
        }
        VertexNames::Text(_) => (2..=2, "a vertex name and a label"),
    };
    let is_valid = |line| count_fields(line) == field_count && valid_field_counts.contains(&field_count);
    if let Some(line) = lines().find(|&line| !is_valid(line)) {
        return Err(line.make_error(format_args!("expected {expected}, but found {} field(s)", line.count())));
    }
    let labels: Vec<&[u8]> = if field_count == 1 {
        lines().flatten().collect()
    } else {
        order_by_vertex(lines(), n, names, default_label)?
    };
    if labels.len() != n {
        bail_invalid!("there are {} labels, but the graph has {n} vertices", labels.len());
    }
    Ok(labels)
}

/// Returns the labels of named `lines` in vertex order.
fn order_by_vertex<'a>(
    lines: impl Iterator<Item = Line<'a>>,
    n: usize,
    names: &VertexNames,
    default_label: Option<&'a [u8]>,
) -> Result<Vec<&'a [u8]>> {
    // No field is empty, so an empty label marks a vertex that has not been listed.
    let mut labels: Vec<&[u8]> = vec![b""; n];
    for line in lines {
        let (trimmed, label) = (line.as_bytes().trim_ascii(), line.last().unwrap_or_default());
        let name = trimmed[..trimmed.len() - label.len()].trim_ascii_end();
        let Some(v) = names.find_vertex(name) else {
            return Err(line.make_error(format_args!("the graph has no vertex named {}", quote_field(name))));
        };
        if !std::mem::replace(&mut labels[v], label).is_empty() {
            return Err(line.make_error(format_args!("vertex {} is listed twice", quote_field(name))));
        }
    }
    if let Some(default_label) = default_label {
        labels.iter_mut().filter(|label| label.is_empty()).for_each(|label| *label = default_label);
    }
    match (labels.iter().position(|label| label.is_empty()), names) {
        (Some(v), VertexNames::Integers(names)) => bail_invalid!("vertex {} has no label", names[v]),
        (Some(v), VertexNames::Text(names)) => bail_invalid!("vertex {:?} has no label", &names[v]),
        _ => Ok(labels),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::testing::assert_parse_error;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn labels_round_trip_with_each_kind_of_name() {
        let n = 2 * parallel::CHUNK_SIZE + 3;
        let labels: Vec<u32> = (0..n as u32).map(|v| v % 11).collect();
        let strings: Vec<_> = (0..n).map(|v| format!("é {v:06}")).collect();
        for names in [
            VertexNames::None,
            VertexNames::Integers((0..n as i64).map(|v| 3 * v - 10).collect()),
            VertexNames::Text(strings.iter().map(String::as_str).collect()),
        ] {
            let bytes = assert_same_on_any_thread_count(|| write_labels(&labels, &names));
            assert!(parse_labels(&bytes, n, &names).unwrap() == labels);
        }
    }

    #[test]
    fn named_lines_can_be_reordered_or_omitted() {
        let names = VertexNames::Integers(vec![-1, 2, 30]);
        assert_eq!(parse_labels(b"30 x\n-1 y\n\n2 x\n", 3, &names).unwrap(), [0, 1, 1]);
        assert_eq!(parse_labels(b"y\nx\nx\n", 3, &names).unwrap(), [0, 1, 1]);
        assert_eq!(parse_fixed_labels(b"30 4\n", 3, &names).unwrap(), [-1, -1, 4]);
        assert_eq!(parse_labels(b"30 4\n", 3, &names).unwrap_err().to_string(), "vertex -1 has no label");
    }

    #[test]
    fn errors_report_the_line() {
        let names = VertexNames::Text(["a", "b"].into_iter().collect());
        for (text, line, fragment) in [
            ("a 0\n\nb\n", 3, "found 1 field"),
            ("a 0\nc 1\n", 2, "no vertex named \"c\""),
            ("b 0\na 0\nb 1\n", 3, "listed twice"),
        ] {
            assert_parse_error(parse_labels(text.as_bytes(), 2, &names), line, fragment, None);
        }
    }
}
