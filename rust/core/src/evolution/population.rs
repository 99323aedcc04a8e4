//! The population of the memetic algorithm (after KaFFPaE, Sanders and Schulz, 2012).
//!
//! A generation creates a fixed number of offspring in parallel, and then inserts them in a fixed order, so
//! the result does not depend on the thread count. An offspring can only replace the individual that is most
//! similar to it, which preserves diversity.

use super::operators::EvolutionaryOperators;
use crate::runtime::parallel;
use crate::runtime::random::Seed;

/// The number of offspring in each generation of [`Population::evolve`].
const OFFSPRING_PER_GENERATION: usize = 2;
/// One in this many offspring is a mutant. The others combine two parents.
const MUTATION_PERIOD: usize = 5;
/// The limit up to which [`Population::advance`] doubles the population size.
const MAX_POPULATION_SIZE: usize = 64;
/// The search has stagnated after this many offspring for each individual without a new best cost.
const STAGNATION_LIMIT: usize = 6;
/// A restart after stagnation keeps the best individuals, and their number is the old size divided by this.
const SURVIVOR_DIVISOR: usize = 4;

/// The indices of the child seeds of [`Population::evolve`].
const INITIAL_POPULATION_STREAM: usize = 1;
const FIRST_GENERATION_STREAM: usize = 3;

/// The parameters of a search of fixed length.
#[derive(Clone, Copy)]
pub struct EvolutionConfig {
    pub population_size: usize,
    pub generation_count: usize,
}

pub struct Population<'a, O: EvolutionaryOperators> {
    operators: &'a O,
    /// The individuals with their costs, in ascending order of cost.
    members: Vec<(O::Cost, O::Individual)>,
    /// The size to which [`Self::advance`] grows the population.
    target_size: usize,
    /// The number of offspring since the best cost last changed.
    non_improving_count: usize,
}

impl<'a, O: EvolutionaryOperators> Population<'a, O> {
    pub fn new(operators: &'a O) -> Self {
        Self { operators, members: Vec::new(), target_size: 0, non_improving_count: 0 }
    }

    pub fn add(&mut self, individual: O::Individual) {
        self.members.push(self.evaluate_individual(individual));
        self.sort_members();
    }

    /// Runs a search of fixed length. The population is filled up to `config.population_size`, and then shrinks
    /// linearly to its best two individuals. `report_progress` receives the completed fraction.
    pub fn evolve(&mut self, config: EvolutionConfig, seed: Seed, report_progress: impl Fn(f64)) {
        let EvolutionConfig { population_size, generation_count } = config;
        self.create_individuals(
            population_size.saturating_sub(self.members.len()),
            seed.child(INITIAL_POPULATION_STREAM),
        );
        for generation in 0..generation_count {
            report_progress(generation as f64 / generation_count as f64);
            self.members
                .truncate((population_size * (generation_count - generation) / generation_count).max(2));
            self.run_generation(OFFSPRING_PER_GENERATION, seed.child(FIRST_GENERATION_STREAM + generation));
        }
    }

    /// Runs one step of a search of unlimited length, which creates `offspring_count` individuals. Whenever the
    /// search stagnates, it restarts from its best individuals with twice the population size.
    pub fn advance(&mut self, offspring_count: usize, seed: Seed) {
        if self.operators.is_single_individual() {
            return self.run_one_plus_lambda_step(offspring_count, seed);
        }
        let previous_cost = self.members.first().map(|&(cost, _)| cost);
        if self.non_improving_count >= STAGNATION_LIMIT * self.target_size {
            self.members.truncate(self.target_size.div_ceil(SURVIVOR_DIVISOR).max(1));
            self.target_size = (2 * self.target_size).clamp(2 * offspring_count, MAX_POPULATION_SIZE);
            self.non_improving_count = 0;
        }
        if self.members.len() < self.target_size {
            self.create_individuals(offspring_count, seed);
        } else {
            self.run_generation(offspring_count, seed);
            let is_stagnant = Some(self.best().0) == previous_cost;
            self.non_improving_count =
                if is_stagnant { self.non_improving_count + offspring_count } else { 0 };
        }
    }

    /// The smallest cost and its individual.
    pub fn best(&self) -> &(O::Cost, O::Individual) {
        &self.members[0]
    }

    /// Returns the individuals in ascending order of cost.
    pub fn into_individuals(self) -> impl Iterator<Item = O::Individual> {
        self.members.into_iter().map(|(_, individual)| individual)
    }

    pub fn into_best(self) -> O::Individual {
        self.into_individuals().next().expect("the population is not empty")
    }

    /// Adds `count` individuals that are created from scratch.
    fn create_individuals(&mut self, count: usize, seed: Seed) {
        let new_members = parallel::map(count, |index| {
            self.evaluate_individual(
                self.operators.create_individual(self.members.len() + index, seed.child(index)),
            )
        });
        self.members.extend(new_members);
        self.sort_members();
    }

    fn run_generation(&mut self, offspring_count: usize, seed: Seed) {
        if self.operators.is_single_individual() {
            return self.run_one_plus_lambda_step(offspring_count, seed);
        }
        let offspring = parallel::map(offspring_count, |index| {
            let individual = self.create_offspring(seed.child(index));
            let distances =
                self.members.iter().map(|(_, member)| self.operators.compute_distance(&individual, member));
            let (most_similar_index, _) = distances
                .enumerate()
                .min_by_key(|&(_, distance)| distance)
                .expect("the population is not empty");
            (self.evaluate_individual(individual), most_similar_index)
        });
        for ((cost, individual), most_similar_index) in offspring {
            if cost <= self.members[most_similar_index].0 {
                self.members[most_similar_index] = (cost, individual);
            }
        }
        self.sort_members();
    }

    /// The first parent wins a binary tournament, and the second is drawn uniformly from the other individuals.
    fn create_offspring(&self, seed: Seed) -> O::Individual {
        let (mut rng, size) = (seed.to_rng(), self.members.len());
        let first = rng.next_below(size).min(rng.next_below(size));
        let second = (first + 1 + rng.next_below(size - 1)) % size;
        let get_individual = |index: usize| &self.members[index].1;
        let operator_seed = seed.child(0);
        if size == 1 || rng.next_below(MUTATION_PERIOD) == 0 {
            self.operators.mutate(get_individual(first), operator_seed)
        } else {
            self.operators.combine(
                get_individual(first.min(second)),
                get_individual(first.max(second)),
                operator_seed,
            )
        }
    }

    /// Merges `mutant_count` mutants of the best individual and all other individuals into one.
    fn run_one_plus_lambda_step(&mut self, mutant_count: usize, seed: Seed) {
        let (operators, best) = (self.operators, &self.best().1);
        let mutants = parallel::map(mutant_count, |index| {
            operators.merge(best, &operators.mutate(best, seed.child(index)))
        });
        let merged = mutants
            .into_iter()
            .reduce(|merged, mutant| operators.merge(&merged, &mutant))
            .expect("there is a mutant");
        let merged =
            self.members[1..].iter().fold(merged, |merged, (_, other)| operators.merge(other, &merged));
        self.members = vec![self.evaluate_individual(merged)];
    }

    fn evaluate_individual(&self, individual: O::Individual) -> (O::Cost, O::Individual) {
        (self.operators.compute_cost(&individual), individual)
    }

    /// The sort is stable, so ties keep a deterministic order.
    fn sort_members(&mut self) {
        self.members.sort_by_key(|&(cost, _)| cost);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evolution::operators::BitCountOperators;
    use crate::testing::assert_same_on_any_thread_count;

    #[test]
    fn generations_improve_on_the_initial_population_on_any_thread_count() {
        let operators = BitCountOperators { is_single_individual: false };
        let [initial, evolved] = [0, 20].map(|generation_count| {
            assert_same_on_any_thread_count(|| {
                let mut population = Population::new(&operators);
                population.evolve(
                    EvolutionConfig { population_size: 8, generation_count },
                    Seed::new(1),
                    |_| {},
                );
                population.into_individuals().map(u64::count_ones).collect::<Vec<_>>()
            })
        });
        assert!(initial.len() == 8 && initial.is_sorted());
        assert!(evolved.len() == 2 && evolved[0] < initial[0]);
    }
}
