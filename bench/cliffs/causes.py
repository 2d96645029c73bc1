"""The causes of cliffs, from `known/FAMILY.toml`. Enter only what a profile or the code shows."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .compare import Cliff


@dataclass(frozen=True, eq=False)
class Cause:
    """Values of fields are given as shell patterns, with spaces between them."""

    reason: str
    """What the slow case does that its neighbour does not."""
    factor: float
    """The most that this accounts for, per byte. A steeper cliff stays unexplained."""
    differs: str
    """The field in which the case differs from its neighbour."""
    case: dict[str, str]
    """The values that the case's fields may have."""
    beside: str = "*"
    """The values that the neighbour may have in the field that differs."""

    def explains(self, cliff: Cliff) -> bool:
        return (
            cliff.ratio <= self.factor
            and cliff.field in self.differs.split()
            and _is_among(getattr(cliff.neighbour, cliff.field), self.beside)
            and all(_is_among(getattr(cliff.case, field), x) for field, x in self.case.items())
        )


def known(family: str) -> list[Cause]:
    table = tomllib.loads((Path(__file__).parent / "known" / f"{family}.toml").read_text())
    return [Cause(**row) for row in table["cause"]]


def explain(found: list[Cliff], causes: list[Cause]) -> dict[Cause | None, list[Cliff]]:
    """Each cliff under the first cause that explains it, or under `None`."""
    by_cause: dict[Cause | None, list[Cliff]] = {cause: [] for cause in (*causes, None)}
    for cliff in found:
        by_cause[next((cause for cause in causes if cause.explains(cliff)), None)].append(cliff)
    return by_cause


def _is_among(value: str, patterns: str) -> bool:
    return any(fnmatchcase(value, pattern) for pattern in patterns.split())
