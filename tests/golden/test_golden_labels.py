"""The hashes are recorded on one thread and compared on three, so they also test determinism."""

import json

import pytest

from golden.cases import CASES, HASH_PATH

pytestmark = pytest.mark.checked
EXPECTED_HASHES = json.loads(HASH_PATH.read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_labels_match_recorded_hash(case):
    assert case.compute_hash(threads=3) == EXPECTED_HASHES[case.name]


def test_each_recorded_hash_has_one_case():
    assert list(EXPECTED_HASHES) == [case.name for case in CASES]
