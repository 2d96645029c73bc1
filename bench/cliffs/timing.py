"""Lists the cases, and times one."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import axiswise
import numpy as np

from .compare import POOLS, Case, Time
from .inputs import DTYPES, HARD_LAYOUTS, HARD_VALUES, LAYOUTS, array, is_inexact
from .operations import SEGMENTS, USUAL_VALUES, Operation

HARD_DTYPES = ("u8", "i64", "bf16", "f32", "f64", "complex64")
AXES = {"all": None, "first": 0, "last": -1}
SLEEP_SECONDS = 1e-3


def cases(operations: list[Operation]) -> Iterator[Case]:
    """The whole grid, then each hard input alone. Cases with the same arrays come together."""
    inputs = [(dtype, layout, "", "") for dtype, layout in product(DTYPES, LAYOUTS)]
    inputs += [(dtype, layout, "", "") for dtype, layout in product(HARD_DTYPES, HARD_LAYOUTS)]
    for dtype, values in product(HARD_DTYPES, HARD_VALUES):
        if is_inexact(dtype) or values in ("sorted", "constant"):
            inputs.append((dtype, "row-major", values, ""))
    inputs += [("f32", "row-major", "", pool) for pair in POOLS.items() for pool in pair]
    for (dtype, layout, values, pool), operation in product(inputs, operations):
        if layout != "one-transposed" or len(operation.operands) > 1:
            for axis in AXES if operation.has_axis else [""]:
                yield Case(operation.name, dtype, layout, axis, values, pool)


def measure(case: Case, operation: Operation, size: int, threads: int, calls: int) -> Time | None:
    """The least time of `calls`, or nothing if the operation refuses the case."""
    arrays = _operands(case, operation, size)
    run = partial(operation.function, *arrays, **({"axis": AXES[case.axis]} if case.axis else {}))
    cores = len(os.sched_getaffinity(0))
    by_pool = {"": threads, "asleep": cores, "crowded": 4 * cores}
    axiswise.set_num_threads(by_pool.get(case.pool, 1))
    try:
        results = run()
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    if isinstance(results, dict):
        results = tuple(results.values())
    moved = [*arrays, *(results if isinstance(results, tuple) else [results])]
    nbytes = sum(np.asarray(x).nbytes for x in moved)
    del results, moved
    pause = SLEEP_SECONDS if case.pool.endswith("asleep") else 0
    return Time(min(_seconds(run, pause) for _ in range(calls)), nbytes)


def _operands(case: Case, operation: Operation, size: int) -> list[Any]:
    values = case.values or USUAL_VALUES.get(operation.name, "")
    arrays: list[Any] = []
    for number, letter in enumerate(operation.operands):
        if letter == "i":
            arrays.append(np.arange(len(arrays[0])) * 7 % min(SEGMENTS, len(arrays[0])))
        else:
            dtype, kind = ("bool", "") if letter == "m" else (case.dtype, values)
            operand = array(dtype, case.layout, kind, size, number)
            arrays.append(operand.reshape(-1) if letter == "f" else operand)
    return arrays


def _seconds(run: Callable[[], Any], pause: float) -> float:
    if pause:
        time.sleep(pause)
    start = time.perf_counter()
    run()
    return time.perf_counter() - start
