"""The figures of `partita.plot` and of the `--plot` option."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

import partita
from partita import Graph, plot
from partita._cli import main
from support.graphs import make_grid, make_power_law_graph


def make_grid_positions(side):
    return np.indices((side, side)).reshape(2, -1).T


@pytest.mark.parametrize("side", [20, 200])
def test_overview_uses_one_color_per_part_in_all_axes(side):
    result = partita.partition(make_grid(side), 4)
    vertex_axes, quotient_axes, _, size_axes = plot.overview(result, make_grid_positions(side)).axes
    vertex_colors = (
        vertex_axes.images[0].get_array().reshape(-1, 4)
        if vertex_axes.images
        else vertex_axes.collections[-1].get_facecolors()
    )
    assert {*map(tuple, vertex_colors.tolist())} == {bar.get_facecolor() for bar in size_axes.patches}
    assert [bar.get_height() for bar in size_axes.patches] == result.sizes.tolist()
    assert len(quotient_axes.collections[0].get_segments()) == result.quotient().m


def test_positions_are_aligned_by_name():
    result = partita.communities(Graph.from_edges(["b"], ["a"]))
    scatter = plot.vertices(result, {"b": (1, 2), "a": (3, 4)}, ax=Figure().subplots()).collections[-1]
    assert scatter.get_offsets().tolist() == [[3, 4], [1, 2]]


def test_adjacency_matrix_is_ordered_by_group():
    result = partita.communities(np.equal.outer(np.arange(6) % 2, np.arange(6) % 2))
    is_filled = ~plot.adjacency(result, ax=Figure().subplots()).images[0].get_array().mask
    assert np.array_equal(is_filled, np.kron(np.eye(2), np.ones((3, 3))))


@pytest.mark.parametrize(
    "graph",
    [Graph.from_edges([], [], n=1), Graph.from_edges([], [], n=500), make_power_law_graph(3000, 4000)],
)
def test_overview_shows_any_number_of_groups(graph, tmp_path):
    result = partita.communities(graph)
    figure = plot.overview(result)
    quotient_axes, adjacency_axes, size_axes = figure.axes

    # Sizes are drawn as bars for few groups, and as a curve in decreasing order for many.
    drawn_sizes = [bar.get_height() for bar in size_axes.patches] or size_axes.lines[0].get_ydata().tolist()
    assert drawn_sizes == result.sizes.tolist()
    # The other two axes show the same largest groups: as squares on the diagonal, and as markers.
    square_sides = [square.get_width() for square in adjacency_axes.patches]
    assert square_sides == result.sizes[: len(square_sides)].tolist()
    marker_positions = quotient_axes.collections[-1].get_offsets()
    assert 1 <= len(marker_positions) == len(square_sides) <= 100
    assert np.isfinite(marker_positions).all()

    figure.savefig(tmp_path / "a.png")
    pixels = imread(tmp_path / "a.png")[..., :3]
    is_colored = np.ptp(pixels, axis=-1) > 0.02
    assert all(panel.any() for panel in np.array_split(is_colored, len(figure.axes), axis=1))


def test_plot_option_writes_figure_and_reports_invalid_input(tmp_path, capsys):
    partita.write(make_grid(5), tmp_path / "a.graph")
    command = [
        "partition",
        str(tmp_path / "a.graph"),
        "-k",
        "2",
        "--coordinates",
        str(tmp_path / "xy"),
        "--plot",
    ]
    np.savetxt(tmp_path / "xy", make_grid_positions(5))
    assert main([*command, str(tmp_path / "a.svg")]) == 0
    assert "<svg" in (tmp_path / "a.svg").read_text("utf-8")
    np.savetxt(tmp_path / "xy", make_grid_positions(4))
    assert main([*command, str(tmp_path / "a.png")]) == main([*command, str(tmp_path / "a.doc")]) == 1
    assert "xy: positions must have shape (25, 2)" in capsys.readouterr().err
