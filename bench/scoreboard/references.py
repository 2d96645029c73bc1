"""The oracles' results for a seed, kept on disk because large ones take seconds."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from . import data, oracles
from .cases import Case
from .data import Array
from .oracles import Expected

_SOURCES = [
    Path(__file__).with_name(f"{name}.py").read_text()
    for name in ("cases", "data", "formulas", "oracles")
]


@dataclass(frozen=True)
class References:
    seed: int
    cache: Path

    def expected(self, case: Case, periods: list[Array] | None = None) -> Expected:
        key = json.dumps([self.seed, case.to_json(), _SOURCES, np.__version__])
        path = self.cache / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.npz"
        if path.exists():
            with np.load(path) as saved:
                return Expected(**saved)
        expected = oracles.expected(case, periods or data.draw(case, self.seed))
        self.cache.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, **vars(expected))
        partial.replace(path)
        return expected
