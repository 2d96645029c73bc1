"""Checks `axiswise stats` on a model against float64, and times it against PyTorch.

    cargo build --release -p axiswise-cli
    python bench/checkpoint.py distilbert/distilgpt2

Needs Linux, numpy, torch, safetensors and, for a model given by name, huggingface_hub.
Exits with 1 if a value is wrong or a target is missed.
"""

import argparse
import json
import math
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open

SPEEDUP_TARGET = 5.0
MEMORY_TARGET_MIB = 64.0
EXACT_FIELDS = ("count", "nan", "inf", "zeros", "min", "max")
# The library's bounds for f32 and narrower: the mean's is relative to the mean magnitude.
BOUNDS = {"mean": 2.0**-21, "std": 2.0**-18, "norm": 2.0**-18}

Statistics = dict[str, Any]


def model_folder(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    patterns = ["*.safetensors", "*.safetensors.index.json"]
    return Path(snapshot_download(model, allow_patterns=patterns))


def tensors(files: list[Path]) -> Iterator[tuple[str, str, torch.Tensor]]:
    for file in files:
        with safe_open(file, framework="pt") as opened:  # type: ignore[no-untyped-call]
            for name in opened.offset_keys():
                yield str(file), name, opened.get_tensor(name)


def in_float64(tensor: torch.Tensor) -> Statistics:
    x = tensor.double().numpy().ravel()
    finite = x[np.isfinite(x)]
    counts = {"count": x.size, "nan": np.isnan(x).sum(), "inf": np.isinf(x).sum()}
    counts["zeros"] = (x == 0).sum()
    if finite.size == 0:
        return counts | {"min": None, "max": None}
    return counts | {
        "min": finite.min(),
        "max": finite.max(),
        "mean": finite.mean(),
        "std": finite.std(),
        "norm": np.sqrt(np.square(finite).sum()),
        "magnitude": np.abs(finite).mean(),
    }


def worst_errors(rows: list[Statistics], files: list[Path]) -> dict[str, float]:
    """The largest relative error of each rounded statistic. Exits if anything else differs."""
    unchecked = {(row["file"], row["name"]): row for row in rows}
    worst = dict.fromkeys(BOUNDS, 0.0)
    for file, name, tensor in tensors(files):
        got, want = unchecked.pop((file, name)), in_float64(tensor)
        want["shape"] = list(tensor.shape)
        for field in ("shape", *EXACT_FIELDS):
            if got[field] != want[field]:
                sys.exit(f"{name!r}: {field} is {got[field]}, not {want[field]}")
        for field in BOUNDS.keys() & want.keys():
            scale = want["magnitude" if field == "mean" else field]
            error = abs(got[field] - want[field])
            worst[field] = max(worst[field], error / max(scale, sys.float_info.min))
    if unchecked:
        sys.exit(f"tensors that are in no file: {list(unchecked)}")
    return worst


def moments(x: torch.Tensor) -> list[float]:
    std, mean = torch.std_mean(x, correction=0)
    return [mean.item(), std.item(), torch.linalg.vector_norm(x).item()]


def torch_plain(tensor: torch.Tensor) -> list[float]:
    """One call for each statistic, masking only a tensor that needs it."""
    x = tensor.float()
    nan, inf = int(x.isnan().count_nonzero()), int(x.isinf().count_nonzero())
    counts = [x.numel(), nan, inf, x.numel() - int(x.count_nonzero())]
    if nan or inf:
        x = x[x.isfinite()]
    if x.numel() == 0:
        return [*counts]
    return [*counts, *(extreme.item() for extreme in x.aminmax()), *moments(x)]


def torch_tuned(tensor: torch.Tensor) -> list[float]:
    """Fewer passes: finite extremes prove that there is no NaN or infinity to count."""
    x = tensor.float()
    extremes = [extreme.item() for extreme in x.aminmax()] if x.numel() else [math.nan]
    if not all(map(math.isfinite, extremes)):
        return torch_plain(x)
    return [x.numel(), 0, 0, x.numel() - int(x.count_nonzero()), *extremes, *moments(x)]


def run_torch(statistics: Callable[[torch.Tensor], list[float]], files: list[Path]) -> None:
    for _, _, tensor in tensors(files):
        statistics(tensor)


def least_seconds(runs: dict[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    least = dict.fromkeys(runs, math.inf)
    for _ in range(rounds):
        for name, run in runs.items():
            time.sleep(0.25)  # PyTorch's idle threads spin for a while.
            start = time.perf_counter()
            run()
            least[name] = min(least[name], time.perf_counter() - start)
    return least


def peak_anonymous_mib(command: list[str]) -> float:
    """Samples the process's own memory, which leaves out the mapped file, until it exits."""
    samples: list[int] = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            samples += map(int, re.findall(r"RssAnon:\s*(\d+) kB", status.read_text()))
    return max(samples) / 1024


def main() -> int:
    built = Path(__file__).parents[1] / "target/release/axiswise"
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a Hugging Face model's name, or a folder")
    parser.add_argument("--binary", default=str(built), help="the axiswise command")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()

    files = sorted(model_folder(arguments.model).rglob("*.safetensors"))
    if not files:
        parser.error(f"{arguments.model} has no .safetensors file")
    command = [arguments.binary, "stats", "--json", *map(str, files)]
    run_axiswise = partial(subprocess.check_output, command)
    rows = json.loads(run_axiswise())
    errors = worst_errors(rows, files)
    runs: dict[str, Callable[[], object]] = {
        "axiswise": run_axiswise,
        "PyTorch, plain": partial(run_torch, torch_plain, files),
        "PyTorch, tuned": partial(run_torch, torch_tuned, files),
    }
    seconds = least_seconds(runs, arguments.rounds)
    speedup = min(seconds[name] for name in runs if name != "axiswise") / seconds["axiswise"]
    memory = peak_anonymous_mib(command)

    size = sum(file.stat().st_size for file in files)
    dtypes = ", ".join(sorted({row["dtype"] for row in rows}))
    print(f"{arguments.model}: {len(rows)} tensors, {dtypes}, {size / 1e6:.0f} MB")
    print(subprocess.check_output([arguments.binary, "info"], text=True), end="")
    print(f"PyTorch {torch.__version__}, {torch.get_num_threads()} threads")
    print(f"equal to float64: {', '.join(EXACT_FIELDS)}")
    for field, error in errors.items():
        print(f"worst error of {field}: {error:.1e} (bound {BOUNDS[field]:.1e})")
    for name, least in seconds.items():
        print(f"{name}: {least * 1e3:.1f} ms, {size / least / 1e9:.1f} GB/s")
    print(f"speed-up over the faster PyTorch: {speedup:.1f}x (target {SPEEDUP_TARGET:.0f}x)")
    print(f"peak anonymous memory: {memory:.1f} MiB (target under {MEMORY_TARGET_MIB:.0f})")
    accurate = all(errors[field] <= bound for field, bound in BOUNDS.items())
    return 0 if accurate and speedup >= SPEEDUP_TARGET and memory < MEMORY_TARGET_MIB else 1


if __name__ == "__main__":
    sys.exit(main())
