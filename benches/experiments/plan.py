"""The list of experiments.

A solver name is the name of a module in `benches.solvers`, followed by the arguments of that adapter.
"""

from dataclasses import dataclass, replace

from benches.datasets.suites import LARGE_SUITES, MESH_SUITES, SIGNED_SUITES, SMALL_SUITES, list_graphs
from benches.experiments.scenarios import CONSTRAINT_JOBS

FAST_PRESET = "partita fast"
DEFAULT_PRESET = "partita default"
STRONG_PRESET = "partita strong"
FAST_AND_DEFAULT = (FAST_PRESET, DEFAULT_PRESET)
ALL_PRESETS = (*FAST_AND_DEFAULT, STRONG_PRESET)
FAST_PEERS = ("metis", "kaminpar fast", "kaminpar default", "mtkahypar default")
STRONG_PEERS = ("kaminpar strong", "mtkahypar quality")
MODULARITY_PEERS = ("networkit plm", "networkit plmr", "igraph leiden")
# Peak memory is measured at the first k, so 64 comes first.
SMALL_K_VALUES = (64, 2, 8)
LARGE_K_VALUES = (*SMALL_K_VALUES, 1024)
SEEDS = (11, 12, 13)
ONE_SEED = SEEDS[:1]
POWERS_OF_TWO = tuple(2**power for power in range(1, 11))
MIX_BASELINES = (
    "networkit plmr",
    "igraph propagation",
    *(f"igraph cpm {resolution}" for resolution in (0.3, 0.1, 0.03, 0.01)),
    "metis",
)
# These CPM resolutions differ from those of the baselines that `mix_clustering` uses internally.
HELD_OUT_MIX_BASELINES = (
    "networkit plmr",
    "igraph propagation",
    *(f"igraph cpm {resolution}" for resolution in (0.2, 0.05, 0.02, 0.005)),
    "metis",
)
# The solvers that are ranked for each job of the DIMACS challenge.
CHALLENGE_SOLVERS = {
    "partition": (*ALL_PRESETS, "metis", "kaminpar default", "mtkahypar default", *STRONG_PEERS),
    "volume": (*ALL_PRESETS, "metis"),
    "communities": (*ALL_PRESETS, *MODULARITY_PEERS),
    "mix": (*ALL_PRESETS, *MIX_BASELINES),
}


@dataclass(frozen=True)
class Experiment:
    """Runs `job` with every combination of solver, graph, k and seed. Jobs that take no k use k = 0.

    `section` is the name by which `--sections` selects the experiment.
    """

    section: str
    job: str
    solvers: tuple[str, ...]
    graphs: tuple[str, ...]
    k_values: tuple[int, ...] = (0,)
    threads: int = 2
    seeds: tuple[int, ...] = SEEDS


FULL_PLAN = [
    Experiment("basics", "pivot", ("partita", "compiled"), list_graphs(*LARGE_SUITES)),
    Experiment("basics", "modularity", ("partita", "networkit"), list_graphs(*LARGE_SUITES)),
    Experiment("basics", "edge_cut", ("partita", "networkit"), list_graphs(*LARGE_SUITES)),
    Experiment("basics", "validate", ("partita", "compiled"), list_graphs(*LARGE_SUITES)),
    Experiment("basics", "read", ("partita", "kaminpar"), list_graphs(*LARGE_SUITES)),
    Experiment(
        "text", "edge_list", ("partita", "networkit", "pandas"), list_graphs("text files"), seeds=ONE_SEED
    ),
    *(
        Experiment("text", job, ("partita", "pandas"), list_graphs("text files"), seeds=ONE_SEED)
        for job in ("table", "named_table")
    ),
    Experiment(
        "large", "partition", FAST_AND_DEFAULT + FAST_PEERS, list_graphs(*LARGE_SUITES), LARGE_K_VALUES
    ),
    Experiment("large", "partition", FAST_AND_DEFAULT, list_graphs(*LARGE_SUITES), LARGE_K_VALUES, threads=1),
    Experiment(
        "large", "partition", (STRONG_PRESET, *STRONG_PEERS, "kaffpa strong"), ("wave",), SMALL_K_VALUES
    ),
    Experiment(
        "small",
        "partition",
        (*FAST_AND_DEFAULT, *FAST_PEERS, STRONG_PRESET, *STRONG_PEERS),
        list_graphs(*SMALL_SUITES),
        SMALL_K_VALUES,
    ),
    Experiment("small", "partition", ("kaffpa strong",), list_graphs("small meshes"), SMALL_K_VALUES),
    Experiment("volume", "partition", ("metis", *STRONG_PEERS), list_graphs(*SMALL_SUITES), SMALL_K_VALUES),
    Experiment("volume", "volume", CHALLENGE_SOLVERS["volume"], list_graphs(*SMALL_SUITES), SMALL_K_VALUES),
    Experiment("volume", "partition", FAST_AND_DEFAULT, list_graphs(*LARGE_SUITES), LARGE_K_VALUES),
    Experiment("volume", "volume", FAST_AND_DEFAULT, list_graphs(*LARGE_SUITES), LARGE_K_VALUES),
    Experiment("volume", "volume", (DEFAULT_PRESET,), list_graphs(*LARGE_SUITES), (64,), threads=1),
    *(
        Experiment(
            "constraints", job, (*FAST_AND_DEFAULT, "gpmetis"), list_graphs(*MESH_SUITES), SMALL_K_VALUES
        )
        for job in CONSTRAINT_JOBS
    ),
    Experiment(
        "constraints",
        "repartition",
        (*FAST_AND_DEFAULT, *(f"{name} fresh" for name in FAST_AND_DEFAULT)),
        list_graphs(*MESH_SUITES),
        SMALL_K_VALUES,
    ),
    Experiment(
        "exact", "partition", (DEFAULT_PRESET, "partita exact"), list_graphs(*SMALL_SUITES), SMALL_K_VALUES
    ),
    Experiment(
        "exact", "partition", (DEFAULT_PRESET, "partita exact"), list_graphs(*LARGE_SUITES), LARGE_K_VALUES
    ),
    Experiment(
        "limit", "partition", ("partita limit",), list_graphs(*SMALL_SUITES), SMALL_K_VALUES, seeds=ONE_SEED
    ),
    Experiment(
        "communities",
        "communities",
        (*ALL_PRESETS, *MODULARITY_PEERS),
        list_graphs(*LARGE_SUITES, *SMALL_SUITES),
    ),
    Experiment("communities", "communities", FAST_AND_DEFAULT, list_graphs(*LARGE_SUITES), threads=1),
    Experiment("stable", "communities", ("igraph stable",), list_graphs(*LARGE_SUITES), seeds=ONE_SEED),
    Experiment(
        "limit", "communities", ("partita limit",), list_graphs("modularity references"), seeds=ONE_SEED
    ),
    Experiment("correlation", "correlate", (*FAST_AND_DEFAULT, "igraph leiden"), list_graphs("complete")),
    Experiment(
        "correlation", "correlate", (*FAST_AND_DEFAULT, "bioimage gaec", "scc"), list_graphs(*SIGNED_SUITES)
    ),
    Experiment(
        "correlation",
        "correlate",
        (DEFAULT_PRESET,),
        ("cliques", *list_graphs("generated signed")),
        threads=1,
    ),
    Experiment("kl", "correlate", ("bioimage kl",), list_graphs(*SIGNED_SUITES), seeds=ONE_SEED),
    Experiment("best", "correlate", ("partita 1s",), list_graphs("PACE exact"), seeds=ONE_SEED),
    Experiment("best", "correlate", ("partita limit",), list_graphs("PACE networks"), seeds=ONE_SEED),
    Experiment("best", "correlate", ("partita 5s",), list_graphs("CP-Lib"), seeds=ONE_SEED),
    Experiment(
        "bounds", "bound", ("partita",), list_graphs("PACE networks", "knott", "PACE exact"), seeds=ONE_SEED
    ),
    Experiment(
        "bounds", "bound", ("partita",), list_graphs("PACE networks", "knott"), threads=1, seeds=ONE_SEED
    ),
    Experiment("proofs", "prove", ("partita",), list_graphs("PACE exact"), seeds=ONE_SEED),
    Experiment("mix", "communities", (DEFAULT_PRESET,), list_graphs(*SMALL_SUITES, *LARGE_SUITES)),
    Experiment(
        "mix",
        "mix",
        (*CHALLENGE_SOLVERS["mix"], *HELD_OUT_MIX_BASELINES),
        list_graphs(*SMALL_SUITES),
        seeds=ONE_SEED,
    ),
    Experiment("mix", "mix", FAST_AND_DEFAULT, list_graphs(*LARGE_SUITES), seeds=ONE_SEED),
    Experiment("mix", "mix", (DEFAULT_PRESET,), list_graphs(*LARGE_SUITES), threads=1, seeds=ONE_SEED),
    Experiment(
        "league",
        "partition",
        CHALLENGE_SOLVERS["partition"],
        list_graphs(*SMALL_SUITES),
        POWERS_OF_TWO,
        seeds=ONE_SEED,
    ),
    Experiment(
        "league",
        "volume",
        CHALLENGE_SOLVERS["volume"],
        list_graphs(*SMALL_SUITES),
        POWERS_OF_TWO,
        seeds=ONE_SEED,
    ),
    Experiment(
        "league", "communities", CHALLENGE_SOLVERS["communities"], list_graphs(*SMALL_SUITES), seeds=ONE_SEED
    ),
    Experiment("league", "mix", CHALLENGE_SOLVERS["mix"], list_graphs(*SMALL_SUITES), seeds=ONE_SEED),
]

_QUICK_GRAPHS = {
    "wave",
    "delaunay3d",
    "soc-Slashdot0902",
    "knn",
    "4elt",
    "wing",
    "PGPgiantcompo",
    "astro-ph",
    "heur177",
    "gm_knott_3d_072",
}
# The default run omits the slowest sections and solver, and uses fewer graphs, k values and seeds.
QUICK_PLAN = [
    replace(
        experiment,
        solvers=tuple(solver for solver in experiment.solvers if solver != "kaffpa strong"),
        graphs=tuple(graph for graph in experiment.graphs if graph in _QUICK_GRAPHS),
        k_values=experiment.k_values[:2],
        seeds=experiment.seeds[:1],
    )
    for experiment in FULL_PLAN
    if experiment.section not in ("limit", "stable", "best", "proofs")
]
