"""Plots time against edge cut for every preset and peer, both relative to METIS."""

from statistics import geometric_mean
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from benches.datasets.suites import LARGE_SUITES, SMALL_SUITES
from benches.report.results import compute_ratios, filter_default_k


class Series(NamedTuple):
    label: str
    color: str
    presets: tuple[str, ...]


# The keys are adapter names.
SERIES = {
    "partita": Series("partita", "#c2410c", ("fast", "default", "strong")),
    "metis": Series("METIS", "#111827", ("",)),
    "kaminpar": Series("KaMinPar", "#2563eb", ("fast", "default", "strong")),
    "mtkahypar": Series("Mt-KaHyPar", "#059669", ("default", "quality")),
    "kaffpa": Series("KaFFPa", "#7c3aed", ("strong",)),
}


def plot_time_against_cut(results, path):
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    handles = {}
    for axes, suite in zip(figure.subplots(2, 2).flat, LARGE_SUITES + SMALL_SUITES, strict=True):
        metis_rows = filter_default_k(results.select("metis", suite), suite)
        if not metis_rows:
            axes.set_visible(False)
            continue
        for adapter_name, (label, color, presets) in SERIES.items():
            points = {}
            for preset in presets:
                rows = filter_default_k(results.select(f"{adapter_name} {preset}".strip(), suite), suite)
                # Crashes leave rows missing. A solver is plotted if it has over 90% of the rows.
                if len(rows) > 0.9 * len(metis_rows):
                    points[preset] = [
                        geometric_mean(compute_ratios(rows, metis_rows, field).values())
                        for field in ("seconds", "value")
                    ]
                    axes.annotate(
                        preset, points[preset], (5, 4), textcoords="offset points", color=color, size=9
                    )
            if points:
                (handles[label],) = axes.plot(*zip(*points.values(), strict=True), "o-", color=color)
        axes.set(title=suite, xscale="log", xlabel="time / METIS", ylabel="cut / METIS")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter=FormatStrFormatter("%g"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.18)
        axes.grid(alpha=0.25)
    figure.legend(handles.values(), handles, loc="outside upper center", ncols=len(SERIES), frameon=False)
    figure.savefig(path, dpi=90)
