"""Arrays of about one size in every dtype, layout and kind of values."""

from functools import lru_cache
from math import isqrt, log2, prod
from typing import Any

import ml_dtypes
import numpy as np

from scoreboard import cases
from scoreboard.data import Array

DTYPES: dict[str, np.dtype[Any]] = cases.DTYPES | {
    name: np.dtype(code)
    for name, code in {"u16": "u2", "u32": "u4", "i16": "i2", "complex128": "c16"}.items()
}
LAYOUTS = ("row-major", "transposed", "every-second", "reversed", "broadcast", "one-transposed")
HARD_LAYOUTS = (
    *("Nx1", "Nx2", "Nx3", "Nx7", "Nx17", "Nx65", "2xN", "3xN", "17xN", "Nx3-gapped", "Nx3x3"),
    *("rank-8-shuffled", "rank-high", "rank-high-shuffled", "stride-4096", "stride-4096-mixed"),
)
HARD_VALUES = ("subnormal", "half-nan", "half-infinite", "huge", "sorted", "constant")


def is_inexact(dtype: str) -> bool:
    return dtype in cases.FLOATS or dtype.startswith("complex")


@lru_cache(maxsize=16)
def array(dtype: str, layout: str, values: str, size: int, operand: int) -> Array:
    """The call's operand of that number. Mixed layouts differ between the first and the others."""

    def filled(*shape: int) -> Array:
        return _values(dtype, values, prod(shape), operand).reshape(shape)

    rows, columns = isqrt(size) - 5, isqrt(size) + 7
    match layout:
        case "transposed" | "one-transposed" if layout == "transposed" or operand == 0:
            return filled(columns, rows).T
        case "row-major" | "one-transposed":
            return filled(rows, columns)
        case "every-second":
            return filled(rows, 2 * columns)[:, ::2]
        case "reversed":
            return filled(rows, columns)[:, ::-1]
        case "broadcast":
            return np.broadcast_to(filled(1, columns), (rows, columns))
        case "Nx3-gapped":
            return filled(size // 3, 4)[:, :3]
        case "stride-4096" | "stride-4096-mixed":
            side = isqrt(size)
            pitch = 1 << (max(4096 // DTYPES[dtype].itemsize, side) - 1).bit_length()
            square = filled(side, pitch)[:, :side]
            return square.T if layout.endswith("mixed") and operand == 0 else square
        case "rank-8-shuffled" | "rank-high" | "rank-high-shuffled":
            rank = 8 if "8" in layout else round(log2(size))
            dense = filled(*[round(size ** (1 / rank))] * rank)
            order = np.random.default_rng(operand).permutation(rank)
            return dense.transpose(order) if layout.endswith("shuffled") else dense
    extents = layout.split("x")
    long = size // prod(int(extent) for extent in extents if extent != "N")
    return filled(*(long if extent == "N" else int(extent) for extent in extents))


def _values(dtype: str, kind: str, count: int, seed: int) -> Array:
    if kind in ("zeros", "ones", "constant"):
        return np.full(count, ("zeros", "ones", "constant").index(kind), DTYPES[dtype])
    uniform = _uniform(count, seed)
    if not is_inexact(dtype):
        values = uniform < 0.5 if dtype == "bool" else 1 + 99 * uniform
        return (np.sort(values) if kind == "sorted" else values).astype(DTYPES[dtype])

    # Between 0.25 and 1, which is in the domain of all but `acosh`.
    values, limits = 0.25 + 0.75 * uniform, ml_dtypes.finfo(DTYPES[dtype])
    match kind:
        case "subnormal":
            values *= float(limits.smallest_normal) / 2
        case "huge":
            values *= float(limits.max) / 2
        case "half-nan" | "half-infinite":
            values[uniform[::-1] < 0.5] = np.nan if kind == "half-nan" else np.inf
        case "sorted":
            values.sort()
    result = values.astype(DTYPES[dtype])
    if dtype.startswith("complex"):
        result.imag = values[::-1]
    return result


@lru_cache(maxsize=8)
def _uniform(count: int, seed: int) -> Array:
    return np.random.default_rng(seed).random(count)
