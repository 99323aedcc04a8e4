"""The command ``partita convert``, which calls ``partita.read`` and ``partita.write``."""

from argparse import Namespace

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.solver_options import add_threads_argument
from partita._cli.summary import add_json_argument, format_summary, summarize_graph

NAME = "convert"
HELP = "convert a graph file to another format"


def add_arguments(parser: CommandParser) -> None:
    add_graph_arguments(parser)
    parser.add_output_file("output", metavar="OUTPUT", help="output file; - for standard output")
    parser.add_argument(
        "--to", metavar="FORMAT", help="output format, like --format (default: inferred from the file name)"
    )
    parser.add_argument("--lossy", action="store_true", help="omit data that the output format cannot store")
    add_threads_argument(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    graph = read_graph(args)
    partita.write(graph, args.output, format=args.to, lossy=args.lossy)
    return format_summary(summarize_graph(graph), args.json)
