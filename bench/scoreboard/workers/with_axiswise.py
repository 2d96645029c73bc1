"""axiswise's Python package, on NumPy arrays."""

from collections.abc import Callable
from typing import Any

import axiswise
import numpy as np

from ..cases import DTYPES, Case
from ..data import Array
from ..formulas import formula
from .serve import Absent, Call, Run, serve, views

RENAMED = {"copy": "ascontiguousarray", "masked_sum": "sum"}
WITHOUT_OUT = {"copy", "astype", "where", "top_k", "histogram"}


def prepare(case: Case, buffers: list[Array]) -> list[Call]:
    name = "fuse" if case.family == "fused" else RENAMED.get(case.op, case.op)
    if not hasattr(axiswise, name):
        raise Absent(f"no axiswise.{name}")
    function = getattr(axiswise, name)
    args, options = _arguments(case, views(case, buffers))
    if case.op == "first_call":
        return [Call("", lambda: axiswise.fuse(formula(case.op, np))(*args))]
    if case.family == "fused":
        function = function(formula(case.op, np))

    run = _bind(function, args, options)
    if case.op in ("top_k", "histogram"):
        return [Call("", run, lambda pair: pair[0])]
    if case.op in WITHOUT_OUT or case.family == "fused":
        return [Call("", run)]
    into = _bind(function, args, {**options, "out": np.empty_like(run())})
    return [Call("", run), Call("out=", into, role="into")]


def _arguments(case: Case, xs: list[Array]) -> tuple[list[Any], dict[str, Any]]:
    x, axis, params = xs[0], case.axis, case.params
    match case.op:
        case "clip":
            return [x, params["low"], params["high"]], {}
        case "astype":
            return [x, DTYPES[case.result_dtype]], {}
        case "layer_norm" | "rms_norm":
            affine = dict(zip(("weight", "bias"), xs[1:], strict=False))
            return [x], {"axis": axis, "eps": params["eps"], **affine}
        case "masked_sum":
            return [x], {"axis": axis, "where": xs[1]}
        case "top_k":
            return [x, params["k"]], {"axis": axis}
        case "quantile":
            return [x, params["q"]], {"axis": axis}
        case "histogram":
            return [x], {"bins": params["bins"], "range": (params["low"], params["high"])}
        case "segment_sum":
            return [*xs, params["segments"]], {}
    return xs, {} if case.family in ("elementwise", "fused") else {"axis": axis}


def _bind(function: Callable[..., Any], args: list[Any], options: dict[str, Any]) -> Run:
    """Spells the common calls out: unpacking arguments costs as much as a small call does."""
    a, b = args[0], args[-1]
    axis, out = options.get("axis"), options.get("out")
    match len(args), *options:
        case (1,):
            return lambda: function(a)
        case (2,):
            return lambda: function(a, b)
        case 1, "axis":
            return lambda: function(a, axis=axis)
        case 1, "out":
            return lambda: function(a, out=out)
        case 2, "out":
            return lambda: function(a, b, out=out)
        case 1, "axis", "out":
            return lambda: function(a, axis=axis, out=out)
        case (_,):
            return lambda: function(*args)
    return lambda: function(*args, **options)


serve(axiswise.__version__, prepare)
