"""Every operation, in groups that should cost about the same."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import axiswise
import numpy as np

from scoreboard.formulas import formula
from scoreboard.operations import OPERATIONS

from .inputs import DTYPES

GROUPS = {
    "reduce": [
        "sum mean nansum nanmean masked_sum count_nonzero",
        "prod nanprod",
        "max min nanmax nanmin minmax any all",
        "argmax argmin nanargmax nanargmin max_with_index min_with_index",
        "var std nanvar nanstd mean_var norm vecdot average summary",
        "logsumexp",
    ],
    "elementwise": [
        "add subtract multiply maximum minimum fmax fmin copysign nextafter where clip",
        "equal not_equal less less_equal greater greater_equal",
        "logical_and logical_or logical_xor logical_not isfinite isinf isnan signbit",
        "bitwise_and bitwise_or bitwise_xor bitwise_invert left_shift right_shift",
        "abs negative positive sign square relu conj real imag ceil floor rint trunc",
        "divide reciprocal sqrt rsqrt hypot",
        "floor_divide trunc_divide remainder fmod",
        "exp expm1 log log2 log10 log1p sinh cosh tanh asinh acosh atanh logaddexp pow",
        "sin cos tan asin acos atan atan2",
        "erf gelu gelu_tanh sigmoid silu softplus",
        "copy copy_by_rows " + " ".join(f"astype_{dtype}" for dtype in DTYPES),
    ],
    "scan": [
        "cumsum nancumsum cumprod nancumprod cummax cummin",
        "softmax log_softmax layer_norm rms_norm",
    ],
    "select": [
        "median nanmedian quantile nanquantile top_k bottom_k",
        "histogram bincount",
        "segment_sum segment_mean segment_max segment_min",
    ],
    "fused": list(OPERATIONS["fused"]),
}
# The arguments that are not operands of the full shape. Those are named in `OPERANDS`.
EXTRA: dict[str, tuple[Any, ...]] = {
    "clip": (1, 2),
    "top_k": (2,),
    "bottom_k": (2,),
    "quantile": (0.9,),
    "nanquantile": (0.9,),
    "histogram": (64, (0, 4)),
}
OPERANDS = {"where": "mxy", "masked_sum": "xm", "average": "xy", "bincount": "f"}
# Values with which a product stays finite, and `any` and `all` read every element.
USUAL_VALUES = {"any": "zeros", "all": "ones"} | dict.fromkeys(
    ("prod", "nanprod", "cumprod", "nancumprod"), "ones"
)
SEGMENTS = 16


@dataclass(frozen=True)
class Operation:
    """`operands` has a letter for each array: `m` is a mask, `i` the rows' segments, `f` flat."""

    name: str
    group: str
    operands: str
    has_axis: bool
    function: Callable[..., Any]


def operations(family: str) -> list[Operation]:
    return [_operation(family, name, group) for group in GROUPS[family] for name in group.split()]


def _operation(family: str, name: str, group: str) -> Operation:
    if family == "fused":
        steps = formula(name, np)
        operands = "xy"[: len(inspect.signature(steps).parameters)]
        return Operation(name, group, operands, False, axiswise.fuse(steps))
    if name == "copy_by_rows":
        return Operation(name, group, "x", False, lambda x: axiswise.copy(x, "C"))
    if name.startswith("astype_"):
        dtype = DTYPES[name.removeprefix("astype_")]
        return Operation(name, group, "x", False, lambda x: axiswise.astype(x, dtype))

    function = getattr(axiswise, name.removeprefix("masked_"))
    parameters = inspect.signature(function).parameters
    operands = OPERANDS.get(name, "xy" if "x2" in parameters else "x")
    extra = EXTRA.get(name, ())
    if name.startswith("segment_"):
        operands = "xi"

    def call(*arrays: Any, **axis: Any) -> Any:
        match name:
            case "masked_sum":
                return function(arrays[0], where=arrays[1], **axis)
            case "average":
                return function(arrays[0], weights=arrays[1], **axis)
        return function(*arrays, *extra, **axis)

    return Operation(name, group, operands, "axis" in parameters, call)
