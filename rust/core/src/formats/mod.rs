//! Parsers and writers for graph files and label files.
//!
//! [`parse_graph`] takes the decompressed bytes of a file, splits them into chunks of complete lines, and parses
//! the chunks in parallel. An error in a line reports the line number. [`stream_metis`] and [`stream_edge_list`]
//! read the chunks directly from a file, which saves the memory for its text. They return `None` instead of an
//! error, and the caller then falls back to [`read_file`] and [`parse_graph`].

mod edge_list;
mod file_io;
mod label_files;
mod metis;
mod numbers;
mod options;
mod pace;
mod parse;
mod string_arena;
#[cfg(test)]
mod testing;
mod text;
mod tokenizer;
mod vertex_names;
mod weight_column;

pub use edge_list::stream_edge_list;
pub use file_io::read_file;
pub use label_files::{parse_fixed_labels, parse_labels, write_labels};
pub use metis::{stream_metis, write_metis};
pub use options::{Format, ReadOptions, TableLayout};
pub use parse::parse_graph;
pub use string_arena::StringArena;
pub use vertex_names::VertexNames;
