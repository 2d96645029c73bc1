"""Eager PyTorch."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

from ..cases import DTYPES, FLOATS, FP8, INTEGERS, Case, Operand
from ..data import Array
from ..formulas import formula
from .serve import Call, Run, serve

TORCH = {name: getattr(torch, dtype.name) for name, dtype in DTYPES.items()}
NAMES = {dtype: name for name, dtype in TORCH.items()}
AS_NUMPY = SimpleNamespace(
    **{
        f: getattr(torch, f) for f in ("sum", "mean", "abs", "exp", "tanh", "sqrt", "round", "int8")
    },
    max=torch.amax,
    std=lambda x, axis, keepdims: x.std(axis, correction=0, keepdim=keepdims),
    astype=torch.Tensor.to,
)


def prepare(case: Case, buffers: list[Array]) -> list[Call]:
    xs = [_tensor(b, operand) for b, operand in zip(buffers, case.operands, strict=True)]
    function = _operation(case)
    # PyTorch has no negative strides, and next to no arithmetic on fp8.
    flip = case.layout == "reversed"
    widen = case.dtype in FP8 and case.op not in ("astype", "copy", "where")

    def adapt(x: Any, operand: Operand) -> Any:
        x = x.float() if widen and operand.dtype in FP8 else x
        if operand.layout != "reversed":
            return x
        return x.view(torch.uint8).flip(-1).view(x.dtype) if x.itemsize == 1 else x.flip(-1)

    x, y = xs[0], xs[-1]
    spelled_out: dict[int, Run] = {1: lambda: function(x), 2: lambda: function(x, y)}
    run = (
        (lambda: function(*map(adapt, xs, case.operands)))
        if flip or widen
        else spelled_out.get(len(xs), lambda: function(*xs))
    )
    wanted = TORCH[case.result_dtype]
    return [Call("", run, _array, cast=lambda result: result.to(wanted))]


def _tensor(buffer: Array, operand: Operand) -> Any:
    x = torch.from_numpy(buffer.view(np.uint8)).view(TORCH[operand.dtype])
    match operand.layout:
        case "transposed":
            return x.permute(*reversed(range(x.ndim)))
        case "every-second":
            return x[..., ::2]
    return x.expand(operand.shape)


def _array(x: Any) -> Any:
    bits = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[x.itemsize]
    return x.view(bits).numpy().view(DTYPES[NAMES[x.dtype]])


def _operation(case: Case) -> Callable[..., Any]:
    axis, axes, params = case.axis, case.axes, case.params
    result, functional = TORCH[case.result_dtype], torch.nn.functional
    exact = case.dtype in INTEGERS or case.dtype == "bool"

    if case.family == "fused":
        return formula(case.op, AS_NUMPY)
    match case.op:
        case "mean" if exact:
            return lambda x: x.mean(axis, dtype=result)
        case "sum" | "mean" | "argmax" | "any" | "all" | "cumsum" | "cumprod" | "softmax":
            method = getattr(torch.Tensor, case.op)
            return method if axis is None else lambda x: method(x, axis)
        case "max" | "min":
            method = getattr(torch.Tensor, case.op if axis is None else "a" + case.op)
            return method if axis is None else lambda x: method(x, axis)
        case "prod" if axis is None:
            return lambda x: x.prod()
        case "prod":

            def prod(x: Any) -> Any:
                for each in reversed(axes):
                    x = x.prod(each)
                return x

            return prod
        case "var" | "std":
            method = getattr(torch.Tensor, case.op)
            if exact:
                return lambda x: method(x.double(), axis, correction=0)
            return lambda x: method(x, axis, correction=0)
        case "norm":
            norm = torch.linalg.vector_norm
            return (lambda x: norm(x.double(), 2, axis)) if exact else lambda x: norm(x, 2, axis)
        case "clip":
            low, high = params["low"], params["high"]
            return lambda x: x.clamp(low, high)
        case "astype":
            return lambda x: x.to(result)
        case "copy":
            return lambda x: x.contiguous()
        case "cummax":
            return lambda x: x.cummax(axis)[0]
        case "logsumexp":
            return lambda x: x.logsumexp(axes)
        case "layer_norm" | "rms_norm":
            normalise, width, eps = getattr(functional, case.op), case.shape[-1:], params["eps"]
            return lambda x, *affine: normalise(x, width, *affine, eps)
        case "nanmean":
            return lambda x: x.nanmean(axis)
        case "nanmax":
            return lambda x: x.nan_to_num(-torch.inf).amax(axes)
        case "masked_sum":
            return lambda x, mask: (x * mask).sum(axis)
        case "top_k":
            return lambda x: x.topk(params["k"], axis)[0]
        case "median" | "quantile":
            # torch.median does not average the middle two.
            q, working = params.get("q", 0.5), result if result.itemsize > 2 else torch.float32
            return lambda x: x.to(working).quantile(q, axis)
        case "histogram":
            working = torch.float64 if case.dtype == "f64" else torch.float32
            return lambda x: x.to(working).histc(params["bins"], params["low"], params["high"])
        case "segment_sum":
            working = result if case.dtype in FLOATS else torch.int64
            shape = case.result_shape
            return lambda x, ids: torch.zeros(shape, dtype=working).index_add_(
                0, ids, x.to(working)
            )
    function: Callable[..., Any] = getattr(torch, case.op)
    return function


torch.set_grad_enabled(False)
serve(torch.__version__, prepare, alignment=64)
