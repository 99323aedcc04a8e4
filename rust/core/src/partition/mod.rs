//! Balanced k-way partitioning that minimizes the edge cut or the maximum communication volume.
//!
//! A call passes through these modules:
//!
//! 1. `constraints` validates the options and converts the vertex weights and their bounds to integers.
//! 2. `partitioner` drives the call. It has `quantization` convert the edge weights and `instance` remove the isolated
//!    vertices, and runs the multilevel solver for the objective with a configuration from `presets`.
//! 3. That solver coarsens the graph, partitions the coarsest graph by `initial`, and applies `refinement` on each level.
//! 4. If the result is infeasible, `diagnostics` names the cause and `advice` finds an imbalance that is feasible.

mod advice;
mod config;
mod constraints;
mod dense_core;
mod diagnostics;
mod graph_class;
mod initial;
mod instance;
mod migration;
mod multilevel_partitioner;
mod options;
mod partitioned_graph;
mod partitioner;
mod presets;
mod quantization;
mod refinement;
mod volume_partitioner;

use std::time::Instant;

use constraints::specification::InputConstraints;
pub use options::{PartitionObjective, PartitionOptions};
use partitioner::Partitioner;

use crate::error::bail_invalid;
use crate::graph::Graph;
use crate::options::Solution;
use crate::runtime::parallel;
use crate::{Error, Result};

/// Partitions `graph` into `k` non-empty parts that satisfy the constraints in `options` and have a low objective.
/// Without a budget, the running time is close to linear in the size of the graph.
///
/// # Errors
///
/// Returns [`Error::Infeasible`] if no partition that satisfies the constraints is found, and another error if `k` or
/// an option is invalid or an edge weight is negative.
///
/// # Examples
///
/// ```
/// use partita_core::graph::Graph;
/// use partita_core::partition::{PartitionOptions, partition_graph};
///
/// let path = Graph::from_edges(4, &[0, 1, 2], &[1, 2, 3], None, None).unwrap();
/// let labels = partition_graph(&path, 2, &PartitionOptions::default()).unwrap().labels;
/// assert!(labels == [0, 0, 1, 1] || labels == [1, 1, 0, 0]);
/// ```
pub fn partition_graph(graph: &Graph, k: usize, options: &PartitionOptions) -> Result<Solution> {
    partition_with_observer(graph, k, options, |_| {})
}

/// Runs [`partition_graph`], and calls `observe` with each best solution so far while it spends a budget.
pub fn partition_with_observer(
    graph: &Graph,
    k: usize,
    options: &PartitionOptions,
    observe: impl FnMut(&Solution),
) -> Result<Solution> {
    let (n, start) = (graph.n(), Instant::now());
    if !(1..=n).contains(&k) {
        return Err(Error::invalid_parameter("k", format!("from 1 to the number of vertices ({n})"), k));
    }
    graph.check_non_negative_weights()?;
    if let Some(initial) = options.initial {
        validate_initial_labels(initial, n, k)?;
    }
    let input = InputConstraints::new(graph, k, options)?;
    diagnostics::check_feasibility(&input)?;
    graph.adjacency().assert_rows_are_disjoint();
    // In these cases all partitions are equal up to the part indices.
    if k == 1 || (k == n && options.fixed.is_none() && options.initial.is_none()) {
        let labels = parallel::tabulate(n, |v| (v % k) as u32);
        if input.is_balanced(&labels) {
            return Ok(Solution { labels, step_count: 0 });
        }
    }
    let partitioner = Partitioner { input: &input, options };
    partitioner.run(start, observe).map_err(|error| advice::add_imbalance_advice(partitioner, error))
}

fn validate_initial_labels(initial: &[u32], n: usize, k: usize) -> Result<()> {
    if initial.len() != n {
        bail_invalid!("initial has {} entries, but the graph has {n} vertices", initial.len());
    }
    if let Some(v) = parallel::find_first(n, |v| initial[v] as usize >= k) {
        // The label is printed as a signed number, because a caller may have reinterpreted a signed array.
        bail_invalid!("initial[{v}] is {}, but it must be from 0 to {}", initial[v] as i32, k - 1);
    }
    Ok(())
}
