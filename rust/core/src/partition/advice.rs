//! Finds imbalances with which an infeasible call succeeds, and adds them to its error.
//!
//! Imbalances are suggested only if the same call is certain to succeed with them. If feasibility depends on the seed,
//! the call is repeated with growing imbalances, followed by a binary search back toward the last failure. Otherwise,
//! or if that fails, the imbalances are those of the even packing, on which every run falls back.

use super::constraints::specification::InputConstraints;
use super::diagnostics::{compute_even_packing, compute_required_imbalances, round_imbalance_up};
use super::options::PartitionOptions;
use super::partitioner::Partitioner;
use crate::{Error, Result};

/// The maximum number of trials with growing imbalances.
const MAX_TRIALS: u32 = 16;
/// The number of steps of the binary search. Each costs a complete run, and halves the interval.
const BINARY_SEARCH_STEPS: usize = 3;
/// After each of this many first trials, only the constraints that were already relaxed grow, because their lack of
/// slack can make a run violate the others too. After a later trial, the constraints that it violated grow.
const FOCUSED_TRIALS: u32 = 3;
/// An imbalance grows by `growth * (imbalance + IMBALANCE_OFFSET)`. `growth` starts at this value and doubles with each
/// trial, up to 1.
const INITIAL_GROWTH: f64 = 0.125;
/// The offset lets an imbalance of 0 grow.
const IMBALANCE_OFFSET: f64 = 0.01;

/// Imbalances with which the call succeeds, and labels that satisfy them.
struct ImbalanceAdvice {
    imbalances: Vec<f64>,
    labels: Vec<u32>,
}

/// Replaces the candidate imbalances of an [`Error::Infeasible`] by verified ones, or removes them if none are found.
/// Any other error is returned unchanged.
pub fn add_imbalance_advice(partitioner: Partitioner, error: Error) -> Error {
    let Error::Infeasible { message, vertices, imbalance: Some(candidates), attempt } = error else {
        return error;
    };
    let advice = partitioner.needs_restarts().then(|| search_by_trial(partitioner, candidates)).flatten();
    let advice = advice.or_else(|| derive_from_packing(partitioner.input));
    let Some(ImbalanceAdvice { imbalances, labels }) =
        advice.filter(|advice| advice.imbalances.iter().all(|imbalance| imbalance.is_finite()))
    else {
        return Error::Infeasible { message, vertices, imbalance: None, attempt };
    };
    let message = format!("{message}; imbalance={} is feasible", format_imbalances(&imbalances));
    // The error promises that its attempt satisfies its imbalances.
    let required_imbalances = compute_required_imbalances(partitioner.input, &attempt);
    let satisfies_advice =
        required_imbalances.iter().zip(&imbalances).all(|(required, advised)| required <= advised);
    let attempt = if satisfies_advice { attempt } else { labels };
    Error::Infeasible { message, vertices, imbalance: Some(imbalances), attempt }
}

fn format_imbalances(imbalances: &[f64]) -> String {
    let texts: Vec<_> = imbalances.iter().map(f64::to_string).collect();
    match &texts[..] {
        [text] => text.clone(),
        _ => format!("[{}]", texts.join(", ")),
    }
}

/// Repeats the call with growing `imbalances` until it succeeds. The solver is deterministic, so the caller's next call
/// with those imbalances succeeds too.
fn search_by_trial(partitioner: Partitioner, mut imbalances: Vec<f64>) -> Option<ImbalanceAdvice> {
    let mut last_failure = None;
    for trial in 0..MAX_TRIALS {
        let required_imbalances = match solve_with_imbalances(partitioner, &imbalances) {
            Ok(labels) => {
                let advice = ImbalanceAdvice { imbalances, labels };
                return Some(match last_failure {
                    Some(failed_imbalances) => tighten_advice(partitioner, failed_imbalances, advice),
                    None => advice,
                });
            }
            Err(Error::Infeasible { imbalance, .. }) => imbalance,
            Err(_) => return None,
        };
        last_failure = Some(imbalances.clone());
        let growth = (INITIAL_GROWTH * f64::from(1 << trial)).min(1.0);
        for (constraint, imbalance) in imbalances.iter_mut().enumerate() {
            let is_violated =
                required_imbalances.as_ref().is_none_or(|required| required[constraint] > *imbalance);
            let is_relaxed = *imbalance > partitioner.input.imbalances[constraint];
            let should_grow = if trial < FOCUSED_TRIALS { is_relaxed } else { is_violated };
            if should_grow {
                *imbalance = round_imbalance_up(*imbalance + growth * (*imbalance + IMBALANCE_OFFSET));
            }
        }
    }
    None
}

/// Runs the binary search between `failed_imbalances` and those of `advice`.
fn tighten_advice(
    partitioner: Partitioner,
    mut failed_imbalances: Vec<f64>,
    mut advice: ImbalanceAdvice,
) -> ImbalanceAdvice {
    let compute_midpoint =
        |(&low, &high): (&f64, &f64)| if low < high { round_imbalance_up(low.midpoint(high)) } else { high };
    for _ in 0..BINARY_SEARCH_STEPS {
        let imbalances: Vec<_> =
            failed_imbalances.iter().zip(&advice.imbalances).map(compute_midpoint).collect();
        match solve_with_imbalances(partitioner, &imbalances) {
            Ok(labels) => advice = ImbalanceAdvice { imbalances, labels },
            Err(_) => failed_imbalances = imbalances,
        }
    }
    advice
}

fn solve_with_imbalances(partitioner: Partitioner, imbalances: &[f64]) -> Result<Vec<u32>> {
    let options = PartitionOptions { imbalance: imbalances, ..*partitioner.options };
    let input = InputConstraints::new(partitioner.input.graph, partitioner.input.balance.k(), &options)?;
    let relaxed_partitioner = Partitioner { input: &input, options: &options };
    Ok(relaxed_partitioner.solve_with_restarts(None, options.search.first_run_preset())?.labels)
}

/// Returns the imbalances of the even packing, unless that can violate connectivity or a minimum weight.
fn derive_from_packing(input: &InputConstraints) -> Option<ImbalanceAdvice> {
    if input.balance.requires_connectivity || input.balance.has_min_weights() {
        return None;
    }
    let labels = compute_even_packing(input);
    Some(ImbalanceAdvice { imbalances: compute_required_imbalances(input, &labels), labels })
}

#[cfg(test)]
mod tests {
    use std::time::Instant;

    use super::*;
    use crate::graph::{Graph, WeightArray};
    use crate::testing::{build_graph, make_grid};

    fn solve_with_advice(graph: &Graph, options: &PartitionOptions) -> Result<Vec<u32>> {
        let partitioner = Partitioner { input: &InputConstraints::new(graph, 2, options)?, options };
        let result = partitioner.run(Instant::now(), |_| {});
        result.map(|solution| solution.labels).map_err(|error| add_imbalance_advice(partitioner, error))
    }

    #[test]
    fn the_advice_is_tight_and_following_it_succeeds() {
        let mut weighted_grid = make_grid(2);
        weighted_grid.set_vertex_weights(&WeightArray::I64(vec![1, 1, 95, 3].into()), 1).unwrap();
        let star = build_graph(20, (1..20).map(|v| (0, v)));
        for (graph, connected) in [(weighted_grid, false), (star, true)] {
            let options = PartitionOptions { connected, ..Default::default() };
            let Err(Error::Infeasible { message, imbalance: Some(imbalance), attempt, .. }) =
                solve_with_advice(&graph, &options)
            else {
                panic!("the call must fail with advice");
            };
            assert!(message.ends_with("; imbalance=0.900001 is feasible"), "{message}");
            let options = PartitionOptions { imbalance: &imbalance, ..options };
            assert!(InputConstraints::new(&graph, 2, &options).unwrap().is_balanced(&attempt));
            assert!(solve_with_advice(&graph, &options).is_ok());
        }
    }
}
