"""The reductions and elementwise functions of Dask arrays, which give lazy Dask arrays."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.core import flatten
from numpy.lib.array_utils import normalize_axis_tuple

from . import _axes, _native
from ._accumulator import Plan

Function = Callable[..., Any]
Axes = tuple[int, ...]

_PAIRS = {
    "minmax": ("min", "max"),
    "mean_var": ("mean", "var"),
    "max_with_index": ("max", "argmax"),
    "min_with_index": ("min", "argmin"),
}
_ARRAY_OPTIONS = ("where", "weights", "x2")
_ACCUMULATOR_OPTIONS = {"dtype", "ddof", "correction", "initial"}


def apply(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Runs the function `name` on arguments of which at least one is a Dask array."""
    function = getattr(_native, name)
    signature = inspect.signature(function)
    given = signature.bind(*args, **kwargs).arguments
    if given.pop("out", None) is not None or name == "copyto":
        raise TypeError(
            f"{name}: a Dask result is lazy, so it has no `out`; use `dask.array.store`"
        )
    if "keepdims" in signature.parameters and name != "summary":
        x = da.asarray(given.pop(next(iter(signature.parameters))))
        defaults = {key: each.default for key, each in signature.parameters.items()}
        return _reduce(name, x, {k: v for k, v in given.items() if v is not defaults[k]})
    if (
        "axis" in signature.parameters
        or name in ("outer", "histogram", "bincount")
        or "segment" in name
    ):
        raise TypeError(f"{name} does not take a Dask array; use `map_blocks`, or `compute` it")
    return _elementwise(function, args, kwargs)


def _elementwise(function: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    values = [*args, *kwargs.values()]
    places = [place for place, x in enumerate(values) if _is_array(x)]
    arrays = [da.asanyarray(values[place]) for place in places]
    template = [None if place in places else x for place, x in enumerate(values)]
    on_blocks = partial(_call_with, function, template, list(kwargs), places)
    dtype = on_blocks(*map(_specimen, arrays)).dtype
    return da.core.elemwise(on_blocks, *arrays, dtype=dtype)


def _is_array(x: Any) -> bool:
    return isinstance(x, da.Array | list | tuple) or (not isinstance(x, type) and np.ndim(x) > 0)


def _call_with(
    function: Function, template: list[Any], keywords: list[str], places: list[int], *blocks: Any
) -> Any:
    """Calls `function` with `blocks` in their places among the other arguments."""
    by_place = dict(zip(places, blocks, strict=True))
    values = [by_place.get(place, value) for place, value in enumerate(template)]
    first = len(values) - len(keywords)
    return function(*values[:first], **dict(zip(keywords, values[first:], strict=True)))


def _specimen(x: Any) -> Any:
    """One element like those of `x`. A call on it checks the options, and shows the dtype."""
    return np.ones_like(da.utils.meta_from_array(x), shape=(1,) * x.ndim)


def _reduce(name: str, x: Any, options: dict[str, Any]) -> Any:
    if name in _PAIRS:
        unweighted = {k: v for k, v in options.items() if k not in ("ddof", "correction")}
        return _reduce(_PAIRS[name][0], x, unweighted), _reduce(_PAIRS[name][1], x, options)
    function = partial(_call_by_names, getattr(_native, name))
    arrays = {key: da.asanyarray(options.pop(key)) for key in _ARRAY_OPTIONS if key in options}
    if name == "vecdot":
        rank, axis = max(x.ndim, arrays["x2"].ndim), options.setdefault("axis", -1)
        pair = (_axes.lined_up(_axes.of_vectors, each, rank, axis) for each in (x, arrays["x2"]))
        x, arrays["x2"] = da.broadcast_arrays(*pair)
    if "weights" in arrays:
        weights, axis = arrays["weights"], options.get("axis")
        weights = _axes.lined_up(_axes.of_weights, weights, x.ndim, axis)
        arrays["weights"] = da.broadcast_to(weights, x.shape)
    specimen = function(_specimen(x), **options, **{k: _specimen(v) for k, v in arrays.items()})
    if isinstance(specimen, tuple) or np.ndim(options.get("q", 0)):
        raise TypeError(f"{name}: with a Dask array, ask for one result at a time")
    axis, keepdims = options.pop("axis", None), bool(options.pop("keepdims", False))
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim)

    in_table = name in _native._REDUCTIONS and options.keys() <= _ACCUMULATOR_OPTIONS
    if axes and in_table and "arg" not in name:
        ddof = options.get("correction", options.get("ddof", 0))
        plan = Plan(
            name, x.dtype, axes, options.get("dtype"), ddof, keepdims, options.get("initial")
        )
        return _by_tree(plan, x, arrays.get("where"), specimen.dtype)
    if axes and in_table and not arrays:
        result = _index_of_extreme(name, x, tuple(sorted(axes)))
    else:
        result = _by_whole_lanes(partial(function, **options), x, arrays, axes, specimen.dtype)
    return result if keepdims else result.squeeze(axes)


def _call_by_names(function: Function, x: Any, x2: Any = None, **options: Any) -> Any:
    return function(x, **options) if x2 is None else function(x, x2, **options)


def _by_tree(plan: Plan, x: Any, mask: Any, dtype: Any) -> Any:
    return da.reduction(
        x,
        weights=mask,
        chunk=partial(_step, plan.state_of),
        combine=partial(_step, partial(_on_states, plan.merged)),
        aggregate=partial(_step, partial(_on_states, plan.result)),
        axis=plan.axis,
        keepdims=plan.keepdims,
        dtype=dtype,
        concatenate=False,
        name=f"axiswise-{plan.reduction}",
        meta=np.empty((0,) * (x.ndim - len(plan.axis) * (not plan.keepdims)), dtype),
    )


def _step(
    work: Function, *inputs: Any, axis: Axes, keepdims: bool, computing_meta: bool = False
) -> Any:
    """A step as Dask calls it. The plan already has the axes."""
    return inputs[0] if computing_meta else work(*inputs)


def _on_states(work: Function, nested: Any) -> Any:
    return work(list(flatten([nested])))


def _by_whole_lanes(
    function: Function, x: Any, arrays: dict[str, Any], axes: Axes, dtype: Any
) -> Any:
    """Joins the chunks along `axes`, for a reduction that has no state to merge."""
    x = x.rechunk(dict.fromkeys(axes, -1))
    others = [da.broadcast_to(each, x.shape).rechunk(x.chunks) for each in arrays.values()]
    on_blocks = partial(_reduce_block, function, axes, list(arrays))
    return _per_block(on_blocks, [x, *others], axes, dtype)


def _reduce_block(function: Function, axes: Axes, names: list[str], x: Any, *others: Any) -> Any:
    return function(x, axis=axes, keepdims=True, **dict(zip(names, others, strict=True)))


def _per_block(function: Function, arrays: list[Any], axes: Axes, dtype: Any) -> Any:
    """Maps a function that leaves one element of each block along `axes`."""
    x = arrays[0]
    chunks = [(1,) * len(sizes) if axis in axes else sizes for axis, sizes in enumerate(x.chunks)]
    return da.map_blocks(function, *arrays, chunks=chunks, meta=np.empty((0,) * x.ndim, dtype))


def _index_of_extreme(name: str, x: Any, axes: Axes) -> Any:
    """Finds each block's extreme and its index, and then the first among the best of those."""
    x = x.rechunk({axis: tuple(filter(None, x.chunks[axis])) or (0,) for axis in axes})
    extreme = partial(getattr(_native, name.replace("arg", "")), axis=axes, keepdims=True)
    values = _per_block(extreme, [x], axes, x.dtype)
    indices = _per_block(partial(_index_in_array, axes), [x, values], axes, np.int64)
    candidates = [each.rechunk(dict.fromkeys(axes, -1)) for each in (values, indices)]
    return _per_block(partial(_first_best, name, extreme, axes), candidates, axes, np.int64)


def _matches(values: Any, best: Any) -> Any:
    both_nan = _native.logical_and(_native.isnan(values), _native.isnan(best))
    return _native.logical_or(_native.equal(values, best), both_nan)


def _index_in_array(axes: Axes, block: Any, best: Any, block_info: Any) -> Any:
    local = _native.argmax(_matches(block, best), axis=axes, keepdims=True)
    coordinates = np.unravel_index(local, [block.shape[axis] for axis in axes])
    location, shape = block_info[0]["array-location"], block_info[0]["shape"]
    moved = [each + location[axis][0] for each, axis in zip(coordinates, axes, strict=True)]
    return np.ravel_multi_index(moved, [shape[axis] for axis in axes])


def _first_best(name: str, extreme: Function, axes: Axes, values: Any, indices: Any) -> Any:
    # This raises if a lane has only NaNs to leave out.
    getattr(_native, name)(values, axis=axes)
    return _native.min(indices, axis=axes, keepdims=True, where=_matches(values, extreme(values)))
