//! The validated input graph: borrowed or owned CSR arrays, with weights in the type that they were given in.

use std::borrow::Cow;
use std::sync::Arc;

use super::adjacency::Adjacency;
use super::checksum::hash_rows;
use super::edge_merging::{InputKind, MergePolicy, PairList, Symmetrize};
use super::tolerance::Tolerance;
use super::validate::{
    GraphStats, ValidationReport, check_lengths, check_vertex_count, make_id_error, validate_csr,
};
use super::vertex_values::VertexValues;
use super::weights::WeightArray;
use crate::error::bail_invalid;
use crate::runtime::{memory, parallel};
use crate::{Error, Hint, Result};

/// An undirected graph whose rows are sorted, free of duplicates and symmetric.
///
/// ```
/// use partita_core::graph::Graph;
/// let triangle = Graph::from_edges(3, &[0, 1, 2], &[1, 2, 0], None, None).unwrap();
/// assert_eq!((triangle.n(), triangle.m()), (3, 3));
/// ```
#[derive(Clone, Debug)]
pub struct Graph<'a> {
    adjacency: Adjacency<'a>,
    weights: Option<WeightArray<'a>>,
    attributes: GraphAttributes,
}

/// The data of a graph other than its CSR arrays. Cloning it takes constant time.
#[derive(Clone, Debug)]
pub struct GraphAttributes {
    /// The statistics that validation computed.
    pub stats: GraphStats,
    /// The checksum of the arrays at validation, which [`Graph::is_intact`] compares.
    checksum: u64,
    /// The number of input pairs that were merged into another pair.
    pub merged_count: usize,
    /// The weights that a partition balances, with one column for each constraint.
    pub vertex_weights: Option<Arc<VertexValues>>,
    /// The cost of sending each vertex to another part, which the communication volume counts.
    pub vertex_sizes: Option<Arc<VertexValues>>,
}

impl<'a> Graph<'a> {
    /// Validates an adjacency matrix. If its rows are sorted, free of duplicates and symmetric, the graph
    /// keeps the arrays without a copy. Otherwise it builds new ones, in which duplicates are summed and two
    /// directions that differ only by rounding are averaged.
    pub fn from_csr(
        adjacency: Adjacency<'a>,
        weights: Option<WeightArray<'a>>,
        symmetrize: Option<Symmetrize>,
    ) -> Result<Self> {
        let report = validate_csr(&adjacency, weights.as_ref())?;
        if report.is_sorted && report.is_symmetric() && symmetrize != Some(Symmetrize::Sum) {
            return Ok(Self::from_validated(adjacency, weights, report));
        }
        let sources = list_arc_sources(&adjacency);
        let (n, input_arc_count) = (adjacency.n(), sources.len());
        let tolerance = Tolerance::for_matrix(&adjacency, weights.as_ref().filter(|_| symmetrize.is_none()));
        let policy = MergePolicy { input_kind: InputKind::Matrix, symmetrize, tolerance };
        let pairs = PairList { n, endpoints: [sources.into(), adjacency.targets], policy };
        let mut graph = Self::from_pairs(pairs, weights)?;
        graph.attributes.merged_count = input_arc_count.saturating_sub(graph.adjacency.targets.len());
        Ok(graph)
    }

    /// Builds a graph with `n` vertices from a list of edges.
    ///
    /// Without `weights`, all occurrences of a pair, in either direction, are one edge. With `weights`, the
    /// occurrences in each direction are summed, and the two sums must be equal unless `symmetrize` is given.
    pub fn from_edges(
        n: usize,
        sources: &[u32],
        targets: &[u32],
        weights: Option<&WeightArray>,
        symmetrize: Option<Symmetrize>,
    ) -> Result<Self> {
        Self::from_edge_arrays(
            n,
            [sources.into(), targets.into()],
            weights.map(WeightArray::borrowed),
            symmetrize,
        )
    }

    /// Like [`Graph::from_edges`], but frees owned arrays as soon as they have been read.
    pub(crate) fn from_edge_arrays(
        n: usize,
        endpoints: [Cow<[u32]>; 2],
        weights: Option<WeightArray>,
        symmetrize: Option<Symmetrize>,
    ) -> Result<Self> {
        check_edge_list(n, &endpoints[0], &endpoints[1], weights.as_ref())?;
        let pair_count = endpoints[0].len();
        let tolerance = Tolerance::for_edges(weights.as_ref());
        let policy = MergePolicy { input_kind: InputKind::EdgeList, symmetrize, tolerance };
        let mut graph = Self::from_pairs(PairList { n, endpoints, policy }, weights)?;
        graph.attributes.merged_count = pair_count - graph.m();
        Ok(graph)
    }

    fn from_pairs(pairs: PairList, weights: Option<WeightArray>) -> Result<Self> {
        let (adjacency, weights) = pairs.into_csr(weights)?;
        let report = validate_csr(&adjacency, weights.as_ref())?;
        debug_assert!(report.is_sorted && report.is_symmetric());
        Ok(Self::from_validated(adjacency, weights, report))
    }

    fn from_validated(
        adjacency: Adjacency<'a>,
        weights: Option<WeightArray<'a>>,
        report: ValidationReport,
    ) -> Self {
        let ValidationReport { stats, checksum, .. } = report;
        let attributes =
            GraphAttributes { stats, checksum, merged_count: 0, vertex_weights: None, vertex_sizes: None };
        Self { adjacency, weights, attributes }
    }

    /// Decomposes the graph, for a caller that stores the arrays itself.
    pub fn into_parts(self) -> (Adjacency<'a>, Option<WeightArray<'a>>, GraphAttributes) {
        (self.adjacency, self.weights, self.attributes)
    }

    /// Reverses [`Graph::into_parts`] in constant time. If the arrays have been modified in between, which
    /// [`Graph::is_intact`] detects, calls on the graph may panic or give wrong results, but are memory-safe.
    pub fn from_parts(
        adjacency: Adjacency<'a>,
        weights: Option<WeightArray<'a>>,
        attributes: GraphAttributes,
    ) -> Result<Self> {
        check_lengths(&adjacency, weights.as_ref())?;
        Ok(Self { adjacency, weights, attributes })
    }

    /// Sets the vertex weights from a row-major matrix with `constraint_count` entries for each vertex.
    pub fn set_vertex_weights(&mut self, weights: &WeightArray, constraint_count: usize) -> Result<()> {
        let weights = VertexValues::new("vertex_weights", weights, self.n(), constraint_count)?;
        self.attributes.vertex_weights = Some(weights.into());
        Ok(())
    }

    /// Sets the vertex sizes, which the communication volume counts.
    pub fn set_vertex_sizes(&mut self, sizes: &WeightArray) -> Result<()> {
        self.attributes.vertex_sizes = Some(VertexValues::new("vertex_sizes", sizes, self.n(), 1)?.into());
        Ok(())
    }

    /// The number of vertices.
    pub fn n(&self) -> usize {
        self.adjacency.n()
    }

    /// The number of edges, including loops.
    pub fn m(&self) -> usize {
        (self.adjacency.targets.len() + self.attributes.stats.loop_count) / 2
    }

    /// The adjacency lists.
    pub fn adjacency(&self) -> &Adjacency<'a> {
        &self.adjacency
    }

    /// The weight of each arc, or `None` if all weights are 1.
    pub fn weights(&self) -> Option<&WeightArray<'a>> {
        self.weights.as_ref().filter(|_| self.attributes.stats.is_weighted())
    }

    /// The vertex weights, the vertex sizes and the statistics of the edges.
    pub fn attributes(&self) -> &GraphAttributes {
        &self.attributes
    }

    /// One array of vertex weights for each constraint. The slice is empty without vertex weights.
    pub fn vertex_weights(&self) -> &[WeightArray<'static>] {
        self.attributes.vertex_weights.as_deref().map_or(&[], VertexValues::columns)
    }

    /// Whether the arrays are unchanged since validation. O(n + m). If all weights were 1, no call reads them
    /// again, and they are not checked.
    pub fn is_intact(&self) -> bool {
        let hash_task_rows = |_, rows| hash_rows(&self.adjacency, self.weights(), rows);
        let hashes = parallel::map_items(self.adjacency.split_into_tasks(), hash_task_rows);
        hashes.into_iter().fold(0, u64::wrapping_add) == self.attributes.checksum
    }

    /// Hashes the current row of `v`, for a caller that reads a few rows too often to call [`Graph::is_intact`].
    pub fn hash_row(&self, v: usize) -> u64 {
        hash_rows(&self.adjacency, self.weights(), v..v + 1)
    }

    /// Returns an error with `hint` for the first edge that has a negative weight.
    pub(crate) fn check_non_negative_weights_with_hint(&self, hint: Hint) -> Result<()> {
        let Some(weights) = self.weights().filter(|_| self.attributes.stats.min_weight < 0.0) else {
            return Ok(());
        };
        let arc = parallel::find_first(weights.len(), |arc| weights.get(arc).to_f64() < 0.0)
            .expect("validation found a negative weight");
        let problem = format!("has the negative weight {}", weights.get(arc));
        Err(Error::invalid_edge(self.adjacency.find_endpoints(arc), problem).with_hint(hint))
    }

    /// Checks the precondition of partitioning, of community detection and of their measures.
    pub(crate) fn check_non_negative_weights(&self) -> Result<()> {
        self.check_non_negative_weights_with_hint(Hint::IgnoreWeightsOrUseSignedClustering)
    }
}

/// Returns the source vertex of each arc.
fn list_arc_sources(adjacency: &Adjacency) -> Vec<u32> {
    let mut sources = memory::alloc_zeroed(adjacency.targets.len());
    let tasks = adjacency.split_into_tasks();
    let arc_counts =
        tasks.iter().map(|rows| adjacency.offsets.get(rows.end) - adjacency.offsets.get(rows.start));
    parallel::map_items(parallel::split_slice(&mut sources, arc_counts).zip(&tasks), |_, (sources, rows)| {
        let degrees = rows.clone().map(|v| adjacency.degree(v));
        parallel::split_slice(sources, degrees).zip(rows.clone()).for_each(|(row, v)| row.fill(v as u32));
    });
    sources
}

/// Checks that the arrays have equal lengths, that the IDs are below `n` and that the weights are finite.
fn check_edge_list(n: usize, sources: &[u32], targets: &[u32], weights: Option<&WeightArray>) -> Result<()> {
    check_vertex_count(n as u64)?;
    let row_count = sources.len();
    for (name, len) in [("targets", targets.len()), ("weights", weights.map_or(row_count, WeightArray::len))]
    {
        if len != row_count {
            bail_invalid!("there are {row_count} sources but {len} {name}");
        }
    }
    for (name, ids) in [("sources", sources), ("targets", targets)] {
        if let Some(row) = parallel::find_first(row_count, |row| ids[row] as usize >= n) {
            return Err(make_id_error(name, row, (ids[row] as i32).into(), n));
        }
    }
    if let Some(weights) = weights
        && let Some(row) = weights.find_non_finite()
    {
        let problem = format!("in row {row} has weight {}; weights must be finite", weights.get(row));
        return Err(Error::invalid_edge([sources[row], targets[row]], problem));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::graph::Offsets;
    use crate::testing::{assert_same_on_any_thread_count, make_grid, make_random_labels};

    fn list_weighted_arcs(graph: &Graph) -> Vec<([u32; 2], f64)> {
        let sources = list_arc_sources(graph.adjacency());
        let get_weight = |arc| graph.weights().map_or(1.0, |weights| weights.get(arc).to_f64());
        (0..sources.len())
            .map(|arc| ([sources[arc], graph.adjacency().targets[arc]], get_weight(arc)))
            .collect()
    }

    #[test]
    fn an_edge_list_becomes_sorted_symmetric_rows_with_summed_weights() {
        let [sources, targets, weights] = [1, 2, 3].map(|seed| make_random_labels(60_000, 400, seed));
        let mut expected = BTreeMap::new();
        for ((&u, &v), &weight) in sources.iter().zip(&targets).zip(&weights) {
            *expected.entry([u, v]).or_insert(0.0) += f64::from(weight);
            *expected.entry([v, u]).or_insert(0.0) += f64::from(weight * u32::from(u != v));
        }
        let weights = WeightArray::I64(weights.iter().map(|&weight| weight.into()).collect());
        let arcs = assert_same_on_any_thread_count(|| {
            list_weighted_arcs(
                &Graph::from_edges(400, &sources, &targets, Some(&weights), Some(Symmetrize::Sum)).unwrap(),
            )
        });
        assert!(expected.into_iter().eq(arcs));
    }

    #[test]
    fn canonical_arrays_are_borrowed_and_a_modification_is_detected() {
        let grid = make_grid(150);
        let graph = Graph::from_csr(grid.adjacency().borrowed(), None, None).unwrap();
        assert!(graph.is_intact() && matches!(graph.adjacency().targets, Cow::Borrowed(_)));
        let (mut adjacency, weights, attributes) = graph.into_parts();
        adjacency.targets.to_mut()[70_000] ^= 1;
        assert!(!Graph::from_parts(adjacency, weights, attributes).unwrap().is_intact());
    }

    #[test]
    fn an_asymmetric_matrix_is_an_error_with_a_hint() {
        let adjacency = Adjacency { offsets: Offsets::Narrow(vec![0, 0, 1].into()), targets: vec![0].into() };
        let error = Graph::from_csr(adjacency, None, None).unwrap_err();
        assert!(matches!(error, Error::InvalidEdge { u: 1, v: 0, hint: Some(Hint::Symmetrize), .. }));
    }
}
