"""Elementwise functions of traced values, with NumPy's signatures."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .traced import FUNCTIONS, Traced, elementwise, to_node, unsupported
from .views import array, astype, ravel, supports, traced


def refuse_out(out: Any) -> None:
    if out is not None:
        raise unsupported("`out=`", "use the result")


def optional(x: Any) -> Any:
    return None if x is None else to_node(x)


def _ufunc(
    name: str, arity: int, *args: Any, out: Any = None, dtype: Any = None, **options: Any
) -> Any:
    refuse_out(args[arity] if len(args) > arity else out)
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


for _name, _arity in _native._Node.operations():
    FUNCTIONS[_name] = partial(_ufunc, _name, _arity)
FUNCTIONS.update(
    rint=FUNCTIONS["round"],
    fabs=FUNCTIONS["abs"],
    expit=FUNCTIONS["sigmoid"],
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
    refuse_out(out)
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return Traced(to_node(a).clip(optional(low), optional(high)))


@supports("round")
def _round(a: Any, decimals: int = 0, out: Any = None) -> Any:
    refuse_out(out)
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
