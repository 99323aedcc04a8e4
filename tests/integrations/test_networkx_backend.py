"""partita as a NetworkX backend."""

import os
import pickle
import pickletools
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest


@pytest.mark.filterwarnings("ignore:Note.*saved to cache")
def test_backend_returns_communities_or_raises_not_implemented():
    graph = nx.les_miserables_graph()
    communities = nx.community.louvain_communities(graph, seed=1, backend="partita")
    modularity = nx.community.modularity(graph, communities)
    assert modularity >= nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=1))
    assert nx.community.modularity(graph, communities, backend="partita") == pytest.approx(modularity)
    for unsupported_graph, options in [
        (graph.to_directed(), {}),
        (graph, {"max_level": 1}),
        (graph, {"resolution": np.inf}),
        (graph, {"resolution": Decimal(1)}),
        (nx.Graph([(0, 1, {"weight": np.timedelta64(2, "s")})]), {}),
        *(
            (nx.Graph([(0, 1, {"weight": weight}), (1, 2, {"weight": 1})]), {})
            for weight in (-1, Fraction(1, 3), Decimal(7), 2**63, 2**70, "7", None, np.inf, np.nan, 1j)
        ),
    ]:
        with pytest.raises(NotImplementedError):
            nx.community.louvain_communities(unsupported_graph, backend="partita", **options)


@pytest.mark.filterwarnings(r"ignore:(?s).*cache")
def test_pickle_of_graph_with_cached_conversion_names_only_the_released_class():
    graph = nx.karate_club_graph()
    expected = nx.community.louvain_communities(graph, seed=1, backend="partita")
    data = pickle.dumps(graph, protocol=3)
    paths = [argument for opcode, argument, _ in pickletools.genops(data) if opcode.name == "GLOBAL"]
    assert [path for path in paths if "partita" in path] == ["partita._networkx _Converted"]
    restored = pickle.loads(data)
    (converted,) = restored.__networkx_cache__["backends"]["partita"].values()
    assert vars(converted) == {"original": restored}
    assert nx.community.louvain_communities(restored, seed=1, backend="partita") == expected


def test_networkx_test_suite_passes_with_backend(tmp_path):
    modules = [
        f"networkx.algorithms.community.tests.test_{name}" for name in ("louvain", "leiden", "quality")
    ]
    environment = os.environ | {"NETWORKX_TEST_BACKEND": "partita", "NETWORKX_FALLBACK_TO_NX": "True"}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--pyargs", *modules]
    process = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout
