"""`axiswise.fuse`: a NumPy function traced into a program.

`capture` hands the function traced stand-ins for all that it can read, `traced` is their class, and
`ufuncs`, `functions`, `formulas` and `views` are what they support. The extension module checks and
runs a cached trace.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from .. import _native
from . import formulas as formulas
from .capture import Capture
from .traced import FUNCTIONS, to_node

# An alias is the same function under another name.
for _name in set(_native.__all__) - FUNCTIONS.keys():
    _original = getattr(getattr(_native, _name), "__name__", None)
    if _original in FUNCTIONS:
        FUNCTIONS[_name] = FUNCTIONS[_original]


class Fused(_native._Cache):
    """A function under `axiswise.fuse`."""

    __wrapped__: Callable[..., Any]
    __qualname__: str
    supported = tuple(sorted(FUNCTIONS))
    """The names of the NumPy and axiswise functions that work on traced values."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.__wrapped__ = function

    @property
    def traces(self) -> int:
        """The number of traces that are kept."""
        return len(self._traces)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """Lists the passes that a call with these arguments takes, and what each computes."""
        return str(self._find(args, kwargs).explain())

    def passes(self, /, *args: Any, **kwargs: Any) -> int:
        """The number of passes over memory that a call with these arguments takes."""
        return int(self._find(args, kwargs).passes())

    def __repr__(self) -> str:
        return f"axiswise.fuse({self.__wrapped__!r})"

    def __reduce__(self) -> str | tuple[Any, ...]:
        # A decorator has taken the function's name, so only that name finds it again.
        owner = inspect.getmodule(self.__wrapped__)
        name = getattr(self, "__qualname__", "")
        return name if getattr(owner, name, None) is self else (Fused, (self.__wrapped__,))

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> Any:
        capture = Capture()
        code = getattr(self.__wrapped__, "__code__", None)
        names = code.co_varnames[: code.co_argcount] if code else ()
        names += tuple(f"args[{n}]" for n in range(len(args) - len(names)))
        taken = [capture.take(x, name, True) for x, name in zip(args, names, strict=False)]
        named, keywords = capture.take(kwargs, "", True) if kwargs else ({}, None)
        function, _ = capture.take(self.__wrapped__, "the function")
        result = function(*(stand_in for stand_in, _ in taken), **named)
        capture.refuse_changes()

        outputs: list[Any] = []
        rebuild = _gather(result, outputs)
        positional = [pattern for _, pattern in taken]
        is_single = hasattr(result, "dtype") and len(outputs) == 1
        guards, inputs = capture.finish()
        return _native._Trace(
            positional, keywords, guards, inputs, outputs, None if is_single else rebuild
        )


def _gather(result: Any, outputs: list[Any]) -> Callable[[list[Any]], Any]:
    """Adds the arrays of `result` to `outputs`, and gives what puts their values in its shape."""
    if isinstance(result, tuple | list):
        parts = [_gather(item, outputs) for item in result]
        make = getattr(result, "_make", type(result))
        return lambda values: make([part(values) for part in parts])
    if isinstance(result, dict):
        entries = {key: _gather(item, outputs) for key, item in result.items()}
        return lambda values: {key: part(values) for key, part in entries.items()}
    if result is None or type(result) in (bool, int, float, complex, str):
        return lambda _: result
    if not hasattr(result, "shape"):
        raise TypeError(
            f"a fused function cannot return {type(result).__name__}; "
            "return arrays and numbers, or tuples, lists and dicts of them"
        )
    index = len(outputs)
    outputs.append(to_node(result))
    return lambda values: values[index]


def fuse(function: Callable[..., Any]) -> Fused:
    """Runs a NumPy function in as few passes over memory as it can, without a compiler.

    The function is traced once for each combination of dtypes, ranks, axes of size 1, and
    arguments that are neither arrays nor floats. The globals and closure cells that it reads are
    checked on each call, and arrays among them are read afresh.

    >>> @axiswise.fuse
    ... def softmax(x, axis=-1):
    ...     e = np.exp(x - x.max(axis, keepdims=True))
    ...     return e / e.sum(axis, keepdims=True)
    >>> softmax(np.zeros((1, 4), np.float32))
    array([[0.25, 0.25, 0.25, 0.25]], dtype=float32)
    >>> softmax.passes(np.zeros((100, 768)))
    1
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return Fused(function)
