"""The runs as a chart: a row for each interface, a panel for each family, a dot for each case."""

from pathlib import Path
from typing import Any

from . import scores
from .cases import FAMILIES, SIZES
from .results import Row, Run

DOTS, MISSES, MEANS = "#6aa5dc", "#d1495b", "#14365d"


def draw(runs: list[Run], path: Path) -> None:
    import matplotlib  # Slow to import, and only publishing needs it.
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    runs = [run for run in runs if run.interface != "c"]
    figure = Figure(figsize=(10, 2.7 * len(runs) + 0.4), layout="constrained")
    strips = figure.subfigures(len(runs), squeeze=False)[:, 0]
    for strip, run in zip(strips, runs, strict=True):
        rows = scores.scored(run.rows)
        overall = f"{scores.mean_score(rows) or 0:.1f}× the fastest peer over {len(rows)} cases"
        caveat = " (not a score to publish)" if scores.caveats(run) else ""
        strip.suptitle(f"{run.title}: {overall}{caveat}", fontsize=12, fontweight="bold")
        panels = strip.subplots(1, len(FAMILIES), sharey=True)
        for panel, family in zip(panels, FAMILIES, strict=True):
            _draw_family(panel, family, [row for row in rows if row.case.family == family])
        panels[0].set_ylabel("fastest peer's time ÷ ours")
    legend = "Elements. A dot is a case; a bar is their geometric mean, with each capped at 10×."
    figure.supxlabel(legend, fontsize=9)
    figure.savefig(path, metadata={"Date": None})


def _draw_family(panel: Any, family: str, rows: list[Row]) -> None:
    for column, size in enumerate(SIZES):
        if cases := [row for row in rows if row.case.size == size]:
            spread = [column + 0.1 * (n % 5 - 2) for n in range(len(cases))]
            values = [row.score or 0 for row in cases]
            panel.scatter(spread, values, s=10, c=[DOTS if v >= 1 else MISSES for v in values])
            panel.hlines(scores.mean_score(cases), column - 0.35, column + 0.35, MEANS)
    panel.axhline(1, color="grey", linestyle="--", linewidth=1)
    panel.set_title(f"{family}: {scores.mean_score(rows):.1f}×" if rows else family)
    panel.set_xticks(range(len(SIZES)), list(SIZES))
    panel.set(xlim=(-0.6, len(SIZES) - 0.4), yscale="log")
    panel.yaxis.set_major_formatter("{x:g}×")
    panel.yaxis.set_minor_formatter("")
    panel.spines[["top", "right"]].set_visible(False)
