"""Oversized file headers and failed allocations raise exceptions instead of aborting the process."""

import pytest

import partita
from support.graphs import make_grid
from support.processes import get_script_output, linux_only

MATRIX_MARKET_BANNER = "%%MatrixMarket matrix coordinate pattern symmetric\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.graph", "{0} 1\n2\n1\n"),
        ("a.graph", "2 {0}\n2\n1\n"),
        ("a.graph", "2 1 10 {0}\n2\n1\n"),
        ("a.gr", "p cep {0} 1\n1 2\n"),
        ("a.col", "p edge 2 {0}\ne 1 2\n"),
        ("a.mtx", MATRIX_MARKET_BANNER + "{0} {0} 1\n2 1\n"),
        ("a.mtx", MATRIX_MARKET_BANNER + "2 2 {0}\n2 1\n"),
        ("a.mtx", "%%MatrixMarket matrix array real general\n{0} {0}\n1\n"),
    ],
)
def test_header_with_huge_count_raises_value_error(write_file, name, text):
    with pytest.raises(ValueError, match=str(10**12)):
        partita.read(write_file(name, text.format(10**12)))


@linux_only
@pytest.mark.parametrize(
    "call",
    [
        "partita.partition(graph, 9)",
        "partita.partition(graph, 3, objective='volume', connected=True, preset='fast')",
        "partita.communities(graph)",
        "partita.mix_clustering(graph, preset='fast')",
        "partita.correlation_clustering(graph)",
        "partita.lower_bound(graph)",
        "partita.read(sys.argv[1])",
    ],
)
def test_any_memory_limit_gives_result_or_memory_error(tmp_path, call):
    partita.write(make_grid(500), tmp_path / "a.csv")
    script = f"""
        import re, resource, sys, partita
        graph = partita.read(sys.argv[1])
        for headroom in range(0, 4000 << 20, 3 << 20):
            used_bytes = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
            resource.setrlimit(resource.RLIMIT_DATA, (used_bytes + headroom, -1))
            try:
                {call}
                break
            except MemoryError:
                resource.setrlimit(resource.RLIMIT_DATA, (-1, -1))
        print(0 < headroom < 3000 << 20)
    """
    assert get_script_output(script, tmp_path / "a.csv") == "True\n"


@linux_only
def test_failed_allocation_raises_memory_error():
    output = get_script_output("""
        import resource, partita

        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
        try:
            partita.Graph.from_edges([0], [1], n=2_000_000_000, threads=2)
        except MemoryError:
            print("MemoryError")
    """)
    assert output == "MemoryError\n"
