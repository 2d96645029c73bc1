"""Threads, forks, memory and import."""

import itertools
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import axiswise
from samples import assert_same, output_of, run_python, sample


def test_the_thread_count_does_not_change_the_bits(rng, set_threads):
    x = sample(rng, (700, 900), "f4")
    results = []
    for threads in (1, 2, 7):
        set_threads(threads)
        assert axiswise.get_num_threads() == threads
        results.append(axiswise.var(axiswise.exp(x), axis=0).tobytes())
    assert len(set(results)) == 1


def test_many_threads_call_at_once(rng):
    xs = [sample(rng, size, "f4") for size in (10, 5000, 300_000)] * 40

    def work(x):
        return axiswise.sum(axiswise.tanh(x))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, xs)) == [work(x) for x in xs]


@pytest.mark.parametrize(("side", "released"), [(10, False), (1000, True)])
def test_only_long_calls_release_the_gil(side, released):
    column, row = np.ones((side, 1)), np.ones(side)
    gate, ran = threading.Lock(), []
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    interval = sys.getswitchinterval()
    # Now the other thread runs only if this one gives the GIL up.
    sys.setswitchinterval(1000)
    try:
        with gate:
            other.start()
        for _ in range(2000):
            if not ran:
                axiswise.add(column, row)
        assert bool(ran) == released
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
def test_forked_children_work_while_the_parent_is_busy():
    script = """
        import multiprocessing, threading
        import axiswise, numpy as np

        x = np.random.default_rng(0).standard_normal(1 << 20).astype("f4")
        def work(_):
            return axiswise.sum(axiswise.exp(x))
        def keep_busy():
            while True:
                work(0)

        expected = work(0)
        threading.Thread(target=keep_busy, daemon=True).start()
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            print(pool.map(work, range(8), chunksize=1) == [expected] * 8)
    """
    assert output_of(script) == "True"


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_a_million_calls_leak_nothing():
    script = """
        import sys
        import axiswise, ml_dtypes, numpy as np

        class Producer:
            def __dlpack__(self, **options):
                return small.__dlpack__(**options)
            def __dlpack_device__(self):
                return 1, 0

        class Tracer:
            def __axiswise_function__(self, name, args, kwargs):
                return args

        small, medium, out = np.ones((2, 4), "f4"), np.ones(300, "f4"), np.ones(4, "f4")
        narrow = small.astype(ml_dtypes.bfloat16)

        def calls(rounds):
            for _ in range(rounds):
                axiswise.add(small, 1.5), axiswise.abs(medium), axiswise.sum(small)
                axiswise.mean(small, axis=(0,), out=out), axiswise.max(narrow)
                axiswise.astype([1, 2], "bfloat16"), axiswise.exp(Producer())
                axiswise.exp(Tracer(), out=out), axiswise.exp(np.float32(1))
                try:
                    axiswise.sum(small, axis="last")
                except TypeError:
                    pass

        def usage():
            pages = int(open("/proc/self/statm").read().split()[1])
            watched = (small, out, narrow, small.dtype, narrow.dtype, Producer, Tracer)
            return pages, [sys.getrefcount(each) for each in watched]

        calls(1000)
        pages, references = usage()
        calls(100_000)
        print(usage()[0] - pages < 100, usage()[1] == references)
    """
    assert output_of(script) == "True True"


def test_the_pool_reuses_memory_within_its_limit():
    x = np.ones(1 << 18)
    axiswise.empty_pool()
    address = axiswise.exp(x).ctypes.data
    assert axiswise.get_pooled_bytes() == x.nbytes
    assert axiswise.log(x).ctypes.data == address
    try:
        axiswise.set_pool_limit(x.nbytes - 1)
        assert_same(axiswise.log(x), x * 0)
        assert axiswise.get_pooled_bytes() == 0
    finally:
        axiswise.set_pool_limit(512 << 20)


def test_import_loads_nothing_beyond_numpy_and_starts_no_thread():
    script = """
        import glob, sys, numpy
        modules, threads = set(sys.modules), glob.glob("/proc/self/task/*")
        import axiswise
        print({name.split(".")[0] for name in set(sys.modules) - modules})
        print(glob.glob("/proc/self/task/*") == threads)
    """
    assert output_of(script) == "{'axiswise'}\nTrue"


def test_a_narrow_result_without_ml_dtypes_names_the_remedy():
    script = """
        import sys
        sys.modules["ml_dtypes"] = None
        import axiswise
        axiswise.astype([1.0], "bfloat16")
    """
    assert "pip install ml_dtypes" in run_python(script=script).stderr


def test_a_bad_setting_is_a_value_error():
    done = run_python(script="import axiswise; axiswise.exp(1)", AXISWISE_NUM_THREADS="many")
    assert "ValueError: AXISWISE_NUM_THREADS" in done.stderr


@pytest.mark.parametrize("size", [0, 3, 5000, 300_000])
def test_a_result_is_an_ordinary_array_that_keeps_its_memory(size):
    x = np.arange(size, dtype="f4")
    result = axiswise.negative(x)
    assert type(result) is np.ndarray
    assert result.flags.aligned and result.flags.c_contiguous
    result.flags.writeable = False
    result.flags.writeable = True
    assert_same(pickle.loads(pickle.dumps(result)), -x)
    with pytest.raises(TypeError):
        type(result.base)()

    tail, gone = result[1:], weakref.ref(result)
    del result
    others = [axiswise.abs(x) for _ in range(10)]
    assert_same(tail, -x[1:])
    assert not any(np.shares_memory(tail, other) for other in others)
    del tail
    assert gone() is None


def test_one_function_called_in_many_forms_reads_each_aright():
    x = np.arange(24.0).reshape(2, 3, 4)
    calls = [
        lambda f: f(x, axis=1, keepdims=True),
        lambda f: f(x, keepdims=False, axis=2),
        lambda f: f(x, 0, keepdims=True),
        lambda f: f(x, keepdims=True),
        lambda f: f(keepdims=True, a=x),
        lambda f: f(x, **{"AXIS".lower(): 1}),
        lambda f: f(x, **{"KEEPDIMS".lower(): 1}),
        lambda f: f(x, 1),
        lambda f: f(x),
    ]
    for first, second in itertools.product(calls, repeat=2):
        first(axiswise.sum)
        assert_same(second(axiswise.sum), second(np.sum))


def test_a_fused_function_notices_new_code_and_a_changed_or_emptied_cell():
    scale, x = 2, np.ones(3)

    def scaled(x):
        return x * scale

    fused = axiswise.fuse(scaled)
    assert fused(x)[0] == 2
    scale = 3
    assert fused(x)[0] == 3
    scaled.__code__ = (lambda x: x - scale).__code__
    assert fused(x)[0] == -2
    del scaled.__closure__[0].cell_contents
    with pytest.raises(NameError):
        fused(x)
