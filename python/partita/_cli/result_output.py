"""The label file and the plot, which every command that labels the vertices of a graph can write."""

import io
from argparse import Namespace
from pathlib import Path

import numpy as np

import partita
from partita._cli.parser import CommandParser
from partita._common.optional_dependencies import import_optional_dependency
from partita._graph.result import Result
from partita._io.files import prefix_errors_with_path, write_atomically
from partita._io.labels import write_labels


def add_result_arguments(parser: CommandParser) -> None:
    """Add the arguments of ``write_result``, which also needs ``add_threads_argument``."""
    parser.add_output_file("-o", "--output", help="write the labels to this file")
    plot = parser.add_output_file("--plot", help="plot the result to a PNG, SVG or PDF file")
    coordinates = parser.add_input_file(
        "--coordinates", help="vertex positions for --plot, with x and y on one line for each vertex"
    )
    parser.add_dependency(coordinates, requires=plot)


def check_plot_support(args: Namespace) -> None:
    """Raise an error if the requested plot cannot be written. Call this before reading the graph."""
    if args.plot:
        import_optional_dependency("matplotlib", "matplotlib")
        if args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise ValueError(f"{args.plot}: the file name for --plot must end in .png, .svg or .pdf")


def write_result(result: Result, args: Namespace) -> None:
    if args.output:
        write_labels(args.output, result.graph, result.labels, args.threads)
    if args.plot:
        _write_plot(result, args.plot, args.coordinates)


def _write_plot(result: Result, plot_path: Path, coordinates_path: Path | None) -> None:
    with prefix_errors_with_path(coordinates_path or plot_path):
        positions = np.loadtxt(coordinates_path, ndmin=2) if coordinates_path else None
        figure = partita.plot.overview(result, positions)
    figure.savefig(image := io.BytesIO(), format=plot_path.suffix.removeprefix(".").lower())
    write_atomically(plot_path, image.getvalue())
