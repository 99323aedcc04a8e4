"""The interface of the extension module. ``rust/bindings/src`` documents each item.

The protocols list the attributes that the bindings read from an options object.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, Protocol, TypeAlias, TypeVar, final, type_check_only

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "CoveringRows",
    "Decomposition",
    "Graph",
    "MixCandidate",
    "MixSolution",
    "Packing",
    "PivotSolution",
    "Relaxation",
    "SolverOutput",
    "__version__",
    "bad_triangles",
    "build_quotient",
    "communities",
    "compute_measures",
    "correlation_clustering",
    "count_bad_triangles",
    "decompose_instance",
    "extract_subgraph",
    "find_halo",
    "find_resolution",
    "fit_triangles",
    "lower_bound",
    "mix_clustering",
    "parse_fixed_labels",
    "parse_graph",
    "parse_labels",
    "partition",
    "pivot",
    "resolution_sweep",
    "write_labels",
    "write_metis",
]
__version__: str

_Array: TypeAlias = NDArray[Any]
_Int32Array: TypeAlias = NDArray[np.int32]
_Int64Array: TypeAlias = NDArray[np.int64]
_Float32Array: TypeAlias = NDArray[np.float32]
_Float64Array: TypeAlias = NDArray[np.float64]
_VertexNames: TypeAlias = _Int64Array | list[str] | None
_SolutionT = TypeVar("_SolutionT")

@type_check_only
class _ExecutionOptions(Protocol):
    threads: int | None
    callback: Callable[[str, float], object] | None

@type_check_only
class _SearchOptions(Protocol):
    @property
    def preset(self) -> str: ...
    seed: int
    time_limit: float | None
    work: int | None

@type_check_only
class _MeasureOptions(Protocol):
    k: int | None
    targets: list[float] | None
    resolution: float
    signed: bool
    absent: float | None

@type_check_only
class _PartitionOptions(Protocol):
    @property
    def objective(self) -> str: ...
    k: int
    imbalance: list[float]
    targets: list[float] | None
    min_weights: list[float]
    fixed: _Int32Array | None
    connected: bool
    initial: _Array | None

@type_check_only
class _CommunityProblem(Protocol):
    @property
    def objective(self) -> str: ...
    max_size: int | None
    fixed: _Int32Array | None

@type_check_only
class _CommunityOptions(Protocol):
    resolution: float
    initial: _Array | None
    count: int | None

@type_check_only
class _CorrelationCosts(Protocol):
    signed: bool
    absent: float | None

@type_check_only
class _CorrelationProblem(_CorrelationCosts, Protocol):
    must_link: _Int32Array
    cannot_link: _Int32Array
    sources: _Int32Array | None
    initial: _Array | None
    ids: _Array | None

@type_check_only
class _BoundOptions(Protocol):
    @property
    def method(self) -> str: ...
    upper_bound: float | None

@final
class Graph:
    n: int
    m: int
    names: _Array | None
    loop_count: int
    merged: int
    weighted: bool
    has_negative_weights: bool
    unit_weights: _Array | None
    @staticmethod
    def from_csr(
        indptr: _Array,
        indices: _Array,
        weights: _Array | None,
        symmetrize: str | None,
        names: _Array | None,
        execution: _ExecutionOptions,
    ) -> Graph: ...
    @staticmethod
    def from_edges(
        n: int,
        endpoints: tuple[_Array, _Array],
        weights: _Array | None,
        symmetrize: str | None,
        names: _Array | None,
        execution: _ExecutionOptions,
    ) -> Graph: ...
    def with_vertex_values(
        self,
        weights: _Array | None,
        constraint_count: int,
        sizes: _Array | None,
        execution: _ExecutionOptions,
    ) -> Graph: ...
    def vertex_values(self) -> tuple[list[_Array], list[_Array]]: ...
    def get_csr_arrays(self, execution: _ExecutionOptions) -> tuple[_Array, _Int32Array, _Array | None]: ...

@final
class SolverOutput(Generic[_SolutionT]):
    solution: _SolutionT
    work: int
    seconds: float
    serial_seconds: float

@final
class MixCandidate:
    labels: _Int32Array
    performance: float
    min_density: float
    average_conductance: float
    average_expansion: float

@final
class MixSolution:
    front: list[MixCandidate]
    mean_rank: float

@final
class PivotSolution:
    labels: _Int32Array
    centers: _Int32Array

@final
class Packing:
    shape: str
    offsets: _Int64Array
    vertices: _Int32Array
    amounts: _Int64Array
    unit: float
    has_integer_costs: bool

@final
class CoveringRows:
    offsets: _Int64Array
    variables: _Int32Array
    lower_bounds: _Float64Array

@final
class Relaxation:
    vertices: _Int32Array
    kernel_vertices: _Int32Array
    constant_cost: int
    upper_bound: int
    lower_bound: int
    def copy_kernel_csr(self) -> tuple[_Int64Array, _Int32Array, _Int64Array]: ...
    def improve_packing(
        self, upper_bound: int, min_relative_gain: float, search: _SearchOptions, execution: _ExecutionOptions
    ) -> _Float32Array: ...
    def get_variable_costs(self) -> _Int64Array: ...
    def find_disagreements(self, labels: _Int32Array) -> NDArray[np.bool_]: ...
    def build_initial_rows(self) -> CoveringRows: ...
    def find_violated_rows(
        self, solution: _Float32Array, seed: int, execution: _ExecutionOptions
    ) -> CoveringRows: ...
    def round_solution(
        self, solution: _Float32Array, seed: int, execution: _ExecutionOptions
    ) -> _Int32Array: ...

@final
class Decomposition:
    open_relaxations: list[Relaxation]
    component_ids: _Int32Array
    solved_bound: float
    oversized_pair_count: int
    unit: float
    has_integer_costs: bool

def find_halo(
    graph: Graph, labels: _Int32Array, members: _Array, execution: _ExecutionOptions
) -> _Int32Array: ...
def extract_subgraph(
    graph: Graph, labels: _Int32Array, members: _Array, include_halo: bool, execution: _ExecutionOptions
) -> Graph: ...
def build_quotient(
    graph: Graph, labels: _Int32Array, group_count: int, count_edges: bool, execution: _ExecutionOptions
) -> Graph: ...
def parse_graph(
    source: bytes | tuple[str, int],
    format: str,
    symmetrize: str | None,
    unweighted: bool,
    layout: dict[str, object] | None,
    execution: _ExecutionOptions,
) -> Graph: ...
def parse_labels(data: bytes, n: int, names: _VertexNames, execution: _ExecutionOptions) -> _Int32Array: ...
def parse_fixed_labels(
    data: bytes, n: int, names: _VertexNames, execution: _ExecutionOptions
) -> _Int32Array: ...
def write_labels(labels: _Int32Array, names: _VertexNames, execution: _ExecutionOptions) -> bytes: ...
def write_metis(graph: Graph, execution: _ExecutionOptions) -> NDArray[np.uint8]: ...
def compute_measures(
    graph: Graph,
    labels: _Array,
    families: Sequence[str],
    options: _MeasureOptions,
    execution: _ExecutionOptions,
) -> dict[str, float]: ...
def partition(
    graph: Graph, options: _PartitionOptions, search: _SearchOptions, execution: _ExecutionOptions
) -> SolverOutput[_Int32Array]: ...
def communities(
    graph: Graph,
    problem: _CommunityProblem,
    options: _CommunityOptions,
    search: _SearchOptions,
    execution: _ExecutionOptions,
) -> SolverOutput[_Int32Array]: ...
def find_resolution(
    graph: Graph, problem: _CommunityProblem, count: int, search: _SearchOptions, execution: _ExecutionOptions
) -> float: ...
def resolution_sweep(
    graph: Graph,
    problem: _CommunityProblem,
    resolutions: Sequence[float],
    search: _SearchOptions,
    execution: _ExecutionOptions,
) -> SolverOutput[list[_Int32Array]]: ...
def mix_clustering(
    graph: Graph, search: _SearchOptions, execution: _ExecutionOptions
) -> SolverOutput[MixSolution]: ...
def correlation_clustering(
    graph: Graph, problem: _CorrelationProblem, search: _SearchOptions, execution: _ExecutionOptions
) -> SolverOutput[_Int32Array]: ...
def pivot(
    graph: Graph, order: _Array | None, seed: int, ids: _Int64Array | None, execution: _ExecutionOptions
) -> SolverOutput[PivotSolution]: ...
def lower_bound(
    graph: Graph,
    costs: _CorrelationCosts,
    options: _BoundOptions,
    search: _SearchOptions,
    execution: _ExecutionOptions,
) -> SolverOutput[Packing]: ...
def fit_triangles(
    graph: Graph,
    costs: _CorrelationCosts,
    triangles: _Int32Array,
    amounts: _Float64Array,
    execution: _ExecutionOptions,
) -> Packing: ...
def count_bad_triangles(graph: Graph, execution: _ExecutionOptions) -> int: ...
def bad_triangles(graph: Graph, execution: _ExecutionOptions) -> _Int32Array: ...
def decompose_instance(
    graph: Graph,
    problem: _CorrelationProblem,
    labels: _Int32Array,
    upper_bound: float,
    max_pair_count: int,
    execution: _ExecutionOptions,
) -> Decomposition: ...
