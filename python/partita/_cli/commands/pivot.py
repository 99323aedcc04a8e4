"""The command ``partita pivot``, which calls ``partita.pivot``."""

from argparse import Namespace

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.result_output import add_result_arguments, check_plot_support, write_result
from partita._cli.solver_options import add_absent_argument, add_seed_argument, add_threads_argument
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result

NAME = "pivot"
HELP = "compute a correlation clustering with the PIVOT algorithm"


def add_arguments(parser: CommandParser) -> None:
    add_absent_argument(parser)
    add_result_arguments(parser)
    add_threads_argument(parser)
    add_seed_argument(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    check_plot_support(args)
    graph = read_graph(args)
    result = partita.pivot(graph, absent=args.absent, seed=args.seed, threads=args.threads)
    write_result(result, args)
    return format_summary(summarize_graph(graph) | summarize_result(result), args.json)
