//! Regression tests for inputs that the fuzz targets found.

use partita_core::formats::{ReadOptions, TableLayout, VertexNames, parse_graph, stream_edge_list};

#[test]
fn streaming_and_parsing_agree_on_skipped_lines() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("skipped_lines.txt");
    let options = ReadOptions {
        layout: TableLayout { skipped_line_count: 1, ..TableLayout::default() },
        ..ReadOptions::default()
    };
    for (contents, expected_edge_count) in [(&b"\0X"[..], None), (b"title\n1 2\n", Some(1))] {
        std::fs::write(&path, contents).unwrap();
        for result in [stream_edge_list(&path, options), parse_graph(contents, options).ok()] {
            assert_eq!(result.map(|(graph, _)| graph.m()), expected_edge_count);
        }
    }
}

#[test]
fn minimum_integer_followed_by_a_letter_is_a_string_name() {
    let (_, names) = parse_graph(b"-9223372036854775808O 1\n", ReadOptions::default()).unwrap();
    assert_eq!(names, VertexNames::Text(["-9223372036854775808O", "1"].into_iter().collect()));
}
