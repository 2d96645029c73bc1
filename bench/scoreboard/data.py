"""A case's values: drawn once, handed over in files, and copied by each library."""

from math import prod, sqrt
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from .cases import DTYPES, INTEGERS, Case, Operand

Array = NDArray[Any]

# Longer buffers repeat their values, which is quicker than drawing them. A prime keeps the
# repeats out of step with rows. Selection never repeats, because ties change its work.
PERIOD = 1_299_709


def draw(case: Case, seed: int) -> list[Array]:
    """One period of each operand's buffer."""
    rng = np.random.default_rng([seed, crc32(case.name.encode())])
    return [_values(case, operand, rng).astype(DTYPES[operand.dtype]) for operand in case.operands]


def _values(case: Case, operand: Operand, rng: np.random.Generator) -> Array:
    count = prod(operand.base_shape)
    if case.family != "select":
        count = min(count, PERIOD)
    dtype, fill = operand.dtype, operand.fill

    if fill == "zeros":
        return np.zeros(count, np.float32)
    if fill == "ids":
        return rng.integers(0, int(case.params["segments"]), count)
    if dtype == "bool":
        return np.ones(count) if fill == "positive" else rng.integers(0, 2, count, np.int8)
    if dtype in INTEGERS:
        if fill == "unit":
            return np.ones(count) if dtype == "u8" else rng.integers(0, 2, count, np.int8) * 2 - 1
        low, high = (1, 100) if fill == "positive" else (0, 256) if dtype == "u8" else (-999, 1000)
        return rng.integers(low, high, count, np.int32)

    precision: Any = np.float64 if dtype == "f64" else np.float32
    values: Array
    if fill == "positive":
        values = 0.5 + 3.5 * rng.random(count, precision)
    else:
        values = rng.standard_normal(count, precision)
    if fill == "unit":
        # Logarithms add like a random walk, or in step where broadcasting repeats a value.
        spread = 0.25 / (case.lane if operand.layout == "broadcast" else sqrt(case.lane))
        turn = rng.random(count, precision)
        phase = np.exp(2j * np.pi * turn) if dtype == "complex64" else np.where(turn < 0.5, -1, 1)
        return np.asarray(np.exp(spread * values) * phase)
    if fill == "holes":
        values[rng.random(count, np.float32) < 0.05] = np.nan
    if dtype == "complex64":
        return values + 1j * rng.standard_normal(count, np.float32)
    return values


def expand(period: Array, operand: Operand, alignment: int = 1) -> Array:
    """The operand's whole buffer, in a new allocation of NumPy's."""
    memory = np.empty(operand.nbytes + alignment - 1, np.uint8)
    buffer = memory[-memory.ctypes.data % alignment :][: operand.nbytes].view(period.dtype)
    for start in range(0, buffer.size, period.size):
        buffer[start : start + period.size] = period[: buffer.size - start]
    return buffer.reshape(operand.base_shape)


def read(path: str | Path, operand: Operand, alignment: int) -> Array:
    return expand(np.memmap(path, np.uint8, "r").view(DTYPES[operand.dtype]), operand, alignment)


def view(buffer: Any, operand: Operand, xp: Any = np) -> Any:
    """The operand as a view of its buffer, in NumPy or a library that slices as it does."""
    match operand.layout:
        case "transposed":
            return buffer.T
        case "every-second":
            return buffer[..., ::2]
        case "reversed":
            return buffer[..., ::-1]
        case "broadcast":
            return xp.broadcast_to(buffer, operand.shape)
    return buffer
