"""NumPy, with ml_dtypes for bf16 and fp8."""

from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np

from ..cases import DTYPES, FIXED, FP8, Case
from ..data import Array
from ..formulas import formula
from .serve import Call, Run, serve, views

# The methods, which are a microsecond quicker than the functions.
METHODS = {name: getattr(np.ndarray, name) for name in ("sum", "max", "mean", "std", "astype")}
QUICKEST = SimpleNamespace(**vars(np) | METHODS | {"round": np.rint})


def prepare(case: Case, buffers: list[Array]) -> list[Call]:
    xs, wanted = views(case, buffers), DTYPES[case.result_dtype]
    x, y, axis = xs[0], xs[-1], case.axis
    calls = [Call("", _operation(case, xs), cast=lambda result: result.astype(wanted))]
    if case.op == "masked_sum" and case.size in ("64", "4K"):
        calls.append(Call("where=", lambda: x.sum(axis, wanted, where=y)))
    if case.size == FIXED and x.shape == (8, 8):
        add = np.add
        calls.append(Call("np.add", lambda: add(x, y), role="yardstick"))
    return calls


def _operation(case: Case, xs: list[Any]) -> Run:
    x, y, axis, params = xs[0], xs[-1], case.axis, case.params
    result = DTYPES[case.result_dtype]
    wide = result if case.dtype in FP8 else None

    if case.family == "fused":
        fused = formula(case.op, QUICKEST)
        return lambda: fused(*xs)
    match case.op:
        case "sum" | "prod" | "mean" | "var" | "std" | "cumsum" | "cumprod":
            method = getattr(x, case.op)
            return lambda: method(axis, wide)
        case "max" | "min" | "argmax" | "any" | "all":
            method = getattr(x, case.op)
            return lambda: method(axis)
        case "norm":
            if wide:
                return lambda: np.linalg.vector_norm(x.astype(wide), axis=axis)
            if isinstance(axis, tuple):
                return lambda: np.linalg.vector_norm(x, axis=axis)
            return lambda: np.linalg.norm(x, axis=axis)
        case "where":
            a = xs[1]
            return lambda: np.where(x, a, y)
        case "clip":
            low, high = x.dtype.type(params["low"]), x.dtype.type(params["high"])
            return lambda: x.clip(low, high)
        case "astype":
            return lambda: x.astype(result)
        case "copy":
            return lambda: np.ascontiguousarray(x)
        case "outer":
            return lambda: np.multiply.outer(x, y)
        case "cummax":
            return lambda: np.maximum.accumulate(x, axis)
        case "logsumexp":

            def logsumexp() -> Any:
                top = x.max(axis, keepdims=True)
                return np.log(np.exp(x - top).sum(axis, keepdims=True)) + top

            return logsumexp
        case "softmax":

            def softmax() -> Any:
                e = np.exp(x - x.max(axis, keepdims=True))
                e /= e.sum(axis, keepdims=True)
                return e

            return softmax
        case "layer_norm":
            eps, weight = params["eps"], xs[1]

            def layer_norm() -> Any:
                d = x - x.mean(-1, keepdims=True)
                return d / np.sqrt((d * d).mean(-1, keepdims=True) + eps) * weight + y

            return layer_norm
        case "rms_norm":
            eps = params["eps"]
            return lambda: x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * y
        case "nanmean" | "nanmax" | "median" | "quantile":
            function, q = getattr(np, case.op), [params["q"]] if params else []
            if case.dtype in FP8 | {"bf16"}:  # NumPy does not look for NaN in these dtypes.
                return lambda: function(x.astype(np.float32), *q, axis)
            return lambda: function(x, *q, axis)
        case "masked_sum":
            return lambda: (x * y).sum(axis, wide)
        case "top_k":
            k = int(params["k"])
            last = (slice(None),) * axis + (slice(-k, None),)

            def top_k() -> Any:
                indices = x.argpartition(-k, axis)[last]
                order = np.flip(np.take_along_axis(x, indices, axis).argsort(axis), axis)
                return np.take_along_axis(x, np.take_along_axis(indices, order, axis), axis)

            return top_k
        case "histogram":
            bins, span = int(params["bins"]), (params["low"], params["high"])
            if case.dtype in FP8 | {"bf16", "f16"}:
                return lambda: np.histogram(x.astype(np.float32), bins, span)[0]
            return lambda: np.histogram(x, bins, span)[0]
        case "segment_sum":

            def segment_sum() -> Any:
                sums = np.zeros(case.result_shape, result)
                np.add.at(sums, y, x.astype(result, copy=False))
                return sums

            return segment_sum
    ufunc = getattr(np, case.op)
    return (lambda: ufunc(x)) if len(xs) == 1 else lambda: ufunc(x, y)


serve(f"{np.__version__} (ml_dtypes {ml_dtypes.__version__})", prepare)
