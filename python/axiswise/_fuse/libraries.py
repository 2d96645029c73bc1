"""The functions and classes of other libraries that a traced function may use."""

import builtins
import math
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .traced import FUNCTIONS, Traced, elementwise

_LIBRARIES = {
    *("numpy", "axiswise", "ml_dtypes", "math", "cmath", "builtins", "typing", "warnings"),
    *("operator", "_operator", "functools", "_functools", "itertools", "_warnings"),
}
# Their results depend on more than their arguments, or they would get round the guards.
_IMPURE_MODULES = ("numpy.random", "numpy.ctypeslib")
_IMPURE = {
    *("open", "input", "eval", "exec", "compile", "globals", "vars", "id", "__import__"),
    *("load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "datetime64"),
    *("save", "savez", "savez_compressed", "savetxt", "get_num_threads", "get_pooled_bytes"),
}


def is_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES and not module.startswith(_IMPURE_MODULES)


def is_pure(value: Any) -> bool:
    """Whether `value` is a function, class or dtype that does the same in every call."""
    if type(value).__module__ == "torch" and type(value).__name__ == "dtype":
        return True
    if isinstance(value, type) and (issubclass(value, BaseException) or _is_record(value)):
        return True
    is_bound = not isinstance(getattr(value, "__self__", None), types.ModuleType | None)
    name, module = getattr(value, "__name__", ""), getattr(value, "__module__", None) or ""
    # A decorator's wrapper has the `__module__` of what it wraps, and the decorator's globals.
    home = getattr(value, "__globals__", {}).get("__name__", module)
    is_known = bool(name) and name not in _IMPURE and not isinstance(value, np.vectorize)
    return is_known and not is_bound and is_library(module) and is_library(home)


def _is_record(kind: type) -> bool:
    """A named tuple with no methods or attributes of its user's."""
    fields = getattr(kind, "_fields", ())
    extras = [name for name in vars(kind) if not name.startswith("_") and name not in fields]
    return kind.__bases__ == (tuple,) and bool(fields) and not extras


def _holds_traced(value: Any) -> bool:
    return any(map(_holds_traced, value)) if type(value) in (tuple, list) else type(value) is Traced


def _len(x: Any) -> Any:
    return x.shape[0] if type(x) is Traced and x.ndim else len(x)


def _isinstance(x: Any, kinds: Any) -> bool:
    if type(x) is not Traced:
        return isinstance(x, kinds)
    return isinstance(x.dtype.type().item() if x.is_weak else np.empty(0), kinds)


def _maker(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: FUNCTIONS[name](*args, **kwargs)


def _of_floats(name: str) -> Callable[..., Any]:
    return lambda *args: elementwise(name, *(x * 1.0 for x in args))


def _extreme(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*args: Any, **kwargs: Any) -> Any:
        if len(args) == 2 and not kwargs and not any(getattr(x, "ndim", 0) for x in args):
            return elementwise(name, *args)
        return original(*args, **kwargs)

    return choose


_MATH = ["sqrt", "exp", "expm1", "log", "log1p", "log2", "log10", "sin", "cos", "tanh", "pow"]
_MAKERS = ["asarray", "asanyarray", "array", "ascontiguousarray", "zeros", "ones", "full"]

# What takes the place of a function that cannot hand traced arguments over by itself.
_REPLACEMENTS: dict[int, Callable[..., Any]] = {
    id(len): _len,
    id(isinstance): _isinstance,
    id(builtins.max): _extreme("maximum", builtins.max),
    id(builtins.min): _extreme("minimum", builtins.min),
    **{id(getattr(math, name)): _of_floats(name) for name in _MATH},
    **{id(getattr(np, name)): _maker(name) for name in _MAKERS},
}


def traceable(value: Any) -> Any:
    """`value`, or a function that does the same and takes traced arguments too."""
    replacement = _REPLACEMENTS.get(id(value))
    if replacement is None:
        return value
    return lambda *args, **kwargs: (replacement if _holds_traced(args) else value)(*args, **kwargs)
