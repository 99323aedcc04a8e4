"""The arguments that several solver commands share, and the handling of Ctrl-C during a search."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any, TypeVar, get_args

from partita._cli.parser import CommandParser
from partita._cli.summary import Summary
from partita._common.options import Preset
from partita._graph.result import Result

ResultT = TypeVar("ResultT", bound=Result)


def add_threads_argument(parser: CommandParser) -> None:
    parser.add_argument(
        "--threads",
        type=int,
        metavar="N",
        help="maximum number of threads, which does not affect the result (default: all cores)",
    )


def add_seed_argument(parser: CommandParser) -> None:
    parser.add_argument("--seed", type=int, default=0, help="random seed (default: %(default)s)")


def add_budget_arguments(parser: CommandParser) -> None:
    """Add the arguments of ``get_budget_options``."""
    add_threads_argument(parser)
    add_seed_argument(parser)
    parser.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="keep improving for this long; Ctrl-C keeps the best result so far",
    )
    parser.add_argument(
        "--work", type=int, metavar="STEPS", help="reproduce a time-limited run that reported this work"
    )


def get_budget_options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments of a solver that can search, but has no presets."""
    return dict(
        time_limit=args.time_limit,
        work=args.work,
        seed=args.seed,
        threads=args.threads,
        progress=sys.stderr.isatty(),
    )


def add_search_arguments(parser: CommandParser) -> None:
    """Add the arguments of ``get_search_options``."""
    add_budget_arguments(parser)
    parser.add_argument(
        "--preset", choices=get_args(Preset), default="default", help="trade-off between time and quality"
    )


def get_search_options(args: Namespace) -> dict[str, Any]:
    """Return the keyword arguments that all solvers with presets take."""
    return dict(get_budget_options(args), preset=args.preset)


def add_absent_argument(parser: CommandParser) -> None:
    parser.add_argument(
        "--absent", type=float, metavar="COST", help="cost of joining a pair that the input does not list"
    )


def add_signed_argument(parser: CommandParser) -> None:
    parser.add_argument("--signed", action="store_true", help="allow negative edge weights")


def solve_interruptibly(
    solver: Callable[..., ResultT], /, *arguments: Any, **options: Any
) -> tuple[ResultT, Summary]:
    """Call ``solver``, and return its result and the entries to append to the summary.

    If Ctrl-C ends a search that has a result, that result is returned with the entry ``interrupted``.
    """
    try:
        return solver(*arguments, **options), {}
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "result"):
            raise
        return interrupt.result, {"interrupted": True}
