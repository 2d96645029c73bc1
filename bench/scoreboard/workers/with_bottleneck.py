"""Bottleneck, on the cases that it has C loops for: it hands the rest to NumPy."""

import bottleneck as bn
import numpy as np

from ..cases import DTYPES, Case
from ..data import Array
from .serve import Absent, Call, Run, serve, views

# Where the data has no NaN, these give the plain operation's result.
FUNCTIONS = {
    **{op: "nan" + op for op in ("sum", "mean", "max", "min", "argmax", "var", "std")},
    **{op: op for op in ("nanmean", "nanmax", "median")},
    "norm": "ss",
}


def prepare(case: Case, buffers: list[Array]) -> list[Call]:
    if case.op not in FUNCTIONS or case.dtype not in ("f32", "f64", "i32", "i64"):
        raise Absent("no such function")
    if isinstance(case.axis, tuple):
        raise Absent("one axis or all")
    function, axis = getattr(bn, FUNCTIONS[case.op]), case.axis
    (x,), wanted = views(case, buffers), DTYPES[case.result_dtype]

    run: Run = (
        (lambda: np.sqrt(function(x, axis))) if case.op == "norm" else lambda: function(x, axis)
    )
    if axis is None:  # The result is a Python number.
        return [Call("", run, wanted.type)]
    return [Call("", run, cast=lambda result: result.astype(wanted))]


serve(bn.__version__, prepare)
