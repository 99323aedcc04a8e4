"""Recomputes the objective and the feasibility of a solver's result from its labels."""

import numpy as np
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import connected_components

from benches.experiments import scenarios
from partita import Graph, challenge, measures

MIX_MEASURES = ("performance", "min_density", "average_conductance", "average_expansion")


def score_result(job, instance, k, imbalance, result):
    """Returns a dict of scores with the objective under "value", or None if `result` is infeasible.

    A scalar `result` is its own value. The job "mix" has the scores in `MIX_MEASURES` instead of a value.
    """
    if np.ndim(result) == 0:
        return {"value": float(result)}
    labels, matrix = np.asarray(result, np.int32), instance.matrix
    if job in scenarios.CONSTRAINT_JOBS:
        return _score_constrained(job, instance, k, labels)
    if job == "repartition":
        return _score_repartition(instance, k, *labels)
    if job == "mix":
        entry = challenge.measure(challenge.Entry("", "", "mix"), matrix, labels)
        return {name: getattr(entry, name) for name in MIX_MEASURES} if entry.feasible else None
    sizes = np.bincount(labels, minlength=k)
    # The matrix stores each edge as two arcs.
    is_cut = np.repeat(labels, np.diff(matrix.indptr)) != labels[matrix.indices]
    if job == "correlate" and matrix.data.min() < 0:
        # The cost is the cut positive weight plus the magnitude of the uncut negative weight.
        return {"value": float(matrix.data[is_cut].sum() - matrix.data[matrix.data < 0].sum()) / 2}
    if job in ("pivot", "correlate"):
        # The cost is the number of cut edges plus the number of non-adjacent pairs inside clusters.
        return {"value": float(is_cut.sum() - matrix.nnz // 2 + (sizes * (sizes - 1) // 2).sum())}
    if job == "communities":
        volume_shares = np.bincount(labels, matrix.sum(axis=1)) / matrix.data.sum()
        return {"value": float(1 - matrix.data[is_cut].sum() / matrix.data.sum() - (volume_shares**2).sum())}
    if not challenge.is_feasible(matrix, labels, "cut", k=k, imbalance=imbalance):
        return None
    volume = measures.max_communication_volume(matrix, labels)
    return {"value": float(matrix.data[is_cut].sum() // 2), "volume": volume}


def _score_constrained(job, instance, k, labels):
    """Returns the edge cut even if a constraint is violated, in which case the score "missed" is 1."""
    matrix, weights = instance.matrix, scenarios.build_vertex_weights(job, instance)
    targets = scenarios.build_partition_options(job, k).get("targets", [1] * k)
    is_feasible = (
        len(np.unique(labels)) == k
        and measures.imbalance(Graph(matrix, weights), labels, targets=targets) <= scenarios.IMBALANCE
        and (job != "connected" or _are_parts_connected(matrix, labels))
    )
    return {"value": measures.edge_cut(matrix, labels), "missed": float(not is_feasible)}


def _score_repartition(instance, k, labels, previous_labels):
    """Adds the score "moved": the migrated share of the vertex weight under the best renumbering of parts."""
    weights = scenarios.build_vertex_weights("repartition", instance)
    overlaps = np.bincount(labels * k + previous_labels, weights, k * k).reshape(k, k)
    moved_share = 1 - overlaps[linear_sum_assignment(overlaps, maximize=True)].sum() / weights.sum()
    return _score_constrained("repartition", instance, k, labels) | {"moved": moved_share}


def _are_parts_connected(matrix, labels):
    """Returns whether each part is connected within every connected component of the graph."""
    arcs = matrix.tocoo()
    is_internal = labels[arcs.row] == labels[arcs.col]
    internal_arcs = sparse.coo_array(
        (arcs.data[is_internal], (arcs.row[is_internal], arcs.col[is_internal])), arcs.shape
    )
    component_part_keys = connected_components(matrix)[1].astype(np.int64) * len(labels) + labels
    return connected_components(internal_arcs)[0] == len(np.unique(component_part_keys))
