"""The command ``partita score``, which calls ``partita.challenge.score``."""

import json
from argparse import Namespace

import partita
from partita._cli.parser import CommandParser
from partita._cli.summary import add_json_argument

NAME = "score"
HELP = "rank solvers by the rules of the 10th DIMACS challenge"


def add_arguments(parser: CommandParser) -> None:
    parser.add_input_file("file", help="CSV or Parquet table of results")
    parser.add_argument(
        "--delimiter",
        metavar="CHARACTER",
        help="field delimiter of a CSV file (default: a comma, or a tab for .tsv)",
    )
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    score_tables = partita.challenge.score(args.file, delimiter=args.delimiter)
    if args.json:
        return json.dumps(score_tables)
    blocks = [_format_score_table(competition, table) for competition, table in score_tables.items()]
    return "\n\n".join(blocks) or "no entries"


def _format_score_table(competition: str, points_by_solver: dict[str, int]) -> str:
    """Format the name of a competition, and a line with the rank, the name and the points of each solver."""
    ranks = partita.challenge.ranks([-points for points in points_by_solver.values()])
    rank_width = len(str(len(points_by_solver)))
    solver_width = max(map(len, points_by_solver))
    points_width = len(str(max(points_by_solver.values())))
    lines = [
        f"  {rank:{rank_width}}  {solver:{solver_width}}  {points:{points_width}}"
        for rank, (solver, points) in zip(ranks, points_by_solver.items(), strict=True)
    ]
    return "\n".join([competition, *lines])
