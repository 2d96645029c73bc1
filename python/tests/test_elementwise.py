import inspect

import ml_dtypes
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiswise
from samples import (
    DTYPES,
    EXTENSIONS,
    FLOATS,
    INTEGERS,
    NUMPY_DTYPES,
    ORDERED,
    PUBLIC,
    arrays,
    assert_near,
    assert_same,
    native,
    sample,
    shapes,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SIGNED = [dtype for dtype in INTEGERS if dtype.kind == "i"]
NUMBERS = [*INTEGERS, *FLOATS]

# What must equal NumPy's result exactly, and on which dtypes.
EXACT = {
    "negative positive abs sign square conj": NUMBERS,
    "sqrt reciprocal floor ceil trunc rint signbit": FLOATS,
    "isnan isinf isfinite logical_not": NUMPY_DTYPES,
    "invert": INTEGERS,
    "add logical_and logical_or logical_xor equal not_equal": NUMPY_DTYPES,
    "subtract multiply": NUMBERS,
    "maximum minimum fmax fmin less less_equal greater greater_equal": ORDERED,
    "divide copysign nextafter fmod remainder floor_divide": FLOATS,
    "bitwise_and bitwise_or bitwise_xor left_shift right_shift": SIGNED,
}

ORACLES = {
    name: getattr(mpmath, name)
    for name in [
        "exp",
        "expm1",
        "log",
        "log1p",
        "log10",
        "sin",
        "cos",
        "tan",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "erf",
    ]
} | {
    "log2": lambda x: mpmath.log(x, 2),
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "silu": lambda x: x / (1 + mpmath.exp(-x)),
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
    "gelu": lambda x: x * mpmath.ncdf(x),
}


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [(name, dtypes) for names, dtypes in EXACT.items() for name in names.split()],
)
def test_equals_numpy_on_any_layout_with_broadcasting(name, dtypes):
    ours, theirs = getattr(axiswise, name), getattr(np, name)

    @given(st.data(), shapes(min_side=0))
    def check(data, shape):
        narrower = tuple(data.draw(st.sampled_from([1, side])) for side in shape)
        xs = [data.draw(arrays(dtypes, each)) for each in [shape, narrower][: theirs.nin]]
        assert_same(ours(*xs), theirs(*xs))

    check()


@pytest.mark.parametrize("dtype", [*FLOATS, np.dtype("f2"), EXTENSIONS[0]], ids=str)
@pytest.mark.parametrize("name", ORACLES)
def test_functions_are_near_the_exact_value(name, dtype, rng):
    x = np.abs(sample(rng, 50, dtype))
    with mpmath.workdps(40):
        exact = [float(ORACLES[name](mpmath.mpf(float(value)))) for value in x]
    result = getattr(axiswise, name)(x)
    assert result.dtype == dtype
    assert_near(result, exact, ulps=4)


def test_every_name_shared_with_a_ufunc_means_the_same():
    x, y = np.array([0.25, 0.5, 1.0]), np.array([2.0, 0.5, 3.0])
    shared = [name for name in PUBLIC if isinstance(getattr(np, name, None), np.ufunc)]
    shared.remove("vecdot")
    assert len(shared) > 80
    for name in shared:
        ufunc = getattr(np, name)
        xs = [x, y] if "dd"[: ufunc.nin] in "".join(ufunc.types) else [np.array([5, 12]), 2]
        expected = ufunc(*xs[: ufunc.nin])
        np.testing.assert_allclose(
            getattr(axiswise, name)(*xs[: ufunc.nin]), expected, err_msg=name
        )


@given(arrays(INTEGERS), st.integers(1, 100))
def test_integer_division_and_powers(x, n):
    for name in ("floor_divide", "mod", "fmod", "power"):
        assert_same(getattr(axiswise, name)(x, n), getattr(np, name)(x, n))


@pytest.mark.parametrize(
    "scalar", [True, 3, 2.5, 1j, np.float64(2), np.int16(3), np.array(2, "f4")]
)
@pytest.mark.parametrize("dtype", [bool, "u1", "i4", "f4", "c8"])
def test_python_scalars_are_weak_and_numpys_are_not(dtype, scalar):
    x = np.array([0, 1], dtype)
    assert_same(axiswise.add(x, scalar), np.add(x, scalar))
    assert_same(axiswise.multiply(scalar, x), np.multiply(scalar, x))


def test_scalars_and_lists_alone():
    assert_same(axiswise.add(1, 2), np.int64(3))
    assert_same(axiswise.sqrt(np.float32(4)), np.float32(2))
    assert_same(axiswise.add([[1], [2]], (0.5, 1)), np.array([[1.5, 2], [2.5, 3]]))
    assert_same(axiswise.add(ml_dtypes.bfloat16(1), 2), ml_dtypes.bfloat16(3))
    assert_same(axiswise.multiply(np.ones(1), 2**100), np.array([2.0**100]))
    assert_same(axiswise.less(np.array([2**64 - 1], "u8"), 2**64), np.array([True]))


def test_a_scalar_beside_a_narrow_float_is_not_narrowed():
    assert_same(axiswise.multiply(np.array([2**-10], "f2"), 98304), np.array([96], "f2"))


@given(st.data(), arrays(ORDERED))
def test_where_and_clip(data, x):
    mask, y = data.draw(arrays([bool], x.shape)), data.draw(arrays([native(x).dtype], x.shape))
    assert_same(axiswise.where(mask, x, y), np.where(mask, native(x), native(y)))
    assert_same(axiswise.clip(x, None, y), np.clip(x, None, y))
    assert_same(axiswise.clip(x, min=1, max=3), np.clip(x, min=1, max=3))
    assert_same(axiswise.clip(x, a_min=1, a_max=None), np.clip(x, a_min=1, a_max=None))


@given(arrays(FLOATS), arrays([*INTEGERS, *FLOATS], (2, 3)))
def test_outer_flattens_as_numpy_does(a, b):
    assert_same(axiswise.outer(a, b), np.outer(a, b))


@given(arrays(NUMBERS), st.integers(-1, 3))
def test_round_to_decimals(x, decimals):
    assert_same(axiswise.round(x, decimals), native(np.round(x, decimals)))


def test_round_neither_overflows_nor_passes_integers_through_floats():
    assert_same(axiswise.round([1e308, -np.inf, np.nan], 2), np.array([1e308, -np.inf, np.nan]))
    assert_same(axiswise.round([1e308, 0.0], -400), np.zeros(2))
    assert_same(axiswise.round(np.int8([-128, 127]), -3), np.int8([0, 0]))
    assert_same(axiswise.round(np.uint16([9, 60000]), -5), np.uint16([0, 100000 % 2**16]))
    assert_same(axiswise.round([-5 * 10**18, 7], -19), np.array([0, 0]))
    assert_same(axiswise.round([1.5, 0.0], 400), np.array([1.5, 0.0]))
    assert_same(axiswise.round([2**60 + 9, -15, 25], -1), np.array([2**60 + 4, -20, 20]))
    assert_same(axiswise.round(np.array([700.5], "f2"), 2), np.array([700.5], "f2"))


@given(arrays(DTYPES), st.sampled_from(DTYPES))
def test_astype(x, dtype):
    if x.dtype.kind == "c" and dtype.kind not in "cb":
        with pytest.raises(TypeError, match="real"):
            axiswise.astype(x, dtype)
    else:
        # Small whole numbers, whose casts NumPy defines.
        x = axiswise.astype(axiswise.minimum(axiswise.round(axiswise.abs(x)), 8), native(x).dtype)
        assert_same(
            axiswise.astype(x, dtype),
            x.astype("c16" if x.dtype.kind == "c" else "f8").astype(dtype),
        )


def test_astype_options():
    x = np.array([1000.0, -np.inf], "f4")
    assert axiswise.astype(x, "float8_e4m3fn", saturate=True).tolist() == [448, -448]
    assert axiswise.astype(x, "i8").dtype == np.int64
    assert axiswise.astype(x, np.float32, copy=False) is x
    assert not np.shares_memory(axiswise.astype(x, np.float32), x)
    assert_same(axiswise.astype(np.array(1.5), int), np.array(1))


@given(arrays(DTYPES), st.sampled_from("KCFA"))
def test_copies_have_numpys_layout(x, order):
    pairs = [
        (axiswise.copy(x, order), np.copy(x, order)),
        (axiswise.ascontiguousarray(x), np.ascontiguousarray(x)),
        (axiswise.asfortranarray(x), np.asfortranarray(x)),
    ]
    for ours, theirs in pairs:
        assert_same(ours, native(theirs))
        assert ours.flags.c_contiguous == theirs.flags.c_contiguous
        assert ours.flags.f_contiguous == theirs.flags.f_contiguous


def test_copyto_broadcasts():
    target = np.zeros((2, 3), "f4")
    axiswise.copyto(target, [1, 2, 3])
    axiswise.copyto(target[:, 1], 7)
    assert target.tolist() == [[1, 7, 3]] * 2


def test_dtype_chooses_the_arithmetic():
    x = np.array([200, 100], "u1")
    assert_same(axiswise.add(x, x, dtype=np.int32), np.array([400, 200], "i4"))
    assert_same(axiswise.multiply(x, 0.5, dtype="f4"), np.array([100, 50], "f4"))
    with pytest.raises(TypeError):
        axiswise.add(x, 0.5, dtype=int)
    with pytest.raises(TypeError):
        axiswise.sqrt(x, dtype=int)


def test_order_chooses_the_layout():
    x = np.ones((30, 40))
    assert axiswise.exp(x.T).flags.f_contiguous
    assert axiswise.exp(x.T, order="C").flags.c_contiguous
    assert axiswise.exp(x, order="F").flags.f_contiguous


@pytest.mark.parametrize("name", ["divide", "floor_divide"])
def test_where_leaves_the_other_elements_alone(name):
    a, b, out = np.array([6, 7, 8]), np.array([2, 0, 4]), np.full(3, -1, "f4")
    assert getattr(axiswise, name)(a, b, out=out, where=b != 0) is out
    assert out.tolist() == [3, -1, 2]
    with pytest.raises(ValueError, match="needs `out`"):
        getattr(axiswise, name)(a, b, where=b != 0)


def test_signatures_can_be_inspected():
    expected = "(x1, x2, /, out=None, *, where=True, order='K', dtype=None)"
    assert str(inspect.signature(axiswise.add)) == expected
