//! The entry point of the engine: a graph into which the caller's constraints are built.
//!
//! Each fixed group and each must-link group is contracted to one vertex, and each cannot-link pair becomes
//! an edge of large negative weight. Labels of the caller's *input* vertices must therefore be converted to
//! labels of the engine's graph and back.

use std::time::Instant;

use rustc_hash::FxHashMap;

use super::components::normalize_clustering;
use super::config::ClusteringConfig;
use super::constraints::ClusterConstraints;
use super::contraction_map::{ContractionMap, relabel_by_min_vertex};
use super::graph::ClusteringGraph;
use super::links::{LinkConstraints, build_pair_graph};
use super::operators::ClusteringOperators;
use super::presets::PresetFamily;
use super::search::run_preset;
use super::solver::ClusteringSolver;
use crate::error::bail_invalid;
use crate::evolution::AnytimeSearch;
use crate::graph::{project_values, relabel_by_size};
use crate::options::{SearchOptions, Solution};
use crate::runtime::parallel;
use crate::runtime::random::Seed;
use crate::{Error, Result};

/// Up to this many vertices and arcs, synchronizing a parallel sweep costs more time than the threads save.
pub const MAX_SEQUENTIAL_SIZE: usize = 1 << 17;

/// Hard constraints on communities.
#[derive(Clone, Copy, Debug, Default)]
pub struct CommunityConstraints<'a> {
    /// The maximum number of vertices in a cluster.
    pub max_size: Option<usize>,
    /// For each vertex, the label that it must get, or a negative number if it is free.
    pub fixed: Option<&'a [i32]>,
}

/// A graph and its constraints, which can be solved at any resolution.
pub struct ClusteringProblem<'a> {
    pub graph: ClusteringGraph<'a>,
    /// The map from the input vertices to those of `graph`, if groups were contracted.
    input_map: Option<ContractionMap>,
    /// These are in ascending order of their labels.
    fixed_groups: Vec<FixedGroup>,
    /// These are pairs of vertices of `graph`.
    cannot_link_pairs: Vec<[u32; 2]>,
}

/// The input vertices that are fixed to one label.
struct FixedGroup {
    label: u32,
    min_vertex: u32,
}

/// The arguments of [`ClusteringProblem::solve`].
pub struct ClusteringRequest {
    pub resolution: f64,
    pub preset_family: PresetFamily,
    /// The clustering to start from, as [`ClusteringProblem::import_initial_labels`] returns it.
    pub initial_labels: Option<Vec<u32>>,
    /// A feasible clustering of the engine's graph that replaces the first result if its objective is higher.
    pub fallback_labels: Option<Vec<u32>>,
    pub options: SearchOptions,
}

impl<'a> ClusteringProblem<'a> {
    /// Creates a problem without constraints other than those of `graph`.
    pub fn new(graph: ClusteringGraph<'a>) -> Self {
        Self { graph, input_map: None, fixed_groups: Vec::new(), cannot_link_pairs: Vec::new() }
    }

    /// Creates a problem with a maximum cluster size and fixed vertices. It fails if they are invalid or
    /// conflict.
    pub fn with_community_constraints(
        mut graph: ClusteringGraph<'a>,
        constraints: CommunityConstraints,
    ) -> Result<Self> {
        let (n, max_size) = (graph.n(), constraints.max_size.unwrap_or(usize::MAX));
        if max_size == 0 {
            return Err(Error::invalid_parameter("max_size", "at least 1", max_size));
        }
        let Some(fixed) = constraints.fixed else {
            graph.constraints = (max_size < n).then(|| ClusterConstraints::new(n, max_size, |_| false));
            return Ok(Self::new(graph));
        };
        if fixed.len() != n {
            bail_invalid!("fixed has {} entries, but the graph has {n} vertices", fixed.len());
        }
        let mut min_vertex_by_label = FxHashMap::default();
        let mut groups = parallel::tabulate(n, |v| v as u32);
        for v in parallel::filter_indices(n, |v| fixed[v] >= 0) {
            groups[v as usize] = *min_vertex_by_label.entry(fixed[v as usize] as u32).or_insert(v);
        }
        let mut fixed_groups: Vec<_> = min_vertex_by_label
            .into_iter()
            .map(|(label, min_vertex)| FixedGroup { label, min_vertex })
            .collect();
        fixed_groups.sort_unstable_by_key(|group| group.label);

        graph.constraints =
            Some(ClusterConstraints::new(n, max_size, |v| fixed[v] >= 0 && groups[v] as usize == v));
        let input_map = ContractionMap::new(groups);
        let graph = input_map.contract_graph(&graph);
        let constraints = graph.constraints.as_ref().expect("contraction keeps the constraints");
        for &FixedGroup { label, min_vertex } in &fixed_groups {
            let size = constraints.get_size(input_map.fine_to_coarse[min_vertex as usize] as usize);
            if size > max_size {
                bail_invalid!("fixed puts {size} vertices in cluster {label}, but max_size is {max_size}");
            }
        }
        Ok(Self { input_map: Some(input_map), fixed_groups, ..Self::new(graph) })
    }

    /// Creates a problem with must-link and cannot-link pairs. It fails if they are invalid, or if they
    /// conflict with each other or with the sources in the constraints of `graph`.
    pub fn with_links(mut graph: ClusteringGraph<'a>, links: LinkConstraints) -> Result<Self> {
        if links.is_empty() {
            return Ok(Self::new(graph));
        }
        let groups = links.compute_must_link_groups(graph.n())?;
        if let Some(v) = graph.find_violating_vertex(&groups) {
            bail_invalid!("must_link joins vertex {v} to another vertex with the same entry in sources");
        }
        let input_map = Some(ContractionMap::new(groups)).filter(|map| map.count_merges() > 0);
        let mut cannot_link_pairs = links.cannot.to_vec();
        if let Some(map) = &input_map {
            graph = map.contract_graph(&graph);
            parallel::update_each(&mut cannot_link_pairs, |_, pair| {
                *pair = pair.map(|v| map.fine_to_coarse[v as usize])
            });
        }
        if !cannot_link_pairs.is_empty() {
            let cannot_link_graph = build_pair_graph(graph.n(), &cannot_link_pairs);
            graph = graph.with_cannot_link_edges(cannot_link_graph.adjacency());
        }
        Ok(Self { input_map, cannot_link_pairs, ..Self::new(graph) })
    }

    pub fn create_solver(&self, resolution: f64, config: ClusteringConfig) -> ClusteringSolver<'_> {
        ClusteringSolver {
            graph: &self.graph,
            cannot_link_pairs: &self.cannot_link_pairs,
            scaled_resolution: self.graph.scale_resolution(resolution),
            config,
            is_parallel: self.graph.size() > MAX_SEQUENTIAL_SIZE,
        }
    }

    /// Converts `input_labels`, which must be at most their count, to canonical labels of connected clusters
    /// of `graph` that satisfy the constraints. A contracted group takes the label of its smallest vertex.
    pub fn import_initial_labels(&self, input_labels: &[u32]) -> Vec<u32> {
        let labels = match &self.input_map {
            Some(map) => project_values(input_labels, &map.representatives),
            None => parallel::tabulate(input_labels.len(), |v| input_labels[v]),
        };
        let mut labels = relabel_by_min_vertex(labels, input_labels.len() + 1);
        if let Some(constraints) = &self.graph.constraints {
            constraints.isolate_violating_vertices(&mut labels);
        }
        normalize_clustering(&self.graph, &self.cannot_link_pairs, labels)
    }

    /// Converts `labels` of `graph` to labels of the input vertices. A cluster with a fixed group gets the
    /// label of that group, and the others get the remaining labels in order of decreasing size.
    pub fn export_labels(&self, mut labels: Vec<u32>) -> Vec<u32> {
        debug_assert_eq!(self.graph.find_violating_vertex(&labels), None);
        if let Some(map) = &self.input_map {
            labels = project_values(&labels, &map.fine_to_coarse);
        }
        let cluster_count = relabel_by_size(&mut labels, self.graph.n()).len();
        if self.fixed_groups.is_empty() {
            return labels;
        }
        const UNASSIGNED: u32 = u32::MAX;
        let mut output_labels = vec![UNASSIGNED; cluster_count];
        for group in &self.fixed_groups {
            output_labels[labels[group.min_vertex as usize] as usize] = group.label;
        }
        let mut fixed_labels = self.fixed_groups.iter().map(|group| group.label).peekable();
        let free_labels = (0..).filter(|label| fixed_labels.next_if_eq(label).is_none());
        for (label, free_label) in
            output_labels.iter_mut().filter(|label| **label == UNASSIGNED).zip(free_labels)
        {
            *label = free_label;
        }
        project_values(&output_labels, &labels)
    }

    /// Runs the preset, continues until the budget is spent if there is one, and returns exported labels.
    ///
    /// `compute_score` rates labels of the input vertices by the caller's own objective, where higher is
    /// better. The result scores at least as high as the initial labels. With a budget, `observe` is called
    /// with the first result and with each one that scores higher.
    pub fn solve<S: PartialOrd>(
        &self,
        request: ClusteringRequest,
        compute_score: impl Fn(&[u32]) -> S,
        observe: impl FnMut(&Solution),
    ) -> Solution {
        let ClusteringRequest { resolution, preset_family, initial_labels, fallback_labels, options } =
            request;
        let (start_time, seed) = (Instant::now(), Seed::new(options.seed));
        let create_solver = |preset| {
            let config = preset_family.get_config(preset);
            self.create_solver(
                resolution,
                if initial_labels.is_some() { config.for_warm_start() } else { config },
            )
        };
        let score_clustering = |labels: &[u32]| match &self.input_map {
            Some(map) => compute_score(&project_values(labels, &map.fine_to_coarse)),
            None => compute_score(labels),
        };
        // A budget reports its own progress.
        let progress_end = if options.budget.is_some() { 0.0 } else { 1.0 };
        let run_solver = |solver| run_preset(solver, initial_labels.clone(), seed, 0.0..progress_end);

        let solver = create_solver(options.first_run_preset());
        let mut labels = run_solver(solver);
        // The engine's objective is cheaper than the score, and exact on unweighted graphs.
        if let Some(fallback_labels) = fallback_labels
            && solver.compute_objective(&fallback_labels) > solver.compute_objective(&labels)
        {
            labels = fallback_labels;
        }
        if let Some(initial_labels) = &initial_labels
            && score_clustering(initial_labels) >= score_clustering(&labels)
        {
            labels.clone_from(initial_labels);
        }
        let Some(budget) = options.budget else {
            return Solution { labels: self.export_labels(labels), step_count: 0 };
        };

        let solver = create_solver(options.preset);
        let mut best_score = score_clustering(&labels);
        let search = AnytimeSearch {
            operators: &ClusteringOperators::new(solver),
            graph_size: self.graph.size(),
            budget,
            start: start_time,
            seed,
        };
        let export_if_better = |candidate: &Vec<u32>| {
            best_score = Some(score_clustering(candidate)).filter(|score| *score > best_score)?;
            Some(self.export_labels(candidate.clone()))
        };
        search.run(self.export_labels(labels), || run_solver(solver), export_if_better, observe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cluster::engine::testing::make_ring_of_cliques;

    #[test]
    fn exported_labels_skip_the_fixed_ones_in_order_of_decreasing_size() {
        let input = make_ring_of_cliques(2, 4);
        let constraints =
            CommunityConstraints { max_size: None, fixed: Some(&[1, -1, -1, -1, -1, -1, 9, 1]) };
        let problem = ClusteringProblem::with_community_constraints(
            ClusteringGraph::for_modularity(&input),
            constraints,
        )
        .unwrap();
        assert_eq!(problem.export_labels(vec![0, 1, 2, 2, 2, 5, 5]), [1, 2, 0, 0, 0, 9, 9, 1]);
    }

    #[test]
    fn imported_labels_are_repaired_to_satisfy_the_links() {
        let input = make_ring_of_cliques(2, 4);
        let links = LinkConstraints { must: &[[0, 7]], cannot: &[[1, 2]] };
        let problem =
            ClusteringProblem::with_links(ClusteringGraph::for_potts_model(&input, 0.0), links).unwrap();
        let labels = problem.export_labels(problem.import_initial_labels(&[8, 8, 8, 8, 3, 3, 3, 3]));
        assert_eq!(labels, [0, 0, 2, 0, 1, 1, 1, 0]);
    }

    #[test]
    fn invalid_community_constraints_are_rejected() {
        let input = make_ring_of_cliques(2, 2);
        let get_message = |max_size, fixed| {
            let (graph, constraints) =
                (ClusteringGraph::for_modularity(&input), CommunityConstraints { max_size, fixed });
            ClusteringProblem::with_community_constraints(graph, constraints).err().unwrap().to_string()
        };
        assert_eq!(get_message(Some(0), None), "max_size must be at least 1, not 0");
        assert_eq!(get_message(None, Some(&[0, 1])), "fixed has 2 entries, but the graph has 4 vertices");
        assert_eq!(
            get_message(Some(2), Some(&[5, 5, -1, 5])),
            "fixed puts 3 vertices in cluster 5, but max_size is 2"
        );
    }
}
