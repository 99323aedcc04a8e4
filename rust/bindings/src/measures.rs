//! Quality measures, in families: a family is a set of measures that one function of the core computes.

use partita_core::graph::Graph as CoreGraph;
use partita_core::graph::Scalar::{self, Float, Integer};
use partita_core::measures::{self, Labels, TargetFractions};
use partita_core::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{PyIndexArray, PyScalar};
use crate::correlation::CorrelationCosts;
use crate::execution::ExecutionOptions;
use crate::graph::Graph;

/// The parameters of all measures. `targets` is a row-major table with `k` rows.
#[derive(FromPyObject)]
pub struct MeasureOptions {
    k: Option<usize>,
    targets: Option<Vec<f64>>,
    resolution: f64,
    signed: bool,
    absent: Option<PyScalar>,
}

/// Computes the named `families`, and returns the values by the public names of the measures.
#[pyfunction]
pub fn compute_measures<'py>(
    py: Python<'py>,
    graph: &Graph,
    labels: PyIndexArray,
    families: Vec<String>,
    options: MeasureOptions,
    execution: ExecutionOptions,
) -> PyResult<Bound<'py, PyDict>> {
    let labels = labels.as_slice()?;
    // Each family is about one pass over the graph.
    let (values_by_family, _) = graph.run_job(py, &execution, families.len(), |graph| {
        let labels = labels.to_ids("labels", labels.len() + 1)?;
        let labels = Labels::new(graph, &labels)?;
        families
            .iter()
            .map(|family| compute_family(graph, labels, family, &options))
            .collect::<Result<Vec<_>>>()
    })?;
    let values_by_name = PyDict::new(py);
    for (name, value) in values_by_family.into_iter().flatten() {
        match value {
            Integer(value) => values_by_name.set_item(name, value)?,
            Float(value) => values_by_name.set_item(name, value)?,
        }
    }
    Ok(values_by_name)
}

fn compute_family(
    graph: &CoreGraph,
    labels: Labels,
    family: &str,
    options: &MeasureOptions,
) -> Result<Vec<(&'static str, Scalar)>> {
    Ok(match family {
        "groups" => {
            let group_count = labels.compute_sizes().iter().filter(|&&size| size > 0).count();
            vec![("groups", Integer(group_count as i128))]
        }
        "edge_cut" => vec![("edge_cut", measures::compute_edge_cut(graph, labels)?)],
        "imbalance" => {
            let imbalance = match (&options.targets, options.k) {
                (Some(targets), Some(k)) => {
                    let fractions = TargetFractions::new(targets, k, graph.vertex_weights().len())?;
                    measures::compute_imbalance_for_targets(graph, labels, &fractions)?
                }
                _ => measures::compute_imbalance(graph, labels, options.k)?,
            };
            vec![("imbalance", Float(imbalance))]
        }
        "volume" => {
            let volume = measures::compute_communication_volume(graph, labels)?;
            vec![("max_communication_volume", volume.max), ("total_communication_volume", volume.total)]
        }
        "modularity" => {
            vec![("modularity", Float(measures::compute_modularity(graph, labels, options.resolution)?))]
        }
        "clusters" => {
            let values = measures::compute_cluster_measures(graph, labels, options.resolution)?;
            vec![
                ("modularity", Float(values.modularity)),
                ("cpm", Float(values.cpm)),
                ("min_density", Float(values.min_density)),
                ("average_conductance", Float(values.average_conductance)),
                ("average_expansion", Float(values.average_expansion)),
            ]
        }
        "pairs" => {
            let values = measures::compute_pair_measures(graph, labels)?;
            vec![
                ("coverage", Float(values.coverage)),
                ("mirror_coverage", Float(values.mirror_coverage)),
                ("performance", Float(values.performance)),
            ]
        }
        "correlation" => {
            let costs = CorrelationCosts { signed: options.signed, absent: options.absent };
            let scores = measures::compute_correlation_scores(graph, labels, costs.into())?;
            vec![("disagreements", scores.disagreements), ("agreements", scores.agreements)]
        }
        _ => return Err(Error::InvalidInput(format!("there is no family of measures named {family:?}"))),
    })
}
