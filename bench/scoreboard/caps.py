"""The switches that keep a Python peer to AVX2, as on a CPU that has nothing better."""

import numpy as np

# What a profile shows to escape a library's switches.
ESCAPING = {"jax": "its YNNPACK reductions"}


def verdict(library: str) -> str:
    """Whether the library is capped, for the report."""
    if not switches(library):
        return "no: it has no switch"
    return f"except {ESCAPING[library]}" if library in ESCAPING else "yes"


def switches(library: str) -> dict[str, str]:
    """The library's environment variables. They are empty if it has none."""
    found = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    # The names depend on NumPy's version.
    avx512 = [name for name in found if name.startswith(("AVX512", "X86_V4"))]
    numpy = {"NPY_DISABLE_CPU_FEATURES": " ".join(avx512)}
    return {
        "numpy": numpy,
        "numexpr": numpy,  # NumPy does the reductions of its fused cases.
        "torch": {
            "ATEN_CPU_CAPABILITY": "avx2",
            "ONEDNN_MAX_CPU_ISA": "AVX2",
            "MKL_ENABLE_INSTRUCTIONS": "AVX2",
        },
        "jax": {"XLA_FLAGS": "--xla_cpu_max_isa=AVX2"},
    }.get(library, {})
