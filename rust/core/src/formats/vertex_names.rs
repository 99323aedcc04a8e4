//! The names that a file gives its vertices.

use super::numbers::parse_canonical_integer;
use super::string_arena::StringArena;

/// The name of each vertex, in the order of the vertex indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VertexNames {
    /// The vertices have indices only.
    None,
    /// Integers in ascending order. The file spells each of them without a plus sign or leading zeros.
    Integers(Vec<i64>),
    /// Strings in ascending order of their bytes.
    Text(StringArena),
}

impl VertexNames {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Integers(names) => names.len(),
            Self::Text(names) => names.len(),
        }
    }

    /// Returns the name of vertex `v` for an error message, or its index if the vertices have no names.
    pub(super) fn format_name(&self, v: usize) -> String {
        match self {
            Self::None => v.to_string(),
            Self::Integers(names) => names[v].to_string(),
            Self::Text(names) => names[v].into(),
        }
    }

    /// Finds the index of the vertex called `name` by binary search.
    pub(super) fn find_vertex(&self, name: &[u8]) -> Option<usize> {
        match self {
            Self::None => None,
            Self::Integers(names) => names.binary_search(&parse_canonical_integer(name)?).ok(),
            Self::Text(names) => names.binary_search(name),
        }
    }
}
