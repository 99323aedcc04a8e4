"""The command ``partita partition``, which calls ``partita.partition``."""

from argparse import ArgumentTypeError, Namespace
from typing import get_args

import numpy as np

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.result_output import add_result_arguments, check_plot_support, write_result
from partita._cli.solver_options import add_search_arguments, get_search_options, solve_interruptibly
from partita._cli.subgraph_files import write_subgraph_files
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result
from partita._io.labels import read_integer_labels, write_labels
from partita._partition.result import PartitionObjective

NAME = "partition"
HELP = "compute a balanced k-way partition with a small cut or communication volume"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument("-k", type=int, required=True, help="number of parts")
    parser.add_argument(
        "--imbalance",
        type=_parse_numbers,
        default=0.03,
        metavar="EPSILON",
        help="allowed relative excess weight of a part, or one value for each constraint as in 0.03,0.1 "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--objective",
        choices=get_args(PartitionObjective),
        default="cut",
        help="quantity to minimize (default: %(default)s)",
    )
    parser.add_argument(
        "--targets",
        type=_parse_numbers,
        metavar="WEIGHTS",
        help="relative target weight of each part as in 2,1,1, or of each part and constraint as in 3:1,1:1",
    )
    parser.add_argument(
        "--min-weight",
        type=_parse_numbers,
        metavar="WEIGHTS",
        help="minimum part weight: one value for all parts, or a list in the syntax of --targets",
    )
    parser.add_argument(
        "--balance-edges", action="store_true", help="add the vertex degrees as the last balance constraint"
    )
    parser.add_argument("--connected", action="store_true", help="require each part to be connected")
    parser.add_input_file(
        "--fixed", metavar="LABELS", help="label file of fixed part numbers, with -1 for a free vertex"
    )
    parser.add_input_file(
        "--initial", metavar="LABELS", help="label file of part numbers to repartition with few moves"
    )
    add_result_arguments(parser)
    parser.add_output_file("--permutation", help="write the index of each vertex when sorted by part")
    parser.add_output_file("--quotient", help="write the quotient graph, which has a vertex for each part")
    subgraphs = parser.add_output_directory(
        "--subgraphs", help="write the subgraph, members and halo of each part to this new or empty directory"
    )
    halo = parser.add_argument("--halo", action="store_true", help="include the halo in each subgraph")
    parser.add_dependency(halo, requires=subgraphs)
    add_search_arguments(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    check_plot_support(args)
    graph = read_graph(args)
    result, interruption = solve_interruptibly(
        partita.partition,
        graph,
        args.k,
        imbalance=args.imbalance,
        objective=args.objective,
        targets=args.targets,
        min_weight=args.min_weight,
        balance_edges=args.balance_edges,
        connected=args.connected,
        fixed=read_integer_labels(args.fixed, graph, args.threads) if args.fixed else None,
        initial=read_integer_labels(args.initial, graph, args.threads) if args.initial else None,
        **get_search_options(args),
    )
    if args.permutation:
        inverse_permutation = np.argsort(result.permutation).astype(np.int32)
        write_labels(args.permutation, graph, inverse_permutation, args.threads)
    if args.quotient:
        partita.write(result.quotient(), args.quotient, lossy=True)
    if args.subgraphs:
        write_subgraph_files(args.subgraphs, result, args.halo)
    write_result(result, args)
    return format_summary(summarize_graph(graph) | summarize_result(result) | interruption, args.json)


def _parse_numbers(text: str) -> float | list[float] | list[list[float]]:
    """Parse a number, a list such as ``0.6,0.4``, or a table such as ``3:1,1:1`` with commas between rows."""
    error = ArgumentTypeError(f"{text!r} is not a number, a list such as 0.6,0.4 or a table such as 3:1,1:1")
    try:
        rows = [[_parse_number(cell) for cell in row.split(":")] for row in text.split(",")]
    except ValueError:
        raise error from None
    if len(set(map(len, rows))) != 1:
        raise error
    if ":" in text:
        return rows
    values = [value for (value,) in rows]
    return values if "," in text else values[0]


def _parse_number(text: str) -> float:
    """Parse an integer as an int, which keeps large weights exact."""
    return int(text) if text.strip().isdecimal() else float(text)
