//! Converts the errors of the core to Python exceptions, with hints that name Python keywords and command-line flags.

use partita_core::{Error, Hint};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::into_id_array;

pyo3::import_exception!(partita, InfeasibleError);

/// Returns the exception for `error`. Its message names vertices by their entries in `names`, if given.
pub fn make_exception(py: Python<'_>, error: Error, names: Option<&Py<PyAny>>) -> PyErr {
    let get_name = |v: u32| {
        names.and_then(|names| names.bind(py).get_item(v).ok()).map_or(v.to_string(), |name| name.to_string())
    };
    let mut message = error.format_with_names(get_name);
    if let Some(hint) = error.hint() {
        message = format!("{message}; {}", format_hint(hint));
    }
    match error {
        Error::Infeasible { imbalance, attempt, .. } => {
            // The core has printed the list as Python writes it. The flag has another syntax.
            if let Some(imbalances @ [_, _, ..]) = imbalance.as_deref() {
                let texts: Vec<_> = imbalances.iter().map(f64::to_string).collect();
                message = format!("{message} (--imbalance {})", texts.join(","));
            }
            InfeasibleError::new_err((message, imbalance, into_id_array(py, attempt)))
        }
        Error::OutOfMemory(_) => PyMemoryError::new_err(message),
        Error::Internal(_) | Error::Cancelled => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

fn format_hint(hint: Hint) -> &'static str {
    match hint {
        Hint::Symmetrize => {
            r#"pass symmetrize="max", "sum" or "mean" (--symmetrize) to combine the two directions"#
        }
        Hint::SignedInstance => "pass signed=True (--signed) for a signed instance",
        Hint::IgnoreWeightsOrUseSignedClustering => {
            "either ignore the weights (Graph(graph, weight=None), Graph.unweighted() or --ignore-weights) or \
             use signed correlation clustering (correlation_clustering with signed=True, or partita correlate --signed)"
        }
        Hint::IgnoreWeightColumn => "correct the value, or pass weight=False (--ignore-weights)",
        Hint::SelectWeightColumn => "pass weight= or weight=False",
        Hint::MetisFormat => r#"if it is a METIS file, pass format="metis""#,
    }
}
