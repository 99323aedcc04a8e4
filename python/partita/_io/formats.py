"""The names of the graph file formats, and their detection from a file name or from the first lines."""

import re
from pathlib import Path
from typing import NamedTuple

from partita._io.files import detect_compression

SUFFIXES_BY_FORMAT = {
    "metis": (".graph", ".metis", ".mgraph", ".chaco"),
    "pace": (".gr",),
    "dimacs": (".col", ".clq", ".dimacs"),
    "mtx": (".mtx", ".mm", ".matrixmarket"),
    "edgelist": (),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "npz": (".npz",),
}
# These formats have one row for each edge, and identify the vertices by name instead of by number.
EDGE_TABLE_FORMATS = ("edgelist", "csv", "tsv", "parquet")
UNWEIGHTED_FORMATS = ("pace", "dimacs")

_OPTIONAL_BOM = rb"(\xef\xbb\xbf)?"
_MATRIX_MARKET_BANNER = re.compile(_OPTIONAL_BOM + rb"\s*%%?MatrixMarket", re.IGNORECASE)
# Edge lists are often made by commenting out the size line of a Matrix Market file, which keeps its banner.
# The first line after the comments then has two numbers, and a row of entries follows it.
_MISSING_SIZE_LINE = re.compile(_OPTIONAL_BOM + rb"(\s*%[^\n]*\n)+\s*\d+[ \t]+\d+[ \t\r]*\n\s*\d+[ \t]+\d+")
# Matches `p <problem> <n> <m>` after any comment lines, as in the PACE and DIMACS formats.
_PROBLEM_LINE = re.compile(_OPTIONAL_BOM + rb"(\s*c[^\n]*\n)*\s*p[ \t]+\w+[ \t]+\d+[ \t]+\d+[ \t]*\r?(\n|$)")


class FileType(NamedTuple):
    """The format and the compression of a file."""

    format: str | None
    """A key of ``SUFFIXES_BY_FORMAT``, or None if the format is unknown."""
    compression: str
    """A suffix such as ``".gz"``, or the empty string for an uncompressed file."""


def detect_file_type(path: Path, format: str | None) -> FileType:
    """Parse the caller's ``format``, such as ``"csv.gz"``, and infer what it omits from the file name."""
    compression = detect_compression(format or "") or detect_compression(path.name)
    if format is None:
        file_name = path.name.lower().removesuffix(compression)
        matches = (name for name, suffixes in SUFFIXES_BY_FORMAT.items() if file_name.endswith(suffixes))
        return FileType(next(matches, None), compression)
    format_name = format.removesuffix(compression)
    if format_name not in SUFFIXES_BY_FORMAT:
        raise ValueError(
            f"format must be one of {', '.join(SUFFIXES_BY_FORMAT)}, "
            f"optionally followed by .gz, .bz2 or .xz, not {format!r}"
        )
    return FileType(format_name, compression)


def detect_format_from_prefix(prefix: bytes) -> str | None:
    """Return the format that the first lines of a file declare, or None."""
    if _MATRIX_MARKET_BANNER.match(prefix) and not _MISSING_SIZE_LINE.match(prefix):
        return "mtx"
    # The native parser for PACE files also reads DIMACS files.
    return "pace" if _PROBLEM_LINE.match(prefix) else None
