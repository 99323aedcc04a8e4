"""The arguments that select a graph file and its format, and the function that reads it."""

from argparse import Action, BooleanOptionalAction, Namespace

import partita
from partita._cli.parser import CommandParser
from partita._graph.graph import Graph
from partita._io.formats import SUFFIXES_BY_FORMAT


def add_graph_arguments(parser: CommandParser) -> None:
    """Add the arguments of ``read_graph``, which also needs ``add_threads_argument``."""
    parser.add_input_file("file", help="graph file, optionally .gz, .bz2 or .xz; - for standard input")
    parser.add_argument(
        "--format",
        help=f"one of {', '.join(SUFFIXES_BY_FORMAT)}, optionally with a compression suffix as in csv.gz "
        "(default: inferred from the file)",
    )
    parser.add_argument(
        "--symmetrize",
        choices=["max", "sum", "mean"],
        help="how to combine the two directions of an edge if their weights differ",
    )
    parser.add_argument(
        "--header", action=BooleanOptionalAction, help="whether the first row of an edge table is a header"
    )
    _add_column_argument(parser, "source")
    _add_column_argument(parser, "target")
    weight = _add_column_argument(parser, "weight")
    parser.add_argument(
        "--delimiter", metavar="CHARACTER", help="field delimiter of an edge table (default: detected)"
    )
    ignore_weights = parser.add_argument(
        "--ignore-weights", action="store_true", help="give every edge the weight 1"
    )
    parser.add_conflict(weight, ignore_weights)


def read_graph(args: Namespace) -> Graph:
    return partita.read(
        args.file,
        format=args.format,
        symmetrize=args.symmetrize,
        header=args.header,
        source=args.source,
        target=args.target,
        weight=False if args.ignore_weights else args.weight,
        delimiter=args.delimiter,
        threads=args.threads,
    )


def _add_column_argument(parser: CommandParser, role: str) -> Action:
    return parser.add_argument(
        f"--{role}",
        type=_parse_column,
        metavar="COLUMN",
        help=f"{role} column of an edge table, by name or by number from 1",
    )


def _parse_column(text: str) -> str | int:
    return int(text) if text.isdecimal() else text
