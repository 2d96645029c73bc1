"""Stand-ins for everything that a traced function can read, and the guards that keep them true.

The function runs as a copy whose globals, cells and defaults hold stand-ins. So an array that it
captures is an input like any other, and no arithmetic on one is left behind in the trace.
"""

import builtins
import enum
import functools
import opcode
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .. import _native
from . import libraries
from .traced import Traced

Pattern = tuple[str, Any, list[Any]]
"""A kind, an object and the patterns of its parts, as the extension module reads them."""

_MISSING: Pattern = ("missing", None, [])
_BY_VALUE = (bool, int, float, str, bytes, range, np.integer, np.bool_, np.float64, np.dtype)
_BY_IDENTITY = (complex, np.number, np.ufunc, enum.Enum, types.NoneType, types.EllipsisType)
_WRITES_GLOBAL = {opcode.opmap["STORE_GLOBAL"], opcode.opmap["DELETE_GLOBAL"]}


def _refusal(name: str, value: Any) -> TypeError:
    return TypeError(
        f"{name} is a {type(value).__name__}, which a fused function cannot check for changes; "
        "pass the arrays and numbers that it needs as arguments"
    )


def _changed(name: str) -> TypeError:
    return TypeError(
        f"a fused function changes {name}, which would happen only while it is traced; "
        "return the value, and make the change outside"
    )


class Capture:
    """What one trace has read."""

    def __init__(self) -> None:
        self._guards: list[tuple[Any, str, Pattern]] = []
        self._read: dict[tuple[int, str], Any] = {}
        self._arguments: list[Pattern] = []
        self._inputs: dict[int, Any] = {}
        self._names: set[str] = set()
        self._functions: dict[Any, Any] = {}
        self._copies: list[tuple[str, Callable[[], list[Any]], list[Any]]] = []

    def finish(self) -> tuple[list[tuple[Any, str, Pattern]], list[Any]]:
        """The guards, and the inputs in the order in which a call finds them."""
        patterns = [*self._arguments, *(pattern for _, _, pattern in self._guards)]
        return self._guards, [node for pattern in patterns for node in self._inputs_of(pattern)]

    def _inputs_of(self, pattern: Pattern) -> Iterator[Any]:
        if id(pattern) in self._inputs:
            yield self._inputs[id(pattern)]
        for part in pattern[2]:
            yield from self._inputs_of(part)

    def refuse_changes(self) -> None:
        for name, contents, before in self._copies:
            if list(map(id, contents())) != list(map(id, before)):
                raise _changed(name)

    def _watch(self, name: str, contents: Callable[[], list[Any]]) -> None:
        self._copies.append((name, contents, contents()))

    def take(self, value: Any, name: str, is_argument: bool = False) -> tuple[Any, Pattern]:
        """The stand-in for `value`, and what later values must be like to share the trace."""
        stand_in, pattern = self._take(value, name, is_argument)
        if is_argument:
            self._arguments.append(pattern)
        return stand_in, pattern

    def _take(self, value: Any, name: str, is_argument: bool) -> tuple[Any, Pattern]:
        kind = type(value)
        if is_argument and kind is float:
            return self._input(("float", value, []), _native._Node.parameter(name))
        is_scalar = isinstance(value, np.generic) and not isinstance(value, np.integer | np.bool_)
        if hasattr(kind, "__dlpack__") or (is_scalar and is_argument):
            while name in self._names:
                name += "'"
            self._names.add(name)
            return self._input(("array", value, []), _native._Node.placeholder(name, value))
        if isinstance(value, _BY_VALUE):
            return value, ("equal", value, [])
        if is_scalar or isinstance(value, _BY_IDENTITY):
            return value, ("equal" if _has_no_zero(value) else "same", value, [])
        if kind in (tuple, list) or (isinstance(value, tuple) and hasattr(kind, "_make")):
            parts = [self._take(x, f"{name}[{n}]", is_argument) for n, x in enumerate(value)]
            items = getattr(kind, "_make", kind)(stand_in for stand_in, _ in parts)
            self._watch(name, lambda: list(items))
            return items, ("items", value, [pattern for _, pattern in parts])
        if kind is dict:
            entries, patterns = {}, []
            for key, item in value.items():
                label = f"{name}[{key!r}]" if name else key
                entries[key], pattern = self._take(item, label, is_argument)
                patterns += [self._take(key, f"a key of {name}", False)[1], pattern]
            self._watch(name, lambda: [*entries, *entries.values()])
            return entries, ("entries", value, patterns)
        return self._opaque(value, name), ("same", value, [])

    def _input(self, pattern: Pattern, node: Any) -> tuple[Traced, Pattern]:
        self._inputs[id(pattern)] = node
        return Traced(node, is_shared=True), pattern

    def _opaque(self, value: Any, name: str) -> Any:
        """The stand-in for an object that is checked by its identity, and by its own guards."""
        if isinstance(value, types.ModuleType):
            return _Module(self, value)
        if isinstance(value, _native._Cache):
            return self.read(value, "__wrapped__", name)
        if isinstance(value, functools.partial):
            args, keywords = (self.read(value, part, name) for part in ("args", "keywords"))
            return functools.partial(self._take(value.func, name, False)[0], *args, **keywords)
        if libraries.is_pure(value):
            return libraries.traceable(value)
        if isinstance(value, types.FunctionType):
            return self._functions.get(value) or self._copy(value)
        if isinstance(value, slice) and all(
            part is None or type(part) is int for part in (value.start, value.stop, value.step)
        ):
            return value
        if callable(value) and hasattr(value, "__name__"):
            raise TypeError(
                f"a fused function cannot check what {name} does; use NumPy's or axiswise's "
                "functions, or call it outside and pass its result as an argument"
            )
        raise _refusal(name, value)

    def read(self, owner: Any, key: str, name: str) -> Any:
        """Guards an item of a dict or an attribute. Raises `KeyError` if there is none."""
        if (id(owner), key) not in self._read:
            try:
                value = owner[key] if isinstance(owner, dict) else getattr(owner, key)
            except (KeyError, AttributeError, ValueError):
                self._guards.append((owner, sys.intern(key), _MISSING))
                raise KeyError(key) from None
            self._read[id(owner), key], pattern = self._take(value, name, False)
            self._guards.append((owner, sys.intern(key), pattern))
        return self._read[id(owner), key]

    def _copy(self, function: types.FunctionType) -> types.FunctionType:
        code = function.__code__
        _refuse_global_writes(code)
        self._guards.append((function, "__code__", ("same", code, [])))
        cells = tuple(types.CellType() for _ in code.co_freevars)
        copy = types.FunctionType(code, _Globals(self, function.__globals__), closure=cells)
        self._functions[function] = copy
        for name, cell, own in zip(
            code.co_freevars, cells, function.__closure__ or (), strict=True
        ):
            try:
                cell.cell_contents = self.read(own, "cell_contents", name)
            except KeyError:
                continue
            self._watch(name, functools.partial(_contents, cell))
        for defaults in ("__defaults__", "__kwdefaults__"):
            if getattr(function, defaults):
                name = f"{function.__name__}.{defaults}"
                setattr(copy, defaults, self.read(function, defaults, name))
        return copy

    def import_module(self, *args: Any, **kwargs: Any) -> Any:
        return _Module(self, builtins.__import__(*args, **kwargs))


def _contents(cell: types.CellType) -> list[Any]:
    return [cell.cell_contents]


def _has_no_zero(value: Any) -> bool:
    """Whether `value` is a number that only equals those with its bits."""
    if not isinstance(value, complex | np.inexact) or np.isnan(value):
        return False
    number: Any = value
    return bool(number.real != 0 and (number.imag != 0 or not np.iscomplexobj(number)))


def _refuse_global_writes(code: types.CodeType) -> None:
    if _WRITES_GLOBAL.intersection(code.co_code[::2]):
        raise _changed("a global")
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            _refuse_global_writes(constant)


class _Globals(dict[str, Any]):
    """The globals of a function's copy. Each is guarded when it is first read."""

    def __init__(self, capture: Capture, names: dict[str, Any]) -> None:
        super().__init__(__builtins__={"__import__": capture.import_module})
        self._capture, self._names = capture, names
        self.update({key: names[key] for key in ("__name__", "__package__") if key in names})

    def __missing__(self, name: str) -> Any:
        try:
            value = self._capture.read(self._names, name, name)
        except KeyError:
            value = self._capture.take(vars(builtins)[name], name)[0]
        self[name] = value
        return value


class _Module:
    """A module whose attributes are guarded as they are read, unless it is a library's."""

    def __init__(self, capture: Capture, module: types.ModuleType) -> None:
        vars(self).update(_capture=capture, _module=module)

    def __getattr__(self, key: str) -> Any:
        module = self._module
        name, value = f"{module.__name__}.{key}", getattr(module, key)
        if libraries.is_library(module.__name__):
            stand_in = self._capture.take(value, name)[0]
        else:
            stand_in = self._capture.read(module, key, name)
        vars(self)[key] = stand_in
        return stand_in

    def __setattr__(self, key: str, value: Any) -> None:
        raise _changed(f"{self._module.__name__}.{key}")
