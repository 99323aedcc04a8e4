"""The command ``partita evaluate``, which calls ``partita.evaluate``."""

from argparse import Namespace

import partita
from partita._cli.graph_input import add_graph_arguments, read_graph
from partita._cli.parser import CommandParser
from partita._cli.solver_options import add_absent_argument, add_signed_argument, add_threads_argument
from partita._cli.summary import add_json_argument, format_summary, summarize_graph
from partita._io.labels import read_labels

NAME = "evaluate"
HELP = "compute all quality measures of a label file"


def add_arguments(parser: CommandParser) -> None:
    add_graph_arguments(parser)
    parser.add_input_file(
        "labels", metavar="LABELS", help="file with a label, or a vertex name and a label, on each line"
    )
    parser.add_argument("-k", type=int, help="number of parts, including empty ones")
    add_signed_argument(parser)
    add_absent_argument(parser)
    parser.add_argument(
        "--resolution", type=float, metavar="GAMMA", help="resolution of modularity (default: 1) and of CPM"
    )
    add_threads_argument(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    graph = read_graph(args)
    measures = partita.evaluate(
        graph,
        read_labels(args.labels, graph, args.threads),
        k=args.k,
        signed=args.signed,
        absent=args.absent,
        resolution=args.resolution,
        threads=args.threads,
    )
    return format_summary({**summarize_graph(graph), **measures}, args.json)
