//! Simulated annealing of a small graph on a dense matrix.
//!
//! The matrix holds `p_uv = w_uv − λ × a_u × a_v` for all pairs, rescaled to `i32`. The annealer maximizes
//!
//! ```text
//! objective = Σ over pairs {u, v} in the same cluster of p_uv.
//! ```
//!
//! A table holds `score(v, C) = Σ over u in C of p_uv` for each vertex and cluster. Rating a vertex then
//! takes O(cluster count) time and moving it O(n), both in vector instructions, whereas local moving spends
//! O(degree) scalar time on each rating. A sweep offers each vertex `v` in a cluster `A` its best other
//! cluster `B`, which may be a new one with score 0. The move is accepted if
//!
//! ```text
//! loss = score(v, A) − score(v, B) < floor(temperature × noise),
//! ```
//!
//! where `noise` is about `−log₂` of a uniform random number. A move with a positive loss, called uphill, is
//! thus accepted with a probability of about `2^(−loss / temperature)`. The temperature falls geometrically,
//! from that at which clusters begin to form until almost no uphill move is accepted.

use super::constraints::ClusterConstraints;
use super::graph::ClusteringGraph;
use crate::graph::floor_power_of_two;
use crate::runtime::check_interrupt;
use crate::runtime::random::{ExponentialRng, Rng, Seed};

/// With this many vertices, the matrix and the score table fill the cache of a core.
pub const MAX_DENSE_VERTICES: usize = 1024;
/// The number of vertices that are rated together. Their `i32` scores fill an AVX-512 register.
const LANES: usize = 16;
/// The absolute sum of each row is scaled to less than twice this, so differences of scores fit an `i32`.
const ROW_SUM_SCALE: f64 = (1 << 28) as f64;
/// Noise is read at random offsets below this in a precomputed table.
const NOISE_TABLE_SIZE: usize = 4096;
/// The label of the lanes beyond the last vertex.
const PADDING_LABEL: u32 = u32::MAX;

/// Singletons have few uphill moves, so the calibration ignores this many initial sweeps.
const BURN_IN_SWEEPS: usize = 4;
/// The calibration multiplies the temperature by this after each sweep, until clusters begin to form.
const CALIBRATION_COOLING_FACTOR: f32 = 0.85;
/// Clusters begin to form when at most this fraction of the vertices moves uphill in a sweep.
const INITIAL_UPHILL_FRACTION: f32 = 0.2;
/// Annealing multiplies the temperature by this after each stage of sweeps.
const COOLING_FACTOR: f32 = 0.96;
/// Annealing ends when at most this fraction of the vertices moves uphill in an average sweep of a stage.
const FINAL_UPHILL_FRACTION: f32 = 0.001;

/// The matrix of one graph and resolution, with its calibrated temperature. Many runs can share it.
pub struct DenseAnnealer<'a> {
    n: usize,
    /// The length of a row, which is `n` rounded up to a multiple of [`LANES`].
    stride: usize,
    /// This holds `p_uv` at `v * stride + u`. It is symmetric, and 0 on the diagonal and in the padding.
    pair_scores: Vec<i32>,
    constraints: Option<&'a ClusterConstraints>,
    /// The temperature at which clusters begin to form.
    initial_temperature: f32,
}

impl<'a> DenseAnnealer<'a> {
    /// Builds the matrix in O(n²) time and memory, and calibrates the temperature.
    pub fn new(graph: &'a ClusteringGraph, scaled_resolution: f64) -> Self {
        let (n, stride) = (graph.n(), graph.n().next_multiple_of(LANES));
        let pair_scores = build_pair_scores(graph, scaled_resolution, stride);
        let annealer = Self {
            n,
            stride,
            pair_scores,
            constraints: graph.constraints.as_ref(),
            initial_temperature: 0.0,
        };
        Self { initial_temperature: annealer.calibrate_temperature(), ..annealer }
    }

    /// Finds the temperature at which clusters begin to form, by cooling quickly from the largest Euclidean
    /// norm of a row.
    fn calibrate_temperature(&self) -> f32 {
        let compute_norm =
            |row: &[i32]| row.iter().map(|&score| score as f32 * score as f32).sum::<f32>().sqrt();
        let mut temperature =
            self.pair_scores.chunks(self.stride.max(1)).map(compute_norm).fold(1.0, f32::max);
        let mut clustering = DenseClustering::new(self, &self.make_singletons(), Seed::new(0));
        for _ in 0..BURN_IN_SWEEPS {
            run_sweep(&mut clustering, temperature);
        }
        while run_sweep(&mut clustering, temperature) as f32 > INITIAL_UPHILL_FRACTION * self.n as f32 {
            temperature *= CALIBRATION_COOLING_FACTOR;
        }
        temperature
    }

    fn make_singletons(&self) -> Vec<u32> {
        (0..self.n as u32).collect()
    }

    /// Runs [`DenseAnnealer::anneal`] from singletons and from the full initial temperature.
    pub fn anneal_from_singletons(&self, sweeps_per_temperature: usize, seed: Seed) -> Vec<u32> {
        self.anneal(&self.make_singletons(), 1.0, sweeps_per_temperature, seed)
    }

    /// Anneals `initial_labels`, which must be below n, from `temperature_fraction` times the temperature at
    /// which clusters begin to form. It returns the best clustering that any sweep ended with.
    pub fn anneal(
        &self,
        initial_labels: &[u32],
        temperature_fraction: f32,
        sweeps_per_temperature: usize,
        seed: Seed,
    ) -> Vec<u32> {
        let mut clustering = DenseClustering::new(self, initial_labels, seed);
        let mut temperature = temperature_fraction * self.initial_temperature;
        let (mut best_labels, mut best_objective) = (initial_labels.to_vec(), i64::MIN);
        loop {
            let mut uphill_move_count = 0;
            for _ in 0..sweeps_per_temperature {
                uphill_move_count += run_sweep(&mut clustering, temperature);
                if clustering.objective > best_objective {
                    best_objective = clustering.objective;
                    best_labels.copy_from_slice(&clustering.labels[..self.n]);
                }
            }
            if uphill_move_count as f32 <= FINAL_UPHILL_FRACTION * (self.n * sweeps_per_temperature) as f32 {
                debug_assert!(clustering.is_consistent());
                return best_labels;
            }
            temperature *= COOLING_FACTOR;
        }
    }
}

/// Builds [`DenseAnnealer::pair_scores`].
fn build_pair_scores(graph: &ClusteringGraph, scaled_resolution: f64, stride: usize) -> Vec<i32> {
    let n = graph.n();
    let mut scores = vec![0.0; n * stride];
    for (v, row) in scores.chunks_mut(stride.max(1)).enumerate() {
        let penalty = graph.get_null_model_penalty(v, scaled_resolution);
        row.iter_mut()
            .zip(&graph.null_model_weights)
            .for_each(|(score, &weight)| *score = -penalty.evaluate(weight));
        graph.for_each_arc(v, |u, weight| row[u] += weight as f64);
        row[v] = 0.0;
    }
    let row_sums = scores.chunks(stride.max(1)).map(|row| row.iter().map(|score| score.abs()).sum::<f64>());
    let scale = ROW_SUM_SCALE / floor_power_of_two(row_sums.fold(1.0, f64::max));
    // Rounding can differ between the entries (u, v) and (v, u), so both are read from the upper triangle.
    let quantize_score =
        |v: usize, u: usize| if u < n { (scores[v.min(u) * stride + v.max(u)] * scale) as i32 } else { 0 };
    (0..n * stride).map(|index| quantize_score(index / stride, index % stride)).collect()
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct DenseCluster {
    vertex_count: u32,
    /// The sum of the [`ClusterConstraints::vertex_loads`] of its vertices, or 0 without constraints.
    load: u32,
}

/// The clustering that one annealing run changes.
struct DenseClustering<'a> {
    annealer: &'a DenseAnnealer<'a>,
    /// The index in `clusters` for each vertex, followed by [`PADDING_LABEL`] up to the stride.
    labels: Vec<u32>,
    /// The clusters, of which none is empty.
    clusters: Vec<DenseCluster>,
    /// This holds `score(v, cluster)` at `cluster * stride + v`.
    scores: Vec<i32>,
    objective: i64,
    noise_table: Vec<f32>,
    rng: Rng,
}

impl<'a> DenseClustering<'a> {
    fn new(annealer: &'a DenseAnnealer, initial_labels: &[u32], seed: Seed) -> Self {
        let mut noise_rng = ExponentialRng::new(seed);
        let mut clustering = Self {
            annealer,
            labels: vec![PADDING_LABEL; annealer.stride],
            clusters: Vec::new(),
            scores: Vec::new(),
            objective: 0,
            noise_table: (0..NOISE_TABLE_SIZE + LANES).map(|_| noise_rng.sample()).collect(),
            rng: seed.to_rng(),
        };
        let mut cluster_of_label = vec![None; annealer.n];
        for (v, &label) in initial_labels.iter().enumerate() {
            let cluster = *cluster_of_label[label as usize].get_or_insert(clustering.clusters.len());
            clustering.add_vertex(v, cluster);
        }
        clustering
    }

    /// Returns a mask in which the bit `lane` is set if the best move of the vertex `first_vertex + lane`
    /// loses less than `loss_limits[lane]`. It ignores the constraints, and has no branch, so that it is
    /// vectorized.
    #[inline(always)]
    fn compute_candidate_mask(&self, first_vertex: usize, loss_limits: &[i32; LANES]) -> u32 {
        let labels: &[u32; LANES] = self.labels[first_vertex..].first_chunk().expect("rows are padded");
        // Half the minimum is below every score, and subtracting it from a score does not overflow.
        let (mut own_scores, mut best_scores) = ([0; LANES], [i32::MIN / 2; LANES]);
        for (cluster, row) in (0..).zip(self.scores.chunks_exact(self.annealer.stride)) {
            let scores: &[i32; LANES] = row[first_vertex..].first_chunk().expect("rows are padded");
            for lane in 0..LANES {
                let is_own = labels[lane] == cluster;
                own_scores[lane] = if is_own { scores[lane] } else { own_scores[lane] };
                best_scores[lane] = best_scores[lane].max(if is_own { i32::MIN } else { scores[lane] });
            }
        }
        let is_candidate = |lane: usize| {
            let best_score = if own_scores[lane] == 0 { best_scores[lane] } else { best_scores[lane].max(0) };
            (own_scores[lane] - best_score < loss_limits[lane]) & (labels[lane] != PADDING_LABEL)
        };
        (0..LANES).fold(0, |mask, lane| mask | u32::from(is_candidate(lane)) << lane)
    }

    /// Makes the best feasible move of `v` if it loses less than `loss_limit`, and returns its loss.
    #[inline(always)]
    fn try_move(&mut self, v: usize, loss_limit: i32) -> Option<i32> {
        const NO_MOVE: i64 = i64::MIN;
        let (source, new_cluster, stride) =
            (self.labels[v] as usize, self.clusters.len(), self.annealer.stride);
        let (own_score, salt) = (self.scores[source * stride + v], self.rng.next_u64() as u32);
        // A key has the score in its high half and the salted cluster in its low half, to break ties at
        // random.
        let pack_key = |cluster: usize, score: i32| i64::from(score) << 32 | i64::from(cluster as u32 ^ salt);
        // A vertex whose own score is 0, such as a singleton, is not offered a new cluster.
        let mut best_key = if own_score == 0 { NO_MOVE } else { pack_key(new_cluster, 0) };
        for (cluster, &DenseCluster { load, .. }) in self.clusters.iter().enumerate() {
            let is_allowed = cluster != source
                && self.annealer.constraints.is_none_or(|constraints| constraints.can_join(v, load));
            best_key = best_key.max(if is_allowed {
                pack_key(cluster, self.scores[cluster * stride + v])
            } else {
                NO_MOVE
            });
        }
        let loss = i64::from(own_score) - (best_key >> 32);
        if best_key == NO_MOVE || loss >= loss_limit.into() {
            return None;
        }
        self.add_vertex(v, (best_key as u32 ^ salt) as usize);
        self.remove_vertex(v, source);
        Some(loss as i32)
    }

    /// Adds `v` to `cluster`, and creates that cluster if its index is the cluster count.
    #[inline(always)]
    fn add_vertex(&mut self, v: usize, cluster: usize) {
        if cluster == self.clusters.len() {
            self.clusters.push(DenseCluster::default());
            self.scores.resize(self.clusters.len() * self.annealer.stride, 0);
        }
        self.labels[v] = cluster as u32;
        self.update_cluster(v, cluster, 1);
    }

    /// Removes `v` from `cluster`. If that becomes empty, the last cluster takes its index.
    #[inline(always)]
    fn remove_vertex(&mut self, v: usize, cluster: usize) {
        self.update_cluster(v, cluster, -1);
        if self.clusters[cluster].vertex_count == 0 {
            self.clusters.swap_remove(cluster);
            let (last, stride) = (self.clusters.len(), self.annealer.stride);
            self.scores.copy_within(last * stride.., cluster * stride);
            self.scores.truncate(last * stride);
            self.labels
                .iter_mut()
                .for_each(|label| *label = if *label == last as u32 { cluster as u32 } else { *label });
        }
    }

    /// Adds `sign` (1 or −1) times the contribution of `v` to the objective and to the sums of `cluster`.
    #[inline(always)]
    fn update_cluster(&mut self, v: usize, cluster: usize, sign: i32) {
        let DenseAnnealer { stride, ref pair_scores, constraints, .. } = *self.annealer;
        let row = &mut self.scores[cluster * stride..][..stride];
        let DenseCluster { vertex_count, load } = &mut self.clusters[cluster];
        self.objective += i64::from(sign * row[v]);
        row.iter_mut()
            .zip(&pair_scores[v * stride..])
            .for_each(|(score, pair_score)| *score += sign * pair_score);
        *vertex_count = vertex_count.wrapping_add_signed(sign);
        let vertex_load = constraints.map_or(0, |constraints| constraints.vertex_loads[v]);
        *load = load.wrapping_add(vertex_load.wrapping_mul(sign as u32));
    }

    /// Returns whether the tracked sums equal those that are recomputed from the labels, in O(n²) time.
    fn is_consistent(&self) -> bool {
        let DenseAnnealer { n, stride, ref pair_scores, constraints, .. } = *self.annealer;
        let mut clusters = vec![DenseCluster::default(); self.clusters.len()];
        let (mut scores, mut objective) = (vec![0; clusters.len() * stride], 0);
        for v in 0..n {
            let cluster = self.labels[v] as usize;
            clusters[cluster].vertex_count += 1;
            clusters[cluster].load += constraints.map_or(0, |constraints| constraints.vertex_loads[v]);
            for (u, &pair_score) in pair_scores[v * stride..][..n].iter().enumerate() {
                scores[cluster * stride + u] += pair_score;
                objective += i64::from(pair_score) * i64::from(u < v && self.labels[u] == self.labels[v]);
            }
        }
        clusters == self.clusters && scores == self.scores && objective == self.objective
    }
}

/// Offers each vertex its best other cluster, and returns the number of uphill moves.
#[multiversion::multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn run_sweep(clustering: &mut DenseClustering, temperature: f32) -> usize {
    check_interrupt();
    let mut uphill_move_count = 0;
    for first_vertex in (0..clustering.annealer.stride).step_by(LANES) {
        let noise = &clustering.noise_table[clustering.rng.next_below(NOISE_TABLE_SIZE)..][..LANES];
        let loss_limits: [i32; LANES] = std::array::from_fn(|lane| (temperature * noise[lane]) as i32);
        // Each move makes the mask stale. `try_move` rejects false candidates, and the next sweep finds
        // missed ones.
        let mut candidates = clustering.compute_candidate_mask(first_vertex, &loss_limits);
        while candidates != 0 {
            let lane = candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            let loss = clustering.try_move(first_vertex + lane, loss_limits[lane]);
            uphill_move_count += usize::from(loss.is_some_and(|loss| loss > 0));
        }
    }
    uphill_move_count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::{compute_optimum, make_signed_graph};
    use crate::testing::{build_graph, make_random_labels, with_random_weights};

    #[test]
    fn annealing_starts_where_clusters_begin_to_form() {
        let n = 200;
        let clique = build_graph(n, (0..n as u32).flat_map(|v| (0..v).map(move |u| (u, v))));
        let input = with_random_weights(&clique, -100, 100);
        let graph = ClusteringGraph::for_potts_model(&input, 0.0);
        let annealer = DenseAnnealer::new(&graph, 0.0);
        let mut clustering = DenseClustering::new(&annealer, &annealer.make_singletons(), Seed::new(2));
        let uphill_move_counts = (0..40).map(|_| run_sweep(&mut clustering, annealer.initial_temperature));
        let fraction = uphill_move_counts.skip(20).sum::<usize>() as f32 / (20 * n) as f32;
        assert!(
            (INITIAL_UPHILL_FRACTION / 4.0..1.5 * INITIAL_UPHILL_FRACTION).contains(&fraction),
            "{fraction}"
        );
    }

    #[test]
    fn tracked_sums_equal_recomputed_ones_and_constraints_hold_after_each_sweep() {
        let input = make_signed_graph(50, 400, 1);
        let mut graph = ClusteringGraph::for_potts_model(&input, 0.0);
        graph.constraints =
            Some(ClusterConstraints::from_sources(&make_random_labels(50, 5, 2), 50).unwrap());
        let annealer = DenseAnnealer::new(&graph, graph.scale_resolution(0.25));
        let mut clustering = DenseClustering::new(&annealer, &annealer.make_singletons(), Seed::new(3));
        for sweep in 1..50 {
            run_sweep(&mut clustering, 4.0 * annealer.initial_temperature / sweep as f32);
            assert!(clustering.is_consistent(), "sweep {sweep}");
            assert_eq!(graph.find_violating_vertex(&clustering.labels[..50]), None);
        }
        assert!(clustering.objective > 0);
    }

    #[test]
    fn annealing_matches_brute_force_on_tiny_graphs() {
        for seed in 0..10 {
            let input = make_signed_graph(8, 30, seed);
            let graph = ClusteringGraph::for_potts_model(&input, 0.0);
            let scaled_resolution = graph.scale_resolution(0.5);
            let labels =
                DenseAnnealer::new(&graph, scaled_resolution).anneal_from_singletons(64, Seed::new(seed));
            assert_eq!(
                graph.compute_objective(&labels, scaled_resolution),
                compute_optimum(&graph, scaled_resolution)
            );
        }
    }
}
