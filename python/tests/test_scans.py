import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiswise
from samples import (
    EXTENSIONS,
    FLOATS,
    INTEGERS,
    ORDERED,
    arrays,
    assert_near,
    assert_same,
    native,
    one_axis,
)

ROW_DTYPES = [*FLOATS, np.dtype("f2"), EXTENSIONS[0]]


@given(st.data(), arrays(INTEGERS))
def test_integer_scans_equal_numpys(data, x):
    axis = data.draw(st.none() | one_axis(x))
    for name in ("cumsum", "cumprod", "nancumsum"):
        assert_same(getattr(axiswise, name)(x, axis), getattr(np, name)(native(x), axis))


@given(st.data(), arrays(ORDERED))
def test_running_extremes_equal_numpys(data, x):
    axis = data.draw(one_axis(x))
    assert_same(axiswise.cummax(x, axis), np.maximum.accumulate(native(x), axis))
    backwards = np.flip(np.minimum.accumulate(np.flip(native(x), axis), axis), axis)
    assert_same(axiswise.cummin(x, axis, reverse=True), backwards)


@given(st.data(), arrays(FLOATS))
def test_float_sums_are_within_their_bound(data, x):
    axis, exact = data.draw(one_axis(x)), x.astype(np.longdouble)
    ulps = 4.5 if x.itemsize == 4 else 32.5
    assert_near(axiswise.cumsum(x, axis), exact.cumsum(axis), ulps, np.abs(exact).cumsum(axis))


def test_scan_options():
    x = np.arange(1, 7, dtype="i1").reshape(2, 3)
    assert axiswise.cumsum(x, 1, exclusive=True).tolist() == [[0, 1, 3], [0, 4, 9]]
    assert_same(axiswise.cumsum(x.T, dtype="f4"), np.cumsum(x.T, dtype="f4"))
    assert_same(axiswise.cumsum(5), np.array([5]))
    assert axiswise.cumulative_prod(x, axis=0, include_initial=True)[:, 1].tolist() == [1, 2, 10]
    with pytest.raises(ValueError, match="several axes"):
        axiswise.cumulative_sum(x)
    assert axiswise.cumsum(x, 0, out=x) is x
    assert x.tolist() == [[1, 2, 3], [5, 7, 9]]


@given(st.data(), arrays(ROW_DTYPES))
def test_row_operations_are_near_an_extended_precision_oracle(data, x):
    axis = data.draw(one_axis(x))
    weight, bias = (data.draw(arrays([native(x).dtype], (x.shape[axis],))) for _ in range(2))
    along = [-1 if each == axis % x.ndim else 1 for each in range(x.ndim)]
    v, w, b = (each.astype("f8").astype(np.longdouble) for each in (x, weight, bias))
    w, b, over = w.reshape(along), b.reshape(along), {"axis": axis, "keepdims": True}

    logs = v - np.log(np.exp(v).sum(**over))
    standard = (v - v.mean(**over)) / np.sqrt(v.var(**over) + 0.1)
    ulps = {2: 1, 4: 64, 8: 8192}[x.itemsize]
    assert_near(axiswise.softmax(x, axis), np.exp(logs), ulps)
    assert_near(axiswise.log_softmax(x, axis), logs, ulps, 1 - logs)
    normed = axiswise.layer_norm(x, weight, bias, 0.1, axis=axis)
    assert_near(normed, standard * w + b, ulps, (1 + np.abs(standard)) * np.abs(w) + np.abs(b))
    scaled = axiswise.rms_norm(x, weight, eps=0.1, axis=axis)
    assert_near(scaled, v / np.sqrt((v * v).mean(**over) + 0.1) * w, ulps)
    assert normed.dtype == scaled.dtype == native(x).dtype


def test_row_operations_work_in_place_on_the_last_axis_by_default():
    x = np.array([[0, 0], [5, -np.inf]], "f4")
    assert axiswise.softmax(x, out=x) is x
    assert x.tolist() == [[0.5, 0.5], [1, 0]]
    assert axiswise.layer_norm(x[0], bias=np.float32([1, 2])).tolist() == [1, 2]
