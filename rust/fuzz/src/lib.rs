//! The property that the graph fuzz targets check: a parser returns an error or a valid graph, and if streaming
//! the same file succeeds, it returns the same graph.

use std::path::Path;

use partita_core::formats::{
    Format, ReadOptions, TableLayout, VertexNames, parse_graph, stream_edge_list, stream_metis,
};
use partita_core::graph::{Graph, Symmetrize};

const DELIMITERS: [u8; 4] = *b",;\t ";
const SYMMETRIZATIONS: [Option<Symmetrize>; 4] =
    [None, Some(Symmetrize::Max), Some(Symmetrize::Sum), Some(Symmetrize::Mean)];

/// Fuzzer input from which options are drawn, starting at the lowest bit.
struct OptionBits(u16);

impl OptionBits {
    /// Consumes two bits to choose one of four values.
    fn choose<T: Copy>(&mut self, values: [T; 4]) -> T {
        let value = values[usize::from(self.0 & 3)];
        self.0 >>= 2;
        value
    }

    /// Consumes one bit.
    fn next_flag(&mut self) -> bool {
        let flag = self.0 & 1 != 0;
        self.0 >>= 1;
        flag
    }
}

/// Checks the parser of `format`, with a CSV delimiter if `is_csv`. The first two bytes of `input` choose the
/// other options, and the rest is the file.
pub fn check_parser(format: Format, is_csv: bool, input: &[u8]) {
    let Some((&option_bytes, contents)) = input.split_first_chunk() else { return };
    let mut bits = OptionBits(u16::from_le_bytes(option_bytes));
    let field_count = bits.choose([2, 3, 4, 2]);
    let layout = TableLayout {
        skipped_line_count: bits.next_flag().into(),
        field_count,
        endpoint_columns: bits.choose([[0, 1], [1, 0], [0, 1], [field_count - 1, 0]]),
        weight_column: bits.next_flag().then_some(2),
        delimiter: is_csv.then_some(bits.choose(DELIMITERS)),
        has_trailing_delimiter: bits.next_flag(),
    };
    let options = ReadOptions {
        format,
        symmetrize: bits.choose(SYMMETRIZATIONS),
        unweighted: bits.next_flag(),
        layout,
    };
    let parsed = parse_graph(contents, options).ok();
    assert!(parsed.as_ref().is_none_or(|(graph, _)| graph.is_intact()));
    let should_stream = bits.next_flag() && format != Format::Pace;
    if should_stream {
        let path = std::env::temp_dir().join(format!("partita-fuzz-{}", std::process::id()));
        std::fs::write(&path, contents).unwrap();
        if let Some(streamed) = stream_graph(&path, options) {
            assert_eq!(Some(format!("{streamed:?}")), parsed.map(|parsed| format!("{parsed:?}")));
        }
        std::fs::remove_file(path).unwrap();
    }
}

fn stream_graph(path: &Path, options: ReadOptions) -> Option<(Graph<'static>, VertexNames)> {
    match options.format {
        Format::Metis => stream_metis(path, options).map(|graph| (graph, VertexNames::None)),
        _ => stream_edge_list(path, options),
    }
}
