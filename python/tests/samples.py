"""Arrays of every dtype and layout, and comparisons that the tests share."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

import axiswise

PUBLIC = [name for name in dir(axiswise) if not name.startswith("_")]

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "ui" for size in (1, 2, 4, 8)]
EXTENSIONS = [np.dtype(getattr(ml_dtypes, n)) for n in ("bfloat16", "float8_e4m3fn", "float8_e5m2")]
FLOATS = [np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
ORDERED = [np.dtype(bool), *INTEGERS, np.dtype("f2"), *FLOATS]
NUMPY_DTYPES = [*ORDERED, *COMPLEX]
DTYPES = [*NUMPY_DTYPES, *EXTENSIONS]


def unaligned(x):
    moved = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    moved[...] = x
    return moved


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


def gapped(x):
    wide = np.zeros((*x.shape, 3), x.dtype)
    wide[..., 1] = x
    return wide[..., 1]


# Each keeps the values and the shape.
LAYOUTS = {
    "row-major": np.copy,
    "column-major": lambda x: x.copy("F"),
    "rotated": lambda x: np.moveaxis(np.moveaxis(x, 0, -1).copy(), -1, 0),
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "gapped": gapped,
    "unaligned": unaligned,
    "read-only": read_only,
    "byte-swapped": lambda x: x if x.dtype in EXTENSIONS else x.astype(x.dtype.newbyteorder()),
}


def sample(rng, shape, dtype):
    """Moderate values, of both signs where the dtype has them."""
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        low, high = {"b": (0, 2), "u": (0, 100), "i": (-100, 100)}[dtype.kind]
        return rng.integers(low, high, shape).astype(dtype)
    values = 4 * rng.standard_normal(shape)
    return np.asarray(
        values + 4j * rng.standard_normal(shape) if dtype.kind == "c" else values, dtype
    )


def shapes(min_side=1):
    sides = st.integers(min_side, 5) | st.sampled_from([17, 40])
    return st.lists(sides, min_size=1, max_size=3).map(tuple)


@st.composite
def arrays(draw, dtypes, shape=None):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    x = sample(rng, draw(shapes()) if shape is None else shape, draw(st.sampled_from(dtypes)))
    return LAYOUTS[draw(st.sampled_from(list(LAYOUTS)))](x)


def one_axis(x):
    return st.integers(-x.ndim, x.ndim - 1)


def any_axes(x):
    several = st.lists(one_axis(x), unique_by=lambda axis: axis % x.ndim).map(tuple)
    return st.none() | one_axis(x) | several


def native(x):
    return x.astype(x.dtype.newbyteorder("="))


def assert_same(got, expected):
    """The same class, dtype, shape and values."""
    assert type(got) is type(expected)
    got, expected = np.asarray(got), np.asarray(expected)
    assert got.dtype == expected.dtype
    if got.dtype in EXTENSIONS:
        got, expected = got.astype("f4"), expected.astype("f4")
    np.testing.assert_array_equal(got, expected, strict=True)


def assert_near(got, exact, ulps, scale=None):
    """Within `ulps` of `got`'s precision, relative to `scale` or else to the exact value."""
    got, exact = np.asarray(got), np.asarray(exact)
    assert got.shape == exact.shape
    info = ml_dtypes.finfo(got.dtype)
    size = np.abs(exact) if scale is None else scale
    bound = ulps * (float(info.eps) * size + float(info.smallest_subnormal))
    with np.errstate(all="ignore"):
        rounded, got = exact.astype(got.dtype).astype(exact.dtype), got.astype(exact.dtype)
        near = (np.abs(got - exact) <= bound) & np.isfinite(exact)
    near |= (got == rounded) | (np.isnan(got) & np.isnan(rounded))
    assert near.all(), (got[~near], exact[~near])


def run_python(*args, script=None, **environment):
    """Runs a fresh interpreter that imports the same axiswise."""
    path = str(Path(axiswise.__file__).parent.parent)
    command = [sys.executable, *args, *(["-c", textwrap.dedent(script)] if script else [])]
    environment = {**os.environ, "PYTHONPATH": path, **environment}
    return subprocess.run(
        command, check=False, env=environment, capture_output=True, text=True, timeout=120
    )


def output_of(script):
    done = run_python(script=script)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
