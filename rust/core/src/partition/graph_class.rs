//! Classifies a graph by its degree distribution. The class selects the coarsening and the refiners.

use crate::multilevel::LevelGraph;
use crate::runtime::parallel;

/// A graph is dense if its mean degree exceeds both this value and `n / DENSE_DEGREE_DIVISOR`. Every vertex
/// of a dense graph is on the boundary, however regular its degrees are.
const DENSE_MEAN_DEGREE: usize = 32;
const DENSE_DEGREE_DIVISOR: usize = 8;
/// The largest ratio of the degree variance to the squared mean degree in a mesh.
const MAX_RELATIVE_VARIANCE: f64 = 0.25;
/// Road and power networks have thin boundaries despite varied degrees, so up to this mean degree the limit
/// is [`LOW_DEGREE_MAX_RELATIVE_VARIANCE`].
const LOW_MEAN_DEGREE: usize = 4;
const LOW_DEGREE_MAX_RELATIVE_VARIANCE: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraphClass {
    /// A sparse graph without hubs, in which a good partition has few boundary vertices.
    Mesh,
    /// A graph that is dense or has skewed degrees, in which most vertices are on the boundary.
    Irregular,
}

/// Determines the class of `graph` in O(n) time.
pub fn classify_graph(graph: &LevelGraph) -> GraphClass {
    let (n, arc_count) = (graph.n(), graph.arc_count());
    let square_degree = |v| (graph.adjacency.degree(v) as f64).powi(2);
    let squared_degree_sum: f64 =
        parallel::map_ranges(n, |range| range.map(square_degree).sum::<f64>()).into_iter().sum();
    let max_relative_variance = if arc_count <= LOW_MEAN_DEGREE * n {
        LOW_DEGREE_MAX_RELATIVE_VARIANCE
    } else {
        MAX_RELATIVE_VARIANCE
    };
    // This is variance ≤ max_relative_variance · mean², multiplied by n².
    let is_regular =
        squared_degree_sum * n as f64 <= (1.0 + max_relative_variance) * (arc_count as f64).powi(2);
    let is_sparse = arc_count <= n * DENSE_MEAN_DEGREE.max(n / DENSE_DEGREE_DIVISOR);
    if is_sparse && is_regular { GraphClass::Mesh } else { GraphClass::Irregular }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{build_graph, make_grid, make_irregular_graph, to_level_graph};

    #[test]
    fn only_sparse_graphs_without_hubs_are_meshes() {
        let clique = build_graph(40, (0..40).flat_map(|v| (0..v).map(move |u| (u, v))));
        let star = build_graph(40, (1..40).map(|v| (0, v)));
        for graph in [clique, star, make_irregular_graph(2000, 8000, 0)] {
            assert_eq!(classify_graph(&to_level_graph(&graph)), GraphClass::Irregular);
        }
        assert_eq!(classify_graph(&to_level_graph(&make_grid(20))), GraphClass::Mesh);
    }
}
