import numpy as np
import pytest

import axiswise
from samples import DTYPES, output_of

torch = pytest.importorskip("torch")

# The first tensor opens the quick way, which every test must then get past.
axiswise.copy(torch.ones(1))


def assert_tensor(got, expected):
    assert type(got) is torch.Tensor
    assert (got.dtype, got.shape, got.tolist()) == (
        expected.dtype,
        expected.shape,
        expected.tolist(),
    )


@pytest.mark.parametrize("dtype", [getattr(torch, dtype.name) for dtype in DTYPES], ids=str)
def test_every_dtype_and_layout_comes_back_as_a_tensor(dtype):
    x = (torch.arange(600) % 7).reshape(20, 30).to(dtype)
    for view in (x, x.T, x[3:, 1::2], x[:1].expand(4, 30), x[:0], x[2, 3]):
        assert_tensor(axiswise.copy(view), view)
    assert_tensor(axiswise.astype(torch.ones(2), dtype), torch.ones(2).to(dtype))


def test_tensors_mix_with_arrays_and_scalars():
    x = torch.tensor([1.0, 2.0])
    assert_tensor(axiswise.add(np.ones(2, "f4"), x), x + 1)
    assert_tensor(axiswise.multiply(2, x), x * 2)
    assert_tensor(axiswise.sum(x), x.sum())


def test_nothing_is_copied():
    huge = torch.ones(1).expand(1 << 20, 1 << 20)
    assert axiswise.astype(huge, torch.float32, copy=False) is huge


def test_lazy_conjugate_and_negative_views():
    z = torch.tensor([1 + 2j, 3 - 4j])
    assert z.conj().is_conj() and z.conj().imag.is_neg()
    assert axiswise.positive(z.conj()).tolist() == [1 - 2j, 3 + 4j]
    assert axiswise.positive(z.conj().imag).tolist() == [-2, 4]
    with pytest.raises(ValueError, match="lazily"):
        axiswise.positive(z, out=z.conj())


@pytest.mark.parametrize("make", [torch.Tensor.requires_grad_, torch.nn.Parameter])
def test_requiring_grad_is_refused_only_while_grad_is_on(make):
    x = make(torch.ones(3))
    with pytest.raises(TypeError, match="detach"):
        axiswise.sum(x)
    with pytest.raises(TypeError, match="detach"):
        axiswise.exp(torch.ones(3), out=x)
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            assert_tensor(axiswise.sum(x), torch.tensor(3.0))


def test_writing_to_a_tensor_is_seen_by_autograd():
    weight, x = torch.ones(2, requires_grad=True), torch.ones(2)
    loss = (weight * x).sum()
    assert axiswise.add(x, 1, out=x) is x
    assert x.tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda x: x.to("meta"), r"cpu\(\)"),
        (lambda x: x.to_sparse(), "to_dense"),
        (lambda x: x[None].to_sparse_csr(), "to_dense"),
        (lambda x: torch.nested.nested_tensor([x, x[1:]]), "its parts"),
        (lambda x: torch.masked.masked_tensor(x, x > 0), "plain tensor"),
        (lambda x: x.to(torch.float8_e4m3fnuz), "not supported"),
    ],
)
def test_what_would_be_misread_is_refused(make, remedy):
    with pytest.raises(TypeError, match=remedy):
        axiswise.exp(make(torch.ones(2)))


def test_a_callers_flush_to_zero_is_undone_for_the_call():
    tiny = np.full(100_000, 1e-40, "f4")
    if not torch.set_flush_denormal(True):
        pytest.skip("this CPU has no flush-to-zero mode")
    try:
        doubled, flushed = axiswise.add(tiny, tiny), tiny + tiny
    finally:
        torch.set_flush_denormal(False)
    assert (doubled == tiny + tiny).all() and not flushed.any()


def test_forked_dataloader_workers_and_bfloat16_without_ml_dtypes():
    script = """
        import sys
        sys.modules["ml_dtypes"] = None
        import axiswise, torch

        def total(batch):
            return axiswise.sum(torch.full((1 << 20,), batch[0], dtype=torch.bfloat16))

        total([0])
        loader = torch.utils.data.DataLoader(
            [1, 2, 3], collate_fn=total, num_workers=2, multiprocessing_context="fork", timeout=60
        )
        print([int(each) >> 20 for each in loader])
    """
    assert output_of(script) == "[1, 2, 3]"
