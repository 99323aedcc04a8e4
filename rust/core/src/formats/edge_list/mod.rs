//! Parses files with one edge in each row: whitespace-separated edge lists and CSV files.
//!
//! `reader` runs a `chunk_parser` on each chunk of lines in parallel, and keeps only a provisional ID for each
//! endpoint and the weights. `vertex_ids` then numbers the vertices in the order of their names, so the
//! numbering does not depend on the order of the rows.

mod chunk_parser;
mod csv_records;
mod decimal_separators;
mod reader;
mod vertex_ids;

pub(super) use reader::parse_edge_list;
pub use reader::stream_edge_list;
