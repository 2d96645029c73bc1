"""The known causes of cliffs, from `causes.toml`."""

import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from .compare import Cliff


@dataclass(frozen=True, eq=False)
class Cause:
    """`causes.toml` describes the fields."""

    reason: str
    factor: float
    differs: str
    case: dict[str, str]
    beside: str = "*"

    def explains(self, cliff: Cliff) -> bool:
        return (
            cliff.ratio <= self.factor
            and cliff.field in self.differs.split()
            and _is_among(getattr(cliff.neighbour, cliff.field), self.beside)
            and all(_is_among(getattr(cliff.case, field), x) for field, x in self.case.items())
        )


def known(family: str) -> list[Cause]:
    table = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
    return [Cause(**row) for row in table.get(family, [])]


def explain(found: list[Cliff], causes: list[Cause]) -> dict[Cause | None, list[Cliff]]:
    """Each cliff under the first cause that explains it, or under `None`."""
    by_cause: dict[Cause | None, list[Cliff]] = {cause: [] for cause in (*causes, None)}
    for cliff in found:
        by_cause[next((cause for cause in causes if cause.explains(cliff)), None)].append(cliff)
    return by_cause


def _is_among(value: str, patterns: str) -> bool:
    return any(fnmatchcase(value, pattern) for pattern in patterns.split())
