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
WITHOUT_OUT = {"copy", "astype", "where", "segment_sum"}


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
    into = _bind(function, args, {**options, "out": np.full_like(run(), case.op != "all")})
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
    """Spells the call out, as a user would: unpacking arguments costs as much as a small call."""
    positional = {f"x{n}": x for n, x in enumerate(args)}
    spelled = ", ".join([*positional, *(f"{name}={name}" for name in options)])
    run: Run = eval(f"lambda: function({spelled})", {"function": function, **positional, **options})
    return run


serve(axiswise.__version__, prepare)
