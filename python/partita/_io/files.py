"""Reads and writes the bytes of files, with compression, standard streams and atomic replacement."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

STANDARD_STREAM = Path("-")
"""The path that denotes standard input when reading, and standard output when writing."""

_MODULE_BY_COMPRESSION = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_OUTPUT_DESCRIPTORS = (1, 2)  # Standard output and standard error.


def detect_compression(name: str) -> str:
    """Return the compression suffix of ``name``, such as ``".gz"``, or the empty string."""
    return next((suffix for suffix in _MODULE_BY_COMPRESSION if name.lower().endswith(suffix)), "")


def read_file_bytes(path: Path, compression: str = "") -> bytes:
    """Return the decompressed content of ``path``. ``compression`` overrides the suffix of its name."""
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else path.read_bytes()
    if module_name := _MODULE_BY_COMPRESSION.get(compression or detect_compression(path.name)):
        decompress = import_module(module_name).decompress
        try:
            data = decompress(data)
        except MemoryError:
            raise
        except Exception as error:  # Each module raises its own exception types for corrupt data.
            raise ValueError(f"cannot decompress the file with {module_name}: {error}") from None
    return data


def write_atomically(path: Path, data: bytes | memoryview, compression: str = "") -> None:
    """Write ``data`` to ``path``. ``compression`` overrides the suffix of its name.

    A regular file is replaced atomically, so a failure leaves its previous content. A standard stream, a
    device or a pipe cannot be replaced, and is written directly.
    """
    if module_name := _MODULE_BY_COMPRESSION.get(compression or detect_compression(path.name)):
        data = import_module(module_name).compress(data)
    if path == STANDARD_STREAM:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    elif (descriptor := _find_output_descriptor(path)) is not None:
        with open(descriptor, "wb", closefd=False) as stream:
            stream.write(data)
    elif path.exists() and not path.is_file():
        path.write_bytes(data)
    else:
        _replace_regular_file(path, data)


def _find_output_descriptor(path: Path) -> int | None:
    """Return the descriptor of standard output or standard error if it refers to the file at ``path``.

    If the shell has redirected the stream, ``/dev/stdout`` resolves to a regular file. Replacing that file
    would detach it from the stream.
    """
    if not path.exists():
        return None
    return next((fd for fd in _OUTPUT_DESCRIPTORS if os.path.samestat(path.stat(), os.fstat(fd))), None)


def _replace_regular_file(path: Path, data: bytes | memoryview) -> None:
    """Write a temporary file and rename it. Symbolic links and the file's permissions are preserved."""
    resolved_path = path.resolve()
    temporary_path = make_temporary_path(resolved_path.parent)
    try:
        with temporary_path.open("xb") as file:
            if resolved_path.exists():
                temporary_path.chmod(resolved_path.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(resolved_path)
    except OSError as error:
        # The error must name the caller's path, not the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        temporary_path.unlink(missing_ok=True)


def make_temporary_path(directory: Path) -> Path:
    """Return a random hidden path in ``directory``, without creating a file."""
    return directory / f".partita-{os.urandom(8).hex()}"


@contextmanager
def prefix_errors_with_path(path: Path) -> Iterator[None]:
    """Prepend ``path`` to the message of a ``ValueError`` that the block raises."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
