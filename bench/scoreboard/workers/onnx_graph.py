"""Builds an ONNX model from NumPy-like expressions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 23, 11
NEWER = {"CumProd": 26}


def element_type(dtype: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


@dataclass(frozen=True)
class Value:
    graph: "Graph"
    name: str

    def __add__(self, other: Any) -> "Value":
        return self.graph.node("Add", self, other)

    def __sub__(self, other: Any) -> "Value":
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: Any) -> "Value":
        return self.graph.node("Mul", self, other)

    def __truediv__(self, other: Any) -> "Value":
        return self.graph.node("Div", self, other)

    def __rtruediv__(self, other: Any) -> "Value":
        return self.graph.node("Div", other, self)

    def __pow__(self, other: Any) -> "Value":
        return self * self if other == 2 else self.graph.node("Pow", self, other)

    __radd__ = __add__
    __rmul__ = __mul__


class Graph:
    """Also serves as the formulas' namespace. Plain numbers become constants of `dtype`."""

    int8 = np.int8

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.inputs: list[Any] = []
        self.constants: list[Any] = []
        self.nodes: list[Any] = []

    def input(self, buffer: Any) -> Value:
        name, kind = f"input{len(self.inputs)}", element_type(buffer.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, kind, buffer.shape))
        return Value(self, name)

    def node(self, op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Value:
        """Adds a node and gives its first output. A list becomes a constant of indices."""
        names = [f"node{len(self.nodes)}_{n}" for n in range(outputs)]
        self.nodes.append(helper.make_node(op, list(map(self._name, inputs)), names, **attributes))
        return Value(self, names[0])

    def _name(self, value: Any) -> str:
        if isinstance(value, Value):
            return value.name
        name = f"constant{len(self.constants)}"
        dtype = np.int64 if isinstance(value, list) else getattr(value, "dtype", self.dtype)
        self.constants.append(numpy_helper.from_array(np.array(value, dtype), name))
        return name

    def model(self, result: Value) -> bytes:
        outputs = [helper.make_empty_tensor_value_info(result.name)]
        graph = helper.make_graph(self.nodes, "case", self.inputs, outputs, self.constants)
        opset = max(OPSET, *(NEWER.get(node.op_type, 0) for node in self.nodes))
        opsets = [helper.make_opsetid("", opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())

    def reduce(self, op: str, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        axes = [] if axis is None else [np.atleast_1d(axis).tolist()]
        return self.node("Reduce" + op, x, *axes, keepdims=int(keepdims))

    def sum(self, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        return self.reduce("Sum", x, axis, keepdims)

    def mean(self, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        return self.reduce("Mean", x, axis, keepdims)

    def max(self, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        return self.reduce("Max", x, axis, keepdims)

    def var(self, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        return self.mean((x - self.mean(x, axis, keepdims=True)) ** 2, axis, keepdims)

    def std(self, x: Value, axis: Any = None, keepdims: bool = False) -> Value:
        return self.node("Sqrt", self.var(x, axis, keepdims))

    def astype(self, x: Value, dtype: Any) -> Value:
        return self.node("Cast", x, to=element_type(dtype))

    def __getattr__(self, function: str) -> Any:
        """abs, exp, round and the like have the same names in ONNX."""
        return lambda *xs: self.node(function.capitalize(), *xs)
