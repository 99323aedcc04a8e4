"""Objective values of other solvers, read from optional tab-separated files in PARTITA_DATA."""

import csv
from pathlib import Path

from benches.datasets.suites import DATA_DIRECTORY


def _read_rows(file_name):
    path = DATA_DIRECTORY / file_name
    return csv.DictReader(path.read_text().splitlines() if path.exists() else [], delimiter="\t")


def read_peer_values(objective):
    """Maps each graph name to the value of `objective` that a peer reached in a long run."""
    rows = _read_rows("peer_values.tsv")
    return {row["graph"]: float(row["value"]) for row in rows if row["objective"] == objective}


def read_best_known_costs():
    """Maps each graph name to its best known correlation clustering cost."""
    rows = _read_rows("best_known_disagreements.tsv")
    return {Path(row["file"]).name.partition(".")[0]: float(row["cost"]) for row in rows}
