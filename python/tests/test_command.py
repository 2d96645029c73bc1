import numpy as np

import axiswise
from samples import run_python


def test_the_command_reads_a_file_and_reports_its_status(tmp_path):
    np.save(tmp_path / "values.npy", np.float32([1.25, 7.75]))
    done = run_python("-m", "axiswise", "stats", str(tmp_path / "values.npy"))
    assert (done.returncode, "7.75" in done.stdout) == (0, True)
    assert run_python("-m", "axiswise", "stats", str(tmp_path / "missing.npy")).returncode == 1
    assert axiswise.__version__ in run_python("-m", "axiswise", "--version").stdout
