"""The command ``partita pairs``, which combines ``partita.cluster_pairs`` and ``partita.overruled_pairs``."""

from argparse import Namespace
from typing import get_args

from partita._cli.parser import CommandParser
from partita._cli.solver_options import (
    add_absent_argument,
    add_search_arguments,
    get_search_options,
    solve_interruptibly,
)
from partita._cli.summary import Summary, add_json_argument, format_summary, summarize_result
from partita._common.options import ScoreScale, SearchOptions

NAME = "pairs"
HELP = "cluster records from a table of scored pairs"


def add_arguments(parser: CommandParser) -> None:
    parser.add_input_file("file", help="CSV or Parquet table of scored pairs")
    parser.add_argument(
        "--left",
        action="append",
        metavar="COLUMN",
        help="id column of the first record of a pair; repeat it for a composite id (default: as in Splink)",
    )
    parser.add_argument(
        "--right", action="append", metavar="COLUMN", help="id column of the second record, like --left"
    )
    parser.add_argument("--score", metavar="COLUMN", help="score column (default: match_probability)")
    parser.add_argument(
        "--scale", choices=get_args(ScoreScale), help="whether the scores are probabilities or raw weights"
    )
    parser.add_argument(
        "--threshold",
        type=float,
        metavar="SCORE",
        help="minimum score of a match (default: 0.5 for probabilities, 0 for weights)",
    )
    add_absent_argument(parser)
    parser.add_input_file("--records", help="table of all records, including those that are in no pair")
    parser.add_argument(
        "--id",
        action="append",
        metavar="COLUMN",
        help="id column of --records and of the output, like --left",
    )
    parser.add_argument(
        "--one-per-source", metavar="COLUMN", help="column whose values must be distinct within each cluster"
    )
    parser.add_output_file("-o", "--output", help="write the records and their clusters to this file")
    parser.add_output_file("--overruled", help="write the pairs that the clusters contradict to this file")
    parser.add_argument(
        "--delimiter",
        metavar="CHARACTER",
        help="field delimiter of the CSV files (default: a comma, or a tab for .tsv)",
    )
    add_search_arguments(parser)
    add_json_argument(parser)


def run_command(args: Namespace) -> str:
    from partita._io.table_files import check_delimiter_applies, read_table, write_table
    from partita._linkage.problem import LinkageProblem

    check_delimiter_applies(args.delimiter, [args.file, args.records, args.output, args.overruled])
    table = read_table(args.file, args.delimiter)
    problem = LinkageProblem(
        table,
        left=args.left,
        right=args.right,
        score=args.score,
        threshold=args.threshold,
        scale=args.scale,
        records=read_table(args.records, args.delimiter) if args.records else None,
        id=args.id,
        strip_whitespace=True,
    )
    search = SearchOptions(**get_search_options(args))
    result, interruption = solve_interruptibly(problem.solve, args.absent, args.one_per_source, search)
    overruled_pairs = problem.find_overruled_pairs(result.labels)
    if args.output:
        write_table(args.output, problem.build_cluster_table(result.labels), args.delimiter)
    if args.overruled:
        write_table(args.overruled, overruled_pairs, args.delimiter)
    counts: Summary = {"records": result.graph.n, "pairs": len(table), "overruled": len(overruled_pairs)}
    return format_summary(counts | summarize_result(result) | interruption, args.json)
