"""What a case is, and which cases are cliffs."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .inputs import HARD_LAYOUTS

# A state of the threads is compared with one thread, which has waited as long.
POOLS = {"asleep": "alone-asleep", "crowded": "alone"}


class Case(NamedTuple):
    operation: str
    dtype: str
    layout: str = "row-major"
    axis: str = ""
    values: str = ""
    pool: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self._replace(axis=self.axis and f"axis={self.axis}")))


class Time(NamedTuple):
    seconds: float
    nbytes: int


class Cliff(NamedTuple):
    """`case` takes `ratio` times as long a byte as `neighbour`, which differs in `field` alone."""

    ratio: float
    case: Case
    field: str
    neighbour: Case


def cliffs(times: dict[Case, Time], groups: dict[str, str], limit: float) -> list[Cliff]:
    """The worst first. `groups` gives each operation's group."""
    cost = {case: time.seconds / time.nbytes for case, time in times.items()}
    found = [
        Cliff(cost[case] / cost[neighbour], case, field, neighbour)
        for case, field, neighbour in _pairs(cost, groups)
        if neighbour in cost and cost[case] > limit * cost[neighbour]
    ]
    return sorted(found, reverse=True)


def _pairs(cost: dict[Case, float], groups: dict[str, str]) -> Iterator[tuple[Case, str, Case]]:
    """A layout or a hard input meets the plain case; the rest meet their median neighbour."""
    lines: dict[tuple[str, Case], list[Case]] = defaultdict(list)
    for case in cost:
        if case.pool:
            yield case, "pool", case._replace(pool=POOLS.get(case.pool, case.pool))
        elif case.values:
            yield case, "values", case._replace(values="")
        else:
            yield case, "layout", case._replace(layout="row-major")
            if case.layout not in (*HARD_LAYOUTS, "broadcast"):
                lines["operation", case._replace(operation=groups[case.operation])].append(case)
                lines["dtype", case._replace(dtype="")].append(case)
                lines["axis", case._replace(axis="")].append(case)
    for (field, _), line in lines.items():
        middle = sorted(line, key=cost.__getitem__)[(len(line) - 1) // 2]
        yield from ((case, field, middle) for case in line)
