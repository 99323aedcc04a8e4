"""The public functions of record linkage. They import pyarrow on first use."""

from collections.abc import Sequence
from typing import Any

from partita._common.options import Preset, Progress, ScoreScale, SearchOptions


def cluster_pairs(
    table: Any,
    *,
    left: str | Sequence[str] | None = None,
    right: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    scale: ScoreScale | None = None,
    absent: float | None = None,
    records: Any = None,
    id: str | Sequence[str] | None = None,
    one_per_source: str | None = None,
    preset: Preset = "default",
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = None,
) -> Any:
    """Cluster records from scored pairs, by signed correlation clustering.

    Unlike connected components, it weighs each match against the scores of the surrounding pairs, so one
    false match does not merge two entities. ``docs/pairs.md`` has the details and measurements.

    Parameters
    ----------
    table : data frame, Arrow table or dict
        A pandas, Polars or Arrow table with a row for each pair. The scores of a repeated pair are averaged.
    left, right : str or sequence of str, optional
        The column with the id of the first and of the second record, or the columns of a composite id. The
        defaults are those of Splink: ``unique_id_l`` and ``unique_id_r``, preceded by ``source_dataset_l``
        and ``source_dataset_r`` if the table has them.
    score : str, optional
        The column with the scores. The default is Splink's ``match_probability``, or its ``match_weight``
        with ``scale="weight"``.
    threshold : float, optional
        The minimum score of a match. The default is 0.5 for probabilities and 0 for weights.
    scale : {"probability", "weight"}, optional
        How scores become edge weights. A probability becomes its log₂ odds minus those of ``threshold``, and
        a weight has ``threshold`` subtracted. By default scores are probabilities, unless ``score`` is
        ``"match_weight"``.
    absent : float, optional
        The cost of joining a pair that has no score, in the units of the edge weights. The default is 0.08
        times the median weight of a match.
    records : data frame, Arrow table or dict, optional
        A table with one row for each record, so that the result includes the records that are in no pair.
    id : str or sequence of str, optional
        The id columns of ``records`` and of the result. The default is ``left`` without the suffix ``_l``,
        or ``"id"`` if that is a single column that ``records`` does not have.
    one_per_source : str, optional
        An id column, or a column of ``records``, with at most 32 distinct values. No cluster has two records
        with the same value in it.
    preset : {"fast", "default", "strong"}, default "default"
        The trade-off between running time and quality.
    time_limit : float, optional
        Keep improving for this many seconds, and return the best result.
    seed : int, default 0
        The random seed, which selects one of many equally likely results.
    threads : int, optional
        The maximum number of threads. By default all cores are used. It does not affect the result.
    progress : bool or callable, optional
        True shows a progress bar. A function is called with the name of the phase and the fraction done.

    Returns
    -------
    data frame or Arrow table
        A table of the same library as ``table``, with the sorted ids and the column ``cluster``. The clusters
        are numbered by decreasing size. If ``records`` is given, it is that table with ``cluster`` added.

    Raises
    ------
    TypeError
        If ``table`` or ``records`` is not a table, or the id columns have incompatible types.
    ValueError
        If a column or a value is missing, a score is out of range, or an id is not in ``records`` exactly
        once.

    Examples
    --------
    >>> pairs = {"a": ["x", "y", "x"], "b": ["y", "z", "z"], "p": [0.99, 0.6, 0.01]}
    >>> cluster_pairs(pairs, left="a", right="b", score="p").to_pydict()
    {'id': ['x', 'y', 'z'], 'cluster': [0, 0, 1]}
    """
    from partita._linkage.problem import LinkageProblem

    problem = LinkageProblem(
        table, left=left, right=right, score=score, threshold=threshold, scale=scale, records=records, id=id
    )
    search = SearchOptions(
        preset=preset, time_limit=time_limit, work=None, seed=seed, threads=threads, progress=progress
    )
    return problem.build_cluster_table(problem.solve(absent, one_per_source, search).labels)


def overruled_pairs(
    table: Any,
    clusters: Any,
    *,
    left: str | Sequence[str] | None = None,
    right: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    scale: ScoreScale | None = None,
    id: str | Sequence[str] | None = None,
) -> Any:
    """Find the scored pairs that a clustering contradicts.

    The options must have the values that ``cluster_pairs`` was called with.

    Parameters
    ----------
    table : data frame, Arrow table or dict
        The table of scored pairs.
    clusters : data frame, Arrow table or dict
        The result of ``cluster_pairs``: one row for each record, with its id and its ``cluster``.
    left, right : str or sequence of str, optional
        The id columns of the first and of the second record in ``table``.
    score : str, optional
        The column with the scores.
    threshold : float, optional
        The minimum score of a match.
    scale : {"probability", "weight"}, optional
        Whether the scores are probabilities or raw weights.
    id : str or sequence of str, optional
        The id columns of ``clusters``.

    Returns
    -------
    data frame or Arrow table
        The rows of ``table`` with a match that ``clusters`` separates, or a non-match that it joins.

    Raises
    ------
    TypeError
        If ``table`` or ``clusters`` is not a table, or the id columns have incompatible types.
    ValueError
        If a column or a value is missing, a score is out of range, or an id is not in ``clusters`` exactly
        once.

    Examples
    --------
    >>> pairs = {"a": ["x", "y", "x"], "b": ["y", "z", "z"], "p": [0.99, 0.6, 0.01]}
    >>> columns = {"left": "a", "right": "b", "score": "p"}
    >>> overruled_pairs(pairs, cluster_pairs(pairs, **columns), **columns).to_pydict()
    {'a': ['y'], 'b': ['z'], 'p': [0.6]}
    """
    from partita._linkage.problem import LinkageProblem

    problem = LinkageProblem(
        table,
        left=left,
        right=right,
        score=score,
        threshold=threshold,
        scale=scale,
        records=clusters,
        id=id,
        records_parameter="clusters",
    )
    return problem.find_overruled_pairs(problem.read_cluster_labels())
