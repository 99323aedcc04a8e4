"""Adapter for METIS's `gpmetis` program, which supports multiple constraints, targets and `-contig`."""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benches.experiments import scenarios


def _prepare_constrained(job, instance, _threads):
    work_directory = tempfile.TemporaryDirectory()
    header, *rows = Path(instance.get_metis_path()).read_text().splitlines()
    if (weights := scenarios.build_vertex_weights(job, instance)) is not None:
        header = " ".join([*header.split()[:2], f"1{int(instance.is_weighted)}", str(weights.shape[1])])
        rows = [
            " ".join([*map(str, vertex_weights), row])
            for vertex_weights, row in zip(weights.tolist(), rows, strict=True)
        ]
    Path(work_directory.name, "graph").write_text("\n".join([header, *rows, ""]))

    def run_solver(timer, k, seed):
        flags = [f"-ufactor={scenarios.METIS_UFACTOR}", f"-seed={seed}", *["-contig"] * (job == "connected")]
        if (targets := scenarios.build_partition_options(job, k).get("targets")) is not None:
            lines = (f"{part} = {share:.9f}\n" for part, share in enumerate(targets / targets.sum()))
            Path(work_directory.name, "targets").write_text("".join(lines))
            flags.append("-tpwgts=targets")
        process = subprocess.run(
            ["gpmetis", *flags, "graph", str(k)],
            cwd=work_directory.name,
            capture_output=True,
            text=True,
            check=True,
        )
        # gpmetis reports its own time in whole milliseconds, so 0 is replaced by half a millisecond.
        seconds = float(re.search(r"Partitioning:\s*([\d.]+)", process.stdout)[1])
        timer.seconds.append(max(0.0005, seconds))
        return np.loadtxt(Path(work_directory.name, f"graph.part.{k}"), np.int32)

    return run_solver


prepare_degrees = partial(_prepare_constrained, "degrees")
prepare_phases = partial(_prepare_constrained, "phases")
prepare_targets = partial(_prepare_constrained, "targets")
prepare_connected = partial(_prepare_constrained, "connected")
