"""The worker's side of the protocol that `scoreboard.worker` describes."""

import gc
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from time import perf_counter
from typing import Any

import numpy as np

from .. import data
from ..cases import DTYPES, Case
from ..data import Array
from ..oracles import sample

Run = Callable[[], Any]
BATCH_SECONDS = 50e-6


@dataclass
class Call:
    """One way to compute a case. `read` turns what `run` returns into a NumPy array, untimed.

    If the result turns out to have another dtype than the case asks, `cast` joins the call.
    """

    name: str
    run: Run
    read: Callable[[Any], Any] = np.asarray
    role: str = "allocating"
    cast: Callable[[Any], Any] | None = None


class Absent(Exception):
    """The library has no way to compute the case."""


Prepare = Callable[[Case, list[Array]], list[Call]]


def serve(version: str, prepare: Prepare, alignment: int = 1, **facts: str) -> None:
    """Answers requests until the input ends. `prepare` gets each operand's buffer."""
    np.seterr(all="ignore")
    gc.freeze()
    print(json.dumps({"version": version, **facts}), flush=True)
    calls: list[Call] = []
    buffers: list[Array] = []
    for line in sys.stdin:
        request = json.loads(line)
        reply: dict[str, Any]
        try:
            if "load" in request:
                calls, buffers = [], []
                case, buffers = _load(request["load"], alignment)
                calls = prepare(case, buffers)
                reply = {"calls": [{"name": call.name, "role": call.role} for call in calls]}
            elif "check" in request:
                reply = _check(case, calls[request["check"]["call"]], request["check"])
            else:
                timing = request["time"]
                reply = _time(calls[timing["call"]].run, timing["seconds"], timing["batches"])
        except Absent as reason:
            reply = {"absent": str(reason)}
        except Exception as error:  # noqa: BLE001  Each library refuses in its own way.
            reply = {"failed": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), flush=True)


def _load(fields: dict[str, Any], alignment: int) -> tuple[Case, list[Array]]:
    case = Case.from_json({k: v for k, v in fields.items() if k not in ("read", "written")})
    pairs = zip(fields["operands"], case.operands, strict=True)
    return case, [data.read(sent["file"], operand, alignment) for sent, operand in pairs]


def _check(case: Case, call: Call, request: dict[str, Any]) -> dict[str, Any]:
    start = perf_counter()
    result = call.run()
    seconds = perf_counter() - start
    array = np.asarray(call.read(result))
    if (cast := call.cast) and not same_dtype(_dtype(array), case.result_dtype):
        run, array = call.run, np.asarray(call.read(cast(result)))
        call.run = lambda: cast(run())
    at = np.fromfile(request["positions"], np.int64)
    sample(array, at).astype(np.complex128).tofile(request["samples"])
    return {"seconds": seconds, "dtype": _dtype(array), "len": array.size}


def _dtype(array: Array) -> str:
    return next((name for name in DTYPES if DTYPES[name] == array.dtype), str(array.dtype))


def _time(run: Run, seconds: float, batches: int) -> dict[str, Any]:
    least, count, deadline = float("inf"), 1, perf_counter() + seconds
    while batches > 0 or perf_counter() < deadline:
        start = perf_counter()
        for _ in repeat(None, count):
            run()
        elapsed = perf_counter() - start
        least = min(least, elapsed / count)
        if elapsed < BATCH_SECONDS:
            count *= 2
        else:
            batches -= 1
    return {"seconds": least}


def views(case: Case, buffers: list[Any], xp: Any = np) -> list[Any]:
    return [data.view(b, operand, xp) for b, operand in zip(buffers, case.operands, strict=True)]


def same_dtype(got: str, wanted: str) -> bool:
    """An unsigned sum may come back signed: the bits are the same."""
    return got == wanted or (got, wanted) == ("i64", "u64")
