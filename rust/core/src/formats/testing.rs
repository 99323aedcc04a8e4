//! Temporary files and assertions that the tests of the parsers share.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::graph::Graph;
use crate::{Error, Hint, Result};

/// Calls `test` with the path of a temporary file that holds `contents`.
pub fn with_temporary_file<T>(contents: &[u8], test: impl FnOnce(&Path) -> T) -> T {
    static FILE_COUNT: AtomicUsize = AtomicUsize::new(0);
    let file_name = format!("partita-test-{}-{}", std::process::id(), FILE_COUNT.fetch_add(1, Relaxed));
    let path = std::env::temp_dir().join(file_name);
    std::fs::write(&path, contents).unwrap();
    let result = test(&path);
    std::fs::remove_file(path).unwrap();
    result
}

/// Lists each arc as `(source, target, weight)`.
pub fn list_arcs(graph: &Graph) -> Vec<(usize, usize, f64)> {
    let adjacency = graph.adjacency();
    let get_weight = |arc| graph.weights().map_or(1.0, |weights| weights.get(arc).to_f64());
    let arcs = (0..graph.n()).flat_map(|u| adjacency.arcs(u).map(move |arc| (u, arc)));
    arcs.map(|(u, arc)| (u, adjacency.targets[arc] as usize, get_weight(arc))).collect()
}

/// Asserts that `result` is an [`Error::Parse`] with the given line and hint whose text contains `fragment`.
#[track_caller]
pub fn assert_parse_error<T>(
    result: Result<T>,
    expected_line: usize,
    fragment: &str,
    expected_hint: Option<Hint>,
) {
    match result.err() {
        Some(Error::Parse { line, problem, hint }) => {
            assert!(problem.contains(fragment), "{problem:?} does not contain {fragment:?}");
            assert_eq!((line, hint), (expected_line, expected_hint), "{problem}");
        }
        other => panic!("expected a parse error with {fragment:?}, but got {other:?}"),
    }
}
