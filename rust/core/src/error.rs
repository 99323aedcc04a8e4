//! The error type of the crate.
//!
//! A message names the parameter or the input line and its value, and never the syntax of one interface. A
//! remedy is a [`Hint`], which an interface words in terms of its own keywords and flags.

use std::fmt::{self, Display};

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The reason why a call failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The value of one parameter is out of range.
    #[error("{name} must be {requirement}, not {value}")]
    InvalidParameter {
        /// The name of the parameter.
        name: &'static str,
        /// The valid values, as the completion of "must be".
        requirement: String,
        /// The given value.
        value: String,
    },
    /// An input array is malformed, or several arguments contradict each other.
    #[error("{0}")]
    InvalidInput(String),
    /// One edge is invalid. [`Error::format_with_names`] replaces its vertex indices by names.
    #[error("edge ({u}, {v}) {problem}")]
    InvalidEdge {
        /// The source vertex.
        u: u32,
        /// The target vertex.
        v: u32,
        /// The defect, as the predicate of a sentence about the edge.
        problem: String,
        /// An option that avoids the error.
        hint: Option<Hint>,
    },
    /// An [`Error::InvalidEdge`] whose vertices have been replaced by their names in a file.
    #[error("{message}")]
    InvalidNamedEdge {
        /// The edge and its defect.
        message: String,
        /// An option that avoids the error.
        hint: Option<Hint>,
    },
    /// One line of a file is invalid.
    #[error("line {line}: {problem}")]
    Parse {
        /// The line number, counted from 1.
        line: usize,
        /// The defect.
        problem: String,
        /// An option that avoids the error.
        hint: Option<Hint>,
    },
    /// Must-link pairs form this path of vertices, whose ends are a cannot-link pair.
    #[error("{}", format_link_conflict(.0, |v| v))]
    LinkConflict(Vec<u32>),
    /// No result that satisfies the constraints was found.
    #[error("{}", insert_vertex_names(.message, .vertices, |v| v))]
    Infeasible {
        /// The cause, with a `{}` for each of `vertices`.
        message: String,
        /// The vertices that `message` names.
        vertices: Vec<u32>,
        /// If balance is the cause, an imbalance for each constraint that `attempt` satisfies. A constraint
        /// that is not violated keeps the requested imbalance.
        imbalance: Option<Vec<f64>>,
        /// The labels with the smallest violation.
        attempt: Vec<u32>,
    },
    /// Borrowed arrays differ from those that were validated.
    #[error(
        "the graph's arrays were changed after it was built; build it again, or from a copy of the matrix"
    )]
    ArraysModified,
    /// An allocation of this many bytes failed.
    #[error("could not allocate {0} bytes")]
    OutOfMemory(usize),
    /// The caller cancelled the job.
    #[error("cancelled")]
    Cancelled,
    /// The job panicked, because of a bug or because borrowed arrays were modified while it ran.
    #[error("internal error: {0}")]
    Internal(String),
}

/// A change to the options that avoids an error. Its `Display` text is neutral between interfaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    /// The two directions of an edge differ.
    Symmetrize,
    /// An unsigned correlation clustering instance has a negative weight.
    SignedInstance,
    /// A solver or measure for non-negative weights was given a negative one.
    IgnoreWeightsOrUseSignedClustering,
    /// The weight column of a table holds a value that is not a number.
    IgnoreWeightColumn,
    /// It is ambiguous whether a column of a table holds weights.
    SelectWeightColumn,
    /// The rows of an edge list differ in length, as those of a METIS file do.
    MetisFormat,
}

impl Display for Hint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Symmetrize => "choose a symmetrization to combine the two directions",
            Self::SignedInstance => "declare the instance as signed",
            Self::IgnoreWeightsOrUseSignedClustering => {
                "ignore the weights or use signed correlation clustering"
            }
            Self::IgnoreWeightColumn => "correct the value or ignore the weight column",
            Self::SelectWeightColumn => "select the weight column or ignore the weights",
            Self::MetisFormat => "if it is a METIS file, select that format",
        })
    }
}

impl Error {
    /// Returns the remedy for this error, if one is known.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::InvalidEdge { hint, .. }
            | Self::InvalidNamedEdge { hint, .. }
            | Self::Parse { hint, .. } => *hint,
            _ => None,
        }
    }

    /// Returns the message, with each vertex index `v` replaced by `get_name(v)`.
    pub fn format_with_names<N: Display>(&self, get_name: impl Fn(u32) -> N) -> String {
        match self {
            Self::InvalidEdge { u, v, problem, .. } => {
                format!("edge ({}, {}) {problem}", get_name(*u), get_name(*v))
            }
            Self::LinkConflict(path) => format_link_conflict(path, get_name),
            Self::Infeasible { message, vertices, .. } => insert_vertex_names(message, vertices, get_name),
            other => other.to_string(),
        }
    }

    /// Applies [`Error::format_with_names`] to an [`Error::InvalidEdge`], and keeps its hint.
    pub(crate) fn with_names<N: Display>(self, get_name: impl Fn(u32) -> N) -> Self {
        match self {
            Self::InvalidEdge { hint, .. } => {
                Self::InvalidNamedEdge { message: self.format_with_names(get_name), hint }
            }
            other => other,
        }
    }

    /// Sets the hint of an [`Error::InvalidEdge`] or an [`Error::Parse`].
    pub(crate) fn with_hint(mut self, new_hint: impl Into<Option<Hint>>) -> Self {
        if let Self::InvalidEdge { hint, .. } | Self::Parse { hint, .. } = &mut self {
            *hint = new_hint.into();
        }
        self
    }

    /// Creates an [`Error::InvalidParameter`], which reads "`name` must be `requirement`, not `value`".
    pub(crate) fn invalid_parameter(
        name: &'static str,
        requirement: impl Display,
        value: impl Display,
    ) -> Self {
        Self::InvalidParameter { name, requirement: requirement.to_string(), value: value.to_string() }
    }

    /// Creates an [`Error::InvalidEdge`] without a hint.
    pub(crate) fn invalid_edge([u, v]: [u32; 2], problem: String) -> Self {
        Self::InvalidEdge { u, v, problem, hint: None }
    }

    /// Creates an [`Error::Infeasible`] for which no feasible imbalance is known.
    pub(crate) fn infeasible(message: String, attempt: Vec<u32>) -> Self {
        Self::Infeasible { message, vertices: Vec::new(), imbalance: None, attempt }
    }
}

fn insert_vertex_names<N: Display>(message: &str, vertices: &[u32], get_name: impl Fn(u32) -> N) -> String {
    let names = vertices.iter().map(|&v| get_name(v).to_string()).chain([String::new()]);
    message.splitn(vertices.len() + 1, "{}").zip(names).map(|(text, name)| format!("{text}{name}")).collect()
}

fn format_link_conflict<N: Display>(path: &[u32], get_name: impl Fn(u32) -> N) -> String {
    match &path.iter().map(|&v| get_name(v).to_string()).collect::<Vec<_>>()[..] {
        names @ [first, .., last] => format!(
            "cannot_link pair ({first}, {last}) conflicts with the must_link path {}",
            names.join(" - ")
        ),
        names => format!("cannot_link pair ({0}, {0}) names the same vertex twice", names.concat()),
    }
}

/// Returns from the enclosing function with an [`Error::InvalidInput`] that has a formatted message.
macro_rules! bail_invalid {
    ($($message:tt)*) => { return Err($crate::Error::InvalidInput(format!($($message)*))) };
}
pub(crate) use bail_invalid;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_replace_vertex_indices() {
        let get_name = |v: u32| ["a", "{}", "c"][v as usize];
        let edge = Error::invalid_edge([2, 0], "is invalid".into());
        assert_eq!(edge.format_with_names(get_name), "edge (c, a) is invalid");
        let (message, vertices) = ("{} and {}".into(), vec![1, 2]);
        let infeasible = Error::Infeasible { message, vertices, imbalance: None, attempt: Vec::new() };
        assert_eq!(infeasible.format_with_names(get_name), "{} and c");
        assert_eq!(infeasible.to_string(), "1 and 2");
    }
}
