"""Builds the workers, and says how to start them."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from .results import BANDWIDTH, BY_HAND, OURS

ROOT = Path(__file__).resolve().parents[2]
RUST = ROOT / "bench/rust"
# Those that are seldom slow come first, which lets the referee give up early on the others.
PEERS = {
    "python": ("numpy", "bottleneck", "onnxruntime", "torch", "numexpr", "jax"),
    "rust": ("ndarray", "ndarray-2d", "strided-kernel", "candle", "zyx", BY_HAND),
    "c": ("hodu",),
}
OUR_TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
OUR_PACKAGE = OUR_TARGET / "bench-python"
# Loads a shared library with hodu's symbols, so that ours never meets hodu's in one executable.
LOADER = "hodu-abi"
PACKAGES = {BANDWIDTH: ["plain"], BY_HAND: ["plain"], LOADER: [LOADER], "hodu": ["peers", LOADER]}


@dataclass(frozen=True)
class Builder:
    peer_target: Path

    def command(self, interface: str, library: str) -> list[str]:
        if interface == "python" and library != BANDWIDTH:
            return [sys.executable, "-m", f"scoreboard.workers.with_{library}"]
        if library == "zyx":
            path = f"PATH={RUST / 'native'}{os.pathsep}{os.environ['PATH']}"
            return ["env", path, str(self._executable(library))]
        if library != OURS:
            return [str(self._executable(library))]
        if interface == "rust":
            return [str(OUR_TARGET / "release/axiswise-bench")]
        return [str(self._executable(LOADER)), str(OUR_TARGET / "release/libaxiswise_hodu.so")]

    def build(self, interface: str, library: str) -> None:
        if library != OURS:
            if interface != "python" or library == BANDWIDTH:
                self._build_for_this_cpu(library)
        elif interface == "python":
            _build_wheel()
        else:
            # The whole workspace has the wheel's features, so the kernels are compiled once.
            _cargo(ROOT, "--workspace")
            if interface == "c":
                self._build_for_this_cpu(LOADER)

    def _build_for_this_cpu(self, library: str) -> None:
        executable = self._executable(library)
        if not executable.exists():
            target = ["--target-dir", str(self.peer_target), "--workspace", "--bin", library]
            _cargo(RUST, *target, RUSTFLAGS="-C target-cpu=native")
            executable.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.peer_target / "release" / library, executable)

    def _executable(self, library: str) -> Path:
        """Named after its sources, so that checkouts share it whatever their files' dates."""
        packages = ["protocol", *PACKAGES.get(library, ["peers"])]
        modules = f"src/bin/{library.removesuffix('-2d')}/*.rs"
        patterns = ("Cargo.toml", "src/*.rs", f"src/bin/{library}.rs", modules)
        sources = [path for name in packages for x in patterns for path in (RUST / name).glob(x)]
        sources += [RUST / "Cargo.toml", RUST / "Cargo.lock"]
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources)))
        return self.peer_target / "workers" / f"{library}-{digest.hexdigest()[:16]}"


def _build_wheel() -> None:
    with TemporaryDirectory() as folder:
        maturin = [sys.executable, "-m", "maturin", "build", "--release", "--out", folder]
        subprocess.run([*maturin, "--interpreter", sys.executable], cwd=ROOT, check=True)
        shutil.rmtree(OUR_PACKAGE, ignore_errors=True)
        with ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            wheel.extractall(OUR_PACKAGE)


def _cargo(directory: Path, *args: str, **env: str) -> None:
    command = ["cargo", "build", "--release", *args]
    subprocess.run(command, cwd=directory, env={**os.environ, **env}, check=True)
