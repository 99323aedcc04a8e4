"""`partita.scanpy.leiden` as a replacement for `scanpy.tl.leiden`."""

from types import SimpleNamespace

import pandas as pd
import pytest

import partita
import partita.scanpy
from partita import Graph
from support.graphs import make_power_law_graph


@pytest.mark.filterwarnings("ignore")
def test_leiden_writes_same_fields_as_scanpy():
    scanpy = pytest.importorskip("scanpy")

    actual, expected = scanpy.datasets.pbmc68k_reduced(), scanpy.datasets.pbmc68k_reduced()
    for options in (
        {},
        {"resolution": 2, "key_added": "fine"},
        {"restrict_to": ("bulk_labels", ["Dendritic", "CD34+"])},
    ):
        assert partita.scanpy.leiden(actual, **options) is None
        scanpy.tl.leiden(expected, flavor="igraph", **options)
    assert (list(actual.obs), list(actual.uns)) == (list(expected.obs), list(expected.uns))
    assert actual.uns["fine"]["params"] == expected.uns["fine"]["params"]
    assert list(actual.obs["fine"].cat.categories[:12]) == list(expected.obs["fine"].cat.categories[:12])
    assert (
        actual.obs["leiden_R"].str.partition(",")[0].tolist()
        == expected.obs["leiden_R"].str.partition(",")[0].tolist()
    )
    graph = Graph(actual.obsp["connectivities"], symmetrize="mean")
    scanpy_modularity = partita.measures.modularity(graph, expected.obs["leiden"])
    assert actual.uns["leiden"]["modularity"] >= scanpy_modularity - 0.002
    assert "new" in partita.scanpy.leiden(actual, key_added="new", copy=True).obs
    assert "new" not in actual.obs


CONNECTIVITIES = make_power_law_graph(600, 2_500, weighted=True).to_scipy()


def run_leiden(**options):
    """Return the modularity that `leiden` stores in a minimal substitute for an AnnData object."""
    adata = SimpleNamespace(
        obs=pd.DataFrame(index=range(600)), uns={}, obsp={"connectivities": CONNECTIVITIES}
    )
    partita.scanpy.leiden(adata, **options)
    return adata.uns["leiden"]["modularity"]


@pytest.mark.parametrize(
    "options",
    [
        {"key_added": None},
        {"flavor": "louvain"},
        {"n_iterations": 0},
        {"n_iterations": 1, "preset": "strong"},
        {"neighbors_key": "absent"},
        {"rng": 1, "random_state": 2},
        {"adjacency": CONNECTIVITIES, "obsp": "connectivities"},
    ],
)
def test_ineffective_options_are_rejected(options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        run_leiden(**options)


def test_more_iterations_increase_modularity():
    assert (
        run_leiden(n_iterations=1) < run_leiden(n_iterations=2) == run_leiden() < run_leiden(n_iterations=20)
    )
