"""ONNX Runtime, with a session for each case. A layout is a node of the graph."""

import ctypes
import os
from contextlib import suppress
from typing import Any

import numpy as np
import onnxruntime as ort
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidGraph
from onnxruntime.capi.onnxruntime_pybind11_state import NotImplemented as NoKernel

from ..cases import DTYPES, FLOATS, FP8, NARROW, Case, Operand
from ..data import Array
from ..formulas import formula
from .dense import untransposed
from .onnx_graph import Graph, Value, element_type
from .serve import Absent, Call, serve

FOREIGN = FP8 | {"bf16"}
REDUCTIONS = {"prod": "Prod", "min": "Min", "norm": "L2", "logsumexp": "LogSumExp"}
RENAMED = {"multiply": "Mul", "divide": "Div", "maximum": "Max"}


def prepare(asked: Case, buffers: list[Array]) -> list[Call]:
    case = untransposed(asked) or asked
    if case.dtype == "complex64" or case.op in ("median", "quantile", "histogram", "cummax"):
        raise Absent("no such operator")
    options = ort.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    for working in _working_dtypes(case):
        with suppress(Fail, InvalidGraph, NoKernel):
            session = ort.InferenceSession(_model(case, buffers, working), options)
            return [_call(case, session, buffers, transposed=case is not asked)]
    raise Absent("no kernel")


def _working_dtypes(case: Case) -> list[str]:
    """The dtypes to compute in, best first: many operators have kernels for only a few."""
    if case.op in ("any", "all"):
        return ["bool"]
    if case.op == "segment_sum" and case.dtype in NARROW:
        return ["f32"]  # The narrow kernels exist, and refuse to add.
    if case.family != "elementwise" and case.op != "argmax":
        if case.result_dtype in ("i64", "u64"):
            return ["i64"]
        if case.result_dtype in ("f32", "f64"):
            return [case.result_dtype]
    return [case.dtype, "f32" if case.dtype in NARROW else "i32"]


def _model(case: Case, buffers: list[Array], working: str) -> bytes:
    graph = Graph(DTYPES[working])
    xs = []
    for buffer, operand in zip(buffers, case.operands, strict=True):
        x = graph.input(buffer)
        if operand.dtype == case.dtype != working and operand.fill not in ("mask", "ids"):
            x = graph.astype(x, graph.dtype)
        xs.append(_view(graph, x, operand))
    result = _operation(case, graph, xs)
    if case.result_dtype != working and case.op not in ("argmax", "less", "quantise"):
        result = graph.astype(result, DTYPES[case.result_dtype])
    return graph.model(result)


def _view(graph: Graph, x: Value, operand: Operand) -> Value:
    match operand.layout:
        case "transposed":
            return graph.node("Transpose", x)
        case "every-second":
            return graph.node("Slice", x, [0], [2**62], [-1], [2])
        case "reversed":
            return graph.node("Slice", x, [-1], [-(2**62)], [-1], [-1])
        case "broadcast":
            return graph.node("Expand", x, list(operand.shape))
    return x


def _operation(case: Case, graph: Graph, xs: list[Value]) -> Any:
    x, y, axis, params = xs[0], xs[-1], case.axis, case.params
    if case.family == "fused":
        return formula(case.op, graph)(*xs)
    match case.op:
        case "sum" | "mean" | "max" | "var" | "std":
            return getattr(graph, case.op)(x, axis)
        case op if op in REDUCTIONS:
            return graph.reduce(REDUCTIONS[op], x, axis)
        case "any" | "all":
            return graph.reduce("Max" if case.op == "any" else "Min", x, axis)
        case "argmax":
            x = graph.node("Reshape", x, [-1]) if axis is None else x
            return graph.node("ArgMax", x, axis=axis or 0, keepdims=0)
        case "remainder":
            return x - graph.floor(x / y) * y if case.dtype in FLOATS else graph.mod(x, y)
        case "clip":
            return graph.clip(x, params["low"], params["high"])
        case "astype" | "copy":
            return graph.identity(x)
        case "outer":
            return graph.unsqueeze(x, [1]) * y
        case "cumsum" | "cumprod":
            return graph.node("Cum" + case.op[3:].capitalize(), x, np.int64(axis))
        case "softmax":
            return graph.node("Softmax", x, axis=axis)
        case "layer_norm" | "rms_norm":
            node = "LayerNormalization" if case.op == "layer_norm" else "RMSNormalization"
            return graph.node(node, *xs, epsilon=params["eps"])
        case "nanmean":
            holes = graph.node("IsNaN", x)
            present = graph.astype(graph.node("Not", holes), graph.dtype)
            return graph.sum(graph.where(holes, 0, x), axis) / graph.sum(present, axis)
        case "nanmax":
            return graph.max(graph.where(graph.node("IsNaN", x), -np.inf, x), axis)
        case "masked_sum":
            return graph.sum(x * graph.astype(y, graph.dtype), axis)
        case "top_k":
            return graph.node("TopK", x, [params["k"]], outputs=2, axis=axis)
        case "segment_sum":
            zeros, ids = graph.expand(0, list(case.result_shape)), graph.unsqueeze(y, [1])
            return graph.node("ScatterND", zeros, ids, x, reduction="add")
    return graph.node(RENAMED.get(case.op, case.op.capitalize()), *xs)


def _call(case: Case, session: Any, buffers: list[Array], transposed: bool) -> Call:
    names = [output.name for output in session.get_outputs()]
    feeds = {f"input{n}": buffer for n, buffer in enumerate(buffers)}
    foreign = bool({case.dtype, case.result_dtype} & FOREIGN)
    run = session.run
    if foreign:
        # The NumPy interface cannot carry these dtypes.
        run = session.run_with_ort_values
        wrap = ort.OrtValue.ortvalue_from_numpy_with_onnx_type
        feeds = {
            name: wrap(buffer.view(f"u{buffer.itemsize}"), element_type(buffer.dtype))
            for name, buffer in feeds.items()
        }

    def read(outputs: list[Any]) -> Any:
        result = outputs[0]
        if foreign:
            memory = ctypes.string_at(result.data_ptr(), case.bytes_written)
            result = np.frombuffer(memory, DTYPES[case.result_dtype]).reshape(result.shape())
        return result.T if transposed else result

    return Call("", lambda: run(names, feeds), read)


ort.set_default_logger_severity(4)
serve(ort.__version__, prepare, alignment=64)
