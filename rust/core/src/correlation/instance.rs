//! The input of correlation clustering, apart from its graph.

use crate::cluster::LinkConstraints;
use crate::measures::CorrelationCosts;

/// The costs, the constraints and the initial clustering of a correlation clustering instance.
#[derive(Clone, Copy, Debug, Default)]
pub struct CorrelationInstance<'a> {
    /// The interpretation of the edge weights, and the cost of joining two non-adjacent vertices.
    pub costs: CorrelationCosts,
    /// The must-link and cannot-link pairs.
    pub links: LinkConstraints<'a>,
    /// A source below 32 for each vertex. No cluster may contain two vertices with the same source.
    pub sources: Option<&'a [u32]>,
    /// Initial labels, each at most n. The result is no worse than they are, unless they violate a
    /// constraint.
    pub initial: Option<&'a [u32]>,
    /// The vertex IDs from which [`run_pivot`](super::pivot::run_pivot) derives its order.
    pub ids: Option<&'a [i64]>,
}
