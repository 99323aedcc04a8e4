"""The attributes that the results of all solvers share."""

import numpy as np
import pytest

import partita
from contract.solvers import SOLVERS
from support.graphs import make_grid


@pytest.mark.parametrize("solver", SOLVERS)
def test_result_has_common_attributes_and_solver_prints_nothing(solver, capfd):
    events, matrix = [], make_grid(30).to_scipy()
    result = SOLVERS[solver](matrix, progress=lambda *event: events.append(event))
    assert (result.labels.dtype, result.labels.shape, result.labels.min()) == (np.int32, (900,), 0)
    assert not result.labels.flags.owndata, "the labels are moved out of Rust, not copied"
    assert result.summary()["value"] == result.value
    value_text = f"{result.value:.7g}" if isinstance(result.value, float) else str(result.value)
    assert f"={value_text}" in repr(result)
    assert partita.evaluate(matrix, result)["groups"] == len(result.sizes)
    assert events[-1] == ("done", 1.0)
    assert capfd.readouterr() == ("", "")
