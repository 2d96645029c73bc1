"""Fused functions against NumPy, and what their traces may assume."""

import collections
import doctest
import functools
import gc
import math
import pickle
import random
import sys
import threading
import time
import types
import weakref
from pathlib import Path

import numpy as np
import pytest

import axiswise

RNG = np.random.default_rng(6)
X, Y = RNG.normal(size=(2, 5, 7)).astype(np.float32)
WEIGHT, SCALE = np.ones(7, np.float32), 2.0
Pair = collections.namedtuple("Pair", "low high")


def softmax(x, y):
    e = np.exp(x - x.max(axis=1)[:, None])
    e /= e.sum(axis=1, keepdims=True)
    return e


# Each with the passes that it takes.
FORMULAS = [
    (1, softmax),
    (1, lambda x, y: np.sum((x - y) ** 2)),
    (1, lambda x, y: np.exp(x).sum(axis=1)),
    (1, lambda x, y: (x - x.mean(0)) / x.std(0, ddof=1)),
    (1, lambda x, y: ((x - x.mean(0)) ** 2).sum(0) / (len(x) - 1)),
    (1, lambda x, y: x / math.sqrt(x.shape[-1]) + x.size**-1),
    (1, lambda x, y: x / np.sqrt(x.shape[-1]) * np.float32(2)),
    (1, lambda x, y: np.round(x * (127 / np.abs(x).max(-1, keepdims=True))).astype(np.int8)),
    (1, lambda x, y: np.where((x > 0) & ~(y >= 0.5), x // 0.25, -y % 2)),
    (1, lambda x, y: np.clip(x, None, 0.5) + x.clip(-1, y) + np.round(y, 1)),
    (1, lambda x, y: np.vecdot(x, y) / np.linalg.norm(x, axis=1) / np.linalg.norm(y, 1, -1)),
    (2, lambda x, y: (x.min(1), x.argmax(1), np.ptp(x, axis=1), np.count_nonzero(y > 0, axis=1))),
    (1, lambda x, y: np.sqrt(((x[:, None] - y[None]) ** 2).sum(-1))),
    (2, lambda x, y: x[::-2, 1:] - np.diff(y)[4::-2] + x[-1, :-1] + x[:1, 5:-8:-1]),
    (1, lambda x, y: x.T * y.reshape(y.shape[1], -1) + np.arange(5, dtype=np.float32)),
    (1, lambda x, y: np.moveaxis(np.expand_dims(x, (0, 2)), 1, -1).squeeze() * np.flip(y.T)),
    (1, lambda x, y: x @ y[0] + np.add.reduce(np.asarray(x), 1) + np.average(x, 1, y[0] ** 2)),
    (1, lambda x, y: np.multiply.outer(x[0], y[1]) + np.outer(x[1], y[0])),
    (1, lambda x, y: np.sum(x, where=y > 0) + np.nansum(np.nan_to_num(y))),
    (1, lambda x, y: np.zeros(x.shape) + np.full_like(x, 3) + np.isclose(x, y, atol=0.5)),
    (1, lambda x, y: x * isinstance(x, np.ndarray) * max(x.shape[0], 6) * x.ndim),
    (2, lambda x, y: np.nanmean(x, 0) + 1),
    (3, lambda x, y: np.cumsum(x * y) + 1),
    (3, lambda x, y: np.percentile(x, [10, 50], axis=0) - np.median(y, 0)),
]


@pytest.mark.parametrize(("passes", "formula"), FORMULAS)
def test_numpy_code_runs_unchanged(passes, formula):
    fused = axiswise.fuse(formula)
    got, want = fused(X, Y), formula(X, Y)
    assert type(got) is type(want)
    for a, b in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert a.shape == b.shape
        assert a.dtype == b.dtype or "percentile" in formula.__code__.co_names
        np.testing.assert_allclose(a, b, rtol=2e-5, atol=1e-6)
    assert fused.passes(X, Y) == passes, fused.explain(X, Y)


def test_every_shared_function_matches_its_eager_form():
    names = set(axiswise.fuse(softmax).supported) & set(dir(axiswise))
    options = {"top_k": [2], "bottom_k": [2], "astype": [np.int8], "clip": [0.25, 0.5]}
    options |= {"quantile": [1], "nanquantile": [0], "where": [1.0, 2.0]}
    options |= {"percentile": [30], "nanpercentile": [30]}
    options |= {"cumulative_sum": None, "cumulative_prod": None}
    for name in sorted(names):
        function, rest = getattr(axiswise, name), options.get(name, [])
        x = (abs(X) * 3 + 1).astype(np.int32) if "bitwise" in name or "shift" in name else abs(X)
        x = x.astype(np.int32) if name == "invert" else x
        args = [x[0]] if rest is None else [x, *rest]
        if "x2" in function.__text_signature__ or name in ("outer", "vecdot"):
            args = [x, x[::-1]]
        got, want = axiswise.fuse(lambda f, *a: f(*a))(function, *args), function(*args)
        for a, b in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
            assert a.dtype == b.dtype, name
            np.testing.assert_allclose(a, b, rtol=1e-6, err_msg=name)


def test_one_trace_serves_all_sizes_layouts_and_floats():
    f = axiswise.fuse(lambda x, rate, axis=0: (x * (1 - rate)).sum(axis))
    for x, rate in [(X, 0.5), (X.T, 0.25), (X[:2, ::-2], -1e10), (X[:0], 2.0)]:
        np.testing.assert_allclose(f(x, rate), (x * (1 - rate)).sum(0), rtol=1e-5)
    assert f.traces == 1
    for args in [(X[:1], 0.5), (X[0], 0.5), (X.astype(float), 0.5), (X, 0.5, 1), (X, 1)]:
        np.testing.assert_allclose(f(*args), f.__wrapped__(*args), rtol=1e-5)
    np.testing.assert_allclose(f(X, axis=1, rate=0.5), f(X, 0.5, 1))
    assert f.traces == 7
    for n in range(100):
        f(X, n)
    assert f.traces == 64


def test_results_keep_their_structure():
    f = axiswise.fuse(lambda p: {"range": Pair(p["x"].min(), p["x"].max()), "rest": [p["x"], None]})
    result = f({"x": X})
    assert result["range"] == Pair(X.min(), X.max()) and result["rest"][1] is None
    assert (result["rest"][0] == X).all() and not np.shares_memory(result["rest"][0], X)
    big = np.arange(4000.0)
    np.testing.assert_array_equal(axiswise.fuse(lambda x: (x + 1)[::-3])(big), (big + 1)[::-3])


def helper(x, shift=1.0):
    return x * SCALE + shift


def test_nothing_goes_stale(monkeypatch):
    this, settings, factors = sys.modules[__name__], types.ModuleType("settings"), [1.0, np.ones(7)]
    settings.offset, power = 0.0, 1

    def plain(x):
        return helper(x) * np.exp(WEIGHT) ** power * factors[0] * factors[1] + settings.offset

    fused = axiswise.fuse(plain)

    def traces_after_check():
        np.testing.assert_allclose(fused(X), plain(X), rtol=1e-5)
        return fused.traces

    assert traces_after_check() == 1
    monkeypatch.setattr(this, "WEIGHT", np.zeros(7, np.float32))
    assert traces_after_check() == 1
    WEIGHT[3], factors[1][0] = 0.5, -2.0
    assert traces_after_check() == 1
    changes = [
        lambda: monkeypatch.setattr(this, "SCALE", -3.0),
        lambda: monkeypatch.setattr(this, "WEIGHT", np.float32(0.25)),
        lambda: monkeypatch.setattr(helper, "__defaults__", (5.0,)),
        lambda: monkeypatch.setattr(this, "helper", functools.partial(np.add, 1)),
        lambda: factors.__setitem__(0, 7.0),
        lambda: setattr(settings, "offset", 4.0),
    ]
    for count, change in enumerate(changes, 2):
        change()
        assert traces_after_check() == count
    power = 2
    assert traces_after_check() == 8


def test_zeros_of_either_sign_and_shadowed_builtins(monkeypatch):
    zero = 0.0
    f = axiswise.fuse(lambda x: np.copysign(abs(x), zero))
    assert (f(X) > 0).all()
    zero = -0.0
    assert (f(X) < 0).all()
    monkeypatch.setitem(globals(), "abs", np.zeros_like)
    assert (f(X) == 0).all()


def counts(x):
    global SCALE
    SCALE += 1
    return x


def changes_argument(x):
    x += 1
    return x


def imports_a_clock(x):
    import time

    return x + time.time()


CONFIG, LOG = types.SimpleNamespace(scale=2.0), []


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x: x if x.sum() > 0 else -x, "np.where"),
        (lambda x: x if x.shape[0] > 3 else -x, "np.where"),
        (lambda x: x * float(x.max()), "no value"),
        (lambda x: np.sort(x), "`sort` cannot be fused"),
        (lambda x: x[x > 0], "np.where"),
        (lambda x: x @ x.T, "as an argument"),
        (lambda x: np.exp(x, out=x), "use the result"),
        (lambda x: x * CONFIG.scale, "CONFIG is a SimpleNamespace.*as arguments"),
        (lambda x: x + np.random.rand(), "as an argument"),
        (lambda x: x + random.random(), "as an argument"),
        (lambda x: x + time.time(), "as an argument"),
        (imports_a_clock, "as an argument"),
        (lambda x: LOG.append(1) or x, "changes LOG"),
        (counts, "changes a global"),
        (changes_argument, "x = x \\+ y"),
    ],
)
def test_refusals_say_what_to_write(function, advice):
    with pytest.raises(TypeError, match=advice):
        axiswise.fuse(function)(X)
    assert (LOG, SCALE) == ([], 2.0)


def test_errors_of_a_call():
    f = axiswise.fuse(lambda a, b: a // b)
    with pytest.raises(ValueError, match=r"a.shape\[1\] is 7, but b.shape\[0\] is 5"):
        f(X, X[:, 0])
    with pytest.raises(ZeroDivisionError):
        f(np.arange(3), np.arange(3))
    with pytest.raises(np.exceptions.AxisError):
        axiswise.fuse(lambda x: x.sum(2))(X)


def test_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs" / "fusion.md").read_text("utf-8")
    names = {"axiswise": axiswise, "np": np}
    test = doctest.DocTestParser().get_doctest(page.replace("```", "\n"), names, "fusion", None, 0)
    assert test.examples and not doctest.DocTestRunner().run(test).failed


@axiswise.fuse
def doubled(x):
    """Twice x."""
    return 2 * x


def test_it_behaves_as_a_function():
    assert (doubled.__name__, doubled.__doc__) == ("doubled", "Twice x.")
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    assert (pickle.loads(pickle.dumps(axiswise.fuse(helper)))(X) == helper(X)).all()
    assert axiswise.fuse(lambda x: doubled(doubled(x)).sum()).passes(X) == 1
    assert "multiply(2, x)" in doubled.explain(X)

    cycle = []
    cycle.append(axiswise.fuse(lambda x, n: cycle[0](x, n - 1) + 1 if n else x))
    assert cycle[0](np.float32(1), 3) == 4
    alive = weakref.ref(cycle[0])
    cycle = None
    gc.collect()
    assert alive() is None


def test_a_hundred_thousand_operations_and_threads():
    @axiswise.fuse
    def count(x):
        for _ in range(100_000):
            x = x + 1
        return x

    assert count(np.zeros(3)).tolist() == [100_000] * 3
    results, big = {}, np.ones(100_000)
    work = [lambda n=n: results.update({n: doubled(big[n:]).sum()}) for n in range(8)]
    threads = [threading.Thread(target=each) for each in work]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert results == {n: 2 * (100_000 - n) for n in range(8)}


def test_torch_tensors_come_back_as_such():
    torch = pytest.importorskip("torch")
    x = torch.tensor([[256.0, 1.0, 1.0]], dtype=torch.bfloat16)
    result = axiswise.fuse(lambda x: x[:, 0] + x[:, 1] + x[:, 2])(x)
    assert result.dtype == torch.bfloat16 and result.tolist() == [258.0]
