"""The examples run, and the type stub matches the module."""

import doctest
import runpy
from pathlib import Path

import numpy as np
import pytest

import axiswise
from samples import PUBLIC, run_python

ROOT = Path(__file__).parents[2]
DOCUMENTED = {
    each.__name__: each
    for each in [axiswise, *(getattr(axiswise, name) for name in PUBLIC)]
    if hasattr(each, "__name__")
}


def check_examples(name, text):
    names = {"axiswise": axiswise, "np": np}
    test = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    assert test.examples, f"{name} has no example; add one under crates/python/manual"
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test).failed


@pytest.mark.parametrize("name", DOCUMENTED)
def test_docstrings_have_examples_that_run(name):
    check_examples(name, DOCUMENTED[name].__doc__ or "")


@pytest.mark.parametrize("page", ["python.md", "differences.md"])
def test_the_manuals_examples_run(page):
    for library in ("torch", "dask", "xarray"):
        pytest.importorskip(library)
    check_examples(page, (ROOT / "docs" / page).read_text("utf-8").replace("```", "\n"))


def test_the_stub_is_up_to_date():
    tool = runpy.run_path(ROOT / "python/tools/write_stub.py")
    assert tool["STUB"].read_text() == tool["text"](), "run python/tools/write_stub.py"


def test_mypy_finds_the_stub_true_to_the_module():
    settings = ["--mypy-config-file", str(ROOT / "pyproject.toml")]
    done = run_python(
        "-m", "mypy.stubtest", "axiswise._native", *settings, MYPYPATH=str(ROOT / "python")
    )
    assert done.returncode == 0, done.stdout
