"""Validates the output paths of a command, so that it fails before it spends time on a result."""

import errno
import os
from itertools import permutations
from pathlib import Path

from partita._io.files import STANDARD_STREAM

_STANDARD_INPUT_DESCRIPTOR = 0


def check_output_paths(
    output_files: list[Path], output_directories: list[Path], input_files: list[Path]
) -> None:
    """Raise an error if an output cannot be created, or would overwrite an input or another output."""
    outputs = output_files + output_directories
    for output, other_output in permutations(outputs, 2):
        if output.resolve().is_relative_to(other_output.resolve()):
            raise ValueError(
                f"{output}: this output and the output {other_output} would overwrite each other"
            )
    for output in outputs:
        if _is_input_file(output, input_files):
            raise ValueError(f"{output}: the output would overwrite the input")
        if output in output_directories:
            _check_new_or_empty(output)
        elif output.is_dir():
            raise _make_os_error(errno.EISDIR, output)
        if not output.parent.is_dir():
            raise _make_os_error(errno.ENOENT, output)


def _is_input_file(output: Path, input_files: list[Path]) -> bool:
    """Compare by inode, which also detects links and a file that is redirected to standard input."""
    if output == STANDARD_STREAM or not output.is_file():
        return False
    input_stats = (
        os.fstat(_STANDARD_INPUT_DESCRIPTOR) if path == STANDARD_STREAM else path.stat()
        for path in input_files
    )
    return any(os.path.samestat(output.stat(), input_stat) for input_stat in input_stats)


def _check_new_or_empty(output_directory: Path) -> None:
    """Reject a directory in which the files of an earlier run would be mixed with the new ones."""
    if output_directory == STANDARD_STREAM:
        raise ValueError(f"{output_directory}: the output must be a new or empty directory, not a stream")
    if output_directory.exists() and (not output_directory.is_dir() or any(output_directory.iterdir())):
        raise ValueError(f"{output_directory}: the output directory must be new or empty")


def _make_os_error(code: int, path: Path) -> OSError:
    return OSError(code, os.strerror(code), str(path))
