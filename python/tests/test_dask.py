import os

import numpy as np
import pytest

import axiswise
from samples import EXTENSIONS, assert_same, sample

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
xr = pytest.importorskip("xarray")

CHUNKS = ((3, 0, 5, 1), (2,) * 10, (4, 3))


@pytest.fixture
def x(rng):
    return np.round(sample(rng, (9, 20, 7), "f8"))


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def check(function, x, scheduler="sync", **options):
    lazy, expected = function(da.from_array(x, CHUNKS), **options), function(x, **options)
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    got = lazy.compute(scheduler=scheduler)
    assert got.dtype == expected.dtype
    np.testing.assert_allclose(got.astype("c16"), expected.astype("c16"), rtol=1e-12, strict=True)


@pytest.mark.parametrize("name", list(axiswise._native._REDUCTIONS))
def test_each_reduction_agrees_with_one_call(name, x):
    x[4, 3::5, 2] = np.nan
    for axis, keepdims in [(None, False), (1, False), ((2, 0), True)]:
        check(getattr(axiswise, name), x, axis=axis, keepdims=keepdims)


def test_options_and_dtypes(x):
    check(axiswise.var, x, axis=0, ddof=1)
    check(axiswise.std, x, axis=0, correction=0.5)
    check(axiswise.sum, x.astype("i1"), axis=-1, dtype="i4")
    check(axiswise.sum, x.astype(EXTENSIONS[0]), axis=1)
    check(axiswise.mean, x * 1j)
    check(axiswise.mean, x, axis=1, where=x[0] > 0)
    check(axiswise.max, x, axis=(0, 1), where=x > 9, initial=-1)
    check(axiswise.sum, x, axis=2, initial=100)
    check(axiswise.sum, x, axis=())


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    ("name", "options"), [("minmax", {}), ("mean_var", {"ddof": 1}), ("max_with_index", {})]
)
def test_several_results(name, options, place, x):
    check(lambda x: getattr(axiswise, name)(x, 1, **options)[place], x)


def test_reductions_that_need_whole_lanes(x):
    check(axiswise.median, x, axis=1)
    check(axiswise.quantile, x, q=0.3, axis=(0, 2), method="lower", keepdims=True)
    check(axiswise.argmax, x, axis=1, where=x < 3)
    check(axiswise.norm, x, ord=1, axis=0)
    check(axiswise.average, x, axis=1, weights=np.arange(20))
    check(lambda x: axiswise.vecdot(x[0], x), x)


def test_elementwise_functions(x):
    check(axiswise.tanh, x)
    check(
        lambda x: axiswise.add(axiswise.multiply(x, 0.5), np.arange(7, dtype="f4")), x.astype("f4")
    )
    check(lambda x: axiswise.clip(x, max=x[0]), x)
    check(lambda x: axiswise.astype(x, np.int8), x)


def test_nothing_is_computed_until_asked():
    def fail(block):
        raise AssertionError("computed")

    lazy = da.ones((4, 4), chunks=2).map_blocks(fail, meta=np.ones((0, 0)))
    assert axiswise.var(lazy, axis=0).shape == axiswise.argmax(lazy, axis=1).shape == (4,)


def test_refusals(x):
    lazy = da.from_array(x, CHUNKS)
    with pytest.raises(np.exceptions.AxisError):
        axiswise.sum(lazy, axis=3)
    with pytest.raises(TypeError, match="lazy"):
        axiswise.sum(lazy, out=np.zeros(()))
    with pytest.raises(TypeError, match="map_blocks"):
        axiswise.outer(lazy, lazy)
    with pytest.raises(TypeError, match="mask"):
        axiswise.sum(da.ma.masked_less(lazy, 0))
    with pytest.raises(ValueError, match="no elements"):
        axiswise.nanargmax(lazy * np.nan).compute()


def test_two_worker_processes_keep_the_error_bound(client, x):
    assert len(set(client.run(os.getpid).values())) == 2
    check(axiswise.std, x, scheduler=client, axis=(0, 1))
    check(axiswise.argmin, x, scheduler=client)
    offset = da.from_array(np.tile(np.float32([1e6, 1e6 + 1, 1e6 + 2]), 1000), chunks=100)
    assert_same(axiswise.var(offset).compute(scheduler=client), np.float32(2 / 3))


@pytest.mark.parametrize("dim", ["y", ["x", "z"], None])
def test_xarray_reduces_eagerly_and_lazily(client, x, dim):
    array = xr.DataArray(x, dims=["x", "y", "z"], coords={"x": np.arange(9)})
    xr.testing.assert_allclose(array.reduce(axiswise.mean, dim=dim), array.mean(dim))
    lazy = array.chunk(y=6).reduce(axiswise.var, dim=dim, ddof=1)
    assert isinstance(lazy.data, da.Array)
    xr.testing.assert_allclose(lazy.compute(scheduler=client), array.var(dim, ddof=1))
