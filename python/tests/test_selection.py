import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiswise
from samples import FLOATS, INTEGERS, any_axes, arrays, assert_same, native, one_axis

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

REAL = [*INTEGERS, *FLOATS]
METHODS = ["linear", "lower", "higher", "nearest", "midpoint"]


@given(st.data(), arrays(REAL))
def test_top_k_equals_a_stable_sort(data, x):
    axis = data.draw(one_axis(x))
    k = data.draw(st.integers(0, x.shape[axis]))
    for function, sign in [(axiswise.top_k, -1), (axiswise.bottom_k, 1)]:
        order = np.argsort(sign * x.astype("f8"), axis, stable=True).take(range(k), axis)
        values, indices = function(x, k, axis)
        assert_same(indices, order)
        assert_same(values, np.take_along_axis(native(x), order, axis))


@given(st.data(), arrays(REAL), st.sampled_from(METHODS), st.sampled_from([0.3, [1, 0.25, 0]]))
def test_quantiles_equal_numpys(data, x, method, q):
    options = {"axis": data.draw(any_axes(x).filter(lambda axes: axes != ())), "keepdims": True}
    wide = x.astype("f8")
    for got, expected in [
        (axiswise.median(x, **options), np.median(wide, **options)),
        (
            axiswise.quantile(x, q, method=method, **options),
            np.quantile(wide, q, method=method, **options),
        ),
        (axiswise.percentile(x, 30, **options), np.percentile(wide, 30, **options)),
    ]:
        np.testing.assert_allclose(got.astype("f8"), expected, rtol=2e-7, atol=1e-12, strict=True)


def test_nans_and_out():
    x, out = np.array([[1, np.nan, 4], [2, 3, 9]]), np.zeros(2, "f4")
    assert_same(axiswise.median(x, 1), np.array([np.nan, 3]))
    assert axiswise.nanmedian(x, 1, out) is out
    assert out.tolist() == [2.5, 3]
    assert_same(axiswise.nanquantile(x, np.float32(0.5)), axiswise.nanpercentile(x, 50))
    with pytest.raises(ValueError, match="shape"):
        axiswise.median(x, out=out)


@given(arrays(REAL), st.sampled_from([1, 7, [-3, 0, 0.5, 20]]), st.sampled_from([None, [-4, 60]]))
def test_histograms_equal_numpys(x, bins, bounds):
    for density in (False, True):
        counts, edges = axiswise.histogram(x, bins, bounds, density)
        expected = np.histogram(native(x), bins, bounds, density)
        np.testing.assert_allclose(counts, expected[0], rtol=1e-5 * density, strict=True)
        np.testing.assert_allclose(edges, expected[1], rtol=1e-6, atol=1e-6)


@given(st.data(), arrays(REAL))
def test_segments_and_bincount(data, x):
    ids = np.array(data.draw(st.lists(st.integers(0, 3), min_size=len(x), max_size=len(x))))
    parts = [x[ids == segment].astype("f8") for segment in range(5)]
    for name, options in [
        ("sum", {}),
        ("mean", {}),
        ("max", {"initial": 0}),
        ("min", {"initial": 9}),
    ]:
        expected = [getattr(np, name)(part, axis=0, **options) for part in parts]
        got = getattr(axiswise, f"segment_{name}")(x, ids, 5, **options)
        np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-4)
    assert_same(axiswise.bincount(ids, minlength=2), np.bincount(ids, minlength=2))
    assert_same(axiswise.bincount(ids, ids / 2), np.bincount(ids, ids / 2))


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (ValueError, "not negative", lambda x: axiswise.top_k(x, -1)),
        (ValueError, "k", lambda x: axiswise.top_k(x, 4)),
        (TypeError, "an integer", lambda x: axiswise.top_k(x, 1, axis=None)),
        (ValueError, "1.5", lambda x: axiswise.quantile(x, 1.5)),
        (ValueError, "from 0 to 100", lambda x: axiswise.percentile(x, [5, 150])),
        (ValueError, "a list of them", lambda x: axiswise.quantile(x, [[0.5]])),
        (ValueError, "midpoint", lambda x: axiswise.quantile(x, 0.5, method="weibull")),
        (ValueError, "number of bins", lambda x: axiswise.histogram(x, "auto")),
        (ValueError, "two numbers", lambda x: axiswise.histogram(x, 2, (1, 2, 3))),
        (ValueError, "7", lambda x: axiswise.segment_sum(x, [0, 7, 1], 2)),
    ],
)
def test_bad_arguments(error, message, call):
    with pytest.raises(error, match=message):
        call(np.arange(3.0))
