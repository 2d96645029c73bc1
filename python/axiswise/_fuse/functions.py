"""NumPy's and axiswise's arithmetic on traced values, with their signatures."""

import operator
from collections.abc import Callable
from contextlib import suppress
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
    name: str, arity: int, *args: Any, out: Any = None, dtype: Any = None, **options: Any
) -> Any:
    _refuse_out(args[arity] if len(args) > arity else out)
    if options.pop("where", True) is not True:
        raise unsupported("`where=` in an elementwise function", "write `np.where`")
    for option in options:
        raise unsupported(f"`{option}=` in an elementwise function", "leave it out")
    result = (
        elementwise(name, *args[:arity]) if dtype is None else _giving(dtype, name, args[:arity])
    )
    # NumPy's result has a dtype, even where its operands are Python's numbers.
    return array(result) if result.is_weak else result


def _giving(dtype: Any, name: str, operands: tuple[Any, ...]) -> Any:
    """As in an eager call, the operands are cast only if that is what gives `dtype`."""
    ones = [(np.ones((), x.dtype), x.is_weak) for x in map(traced, operands)]
    specimens = [one.item() if is_weak else one for one, is_weak in ones]
    function = getattr(_native, "rint" if name == "round" else name)
    # This raises what the eager call would.
    dtype = function(*specimens, dtype=dtype).dtype
    with suppress(TypeError):
        if function(*specimens).dtype == dtype:
            return elementwise(name, *operands)
    return elementwise(name, *(astype(x, dtype) for x in operands))


def reduce(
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
    return reduce(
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
    return reduce(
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
_ALIASES = """rint=round absolute=abs fabs=abs power=pow true_divide=divide mod=remainder
    conjugate=conj invert=bitwise_invert left_shift=bitwise_left_shift expit=sigmoid
    right_shift=bitwise_right_shift arcsin=asin arccos=acos arctan=atan arctan2=atan2 arcsinh=asinh
    arccosh=acosh arctanh=atanh amax=max amin=min cumulative_sum=cumsum cumulative_prod=cumprod"""
for _alias, _name in (pair.split("=") for pair in _ALIASES.split()):
    FUNCTIONS[_alias] = FUNCTIONS[_name]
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
    if decimals < 0:
        return np.rint(a / scale) * scale
    # A value that the scaling overflows has no digits to lose.
    return np.where(np.isfinite(a * scale), np.rint(a * scale) / scale, a)


@supports("where")
def _where(condition: Any, *values: Any, out: Any = None) -> Any:
    if len(values) != 2:
        raise unsupported("`np.where` with one argument", "give the two values to choose from")
    return _ufunc("where", 3, condition, *values, out=out)
