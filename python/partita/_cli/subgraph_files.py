"""Writes the files ``<part>.graph``, ``<part>.members`` and ``<part>.halo`` for each part of a partition."""

import shutil
from pathlib import Path

from partita._common.arrays import Array
from partita._io.files import make_temporary_path, write_atomically
from partita._io.labels import get_names_in_files
from partita._io.writer import write
from partita._partition.result import Partition


def write_subgraph_files(output_directory: Path, partition: Partition, include_halo: bool) -> None:
    """Write the files to a temporary directory, and move them only when all of them are complete."""
    output_directory = output_directory.resolve()
    # A rename requires both paths to be on one file system, and `output_directory` may be a mount point.
    temporary_directory = make_temporary_path(
        output_directory if output_directory.exists() else output_directory.parent
    )
    temporary_directory.mkdir()
    try:
        names = get_names_in_files(partition.graph)
        for part in range(partition.k):
            write(partition.subgraph(part, halo=include_halo), temporary_directory / f"{part}.graph")
            _write_names(temporary_directory / f"{part}.members", names[partition.members(part)])
            _write_names(temporary_directory / f"{part}.halo", names[partition.halo(part)])
        if output_directory.exists():
            for path in temporary_directory.iterdir():
                path.rename(output_directory / path.name)
        else:
            temporary_directory.rename(output_directory)
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def _write_names(path: Path, names: Array) -> None:
    write_atomically(path, "".join(f"{name}\n" for name in names.tolist()).encode())
