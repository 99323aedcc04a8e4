"""Runs the benchmark experiments, prints their tables and plots time against edge cut."""

import argparse
import json
import shutil
import sys

from benches.datasets.instance import Instance
from benches.datasets.suites import CACHE_DIRECTORY
from benches.experiments.plan import FULL_PLAN, QUICK_PLAN
from benches.report.plot import plot_time_against_cut
from benches.report.results import Results
from benches.report.tables import format_report
from benches.runner import Request, measure_in_subprocesses


def parse_arguments():
    sections = list(dict.fromkeys(experiment.section for experiment in FULL_PLAN))
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--full", action="store_true", help="run all graphs, seeds and peers")
    parser.add_argument(
        "--sections", nargs="*", choices=sections, default=sections, help="sections to run (default: all)"
    )
    parser.add_argument("--resume", action="store_true", help="reuse the rows of the previous run")
    parser.add_argument("--graph-seed", type=int, default=1, help="seed of the graph generators (default: 1)")
    return parser.parse_args()


def run_experiment(experiment, instance, rows, attempted_keys):
    """Appends to `rows` the measurements on `instance` whose key is not in `attempted_keys`.

    A key is (job, solver, graph, threads, k). It is added to `attempted_keys` even if the solver
    crashes, so experiments that overlap run each configuration once.
    """
    for solver in experiment.solvers:
        if solver == "gpmetis" and not shutil.which(solver):
            print("gpmetis: skipped because it is not installed", file=sys.stderr)
            continue
        key_prefix = experiment.job, solver, instance.name, experiment.threads
        k_values = [k for k in experiment.k_values if (*key_prefix, k) not in attempted_keys]
        if not k_values:
            continue
        attempted_keys.update((*key_prefix, k) for k in k_values)
        request = Request(
            job=experiment.job,
            solver=solver,
            graph=instance.name,
            graph_seed=instance.seed,
            threads=experiment.threads,
            k_values=k_values,
            seeds=experiment.seeds,
            measure_memory=k_values[0] == experiment.k_values[0],
        )
        rows.extend(measure_in_subprocesses(request))


def main():
    arguments = parse_arguments()
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    rows_path = CACHE_DIRECTORY / f"{'full' if arguments.full else 'quick'}-{arguments.graph_seed}.json"
    rows = json.loads(rows_path.read_text()) if arguments.resume and rows_path.exists() else []
    attempted_keys = {(row["job"], row["solver"], row["graph"], row["threads"], row["k"]) for row in rows}
    for experiment in FULL_PLAN if arguments.full else QUICK_PLAN:
        if experiment.section not in arguments.sections:
            continue
        for graph in experiment.graphs:
            instance = Instance(graph, arguments.graph_seed)
            if not instance.exists():
                print(f"{graph}: skipped because it is not in PARTITA_DATA", file=sys.stderr)
                continue
            instance.populate_cache()
            print(f"{experiment.section}: {experiment.job} on {graph}", file=sys.stderr)
            run_experiment(experiment, instance, rows, attempted_keys)
            rows_path.write_text(json.dumps(rows))

    results, plot_path = Results(rows), rows_path.with_suffix(".png")
    print(format_report(results))
    plot_time_against_cut(results, plot_path)
    print(f"\nWrote the rows to {rows_path} and the plot to {plot_path}.", file=sys.stderr)


if __name__ == "__main__":
    main()
