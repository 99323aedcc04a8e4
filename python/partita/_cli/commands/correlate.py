"""The command ``partita correlate``, which calls ``partita.correlation_clustering``."""

from argparse import Namespace
from pathlib import Path

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.result_output import add_result_arguments, check_plot_support, write_result
from partita._cli.solver_options import (
    add_absent_argument,
    add_search_arguments,
    add_signed_argument,
    get_search_options,
    solve_interruptibly,
)
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result
from partita._common.arrays import Array
from partita._graph.graph import Graph
from partita._io.labels import read_labels, read_vertex_pairs

NAME = "correlate"
HELP = "compute a correlation clustering by local search, or exactly"


def add_arguments(parser: CommandParser) -> None:
    add_signed_argument(parser)
    add_absent_argument(parser)
    parser.add_input_file("--must-link", metavar="PAIRS", help="edge list of pairs that must share a cluster")
    parser.add_input_file(
        "--cannot-link", metavar="PAIRS", help="edge list of pairs that must not share a cluster"
    )
    parser.add_input_file("--initial", metavar="LABELS", help="label file of the initial clusters")
    parser.add_argument("--bound", action="store_true", help="also report a lower bound and the gap to it")
    parser.add_argument("--exact", action="store_true", help="solve to proven optimality (requires highspy)")
    add_result_arguments(parser)
    add_search_arguments(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    check_plot_support(args)
    graph = read_graph(args)
    result, interruption = solve_interruptibly(
        partita.correlation_clustering,
        graph,
        signed=args.signed,
        absent=args.absent,
        must_link=_read_links(args.must_link, graph) if args.must_link else None,
        cannot_link=_read_links(args.cannot_link, graph) if args.cannot_link else None,
        initial=read_labels(args.initial, graph, args.threads) if args.initial else None,
        exact=args.exact,
        **get_search_options(args),
    )
    write_result(result, args)
    summary = summarize_graph(graph) | summarize_result(result)
    if args.bound or args.exact:
        summary |= result.bound_summary()
    return format_summary(summary | interruption, args.json)


def _read_links(path: Path, graph: Graph) -> Array:
    try:
        return read_vertex_pairs(path, graph)
    except ValueError as error:
        # The reader's hints name flags in parentheses, and those flags do not apply to this file.
        if "(--" not in str(error):
            raise
        raise ValueError(
            f"{error}; those options apply only to the graph file, "
            "so reduce this file to two columns with the header names source and target"
        ) from None
