//! Selects the packing algorithms for an instance, runs them under a budget, and keeps the best packing.

use std::str::FromStr;
use std::time::Instant;

use super::coloring::pack_stars_by_coloring;
use super::cost_unit::CostUnit;
use super::dual_ascent::DualAscent;
use super::integer_instance::{IntegerInstance, check_edge_count};
use super::packing::Packing;
use super::packing_lp::PackingLpSolver;
use super::pair_index::{MAX_SMALL_VERTEX_COUNT, PairIndex};
use super::separation::InequalityFamily;
use crate::graph::{Graph, Scalar};
use crate::measures::CorrelationCosts;
use crate::options::Budget;
use crate::runtime::random::Seed;
use crate::runtime::report_progress;
use crate::{Error, Result};

/// Without a budget, a dual ascent stops when its recent relative improvement is at most this value.
const STALL_TOLERANCE: f64 = 5e-4;
/// Without a budget, the dual ascents get equal shares of `BASE_WORK_LIMIT + WORK_LIMIT_PER_ARC * arc_count`
/// pair reads. Each stops after the step that exceeds its share, so that the running time is linear.
const BASE_WORK_LIMIT: usize = 3 << 26;
const WORK_LIMIT_PER_ARC: usize = 64;
/// Above this mean degree, the 63 colors of the coloring may not suffice, so a dual ascent packs stars too.
const MAX_COLORING_MEAN_DEGREE: usize = 64;
/// The round count of the first coloring. Each step of a budget restarts it with twice as many rounds.
const INITIAL_COLORING_ROUNDS: usize = 2;
/// Limits the doubling of the round count, so that it cannot overflow.
const MAX_ROUND_DOUBLINGS: u64 = 30;

/// The inequalities to pack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BoundMethod {
    /// Stars if unlisted pairs repel or the graph is dense, and cycles if some edge has a negative weight.
    /// If both apply, the result is the better packing.
    #[default]
    Auto,
    /// Bad triangles, which are the stars with two leaves.
    Triangles,
    /// Stars with any number of leaves.
    Stars,
    /// Cycles of edges of which exactly one has a negative weight.
    Cycles,
}

impl FromStr for BoundMethod {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "triangles" => Ok(Self::Triangles),
            "stars" => Ok(Self::Stars),
            "cycles" => Ok(Self::Cycles),
            // The caller implements "lp" with an LP solver and `fit_triangle_packing`.
            _ => Err(Error::invalid_parameter(
                "method",
                r#""auto", "triangles", "stars", "cycles" or "lp""#,
                format!("{text:?}"),
            )),
        }
    }
}

/// The options of [`compute_lower_bound`].
#[derive(Clone, Copy, Debug, Default)]
pub struct BoundOptions {
    /// The inequalities to pack.
    pub method: BoundMethod,
    /// The non-negative cost of a known clustering. The search stops when the lower bound, rounded up if all
    /// costs are integers, reaches it. Weights are also clamped to twice this value in magnitude.
    pub upper_bound: Option<f64>,
    /// The time or the number of steps for improving the initial packings, which are always completed.
    /// Without a budget, the search stops when it stalls or reaches a work limit that is linear in the edges.
    ///
    /// If stars are packed by coloring (more than 1024 vertices, and unlisted pairs repel), each step of a
    /// budget doubles the rounds of the coloring, so the running time is exponential in the step count.
    pub budget: Option<Budget>,
    /// The seed of all random choices.
    pub seed: u64,
}

/// A lower bound with its certificate. Its value is `unit.to_cost(packing.total)`. If `unit.is_integral`, the
/// ceiling of that value is a lower bound too.
#[derive(Clone, Debug)]
pub struct LowerBound {
    /// The feasible packing that proves the bound.
    pub packing: Packing,
    /// The unit of the packing's amounts.
    pub unit: CostUnit,
    /// The number of completed steps. If the search had a budget, a [`Budget::Steps`] of this value
    /// reproduces the packing. Otherwise it may not, because only a search with a budget repeats the coloring
    /// and continues a dual ascent that has stalled or exceeded its work limit.
    pub step_count: u64,
}

/// The algorithms that run on one instance.
struct PackingStrategy {
    /// Whether to try a greedy packing of triangles first. Where repelling pairs are scarce it is better than
    /// one of stars, because a star with `k` leaves uses `k (k − 1) / 2` of them for `k − 1` disagreements.
    starts_with_triangles: bool,
    uses_coloring: bool,
    /// Each of these families gets a dual ascent.
    ascent_families: Vec<InequalityFamily>,
}

impl PackingStrategy {
    fn select(method: BoundMethod, instance: &IntegerInstance, has_negative_edge: bool) -> Self {
        let is_small = instance.n() <= MAX_SMALL_VERTEX_COUNT;
        let has_high_degree = instance.weights.len() > MAX_COLORING_MEAN_DEGREE * instance.n();
        let unlisted_pairs_repel = instance.absent_cost > 0;
        let (packs_stars, packs_cycles) = match method {
            BoundMethod::Auto => (unlisted_pairs_repel || instance.is_dense(), has_negative_edge),
            BoundMethod::Triangles => (false, false),
            BoundMethod::Stars => (true, false),
            BoundMethod::Cycles => (false, true),
        };
        // The coloring needs repelling unlisted pairs and uses at most `absent_cost` of the capacity of a
        // negative edge. Stars therefore get a dual ascent unless the graph is large, has a low mean degree
        // and has no negative edge.
        let ascent_families = [
            (method == BoundMethod::Triangles).then_some(InequalityFamily::Triangles),
            (packs_stars && (is_small || has_negative_edge || has_high_degree))
                .then_some(InequalityFamily::Stars),
            packs_cycles.then_some(InequalityFamily::Cycles),
        ];
        Self {
            starts_with_triangles: packs_stars && has_high_degree,
            uses_coloring: packs_stars && unlisted_pairs_repel && !is_small,
            ascent_families: ascent_families.into_iter().flatten().collect(),
        }
    }
}

/// Computes a lower bound on the disagreements of every clustering of `graph` under `costs`.
///
/// ```
/// use partita_core::{correlation::bounds::compute_lower_bound, graph::Graph};
/// let claw = Graph::from_edges(4, &[0, 0, 0], &[1, 2, 3], None, None).unwrap();
/// let bound = compute_lower_bound(&claw, Default::default(), Default::default()).unwrap();
/// assert_eq!(bound.unit.to_cost(bound.packing.total), 2.0);
/// ```
pub fn compute_lower_bound(
    graph: &Graph,
    costs: CorrelationCosts,
    options: BoundOptions,
) -> Result<LowerBound> {
    let BoundOptions { method, upper_bound, budget, seed } = options;
    let (start_time, seed) = (Instant::now(), Seed::new(seed));
    check_edge_count(graph)?;
    let instance = IntegerInstance::new(graph, costs, upper_bound)?;
    let (unit, stats) = (instance.unit, &graph.attributes().stats);
    let upper_bound = upper_bound
        .map_or(i64::MAX, |cost| unit.to_units(Scalar::Float(cost)))
        .min(instance.compute_single_cluster_cost(stats.loop_count));
    let strategy = PackingStrategy::select(method, &instance, stats.min_weight < 0.0);
    report_progress("packing", 0.0);

    let start_ascent = |family| DualAscent::new(PairIndex::new(instance.clone()), family, seed);
    let mut best = Packing::default();
    if strategy.starts_with_triangles {
        best = start_ascent(InequalityFamily::Triangles).best_packing;
        if unit.proves_optimality(best.total, upper_bound) {
            return Ok(LowerBound { packing: best, unit, step_count: 0 });
        }
    }
    let mut ascents: Vec<_> = strategy.ascent_families.into_iter().map(start_ascent).collect();
    let run_coloring = |doubling_count: u64| {
        let round_count = INITIAL_COLORING_ROUNDS << doubling_count.min(MAX_ROUND_DOUBLINGS);
        pack_stars_by_coloring(&instance, round_count, seed)
    };
    // A total of 0 means that the initial searches found no inequality to pack. No step runs then, even with
    // a budget, although those searches are heuristic and can miss inequalities.
    let can_improve = |best: &Packing| best.total > 0 && !unit.proves_optimality(best.total, upper_bound);
    let work_limit = (BASE_WORK_LIMIT + WORK_LIMIT_PER_ARC * instance.weights.len()) / ascents.len().max(1);
    let is_finished = |ascent: &DualAscent| {
        budget.is_none() && (ascent.has_stalled(STALL_TOLERANCE) || ascent.solver.work > work_limit)
    };
    let repeats_coloring = strategy.uses_coloring && budget.is_some();

    update_best_packing(&mut best, strategy.uses_coloring.then(|| run_coloring(0)), &ascents);
    let mut step_count = 0;
    if can_improve(&best) {
        step_count = budget.unwrap_or(Budget::Steps(u64::MAX)).run_until_exhausted(start_time, |step| {
            ascents.iter_mut().filter(|ascent| !is_finished(ascent)).for_each(DualAscent::run_step);
            update_best_packing(&mut best, repeats_coloring.then(|| run_coloring(step + 1)), &ascents);
            can_improve(&best) && (repeats_coloring || !ascents.iter().all(is_finished))
        });
    }
    Ok(LowerBound { packing: best, unit, step_count })
}

/// Replaces `best` by the best of the other packings, if that has a strictly larger total.
fn update_best_packing(best: &mut Packing, coloring_packing: Option<Packing>, ascents: &[DualAscent]) {
    for packing in coloring_packing.iter().chain(ascents.iter().map(|ascent| &ascent.best_packing)) {
        if packing.total > best.total {
            *best = packing.clone();
        }
    }
}

/// Converts an approximate solution of the packing LP to a feasible packing.
///
/// `triangles` must be bad triangles in the format of [`list_bad_triangles`](super::list_bad_triangles).
/// Their `amounts` are costs and may overload pairs. Each is reduced to the residual capacity of its pairs,
/// and the remaining capacity is then distributed greedily.
///
/// A release build does not check that the triangles are bad, and other triples can make the bound invalid. A
/// triangle is skipped if it is a duplicate, or if its unlisted pair would exceed the limit on indexed pairs,
/// which is linear in the edges.
pub fn fit_triangle_packing(
    graph: &Graph,
    costs: CorrelationCosts,
    triangles: &[[u32; 3]],
    amounts: &[f64],
) -> Result<LowerBound> {
    let instance = IntegerInstance::new(graph, costs, None)?;
    let unit = instance.unit;
    let mut solver = PackingLpSolver::new(PairIndex::new(instance), InequalityFamily::Triangles);
    let mut pair_buffer = Vec::new();
    for (triangle, &amount) in triangles.iter().zip(amounts) {
        let amount = unit.to_units(Scalar::Float(amount.max(0.0))) as f64;
        solver.add_inequality(triangle, &mut pair_buffer, |_, _| Some(amount));
    }
    Ok(LowerBound { packing: solver.extract_packing(), unit, step_count: 0 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{SIGNED, compute_optimum, make_small_instances};
    use crate::correlation::bounds::list_bad_triangles;
    use crate::testing::{assert_same_on_any_thread_count, make_irregular_graph, with_random_weights};

    #[test]
    fn every_method_gives_a_feasible_packing_that_is_at_most_the_optimum() {
        for (graph, costs) in make_small_instances() {
            let instance = IntegerInstance::new(&graph, costs, None).unwrap();
            let optimum = compute_optimum(&instance);
            for method in [BoundMethod::Auto, BoundMethod::Triangles, BoundMethod::Stars, BoundMethod::Cycles]
            {
                let options = BoundOptions { method, ..Default::default() };
                let packing = compute_lower_bound(&graph, costs, options).unwrap().packing;
                assert!(packing.is_feasible(&instance));
                assert!(packing.total <= optimum);
                if method == BoundMethod::Auto {
                    assert_eq!(packing.total > 0, optimum > 0);
                }
            }
        }
    }

    #[test]
    fn fitting_makes_excessive_amounts_feasible() {
        for (graph, costs) in make_small_instances() {
            let instance = IntegerInstance::new(&graph, costs, None).unwrap();
            let triangles = list_bad_triangles(&graph);
            let amounts = vec![2.5; triangles.len()];
            let packing = fit_triangle_packing(&graph, costs, &triangles, &amounts).unwrap().packing;
            assert!(packing.is_feasible(&instance));
            assert!(packing.total <= compute_optimum(&instance));
        }
    }

    #[test]
    fn the_packing_is_the_same_on_any_thread_count() {
        let graph = with_random_weights(&make_irregular_graph(600, 2_400, 1), -2, 5);
        for method in [BoundMethod::Stars, BoundMethod::Cycles] {
            let options = BoundOptions { method, budget: Some(Budget::Steps(1)), ..Default::default() };
            let packing = assert_same_on_any_thread_count(|| {
                compute_lower_bound(&graph, SIGNED, options).unwrap().packing
            });
            assert!(packing.total > 0);
        }
    }
}
