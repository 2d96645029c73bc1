"""What a function computes with while it is traced."""

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from .. import _native
from .._libraries import numpy_dtype

FUNCTIONS: dict[str, Callable[..., Any]] = {}
"""What works on traced values, by its name in NumPy or axiswise."""

_METHODS = {
    *("sum", "prod", "mean", "var", "std", "max", "min", "argmax", "argmin", "any", "all"),
    *("cumsum", "cumprod", "clip", "round", "conj", "conjugate", "astype", "copy", "dot"),
    *("squeeze", "swapaxes", "ravel", "flatten"),
}
_UFUNC_METHODS = {
    "reduce": {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
    | {"logical_and": "all", "logical_or": "any", "logaddexp": "logsumexp"},
    "accumulate": {"add": "cumsum", "multiply": "cumprod", "maximum": "cummax"}
    | {"minimum": "cummin"},
}


def to_node(x: Any) -> Any:
    if type(x) is Traced:
        return x.node
    return _native._Node.constant(x)


def elementwise(name: str, *operands: Any) -> "Traced":
    return Traced(_native._Node.map(name, [to_node(x) for x in operands]))


def unsupported(what: str, remedy: str = "") -> TypeError:
    remedy = remedy or "write it with the functions in `axiswise.fuse(f).supported`"
    return TypeError(f"{what} cannot be fused; {remedy}, or call it outside the fused function")


def _call(name: str, args: Any, kwargs: dict[str, Any]) -> Any:
    if name not in FUNCTIONS:
        raise unsupported(f"`{name}`")
    return FUNCTIONS[name](*args, **kwargs)


class Traced:
    """An array, a float argument or a size, whose value is not known until the call."""

    __slots__ = ("is_shared", "node")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, node: Any, is_shared: bool = False) -> None:
        self.node = node
        # Whether its memory would be the caller's or another array's too.
        self.is_shared = is_shared

    def view(self, node: Any) -> "Traced":
        self.is_shared = True
        return Traced(node, is_shared=True)

    @property
    def dtype(self) -> np.dtype[Any]:
        return numpy_dtype(self.node.dtype)

    @property
    def is_weak(self) -> bool:
        return bool(self.node.is_weak)

    @property
    def ndim(self) -> int:
        return int(self.node.ndim)

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(Traced(size) if fixed is None else fixed for size, fixed in self.node.shape)

    @property
    def size(self) -> Any:
        return product(self.shape)

    T = property(lambda self: FUNCTIONS["transpose"](self))
    mT = property(lambda self: FUNCTIONS["swapaxes"](self, -1, -2))
    real = property(lambda self: elementwise("real", self))
    imag = property(lambda self: elementwise("imag", self))

    def reshape(self, *shape: Any, **options: Any) -> Any:
        return FUNCTIONS["reshape"](self, shape[0] if len(shape) == 1 else shape, **options)

    def transpose(self, *axes: Any) -> Any:
        return FUNCTIONS["transpose"](self, axes[0] if len(axes) == 1 else axes or None)

    def __getattr__(self, name: str) -> Any:
        if name in _METHODS:
            return functools.partial(FUNCTIONS[name], self)
        if name in ("item", "tolist"):
            self._has_no_value()
        raise AttributeError(*unsupported(f"`.{name}`").args)

    def __repr__(self) -> str:
        return f"<traced {self.node!r}>"

    def __getitem__(self, index: Any) -> Any:
        from .views import subscript

        return subscript(self, index)

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise unsupported("assignment to elements", "write `x = np.where(mask, value, x)`")

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a fused function cannot branch on an array, a size or a float argument; "
            "write `np.where(condition, a, b)`, combine conditions with `&`, `|` and `~`, "
            "or pass a bool, an int or a string"
        )

    def _has_no_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(
            f"{self!r} has no value while the function is traced; keep computing with it, as in "
            "`x.astype(np.float32)` or `n * 1.0`, or make it an int argument or a constant"
        )

    __int__ = __float__ = __complex__ = __index__ = __array__ = __len__ = _has_no_value

    def __iter__(self) -> NoReturn:
        raise unsupported("a loop over an array", "use a reduction or an index")

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Any:
        name = ufunc.__name__
        if method == "__call__":
            return _call(name, args, kwargs)
        if method == "outer":
            a, b = (Traced(to_node(x)) for x in args)
            return _call(name, (a[(..., *[None] * b.ndim)], b), kwargs)
        along = _UFUNC_METHODS.get(method, {}).get(name, f"{name}.{method}")
        return _call(along, args, {"axis": 0, **kwargs})

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _call(function.__name__, args, kwargs)

    def __axiswise_function__(self, name: str, args: Any, kwargs: Any) -> Any:
        return _call(name, args, kwargs)

    def __pow__(self, exponent: Any) -> "Traced":
        # Python's own integers have negative powers.
        is_negative = self.is_weak and type(exponent) is int and exponent < 0
        return elementwise("pow", self, float(exponent) if is_negative else exponent)

    def __round__(self) -> "Traced":
        return elementwise("round", self)

    def __matmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](self, other)

    def __rmatmul__(self, other: Any) -> Any:
        return FUNCTIONS["matmul"](other, self)

    def _update(self, result: "Traced") -> "Traced":
        """An operator such as `+=`. Numbers are immutable, so theirs only rebinds the name."""
        if self.ndim == 0:
            return result
        if self.is_shared:
            what = "an in-place change of an argument, a captured array or a view"
            raise unsupported(what, "write `x = x + y` for `x += y`")
        if result.dtype != self.dtype:
            if not np.can_cast(result.dtype, self.dtype, "same_kind"):
                raise TypeError(f"{self.dtype} cannot hold {result.dtype}; write `x = x + y`")
            result = result.astype(self.dtype)
        sizes = [size for size, _ in self.node.shape]
        is_alike = [n for _, n in result.node.shape] == [n for _, n in self.node.shape]
        self.node = result.node if is_alike else result.node.broadcast(sizes)
        return self


def product(sizes: Any) -> Any:
    """Leaves a lone traced size as it is, so that shapes are seen to be the same."""
    traced: list[Any] = [size for size in sizes if type(size) is Traced]
    fixed = math.prod(size for size in sizes if type(size) is not Traced)
    return functools.reduce(lambda a, b: a * b, traced + [fixed] * (fixed != 1 or not traced))


def _define_operator(method: str, name: str) -> None:
    forward = vars(Traced).get(f"__{method}__", lambda a, b: elementwise(name, a, b))
    setattr(Traced, f"__{method}__", forward)
    setattr(Traced, f"__r{method}__", lambda a, b: elementwise(name, b, a))
    setattr(Traced, f"__i{method}__", lambda a, b: a._update(forward(a, b)))


for _method, _name in {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "truediv": "divide",
    "pow": "pow",
    "floordiv": "floor_divide",
    "mod": "remainder",
    "xor": "bitwise_xor",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "lshift": "bitwise_left_shift",
    "rshift": "bitwise_right_shift",
}.items():
    _define_operator(_method, _name)

for _method, _name in {
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
    "eq": "equal",
    "ne": "not_equal",
    "neg": "negative",
    "pos": "positive",
    "abs": "abs",
    "invert": "bitwise_invert",
}.items():
    setattr(Traced, f"__{_method}__", lambda *operands, name=_name: elementwise(name, *operands))
