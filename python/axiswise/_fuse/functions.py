"""NumPy's and axiswise's arithmetic on traced values, with their signatures."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .traced import FUNCTIONS, Traced, elementwise, to_node, unsupported
from .views import array, astype, listed, ravel, supports, traced

__all__ = ["FUNCTIONS", "elementwise"]


def _refuse_out(out: Any) -> None:
    if out is not None:
        raise unsupported("`out=`", "use the result")


def _optional(x: Any) -> Any:
    return None if x is None else to_node(x)


def _axes(axis: Any) -> list[int] | None:
    return None if axis is None else [operator.index(n) for n in listed(axis)]


def _ufunc(
    name: str, arity: int, *args: Any, out: Any = None, dtype: Any = None, where: Any = True
) -> Any:
    _refuse_out(args[arity] if len(args) > arity else out)
    if where is not True:
        raise unsupported("`where=` in an elementwise function", "write `np.where`")
    result = elementwise(name, *(args if dtype is None else (astype(x, dtype) for x in args)))
    # NumPy's result has a dtype, even where its operands are Python's numbers.
    return array(result) if result.is_weak else result


def _reduce(
    name: str,
    a: Any,
    axis: Any = None,
    *,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    correction: Any = 0,
    initial: Any = None,
    where: Any = True,
) -> Any:
    _refuse_out(out)
    mask = None if where is True else to_node(where)
    initial = initial.item() if isinstance(initial, np.generic | Traced) else initial
    options = _axes(axis), bool(keepdims), dtype, float(correction), initial, mask
    return Traced(to_node(a).reduce(name, *options))


def _total(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Any:
    return _reduce(
        name, a, axis, dtype=dtype, out=out, keepdims=keepdims, initial=initial, where=where
    )


def _extreme(
    name: str,
    a: Any,
    axis: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
    dtype: Any = None,
) -> Any:
    return _total(name, a, axis, dtype, out, keepdims, initial, where)


def _spread(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: Any = 0,
    keepdims: bool = False,
    *,
    correction: Any = None,
    **options: Any,
) -> Any:
    ddof = ddof if correction is None else correction
    return _reduce(
        name, a, axis, dtype=dtype, out=out, keepdims=keepdims, correction=ddof, **options
    )


def _scan(
    name: str,
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    *,
    exclusive: bool = False,
    reverse: bool = False,
    include_initial: bool = False,
) -> Any:
    _refuse_out(out)
    a, axis = (ravel(a), 0) if axis is None else (a, axis)
    return Traced(a.node.scan(name, axis, dtype, [exclusive, reverse, include_initial]))


def _normalize(
    name: str,
    x: Any,
    weight: Any = None,
    bias: Any = None,
    eps: Any = 1e-5,
    *,
    axis: int = -1,
    out: Any = None,
) -> Any:
    _refuse_out(out)
    if type(eps) is not Traced:
        return Traced(to_node(x).normalize(name, axis, eps, _optional(weight), _optional(bias)))
    # The kernels take a fixed `eps`, so a float argument gets the formula.
    row, along = {"axis": axis, "keepdims": True}, (..., *[None] * (x.ndim - 1 - axis % x.ndim))
    centred = x - x.mean(**row) if name == "layer_norm" else x
    result = centred / np.sqrt(
        (x.var(**row) if name == "layer_norm" else (x * x).mean(**row)) + eps
    )
    dtype = result.dtype
    result = result if weight is None else result * traced(weight)[along]
    result = result if bias is None else result + traced(bias)[along]
    return result if result.dtype == dtype else astype(result, dtype)


def _quantile(
    skips_nan: bool,
    scale: int,
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    dtype: Any = None,
) -> Any:
    _refuse_out(out)
    fractions = np.asarray(q, float) / scale
    node = a.node.quantile(
        np.atleast_1d(fractions).tolist(), method, skips_nan, _axes(axis), keepdims, dtype
    )
    return Traced(node if fractions.ndim else node.squeeze(0))


def _median(
    skips_nan: bool,
    a: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
    *,
    dtype: Any = None,
) -> Any:
    return _quantile(skips_nan, 1, a, 0.5, axis, out, keepdims=keepdims, dtype=dtype)


def _top_k(largest: bool, x: Any, k: int, axis: int = -1) -> tuple[Any, ...]:
    return tuple(map(Traced, x.node.top_k(k, axis, largest)))


def _pair(first: str, second: str, a: Any, axis: Any = None, **options: Any) -> tuple[Any, Any]:
    shared = {key: value for key, value in options.items() if key not in ("ddof", "correction")}
    return FUNCTIONS[first](a, axis, **shared), FUNCTIONS[second](a, axis, **options)


for _name, _arity in _native._Node.operations():
    FUNCTIONS[_name] = partial(_ufunc, _name, _arity)
_FAMILIES: dict[Callable[..., Any], str] = {
    _total: "sum prod mean nansum nanprod nanmean logsumexp",
    _extreme: "max min nanmax nanmin argmax argmin nanargmax nanargmin any all count_nonzero",
    _spread: "var std nanvar nanstd",
    _scan: "cumsum cumprod cummax cummin nancumsum nancumprod",
}
for _function, _names in _FAMILIES.items():
    FUNCTIONS.update({name: partial(_function, name) for name in _names.split()})
for _prefix, _skips in (("", False), ("nan", True)):
    FUNCTIONS[f"{_prefix}quantile"] = partial(_quantile, _skips, 1)
    FUNCTIONS[f"{_prefix}percentile"] = partial(_quantile, _skips, 100)
    FUNCTIONS[f"{_prefix}median"] = partial(_median, _skips)
for _alias in [
    "rint=round",
    "absolute=abs",
    "fabs=abs",
    "power=pow",
    "true_divide=divide",
    "mod=remainder",
    "conjugate=conj",
    "invert=bitwise_invert",
    "left_shift=bitwise_left_shift",
    "expit=sigmoid",
    "right_shift=bitwise_right_shift",
    "arcsin=asin",
    "arccos=acos",
    "arctan=atan",
    "arctan2=atan2",
    "arcsinh=asinh",
    "arccosh=acosh",
    "arctanh=atanh",
    "amax=max",
    "amin=min",
    "cumulative_sum=cumsum",
    "cumulative_prod=cumprod",
]:
    FUNCTIONS[_alias.split("=")[0]] = FUNCTIONS[_alias.split("=")[1]]
FUNCTIONS.update(
    softmax=lambda x, axis=-1, **options: _normalize("softmax", x, axis=axis, **options),
    log_softmax=lambda x, axis=-1, **options: _normalize("log_softmax", x, axis=axis, **options),
    layer_norm=partial(_normalize, "layer_norm"),
    rms_norm=lambda x, weight=None, eps=1e-5, **options: _normalize(
        "rms_norm", x, weight, None, eps, **options
    ),
    top_k=partial(_top_k, True),
    bottom_k=partial(_top_k, False),
    minmax=partial(_pair, "min", "max"),
    mean_var=partial(_pair, "mean", "var"),
    max_with_index=partial(_pair, "max", "argmax"),
    min_with_index=partial(_pair, "min", "argmin"),
    ptp=lambda *args, **options: operator.sub(*_pair("max", "min", *args, **options)),
    outer=lambda a, b: ravel(a)[:, None] * ravel(b),
    exp2=lambda x: FUNCTIONS["pow"](2.0, x),
)


@supports("clip")
def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Any:
    _refuse_out(out)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return Traced(to_node(a).clip(_optional(low), _optional(high)))


@supports("round", "around")
def _round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    _refuse_out(out)
    if decimals == 0 or (a.dtype.kind in "iub" and decimals > 0):
        return FUNCTIONS["rint"](a)
    if a.dtype.kind in "iub":
        raise unsupported("rounding integers to tens", "write it with `//`")
    scale = 10.0 ** abs(decimals)
    return np.rint(a * scale) / scale if decimals > 0 else np.rint(a / scale) * scale


@supports("where")
def _where(condition: Any, *values: Any, out: Any = None) -> Any:
    if len(values) != 2:
        raise unsupported("`np.where` with one argument", "give the two values to choose from")
    return _ufunc("where", 3, condition, *values, out=out)


@supports("nan_to_num")
def _nan_to_num(x: Any, *, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind in "iub":
        return array(x)
    if x.dtype.kind != "f":
        raise unsupported(f"`nan_to_num` of {x.dtype}", "write `np.where(np.isnan(x), 0, x)`")
    largest = float(np.finfo(x.dtype).max)
    high, low = largest if posinf is None else posinf, -largest if neginf is None else neginf
    return np.where(np.isnan(x), nan, np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))


@supports("isclose")
def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = traced(a), traced(b)
    b = b if b.dtype.kind not in "iub" else b * 1.0
    close = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return close | np.isnan(a) & np.isnan(b) if equal_nan else close


@supports("allclose")
def _allclose(*args: Any, **options: Any) -> Any:
    return _isclose(*args, **options).all()


@supports("vector_norm")
def _vector_norm(x: Any, *, ord: Any = 2, **options: Any) -> Any:
    ord, x = float(ord), x * 1.0 if x.dtype.kind in "iub" else x
    if ord == 2:
        return _reduce("norm", x, **options)
    if ord in (np.inf, -np.inf):
        return _reduce("max" if ord > 0 else "min", abs(x), **options)
    if ord == 0:
        return _reduce("sum", astype(x != 0, abs(x).dtype), **options)
    return (
        _reduce("sum", abs(x), **options)
        if ord == 1
        else _reduce("sum", abs(x) ** ord, **options) ** (1 / ord)
    )


@supports("norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, **options: Any) -> Any:
    is_usual = ord is None or isinstance(ord, str) and ord == "fro"
    if not is_usual and (x.ndim if axis is None else len(listed(axis))) != 1:
        raise unsupported("this matrix norm", "use `np.linalg.vector_norm`")
    return _vector_norm(x, ord=2 if is_usual else ord, axis=axis, keepdims=keepdims, **options)


def _summed(products: Any, axis: Any, **options: Any) -> Any:
    total = products.sum(axis, **options)
    keeps_dtype = total.dtype == products.dtype or options.get("dtype") is not None
    return total if keeps_dtype else astype(total, products.dtype)


def _aligned(a: Any, b: Any, axes: tuple[int, int]) -> None:
    """A contracted axis does not broadcast."""
    if (a.node.shape[axes[0]][1] == 1) != (b.node.shape[axes[1]][1] == 1):
        raise ValueError(f"the axes to sum over differ in {a!r} and {b!r}")


@supports("vecdot")
def _vecdot(a: Any, b: Any, *, axis: int = -1, **options: Any) -> Any:
    a, b = traced(a), traced(b)
    _aligned(a, b, (axis, axis))
    return _summed((a.conj() if a.dtype.kind == "c" else a) * b, axis, **options)


@supports("matmul", "dot")
def _matmul(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    if min(a.ndim, b.ndim) != 1:
        raise unsupported("a product of two matrices", "pass its result as an argument")
    axis = -1 if b.ndim == 1 else -2
    _aligned(a, b, (-1, axis))
    return _summed((a if b.ndim == 1 else a[:, None]) * b, axis)


@supports("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    a = traced(a)
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights = traced(weights)
    weights = weights * 1.0 if weights.dtype.kind in "iub" and a.dtype.kind in "iub" else weights
    if weights.ndim == 1 < a.ndim:
        weights = weights[(..., *[None] * (a.ndim - 1 - operator.index(axis) % a.ndim))]
    everywhere = np.broadcast_to(weights, a.shape)
    return (a * weights).sum(axis, keepdims=keepdims) / astype(everywhere, (a * weights).dtype).sum(
        axis, keepdims=keepdims
    )
