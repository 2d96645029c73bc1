"""A call gives one answer, whether it is eager, fused or lazy."""

import numpy as np
import pytest

import axiswise

da = pytest.importorskip("dask.array")

CUBE = np.random.default_rng(3).random((3, 3, 3))
WAYS = {
    "eager": lambda f, *xs: f(*xs),
    "fused": lambda f, *xs: axiswise.fuse(f)(*xs),
    "lazy": lambda f, *xs: f(*(da.from_array(x, 2) for x in xs)).compute(scheduler="sync"),
}


@pytest.fixture(params=WAYS)
def run(request):
    return WAYS[request.param]


@pytest.mark.parametrize("axis", [0, (1,), (0, 1), (1, 0), (0, 2), (-1, 0)])
def test_weights_lie_along_the_reduced_axes(run, axis):
    weights = CUBE[0] if np.size(axis) == 2 else CUBE[0, 0]
    got = run(lambda x, w: axiswise.average(x, axis, w), CUBE, weights)
    np.testing.assert_allclose(got, np.average(CUBE, axis, weights), strict=True)


@pytest.mark.parametrize(("ndim", "axis"), [(1, 0), (1, -1), (2, 0), (2, 1), (2, -2)])
def test_vecdot_counts_its_axis_in_each_operand(run, ndim, axis):
    small = CUBE[0] if ndim == 2 else CUBE[0, 0]
    for pair in [(CUBE, small), (small, CUBE)]:
        got = run(lambda a, b: axiswise.vecdot(a, b, axis=axis), *pair)
        np.testing.assert_allclose(got, np.vecdot(*pair, axis=axis), strict=True)


def test_vecdot_widens_integers_before_it_multiplies(run):
    x = np.uint8([1, 200, 3])
    np.testing.assert_array_equal(run(axiswise.vecdot, x, x), np.uint64(40010), strict=True)


def test_a_dtype_casts_the_operands_only_to_give_that_dtype(run):
    x = np.uint8([0, 1, 200])
    assert run(lambda x: axiswise.less(x, 2, dtype=bool), x).tolist() == [True, True, False]
    assert run(lambda x: axiswise.add(x, 300, dtype="i4"), x).tolist() == [300, 301, 500]
    assert run(lambda z: axiswise.abs(z, dtype="f4"), np.complex64([3 + 4j])).tolist() == [5]
    with pytest.raises(TypeError, match="add cannot give i64 from f64"):
        run(lambda x: axiswise.add(x, x, dtype=int), CUBE)


@pytest.mark.parametrize("order", [3, -2, 0.5])
@pytest.mark.parametrize("scale", [0, 1e-300, 1e300])
def test_a_norm_of_any_order_stays_in_range(run, order, scale):
    got = run(lambda x: axiswise.norm(x, order, 1), CUBE * scale)
    np.testing.assert_allclose(got, np.linalg.norm(CUBE, order, 1) * scale, strict=True)


def test_round_does_not_overflow(run):
    assert run(lambda x: axiswise.round(x, 1), np.array([1e308, 0.26])).tolist() == [1e308, 0.3]
