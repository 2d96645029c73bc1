from dataclasses import replace
from math import prod

import numpy as np
import pytest

from scoreboard import data, oracles
from scoreboard.cases import DTYPES, FAMILIES, Case, Operand
from scoreboard.generator import generate


def expect(op, dtype, values, result=None):
    """The oracle of a reduction down one column."""
    shape = (len(values), 1)
    operands = (Operand(dtype, shape),)
    case = Case(
        "reduce", op, "64", dtype, shape, "row-major", (0,), operands, result or dtype, (1,)
    )
    return oracles.expected(case, [np.array(values).astype(DTYPES[dtype])])


@pytest.mark.parametrize(
    ("op", "dtype", "values", "right", "wrong"),
    [
        ("sum", "f32", [2**24] + [1] * 1024, 16778240, 16777216),
        ("sum", "bf16", [1] * 640, 640, 256),
        ("sum", "u8", [200, 100], 44, 300),
        ("sum", "f16", [60000, 60000], np.inf, 65504),
        ("std", "f16", [-300, 300], 300, np.inf),
        ("var", "f32", [1e6, 1e6 + 1, 1e6 + 2], np.float32(2 / 3), 0.6667),
        ("var", "f64", [0.1] * 7, 0, 1e-34),
        ("prod", "f32", [2, 0.5] * 4096, 1, np.nan),
        ("max", "f32", [2, np.nan, 7], np.nan, 7),
        ("max", "f32", [1, 1.5], 1.5, 1.5 + 2**-23),
    ],
)
def test_right_results_pass_and_the_usual_wrong_ones_fail(op, dtype, values, right, wrong):
    expected = expect(op, dtype, values)
    assert expected.judge(np.array([right], np.complex128))[1]
    error, within_bound = expected.judge(np.array([wrong], np.complex128))
    assert error > 0 and not within_bound


def test_f64_is_judged_in_higher_precision():
    assert expect("sum", "f64", [1, 2**-60, -1]).exact[0] == 2**-60


@pytest.mark.parametrize("family", FAMILIES)
def test_each_oracle_accepts_its_rounded_result_and_refuses_another(family):
    for case in generate(family, 3):
        if case.size in ("64", "4K"):
            expected = oracles.expected(case, data.draw(case, 3))
            assert len(expected.exact) == min(prod(case.result_shape), oracles.SAMPLES)
            exact = expected.exact.astype(np.complex128)
            exact = exact if case.result_dtype == "complex64" else exact.real
            rounded = exact.astype(DTYPES[case.result_dtype]).astype(np.complex128)
            assert expected.judge(rounded)[1], case.name
            assert not expected.judge(rounded * 1.5 + 2)[1], case.name


def test_a_large_result_is_sampled_with_both_ends():
    at = oracles.positions(replace(generate("elementwise", 1)[0], result_shape=(1000, 1000)))
    assert (len(at), at[0], at[-1]) == (oracles.SAMPLES, 0, 999_999)
