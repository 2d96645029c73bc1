"""NumPy's changes of shape, and its new arrays, on traced values."""

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .traced import FUNCTIONS, Traced, product, to_node, unsupported

F = TypeVar("F", bound=Callable[..., Any])


def supports(*names: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        FUNCTIONS.update(dict.fromkeys(names, function))
        return function

    return register


def traced(x: Any) -> Traced:
    return x if type(x) is Traced else Traced(to_node(x))


def listed(items: Any) -> list[Any]:
    return list(items) if type(items) in (tuple, list) else [items]


def positions(axes: Any, ndim: int) -> list[int]:
    """Axes counted from the front."""
    found = [operator.index(axis) for axis in listed(axes)]
    for axis in found:
        if not -ndim <= axis < ndim:
            raise np.exceptions.AxisError(axis, ndim)
    if len({axis % ndim for axis in found}) < len(found):
        raise ValueError(f"an axis is repeated in {axes}")
    return [axis % ndim for axis in found]


def _sizes(shape: Any) -> list[Any]:
    return [n.node if type(n) is Traced else to_node(operator.index(n)) for n in listed(shape)]


def subscript(x: Traced, index: Any) -> Traced:
    items = list(index) if type(index) is tuple else [index]
    spare = x.ndim - sum(item is not None and item is not ... for item in items)
    if spare < 0 or sum(item is ... for item in items) > 1:
        raise IndexError(f"too many indices for {x!r}")
    node, axis = x.node, 0
    for item in items:
        if item is ...:
            axis += spare
        elif item is None:
            node, axis = node.unsqueeze(axis), axis + 1
        elif type(item) is slice:
            node, axis = node.slice(axis, *_range(item)), axis + 1
        elif type(item) is int or isinstance(item, np.integer):
            node = node.index(axis, item)
        else:
            raise unsupported(
                "indexing with an array", "use `np.where`, or `where=` in a reduction"
            )
    return x.view(node)


def _range(part: slice) -> tuple[int, int | None, int]:
    """A slice as the ascending range that it covers, and its step."""
    step = 1 if part.step is None else operator.index(part.step)
    start, stop = (n if n is None else operator.index(n) for n in (part.start, part.stop))
    if step > 0:
        return start or 0, stop, step
    if stop == -1:
        return 0, 0, step
    return 0 if stop is None else stop + 1, None if start in (None, -1) else start + 1, step


@supports("reshape")
def reshape(a: Any, shape: Any, order: str = "C") -> Traced:
    if order != "C":
        raise unsupported(f"order={order!r}", "transpose first")
    a, sizes = traced(a), listed(shape)
    rest = [place for place, n in enumerate(sizes) if type(n) is not Traced and n == -1]
    if rest:
        known = product(sizes[: rest[0]] + sizes[rest[0] + 1 :])
        sizes[rest[0]] = a.size if type(known) is not Traced and known == 1 else a.size // known
    return traced(a).view(a.node.reshape(_sizes(sizes)))


@supports("ravel", "flatten")
def ravel(a: Any, order: str = "C") -> Traced:
    return reshape(a, -1, order)


@supports("transpose", "permute_dims")
def transpose(a: Any, axes: Any = None) -> Traced:
    a = traced(a)
    return traced(a).view(
        a.node.permute(list(range(a.ndim))[::-1] if axes is None else listed(axes))
    )


@supports("swapaxes")
def swapaxes(a: Any, axis1: int, axis2: int) -> Traced:
    axes = list(range(a.ndim))
    [first], [second] = positions(axis1, a.ndim), positions(axis2, a.ndim)
    axes[first], axes[second] = second, first
    return transpose(a, axes)


@supports("moveaxis")
def moveaxis(a: Any, source: Any, destination: Any) -> Traced:
    moved = positions(source, a.ndim)
    axes = [axis for axis in range(a.ndim) if axis not in moved]
    for place, axis in sorted(zip(positions(destination, a.ndim), moved, strict=True)):
        axes.insert(place, axis)
    return transpose(a, axes)


@supports("expand_dims")
def expand_dims(a: Any, axis: Any) -> Traced:
    node = a.node
    for place in sorted(positions(axis, a.ndim + len(listed(axis)))):
        node = node.unsqueeze(place)
    return traced(a).view(node)


@supports("squeeze")
def squeeze(a: Any, axis: Any = None) -> Traced:
    node, units = a.node, [place for place, (_, n) in enumerate(a.node.shape) if n == 1]
    for place in sorted(units if axis is None else positions(axis, a.ndim), reverse=True):
        node = node.squeeze(place)
    return traced(a).view(node)


@supports("flip")
def flip(m: Any, axis: Any = None) -> Traced:
    axes = range(m.ndim) if axis is None else positions(axis, m.ndim)
    return subscript(m, tuple(slice(None, None, -1 if n in axes else 1) for n in range(m.ndim)))


@supports("diff")
def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    before = (slice(None),) * positions(axis, a.ndim)[0]
    for _ in range(n):
        later, earlier = a[(*before, slice(1, None))], a[(*before, slice(-1))]
        a = later != earlier if a.dtype == bool else later - earlier
    return a


@supports("broadcast_to")
def broadcast_to(array: Any, shape: Any) -> Traced:
    return traced(array).view(to_node(array).broadcast(_sizes(shape)))


@supports("astype")
def astype(x: Any, dtype: Any, *, copy: bool = True, saturate: bool = False) -> Traced:
    result = Traced(to_node(x).astype(dtype, saturate))
    return x if not copy and not saturate and result.dtype == x.dtype and not x.is_weak else result


@supports("array", "copy")
def array(x: Any, dtype: Any = None) -> Traced:
    if type(x) is not Traced:
        raise unsupported("an array of traced values", "return them as a tuple")
    return (
        astype(x, x.dtype if dtype is None else dtype)
        if dtype is not None or x.is_weak
        else Traced(x.node)
    )


@supports("asarray", "asanyarray", "ascontiguousarray")
def asarray(x: Any, dtype: Any = None) -> Traced:
    result = array(x, dtype)
    return x if result.dtype == x.dtype and not x.is_weak else result


@supports("full")
def full(shape: Any, fill_value: Any, dtype: Any = None) -> Traced:
    return Traced(array(traced(fill_value), dtype).node.broadcast(_sizes(shape)))


@supports("full_like")
def full_like(a: Any, fill_value: Any, dtype: Any = None) -> Traced:
    return full(a.shape, fill_value, a.dtype if dtype is None else dtype)


FUNCTIONS.update(
    zeros=lambda shape, dtype=float: full(shape, 0, dtype),
    ones=lambda shape, dtype=float: full(shape, 1, dtype),
    zeros_like=lambda a, dtype=None: full_like(a, 0, dtype),
    ones_like=lambda a, dtype=None: full_like(a, 1, dtype),
    shape=lambda a: a.shape,
    ndim=lambda a: a.ndim,
    size=lambda a, axis=None: a.size if axis is None else a.shape[axis],
)
