//! The integer program of one kernel: its objective, its cutting planes and the rounding of its LP solutions.
//!
//! The variable `x_p` is 1 if the clustering disagrees with the edge `p` of weight `w_p`:
//!
//! ```text
//! minimize    objective_offset + Σ_p |w_p| x_p
//! subject to  Σ_{p ∈ C} x_p ≥ 1   for each cycle C with exactly one repelling edge,   x_p ∈ {0, 1}
//! ```
//!
//! The program is exact: if `x` satisfies it, the components of the attracting edges with `x_p = 0` disagree
//! only with edges that have `x_p = 1`. On a dense kernel, star inequalities tighten the LP relaxation. A
//! dual ascent provides a lower bound and the initial rows, and further rows are separated on demand.

use std::time::Instant;

use rustc_hash::FxHashSet;

use super::kernel::Kernel;
use crate::Result;
use crate::correlation::bounds::JaggedArray;
use crate::correlation::bounds::dual_ascent::DualAscent;
use crate::correlation::bounds::integer_instance::IntegerInstance;
use crate::correlation::bounds::packing_lp::hash_pairs;
use crate::correlation::bounds::pair_index::PairIndex;
use crate::correlation::bounds::separation::{InequalityFamily, SeparationQuery};
use crate::correlation::pivot::{PivotOrder, run_pivot};
use crate::graph::{Adjacency, Graph, find_components};
use crate::options::Budget;
use crate::runtime::random::Seed;

/// A new row must be violated by more than this value, which exceeds the numerical error of an LP solution.
const MIN_VIOLATION: f32 = 1e-3;
/// The rounding treats a variable within this distance of 0 or 1 as integral.
const INTEGRALITY_TOLERANCE: f32 = 1e-3;
/// The effort of the first separation, which searches the family of the dual ascent.
const HEURISTIC_EFFORT: usize = 8;
/// The effort of the cycle separation that follows if the first finds no row. It is in effect unlimited.
const EXHAUSTIVE_EFFORT: usize = 1 << 20;
/// The dual ascent does not depend on the caller's seed.
const ASCENT_SEED: u64 = 0;

/// A way to derive a clustering from the edges that a rounded solution joins.
#[derive(Clone, Copy)]
enum RoundingMethod {
    /// The connected components of the joined attracting edges.
    Components,
    /// PIVOT on all joined edges (Ailon, Charikar and Newman, 2008).
    Pivot,
}

/// Consecutive seeds cycle through the methods. A PIVOT cluster contains only neighbors of its pivot, so that
/// method suits only dense kernels.
const DENSE_ROUNDING_METHODS: &[RoundingMethod] = &[RoundingMethod::Components, RoundingMethod::Pivot];
const SPARSE_ROUNDING_METHODS: &[RoundingMethod] = &[RoundingMethod::Components];

/// The integer program of one component, with one variable for each edge of its kernel. Costs are in units of
/// the decomposition's [`CostUnit`](crate::correlation::bounds::CostUnit).
pub struct Relaxation {
    /// The vertices of the component, in ascending order.
    pub vertices: Vec<u32>,
    /// The kernel vertex that contains each of `vertices`.
    pub vertex_to_kernel: Vec<u32>,
    /// The cost of a kernel clustering on the component, minus its cost on the kernel.
    pub objective_offset: i64,
    /// The cost of the best known clustering of the component.
    pub upper_bound: i64,
    ascent: DualAscent<'static>,
    /// The hashes of the rows that have been returned, so that none is returned twice.
    row_hashes: FxHashSet<u64>,
}

/// Rows of the LP. Row `i` requires that the variables in list `i` of `variables` sum to at least `rhs[i]`.
#[derive(Default)]
pub struct LpRows {
    /// The variable indices of each row.
    pub variables: JaggedArray,
    /// The right-hand side of each row.
    pub rhs: Vec<f64>,
}

impl Relaxation {
    pub(super) fn new(vertices: &[u32], kernel: Kernel, upper_bound: i64) -> Self {
        let Kernel { instance, vertex_to_kernel, objective_offset } = kernel;
        let family = if instance.is_dense() { InequalityFamily::Stars } else { InequalityFamily::Cycles };
        Self {
            vertices: vertices.to_vec(),
            vertex_to_kernel,
            objective_offset,
            upper_bound,
            ascent: DualAscent::new(PairIndex::new(instance), family, Seed::new(ASCENT_SEED)),
            row_hashes: FxHashSet::default(),
        }
    }

    fn pair_index(&self) -> &PairIndex<'static> {
        &self.ascent.solver.pair_index
    }

    pub(super) fn kernel_instance(&self) -> &IntegerInstance<'static> {
        &self.pair_index().instance
    }

    /// Returns the adjacency lists of the kernel.
    pub fn kernel_adjacency(&self) -> &Adjacency<'static> {
        &self.kernel_instance().adjacency
    }

    /// Returns the signed weight of each arc of the kernel.
    pub fn kernel_weights(&self) -> &[i64] {
        &self.kernel_instance().weights
    }

    /// Returns the lower bound that the best packing proves for the component, including `objective_offset`.
    pub fn lower_bound(&self) -> i64 {
        self.kernel_instance().unit.round_up(self.objective_offset + self.ascent.best_packing.total)
    }

    pub(super) fn is_solved(&self) -> bool {
        self.kernel_instance().unit.proves_optimality(self.lower_bound(), self.upper_bound)
    }

    pub(super) fn run_ascent_step(&mut self) {
        self.ascent.run_step();
    }

    pub(super) fn can_improve(&self, stall_tolerance: f64) -> bool {
        !self.is_solved() && !self.ascent.has_stalled(stall_tolerance)
    }

    /// Runs the dual ascent until its bound reaches `upper_bound`, its recent relative improvement is at most
    /// `stall_tolerance`, or `budget` is exhausted. Returns its multipliers, which approximate the LP
    /// solution.
    pub fn solve_packing(&mut self, stall_tolerance: f64, budget: Option<Budget>) -> Vec<f32> {
        budget.unwrap_or(Budget::Steps(u64::MAX)).run_until_exhausted(Instant::now(), |_| {
            self.run_ascent_step();
            self.can_improve(stall_tolerance)
        });
        let mut solution = self.ascent.solver.multipliers.clone();
        solution.resize(self.pair_index().pair_count(), 0.0);
        solution
    }

    /// Returns the coefficient `|w_p|` of each variable.
    pub fn objective_coefficients(&self) -> Vec<i64> {
        self.pair_index().pair_weights.iter().map(|weight| weight.abs()).collect()
    }

    /// Computes the value of each variable for the clustering that gives the kernel vertices `labels`.
    pub fn compute_disagreements(&self, labels: &[u32]) -> Vec<bool> {
        let (pair_index, instance) = (self.pair_index(), self.kernel_instance());
        let mut disagreements = vec![false; pair_index.pair_count()];
        for (v, &label) in labels.iter().enumerate() {
            for ((u, weight), arc) in instance.weighted_neighbors(v).zip(instance.adjacency.arcs(v)) {
                disagreements[pair_index.arc_to_pair[arc] as usize] =
                    (labels[u as usize] == label) == (weight < 0);
            }
        }
        disagreements
    }

    /// Returns the inequalities that the dual ascent currently holds, as the first rows of the LP.
    pub fn build_initial_rows(&mut self) -> LpRows {
        let solver = &self.ascent.solver;
        self.row_hashes.extend(solver.column_pairs.iter().map(hash_pairs));
        LpRows { variables: solver.column_pairs.clone(), rhs: solver.rhs_values().map(f64::from).collect() }
    }

    /// Returns rows that `solution` violates and that were not returned before. If there are none, and
    /// `solution` is integral and satisfies the earlier rows, then it is feasible for the integer program.
    pub fn separate_rows(&mut self, solution: &[f32], seed: u64) -> LpRows {
        let rows = self.separate_family(self.ascent.solver.family, HEURISTIC_EFFORT, solution, seed);
        if rows.rhs.is_empty() {
            return self.separate_family(InequalityFamily::Cycles, EXHAUSTIVE_EFFORT, solution, seed);
        }
        rows
    }

    fn separate_family(
        &mut self,
        family: InequalityFamily,
        effort: usize,
        solution: &[f32],
        seed: u64,
    ) -> LpRows {
        let pair_index = &mut self.ascent.solver.pair_index;
        let query =
            SeparationQuery { values: solution, min_violation: MIN_VIOLATION, effort, seed: Seed::new(seed) };
        let (mut rows, mut pairs) = (LpRows::default(), Vec::new());
        for vertices in family.separate(pair_index, query).iter().flat_map(JaggedArray::iter) {
            if pair_index.assign_pairs(family.kind(), vertices, &mut pairs)
                && self.row_hashes.insert(hash_pairs(&pairs))
            {
                rows.variables.push(&pairs);
                rows.rhs.push(family.kind().get_rhs(vertices.len()) as f64);
            }
        }
        rows
    }

    /// Rounds `solution` to labels of the kernel vertices. Each variable becomes 1 with its value as the
    /// probability, which decides whether its edge is joined, and the joined edges are then clustered. With
    /// an even `seed`, a feasible integral solution gives a clustering that costs at most its objective
    /// value.
    pub fn round_solution(&self, solution: &[f32], seed: u64) -> Result<Vec<u32>> {
        let (pair_index, instance) = (self.pair_index(), self.kernel_instance());
        let adjacency = &instance.adjacency;
        let is_joined = |arc: usize| {
            let pair = pair_index.arc_to_pair[arc] as usize;
            let threshold = to_unit_interval(Seed::new(seed).hash(pair))
                .clamp(INTEGRALITY_TOLERANCE, 1.0 - INTEGRALITY_TOLERANCE);
            (solution[pair] > threshold) == (pair_index.pair_weights[pair] < 0)
        };
        let methods = if instance.is_dense() { DENSE_ROUNDING_METHODS } else { SPARSE_ROUNDING_METHODS };
        match methods[(seed % methods.len() as u64) as usize] {
            RoundingMethod::Components => {
                Ok(find_components(adjacency, |_, _, arc| instance.weights[arc] > 0 && is_joined(arc)))
            }
            RoundingMethod::Pivot => {
                let list_joined_arcs = |v: usize| {
                    adjacency
                        .arcs(v)
                        .filter(|&arc| is_joined(arc))
                        .map(move |arc| (v as u32, adjacency.targets[arc]))
                };
                let (sources, targets): (Vec<_>, Vec<_>) =
                    (0..instance.n()).flat_map(list_joined_arcs).unzip();
                let joined_graph = Graph::from_edges(instance.n(), &sources, &targets, None, None)?;
                Ok(run_pivot(&joined_graph, PivotOrder::Seeded { seed, ids: None })?.labels)
            }
        }
    }
}

/// Converts the highest bits of `random_bits` to a uniformly distributed value in `[0, 1)`.
fn to_unit_interval(random_bits: u64) -> f32 {
    (random_bits >> (u64::BITS - f32::MANTISSA_DIGITS)) as f32 / (1 << f32::MANTISSA_DIGITS) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::correlation::bounds::brute_force::{SIGNED, compute_cost};
    use crate::correlation::exact::kernel::WeightedPair;
    use crate::testing::{make_irregular_graph, make_random_labels, with_random_weights};

    /// Makes the relaxations of a dense and a sparse signed graph.
    fn make_relaxations() -> [Relaxation; 2] {
        [(12, 100), (60, 250)].map(|(n, edge_count)| {
            let graph = with_random_weights(&make_irregular_graph(n, edge_count, 1), -3, 4);
            let instance = IntegerInstance::new(&graph, SIGNED, None).unwrap();
            let vertices: Vec<_> = (0..n as u32).collect();
            let list_pairs = |&v: &u32| {
                let arcs = instance.weighted_neighbors(v as usize).filter(move |&(u, _)| u < v);
                arcs.map(move |(u, weight)| WeightedPair { u, v, weight })
            };
            let kernel =
                Kernel::new(vertices.iter().flat_map(list_pairs).collect(), vertices.clone(), &instance);
            assert_eq!(kernel.instance.is_dense(), n == 12);
            Relaxation::new(&vertices, kernel, i64::MAX)
        })
    }

    fn compute_objective(relaxation: &Relaxation, solution: &[f32]) -> i64 {
        relaxation
            .objective_coefficients()
            .iter()
            .zip(solution)
            .map(|(&cost, &value)| cost * value as i64)
            .sum()
    }

    #[test]
    fn a_clustering_has_its_cost_as_objective_and_violates_no_row() {
        for mut relaxation in make_relaxations() {
            let labels = make_random_labels(relaxation.kernel_instance().n(), 3, 1);
            let solution: Vec<_> =
                relaxation.compute_disagreements(&labels).into_iter().map(f32::from).collect();
            assert_eq!(
                compute_objective(&relaxation, &solution),
                compute_cost(relaxation.kernel_instance(), &labels)
            );
            assert!(relaxation.separate_rows(&solution, 0).rhs.is_empty());
            relaxation.solve_packing(1e-3, Some(Budget::Steps(2)));
            let rows = relaxation.build_initial_rows();
            assert!(!rows.rhs.is_empty());
            for (variables, &rhs) in rows.variables.iter().zip(&rows.rhs) {
                assert!(variables.iter().map(|&pair| f64::from(solution[pair as usize])).sum::<f64>() >= rhs);
            }
        }
    }

    #[test]
    fn an_integral_solution_without_violated_rows_rounds_to_at_most_its_objective() {
        for mut relaxation in make_relaxations() {
            let mut solution = vec![0.0; relaxation.pair_index().pair_count()];
            loop {
                let rows = relaxation.separate_rows(&solution, 0);
                if rows.rhs.is_empty() {
                    break;
                }
                for (variables, &rhs) in rows.variables.iter().zip(&rows.rhs) {
                    variables[..rhs as usize].iter().for_each(|&pair| solution[pair as usize] = 1.0);
                }
            }
            let cost =
                compute_cost(relaxation.kernel_instance(), &relaxation.round_solution(&solution, 0).unwrap());
            assert!(relaxation.lower_bound() <= relaxation.objective_offset + cost);
            assert!(cost <= compute_objective(&relaxation, &solution));
        }
    }
}
