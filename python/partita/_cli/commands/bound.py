"""The command ``partita bound``, which calls ``partita.lower_bound``."""

import io
from argparse import Namespace
from typing import get_args

import numpy as np

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.solver_options import (
    add_absent_argument,
    add_budget_arguments,
    add_signed_argument,
    get_budget_options,
)
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result
from partita._correlation.bounds import BoundMethod
from partita._io.files import write_atomically

NAME = "bound"
HELP = "compute a lower bound on the disagreements of any correlation clustering"


def add_arguments(parser: CommandParser) -> None:
    add_signed_argument(parser)
    add_absent_argument(parser)
    parser.add_argument(
        "--method",
        choices=get_args(BoundMethod),
        default="auto",
        help="packing that proves the bound (default: %(default)s)",
    )
    parser.add_output_file(
        "-o", "--output", help="write the certificate to this file, as a NumPy .npz archive"
    )
    add_budget_arguments(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    graph = read_graph(args)
    bound = partita.lower_bound(
        graph, signed=args.signed, absent=args.absent, method=args.method, **get_budget_options(args)
    )
    if args.output:
        np.savez(archive := io.BytesIO(), **vars(bound.certificate))
        write_atomically(args.output, archive.getvalue())
    return format_summary(summarize_graph(graph) | summarize_result(bound), args.json)
