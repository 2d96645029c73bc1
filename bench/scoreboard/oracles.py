"""Each case's exact result at a sample of positions, and the error allowed there.

Floats compute in f64, f64 itself in long double, and integers in 64 bits.
"""

import warnings
from dataclasses import dataclass
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from . import data
from .cases import DTYPES, INTEGERS, Case
from .data import Array
from .formulas import formula

SAMPLES = 8192


@dataclass(frozen=True)
class Expected:
    """An error is relative to `scale`, and right if it is at most `allowed`."""

    exact: Array
    scale: Array
    allowed: Array

    def judge(self, got: Array) -> tuple[float, bool]:
        """The largest relative error, and whether every value is within its bound."""
        with np.errstate(all="ignore"):
            same = (got == self.exact) | (np.isnan(got) & np.isnan(self.exact))
            error = np.where(same, 0, np.nan_to_num(np.abs(got - self.exact), nan=np.inf))
            relative = error / np.where(self.scale > 0, self.scale, 1)
            return float(np.minimum(relative.max(), 1e99)), bool((error <= self.allowed).all())


def positions(case: Case) -> Array:
    """Row-major positions in the result: all of a small one, else both ends and a scattering."""
    count = prod(case.result_shape)
    if count <= SAMPLES:
        return np.arange(count, dtype=np.int64)
    scattered = np.random.default_rng(count).integers(0, count, SAMPLES - 256)
    return np.sort(np.concatenate([np.arange(128), scattered, np.arange(count - 128, count)]))


def sample(array: Any, at: Array) -> Array:
    array = np.atleast_1d(array)
    return np.asarray(array[np.unravel_index(at, array.shape)])


def expected(case: Case, periods: list[Array]) -> Expected:
    at = positions(case)
    xs = [data.view(data.expand(p, o), o) for p, o in zip(periods, case.operands, strict=True)]
    with warnings.catch_warnings(action="ignore"):
        if case.family == "elementwise":
            if case.op == "outer":
                xs[0] = xs[0][:, None]
            xs = [_widen(sample(np.broadcast_to(x, case.shape), at), case) for x in xs]
            exact, scale, tolerance = _elementwise(case, xs)
        else:
            exact, scale, tolerance = _along_axes(case, [_widen(x, case) for x in xs])
            exact, scale = sample(exact, at), sample(np.broadcast_to(scale, np.shape(exact)), at)
        return _bounded(case.result_dtype, exact, np.abs(scale), tolerance)


def _widen(x: Array, case: Case) -> Array:
    if x.dtype.kind in "biu":
        return x.astype(np.int64)
    if x.dtype.kind == "c":
        return x.astype(np.complex128)
    return x.astype(np.longdouble if case.dtype == "f64" else np.float64)


def _bounded(dtype: str, exact: Array, scale: Array, tolerance: float) -> Expected:
    """Allows half an ulp of the result's dtype beyond `tolerance` times the scale."""
    scale = np.nan_to_num(scale.astype(np.float64), nan=0, posinf=0)
    allowed = tolerance * scale
    if dtype in INTEGERS or dtype == "bool":
        # The cast wraps and truncates as the operation does.
        return Expected(exact.astype(DTYPES[dtype]).astype(np.clongdouble), scale, allowed)
    info: Any = ml_dtypes.finfo(DTYPES[dtype])
    rounded = exact.astype(np.complex128 if exact.dtype.kind == "c" else np.float64)
    overflowed = rounded.astype(DTYPES[dtype]).astype(rounded.dtype)
    exact = np.where(np.isfinite(overflowed), exact, overflowed).astype(np.clongdouble)
    magnitude = np.fmax(np.nan_to_num(np.abs(rounded), posinf=0), float(info.smallest_normal))
    half_ulp = np.ldexp(float(info.eps) / 4, np.frexp(magnitude)[1])
    return Expected(exact, scale, allowed + half_ulp * (2**0.5 if dtype == "complex64" else 1))


def _elementwise(case: Case, xs: list[Array]) -> tuple[Array, Array, float]:
    ulps = 0.0
    match case.op:
        case "copy" | "astype":
            exact = xs[0]
        case "clip":
            exact = np.clip(xs[0], case.params["low"], case.params["high"])
        case "outer":
            exact = xs[0] * xs[1]
        case op:
            exact = getattr(np, op)(*xs)
            ulps = 2 if op in ("exp", "log", "tanh") else 0
    if case.result_dtype in INTEGERS or case.result_dtype == "bool":
        return exact, exact.astype(np.float64), 0
    if case.dtype == "complex64":
        ulps = 4
    # The small addition covers the oracle's own rounding, and a narrow float's passage through f32.
    if case.dtype == "f64":
        return exact, exact, (ulps + 2**-10) * 2**-52
    return exact, exact, (ulps + (2**-10 if case.dtype == "f32" else 0.5)) * 2**-23


def _along_axes(case: Case, xs: list[Array]) -> tuple[Any, Any, float]:
    """The exact result, the scale of its error, and the tolerance relative to that."""
    x, axis, params = xs[0], case.axis, case.params
    double = case.result_dtype == "f64"
    summed, derived = (2**-47, 2**-40) if double else (2**-21, 2**-18)
    if case.result_dtype in INTEGERS:
        summed = derived = 0
    elif x.dtype.kind == "i":
        x = x.astype(np.longdouble)

    match case.op:
        case "sum" | "mean" | "cumsum" | "nanmean":
            add = getattr(np, case.op)
            return add(x, axis), add(np.abs(x), axis), summed
        case "masked_sum":
            return (x * xs[1]).sum(axis), np.abs(x * xs[1]).sum(axis), summed
        case "prod" | "cumprod":
            exact = getattr(np, case.op)(x, axis)
            return exact, exact, case.lane * 2**-50 if x.dtype.kind == "c" else case.lane * 2**-51
        case "max" | "min" | "nanmax":
            exact = getattr(np, case.op)(x, axis)
            return exact, exact, 0
        case "cummax":
            exact = np.maximum.accumulate(x, axis)
            return exact, exact, 0
        case "any" | "all":
            return getattr(np, case.op)(x, axis), 1, 0
        case "argmax":
            index = x.argmax(axis)
            if axis is None and "first_coordinate" in params:
                index //= prod(case.shape[1:])
            return index, case.lane, 0
        case "var" | "std":
            # The shift makes a constant lane's variance exactly 0.
            first = x[tuple(slice(1 if a in case.axes else None) for a in range(x.ndim))]
            exact = getattr(np, case.op)(x - first, axis)
            return exact, exact, derived
        case "norm":
            exact = np.sqrt((np.abs(x) ** 2).sum(axis))
            return exact, exact, derived
        case "logsumexp":
            exact = np.log(np.exp(x).sum(axis))
            return exact, np.maximum(np.abs(exact), 1), derived
        case "softmax" | "softmax_steps":
            exact = np.exp(x)
            exact /= exact.sum(axis, keepdims=True)
            return exact, exact, derived
        case "layer_norm" | "rms_norm":
            if case.op == "layer_norm":
                x = x - x.mean(axis, keepdims=True)
            exact = x / np.sqrt((x * x).mean(axis, keepdims=True) + params["eps"]) * xs[1]
            exact = exact + xs[2] if case.op == "layer_norm" else exact
            return exact, np.abs(exact) + xs[1], derived
        case "top_k":
            exact = np.take(-np.sort(-x, axis), np.arange(int(params["k"])), axis)
            return exact, exact, 0
        case "median" | "quantile":
            exact = np.quantile(x, params.get("q", 0.5), axis)
            return exact, np.abs(x).max(axis), derived
        case "histogram":
            edges = np.linspace(params["low"], params["high"], int(params["bins"]) + 1)
            exact = np.histogram(x.astype(np.float64), edges)[0]
            return exact, exact, 0
        case "segment_sum":
            exact, scale = np.zeros((2, *case.result_shape), x.dtype)
            np.add.at(exact, xs[1], x)
            np.add.at(scale, xs[1], np.abs(x))
            return exact, scale, summed

    exact = formula(case.op, np)(*xs)
    if case.op == "quantise":
        return exact, 128, 1 / 128  # A value near a tie may round either way.
    if case.op == "zscore":
        # Rounding the mean costs as much as the mean is larger than the spread.
        return exact, np.abs(exact) + np.abs(x).max(0) / x.std(0), derived
    return exact, np.maximum(np.abs(exact), 1), derived
