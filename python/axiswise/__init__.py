"""Fast, accurate reductions, elementwise operations and scans on the CPU.

The functions have NumPy's names and signatures. They take NumPy, PyTorch and JAX arrays without a
copy, and answer in the same kind.

>>> x = np.array([[1e6, 1.0], [1e6 + 1, 2.0], [1e6 + 2, 6.0]], dtype=np.float32)
>>> axiswise.var(x, axis=0)
array([0.6666667, 4.6666665], dtype=float32)
"""

from ._accumulator import Accumulator as Accumulator
from ._fuse import fuse as fuse
from ._native import *
