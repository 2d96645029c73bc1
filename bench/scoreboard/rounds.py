"""Checks and times one case in every library, in interleaved rounds."""

from dataclasses import dataclass, field
from math import inf, prod
from pathlib import Path
from typing import Any

import numpy as np

from . import data, oracles
from .cases import FIXED, Case, Operand
from .data import Array
from .oracles import Expected
from .references import References
from .results import BANDWIDTH, BY_HAND, OURS, Timing
from .worker import Worker
from .workers.serve import same_dtype

ROUNDS = 3
ROUND_SECONDS = 0.003
# What a call can lose when the scheduler wakes a library's threads on one core.
STALL_SECONDS = 0.025
# A call this long is timed once a round; a shorter one again, once it has warmed the caches.
LONG_SECONDS = 0.008
# Long calls vary little, and get no further round once theirs have taken this long.
ENOUGH_SECONDS = 0.1
# The libraries that the fixed cases compare.
YARDSTICKS = (OURS, BY_HAND, "numpy", "jax", "ndarray")
PATIENCE_SECONDS = 30
# It usually takes a tenth of a second, but searches for half a minute on a few kernels.
ZYX_COMPILE_SECONDS = 3
# A peer's first call is cut off here, once another peer has answered in a quarter of the time.
CUT_OFF_SECONDS = 2
# Page faults and lazy set-up add less than this to a first call, and less than eightfold.
COLD_SECONDS = 0.5


def out_of_reach(seconds: float, fastest: float) -> bool:
    """Whether a peer is too far behind to decide the score, and needs no more rounds."""
    return seconds > 2 * fastest + STALL_SECONDS


@dataclass
class _Entrant:
    worker: Worker
    index: int
    name: str
    role: str
    seconds: float = inf
    first: dict[str, Any] = field(default_factory=dict)
    error: float = 0
    right: bool = True

    @property
    def is_peer(self) -> bool:
        return self.role == "allocating" and self.worker.name not in (OURS, BANDWIDTH)

    @property
    def known(self) -> float:
        """The least time so far, that of the checked call included."""
        return min(self.seconds, float(self.first.get("seconds", inf)))


@dataclass(frozen=True)
class Referee:
    """Hands data over through files in `scratch`."""

    references: References
    scratch: Path

    def measure(self, case: Case, workers: list[Worker]) -> dict[str, Timing]:
        periods = data.draw(case, self.references.seed)
        expected = self.references.expected(case, periods)
        fields = self._hand_over(case, periods)
        notes: dict[str, str] = {}
        entrants: list[_Entrant] = []

        def ask(worker: Worker, request: dict[str, Any]) -> dict[str, Any]:
            patience: float = PATIENCE_SECONDS
            if "check" in request and worker.name != OURS:
                quickest = min((e.known for e in entrants if e.is_peer), default=inf)
                patience = min(patience, max(CUT_OFF_SECONDS, 4 * quickest))
            elif "load" in request and worker.name == "zyx":
                patience = ZYX_COMPILE_SECONDS
            reply = worker.ask(request, patience)
            for kind in reply.keys() & {"absent", "failed"}:
                notes.setdefault(worker.name, f"{kind}: {reply.pop(kind)}")
            return reply

        for worker in (worker for worker in workers if _takes_part(worker.name, case)):
            load = fields | {"operands": []} if worker.name == BANDWIDTH else fields
            for index, call in enumerate(ask(worker, {"load": load}).get("calls", [])):
                entrant = _Entrant(worker, index, **call)
                if worker.name != BANDWIDTH and entrant.role != "yardstick":
                    files = {name: str(self.scratch / name) for name in ("positions", "samples")}
                    entrant.first = ask(worker, {"check": {"call": index, **files}})
                    if not entrant.first:
                        continue
                    self._judge(entrant, case, expected)
                entrants.append(entrant)

        # The quickest go first, so that those out of reach are known early.
        entrants.sort(key=lambda entrant: entrant.first.get("seconds", 0))
        for turn in range(ROUNDS):
            for entrant in entrants:
                fastest = min((e.seconds for e in entrants if e.is_peer), default=inf)
                warm = max(entrant.known - COLD_SECONDS, entrant.known / 8)
                behind = entrant.is_peer and out_of_reach(entrant.known if turn else warm, fastest)
                if behind or turn and turn * entrant.seconds > ENOUGH_SECONDS:
                    entrant.seconds = entrant.known
                    continue
                batches = 1 if inf > entrant.known > LONG_SECONDS else 2
                timing = {"call": entrant.index, "seconds": ROUND_SECONDS, "batches": batches}
                reply = ask(entrant.worker, {"time": timing})
                entrant.seconds = min(entrant.seconds, reply.get("seconds", inf))

        timings = {name: Timing(note=note) for name, note in notes.items()}
        for worker in workers:
            timed = [e for e in entrants if e.worker is worker and e.seconds < inf]
            if any(entrant.role == "allocating" for entrant in timed):
                timings[worker.name] = _summarise(timed, notes.get(worker.name, ""))
        return timings

    def _hand_over(self, case: Case, periods: list[Array]) -> dict[str, Any]:
        oracles.positions(case).tofile(self.scratch / "positions")
        fields: dict[str, Any] = case.to_json()
        fields |= {"read": case.bytes_read, "written": case.bytes_written}
        for n, (operand, period) in enumerate(zip(case.operands, periods, strict=True)):
            path = self.scratch / f"operand{n}"
            period.view(np.uint8).tofile(path)
            fields["operands"][n].update(file=str(path), nbytes=operand.nbytes, **geometry(operand))
        return fields

    def _judge(self, entrant: _Entrant, case: Case, expected: Expected) -> None:
        got = np.fromfile(self.scratch / "samples", np.complex128)
        entrant.error, within_bound = expected.judge(got)
        whole = entrant.first["len"] == prod(case.result_shape)
        entrant.right = (
            within_bound and whole and same_dtype(entrant.first["dtype"], case.result_dtype)
        )


def _takes_part(library: str, case: Case) -> bool:
    if case.size == FIXED:
        return library in YARDSTICKS
    return case.size in ("1M", "16M") if library == BANDWIDTH else library != BY_HAND


def geometry(operand: Operand) -> dict[str, Any]:
    """The view's strides and offset in its buffer, in elements."""
    buffer = np.empty(operand.base_shape, np.uint8)
    view = data.view(buffer, operand)
    offset = view.ctypes.data - buffer.ctypes.data
    return {"base_shape": operand.base_shape, "strides": view.strides, "offset": offset}


def _summarise(entrants: list[_Entrant], note: str) -> Timing:
    """One library's quickest call of each role."""
    best = {e.role: e for e in sorted(entrants, key=lambda entrant: -entrant.seconds)}
    call, into, yardstick = best["allocating"], best.get("into"), best.get("yardstick")
    scratch = [e.first["scratch"] for e in entrants if e.first.get("scratch") is not None]
    return Timing(
        seconds=call.seconds,
        call=call.name,
        error=max(call.error, into.error if into else 0),
        right=call.right and (into.right if into else True),
        into=into.seconds if into else None,
        yardstick=yardstick.seconds if yardstick else None,
        scratch=max(scratch, default=None),
        note=note,
    )
