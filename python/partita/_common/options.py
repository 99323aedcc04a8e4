"""The options that all solvers share.

Options are passed to the native module as dataclasses, whose fields the bindings read by name. The field
names must therefore match those of the corresponding structs in ``rust/bindings``.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from partita._common.validation import check_integer, check_non_negative, normalize_seed

Preset = Literal["fast", "default", "strong"]
ScoreScale = Literal["probability", "weight"]
ProgressCallback = Callable[[str, float], object]
"""A function of the name of the current phase and the fraction of the work that is complete."""
Progress = bool | ProgressCallback | None

FINAL_PHASE = "done"
"""The phase that a progress callback receives once, after the call has succeeded."""

_MAX_THREAD_COUNT = 1024


@dataclass(slots=True)
class ExecutionOptions:
    """How a native call runs. No field affects its result."""

    threads: int | None
    """The maximum number of threads, or None for all cores."""
    callback: ProgressCallback | None


def make_execution_options(threads: int | None, callback: ProgressCallback | None = None) -> ExecutionOptions:
    """Validate ``threads`` and return the options of a call that shows no progress bar."""
    thread_count = None if threads is None else check_integer("threads", threads, 1, _MAX_THREAD_COUNT)
    return ExecutionOptions(thread_count, callback)


@contextmanager
def progress_context(
    threads: int | None, progress: Progress, is_last_call: bool = True
) -> Iterator[ExecutionOptions]:
    """Yield the options of a native call, and show a bar on standard error if ``progress`` is True.

    If further native calls follow, ``is_last_call=False`` withholds ``FINAL_PHASE`` from the callback.
    """
    if callable(progress) and not is_last_call:

        def report_unless_final(phase: str, fraction: float) -> None:
            if phase != FINAL_PHASE:
                progress(phase, fraction)

        yield make_execution_options(threads, report_unless_final)
    elif callable(progress) or not progress:
        yield make_execution_options(threads, progress or None)
    elif progress is True:
        from tqdm import tqdm

        with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}", leave=False) as bar:

            def update_bar(phase: str, fraction: float) -> None:
                bar.n = fraction
                bar.set_description(phase)

            yield make_execution_options(threads, update_bar)
    else:
        raise TypeError(f"progress must be True or a function of (phase, fraction), not {progress!r}")


@dataclass(slots=True)
class NativeSearchOptions:
    """The validated search options of one native call. At most one of the two budgets is set."""

    preset: Preset
    seed: int
    """An unsigned 64-bit integer."""
    time_limit: float | None = None
    """The seconds that remain at the start of the native call."""
    work: int | None = None


@dataclass(slots=True)
class SearchOptions:
    """The arguments that all solvers with presets take, as the caller gave them.

    ``time_limit`` counts from the creation of this object, so it includes the preparation in Python.
    """

    preset: Preset = "default"
    time_limit: float | None = None
    work: int | None = None
    seed: int = 0
    threads: int | None = None
    progress: Progress = None
    _start_time: float = field(default_factory=time.perf_counter, init=False)

    @property
    def has_budget(self) -> bool:
        return self.time_limit is not None or self.work is not None

    def get_elapsed_seconds(self) -> float:
        return time.perf_counter() - self._start_time

    def to_native(self) -> NativeSearchOptions:
        """Validate the options, and subtract the elapsed time from ``time_limit``."""
        if self.time_limit is not None and self.work is not None:
            raise ValueError("give time_limit or work, not both")
        remaining_seconds = None
        if self.time_limit is not None:
            time_limit = check_non_negative("time_limit", self.time_limit)
            remaining_seconds = max(0.0, time_limit - self.get_elapsed_seconds())
        work = None if self.work is None else check_integer("work", self.work, 0)
        return NativeSearchOptions(self.preset, normalize_seed(self.seed), remaining_seconds, work)
