"""`cluster_pairs` and `overruled_pairs` on tables of scored record pairs."""

import datetime
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from partita import cluster_pairs, overruled_pairs
from support.records import (
    SCENARIOS,
    compute_pairwise_f1,
    make_scored_pairs,
    score_cluster_pairs,
    score_connected_components,
    select_predicted_matches,
)

COLUMN_OPTIONS = {"left": "a", "right": "b", "score": "p"}
PAIRS = {"a": ["007", "7", "007", "z"], "b": ["7", "y", "y", "z"], "p": [1.0, 0.6, 0.0, 0.9]}
SPLINK_PAIRS = {
    "match_probability": [0.99, 0.9, 0.95],
    "match_weight": [6.6, 3.2, 4.2],
    "source_dataset_l": ["crm", "crm", "crm"],
    "unique_id_l": [1, 2, 3],
    "source_dataset_r": ["web", "web", "web"],
    "unique_id_r": [2, 2, 1],
}


def convert_to_dict(table):
    return pa.table(table).to_pydict()


@pytest.mark.parametrize("make_table", [pd.DataFrame, pl.DataFrame, pa.table])
def test_output_table_has_type_of_input_table(make_table):
    table = make_table(PAIRS)
    clusters = cluster_pairs(table, **COLUMN_OPTIONS)
    assert convert_to_dict(clusters) == {"id": ["007", "7", "y", "z"], "cluster": [0, 0, 1, 2]}
    overruled = overruled_pairs(table, clusters, **COLUMN_OPTIONS)
    assert convert_to_dict(overruled)["p"] == [0.6]
    clustered_records = cluster_pairs(
        table, records=make_table({"id": ["z", "new", "y", "7", "007"], "x": range(5)}), **COLUMN_OPTIONS
    )
    assert convert_to_dict(clustered_records)["cluster"] == [3, 1, 2, 0, 0]
    assert convert_to_dict(clustered_records)["x"] == [0, 1, 2, 3, 4]
    assert type(clusters) is type(overruled) is type(clustered_records) is type(table)
    assert len(cluster_pairs(table[:0], **COLUMN_OPTIONS)) == 0


@pytest.mark.parametrize(
    "ids",
    [
        [-5, 2**62, 2**62 + 1],
        [0.5, 1.5, 2.5],
        [b"a", b"b", b"c"],
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        pytest.param(
            [uuid.UUID(int=number) for number in range(3)],
            marks=pytest.mark.skipif(
                int(pa.__version__.split(".")[0]) < 26, reason="pyarrow must infer UUIDs"
            ),
        ),
    ],
)
def test_record_ids_keep_their_type(ids):
    table = pd.DataFrame({"a": ids[:2], "b": ids[1:], "p": [0.1, 0.9]})
    assert cluster_pairs(table, **COLUMN_OPTIONS).to_dict("list") == {"id": ids, "cluster": [1, 0, 0]}


def test_categorical_id_columns_with_different_categories_are_accepted():
    table = pd.DataFrame(PAIRS).astype({"a": "category", "b": "category"})
    expected = cluster_pairs(PAIRS, **COLUMN_OPTIONS)
    assert convert_to_dict(cluster_pairs(table, **COLUMN_OPTIONS)) == convert_to_dict(expected)


def test_splink_columns_are_detected_by_default():
    expected = {
        "source_dataset": ["crm"] * 3 + ["web"] * 2,
        "unique_id": [1, 2, 3, 1, 2],
        "cluster": [0, 0, 1, 1, 0],
    }
    clusters_by_weight = cluster_pairs(SPLINK_PAIRS, score="match_weight")
    assert convert_to_dict(cluster_pairs(SPLINK_PAIRS)) == convert_to_dict(clusters_by_weight) == expected
    clusters = cluster_pairs(SPLINK_PAIRS, one_per_source="source_dataset")
    assert convert_to_dict(clusters)["cluster"] == [0, 2, 1, 1, 0]
    with pytest.raises(ValueError, match="in several source data sets"):
        cluster_pairs(SPLINK_PAIRS, left="unique_id_l", right="unique_id_r")


def test_one_per_source_is_satisfied_on_large_table():
    entities, table = make_scored_pairs("noisy")
    record_table = {"unique_id": np.arange(len(entities)), "source": np.arange(len(entities)) % 3}
    clusters = cluster_pairs(table, records=record_table, one_per_source="source").to_pandas()
    assert not clusters.duplicated(["source", "cluster"]).any()
    assert clusters["cluster"].value_counts().max() == 3


@pytest.mark.parametrize(
    ("scores", "is_joined"), [([0.9, 0.2], True), ([0.9, 0.05], False), ([0.5, 0.5], True)]
)
def test_repeated_pairs_are_averaged_and_threshold_is_inclusive(scores, is_joined):
    clusters = cluster_pairs({"a": [1, 2], "b": [2, 1], "p": scores}, **COLUMN_OPTIONS)
    assert convert_to_dict(clusters)["cluster"] == [0, int(not is_joined)]


def test_result_is_independent_of_row_order_and_side_order():
    table = pd.DataFrame(make_scored_pairs("noisy", record_count=3000)[1])
    swapped = cluster_pairs(table.sample(frac=1, random_state=0), left="unique_id_r", right="unique_id_l")
    assert swapped.equals(cluster_pairs(table))


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("is_filtered", [False, True])
def test_f1_exceeds_that_of_connected_components(scenario, is_filtered):
    entities, table = make_scored_pairs(scenario)
    pairs = select_predicted_matches(table) if is_filtered else table
    assert score_cluster_pairs(entities, pairs) > score_connected_components(entities, table)


@pytest.mark.parametrize(
    ("changed_columns", "options", "message"),
    [
        ({"p": [0.5, 2, 0, 0]}, {}, r"p\[1\] is 2.0, but it must be from 0 to 1"),
        ({"p": [0.5, np.nan, 0, 0]}, {}, "'p' has no value in row 1"),
        ({"p": [*"abcd"]}, {}, "'p' must hold numbers"),
        ({"a": ["x", "y", None, "z"]}, {}, "'a' has no value in row 2"),
        ({"a": [1, 2, 3, 4]}, {}, "ids must be of one type"),
        ({}, {"score": "q"}, "one column named 'q', but the columns are"),
        ({}, {"threshold": 1}, "threshold must be a number between 0 and 1"),
        ({}, {"left": ["a", "b"]}, "must name the same positive number of columns"),
        ({}, {"records": {"id": ["007", "7", "y"]}}, "'z' must be in records once, but is there 0 times"),
        ({}, {"records": {"id": ["007", "7", "y", "z", "y"]}}, "'y' must be in records once"),
        ({}, {"one_per_source": "s"}, "one_per_source must be one of"),
    ],
)
def test_invalid_table_or_options_raise(changed_columns, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cluster_pairs(PAIRS | changed_columns, **COLUMN_OPTIONS | options)


@pytest.mark.parametrize("scores", [[0.7] * 3, np.float32([0.7] * 3), np.float32([0.9] * 3)])
def test_score_equal_to_threshold_is_a_match_despite_rounding(scores):
    table = {"a": [1] * 3, "b": [2] * 3, "p": scores}
    options = COLUMN_OPTIONS | {"threshold": round(float(scores[0]), 3)}
    clusters = cluster_pairs(table, **options)
    assert convert_to_dict(clusters)["cluster"] == [0, 0]
    assert len(overruled_pairs(table, clusters, **options)) == 0


def test_f1_on_public_two_source_data_set(data_directory):
    pairs, true_records = (
        pd.read_parquet(data_directory / "records" / f"transactions_{name}.parquet")
        for name in ("pairs", "records")
    )
    clusters = cluster_pairs(pairs, records=true_records)
    assert compute_pairwise_f1(pd.factorize(clusters["truth"])[0], clusters["cluster"].to_numpy()) >= 0.73
