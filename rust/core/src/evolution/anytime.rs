//! An evolutionary search under a time or step budget, which has a valid best solution at any time.

use std::time::Instant;

use super::operators::EvolutionaryOperators;
use super::population::Population;
use crate::options::{Budget, Solution};
use crate::runtime::random::Seed;

/// The number of individuals that a step creates in parallel.
const OFFSPRING_PER_STEP: usize = 4;
/// A graph with more vertices plus arcs is large. Each operator is then parallel itself, and smaller steps
/// discard less work at the deadline.
const LARGE_GRAPH_SIZE: usize = 1 << 21;
const LARGE_GRAPH_OFFSPRING_PER_STEP: usize = 2;

pub struct AnytimeSearch<'a, O> {
    pub operators: &'a O,
    /// The number of vertices plus arcs.
    pub graph_size: usize,
    pub budget: Budget,
    /// The time from which the budget is counted.
    pub start: Instant,
    pub seed: Seed,
}

impl<O: EvolutionaryOperators> AnytimeSearch<'_, O> {
    /// Improves on `initial_labels`. The first step adds the individual of `create_first` to the population.
    ///
    /// Whenever the best cost changes, `try_finalize` converts the best individual to output labels, or returns
    /// `None` if those would be no better than the current ones. `observe` receives each new best solution.
    pub fn run(
        self,
        initial_labels: Vec<u32>,
        create_first: impl Fn() -> O::Individual,
        mut try_finalize: impl FnMut(&O::Individual) -> Option<Vec<u32>>,
        mut observe: impl FnMut(&Solution),
    ) -> Solution {
        let (mut best, mut best_cost) = (Solution { labels: initial_labels, step_count: 0 }, None);
        observe(&best);
        let mut population = Population::new(self.operators);
        let offspring_count = if self.graph_size > LARGE_GRAPH_SIZE {
            LARGE_GRAPH_OFFSPRING_PER_STEP
        } else {
            OFFSPRING_PER_STEP
        };
        best.step_count = self.budget.run_until_exhausted(self.start, |step| {
            match step {
                0 => population.add(create_first()),
                _ => population.advance(offspring_count, Seed::new(self.seed.hash(step as usize))),
            }
            let (cost, individual) = population.best();
            if best_cost.replace(*cost) != Some(*cost)
                && let Some(labels) = try_finalize(individual)
            {
                best = Solution { labels, step_count: step + 1 };
                observe(&best);
            }
            !self.operators.is_optimal(*cost)
        });
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evolution::operators::BitCountOperators;

    #[test]
    fn costs_decrease_to_the_optimum_and_each_step_count_replays_its_solution() {
        for is_single_individual in [false, true] {
            let operators = BitCountOperators { is_single_individual };
            let run_search = |step_count, observe: &mut dyn FnMut(&Solution)| {
                let (budget, start, seed) = (Budget::Steps(step_count), Instant::now(), Seed::new(1));
                let search = AnytimeSearch { operators: &operators, graph_size: 0, budget, start, seed };
                search.run(vec![65], || u64::MAX, |individual| Some(vec![individual.count_ones()]), observe)
            };
            let mut observed = Vec::new();
            let result = run_search(10_000, &mut |solution| observed.push(solution.clone()));
            assert!(result.labels == [0] && result.step_count < 10_000);
            assert!(observed.is_sorted_by(|a, b| a.labels > b.labels));
            assert!(
                observed.iter().all(|solution| run_search(solution.step_count, &mut |_| {}) == *solution)
            );
        }
    }
}
