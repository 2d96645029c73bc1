"""Reductions, scans, normalisations and selections of traced values, with their signatures."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .. import _native
from .traced import FUNCTIONS, Traced, to_node
from .ufuncs import optional, refuse_out
from .views import astype, listed, ravel, traced


def _axes(axis: Any) -> list[int] | None:
    return None if axis is None else [operator.index(n) for n in listed(axis)]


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
    refuse_out(out)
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
    refuse_out(out)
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
    refuse_out(out)
    if type(eps) is not Traced:
        return Traced(to_node(x).normalize(name, axis, eps, optional(weight), optional(bias)))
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
    refuse_out(out)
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


_FORMS: dict[str, Callable[..., Any]] = {"total": _total, "extreme": _extreme, "spread": _spread}
for _name, _form in _native._REDUCTIONS.items():
    FUNCTIONS[_name] = partial(_FORMS[_form], _name)
for _name in _native._SCANS:
    FUNCTIONS[_name] = partial(_scan, _name)
for _prefix, _skips in (("", False), ("nan", True)):
    FUNCTIONS[f"{_prefix}quantile"] = partial(_quantile, _skips, 1)
    FUNCTIONS[f"{_prefix}percentile"] = partial(_quantile, _skips, 100)
    FUNCTIONS[f"{_prefix}median"] = partial(_median, _skips)
FUNCTIONS.update(
    cumulative_sum=FUNCTIONS["cumsum"],
    cumulative_prod=FUNCTIONS["cumprod"],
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
)
