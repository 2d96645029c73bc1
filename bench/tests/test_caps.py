import os
import subprocess
import sys

from scoreboard import caps

LIST_TARGETS = """
from numpy.lib.introspect import opt_func_info
print(*{loop["current"] for function in opt_func_info().values() for loop in function.values()})
"""


def test_numpy_chooses_no_avx512_loop_under_its_cap():
    env = os.environ | caps.switches("numpy")
    targets = subprocess.check_output([sys.executable, "-c", LIST_TARGETS], env=env, text=True)
    assert targets.strip() and "AVX512" not in targets and "X86_V4" not in targets
