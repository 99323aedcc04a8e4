//! Dispatches to the separation algorithm of a family of inequalities.

use super::cycles::separate_cycles;
use super::query::SeparationQuery;
use super::stars::separate_stars;
use crate::correlation::bounds::jagged_array::JaggedArray;
use crate::correlation::bounds::packing::InequalityKind;
use crate::correlation::bounds::pair_index::PairIndex;

/// The inequalities that a separation searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InequalityFamily {
    /// Stars with exactly two leaves.
    Triangles,
    Stars,
    Cycles,
}

impl InequalityFamily {
    pub fn kind(self) -> InequalityKind {
        match self {
            Self::Triangles | Self::Stars => InequalityKind::Star,
            Self::Cycles => InequalityKind::Cycle,
        }
    }

    /// Returns the vertex lists of violated inequalities, in one array for each parallel task.
    pub fn separate(self, pair_index: &PairIndex, query: SeparationQuery) -> Vec<JaggedArray> {
        match self {
            Self::Triangles => separate_stars(pair_index, query, 2),
            Self::Stars => separate_stars(pair_index, query, usize::MAX),
            Self::Cycles => separate_cycles(pair_index, query),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{get_pair_weight, list_clusterings, make_small_instances};
    use crate::correlation::bounds::integer_instance::IntegerInstance;
    use crate::runtime::random::Seed;

    #[test]
    fn separated_inequalities_are_violated_and_hold_for_every_clustering() {
        let (clusterings, mut rng) = (list_clusterings(7), Seed::new(1).to_rng());
        for family in [InequalityFamily::Triangles, InequalityFamily::Stars, InequalityFamily::Cycles] {
            let (kind, mut max_vertex_count) = (family.kind(), 0);
            for (graph, costs) in make_small_instances() {
                let instance = IntegerInstance::new(&graph, costs, None).unwrap();
                let (mut pair_index, mut pairs) = (PairIndex::new(instance.clone()), Vec::new());
                let values: Vec<_> = (0..graph.m()).map(|_| rng.next_below(40) as f32 / 64.0).collect();
                let query =
                    SeparationQuery { values: &values, min_violation: 0.1, effort: 1, seed: Seed::new(2) };
                for vertices in family.separate(&pair_index, query).iter().flat_map(JaggedArray::iter) {
                    let rhs = kind.get_rhs(vertices.len());
                    assert!(pair_index.assign_pairs(kind, vertices, &mut pairs));
                    let lhs: f32 = pairs.iter().filter_map(|&pair| values.get(pair as usize)).sum();
                    assert!(rhs as f32 - lhs > query.min_violation);
                    for labels in &clusterings {
                        let mut disagreement_count = 0;
                        kind.for_each_pair(vertices, |u, v| {
                            let weight = get_pair_weight(&instance, u, v);
                            let is_joined = labels[u as usize] == labels[v as usize];
                            disagreement_count +=
                                usize::from(if is_joined { weight < 0 } else { weight > 0 });
                        });
                        assert!(disagreement_count >= rhs);
                    }
                    max_vertex_count = max_vertex_count.max(vertices.len());
                }
            }
            assert!(if family == InequalityFamily::Triangles {
                max_vertex_count == 3
            } else {
                max_vertex_count > 3
            });
        }
    }
}
