import numpy as np
import pytest
from hypothesis import settings

import axiswise

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def set_threads():
    before = axiswise.get_num_threads()
    yield axiswise.set_num_threads
    axiswise.set_num_threads(before)
