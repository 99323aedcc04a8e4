//! What a refiner knows besides the graph, the partition and its own configuration.

use crate::multilevel::LevelGraph;
use crate::partition::constraints::balance::BalanceConstraints;
use crate::partition::graph_class::GraphClass;
use crate::runtime::random::Seed;

#[derive(Clone, Copy)]
pub struct RefinementContext<'a> {
    /// The part count `k()` and the minimum and maximum weight of each part in each balance constraint. On a
    /// coarse level, the bounds are widened to at least half a mean vertex weight around the target weight.
    pub constraints: &'a BalanceConstraints,
    /// The seed of the run, which is the same for all levels and all refiners. See
    /// [`Self::derive_level_seed`].
    pub seed: Seed,
    /// Whether the graph is the input, so that no finer level can correct a balance violation. Here and
    /// below, the input is the solver's graph, from which isolated vertices may have been removed.
    pub is_finest: bool,
    /// The number of vertices plus arcs of the input. Each undirected edge is two arcs.
    pub finest_graph_size: usize,
    /// The class of the input.
    pub graph_class: GraphClass,
    /// The factor by which an annealer multiplies its configured temperature. A mutation in the evolutionary
    /// search may raise it above 1. Other refiners can ignore it.
    pub temperature_factor: f32,
    /// For the communication volume, the amount of data that each vertex sends, scaled to a mean of about 1.
    /// `None` means that all sizes are 1. The sizes do not affect the balance or the cut.
    pub vertex_sizes: Option<&'a [f32]>,
}

impl RefinementContext<'_> {
    /// Returns a seed that differs between the levels of a run, whose vertex counts are distinct. All
    /// refiners of a level get the same seed, so a refiner that is listed twice repeats its random numbers.
    pub fn derive_level_seed(&self, graph: &LevelGraph) -> Seed {
        self.seed.child(graph.n())
    }
}
