//! Multilevel bisection.
//!
//! The graph is coarsened once to [`SHARED_CONTRACTION_LIMIT`] vertices. From there several attempts run in
//! parallel: each coarsens further with its own seed, keeps the best of [`GROWING_RUN_COUNT`] greedily grown
//! bisections, and refines it by FM on its own levels. The best attempt is refined on the shared levels.

use super::bounds::BisectionBounds;
use super::fm::{Bisection, TwoWayFm};
use crate::graph::project_values;
use crate::multilevel::{CoarseningConfig, Hierarchy, LevelGraph};
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// The number of bisections that an attempt grows, since their quality depends on the random start vertex.
const GROWING_RUN_COUNT: usize = 3;
/// An attempt coarsens to this many vertices for each constraint.
const ATTEMPT_CONTRACTION_LIMIT: usize = 32;
/// The levels with more vertices than this are shared, so that the cost of an attempt is bounded.
const SHARED_CONTRACTION_LIMIT: usize = 1000;
const COARSENING_CONFIG: CoarseningConfig = CoarseningConfig { max_growth_factor: 4.0, round_count: 2 };

const COARSENING_STREAM: usize = 0;
/// Attempt `i` uses the stream `FIRST_ATTEMPT_STREAM + i`.
const FIRST_ATTEMPT_STREAM: usize = 1;

/// The effort that is spent on each bisection.
#[derive(Clone, Copy, Debug)]
pub struct InitialPartitioningConfig {
    /// The number of attempts at the first bisection. It falls by a third at each depth of the recursion.
    pub attempt_count: usize,
    /// The lower limit of the number of attempts at the later bisections.
    pub min_attempt_count: usize,
    /// Whether to grow and refine a single bisection without coarsening. The attempt counts are then ignored.
    pub is_flat: bool,
}

impl InitialPartitioningConfig {
    /// Returns the configuration for the next depth of the recursion.
    pub(super) fn reduce_attempts(self) -> Self {
        Self { attempt_count: (self.attempt_count * 2 / 3).max(self.min_attempt_count), ..self }
    }
}

/// Returns the side, 0 or 1, of each vertex. The fixed parts of `graph` must be sides.
pub fn bisect_graph(
    graph: &LevelGraph,
    bounds: &BisectionBounds,
    config: InitialPartitioningConfig,
    seed: Seed,
) -> Vec<u8> {
    if graph.constraint_count() == 1 {
        run_attempts::<true>(graph, bounds, config, seed)
    } else {
        run_attempts::<false>(graph, bounds, config, seed)
    }
}

fn run_attempts<const SINGLE_CONSTRAINT: bool>(
    graph: &LevelGraph,
    bounds: &BisectionBounds,
    config: InitialPartitioningConfig,
    seed: Seed,
) -> Vec<u8> {
    let create_fm = TwoWayFm::<SINGLE_CONSTRAINT>::default;
    if config.is_flat {
        return create_fm()
            .grow_bisection(graph, &bounds.relax_for_level(graph, true), &mut seed.to_rng())
            .sides;
    }
    let shared_hierarchy = coarsen_graph(graph, SHARED_CONTRACTION_LIMIT, seed.child(COARSENING_STREAM));
    let attempts_reach_finest = shared_hierarchy.has_single_level();
    let attempts = parallel::map(config.attempt_count, |attempt| {
        let seed = seed.child(FIRST_ATTEMPT_STREAM + attempt);
        let contraction_limit = ATTEMPT_CONTRACTION_LIMIT * graph.constraint_count();
        let hierarchy =
            coarsen_graph(shared_hierarchy.coarsest(), contraction_limit, seed.child(COARSENING_STREAM));
        let (coarsest, mut fm, mut rng) = (hierarchy.coarsest(), create_fm(), seed.to_rng());
        let coarsest_bounds =
            bounds.relax_for_level(coarsest, attempts_reach_finest && hierarchy.has_single_level());
        let grown = (0..GROWING_RUN_COUNT).map(|_| fm.grow_bisection(coarsest, &coarsest_bounds, &mut rng));
        let best = grown.min_by_key(Bisection::cost).expect("GROWING_RUN_COUNT is positive");
        uncoarsen_bisection(hierarchy, best, bounds, attempts_reach_finest, &mut fm)
    });
    let best = attempts.into_iter().min_by_key(Bisection::cost).expect("attempt_count is positive");
    uncoarsen_bisection(shared_hierarchy, best, bounds, true, &mut create_fm()).sides
}

/// Coarsens `graph` to at most `contraction_limit` vertices, unless coarsening converges first.
fn coarsen_graph<'a>(graph: &'a LevelGraph<'a>, contraction_limit: usize, seed: Seed) -> Hierarchy<'a> {
    // This is twice the mean vertex weight at the contraction limit, rounded up.
    let max_cluster_weight = (graph.total_vertex_weight / contraction_limit as i64 + 1) * 2;
    let is_coarse_enough = |level: &LevelGraph| level.n() <= contraction_limit;
    Hierarchy::new(graph, COARSENING_CONFIG, max_cluster_weight, is_coarse_enough, None, seed)
}

/// Projects `bisection` to each finer level and refines it there. `reaches_finest` tells whether the last level
/// of `hierarchy` is the graph that is being bisected.
fn uncoarsen_bisection<const SINGLE_CONSTRAINT: bool>(
    mut hierarchy: Hierarchy,
    mut bisection: Bisection,
    bounds: &BisectionBounds,
    reaches_finest: bool,
    fm: &mut TwoWayFm<SINGLE_CONSTRAINT>,
) -> Bisection {
    while let Some(fine_to_coarse) = hierarchy.pop() {
        let graph = hierarchy.coarsest();
        let level_bounds = bounds.relax_for_level(graph, reaches_finest && hierarchy.has_single_level());
        bisection =
            fm.refine_bisection(graph, project_values(&bisection.sides, &fine_to_coarse), &level_bounds);
    }
    bisection
}
