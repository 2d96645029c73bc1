"""JAX, compiled before timing. A layout is a step of the compiled function, which XLA may fuse."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..cases import DTYPES, FP8, INTEGERS, NARROW, Case
from ..data import Array
from ..formulas import formula
from .dense import untransposed
from .serve import Call, serve, views


def prepare(asked: Case, buffers: list[Array]) -> list[Call]:
    case = untransposed(asked) or asked

    def function(*xs: Any) -> Any:
        result, *indices = jax.tree.leaves(_operation(case, views(case, list(xs), jnp)))
        result = result.astype(DTYPES[case.result_dtype])
        return (result, *indices) if indices else result

    xs = [jax.device_put(buffer).block_until_ready() for buffer in buffers]
    if case.op == "first_call":
        return [Call("", lambda: jax.jit(formula(case.op, jnp))(*xs).block_until_ready())]
    compiled = jax.jit(function).lower(*xs).compile()
    read = np.asarray if case is asked else lambda result: np.asarray(result).T
    if case.op == "top_k":
        return [Call("", lambda: compiled(*xs)[0].block_until_ready(), read)]
    return [Call("", lambda: compiled(*xs).block_until_ready(), read)]


def _operation(case: Case, xs: list[Any]) -> Any:
    # Casts fuse, so computing narrow floats in f32 costs nothing and is the accurate way.
    widened = FP8 if case.family == "elementwise" else NARROW
    if case.dtype in widened and case.op not in ("astype", "copy", "where"):
        xs = [x.astype(jnp.float32) if x.dtype == DTYPES[case.dtype] else x for x in xs]
    x, axis, params = xs[0], case.axis, case.params
    if case.result_dtype in ("f64", "i64", "u64") and case.op not in ("argmax", "histogram"):
        x = x.astype(DTYPES[case.result_dtype])

    if case.family == "fused":
        return formula(case.op, jnp)(*xs)
    match case.op:
        case "astype" | "copy":
            return x
        case "norm":
            return jnp.linalg.vector_norm(x, axis=axis)
        case "clip":
            return jnp.clip(x, params["low"], params["high"])
        case "cummax":
            return jax.lax.cummax(x, axis)
        case "logsumexp" | "softmax":
            return getattr(jax.nn, case.op)(x, axis)
        case "layer_norm":
            return jax.nn.standardize(x, epsilon=params["eps"]) * xs[1] + xs[2]
        case "rms_norm":
            return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + params["eps"]) * xs[1]
        case "masked_sum":
            return x.sum(axis, where=jnp.broadcast_to(xs[1], x.shape))
        case "top_k":
            return jax.lax.top_k(x, params["k"], axis=axis)
        case "quantile":
            return jnp.quantile(x, params["q"], axis)
        case "histogram":
            x = x.astype(jnp.float32) if case.dtype in INTEGERS else x
            return jnp.histogram(x, params["bins"], (params["low"], params["high"]))[0]
        case "segment_sum":
            return jax.ops.segment_sum(x, xs[1], params["segments"])
    function = getattr(jnp, case.op)
    return function(*xs) if case.family == "elementwise" else function(x, axis)


jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)
# Handing a call to another thread only adds latency when the caller waits for it.
jax.config.update("jax_cpu_enable_async_dispatch", False)
serve(jax.__version__, prepare, alignment=64)
