//! Hard constraints on which vertices may share a cluster: a maximum size, fixed groups, and sources.
//!
//! Each vertex has a *load*, which packs a set of exclusive bits and a size into one `u32`. The load of a
//! cluster is the sum of the loads of its vertices. A cluster is feasible if no two of its vertices have the
//! same exclusive bit and its size is at most `max_size`, so that sum never carries between the fields.

use crate::Result;
use crate::collections::sum_by_label;
use crate::error::{Error, bail_invalid};
use crate::runtime::{memory, parallel};

/// The exclusive bit that keeps fixed groups apart. The bits below it count input vertices.
const FIXED_GROUP_BIT: u32 = 1 << 31;

/// The load of each vertex of a graph, and the limits on the load of a cluster.
pub struct ClusterConstraints {
    pub vertex_loads: Vec<u32>,
    /// The exclusive bits of a load. The other bits hold its size.
    exclusive_mask: u32,
    max_size: u32,
}

impl ClusterConstraints {
    /// Limits each cluster to `max_size` of the `n` input vertices and to one fixed group.
    /// `represents_fixed_group` must hold for exactly one vertex of each such group.
    pub fn new(n: usize, max_size: usize, represents_fixed_group: impl Fn(usize) -> bool + Sync) -> Self {
        Self {
            vertex_loads: parallel::tabulate(n, |v| {
                1 + FIXED_GROUP_BIT * u32::from(represents_fixed_group(v))
            }),
            exclusive_mask: FIXED_GROUP_BIT,
            max_size: max_size.min(n) as u32,
        }
    }

    /// Forbids two of the `n` vertices to share a cluster if their `sources` are equal. Each source is one
    /// exclusive bit, and the loads have no size.
    pub fn from_sources(sources: &[u32], n: usize) -> Result<Self> {
        if sources.len() != n {
            bail_invalid!("sources has {} entries, but the graph has {n} vertices", sources.len());
        }
        if let Some(v) = parallel::find_first(n, |v| sources[v] >= u32::BITS) {
            return Err(Error::invalid_parameter("sources", format!("below {}", u32::BITS), sources[v]));
        }
        let vertex_loads = parallel::tabulate(n, |v| 1 << sources[v]);
        Ok(Self { vertex_loads, exclusive_mask: u32::MAX, max_size: 0 })
    }

    /// Returns the number of input vertices that `v` contains.
    pub fn get_size(&self, v: usize) -> usize {
        (self.vertex_loads[v] & !self.exclusive_mask) as usize
    }

    /// Returns whether `v` may join a cluster whose load is `cluster_load`.
    #[inline(always)]
    pub fn can_join(&self, v: usize, cluster_load: u32) -> bool {
        let (vertex_load, size_mask) = (self.vertex_loads[v], !self.exclusive_mask);
        vertex_load & cluster_load & self.exclusive_mask == 0
            && (vertex_load & size_mask) + (cluster_load & size_mask) <= self.max_size
    }

    /// Returns the constraints of the coarse graph.
    pub fn contract(&self, fine_to_coarse: &[u32], coarse_n: usize) -> Self {
        Self { vertex_loads: sum_by_label(fine_to_coarse, &self.vertex_loads, coarse_n), ..*self }
    }

    /// Returns the first vertex that cannot join the smaller vertices of its cluster. `labels` must be below
    /// n.
    pub fn find_violating_vertex(&self, labels: &[u32]) -> Option<usize> {
        let mut cluster_loads = memory::alloc_zeroed::<u32>(labels.len());
        for (v, &label) in labels.iter().enumerate() {
            if !self.can_join(v, cluster_loads[label as usize]) {
                return Some(v);
            }
            cluster_loads[label as usize] += self.vertex_loads[v];
        }
        None
    }

    /// Makes a singleton of each vertex that cannot join the smaller vertices that remain in its cluster.
    /// `labels` must be canonical, so that the label of the new singleton is unused.
    pub fn isolate_violating_vertices(&self, labels: &mut [u32]) {
        let mut cluster_loads = memory::alloc_zeroed::<u32>(labels.len());
        for (v, label) in labels.iter_mut().enumerate() {
            if !self.can_join(v, cluster_loads[*label as usize]) {
                *label = v as u32;
            }
            cluster_loads[*label as usize] += self.vertex_loads[v];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repair_enforces_the_maximum_size_and_separates_fixed_groups() {
        let constraints = ClusterConstraints::new(6, 3, |v| v < 2);
        let mut labels = [0; 6];
        assert_eq!(constraints.find_violating_vertex(&labels), Some(1));
        constraints.isolate_violating_vertices(&mut labels);
        assert_eq!(labels, [0, 1, 0, 0, 4, 5]);
        assert_eq!(constraints.find_violating_vertex(&labels), None);
    }

    #[test]
    fn a_coarse_vertex_has_the_sources_of_its_fine_vertices() {
        let coarse = ClusterConstraints::from_sources(&[0, 31, 31, 2], 4).unwrap().contract(&[0, 0, 1, 2], 3);
        assert!(!coarse.can_join(1, coarse.vertex_loads[0]));
        assert!(coarse.can_join(2, coarse.vertex_loads[0]));
    }

    #[test]
    fn invalid_sources_are_rejected() {
        let get_message = |sources| ClusterConstraints::from_sources(sources, 2).err().unwrap().to_string();
        assert_eq!(get_message(&[0, 32]), "sources must be below 32, not 32");
        assert_eq!(get_message(&[0, 1, 2]), "sources has 3 entries, but the graph has 2 vertices");
    }
}
