from collections import Counter
from math import prod

import numpy as np
import pytest

from scoreboard import data
from scoreboard.cases import FAMILIES, FIXED, SIZES, Case
from scoreboard.generator import LAYOUTS, generate
from scoreboard.operations import OPERATIONS


def scored(family, seed):
    return [case for case in generate(family, seed) if case.size != FIXED]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_seed_fixes_the_cases_and_another_changes_them(family):
    assert generate(family, 1) == generate(family, 1)
    assert [c.shape for c in generate(family, 1)] != [c.shape for c in generate(family, 2)]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("seed", range(8))
def test_cases_are_balanced(family, seed):
    cases = scored(family, seed)
    sizes = Counter(case.size for case in cases)
    assert sizes.keys() == SIZES.keys() and len(set(sizes.values())) == 1
    assert {case.op for case in cases} == OPERATIONS[family].keys()
    assert 2 * sum(case.dtype == "f32" for case in cases) == len(cases)
    assert len({case.name for case in generate(family, seed)}) == len(generate(family, seed))
    for case in cases:
        assert 2 / 3 < prod(case.shape) / SIZES[case.size] < 3 / 2, case.name
        assert Case.from_json(case.to_json()) == case


@pytest.mark.parametrize("seed", range(8))
def test_every_dtype_layout_and_set_of_axes_comes_up(seed):
    cases = scored("reduce", seed) + scored("elementwise", seed)
    others = {"f64", "bf16", "f16", "u8", "i32", "i64", "bool", "complex64"}
    assert {case.dtype for case in cases} > others
    assert {case.layout for case in cases} == set(LAYOUTS)
    assert {case.axis for case in cases} >= {None, 0, 1, (2, 3), (0, 2, 3)}


@pytest.mark.parametrize("seed", range(4))
def test_data_stops_no_search_early_and_keeps_products_near_one(seed):
    for case in scored("reduce", seed):
        if case.op in ("any", "all", "prod") and case.size != "16M":
            (operand,), (period,) = case.operands, data.draw(case, seed)
            x = np.abs(data.view(data.expand(period, operand), operand).astype(np.complex128))
            assert x.shape == case.shape
            if case.op == "prod":
                assert np.abs(np.log(x.prod(case.axis))).max() < 4, case.name
            else:
                assert ((x != 0) == (case.op == "all")).all(), case.name


def test_the_c_interface_keeps_the_input_dtype():
    cases = generate("reduce", 1, "c")
    assert all(case.result_dtype == case.dtype for case in cases if case.op == "sum")
    assert {case.result_dtype for case in cases if case.op == "argmax"} == {"i32"}
    assert generate("elementwise", 1, "c") == []
