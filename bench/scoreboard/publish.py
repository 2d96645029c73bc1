"""Writes the figures into docs/benchmarks.md, and draws the chart."""

import re
from textwrap import fill

from . import chart, report
from .build import ROOT
from .results import Run

PAGE, CHART = ROOT / "docs/benchmarks.md", ROOT / "docs/scoreboard.svg"
START, END = "<!-- bench/run --publish writes from here -->", "<!-- to here -->"


def write(runs: list[Run]) -> None:
    PAGE.write_text(with_figures(PAGE.read_text(), runs))
    chart.draw(runs, CHART)
    print(f"Wrote {PAGE} and {CHART}")


def with_figures(page: str, runs: list[Run]) -> str:
    """The page, with what stands between the markers replaced."""
    between = re.search(f"{START}.*{END}", page, re.DOTALL)
    if not between:
        raise RuntimeError(f"{PAGE} has lost its markers: put back {START} and {END}")
    first, minutes = runs[0], sum(run.seconds for run in runs) / 60
    setting = (
        f"From `bench/run --seed {first.seed} --publish` on {first.machine['CPU']},"
        f" {first.threads} threads. The run took {minutes:.1f} minutes."
    )
    parts = [fill(setting, 120), f"![Each case's score, by family and size]({CHART.name})"]
    for run in runs:
        sections = report.sections(run, worst=5)
        sections = {"Scores": sections.pop("Scores"), **sections}
        parts += [f"### Through {run.title}", *report.warnings(run)]
        parts += [f"#### {title}\n\n{body}" for title, body in sections.items() if body]
    figures = "\n\n".join([START, *parts, END])
    return page[: between.start()] + figures + page[between.end() :]
