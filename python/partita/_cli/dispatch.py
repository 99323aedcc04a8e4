"""Parses the command line, runs the selected command, and converts exceptions to exit statuses."""

import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from itertools import takewhile

from partita import __version__
from partita._cli.commands import (
    bound,
    communities,
    convert,
    correlate,
    evaluate,
    mix,
    pairs,
    partition,
    pivot,
    score,
)
from partita._cli.output_paths import check_output_paths
from partita._cli.parser import CommandParser
from partita._io.files import STANDARD_STREAM

# In the order of `partita --help`.
_COMMAND_MODULES = (partition, communities, mix, correlate, bound, pairs, pivot, evaluate, convert, score)

_ERROR_STATUS = 1
_INTERRUPTED_STATUS = 130  # By shell convention, 128 plus the number of SIGINT.
# These are caused by the input or the environment. Any other exception is a bug, and keeps its traceback.
_REPORTED_ERRORS = (OSError, ValueError, TypeError, MemoryError, RuntimeError, ImportError)
_SINGLE_DASH_LONG_OPTION = re.compile(r"-[a-zA-Z][a-zA-Z]")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in ``argv``, or in ``sys.argv``, and return its exit status.

    An error is reported as one line on standard error. A usage error raises ``SystemExit`` with status 2.
    """
    args = _parse_arguments(sys.argv[1:] if argv is None else argv)
    parser: CommandParser = args.command_parser
    try:
        output_files = parser.get_output_files(args)
        check_output_paths(output_files, parser.get_output_directories(args), parser.get_input_files(args))
        report = args.run_command(args)
        # The report must not be mixed with a result that is written to standard output.
        print(report, file=sys.stderr if STANDARD_STREAM in output_files else sys.stdout, flush=True)
    except KeyboardInterrupt:
        print("partita: interrupted", file=sys.stderr)
        return _INTERRUPTED_STATUS
    except _REPORTED_ERRORS as error:
        print(f"partita: error: {_format_error(error)}", file=sys.stderr)
        return _ERROR_STATUS
    return 0


def _parse_arguments(arguments: Sequence[str]) -> Namespace:
    """Parse ``arguments``. An option that would be misparsed or have no effect is a usage error."""
    root_parser = _build_parser(arguments)
    for argument in takewhile(lambda argument: argument != "--", arguments):
        # argparse would parse the METIS option `-objtype=vol` as `-o bjtype=vol`.
        if _SINGLE_DASH_LONG_OPTION.match(argument):
            root_parser.error(
                f"unknown option {argument}: long options start with two dashes, "
                "and a space separates -o from its file"
            )
    args = root_parser.parse_args(arguments)
    if message := args.command_parser.find_usage_error(args):
        root_parser.error(message)
    return args


def _build_parser(arguments: Sequence[str]) -> CommandParser:
    """Build the parser. To save start-up time, only the commands in ``arguments`` get their options."""
    root_parser = CommandParser(prog="partita", description="Parallel graph partitioning and clustering.")
    root_parser.add_argument("--version", action="version", version=f"partita {__version__}")
    subparsers = root_parser.add_subparsers(required=True, metavar="COMMAND", dest="command")
    for module in _COMMAND_MODULES:
        parser = subparsers.add_parser(module.NAME, help=module.HELP)
        parser.set_defaults(command_parser=parser, run_command=module.run_command)
        if module.NAME in arguments:
            module.add_arguments(parser)
    return root_parser


def _format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return " ".join(str(error).splitlines()) or "out of memory"  # A `MemoryError` usually has no message.
