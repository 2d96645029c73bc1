"""Scores, and what the targets ask of them."""

from collections.abc import Iterable
from math import prod
from statistics import geometric_mean

from .cases import FAMILIES, FIXED, Case
from .generator import generate
from .results import Row, Run

CAP = 10
SCRATCH_PER_THREAD = 1 << 20
# Arithmetic, not memory, limits these at any size.
COMPUTE_BOUND = {
    *("remainder", "exp", "log", "tanh", "logsumexp", "softmax", "softmax_steps", "gelu"),
    *("median", "quantile", "histogram", "top_k"),
}


def scored(rows: Iterable[Row]) -> list[Row]:
    """The rows that have a score, worst first."""
    rows = [row for row in rows if row.score is not None and row.case.size != FIXED]
    return sorted(rows, key=lambda row: row.score or 0)


def mean_score(rows: Iterable[Row], cap: float = CAP) -> float | None:
    """The geometric mean of capped scores, in which each size has the same weight."""
    sizes: dict[str, list[float]] = {}
    for row in scored(rows):
        sizes.setdefault(row.case.size, []).append(min(row.score or 0, cap))
    return geometric_mean(map(geometric_mean, sizes.values())) if sizes else None


def target(interface: str, family: str) -> tuple[float, float]:
    """The score to reach, and the cap on each case."""
    if interface == "c":
        return 10, float("inf")
    return {"all": 4, "elementwise": 2}.get(family, 3), CAP


def caveats(run: Run) -> list[str]:
    """The reasons, if any, that the run's scores are not the scoreboard's."""
    cases = (case for name in FAMILIES for case in generate(name, run.seed, run.interface))
    left_out = sum(case.size != FIXED for case in cases) - len(scored(run.rows))
    return run.caveats + [f"{left_out} cases have no score"] * (left_out > 0)


def confirmed_miss(row: Row) -> bool:
    return row.missed and all(row.reruns)


def memory_bound(case: Case) -> bool:
    """Whether the case does little arithmetic on data that outgrows the cores' own caches."""
    moved = case.bytes_read + case.bytes_written
    repeats_data = case.operands[0].layout == "broadcast" and case.bytes_written < moved / 2
    return moved >= 12 << 20 and case.op not in COMPUTE_BOUND and not repeats_data


def too_much_scratch(run: Run, row: Row) -> bool:
    """Allows each lane four f64 accumulators."""
    results = prod(row.case.shape) // row.case.lane if row.case.axes else 0
    allowed = run.threads * SCRATCH_PER_THREAD + 32 * results
    return (row.ours.scratch or 0) > allowed
