"""The processor that a run used."""

import os
import platform
import re
from pathlib import Path

EXTENSIONS = ("avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512_bf16", "asimd", "sve")
# Lets glibc keep freed arrays, as it learns to in a long-lived process. Otherwise a library's page
# faults would depend on which cases came before.
SETTLED_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


def describe() -> dict[str, str]:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", cpuinfo, re.MULTILINE))
    model = fields.get("model name", platform.machine())
    if "cpu family" in fields:
        model += f" (family {fields['cpu family']}, model {fields['model']})"
    flags = fields.get("flags", fields.get("Features", "")).split()
    return {"CPU": model, "extensions": " ".join(f for f in EXTENSIONS if f in flags)}


def confine(threads: int) -> dict[str, str]:
    """Keeps this process and its children to so many cores, and gives each pool's setting."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    pools = ("AXISWISE", "OMP", "MKL", "OPENBLAS", "NUMEXPR", "RAYON")
    return {f"{pool}_NUM_THREADS": str(threads) for pool in pools} | SETTLED_MALLOC
