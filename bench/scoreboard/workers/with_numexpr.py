"""numexpr, with its expressions compiled before timing."""

from collections.abc import Callable
from typing import Any

import numexpr
import numpy as np
from numexpr.necompiler import getType

from ..cases import DTYPES, Case
from ..data import Array
from ..formulas import GELU_CUBIC, GELU_SCALE, A, B, C
from .serve import Absent, Call, Run, serve, views

# Numbers are passed as operands, because a literal would turn f32 into f64.
EXPRESSIONS: dict[str, tuple[str, tuple[float, ...]]] = {
    "add": ("a + b", ()),
    "multiply": ("a * b", ()),
    "outer": ("a * b", ()),
    "divide": ("a / b", ()),
    "remainder": ("a % b", ()),
    "maximum": ("maximum(a, b)", ()),
    "less": ("a < b", ()),
    "where": ("where(a, b, c)", ()),
    "clip": ("where(a < b, b, where(a > c, c, a))", ()),
    **{op: (f"{op}(a)", ()) for op in ("abs", "exp", "log", "tanh")},
    "axpby": ("c * a + d * b + e", (A, B, C)),
    "gelu": ("b * a * (1 + tanh(c * (a + d * a * a * a)))", (0.5, GELU_SCALE, GELU_CUBIC)),
}


def prepare(case: Case, buffers: list[Array]) -> list[Call]:
    if case.dtype not in ("f32", "f64", "i32", "i64", "bool", "complex64"):
        raise Absent("no such dtype")
    run, wanted = _operation(case, views(case, buffers)), DTYPES[case.result_dtype]
    if wanted.kind == "c":
        return [Call("", run, cast=lambda result: result.astype(wanted))]
    return [Call("", run, cast=lambda result: result.real.astype(wanted))]


def _compile(expression: str, *examples: Any) -> Callable[..., Any]:
    signature = [(name, getType(np.asarray(x))) for name, x in zip("abcde", examples, strict=False)]
    try:
        program = numexpr.NumExpr(expression, signature)
    except NotImplementedError as error:
        raise Absent(str(error)) from error
    return lambda *xs: program(*xs, order="K", casting="same_kind", ex_uses_vml=False)


def _operation(case: Case, xs: list[Any]) -> Run:
    x, y = xs[0], xs[-1]
    if case.op in EXPRESSIONS:
        expression, numbers = EXPRESSIONS[case.op]
        args = [*xs, *(np.array(n, x.dtype) for n in (*numbers, *case.params.values()))]
        if case.op == "outer":
            args[0] = x[:, None]
        evaluate = _compile(expression, *args)
        return lambda: evaluate(*args)

    # Its own reductions run on one thread and trail NumPy's, so users leave those to NumPy.
    match case.op:
        case "squared_distance":
            squares = _compile("(a - b) ** 2", x, y)
            return lambda: squares(x, y).sum()
        case "max_abs_diff":
            gaps = _compile("abs(a - b)", x, y)
            return lambda: gaps(x, y).max()
        case "softmax_steps":
            exp, divide = _compile("exp(a - b)", x, x), _compile("a / b", x, x)
            return lambda: divide(e := exp(x, x.max(-1, keepdims=True)), e.sum(-1, keepdims=True))
        case "zscore":
            zscore = _compile("(a - b) / c", x, x, x)
            return lambda: zscore(x, x.mean(0), x.std(0))
        case "quantise":
            scale = _compile("round(a * b)", x, x)
            return lambda: scale(x, 127 / np.abs(x).max(-1, keepdims=True))
    if case.op in ("sum", "prod", "max", "min") and not isinstance(case.axis, tuple):
        axis = "" if case.axis is None else f", axis={case.axis}"
        reduce = _compile(f"{case.op}(a{axis})", x)
        return lambda: reduce(x)
    raise Absent("no such function")


serve(numexpr.__version__, prepare)
