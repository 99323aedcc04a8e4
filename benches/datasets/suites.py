"""The names of the benchmark graphs, grouped into suites. Real graphs are files under PARTITA_DATA."""

import os
from functools import partial
from pathlib import Path

from benches.datasets import generators

CACHE_DIRECTORY = Path(__file__).parents[2] / ".cache" / "bench"

GENERATORS = {
    "delaunay2d": partial(generators.generate_delaunay, n=1_000_000, dimensions=2),
    "delaunay2d-shuffled": partial(generators.generate_delaunay, n=500_000, dimensions=2, shuffled=True),
    "delaunay3d": partial(generators.generate_delaunay, n=250_000, dimensions=3),
    "geometric": partial(generators.generate_geometric, n=500_000),
    "grid3d": partial(generators.generate_grid, side=80),
    "rmat": partial(generators.generate_rmat, scale=18, edges_per_vertex=12),
    "blocks": partial(generators.generate_block_model, n=400_000, edge_count=4_000_000),
    "knn": partial(generators.generate_nearest_neighbors, n=200_000),
    "cliques": partial(generators.generate_noisy_cliques, n=1_000_000),
    "matches": partial(generators.generate_match_scores, n=1_000_000, pair_count=5_300_000),
    "random": partial(generators.generate_uniform, n=1_000_000, edge_count=10_000_000),
    "random-weighted": partial(
        generators.generate_uniform, n=1_000_000, edge_count=10_000_000, weighted=True
    ),
    "voxels": partial(generators.generate_voxel_affinities, side=64),
}

DATA_DIRECTORY = Path(os.environ.get("PARTITA_DATA", CACHE_DIRECTORY))
UNSIGNED_SUBDIRECTORIES = ("walshaw", "dimacs10", "snap", "pace2021")
SIGNED_SUBDIRECTORIES = ("signed", "multicut", "cplib")


def _find_graph_names(subdirectory, prefix=""):
    return sorted(path.name.partition(".")[0] for path in (DATA_DIRECTORY / subdirectory).glob(f"{prefix}*"))


SUITES = {
    "large meshes": ["wave", "delaunay2d", "delaunay2d-shuffled", "delaunay3d", "geometric", "grid3d"],
    "large networks": [
        "soc-Slashdot0902",
        "musae_git_edges",
        "deezer_HU_edges",
        "cond-mat-2005",
        "rmat",
        "blocks",
        "knn",
    ],
    "small meshes": [
        "3elt",
        "4elt",
        "add20",
        "bcsstk29",
        "crack",
        "cti",
        "data",
        "fe_pwt",
        "memplus",
        "t60k",
        "uk",
        "vibrobox",
        "wing",
        "delaunay_n15",
        "rgg_n_2_15_s0",
    ],
    "small networks": [
        "power",
        "PGPgiantcompo",
        "astro-ph",
        "as-22july06",
        "facebook_combined",
        "email-Enron",
        "wiki-Vote",
        "lastfm_asia_edges",
        "CA-CondMat_tab-sep",
    ],
    "modularity references": [
        "email",
        "celegans_metabolic",
        "power",
        "PGPgiantcompo",
        "as-22july06",
        "astro-ph",
        "cond-mat-2005",
        "email-Enron",
        "deezer_HU_edges",
    ],
    "complete": ["cliques", *_find_graph_names("pace2021", "heur")],
    "PACE networks": _find_graph_names("pace2021", "heur"),
    "knott": _find_graph_names("multicut", "gm_knott"),
    "PACE exact": _find_graph_names("pace2021", "exact"),
    "signed networks": _find_graph_names("signed"),
    "segmentation": _find_graph_names("multicut"),
    "generated signed": ["matches", "voxels"],
    "text files": ["random", "random-weighted"],
    "CP-Lib": _find_graph_names("cplib"),
}

LARGE_SUITES = ("large meshes", "large networks")
SMALL_SUITES = ("small meshes", "small networks")
MESH_SUITES = ("small meshes", "large meshes")
SIGNED_SUITES = ("segmentation", "signed networks", "generated signed")


def list_graphs(*suites):
    return tuple(graph for suite in suites for graph in SUITES[suite])
