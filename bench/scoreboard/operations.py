"""The operations of each family: the inputs each takes and the result it gives."""

from dataclasses import dataclass

from .cases import FLOATS, FP8, INTEGERS

REAL = FLOATS | INTEGERS
ORDERED = REAL | {"bool"}
NUMBERS = REAL | {"complex64"}
EVERY = NUMBERS | {"bool"}
INEXACT = FLOATS | {"complex64"}
WORKING = FLOATS - FP8

AXES = ("all", "first", "last", "middle", "several")
ONE_AXIS = ("first", "last", "middle")
ONE_OR_ALL = (*ONE_AXIS, "all")


@dataclass(frozen=True)
class Operation:
    """`result` names a rule of `result_dtype`; `fills` has one entry for each full-size operand."""

    dtypes: frozenset[str]
    result: str = "same"
    axes: tuple[str, ...] = ()
    fills: tuple[str, ...] = ("normal",)
    reduces: bool = False


def _reduction(
    dtypes: frozenset[str],
    result: str,
    fills: tuple[str, ...] = ("normal",),
    axes: tuple[str, ...] = AXES,
) -> Operation:
    return Operation(dtypes, result, axes, fills, reduces=True)


PAIR = ("normal", "normal")

OPERATIONS: dict[str, dict[str, Operation]] = {
    "reduce": {
        "sum": _reduction(EVERY, "sum"),
        "mean": _reduction(EVERY, "mean"),
        "prod": _reduction(NUMBERS, "sum", ("unit",)),
        "max": _reduction(ORDERED, "same"),
        "min": _reduction(ORDERED, "same"),
        "argmax": _reduction(REAL, "i64", axes=ONE_OR_ALL),
        "var": _reduction(NUMBERS, "spread"),
        "std": _reduction(NUMBERS, "spread"),
        "norm": _reduction(NUMBERS, "spread"),
        "any": _reduction(EVERY, "bool", ("zeros",)),
        "all": _reduction(EVERY, "bool", ("positive",)),
    },
    "elementwise": {
        "add": Operation(NUMBERS, fills=PAIR),
        "multiply": Operation(NUMBERS, fills=PAIR),
        "divide": Operation(INEXACT, fills=("normal", "positive")),
        "remainder": Operation(REAL, fills=("normal", "positive")),
        "maximum": Operation(ORDERED, fills=PAIR),
        "less": Operation(REAL, "bool", fills=PAIR),
        "where": Operation(EVERY, fills=("mask", *PAIR)),
        "clip": Operation(REAL),
        "abs": Operation(NUMBERS - {"u8"}, "real"),
        "exp": Operation(INEXACT),
        "log": Operation(INEXACT, fills=("positive",)),
        "tanh": Operation(FLOATS),
        "astype": Operation(ORDERED),
        "outer": Operation(NUMBERS, fills=PAIR),
        "copy": Operation(EVERY),
    },
    "scan": {
        "cumsum": Operation(EVERY, "sum", ONE_AXIS),
        "cumprod": Operation(NUMBERS, "sum", ONE_AXIS, ("unit",)),
        "cummax": Operation(REAL, "same", ONE_AXIS),
        "logsumexp": _reduction(WORKING, "same"),
        "softmax": Operation(WORKING, "same", ONE_AXIS),
        "layer_norm": Operation(WORKING, "same", ("last",)),
        "rms_norm": Operation(WORKING, "same", ("last",)),
        "nanmean": _reduction(FLOATS, "mean", ("holes",)),
        "nanmax": _reduction(FLOATS, "same", ("holes",)),
        "masked_sum": _reduction(NUMBERS, "sum", ("normal", "mask")),
    },
    "select": {
        "top_k": Operation(REAL, "same", ONE_AXIS),
        "median": _reduction(REAL - FP8, "mean", axes=ONE_OR_ALL),
        "quantile": _reduction(REAL - FP8, "mean", axes=ONE_OR_ALL),
        "histogram": Operation(REAL, "i64", ("all",)),
        "segment_sum": Operation(REAL, "sum", ("first",)),
    },
    "fused": {
        "squared_distance": _reduction(WORKING, "same", PAIR, ("all",)),
        "axpby": Operation(WORKING, fills=PAIR),
        "max_abs_diff": _reduction(WORKING, "same", PAIR, ("all",)),
        "gelu": Operation(WORKING),
        "softmax_steps": Operation(WORKING, "same", ("last",)),
        "zscore": Operation(WORKING, "same", ("first",)),
        "cosine": _reduction(WORKING, "same", PAIR, ("last",)),
        "quantise": Operation(WORKING, "i8", ("last",)),
    },
}


def result_dtype(rule: str, dtype: str) -> str:
    """The dtype that axiswise gives, and that every peer must give too."""
    exact = dtype in INTEGERS or dtype == "bool"
    match rule:
        case "sum" | "mean" | "spread" if dtype in FP8:
            return "f32"
        case "sum" if exact:
            return "u64" if dtype.startswith("u") else "i64"
        case "mean" | "spread" if exact:
            return "f64"
        case "spread" | "real" if dtype == "complex64":
            return "f32"
        case "same" | "sum" | "mean" | "spread" | "real":
            return dtype
    return rule
