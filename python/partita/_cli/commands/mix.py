"""The command ``partita mix``, which calls ``partita.mix_clustering``."""

from argparse import Namespace

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.result_output import add_result_arguments, check_plot_support, write_result
from partita._cli.solver_options import add_search_arguments, get_search_options, solve_interruptibly
from partita._cli.summary import add_json_argument, format_summary, summarize_graph, summarize_result

NAME = "mix"
HELP = "compute a clustering for the mix objective of the 10th DIMACS challenge"


def add_arguments(parser: CommandParser) -> None:
    add_result_arguments(parser)
    add_search_arguments(parser)
    add_graph_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    check_plot_support(args)
    graph = read_graph(args)
    result, interruption = solve_interruptibly(partita.mix_clustering, graph, **get_search_options(args))
    write_result(result, args)
    return format_summary(summarize_graph(graph) | summarize_result(result) | interruption, args.json)
