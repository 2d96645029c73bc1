"""What a benchmark case is: an operation, its operands' values and layouts, and its result."""

from dataclasses import asdict, dataclass, field
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(scalar)
    for name, scalar in {
        "bool": np.bool_,
        "u8": np.uint8,
        "u64": np.uint64,
        "i8": np.int8,
        "i32": np.int32,
        "i64": np.int64,
        "f8e4m3": ml_dtypes.float8_e4m3fn,
        "f8e5m2": ml_dtypes.float8_e5m2,
        "f16": np.float16,
        "bf16": ml_dtypes.bfloat16,
        "f32": np.float32,
        "f64": np.float64,
        "complex64": np.complex64,
    }.items()
}
FP8 = frozenset({"f8e4m3", "f8e5m2"})
NARROW = FP8 | {"f16", "bf16"}
FLOATS = NARROW | {"f32", "f64"}
INTEGERS = frozenset({"u8", "u64", "i8", "i32", "i64"})

FAMILIES = ("reduce", "elementwise", "scan", "select", "fused")
SIZES = {"64": 1 << 6, "4K": 1 << 12, "64K": 1 << 16, "1M": 1 << 20, "16M": 1 << 24}
# Stands for the size of the cases that check one target each. They enter no score.
FIXED = "fixed"

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Operand:
    """A view, with the logical `shape`, of a row-major buffer of `base_shape`."""

    dtype: str
    shape: Shape
    layout: str = "row-major"
    fill: str = "normal"

    @property
    def base_shape(self) -> Shape:
        match self.layout:
            case "transposed":
                return self.shape[::-1]
            case "every-second":
                return (*self.shape[:-1], 2 * self.shape[-1])
            case "broadcast":
                return (1, *self.shape[1:])
        return self.shape

    @property
    def nbytes(self) -> int:
        return prod(self.base_shape) * DTYPES[self.dtype].itemsize


@dataclass(frozen=True)
class Case:
    """One call. `shape` is the shape that it loops over, and `axes` those it works along."""

    family: str
    op: str
    size: str
    dtype: str
    shape: Shape
    layout: str
    axes: Shape
    operands: tuple[Operand, ...]
    result_dtype: str
    result_shape: Shape
    params: dict[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        dtype = f"{self.dtype}>{self.result_dtype}" if self.op == "astype" else self.dtype
        words = [self.op, dtype, "x".join(map(str, self.shape))]
        if self.axes:
            words.append("axes=" + ("all" if self.axis is None else ",".join(map(str, self.axes))))
        return " ".join([*words, self.layout]) + (" (fixed)" if self.size == FIXED else "")

    @property
    def axis(self) -> Any:
        """The axes as NumPy takes them: None for all, an int for one, else a tuple."""
        if len(self.axes) == len(self.shape):
            return None
        return self.axes[0] if len(self.axes) == 1 else self.axes

    @property
    def lane(self) -> int:
        """The number of elements along the axes."""
        return prod(self.shape[axis] for axis in self.axes)

    @property
    def bytes_read(self) -> int:
        return sum(operand.nbytes for operand in self.operands)

    @property
    def bytes_written(self) -> int:
        return prod(self.result_shape) * DTYPES[self.result_dtype].itemsize

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Case":
        operands = tuple(
            Operand(o["dtype"], tuple(o["shape"]), o["layout"], o["fill"])
            for o in fields["operands"]
        )
        shapes: dict[str, Any] = {k: tuple(fields[k]) for k in ("shape", "axes", "result_shape")}
        return Case(**{**fields, **shapes, "operands": operands})
