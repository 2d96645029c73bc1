"""Transposed cases for libraries whose arrays are always dense and row-major."""

from dataclasses import replace

from ..cases import Case


def untransposed(case: Case) -> Case | None:
    """The case on its buffers as they lie, if its result is then the transpose of the one asked.

    A user would swap the axes rather than move the data, so this spares the library a copy.
    """
    if any(operand.layout != "transposed" for operand in case.operands):
        return None
    if case.op == "copy" or case.family == "fused" and case.axis not in (None, ()):
        return None
    if case.op == "argmax" and case.axis is None:
        return None
    return replace(
        case,
        shape=case.shape[::-1],
        layout="row-major",
        axes=tuple(sorted(len(case.shape) - 1 - axis for axis in case.axes)),
        operands=tuple(replace(o, shape=o.base_shape, layout="row-major") for o in case.operands),
        result_shape=case.result_shape[::-1],
    )
