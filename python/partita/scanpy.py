"""A replacement for ``scanpy.tl.leiden``. It takes an AnnData object, and does not import scanpy."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from partita._cluster.communities import communities
from partita._common.optional_dependencies import import_optional_dependency
from partita._common.options import Preset
from partita._common.validation import check_integer
from partita._graph.graph import Graph

__all__ = ["leiden"]

# One run of a preset counts as this many of scanpy's iterations.
_ITERATIONS_PER_RUN = 2


def leiden(
    adata: Any,
    resolution: float = 1,
    *,
    restrict_to: tuple[str, Sequence[str]] | None = None,
    random_state: Any = 0,
    rng: Any = None,
    key_added: str = "leiden",
    adjacency: Any = None,
    directed: bool | None = None,
    use_weights: bool = True,
    n_iterations: int = -1,
    neighbors_key: str | None = None,
    obsp: str | None = None,
    copy: bool = False,
    flavor: str | None = None,
    preset: Preset = "default",
    threads: int | None = None,
) -> Any:
    """Cluster cells by modularity, reading and writing the same fields as ``scanpy.tl.leiden``.

    All parameters other than ``preset`` and ``threads`` are scanpy's.

    Parameters
    ----------
    adata : AnnData
        The annotated data matrix, usually after ``scanpy.pp.neighbors``.
    resolution : float, default 1
        A higher resolution gives more and smaller clusters.
    restrict_to : tuple of (str, sequence of str), optional
        A categorical column of ``adata.obs`` and some of its categories. Only the cells in those categories
        are clustered, and the other cells keep their category as their label.
    random_state : int or random generator, default 0
        The seed, or anything that ``numpy.random.default_rng`` accepts, from which a seed is drawn.
    rng : int or random generator, optional
        An alternative name for ``random_state``.
    key_added : str, default "leiden"
        The key of the labels in ``adata.obs``, and of the parameters and the modularity in ``adata.uns``.
        With ``restrict_to``, "leiden" becomes "leiden_R".
    adjacency : sparse matrix, optional
        The adjacency matrix of the cells. By default the connectivities of the neighbor graph are used.
    directed : bool, optional
        True is not supported, because the two directions of the graph are averaged.
    use_weights : bool, default True
        Whether to use the edge weights.
    n_iterations : int, default -1
        The number of multilevel cycles. 1 selects the fast preset. 2 and any negative value are one run of
        ``preset``, and each further two add a run that starts from the previous result.
    neighbors_key : str, optional
        The entry of ``adata.uns`` that names the connectivities. The default is "neighbors".
    obsp : str, optional
        The key of the adjacency matrix in ``adata.obsp``.
    copy : bool, default False
        Whether to return a modified copy instead of modifying ``adata``.
    flavor : {"igraph", "leidenalg"}, optional
        Has no effect: both of scanpy's flavors maximize the same modularity, and select the same solver here.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.

    Returns
    -------
    AnnData or None
        The copy of ``adata`` with the new fields if ``copy`` is True, and otherwise None.

    Raises
    ------
    ValueError
        If ``directed`` is True, the graph or a category does not exist, or alternative parameters are
        combined, such as two of ``adjacency``, ``obsp`` and ``neighbors_key``.
    """
    if directed:
        raise ValueError("directed=True is not supported: the two directions of the graph are averaged")
    if not (isinstance(key_added, str) and key_added):
        raise TypeError(f"key_added must be the name of the new column, not {key_added!r}")
    if flavor not in (None, "igraph", "leidenalg"):
        raise ValueError(f'flavor must be "igraph", "leidenalg" or None, not {flavor!r}')
    preset, run_count = _plan_runs(n_iterations, preset)
    if rng is not None and not (isinstance(random_state, int) and random_state == 0):
        raise ValueError("give rng or random_state, not both")
    if sum(argument is not None for argument in (adjacency, obsp, neighbors_key)) > 1:
        raise ValueError("give only one of adjacency, obsp and neighbors_key")

    adata = adata.copy() if copy else adata
    if adjacency is None:
        adjacency = _get_connectivities(adata, obsp, neighbors_key)
    if restrict_to is not None:
        is_selected = _select_cells(adata, *restrict_to)
        adjacency = adjacency[is_selected][:, is_selected]
    graph = Graph(adjacency, weight=bool(use_weights), symmetrize="mean", threads=threads)
    seed = _draw_seed(random_state if rng is None else rng)
    result = communities(graph, resolution, preset=preset, seed=seed, threads=threads)
    for run in range(1, run_count):
        result = communities(
            graph, resolution, initial=result, preset=preset, seed=seed ^ run, threads=threads
        )

    pandas = import_optional_dependency("pandas", "pandas")
    labels = pandas.Categorical.from_codes(result.labels, list(map(str, range(result.count))))
    if restrict_to is not None:
        column, categories = restrict_to
        key_added = "leiden_R" if key_added == "leiden" else key_added
        label_names = adata.obs[column].to_numpy().astype(str).astype(object)
        prefix = "-".join(categories)
        label_names[is_selected] = [f"{prefix},{label}" for label in labels]
        labels = pandas.Categorical(label_names, sorted(set(label_names), key=_make_natural_sort_key))
    adata.obs[key_added] = labels
    adata.uns[key_added] = {
        "params": {"resolution": resolution, "random_state": seed, "n_iterations": n_iterations},
        "modularity": result.value,
    }
    return adata if copy else None


def _plan_runs(n_iterations: int, preset: Preset) -> tuple[Preset, int]:
    """Return the preset and the number of its runs that correspond to ``n_iterations``."""
    n_iterations = check_integer("n_iterations", n_iterations, -(2**63))
    if n_iterations == 0:
        raise ValueError("n_iterations must be positive, or negative for one run of preset, not 0")
    if n_iterations == 1 and preset == "strong":
        raise ValueError('n_iterations=1 is the fast preset; give it or preset="strong", not both')
    if n_iterations == 1 and preset == "default":
        return "fast", 1
    return preset, max(1, math.ceil(n_iterations / _ITERATIONS_PER_RUN))


def _draw_seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer):
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**63))


def _get_connectivities(adata: Any, obsp: str | None, neighbors_key: str | None) -> Any:
    if neighbors_key and neighbors_key not in adata.uns:
        raise ValueError(f"neighbors_key is {neighbors_key!r}, but adata.uns has no such entry")
    neighbor_settings = adata.uns.get(neighbors_key or "neighbors", {})
    key = obsp or neighbor_settings.get("connectivities_key", "connectivities")
    if key not in adata.obsp:
        raise ValueError(f"adata.obsp has no {key!r}; run scanpy.pp.neighbors first")
    return adata.obsp[key]


def _select_cells(adata: Any, column: str, categories: Sequence[str]) -> Any:
    """Return the mask of the cells whose value in ``adata.obs[column]`` is one of ``categories``."""
    for category in categories:
        if category not in adata.obs[column].cat.categories:
            raise ValueError(f"restrict_to has {category!r}, which is not a category of {column!r}")
    return adata.obs[column].isin(categories).to_numpy()


def _make_natural_sort_key(name: str) -> list[int | str]:
    """Return a key that compares runs of digits as numbers, so that "a,2" precedes "a,10"."""
    # `re.split` puts the captured digits at the odd indices.
    return [int(token) if index % 2 else token for index, token in enumerate(re.split(r"(\d+)", name))]
