"""The functions that are formulas of other traced functions."""

from typing import Any

import numpy as np

from .. import _axes
from .functions import reduce
from .traced import unsupported
from .views import array, astype, listed, supports, traced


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
    ord, natural = float(ord), reduce("norm", x).dtype
    if ord == 2:
        return reduce("norm", x, **options)
    dtype = natural if options.get("dtype") is None else options["dtype"]
    sizes = abs(x if x.dtype.kind == "c" else astype(x, natural, copy=False))
    options["dtype"] = dtype
    if ord in (np.inf, -np.inf):
        return reduce("max" if ord > 0 else "min", sizes, **options)
    if ord in (0, 1):
        return reduce("sum", sizes if ord else astype(x != 0, natural), **options)
    # Over the size that counts most, no power overflows.
    wide = astype(sizes, np.float64)
    rows: dict[str, Any] = {**options, "dtype": None, "keepdims": True}
    most = reduce("max" if ord > 0 else "min", wide, initial=0 if ord > 0 else np.inf, **rows)
    scale = np.where((most > 0) & (most < np.inf), most, 1)
    norm = scale * reduce("sum", (wide / scale) ** ord, **rows) ** (1 / ord)
    # Summing axes of extent 1 drops them, unless they are to be kept.
    return reduce("sum", norm, **{**options, "where": True})


@supports("norm")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False, **options: Any) -> Any:
    is_usual = ord is None or isinstance(ord, str) and ord == "fro"
    if not is_usual and (x.ndim if axis is None else len(listed(axis))) != 1:
        raise unsupported("this matrix norm", "use `np.linalg.vector_norm`")
    return _vector_norm(x, ord=2 if is_usual else ord, axis=axis, keepdims=keepdims, **options)


def _aligned(a: Any, b: Any, axes: tuple[int, int]) -> None:
    """A contracted axis does not broadcast."""
    if (a.node.shape[axes[0]][1] == 1) != (b.node.shape[axes[1]][1] == 1):
        raise ValueError(f"the axes to sum over differ in {a!r} and {b!r}")


@supports("vecdot")
def _vecdot(a: Any, b: Any, *, axis: int = -1, **options: Any) -> Any:
    a, b = traced(a), traced(b)
    rank = max(a.ndim, b.ndim)
    a, b = (_axes.lined_up(_axes.of_vectors, x, rank, axis) for x in (a, b))
    for each in listed(axis):
        _aligned(a, b, (each, each))
    # The products are as wide as their sum, so that integers wrap no sooner than it does.
    narrow = a * b
    wide = narrow.sum(dtype=options.get("dtype")).dtype
    if wide.itemsize > narrow.dtype.itemsize:
        a, b = astype(a, wide), astype(b, wide)
    return ((a.conj() if a.dtype.kind == "c" else a) * b).sum(axis, **options)


@supports("matmul", "dot")
def _matmul(a: Any, b: Any) -> Any:
    a, b = traced(a), traced(b)
    if min(a.ndim, b.ndim) != 1:
        raise unsupported("a product of two matrices", "pass its result as an argument")
    axis = -1 if b.ndim == 1 else -2
    _aligned(a, b, (-1, axis))
    products = (a if b.ndim == 1 else a[:, None]) * b
    return astype(products.sum(axis), products.dtype, copy=False)


@supports("average")
def _average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: bool = False) -> Any:
    a = traced(a)
    if weights is None:
        return a.mean(axis, keepdims=keepdims)
    weights = traced(weights)
    weights = weights * 1.0 if weights.dtype.kind in "iub" and a.dtype.kind in "iub" else weights
    weights = _axes.lined_up(_axes.of_weights, weights, a.ndim, axis)
    products = a * weights
    everywhere = astype(np.broadcast_to(weights, a.shape), products.dtype)
    return products.sum(axis, keepdims=keepdims) / everywhere.sum(axis, keepdims=keepdims)
