"""Plots of a solver's result, drawn with matplotlib, which is imported on first use.

A group is a part or a cluster. It has the same color in all plots.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from partita._common.arrays import Array
from partita._common.optional_dependencies import import_optional_dependency
from partita._graph.alignment import align_to_vertices
from partita._graph.quotient import build_quotient
from partita._graph.result import Result

__all__ = ["adjacency", "overview", "quotient", "sizes", "vertices"]

# These limits keep the drawing time and the size of a vector file bounded.
_MAX_VERTEX_MARKERS = 20_000  # More vertices are rasterized.
_MAX_EDGE_LINES = 20_000  # More edges are not drawn.
_MAX_VERTEX_IMAGE_SIDE = 600
_MAX_ADJACENCY_IMAGE_SIDE = 300
_MAX_DRAWN_GROUPS = 100
_MAX_POSITIONED_GROUPS = 2000  # This replaces `_MAX_DRAWN_GROUPS` where no layout has to be computed.
_MAX_LABELED_GROUPS = 32

# The resolution of a rasterized plot leaves about this many vertices in a pixel, so few pixels are empty.
_VERTICES_PER_PIXEL = 5
_EMPTY_PIXEL = -1
# If not all groups are drawn, those with at most 1/100 of the size of the largest are omitted too.
_NEGLIGIBLE_SIZE_DIVISOR = 100
# Group sizes are plotted on logarithmic axes if the largest exceeds this multiple of the smallest.
_MAX_LINEAR_SIZE_RATIO = 10
# Hues that advance by this fraction of the color circle stay well separated for consecutive groups.
_GOLDEN_RATIO_CONJUGATE = 0.618034
_LAYOUT_ITERATIONS = 200
_PANEL_INCHES = 4


def vertices(result: Result, positions: Any, *, ax: Any = None) -> Any:
    """Plot the vertices at their positions, colored by group.

    Edges are drawn if there are at most 20,000. More than 20,000 vertices are drawn as an image.

    Parameters
    ----------
    result : result
        The result of any solver, such as a ``Partition`` or ``Communities``.
    positions : array_like or mapping
        The coordinates of the vertices: an array of shape (n, 2), or input by vertex name such as a NetworkX
        layout. Further coordinates are ignored.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new pyplot figure is created.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If ``positions`` does not have two finite coordinates for each vertex.
    """
    points = _align_positions(result, positions)
    vertex_count = result.graph.n
    ax = _prepare_axes(ax, f"{vertex_count:,} vertices in {np.count_nonzero(result.sizes):,} groups")
    if vertex_count <= _MAX_VERTEX_MARKERS:
        if result.graph.m <= _MAX_EDGE_LINES:
            _draw_segments(ax, *_gather_at_arcs(result, points), line_widths=0.4)
        marker_area = min(60, 40_000 / max(vertex_count, 1))
        ax.scatter(*points.T, c=_compute_colors(result.labels), s=marker_area, linewidths=0)
    else:
        _draw_vertex_image(ax, points, result.labels)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def adjacency(result: Result, *, ax: Any = None) -> Any:
    """Plot the adjacency matrix with the vertices ordered by group. A darker cell holds more edges.

    Parameters
    ----------
    result : result
        The result of any solver, such as a ``Partition`` or ``Communities``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new pyplot figure is created.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = _prepare_axes(ax, "Adjacency by group")
    vertex_count = max(result.graph.n, 1)
    side = min(vertex_count, _MAX_ADJACENCY_IMAGE_SIDE)
    sorted_indices = np.argsort(np.argsort(result.labels, kind="stable"))
    rows, columns = _gather_at_arcs(result, (sorted_indices * side // vertex_count).astype(np.int32))
    shades = np.log1p(np.bincount(rows * side + columns, minlength=side**2)).reshape(side, side)
    max_shade = shades.max() or 1
    ax.imshow(
        np.ma.masked_equal(shades, 0),
        "Greys",
        vmin=-0.3 * max_shade,  # The negative minimum keeps a cell with one edge visibly gray.
        vmax=max_shade,
        extent=(0, vertex_count, vertex_count, 0),
    )
    offsets = np.cumsum(result.sizes) - result.sizes
    groups = _select_largest_groups(result, _MAX_DRAWN_GROUPS)
    patches = _import_matplotlib("patches")
    for offset, size, color in zip(
        offsets[groups], result.sizes[groups], _compute_colors(groups), strict=True
    ):
        ax.add_patch(
            patches.Rectangle((offset, offset), size, size, facecolor=(*color, 0.2), edgecolor=color)
        )
    ax.locator_params(nbins=4, integer=True)
    ax.set(xlabel="vertices", ylabel="vertices")
    return ax


def quotient(result: Result, positions: Any = None, *, ax: Any = None) -> Any:
    """Plot the quotient graph of the largest groups: up to 100, or up to 2,000 with ``positions``.

    The area of a disk grows with the size of its group, and the width of a line with the number of edges
    between its two groups.

    Parameters
    ----------
    result : result
        The result of any solver, such as a ``Partition`` or ``Communities``.
    positions : array_like or mapping, optional
        The coordinates of the vertices, as in ``vertices``. Each group is drawn at the centroid of its
        vertices. By default a layout is computed in which groups with many edges between them are close.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new pyplot figure is created.

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    ValueError
        If ``positions`` does not have two finite coordinates for each vertex.
    """
    groups = _select_largest_groups(
        result, _MAX_DRAWN_GROUPS if positions is None else _MAX_POSITIONED_GROUPS
    )
    group_count, group_sizes = len(groups), result.sizes[groups]
    has_all_groups = group_count == np.count_nonzero(result.sizes)
    ax = _prepare_axes(
        ax, "Quotient graph" if has_all_groups else f"Quotient graph of the {group_count} largest groups"
    )
    edge_counts = _count_edges_between_groups(result, groups)
    if positions is None:
        centers = _compute_layout(edge_counts)
    else:
        points = _align_positions(result, positions)
        coordinate_sums = [np.bincount(result.labels, coordinates)[groups] for coordinates in points.T]
        centers = np.column_stack(coordinate_sums) / group_sizes[:, None]

    # Lines and disks shrink as the number of groups grows.
    line_width_range = min(4, 40 / max(group_count, 1) ** 0.5)
    disk_area_range = min(600, 9000 / max(group_count, 1))
    sources, targets = np.nonzero(np.triu(edge_counts))
    line_widths = 0.3 + line_width_range * edge_counts[sources, targets] / edge_counts.max(initial=1)
    _draw_segments(ax, centers[sources], centers[targets], line_widths)
    disk_areas = 10 + disk_area_range * group_sizes / result.sizes.max(initial=1)
    ax.scatter(*centers.T, s=disk_areas, c=_compute_colors(groups), edgecolors="white", linewidths=0.5)
    if group_count <= _MAX_LABELED_GROUPS:
        for group, center in zip(groups, centers, strict=True):
            ax.text(*center, str(group), ha="center", va="center", fontsize=8)
    ax.margins(0.1)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def sizes(result: Result, *, ax: Any = None) -> Any:
    """Plot the number of vertices in each group: as bars, or for over 100 groups as a decreasing curve.

    Parameters
    ----------
    result : result
        The result of any solver, such as a ``Partition`` or ``Communities``.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default a new pyplot figure is created.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax = _prepare_axes(ax, "Group sizes")
    groups = np.arange(len(result.sizes))
    if len(groups) <= _MAX_DRAWN_GROUPS:
        ax.bar(groups, result.sizes, color=_compute_colors(groups))
        ax.locator_params(integer=True)
        ax.set(xlabel="group", ylabel="vertices")
    else:
        decreasing_sizes = np.sort(result.sizes[result.sizes > 0])[::-1]
        max_size, min_size = decreasing_sizes[0], decreasing_sizes[-1]
        draw_curve = ax.loglog if max_size > _MAX_LINEAR_SIZE_RATIO * min_size else ax.plot
        draw_curve(np.arange(len(decreasing_sizes)) + 1, decreasing_sizes, drawstyle="steps-post")
        ax.set_ylim(bottom=min_size / 2)
        ax.set(xlabel="rank of the group", ylabel="vertices")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def overview(result: Result, positions: Any = None) -> Any:
    """Create a figure with the plots ``vertices``, ``quotient``, ``adjacency`` and ``sizes`` side by side.

    Parameters
    ----------
    result : result
        The result of any solver, such as a ``Partition`` or ``Communities``.
    positions : array_like or mapping, optional
        The coordinates of the vertices, as in ``vertices``. Without them, that plot is omitted.

    Returns
    -------
    matplotlib.figure.Figure
        A figure that pyplot does not manage. Its method ``savefig`` writes it to a file.

    Raises
    ------
    ValueError
        If ``positions`` does not have two finite coordinates for each vertex.
    """
    panel_count = 3 if positions is None else 4
    figure_size = _PANEL_INCHES * panel_count, _PANEL_INCHES
    figure = _import_matplotlib("figure").Figure(figure_size, layout="constrained")
    panels = iter(figure.subplots(1, panel_count))
    if positions is not None:
        vertices(result, positions, ax=next(panels))
    quotient(result, positions, ax=next(panels))
    adjacency(result, ax=next(panels))
    sizes(result, ax=next(panels))
    return figure


def _import_matplotlib(submodule: str) -> Any:
    return import_optional_dependency(f"matplotlib.{submodule}", "matplotlib")


def _prepare_axes(ax: Any, title: str) -> Any:
    if ax is None:
        _, ax = _import_matplotlib("pyplot").subplots(layout="constrained")
    ax.set_title(title)
    return ax


def _compute_colors(groups: Array) -> Array:
    """Return an RGB color for each group number. Saturation and brightness cycle to separate similar hues."""
    hue = (0.58 + groups * _GOLDEN_RATIO_CONJUGATE) % 1
    saturation = 0.35 + 0.13 * (groups % 3)
    brightness = 0.96 - 0.14 * (groups // 3 % 2)
    colors: Array = _import_matplotlib("colors").hsv_to_rgb(np.stack([hue, saturation, brightness], axis=-1))
    return colors


def _align_positions(result: Result, positions: Any) -> Array:
    """Return the validated ``positions`` as an array of shape (n, 2) in vertex order."""
    if isinstance(positions, Mapping):  # A layout of a larger graph may have additional vertices.
        positions = {name: positions[name] for name in result.to_dict() if name in positions}
    points: Array = np.asarray(align_to_vertices("positions", positions, result.graph), float)
    if points.ndim != 2 or points.shape[0] != result.graph.n or points.shape[1] < 2:
        raise ValueError(f"positions must have shape ({result.graph.n}, 2), not {points.shape}")
    if not (is_finite := np.isfinite(points).all(axis=1)).all():
        vertex = is_finite.argmin()
        raise ValueError(f"positions has {points[vertex].tolist()} for vertex {vertex}, which is not finite")
    return points[:, :2]


def _gather_at_arcs(result: Result, vertex_values: Array) -> tuple[Array, Array]:
    """Return the values at the source and at the target of each arc."""
    indptr, indices, _ = result.graph._get_csr_arrays()
    return np.repeat(vertex_values, np.diff(indptr), axis=0), vertex_values[indices]


def _draw_segments(ax: Any, start_points: Array, end_points: Array, line_widths: float | Array) -> None:
    segments = np.stack([start_points, end_points], axis=1)
    collections = _import_matplotlib("collections")
    ax.add_collection(collections.LineCollection(segments, colors="0.7", linewidths=line_widths, zorder=0))


def _draw_vertex_image(ax: Any, points: Array, labels: Array) -> None:
    """Draw an image in which each pixel has the color of one of its vertices."""
    side = min(_MAX_VERTEX_IMAGE_SIDE, int((len(points) / _VERTICES_PER_PIXEL) ** 0.5))
    pixel_size = (np.ptp(points, axis=0).max() or 1) / side
    left, bottom = origin = points.min(axis=0)
    columns, rows = ((points - origin) / pixel_size).astype(int).clip(0, side - 1).T
    height, width = rows.max() + 1, columns.max() + 1
    pixel_labels = np.full((height, width), _EMPTY_PIXEL)
    pixel_labels[rows, columns] = labels
    # An empty pixel to the left of an occupied one copies its left neighbor, which closes one-pixel gaps.
    is_gap = (pixel_labels[:, 1:-1] == _EMPTY_PIXEL) & (pixel_labels[:, 2:] != _EMPTY_PIXEL)
    pixel_labels[:, 1:-1][is_gap] = pixel_labels[:, :-2][is_gap]
    image = np.dstack([_compute_colors(pixel_labels), pixel_labels != _EMPTY_PIXEL])
    extent = left, left + pixel_size * width, bottom, bottom + pixel_size * height
    ax.imshow(image, origin="lower", extent=extent, interpolation="nearest")


def _select_largest_groups(result: Result, max_count: int) -> Array:
    """Return at most ``max_count`` nonempty groups, by decreasing size."""
    groups: Array = np.argsort(-result.sizes, kind="stable")[:max_count]
    negligible_size = result.sizes.max() // _NEGLIGIBLE_SIZE_DIVISOR if len(result.sizes) > max_count else 0
    return groups[result.sizes[groups] > negligible_size]


def _count_edges_between_groups(result: Result, groups: Array) -> Array:
    """Return the dense adjacency matrix of the quotient graph of ``groups``, with edge counts as weights."""
    group_count = len(groups)
    # All other groups share one additional vertex of the quotient graph, which is dropped.
    quotient_vertices = np.full(len(result.sizes), group_count, np.int32)
    quotient_vertices[groups] = np.arange(group_count)
    labels = quotient_vertices[result.labels]
    quotient_graph = build_quotient(result.graph, labels, group_count + 1, count_edges=True)
    edge_counts: Array = quotient_graph.to_scipy().toarray()
    return edge_counts[:group_count, :group_count]


def _compute_layout(edge_counts: Array) -> Array:
    """Return 2D coordinates by stress majorization, starting from classical multidimensional scaling.

    The length of a quotient edge with count c is 1 + ln(max count / c) / 2. The target distance of two
    groups is the length of their shortest path, or the largest such length if they have no path.
    """
    from scipy.sparse.csgraph import shortest_path

    group_count = len(edge_counts)
    if group_count < 2:
        return np.zeros((group_count, 2))
    edge_lengths = 1 + np.log(edge_counts.max(initial=1) / edge_counts.clip(1)) / 2
    distances = shortest_path(np.where(edge_counts > 0, edge_lengths, 0))
    distances[np.isinf(distances)] = max(1.0, distances[np.isfinite(distances)].max())

    centered_squares = distances**2 - (distances**2).mean(axis=0)
    gram_matrix = -(centered_squares - centered_squares.mean(axis=1, keepdims=True)) / 2
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
    # The noise separates groups with equal coordinates, which majorization could not move apart.
    noise = np.random.default_rng(0).normal(0, 0.01, (group_count, 2))
    points: Array = eigenvectors[:, -2:] * np.abs(eigenvalues[-2:]) ** 0.5 + noise
    for _ in range(_LAYOUT_ITERATIONS):
        differences = points[:, None] - points
        scale_factors = distances / np.linalg.norm(differences, axis=2).clip(1e-9)
        points = (differences * scale_factors[..., None]).mean(axis=1)
    return points
