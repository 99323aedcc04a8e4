"""`Certificate.verify` accepts exactly the feasible packings."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import partita
from correlation.instances import wide_range_instances
from partita import Certificate, Graph, lower_bound
from reference import bounds as reference
from support.graphs import build_graph, make_star


@pytest.mark.parametrize("method", ["stars", "cycles"])
@given(wide_range_instances(), st.data())
def test_verify_accepts_modified_certificate_only_if_reference_does(method, instance, data):
    graph = instance.build_graph()
    certificate = lower_bound(graph, method=method, **instance.options).certificate
    field = data.draw(st.sampled_from(["vertices", "amounts"]))
    values = getattr(certificate, field).copy()
    if len(values):
        index = data.draw(st.integers(0, len(values) - 1))
        values[index] = data.draw(
            st.integers(0, graph.n - 1) if field == "vertices" else st.sampled_from([values[index] + 1, -1])
        )
    modified = replace(certificate, **{field: values})
    certified_bound = reference.compute_certified_bound(instance.edges, instance.absent_cost, modified)
    if certified_bound is None:
        with pytest.raises(ValueError, match="not valid"):
            modified.verify(graph, **instance.options)
    else:
        assert modified.verify(graph, **instance.options) == certified_bound


def test_verify_sums_loads_of_items_that_share_a_pair():
    triangle = build_graph(3, {(0, 1): 1, (1, 2): 1, (0, 2): -1})
    certificate = Certificate("cycles", np.array([0, 3, 6]), np.array([0, 1, 2] * 2), np.array([1, 1]), 1.0)
    with pytest.raises(ValueError, match="load of a pair exceeds its cost"):
        certificate.verify(triangle, signed=True)


@pytest.mark.parametrize(
    "changed_fields",
    [
        {"unit": 1.0},
        {"offsets": np.array([], int)},
        {"unit": 3e-20},
        {"shape": "wheels"},
        {"shape": "cycles"},
        {"offsets": np.array([0, 3])},
        {"vertices": np.array([0, 1, 2, 4])},
        {"vertices": np.array([0, 1, 2, -1])},
        {"amounts": np.array([2**62])},
        {"amounts": np.array([0.5])},
    ],
)
def test_verify_rejects_malformed_certificate(changed_fields):
    with pytest.raises(ValueError, match="not valid"):
        replace(lower_bound(make_star(3)).certificate, **changed_fields).verify(make_star(3))


@pytest.mark.parametrize("pair_batch_size", [1, 1 << 22])
@pytest.mark.parametrize("weight", [1, 0, -0.5])
def test_verify_checks_every_pair_of_star_leaves(pair_batch_size, weight, monkeypatch):
    monkeypatch.setattr("partita._correlation.certificate._MAX_PAIRS_PER_BATCH", pair_batch_size)
    certificate = partita.Certificate("stars", [0, 4], [0, 3, 1, 2], [1], 1.0)
    assert certificate.verify(make_star(3)) == 2
    for u, v in (1, 2), (1, 3), (2, 3):
        with pytest.raises(ValueError, match="wrong sign"):
            certificate.verify(Graph.from_edges([0, 0, 0, u], [1, 2, 3, v], [1, 1, 1, weight]))


@pytest.mark.parametrize("number_type", [int, float, Fraction, np.int8, np.float32, np.longdouble])
def test_verify_accepts_absent_of_any_real_type(number_type):
    certificate = partita.Certificate("stars", [0, 4], [0, 1, 2, 3], [1], 1.0)
    assert certificate.verify(make_star(3), absent=number_type(1)) == 2


def test_verify_does_not_round_to_the_type_of_absent():
    path, excessive_amounts = Graph.from_edges([0, 0], [1, 2], [9, 9]), [2**30 + 30]
    with pytest.raises(ValueError, match="load of a pair exceeds its cost"):
        partita.Certificate("stars", [0, 3], [0, 1, 2], excessive_amounts, 2.0**-30).verify(
            path, absent=np.float32(1)
        )
