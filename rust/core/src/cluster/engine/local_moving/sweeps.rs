//! Schedules the sweeps of local moving on one level. A sweep takes O(n + m) time.
//!
//! In a parallel sweep, each block runs its slices in its own random order. Two vertices of different blocks
//! therefore decide in the same sub-round in one sweep out of eight, even if they have the same offset in their
//! blocks. A sequential sweep visits small slices in random order, and applies every move at once.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::activation::decrement_counter;
use super::conflicts::{ConflictCheck, ProposalTable, RunningFilter};
use super::shared_clustering::{RequestData, SharedClustering, SlackCommitRule};
use super::slice_visitor::{SliceVisitor, VisitParams};
use super::task_buffers::TaskBuffers;
use crate::cluster::engine::graph::ClusteringGraph;
use crate::cluster::engine::thresholds::MoveThresholds;
use crate::collections::{DenseRatingMap, HashRatingMap, RatingMap, sum_by_label};
use crate::local_moving::{MoveLog, SliceView, SubroundDriver};
use crate::runtime::parallel::{self, ScratchPool};
use crate::runtime::random::{ExponentialRng, Seed};
use crate::runtime::{check_interrupt, memory};

/// Work is measured in arcs. Visiting a vertex costs as much as this many arcs.
const VERTEX_WORK: usize = 4;
/// The work of a block, which amortizes the three parallel sections of each sub-round.
const BLOCK_WORK: usize = 1 << 16;
/// A graph with more work than this has at least two blocks.
const MAX_SINGLE_BLOCK_WORK: usize = 24_000;
const MAX_BLOCK_COUNT: usize = 256;
/// With fewer sub-rounds, more adjacent vertices decide at the same time, and quality drops.
const SUBROUND_COUNT: usize = 8;
/// The work of a slice in a sequential sweep, and the maximum number of such slices.
const SEQUENTIAL_SLICE_WORK: usize = 1 << 9;
const MAX_SEQUENTIAL_SLICE_COUNT: usize = 1024;
/// Vertex IDs have locality if at least this fraction of the arcs stay within their slice.
const MIN_LOCAL_ARC_FRACTION: f64 = 0.15;
/// That fraction is estimated from about this many slices, vertices of each slice, and arcs of each vertex.
const LOCALITY_SAMPLE_SIZE: usize = 8;
/// Up to this many vertices, a dense rating map is faster than a hashed one.
const MAX_DENSE_MAP_VERTEX_COUNT: usize = 1 << 19;

/// The number and the temperatures of the sweeps on one level.
#[derive(Clone, Copy, Debug)]
pub struct LocalMovingConfig {
    /// Local moving ends earlier if a sweep at temperature 0 proposes no move.
    pub max_sweeps: usize,
    /// Whether every sweep visits all initially active vertices, and not only those that moves have reactivated.
    pub visits_all_vertices: bool,
    /// The number of leading sweeps that run at a positive temperature.
    pub annealing_sweeps: usize,
    /// The relative temperature of the first annealing sweep. It decreases linearly to 0.
    pub initial_temperature: f32,
}

/// The initial state of local moving.
pub struct LocalMoving<'a> {
    graph: &'a ClusteringGraph<'a>,
    /// Consecutive vertex ranges. If sweeps are parallel, each run of [`SUBROUND_COUNT`] slices is a block.
    slices: Vec<Range<usize>>,
    is_parallel: bool,
    starts_from_singletons: bool,
    /// These three arrays have n entries, followed by space for the copies of the running slices.
    labels: Vec<u32>,
    cluster_weights: Vec<u32>,
    cluster_loads: Vec<u32>,
    counters: Vec<u8>,
}

pub struct LocalMovingResult {
    pub labels: Vec<u32>,
    /// The final activation counter of each vertex.
    pub counters: Vec<u8>,
    /// The sum of the rated gains of all proposed moves. For parallel sweeps it includes rejected requests and
    /// omits conflict corrections, so a positive value does not prove that the objective has increased.
    pub estimated_gain: f64,
}

impl<'a> LocalMoving<'a> {
    /// Starts from the labels `get_label(v)`, which are below n, or else from singletons. `get_counter` gives the
    /// initial activation counters.
    pub fn new(
        graph: &'a ClusteringGraph<'a>,
        get_label: Option<impl Fn(usize) -> u32 + Sync>,
        get_counter: impl Fn(usize) -> u8 + Sync,
        allows_parallel: bool,
    ) -> Self {
        let (n, work) = (graph.n(), graph.size() + graph.n() * VERTEX_WORK);
        let is_parallel = allows_parallel && work > MAX_SINGLE_BLOCK_WORK;
        let slice_count = if is_parallel {
            (work / BLOCK_WORK).clamp(2, MAX_BLOCK_COUNT).next_multiple_of(2) * SUBROUND_COUNT
        } else {
            work.div_ceil(SEQUENTIAL_SLICE_WORK).clamp(1, MAX_SEQUENTIAL_SLICE_COUNT)
        };
        let slices = graph.adjacency.split_evenly(slice_count, VERTEX_WORK);
        let find_max_len = |block: &[Range<usize>]| block.iter().map(Range::len).max().unwrap_or(0);
        // The extra entry keeps the sentinel label n in range when there are no copies.
        let len = n + 1 + if is_parallel { slices.chunks(SUBROUND_COUNT).map(find_max_len).sum() } else { 0 };
        let labels = match &get_label {
            Some(get_label) => parallel::tabulate(len, |v| if v < n { get_label(v) } else { 0 }),
            None => parallel::tabulate(len, |v| v as u32),
        };
        let sum_by_cluster = |values: &[u32]| match get_label {
            Some(_) => sum_by_label(&labels[..n], values, len),
            None => parallel::tabulate(len, |v| values.get(v).copied().unwrap_or(0)),
        };
        Self {
            graph,
            slices,
            is_parallel,
            starts_from_singletons: get_label.is_none(),
            cluster_weights: sum_by_cluster(&graph.null_model_weights),
            cluster_loads: graph
                .constraints
                .as_ref()
                .map_or(Vec::new(), |constraints| sum_by_cluster(&constraints.vertex_loads)),
            labels,
            counters: parallel::tabulate(n, get_counter),
        }
    }

    /// Runs the sweeps. Vertices with different `community_ids` never share a cluster.
    ///
    /// An implicit contraction requires `config.visits_all_vertices`, because its adjacency lists hold fine
    /// vertices, which have no activation counters.
    pub fn run(
        self,
        config: LocalMovingConfig,
        thresholds: MoveThresholds,
        community_ids: Option<&[u32]>,
        seed: Seed,
    ) -> LocalMovingResult {
        if self.graph.n() > MAX_DENSE_MAP_VERTEX_COUNT {
            self.run_with_map::<HashRatingMap>(config, thresholds, community_ids, seed)
        } else {
            self.run_with_map::<DenseRatingMap<i64>>(config, thresholds, community_ids, seed)
        }
    }

    fn run_with_map<R: RatingMap<i64>>(
        mut self,
        config: LocalMovingConfig,
        thresholds: MoveThresholds,
        community_ids: Option<&[u32]>,
        seed: Seed,
    ) -> LocalMovingResult {
        let Self { graph, is_parallel, starts_from_singletons, .. } = self;
        let mut proposals = memory::alloc_zeroed(if is_parallel { graph.n() } else { 0 });
        let has_locality = is_parallel && !graph.has_loops && has_local_ids(graph, &self.slices);
        // Leiden's refinement within communities moves only singletons. With local IDs that restriction loses
        // nothing if a second sweep follows. Otherwise the hubs that others have joined must still move.
        let restricts_first_sweep = community_ids.is_some() || (has_locality && config.max_sweeps > 1);
        let clustering = SharedClustering {
            graph,
            labels: memory::as_atomic_slice(&mut self.labels),
            cluster_weights: memory::as_atomic_slice(&mut self.cluster_weights),
            cluster_loads: memory::as_atomic_slice(&mut self.cluster_loads),
            proposals: ProposalTable(memory::as_atomic_slice(&mut proposals)),
            thresholds,
            // A vertex hides its loop by a sentinel label in the copy, so a graph with loops must read it.
            reads_copies: has_locality || (is_parallel && graph.has_loops),
            community_ids,
        };
        let prefetcher = graph.create_prefetcher();
        let create_buffers = || TaskBuffers::new(prefetcher.clone());
        let cluster_arrays = [clustering.cluster_weights, clustering.cluster_loads];
        let mut driver = is_parallel.then(|| {
            SubroundDriver::new(
                clustering.labels,
                &cluster_arrays,
                &self.slices,
                SUBROUND_COUNT,
                create_buffers,
            )
        });
        let mut sequential_buffers = create_buffers();
        let mut runner = SweepRunner {
            clustering,
            slices: &self.slices,
            counters: &mut self.counters,
            rating_maps: ScratchPool::<R>::default(),
            estimated_gain: 0.0,
        };
        for sweep in 0..config.max_sweeps {
            let remaining_annealing_sweeps = config.annealing_sweeps.saturating_sub(sweep);
            let relative_temperature = config.initial_temperature * remaining_annealing_sweeps as f32
                / config.annealing_sweeps.max(1) as f32;
            let is_singleton_sweep = sweep == 0 && starts_from_singletons;
            let conflict_check = if is_parallel && is_singleton_sweep {
                ConflictCheck::Representative
            } else if !is_parallel || relative_temperature > 0.0 {
                ConflictCheck::None
            } else {
                ConflictCheck::Neighbors
            };
            let params = VisitParams {
                relative_temperature,
                keeps_counters: config.visits_all_vertices,
                moves_only_singletons: is_singleton_sweep && restricts_first_sweep,
                conflict_check,
            };
            let move_count = match &mut driver {
                Some(driver) => runner.sweep_parallel(driver, params, seed.child(sweep)),
                None => runner.sweep_sequential(&mut sequential_buffers, params, seed.child(sweep)),
            };
            debug_assert!(are_cluster_weights_exact(clustering));
            if move_count == 0 && remaining_annealing_sweeps == 0 {
                break;
            }
        }
        let estimated_gain = runner.estimated_gain;
        self.labels.truncate(graph.n());
        LocalMovingResult { labels: self.labels, counters: self.counters, estimated_gain }
    }
}

/// Whether so many arcs stay within their slice that it is worth rating by the private copies.
fn has_local_ids(graph: &ClusteringGraph, slices: &[Range<usize>]) -> bool {
    let (mut local_count, mut sampled_count) = (0, 0);
    for slice in slices.iter().step_by(slices.len() / LOCALITY_SAMPLE_SIZE) {
        for v in slice.clone().step_by(1 + slice.len() / LOCALITY_SAMPLE_SIZE) {
            let neighbors = graph.adjacency.neighbors(v);
            let sample = neighbors.iter().step_by(1 + neighbors.len() / LOCALITY_SAMPLE_SIZE);
            sampled_count += sample.len();
            local_count += sample.filter(|&&u| slice.contains(&(u as usize))).count();
        }
    }
    local_count as f64 >= MIN_LOCAL_ARC_FRACTION * sampled_count as f64
}

/// Recomputes the cluster weights from the labels, for a debug check.
fn are_cluster_weights_exact(clustering: SharedClustering) -> bool {
    let n = clustering.graph.n();
    let labels = parallel::tabulate(n, |v| clustering.labels[v].load(Relaxed));
    let expected = sum_by_label(&labels, &clustering.graph.null_model_weights, n);
    clustering.cluster_weights[..n].iter().map(|weight| weight.load(Relaxed)).eq(expected)
}

/// The state that lasts from one sweep to the next. Each of its methods returns the number of proposed moves.
struct SweepRunner<'a, R> {
    clustering: SharedClustering<'a>,
    slices: &'a [Range<usize>],
    counters: &'a mut [u8],
    rating_maps: ScratchPool<R>,
    estimated_gain: f64,
}

impl<R: RatingMap<i64>> SweepRunner<'_, R> {
    fn sweep_sequential(&mut self, buffers: &mut TaskBuffers, params: VisitParams, seed: Seed) -> usize {
        let (n, running) = (self.counters.len(), RunningFilter::default());
        // The view has all vertices and no copy, so every move is direct.
        let visitor =
            SliceVisitor { clustering: self.clustering, view: SliceView::new(0..n, 0), running: &running };
        let mut slices = self.slices.to_vec();
        seed.to_rng().shuffle(&mut slices);
        let (mut rng, mut log) = (ExponentialRng::new(seed), MoveLog::default());
        let visit_slices = |connections: &mut R| {
            for slice in slices {
                check_interrupt();
                if buffers.begin_slice(&self.counters[slice.clone()], slice.start) {
                    visitor.visit_vertices(self.counters, buffers, &mut log, connections, params, &mut rng);
                    for &u in buffers.affected_vertices() {
                        self.counters[u as usize] = decrement_counter(self.counters[u as usize]);
                    }
                    self.estimated_gain += buffers.estimated_gain;
                }
            }
        };
        self.rating_maps.with(|| R::new(n + 1), visit_slices);
        log.move_count()
    }

    fn sweep_parallel(
        &mut self,
        driver: &mut SubroundDriver<RequestData, TaskBuffers>,
        params: VisitParams,
        seed: Seed,
    ) -> usize {
        let (mut slices, mut rng) = (self.slices.to_vec(), seed.to_rng());
        slices.chunks_mut(SUBROUND_COUNT).for_each(|block| rng.shuffle(block));
        let run_subround = |subround: usize| {
            let running: Vec<_> = slices[subround..].iter().step_by(SUBROUND_COUNT).cloned().collect();
            self.run_subround(driver, &running, params, seed.child(subround))
        };
        (0..SUBROUND_COUNT).map(run_subround).sum()
    }

    fn run_subround(
        &mut self,
        driver: &mut SubroundDriver<RequestData, TaskBuffers>,
        running: &[Range<usize>],
        params: VisitParams,
        seed: Seed,
    ) -> usize {
        let (clustering, n) = (self.clustering, self.counters.len());
        let filter = RunningFilter::new(running, self.slices.len(), n);
        // Each task gets the counters of its slice, and its own noise.
        let (mut remaining_counters, mut remaining_start) = (&mut *self.counters, 0);
        let inputs = running.iter().enumerate().map(|(block, slice)| {
            let prefix =
                remaining_counters.split_off_mut(..slice.end - remaining_start).expect("the slices ascend");
            let counters = &mut prefix[slice.start - remaining_start..];
            remaining_start = slice.end;
            (counters, ExponentialRng::new(seed.child(block)))
        });
        let move_count = driver.propose_moves(
            running,
            inputs,
            |view, (counters, _), buffers| buffers.begin_slice(counters, view.vertices().start),
            |view, (counters, mut rng), buffers, log| {
                let visitor = SliceVisitor { clustering, view, running: &filter };
                self.rating_maps.with(
                    || R::new(n + 1),
                    |connections| {
                        visitor.visit_vertices(counters, buffers, log, connections, params, &mut rng)
                    },
                )
            },
        );
        self.estimated_gain += driver.block_states().map(|buffers| buffers.estimated_gain).sum::<f64>();
        let counters = memory::as_atomic_bytes(self.counters);
        driver.commit_moves(&SlackCommitRule {
            clustering,
            conflict_check: params.conflict_check,
            running,
            counters,
        });
        move_count
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::local_moving::ACTIVE;
    use crate::graph::{Graph, Symmetrize, WeightArray};
    use crate::testing::{
        assert_same_on_any_thread_count, build_graph, make_grid, make_irregular_graph, make_random_labels,
    };

    const VERTEX_COUNT: usize = 1 << 14;
    const ONE_SWEEP: LocalMovingConfig = LocalMovingConfig {
        max_sweeps: 1,
        visits_all_vertices: true,
        annealing_sweeps: 0,
        initial_temperature: 0.0,
    };

    /// Makes a graph with random signed edges, each of which spans a multiple of one of the `strides`.
    fn make_strided_graph(strides: &[usize]) -> Graph<'static> {
        let mut rng = Seed::new(1).to_rng();
        let (mut sources, mut targets, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        for (v, &stride) in (0..VERTEX_COUNT).flat_map(|v| strides.iter().map(move |stride| (v, stride))) {
            sources.push(v as u32);
            targets.push(((v + stride * (1 + rng.next_below(3))) % VERTEX_COUNT) as u32);
            weights.push(rng.next_below(9) as i32 - 3);
        }
        let weights = WeightArray::I32(weights.into());
        Graph::from_edges(VERTEX_COUNT, &sources, &targets, Some(&weights), Some(Symmetrize::Sum)).unwrap()
    }

    fn create_state<'a>(
        graph: &'a ClusteringGraph,
        labels: Option<&[u32]>,
        is_parallel: bool,
    ) -> LocalMoving<'a> {
        let state = LocalMoving::new(graph, labels.map(|labels| move |v| labels[v]), |_| ACTIVE, is_parallel);
        assert_eq!(state.is_parallel, is_parallel);
        state
    }

    fn run_one_sweep(
        graph: &ClusteringGraph,
        labels: Option<&[u32]>,
        is_parallel: bool,
        seed: u64,
    ) -> LocalMovingResult {
        create_state(graph, labels, is_parallel).run(
            ONE_SWEEP,
            MoveThresholds::new(0.0),
            None,
            Seed::new(seed),
        )
    }

    #[test]
    fn parallel_sweeps_strictly_improve_until_a_local_optimum() {
        let half = VERTEX_COUNT / 2;
        for strides in
            [&[1, 2][..], &[half], &[1, half], &[1, 2_048, 2_049, 4_096, 4_097, 5_000, 6_000, half]]
        {
            let input = make_strided_graph(strides);
            let graph = ClusteringGraph::for_potts_model(&input, 0.0);
            let mut labels: Vec<_> = (0..VERTEX_COUNT as u32).collect();
            for sweep in 0.. {
                let new_labels = run_one_sweep(&graph, Some(&labels), true, sweep).labels;
                if new_labels == labels {
                    break;
                }
                assert!(
                    graph.compute_objective(&new_labels, 0.0) > graph.compute_objective(&labels, 0.0),
                    "{strides:?}, sweep {sweep}"
                );
                labels = new_labels;
            }
            assert_eq!(run_one_sweep(&graph, Some(&labels), false, 0).estimated_gain, 0.0, "{strides:?}");
        }
    }

    #[test]
    fn the_first_sweep_merges_every_pair_of_a_matching() {
        let half = VERTEX_COUNT / 2;
        let input = build_graph(VERTEX_COUNT, (0..half as u32).map(|v| (v, v + half as u32)));
        for seed in 0..20 {
            let labels =
                run_one_sweep(&ClusteringGraph::for_potts_model(&input, 0.0), None, true, seed).labels;
            assert_eq!(labels[..half], labels[half..], "seed {seed}");
        }
    }

    #[test]
    fn the_tracked_gain_of_a_sequential_sweep_equals_the_recomputed_one() {
        let input = make_strided_graph(&[1, 7]);
        let (graph, labels) =
            (ClusteringGraph::for_potts_model(&input, 0.0), make_random_labels(VERTEX_COUNT, 50, 1));
        let result = run_one_sweep(&graph, Some(&labels), false, 0);
        let gain = graph.compute_objective(&result.labels, 0.0) - graph.compute_objective(&labels, 0.0);
        assert!(
            gain > 0.0 && (result.estimated_gain / gain - 1.0).abs() < 1e-9,
            "{} {gain}",
            result.estimated_gain
        );
    }

    #[test]
    fn annealing_respects_the_communities_on_any_thread_count() {
        let config = LocalMovingConfig {
            max_sweeps: 4,
            visits_all_vertices: false,
            annealing_sweeps: 2,
            initial_temperature: 0.1,
        };
        for input in [make_grid(160), make_irregular_graph(20_000, 100_000, 1)] {
            let (graph, ids) =
                (ClusteringGraph::for_potts_model(&input, 0.0), make_random_labels(input.n(), 2, 2));
            let labels = assert_same_on_any_thread_count(|| {
                create_state(&graph, None, true)
                    .run(config, MoveThresholds::new(0.05), Some(&ids), Seed::new(3))
                    .labels
            });
            assert!((0..input.n()).all(|v| ids[v] == ids[labels[v] as usize]));
            assert!((0..input.n()).filter(|&v| labels[v] as usize != v).count() > input.n() / 3);
        }
    }
}
