import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiswise
from samples import (
    COMPLEX,
    EXTENSIONS,
    FLOATS,
    INTEGERS,
    LAYOUTS,
    NUMPY_DTYPES,
    ORDERED,
    any_axes,
    arrays,
    assert_near,
    assert_same,
    native,
    one_axis,
    sample,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

INEXACT = [*FLOATS, *COMPLEX, np.dtype("f2"), EXTENSIONS[0]]


def wide(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else "f8").astype(
        np.clongdouble if x.dtype.kind == "c" else np.longdouble
    )


def with_holes(x):
    x = x.copy("K")
    x[x.real.astype("f8") > 3] = np.nan
    return x


@pytest.mark.parametrize(
    ("name", "dtypes"),
    [
        *((name, [np.dtype(bool), *INTEGERS]) for name in ("sum", "prod", "nansum")),
        *((name, ORDERED) for name in ("max", "min", "amax", "nanmin")),
        *((name, NUMPY_DTYPES) for name in ("any", "all")),
    ],
)
def test_exact_reductions_equal_numpys(name, dtypes):
    @given(st.data(), arrays(dtypes), st.booleans())
    def check(data, x, keepdims):
        options = {"axis": data.draw(any_axes(x)), "keepdims": keepdims}
        assert_same(getattr(axiswise, name)(x, **options), getattr(np, name)(native(x), **options))

    check()


@pytest.mark.parametrize("name", ["argmax", "argmin", "count_nonzero"])
@given(st.data(), arrays(ORDERED))
def test_indices_and_counts_equal_numpys(name, data, x):
    axis = data.draw(st.none() | one_axis(x))
    expected = getattr(np, name)(x, axis, keepdims=True)
    assert_same(getattr(axiswise, name)(x, axis, keepdims=True), expected)


@pytest.mark.parametrize(
    "name", ["sum", "mean", "var", "std", "nansum", "nanmean", "nanvar", "nanstd"]
)
@given(st.data(), arrays(INEXACT), st.booleans())
def test_arithmetic_is_near_an_extended_precision_oracle(name, data, x, masked):
    x, spread = with_holes(x) if "nan" in name else x, name.endswith(("var", "std"))
    options = {"axis": data.draw(any_axes(x))}
    if masked:
        options["where"] = data.draw(arrays([bool], x.shape[-1:]))
    got, exact = getattr(axiswise, name)(x, **options), getattr(np, name)(wide(x), **options)
    assert got.dtype == (native(x).real if spread else native(x)).dtype
    # The documented bounds, in units of the result's precision, and its rounding.
    ulps = {4: (4, 32), 8: (32, 4096)}.get(got.real.dtype.itemsize, (0.01, 0.01))[spread] + 0.5
    scale = None if spread else getattr(np, name)(np.abs(wide(x)), **options)
    assert_near(got, exact, ulps, scale)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_variance_far_from_zero_against_exact_fractions(layout, rng):
    x = 1e9 + rng.standard_normal((3000, 3))
    exact = []
    for column in x.T:
        values = [Fraction(value) for value in column]
        mean = sum(values) / len(values)
        exact.append(float(sum((value - mean) ** 2 for value in values) / (len(values) - 1)))
    np.testing.assert_allclose(axiswise.var(LAYOUTS[layout](x), 0, ddof=1), exact, rtol=2**-40)


def test_cases_that_popular_libraries_get_wrong():
    column = np.float32([2**24] + [1] * 1024)[:, None].repeat(2, axis=1)
    np.testing.assert_allclose(axiswise.sum(column, axis=0), 16778240, rtol=2**-21)
    assert axiswise.sum(np.ones(640, ml_dtypes.bfloat16)) == 640
    assert axiswise.std(np.float16([-300, 300])) == 300
    assert axiswise.mean(np.float32([3e38, 3e38])) == np.float32(3e38)
    assert axiswise.prod(np.float32([2, 0.5] * 4096)) == 1
    assert axiswise.norm(np.float32([3, 4]) * 2.0**70) == 5 * 2.0**70
    assert axiswise.sum([2**53, 1]) == 2**53 + 1


@pytest.mark.parametrize(
    "name", [name for name in axiswise._native._REDUCTIONS if hasattr(np, name)]
)
def test_positional_parameters_are_in_numpys_order(name):
    def positional(function):
        parameters = inspect.signature(function).parameters.values()
        return [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]

    theirs = positional(getattr(np, name))
    assert positional(getattr(axiswise, name))[: len(theirs)] == theirs


@given(st.data(), arrays([*FLOATS, *COMPLEX]), st.sampled_from([0, 1, 2, 3.5, -1, np.inf, -np.inf]))
def test_norms_of_any_order(data, x, order):
    options = {"axis": data.draw(any_axes(x).filter(lambda axes: axes != ())), "ord": order}
    got = axiswise.vector_norm(x, **options)
    assert_near(got, np.linalg.vector_norm(wide(x), **options), 32 if got.itemsize == 4 else 4096)
    assert_same(axiswise.norm(x, "fro"), axiswise.norm(x))


@given(st.data(), arrays([*FLOATS, *COMPLEX]))
def test_vecdot_and_average(data, x):
    y, axis = data.draw(arrays([native(x).dtype], x.shape)), data.draw(one_axis(x))
    assert_near(axiswise.vecdot(x, y), np.vecdot(wide(x), wide(y)), 33, np.vecdot(abs(x), abs(y)))
    for weights in (None, abs(y), abs(np.moveaxis(y, axis, -1).reshape(-1, x.shape[axis])[0])):
        options = {"axis": axis, "weights": weights, "returned": True}
        pairs = zip(axiswise.average(x, **options), np.average(x, **options), strict=True)
        for got, expected in pairs:
            np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-5, strict=True)


@given(st.data(), arrays(FLOATS))
def test_logsumexp(data, x):
    axis = data.draw(any_axes(x))
    exact = np.log(np.exp(wide(x)).sum(axis))
    assert_near(axiswise.logsumexp(x, axis), exact, 64, 1 + np.abs(exact))
    assert axiswise.logsumexp([0, -50]) == pytest.approx(1.9287498479639178e-22, rel=1e-14, abs=0)


def test_options():
    x = np.arange(6, dtype="i1").reshape(2, 3)
    assert_same(axiswise.sum(x, 0, np.float32), np.float32([3, 5, 7]))
    assert_same(axiswise.sum(x, [0, 1], initial=np.int8(10)), np.int64(25))
    assert_same(axiswise.max(x, 1, where=x > 2, initial=-1), np.int8([-1, 5]))
    assert_same(axiswise.var(x, 1, ddof=1), axiswise.var(x, 1, correction=1.0))
    assert_same(axiswise.var(x, 1, ddof=1), np.ones(2))
    assert_same(axiswise.nanargmax([np.nan, 1, 2, np.nan]), np.int64(2))
    out = np.zeros((), "f4")
    assert axiswise.mean(x, out=out) is out
    assert out == 2.5


@given(st.data(), arrays(ORDERED))
def test_several_results_equal_the_separate_ones(data, x):
    axis = data.draw(any_axes(x))
    for pair, names in [
        (axiswise.minmax, ("min", "max")),
        (axiswise.max_with_index, ("max", "argmax")),
        (axiswise.min_with_index, ("min", "argmin")),
    ]:
        for got, name in zip(pair(x, axis), names, strict=True):
            assert_same(got, getattr(axiswise, name)(x, axis))


def test_mean_var_and_summary():
    x = np.array([[3, np.nan, 0, -4], [1, 1, np.inf, 1]])
    assert axiswise.mean_var([1, 2, 6], ddof=1) == pytest.approx((3, 7))
    summary = {key: np.asarray(value).tolist() for key, value in axiswise.summary(x, 1).items()}
    assert (summary["count"], summary["nan"], summary["inf"]) == (4, [1, 0], [0, 1])
    assert (summary["min"], summary["max"], summary["zeros"]) == ([-4, 1], [3, 1], [1, 0])
    assert summary["norm"] == pytest.approx([5, 3**0.5])


@pytest.mark.parametrize("name", ["sum", "mean", "var", "max", "nanmin", "norm", "logsumexp"])
def test_accumulators_take_chunks_from_threads_merge_and_pickle(name, rng):
    x = 100 + sample(rng, (6000, 40), "f8")
    first, second = (axiswise.Accumulator(name, x.dtype, axis=0) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(first.update, np.array_split(x[:5000], 5)))
    second.update(x[5000:])
    first.merge(pickle.loads(pickle.dumps(second)))
    np.testing.assert_allclose(first.finish(), getattr(axiswise, name)(x, axis=0), rtol=1e-12)


def test_accumulators_refuse_what_does_not_fit():
    total = axiswise.Accumulator("sum", "f4", axis=0)
    with pytest.raises(ValueError, match="give it a chunk"):
        total.finish()
    total.update(np.ones((2, 3), "f4"))
    with pytest.raises(TypeError, match="astype"):
        total.update(np.ones((2, 3)))
    with pytest.raises(ValueError, match="agree"):
        total.update(np.ones((2, 4), "f4"))
    with pytest.raises(ValueError, match="agree"):
        total.merge(axiswise.Accumulator("mean", "f4", axis=0))
    with pytest.raises(ValueError, match="no index"):
        axiswise.Accumulator("argmax", "f4")
    assert total.finish().tolist() == [2, 2, 2]
