"""Writes `axiswise/_native.pyi` from the signatures of the built extension module.

Run it after adding an operation: `PYTHONPATH=python python python/tools/write_stub.py`.
"""

import inspect
from collections.abc import Iterator
from pathlib import Path

from axiswise import _native

STUB = Path(__file__).parent.parent / "axiswise" / "_native.pyi"

HEADER = """\
# Written by python/tools/write_stub.py.

from collections.abc import Sequence
from typing import Any, Literal, Protocol, Self, SupportsFloat, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike
from typing_extensions import disjoint_base

class _DLPack(Protocol):
    def __dlpack__(self) -> Any: ...

class _TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...

_Array: TypeAlias = ArrayLike | _DLPack
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_DType: TypeAlias = DTypeLike | _TorchDType
_Order: TypeAlias = Literal["K", "C", "F", "A"]
_Method: TypeAlias = Literal["linear", "lower", "higher", "nearest", "midpoint"]

__version__: str
_REDUCTIONS: dict[str, str]
_SCANS: list[str]
_Node: Any
_Trace: Any

@disjoint_base
class _Cache:
    _traces: list[Any]
    def __new__(cls, function: Any) -> Self: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _find(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...

def _command(arguments: Sequence[str]) -> int: ...
"""

# The parameters of each type. All others are arrays.
PARAMETERS = {
    "_Axes": "axis",
    "_DType": "dtype chunk_dtype",
    "_Order": "order",
    "_Method": "method",
    "bool": "keepdims copy saturate exclusive reverse include_initial returned density finish overwrite_input",
    "str": "reduction",
    "Sequence[_Array]": "states",
    "SupportsIndex": "decimals k minlength num_segments threads nbytes",
    "SupportsFloat": "ddof correction eps",
    'SupportsFloat | Literal["fro"]': "ord",
    "tuple[SupportsFloat, SupportsFloat]": "range",
}

# The functions with each result. The others' results are of the arguments' kind.
RESULTS = {
    "None": "copyto set_num_threads set_pool_limit empty_pool",
    "int": "get_num_threads get_pooled_bytes",
    "str": "get_isa",
    "tuple[Any, Any]": "top_k bottom_k histogram minmax mean_var max_with_index min_with_index",
    "dict[str, Any]": "summary",
}


class _Source(str):
    """Text that a signature prints without quotes."""

    __repr__ = str.__str__


def _look_up(table: dict[str, str], name: str, default: str) -> str:
    return next((hint for hint, names in table.items() if name in names.split()), default)


def _annotated(parameter: inspect.Parameter) -> inspect.Parameter:
    hint = _look_up(PARAMETERS, parameter.name, "_Array")
    return parameter.replace(annotation=_Source(hint + " | None" * (parameter.default is None)))


def _lines() -> Iterator[str]:
    yield HEADER
    names = sorted(_native.__all__)
    yield from ["__all__ = [", *(f'    "{name}",' for name in names), "]", ""]
    functions = {name: getattr(_native, name) for name in dir(_native)}
    functions = {name: each for name, each in functions.items() if inspect.isbuiltin(each)}
    functions.pop("_command", None)
    for name, function in functions.items():
        if name == function.__name__:
            signature = inspect.Signature(
                [_annotated(each) for each in inspect.signature(function).parameters.values()],
                return_annotation=_Source(_look_up(RESULTS, name, "Any")),
            )
            yield f"def {name}{signature}: ..."
    yield ""
    yield from (f"{name} = {f.__name__}" for name, f in functions.items() if name != f.__name__)


def text() -> str:
    return "\n".join(_lines()) + "\n"


if __name__ == "__main__":
    STUB.write_text(text())
