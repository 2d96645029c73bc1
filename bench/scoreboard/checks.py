"""The targets that compare one call with one other, on the fixed cases."""

from collections.abc import Iterator
from dataclasses import dataclass

from .cases import FIXED
from .results import BY_HAND, Row, Run


@dataclass(frozen=True)
class Check:
    """Met when `ours` is at most `limit` times `theirs`, the time of the `yardstick`."""

    name: str
    ours: float
    yardstick: str
    theirs: float
    limit: float

    @property
    def met(self) -> bool:
        return self.ours <= self.limit * self.theirs


def checks(run: Run) -> Iterator[Check]:
    for row in run.rows:
        yardstick, theirs, limit = _yardstick(run, row)
        if row.ours.seconds and theirs:
            name = row.case.name.removesuffix(" (fixed)")
            yield Check(name, row.ours.seconds, yardstick, theirs, limit)


def _yardstick(run: Run, row: Row) -> tuple[str, float | None, float]:
    case = row.case
    given = next((timing.yardstick for timing in row.timings.values() if timing.yardstick), None)
    if case.size != FIXED:
        return "", None, 0
    if case.op == "first_call":
        return "JAX's first call", row.peers.get("jax"), 0.01
    if case.layout == "one-transposed":
        twins = (r for r in run.rows if r.case.name == case.name.replace(case.layout, "row-major"))
        return "its own row-major add", next((r.ours.seconds for r in twins), None), 2
    if run.interface == "python":
        return "np.add", given, 3 if case.family == "fused" else 1
    if case.family == "fused":
        return "a hand-written loop", row.peers.get(BY_HAND), 1.3
    return "ndarray's Array2", given, 2
