import sys
from contextlib import closing
from pathlib import Path

import pytest

from scoreboard.cases import FAMILIES
from scoreboard.generator import generate
from scoreboard.references import References
from scoreboard.rounds import Referee
from scoreboard.worker import Worker

BENCH = str(Path(__file__).parents[1])
# Adds, except that it subtracts in f32 and dies in any other dtype.
FAULTY = """
import os
from scoreboard.workers.serve import Call, serve, views

def prepare(case, buffers):
    x, y = views(case, buffers)
    return [Call("", (lambda: x - y) if case.dtype == "f32" else lambda: os._exit(1))]

serve("1", prepare)
"""


@pytest.fixture
def referee(tmp_path):
    return Referee(References(5, tmp_path / "oracles"), tmp_path)


def started(name, *arguments):
    worker = Worker(name, [sys.executable, *arguments], {"PYTHONPATH": BENCH})
    worker.greet()
    return closing(worker)


def test_numpy_computes_what_the_oracles_expect(referee):
    cases = [case for family in FAMILIES for case in generate(family, 5) if case.size == "64"]
    with started("numpy", "-m", "scoreboard.workers.with_numpy") as numpy:
        for case in cases:
            timing = referee.measure(case, [numpy])["numpy"]
            assert timing.seconds, f"{case.name}: {timing.note}"
            assert case.dtype != "f32" or timing.error < 1e-5, case.name


def test_a_wrong_result_is_marked_and_a_crash_costs_one_case(referee):
    adds = [
        c for c in generate("elementwise", 5) if c.op == "add" and c.size not in ("16M", "fixed")
    ]
    other, f32 = (next(c for c in adds if (c.dtype == "f32") == wanted) for wanted in (False, True))
    with started("faulty", "-c", FAULTY) as faulty:
        crashed, wrong = (referee.measure(case, [faulty])["faulty"] for case in (other, f32))
    assert (crashed.seconds, crashed.note) == (None, "failed: crashed")
    assert wrong.seconds and not wrong.right
