"""The fused family's expressions, written once over a NumPy-like namespace `xp`."""

from collections.abc import Callable
from typing import Any

A, B, C = 1.5, -0.75, 0.25
GELU_SCALE, GELU_CUBIC = 0.7978845608028654, 0.044715


def formula(op: str, xp: Any) -> Callable[..., Any]:
    def squared_distance(a: Any, b: Any) -> Any:
        return xp.sum((a - b) ** 2)

    def axpby(x: Any, y: Any) -> Any:
        return A * x + B * y + C

    def max_abs_diff(a: Any, b: Any) -> Any:
        return xp.max(xp.abs(a - b))

    def gelu(x: Any) -> Any:
        return 0.5 * x * (1.0 + xp.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))

    def softmax_steps(x: Any) -> Any:
        e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
        return e / xp.sum(e, axis=-1, keepdims=True)

    def zscore(x: Any) -> Any:
        return (x - xp.mean(x, axis=0, keepdims=True)) / xp.std(x, axis=0, keepdims=True)

    def cosine(a: Any, b: Any) -> Any:
        return xp.sum(a * b, axis=-1) / xp.sqrt(xp.sum(a * a, axis=-1) * xp.sum(b * b, axis=-1))

    def quantise(x: Any) -> Any:
        scale = 127.0 / xp.max(xp.abs(x), axis=-1, keepdims=True)
        return xp.astype(xp.round(x * scale), xp.int8)

    def first_call(x: Any, y: Any) -> Any:
        for _ in range(4):  # Twenty operations.
            x = xp.tanh(A * x + y) * B + C
        return x

    formulas: list[Callable[..., Any]] = [
        *(squared_distance, axpby, max_abs_diff, gelu),
        *(softmax_steps, zscore, cosine, quantise, first_call),
    ]
    return next(f for f in formulas if f.__name__ == op)
