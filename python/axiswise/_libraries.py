"""How each kind of array is read without a copy, and how a result is given back in that kind.

The extension module reads plain NumPy arrays and scalars itself, and asks here about all else.
No library is imported: whoever holds one of its arrays has done that.
"""

import sys
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

Adoption = tuple[Any, Callable[..., Any] | None, bool]
"""`(source, convert, is_torch)`: a NumPy array or DLPack producer to read, and what converts a
result from a NumPy array, or for PyTorch from a DLPack capsule. An object that takes the whole call
over gives `(None, handler, False)`, and is then called as `handler(name, args, kwargs)`."""

_HOST_DEVICES = (1, 3, 11)  # DLPack's CPU, and the pinned host memory of CUDA and ROCm.


def adopt(x: Any) -> Adoption:
    return _adopter(type(x))(x)  # type: ignore[arg-type]


def adopt_output(out: Any) -> Any:
    """What to write to, so that `out` itself changes."""
    adopter = _adopter(type(out))  # type: ignore[arg-type]
    if adopter is _torch_tensor:
        return _torch_output(out)
    if adopter in (_numpy_subclass, _dlpack_producer):
        return adopter(out)[0]
    try:
        return np.asarray(memoryview(out))
    except TypeError:
        raise TypeError(f"`out` must be a writable array, not {type(out).__name__}") from None


def numpy_dtype(name: str) -> np.dtype[Any]:
    if hasattr(np, name):
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError:
        raise TypeError(f"a NumPy array of {name} needs `pip install ml_dtypes`") from None
    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
    return dtype


@lru_cache(maxsize=256)
def _adopter(kind: type) -> Callable[[Any], Adoption]:
    def derives_from(module: str, name: str) -> bool:
        return issubclass(kind, getattr(sys.modules.get(module), name, ()))

    if hasattr(kind, "__axiswise_function__"):
        return lambda x: (None, x.__axiswise_function__, False)
    if issubclass(kind, np.ndarray):
        return _numpy_subclass
    if issubclass(kind, list | tuple):
        return _sequence
    if derives_from("torch", "Tensor"):
        return _torch_tensor
    if derives_from("jax.core", "Tracer"):
        raise TypeError("a traced JAX value holds no data; call axiswise in `jax.pure_callback`")
    if derives_from("jaxlib._jax", "ArrayImpl") or derives_from("jax", "Array"):
        return _jax_array
    if derives_from("dask.array", "Array"):
        from ._dask import apply

        return lambda _: (None, apply, False)
    if hasattr(kind, "__dlpack__"):
        return _dlpack_producer
    return _anything_else


def _numpy_subclass(x: Any) -> Adoption:
    if hasattr(x, "_mask"):
        raise TypeError(
            "a masked array's mask would be ignored; give `x.data` with `where=~x.mask`, "
            "or `x.filled(np.nan)` to a function such as `nanmean`"
        )
    if type(x).__array_ufunc__ is not np.ndarray.__array_ufunc__:
        raise TypeError(
            f"{type(x).__name__} has arithmetic of its own, which would be ignored; "
            "give `np.asarray(x)` to compute on its bare values"
        )
    return np.asarray(x), None, False


def _sequence(x: Any) -> Adoption:
    array = np.asarray(x)
    _check_nested(x, array.ndim)
    return array, None, False


def _check_nested(items: Any, depth: int) -> None:
    """Refuses rows that would be refused alone, since NumPy drops their masks and units."""
    for item in items if depth > 1 else ():
        if isinstance(item, list | tuple):
            _check_nested(item, depth - 1)
        elif isinstance(item, np.ndarray):
            _numpy_subclass(item)


def _torch_tensor(x: Any) -> Adoption:
    torch = sys.modules["torch"]
    if x.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            "the tensor requires grad, which axiswise does not record; "
            "give `x.detach()`, or call inside `torch.no_grad()`"
        )
    if not x.is_cpu:
        raise TypeError(f"the tensor is on {x.device}; give `x.cpu()`")
    if type(x).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        raise TypeError(f"{type(x).__name__} has operations of its own; give a plain tensor")
    if x.layout is not torch.strided or x.is_nested or x.is_quantized:
        raise TypeError(
            "the tensor is not a strided array of values; "
            "give `x.to_dense()`, `x.dequantize()` or its parts"
        )
    if x.requires_grad:
        x = x.detach()
    return x.resolve_conj().resolve_neg(), torch.from_dlpack, True


def _torch_output(out: Any) -> Any:
    if out.is_conj() or out.is_neg():
        raise ValueError("`out` is a lazily conjugated or negated view; give a plain tensor")
    source = _torch_tensor(out)[0]
    # Autograd must learn that a value which it has saved may have changed.
    sys.modules["torch"].autograd.graph.increment_version(out)
    return source


def _jax_array(x: Any) -> Adoption:
    device = min(x.devices(), key=lambda device: device.id)
    if device.platform != "cpu":
        raise TypeError(f"the array is on {device}; give `jax.device_get(x)`")
    return np.asarray(x), partial(_to_jax, device), False


def _to_jax(device: Any, result: Any) -> Any:
    jax = sys.modules["jax"]
    if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
        return _as_numpy_would(result)
    return jax.device_put(result, device, may_alias=True)


def _dlpack_producer(x: Any) -> Adoption:
    if hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in _HOST_DEVICES:
        raise TypeError(f"the {type(x).__name__} is not in the CPU's memory; copy it there")
    if not hasattr(x, "__array_namespace__"):
        return x, None, False
    return x, partial(_to_namespace, x.__array_namespace__()), False


def _to_namespace(namespace: Any, result: Any) -> Any:
    """The library's own array, if it has the result's dtype."""
    dtype = getattr(namespace, result.dtype.name, None)
    if dtype is not None and hasattr(np, result.dtype.name):
        converted = namespace.from_dlpack(result)
        if converted.dtype == dtype:
            return converted
    return _as_numpy_would(result)


def _as_numpy_would(result: Any) -> Any:
    return result if result.ndim else result[()]


def _anything_else(x: Any) -> Adoption:
    # NumPy reads every other buffer as numbers, but `bytes` as one string.
    array = np.asanyarray(memoryview(x) if isinstance(x, bytes) else x)
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"expected an array, a list or a number of 64 bits, not {type(x).__name__}")
    return _numpy_subclass(array)
