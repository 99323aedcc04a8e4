"""The command ``partita communities``, which calls ``partita.communities``."""

from argparse import Namespace
from typing import get_args

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.result_output import add_result_arguments, check_plot_support, write_result
from partita._cli.solver_options import add_search_arguments, get_search_options, solve_interruptibly
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result
from partita._cluster.communities import CommunityObjective
from partita._io.labels import read_integer_labels, read_labels

NAME = "communities"
HELP = "detect communities by modularity or the constant Potts model (CPM)"


def add_arguments(parser: CommandParser) -> None:
    parser.add_argument(
        "--objective",
        choices=get_args(CommunityObjective),
        default="modularity",
        help="quantity to maximize (default: %(default)s)",
    )
    parser.add_argument(
        "--resolution",
        type=float,
        metavar="GAMMA",
        help="a higher resolution gives more communities (default for modularity: 1)",
    )
    parser.add_argument(
        "--count", type=int, metavar="N", help="search for the resolution that gives this many communities"
    )
    parser.add_argument("--max-size", type=int, metavar="N", help="maximum number of vertices in a community")
    parser.add_input_file("--initial", metavar="LABELS", help="label file of the initial communities")
    parser.add_input_file(
        "--fixed", metavar="LABELS", help="label file of fixed community numbers, with -1 for a free vertex"
    )
    add_result_arguments(parser)
    add_search_arguments(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    check_plot_support(args)
    graph = read_graph(args)
    result, interruption = solve_interruptibly(
        partita.communities,
        graph,
        resolution=args.resolution,
        objective=args.objective,
        count=args.count,
        max_size=args.max_size,
        initial=read_labels(args.initial, graph, args.threads) if args.initial else None,
        fixed=read_integer_labels(args.fixed, graph, args.threads) if args.fixed else None,
        **get_search_options(args),
    )
    write_result(result, args)
    return format_summary(summarize_graph(graph) | summarize_result(result) | interruption, args.json)
