//! The METIS graph format (METIS 5 manual, section 4.1.1), and its variant of the 10th DIMACS Challenge.
//!
//! The header `n m [fmt [ncon]]` is followed by one line for each vertex: its size, its `ncon` weights, and its
//! neighbors, numbered from 1 and each followed by the edge weight. The three binary digits of `fmt` state
//! whether vertex sizes, vertex weights and edge weights are present. Lines that start with `%` are comments.

mod header;
mod reader;
mod vertex_lines;
mod writer;

pub(super) use reader::parse_metis;
pub use reader::stream_metis;
pub use writer::write_metis;
