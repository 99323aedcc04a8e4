//! Splits an instance into the connected components of its attracting edges and must-link pairs.
//!
//! Splitting a cluster along these components separates no attracting pair, so the optimum is the sum of the
//! optima of the components. Each component is kernelized and gets a greedy packing, and a small one also a
//! dual ascent. It is solved if that bound proves the incumbent, the best known clustering, optimal on it.

use super::kernel::{Kernel, WeightedPair};
use super::relaxation::Relaxation;
use crate::Result;
use crate::cluster::{LinkConstraints, build_pair_graph};
use crate::correlation::bounds::CostUnit;
use crate::correlation::bounds::integer_instance::{IntegerInstance, check_edge_count};
use crate::graph::{
    Adjacency, Graph, compact_labels, find_components_by_row, find_distinct_labels, group_by_label,
};
use crate::measures::{CorrelationCosts, Labels};
use crate::runtime::parallel;

/// A component with at most this many pairs runs its dual ascent during the decomposition, in parallel with
/// other components, until it stalls at `SMALL_COMPONENT_STALL_TOLERANCE`.
const MAX_SMALL_COMPONENT_PAIRS: u64 = 1 << 9;
const SMALL_COMPONENT_STALL_TOLERANCE: f64 = 1e-3;
/// The approximate number of components plus vertices in a parallel task.
const TASK_SIZE: usize = 1 << 6;

/// The independent components of an instance.
pub struct Decomposition {
    /// The components on which the incumbent is not proved optimal, except those that were skipped.
    pub unsolved: Vec<Relaxation>,
    /// The component of each vertex. The bounds refer to clusterings in which no cluster spans two
    /// components.
    pub component_labels: Vec<u32>,
    /// The sum of the lower bounds of the solved components, as a cost.
    pub solved_lower_bound: f64,
    /// The largest pair count of a component that was skipped for its size, or 0 if none was.
    pub max_skipped_pair_count: u64,
    /// The unit of all integer costs in `unsolved`.
    pub unit: CostUnit,
}

enum ComponentStatus {
    Solved { lower_bound: i64 },
    Unsolved(Box<Relaxation>),
    Skipped { pair_count: u64 },
}

/// The data that the presolving of all components shares.
struct ComponentPresolver<'a> {
    instance: &'a IntegerInstance<'a>,
    component_labels: &'a [u32],
    /// The smallest vertex with which each vertex must share a cluster.
    must_link_groups: &'a [u32],
    cannot_links: &'a Adjacency<'a>,
    incumbent_labels: &'a [u32],
    max_pair_count: u64,
}

/// Decomposes the instance of `graph`, `costs` and `links`, and solves the components for which a packing
/// suffices.
///
/// `incumbent_labels` must satisfy `links` and have the cost `incumbent_cost`. A component is skipped if it
/// has more than `max_pair_count` pairs, which include the unlisted ones if those have a cost.
pub fn decompose_instance(
    graph: &Graph,
    costs: CorrelationCosts,
    links: LinkConstraints,
    incumbent_labels: &[u32],
    incumbent_cost: f64,
    max_pair_count: u64,
) -> Result<Decomposition> {
    check_edge_count(graph)?;
    Labels::new(graph, incumbent_labels)?;
    let instance = IntegerInstance::new(graph, costs, Some(incumbent_cost))?;
    let must_link_groups = links.compute_must_link_groups(graph.n())?;
    let cannot_link_graph = build_pair_graph(graph.n(), links.cannot);
    let mut component_labels = find_components_by_row(&instance.adjacency, |v, set| {
        instance.weighted_neighbors(v).for_each(|(u, weight)| set.union_if(weight > 0, u));
        set.union_if(true, must_link_groups[v]);
    });
    let roots = find_distinct_labels(&component_labels);
    let component_count = compact_labels(&mut component_labels, roots);
    let members = group_by_label(&component_labels, component_count);
    let presolver = ComponentPresolver {
        instance: &instance,
        component_labels: &component_labels,
        must_link_groups: &must_link_groups,
        cannot_links: cannot_link_graph.adjacency(),
        incumbent_labels,
        max_pair_count,
    };
    let statuses = parallel::map_items(members.split_by_work(TASK_SIZE), |_, components| {
        components
            .map(|component| presolver.presolve_component(members.neighbors(component)))
            .collect::<Vec<_>>()
    });
    let (mut unsolved, mut solved_units, mut max_skipped_pair_count) = (Vec::new(), 0, 0);
    for status in statuses.into_iter().flatten() {
        match status {
            ComponentStatus::Solved { lower_bound } => solved_units += lower_bound,
            ComponentStatus::Unsolved(relaxation) => unsolved.push(*relaxation),
            ComponentStatus::Skipped { pair_count } => {
                max_skipped_pair_count = max_skipped_pair_count.max(pair_count)
            }
        }
    }
    let unit = instance.unit;
    let solved_lower_bound = unit.to_cost(solved_units);
    Ok(Decomposition { unsolved, component_labels, solved_lower_bound, max_skipped_pair_count, unit })
}

/// In these methods, `vertices` are those of one component in ascending order, and pairs hold indices into
/// them.
impl ComponentPresolver<'_> {
    fn presolve_component(&self, vertices: &[u32]) -> ComponentStatus {
        let get_label = |index: u32| self.incumbent_labels[vertices[index as usize] as usize];
        let mut pairs = self.list_edges(vertices);
        let (edge_count, vertex_count) = (pairs.len() as u64, vertices.len() as u64);
        let pair_count =
            if self.instance.absent_cost > 0 { vertex_count * (vertex_count - 1) / 2 } else { edge_count };
        let is_one_cluster = (1..vertex_count as u32).all(|index| get_label(index) == get_label(0));
        if is_one_cluster && pair_count == edge_count && pairs.iter().all(|pair| pair.weight >= 0) {
            return ComponentStatus::Solved { lower_bound: 0 };
        }
        if pair_count > self.max_pair_count {
            return ComponentStatus::Skipped { pair_count };
        }
        self.append_implicit_pairs(vertices, &mut pairs);
        let is_disagreement =
            |pair: &&WeightedPair| (get_label(pair.u) == get_label(pair.v)) == (pair.weight < 0);
        let upper_bound = pairs.iter().filter(is_disagreement).map(|pair| pair.weight.abs()).sum();
        let groups = vertices
            .iter()
            .filter_map(|&v| self.find_index(vertices, self.must_link_groups[v as usize]))
            .collect();
        let mut relaxation =
            Relaxation::new(vertices, Kernel::new(pairs, groups, self.instance), upper_bound);
        while pair_count <= MAX_SMALL_COMPONENT_PAIRS
            && relaxation.can_improve(SMALL_COMPONENT_STALL_TOLERANCE)
        {
            relaxation.run_ascent_step();
        }
        if relaxation.is_solved() {
            ComponentStatus::Solved { lower_bound: relaxation.lower_bound() }
        } else {
            ComponentStatus::Unsolved(Box::new(relaxation))
        }
    }

    /// Returns the index of `v` in `vertices`, or `None` if it belongs to another component.
    fn find_index(&self, vertices: &[u32], v: u32) -> Option<u32> {
        let is_member = self.component_labels[v as usize] == self.component_labels[vertices[0] as usize];
        is_member.then(|| vertices.partition_point(|&u| u < v) as u32)
    }

    /// Lists the edges inside the component, without loops.
    fn list_edges(&self, vertices: &[u32]) -> Vec<WeightedPair> {
        let mut pairs = Vec::new();
        for (index, &v) in (0..).zip(vertices) {
            let arcs = self.instance.weighted_neighbors(v as usize).filter(|&(u, _)| u > v);
            pairs.extend(arcs.filter_map(|(u, weight)| {
                Some(WeightedPair { u: index, v: self.find_index(vertices, u)?, weight })
            }));
        }
        pairs
    }

    /// Appends the repelling pairs that are not edges: the unlisted pairs if they have a cost, and the
    /// cannot-link pairs with the weight `-max_weight`, which is twice the cost of the incumbent.
    fn append_implicit_pairs(&self, vertices: &[u32], pairs: &mut Vec<WeightedPair>) {
        let instance = self.instance;
        for (index, &v) in (0..).zip(vertices) {
            if instance.absent_cost > 0 {
                let unlisted = (index + 1..vertices.len() as u32)
                    .filter(|&other| instance.find_arc_between(v, vertices[other as usize]).is_none());
                pairs.extend(unlisted.map(|other| WeightedPair {
                    u: index,
                    v: other,
                    weight: -instance.absent_cost,
                }));
            }
            let cannot_linked = self.cannot_links.neighbors(v as usize).iter().filter(|&&u| u > v);
            pairs.extend(cannot_linked.filter_map(|&u| {
                Some(WeightedPair {
                    u: index,
                    v: self.find_index(vertices, u)?,
                    weight: -instance.max_weight,
                })
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{
        UNSIGNED, compute_cost, compute_optimum, list_clusterings, make_small_instances,
    };
    use crate::testing::{assert_same_on_any_thread_count, build_graph};

    const NO_LINKS: LinkConstraints = LinkConstraints { must: &[], cannot: &[] };

    #[test]
    fn the_optima_of_the_components_sum_to_the_constrained_optimum() {
        let incumbent_labels = [0, 1, 2, 3, 4, 5, 0];
        for links in [NO_LINKS, LinkConstraints { must: &[[0, 6]], cannot: &[[0, 1], [2, 3]] }] {
            let mut clusterings = list_clusterings(7);
            clusterings.retain(|labels| links.are_satisfied_by(labels));
            for (graph, costs) in make_small_instances() {
                let instance = IntegerInstance::new(&graph, costs, Some(1_000.0)).unwrap();
                let get_cost = |labels: &[u32]| instance.unit.to_cost(compute_cost(&instance, labels));
                let expected = clusterings.iter().map(|labels| get_cost(labels)).fold(f64::MAX, f64::min);
                let incumbent_cost = get_cost(&incumbent_labels);
                let result =
                    decompose_instance(&graph, costs, links, &incumbent_labels, incumbent_cost, 100).unwrap();
                let mut optimum = result.solved_lower_bound;
                for relaxation in &result.unsolved {
                    let units = relaxation.objective_offset + compute_optimum(relaxation.kernel_instance());
                    assert!(relaxation.lower_bound() <= units && units <= relaxation.upper_bound);
                    optimum += result.unit.to_cost(units);
                }
                assert_eq!(optimum, expected);
            }
        }
    }

    #[test]
    fn small_components_are_solved_and_large_ones_skipped_on_any_thread_count() {
        // There are 100 paths of 3 vertices, each of optimum 1, and one path of 20 vertices.
        let graph = build_graph(320, (0..319).filter(|v| v % 3 < 2 || *v >= 300).map(|v| (v, v + 1)));
        let labels: Vec<u32> = (0..320).map(|v| v / 3).collect();
        let summary = assert_same_on_any_thread_count(|| {
            let result = decompose_instance(&graph, UNSIGNED, NO_LINKS, &labels, 112.0, 100).unwrap();
            (result.unsolved.len(), result.solved_lower_bound, result.max_skipped_pair_count)
        });
        assert_eq!(summary, (0, 100.0, 190));
    }
}
