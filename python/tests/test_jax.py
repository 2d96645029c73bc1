import numpy as np
import pytest

import axiswise
from samples import DTYPES, assert_same, sample

jax = pytest.importorskip("jax")
jnp = jax.numpy


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_comes_back_as_a_jax_array(dtype, rng):
    x = sample(rng, (30, 40), dtype)
    with jax.enable_x64():
        result = axiswise.copy(jax.device_put(x), order="F")
    assert isinstance(result, jax.Array)
    assert_same(np.asarray(result), x)


def test_a_result_that_jax_would_narrow_is_numpys():
    x = jnp.array([2**31 - 1, 1], jnp.int32)
    assert_same(axiswise.sum(x), np.int64(2**31))
    assert isinstance(axiswise.max(x), jax.Array)
    assert isinstance(axiswise.astype(x, jnp.bfloat16), jax.Array)


def test_what_cannot_work_is_refused():
    x = jnp.ones(2)
    with pytest.raises(ValueError, match="read-only"):
        axiswise.exp(x, out=x)
    with pytest.raises(TypeError, match="pure_callback"):
        jax.jit(axiswise.exp)(x)
    with pytest.raises(TypeError):
        axiswise.exp(jax.random.key(0))
