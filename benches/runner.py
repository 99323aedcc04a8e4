"""Measures one solver on one graph in a subprocess, which isolates its memory, threads and crashes.

The subprocess runs this module with a `Request` as JSON and an output path. It writes one JSON row for
each k, with these fields:

- `job`, `solver`, `graph`, `threads` and `k` identify the row.
- `seconds` is the median time. `speedup`, in rows with `threads=1`, is the median speedup on two threads.
- `value` and the other scores of `score_result` are means over the feasible runs, and `infeasible` counts
  the other runs.
- `bytes_per_edge` is the peak memory, and `serial_share` the serial fraction of the last run's time.
- `digest` is the CRC-32 of the first result, which is compared across thread counts.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np

from benches.datasets.instance import Instance
from benches.experiments.scenarios import CONSTRAINT_JOBS, IMBALANCE
from benches.experiments.scoring import score_result
from benches.timing import Timer

# These jobs run once for each seed. The others are short, and are repeated to reduce timing noise.
SINGLE_RUN_JOBS = (
    *("partition", "volume", *CONSTRAINT_JOBS, "repartition"),
    *("communities", "correlate", "mix", "bound", "prove"),
)
REPETITIONS_PER_SEED = 5
# The remaining seeds are skipped after a run that takes longer than this.
LONG_RUN_SECONDS = 10.0


@dataclass(frozen=True)
class Request:
    """The input of one subprocess. `measure_memory` applies to the first of `k_values` only."""

    job: str
    solver: str
    graph: str
    graph_seed: int
    threads: int
    k_values: Sequence[int]
    seeds: Sequence[int]
    measure_memory: bool


def measure_in_subprocesses(request):
    """Returns one row for each k. A k that crashes the solver gets no row, and a new process continues."""
    rows = _run_subprocess(request)
    if remaining_k_values := request.k_values[len(rows) + 1 :]:
        rows += measure_in_subprocesses(replace(request, k_values=remaining_k_values, measure_memory=False))
    return rows


def _run_subprocess(request):
    with tempfile.NamedTemporaryFile("r") as output_file:
        command = [sys.executable, "-m", "benches.runner", json.dumps(asdict(request)), output_file.name]
        # Idle BLAS threads spin-wait, and would compete with the solver for a core.
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.run(
            command, stdout=subprocess.DEVNULL, cwd=Path(__file__).parents[1], env=environment
        )
        if process.returncode:
            print(f"FAILED with exit status {process.returncode}: {request}", file=sys.stderr)
        return [json.loads(line) for line in output_file]


def _measure_rows(request):
    instance = Instance(request.graph, request.graph_seed)
    adapter_name, *variant = request.solver.split()
    prepare_job = getattr(import_module(f"benches.solvers.{adapter_name}"), f"prepare_{request.job}")
    run_solver = prepare_job(instance, request.threads, *variant)
    # The machine's speed drifts, so each run on one thread is immediately repeated on two threads.
    run_on_two_threads = prepare_job(instance, 2, *variant) if request.threads == 1 else None
    repetition_count = 1 if request.job in SINGLE_RUN_JOBS else REPETITIONS_PER_SEED
    imbalance = 0.0 if variant == ["exact"] else IMBALANCE
    for k in request.k_values:
        timer = Timer(measure_memory=request.measure_memory and k == request.k_values[0])
        two_thread_timer = Timer(measure_memory=False)
        scores_by_seed, digest = [], 0
        for seed in request.seeds:
            for _ in range(repetition_count):
                result = run_solver(timer, k, seed)
            if run_on_two_threads:
                run_on_two_threads(two_thread_timer, k, seed)
            scores_by_seed.append(score_result(request.job, instance, k, imbalance, result))
            digest = digest or zlib.crc32(np.asarray(result))
            if timer.seconds[-1] > LONG_RUN_SECONDS:
                break
        speedups = np.divide(timer.seconds, two_thread_timer.seconds) if run_on_two_threads else None
        yield {
            "job": request.job,
            "solver": request.solver,
            "graph": request.graph,
            "threads": request.threads,
            "k": k,
            "seconds": statistics.median(timer.seconds),
            "speedup": None if speedups is None else statistics.median(speedups),
            **_average_scores([scores for scores in scores_by_seed if scores is not None]),
            "infeasible": scores_by_seed.count(None),
            "bytes_per_edge": timer.peak_bytes and 2 * timer.peak_bytes / instance.matrix.nnz,
            "serial_share": timer.serial_share,
            "digest": digest,
        }


def _average_scores(feasible_scores):
    if not feasible_scores:
        return {"value": None}
    means = {
        name: statistics.fmean(scores[name] for scores in feasible_scores) for name in feasible_scores[0]
    }
    return {"value": None} | means


def main(request_json, output_path):
    with open(output_path, "w") as output_file:
        for row in _measure_rows(Request(**json.loads(request_json))):
            print(json.dumps(row), file=output_file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
