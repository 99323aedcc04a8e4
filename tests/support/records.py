"""Synthetic record linkage instances with known entities.

`python tests/support/records.py` prints the table in docs/pairs.md.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

import partita

NON_MATCHES_PER_RECORD = 5


class Scenario(NamedTuple):
    separation: float
    """The distance between the mean scores of matches and non-matches, in standard deviations."""
    blocking_recall: float
    """The fraction of the matching pairs that the table lists."""
    mean_entity_size: float


SCENARIOS = {
    "clean": Scenario(separation=4.5, blocking_recall=0.95, mean_entity_size=2),
    "noisy": Scenario(separation=3, blocking_recall=0.9, mean_entity_size=3),
    "large entities": Scenario(separation=3.5, blocking_recall=0.7, mean_entity_size=8),
    "poor blocking": Scenario(separation=4, blocking_recall=0.4, mean_entity_size=4),
}


def make_scored_pairs(scenario, record_count=20_000, seed=0):
    """Return the entity of each record, and a table of pairs with calibrated match probabilities."""
    separation, blocking_recall, mean_entity_size = SCENARIOS[scenario]
    rng, record_ids = np.random.default_rng(seed), np.arange(record_count)
    entities = np.repeat(record_ids, rng.geometric(1 / mean_entity_size, record_count))[:record_count]
    membership = sparse.csr_array((np.ones(record_count), (record_ids, entities)))
    matches = np.column_stack(sparse.triu(membership @ membership.T, 1).nonzero())
    random_pairs = rng.integers(record_count, size=(NON_MATCHES_PER_RECORD * record_count, 2))
    non_matches = random_pairs[entities[random_pairs[:, 0]] != entities[random_pairs[:, 1]]]
    matches = matches[rng.random(len(matches)) < blocking_recall]
    scores = rng.normal(np.repeat([separation / 2, -separation / 2], [len(matches), len(non_matches)]))
    # The posterior odds are the likelihood ratio of the two normal distributions times the prior odds.
    odds = np.exp(separation * scores) * len(matches) / len(non_matches)
    left, right = np.concatenate([matches, non_matches]).T
    return entities, {"unique_id_l": left, "unique_id_r": right, "match_probability": odds / (1 + odds)}


def compute_pairwise_f1(true_labels, labels):
    def count_joined_pairs(groups):
        sizes = np.unique(groups, return_counts=True)[1]
        return (sizes * (sizes - 1)).sum()

    true_positive_count = count_joined_pairs(true_labels * len(true_labels) + labels)
    return 2 * true_positive_count / (count_joined_pairs(true_labels) + count_joined_pairs(labels))


def select_predicted_matches(table):
    return {name: values[table["match_probability"] >= 0.5] for name, values in table.items()}


def score_connected_components(entities, table):
    """Return the pairwise F1 of the connected components of the predicted matches."""
    left, right, probabilities = select_predicted_matches(table).values()
    matrix = sparse.coo_array((probabilities, (left, right)), shape=(len(entities), len(entities)))
    return compute_pairwise_f1(entities, connected_components(matrix)[1])


def score_cluster_pairs(entities, table, absent=None):
    """Return the pairwise F1 of `cluster_pairs`."""
    clusters = partita.cluster_pairs(table, records={"unique_id": np.arange(len(entities))}, absent=absent)
    return compute_pairwise_f1(entities, clusters["cluster"].to_numpy())


def print_score_table():
    for scenario in SCENARIOS:
        entities, table = make_scored_pairs(scenario, seed=1)
        scores = [score_connected_components(entities, table)]
        for pairs in table, select_predicted_matches(table):
            scores += [score_cluster_pairs(entities, pairs, absent) for absent in (None, 0)]
        print("|", scenario, *(f"| {score:.3f}" for score in scores), "|")


if __name__ == "__main__":
    print_score_table()
