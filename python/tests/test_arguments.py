"""What comes in, what goes out, and what is refused, on NumPy's side."""

import array
import ctypes
import gc
import pickle

import ml_dtypes
import numpy as np
import pytest

import axiswise
from samples import DTYPES, LAYOUTS, PUBLIC, assert_same, sample


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_and_layout_is_read(dtype, layout, rng):
    for shape in [(3, 4, 5), (70, 33)]:
        x = sample(rng, shape, dtype)
        assert_same(axiswise.copy(LAYOUTS[layout](x)), x)


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "read-only"])
def test_out_may_have_any_layout(layout, rng):
    x, out = sample(rng, (9, 20), "f4"), LAYOUTS[layout](np.zeros((9, 20)))
    assert axiswise.add(x, x, out) is out
    assert (out == x + x).all()
    row = out[0]
    assert axiswise.max(x, axis=0, out=row) is row
    assert (row == x.max(axis=0)).all()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_numpy_scalars_of_every_dtype_go_in_and_come_out(dtype, rng):
    for value in sample(rng, 4, dtype):
        assert_same(axiswise.where(True, value, value), value)


def test_nothing_is_copied():
    # A copy of this would need 8 TiB.
    huge = np.broadcast_to(np.ones(1), (1 << 20, 1 << 20))
    assert axiswise.sum(huge[:0], axis=1).shape == (0,)
    assert axiswise.astype(huge, float, copy=False) is huge


def test_ranks_0_and_64():
    assert_same(axiswise.negative(np.array(2.0)), np.float64(-2))
    deep = np.ones((1,) * 63 + (2,))
    assert_same(axiswise.add(deep, deep), deep * 2)


def test_out_may_overlap_an_input_or_come_in_a_tuple():
    x = np.arange(1000.0)
    expected = x[:-1] + x[1:]
    axiswise.add(x[:-1], x[1:], out=(x[1:],))
    assert_same(x[1:], expected)


@pytest.mark.parametrize(
    "x",
    [
        b"\x01\x02\x03",
        bytearray([1, 2, 3]),
        array.array("h", [1, 2, 3]),
        memoryview(array.array("d", [1, 9, 2, 9, 3]))[::2],
        (ctypes.c_int.__ctype_be__ * 3)(1, 2, 3),
        range(1, 4),
        np.array([1, 2, 3], np.longlong),
        np.array([(1, 0), (2, 0), (3, 0)], "i4,i1")["f0"],
    ],
    ids=lambda x: type(x).__name__,
)
def test_buffers_and_sequences(x):
    assert axiswise.square(x).tolist() == [1, 4, 9]


def test_a_buffer_or_a_memory_map_can_be_the_output(tmp_path):
    buffer = array.array("f", [0, 0])
    assert axiswise.sqrt([4.0, 9.0], out=buffer) is buffer
    assert buffer.tolist() == [2, 3]
    mapped = np.memmap(tmp_path / "values", "f8", "w+", shape=(2,))
    axiswise.add(buffer, 1, out=mapped)
    assert_same(axiswise.square(mapped), np.array([9.0, 16.0]))


class Producer:
    """Offers its values through DLPack alone."""

    def __init__(self, values, device=1):
        self.values, self.device, self.dtype = values, device, values.dtype

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.device, 0


class Namespace:
    float32 = np.float32

    @staticmethod
    def from_dlpack(x):
        return StandardArray(np.from_dlpack(x))


class StandardArray(Producer):
    def __array_namespace__(self):
        return Namespace


def test_dlpack_producers_are_read_and_written_in_place():
    x = np.arange(12.0).reshape(3, 4)
    assert_same(axiswise.negative(Producer(x.T[::-2])), -x.T[::-2])
    axiswise.add(x[0], 10, out=Producer(x[0]))
    assert x[0].tolist() == [10, 11, 12, 13]
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        axiswise.negative(x, out=Producer(x))


def test_an_array_api_library_gets_its_own_kind_if_it_has_the_dtype():
    x = StandardArray(np.ones(2, "f4"))
    assert axiswise.add(x, 1).values.tolist() == [2, 2]
    assert_same(axiswise.astype(x, "f8"), np.ones(2))


def test_an_object_can_take_the_call_over():
    class Tracer:
        def __axiswise_function__(self, name, args, kwargs):
            return name, args, kwargs

    x = Tracer()
    assert axiswise.power(2, x) == ("pow", (2, x), {})
    assert axiswise.sum(x, axis=0) == ("sum", (x,), {"axis": 0})


class WithUnits(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


MASKED = np.ma.masked_array([1.0, 2.0], [True, False])


@pytest.mark.parametrize(
    ("x", "remedy"),
    [
        (MASKED, "where=~x.mask"),
        ([MASKED, MASKED], "where=~x.mask"),
        (np.ma.masked, "where=~x.mask"),
        (np.ones(2).view(WithUnits), "np.asarray"),
        (np.array([1, None]), r"astype\(float\)"),
        (np.array(["1"]), r"astype\(float\)"),
        (np.array(["1"], np.dtypes.StringDType()), r"astype\(float\)"),
        ("1", r"astype\(float\)"),
        (np.array(["2020-01-01"], "M8[D]"), "int64"),
        (np.timedelta64(1, "s"), "int64"),
        (np.ones(2, "f4,f4"), "use one of"),
        (np.ones(2, "V2"), "use one of"),
        (np.ones(2, ml_dtypes.float8_e4m3fnuz), "float8_e4m3fnuz is not supported"),
        (np.ones(2, ml_dtypes.int4), "int4 is not supported"),
        (Producer(np.ones(2), device=2), "not in the CPU's memory"),
        ({1: 2}, "not dict"),
        (None, "not None"),
    ],
)
def test_what_would_be_misread_is_refused_with_the_remedy(x, remedy):
    for function in (axiswise.exp, axiswise.sum):
        with pytest.raises(TypeError, match=remedy):
            function(x)


X = np.ones((2, 3))
INTS = np.arange(3)


@pytest.mark.parametrize(
    ("error", "message", "call"),
    [
        (np.exceptions.AxisError, "axis 2 is out of bounds", lambda: axiswise.sum(X, 2)),
        (ValueError, "twice", lambda: axiswise.sum(X, (0, -2))),
        (ValueError, "initial", lambda: axiswise.max(X[:0])),
        (ValueError, "do not fit", lambda: axiswise.add(X, X.T)),
        (ValueError, "shape", lambda: axiswise.exp(X, out=X.T.copy())),
        (ValueError, "read-only", lambda: axiswise.exp(X, out=np.broadcast_to(0.0, (2, 3)))),
        (ValueError, "`order` must be", lambda: axiswise.copy(X, "Z")),
        (ValueError, "negative", lambda: axiswise.pow(INTS, -1)),
        (ValueError, "from 1 to", lambda: axiswise.set_num_threads(0)),
        (ValueError, "negative", lambda: axiswise.set_pool_limit(-1)),
        (ZeroDivisionError, "by zero", lambda: axiswise.floor_divide(1, INTS)),
        (OverflowError, "300", lambda: axiswise.add(INTS.astype("u1"), 300)),
        (OverflowError, "128 bits", lambda: axiswise.add(INTS, 10**50)),
        (MemoryError, "allocate", lambda: axiswise.exp(np.broadcast_to(1.0, (1 << 29, 1 << 29)))),
        (TypeError, "abs", lambda: axiswise.max(X * 1j)),
        (TypeError, "cannot give", lambda: axiswise.exp(INTS, out=INTS.copy())),
        (TypeError, "writable array", lambda: axiswise.exp(INTS, out=[0, 0, 0])),
        (TypeError, "`axis` must be an integer", lambda: axiswise.sum(X, 1.0)),
        (TypeError, "not bool", lambda: axiswise.sum(X, True)),
        (TypeError, r"not \(0, 1.5\)", lambda: axiswise.sum(X, (0, 1.5))),
        (TypeError, "True or False", lambda: axiswise.sum(X, keepdims="no")),
        (TypeError, "not None", lambda: axiswise.clip(None, 0, 1)),
        (TypeError, "not None", lambda: axiswise.copyto(X, None)),
        (TypeError, "byte order", lambda: axiswise.astype(X, np.dtype("f4").newbyteorder())),
        (TypeError, "not supported", lambda: axiswise.astype(X, "float7")),
        (TypeError, "missing the argument `x2`", lambda: axiswise.add(X)),
        (TypeError, "at most 2 positional", lambda: axiswise.exp(X, X, X)),
        (TypeError, "unexpected keyword argument 'dim'", lambda: axiswise.sum(X, dim=0)),
        (TypeError, "multiple values for `axis`", lambda: axiswise.sum(X, 0, axis=0)),
        (TypeError, "`ddof` or `correction`", lambda: axiswise.var(X, ddof=1, correction=1)),
    ],
)
def test_errors_are_the_ones_that_numpys_users_catch(error, message, call):
    with pytest.raises(error, match=message):
        call()


def test_a_failed_call_leaves_out_untouched():
    divisors, out = np.arange(100_000)[::-1], np.full(100_000, 7)
    with pytest.raises(ZeroDivisionError):
        axiswise.remainder(5, divisors, out=out)
    assert (out == 7).all()


def test_keywords_need_not_be_interned():
    assert axiswise.sum(X, **{"AXIS".lower(): np.int8(1)}).tolist() == [3, 3]


@pytest.mark.parametrize("size", [3, 3000, 300_000])
def test_results_are_ordinary_arrays_that_outlive_their_makers(size):
    part = axiswise.add(np.zeros(size), 1)[1:]
    gc.collect()
    axiswise.empty_pool()
    others = [axiswise.add(np.zeros(size), 2) for _ in range(6)]
    assert (part == 1).all()
    result = others[0]
    result.flags.writeable = False
    result.flags.writeable = True
    result += 1
    assert_same(pickle.loads(pickle.dumps(result)), np.full(size, 3.0))


def test_functions_pickle_by_name():
    for name in PUBLIC:
        function = getattr(axiswise, name)
        assert pickle.loads(pickle.dumps(function)) is function
