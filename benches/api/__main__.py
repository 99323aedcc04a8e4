"""Times every public function and command on graphs of several shapes and sizes, and prints the tables."""

import argparse
import compileall
import json
import multiprocessing
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import partita
from benches.api import graphs, report
from benches.api.calls import CALLS, CALLS_WITH_K, CALLS_WITHOUT_GRAPH, CallInputs
from benches.datasets.suites import CACHE_DIRECTORY
from benches.report.markdown import format_tables
from benches.timing import Timer

# A call is repeated until it reaches either bound. Its first run counts only if it is the only one.
MIN_TOTAL_SECONDS = 0.3
MAX_REPETITIONS = 25
GROWTH_CALLS = "partition", "communities", "correlation_clustering"
GROWTH_EDGE_COUNTS = 10**7, 10**8


def _time_call(call, timeout_seconds):
    """Returns the median seconds and the peak bytes of the first run, or the outcome of a failed call."""

    def raise_timeout(*_):
        raise TimeoutError

    timer = Timer(measure_memory=True)
    signal.signal(signal.SIGALRM, raise_timeout)
    signal.alarm(timeout_seconds)
    try:
        while (
            sum(timer.seconds[1:] or timer.seconds) < MIN_TOTAL_SECONDS
            and len(timer.seconds) < MAX_REPETITIONS
        ):
            timer(call)
    except TimeoutError:
        return {"seconds": timeout_seconds, "outcome": "timeout"}
    except ValueError as error:
        return {"outcome": "rejected", "message": str(error)}
    finally:
        signal.alarm(0)
    return {"seconds": statistics.median(timer.seconds[1:] or timer.seconds), "bytes": timer.peak_bytes}


def _measure_calls(shape, edge_count, call_names, timeout_seconds):
    rows = []
    with tempfile.TemporaryDirectory(dir=CACHE_DIRECTORY) as work_directory:
        inputs = CallInputs(shape, edge_count, Path(work_directory))
        for name in call_names:
            if (shape != "k = n/2" or name in CALLS_WITH_K) and (
                shape == "mesh" or name not in CALLS_WITHOUT_GRAPH
            ):
                row = {
                    "call": name,
                    "shape": shape,
                    "edges": edge_count,
                    "n": inputs.graph.n,
                    "m": inputs.graph.m,
                }
                rows.append(row | _time_call(CALLS[name](inputs), timeout_seconds))
                print(rows[-1], file=sys.stderr)
    return rows


def _measure_in_subprocess(*request):
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_measure_calls, *request).result()


def _measure_import_seconds():
    script = (
        "import numpy, time; start = time.perf_counter(); import partita; print(time.perf_counter() - start)"
    )
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(9))


def main():
    shapes = list(graphs.GENERATORS)
    parser = argparse.ArgumentParser(prog="make bench-everything", description=__doc__)
    parser.add_argument(
        "--edges",
        nargs="*",
        type=int,
        default=[100, 100_000, 10_000_000],
        help="approximate edge counts of the graphs",
    )
    parser.add_argument(
        "--shapes", nargs="*", choices=shapes, default=shapes, help="graph shapes (default: all)"
    )
    parser.add_argument(
        "--calls", nargs="*", choices=CALLS, default=list(CALLS), help="calls to time (default: all)"
    )
    parser.add_argument(
        "--growth", action="store_true", help="also compare the main solvers at 10M and 100M edges"
    )
    parser.add_argument("--limit", type=int, default=300, help="timeout of a call in seconds (default: 300)")
    arguments = parser.parse_args()

    # Precompile as an installer does. Under PYTHONDONTWRITEBYTECODE, each command would compile again.
    compileall.compile_dir(Path(partita.__file__).parent, quiet=1)
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    rows = [
        row
        for edge_count in arguments.edges
        for shape in arguments.shapes
        for row in _measure_in_subprocess(shape, edge_count, arguments.calls, arguments.limit)
    ]
    growth_rows = [
        row
        for shape in graphs.TYPICAL_GRAPHS
        if arguments.growth
        for name in GROWTH_CALLS
        for edge_count in GROWTH_EDGE_COUNTS
        for row in _measure_in_subprocess(shape, edge_count, [name], 10 * arguments.limit)
    ]
    rows_path = CACHE_DIRECTORY / f"api-{time.strftime('%Y%m%d-%H%M%S')}.json"
    rows_path.write_text(json.dumps([rows, growth_rows]))
    print(
        format_tables(
            {"Every call": report.tabulate_calls(rows), "Growth": report.tabulate_growth(growth_rows)}
        )
    )
    print(f"\n`import partita` adds {1000 * _measure_import_seconds():.0f} ms to NumPy's import.")


if __name__ == "__main__":
    main()
