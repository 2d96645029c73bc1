"""Fits the polynomials: `python tools/fit.py > src/coefficients.rs` (needs mpmath and NumPy)."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

mp.mp.prec = 200
Function = Callable[[Any], Any]
Width = type[np.float32] | type[np.float64]
WIDTHS: dict[str, Width] = {"single": np.float32, "double": np.float64}


def fit(
    target: Function,
    unit: Function,
    span: tuple[float, float],
    terms: int,
    width: Width,
) -> tuple[list[float], float]:
    """Minimises the largest |polynomial - target| / unit, and returns that error too.

    Coefficients are rounded from the lowest up, and the higher ones absorb each rounding.
    """
    low, high = span
    angles = (np.arange(6 * terms) + 0.5) * np.pi / (6 * terms)
    nodes = (low + high) / 2 + (high - low) / 2 * np.cos(angles)
    radius = max(abs(low), abs(high))
    exact = [(x, target(x), abs(unit(x))) for x in map(mp.mpf, nodes)]
    basis = np.vander(nodes / radius, terms, increasing=True)
    basis /= np.array([[float(scale)] for _, _, scale in exact])
    coefficients = [mp.mpf(0)] * terms

    def residual() -> Any:
        return np.array([float((y - horner(coefficients, x)) / scale) for x, y, scale in exact])

    for first in [0, 0, *range(terms)]:
        wanted, weights = residual(), np.ones(len(nodes))
        for _ in range(20):  # Lawson's reweighting turns least squares into minimax.
            root = np.sqrt(weights)
            step = np.linalg.lstsq(basis[:, first:] * root[:, None], wanted * root)[0]
            weights *= np.abs(wanted - basis[:, first:] @ step) + 1e-300
            weights = weights / weights.max() + 1e-6
        for power, change in enumerate(step, first):
            coefficients[power] += mp.mpf(change) / mp.mpf(radius) ** power
        coefficients[first] = mp.mpf(float(width(coefficients[first])))
    return [float(c) for c in coefficients], float(np.abs(residual()).max())


def horner(coefficients: list[Any], x: Any) -> Any:
    total = mp.mpf(0)
    for coefficient in reversed(coefficients):
        total = total * x + coefficient
    return total


def literal(values: list[float], width: Width) -> str:
    return "[" + ", ".join(str(width(value)) for value in values) + "]"


def report(name: str, width: Width, error: float) -> None:
    print(
        f"{name} {width.__name__}: {error / np.finfo(width).eps:.3f} eps",
        file=sys.stderr,
    )


def polynomial(
    name: str,
    doc: str,
    target: Function,
    unit: Function,
    span: tuple[float, float],
    terms: tuple[int, int],
) -> None:
    """Prints one polynomial for each width. A width with no terms does not use it."""
    print(f"\n/// {doc}\npub const {name}: Polynomial = Polynomial {{")
    for (field, width), count in zip(WIDTHS.items(), terms, strict=True):
        coefficients, error = fit(target, unit, span, count, width) if count else ([], 0.0)
        report(name, width, error)
        print(f"    {field}: &{literal(coefficients, width)},")
    print("};")


@dataclass
class Layout:
    """How [0, limit] is cut into pieces, and the terms of each piece's polynomial."""

    limit: float
    terms: int
    # Eight pieces, which AVX2 looks up in one instruction, and two to each doubling of the width.
    # Otherwise there are sixteen of one width.
    geometric: bool = False
    # The last piece is zero, and errors below this value count as absolute.
    vanishes_below: float = 0.0


def fit_piece(
    target: Function, low: float, high: float, layout: Layout, width: Width
) -> tuple[list[float], float]:
    """Returns a piece's centre followed by its coefficients, and its error."""

    def unit(x: Any) -> Any:
        return max(target(x), layout.vanishes_below)

    def around(centre: float) -> tuple[list[float], float]:
        span = (low - centre, high - centre)
        shifted = (lambda r: target(centre + r), lambda r: unit(centre + r))
        return fit(*shifted, span, layout.terms, width)

    if low <= 0:
        start = target(mp.mpf(0))
        slope = (lambda x: (target(x) - start) / x, lambda x: unit(x) / x)
        rest, error = fit(*slope, (0, high), layout.terms - 1, width)
        return [0.0, float(start), *rest], error
    # The constant term rounds badly at most centres, so keep the best of several.
    centres = [float(width((low + high) / 2 + (high - low) * step / 499)) for step in range(8)]
    (coefficients, error), centre = min(((around(c), c) for c in centres), key=lambda f: f[0][1])
    return [centre, *coefficients], error


def piecewise(name: str, doc: str, target: Function, layouts: list[Layout]) -> None:
    """Prints a table for each width that has a layout."""
    for (field, width), layout in zip(WIDTHS.items(), layouts, strict=False):
        fraction = np.finfo(width).nmant
        if layout.geometric:
            offset, shift = 2.0, fraction - 1
            edges = [2 ** (1 + i // 2) * (1 + i % 2 / 2) - offset for i in range(9)]
        else:
            # The first piece is half as wide, as it is expanded about its edge.
            offset, shift = 2.0**fraction, 0
            edges = [i - 0.5 for i in range(17)]
        slope = float(width(edges[-1] * 0.999 / layout.limit))
        pieces = [
            fit_piece(target, low / slope, high / slope, layout, width)
            for low, high in pairwise(edges)
        ]
        if layout.vanishes_below:
            pieces[-1] = [0.0] * (layout.terms + 1), 0.0
        report(name, width, max(error for _, error in pieces))
        centres, *rows = (list(row) for row in zip(*(piece for piece, _ in pieces), strict=True))
        kind = f"Piecewise<f{np.finfo(width).bits}, {len(pieces)}>"
        print(f"\n/// {doc}\npub const {name}_{field.upper()}: {kind} = Piecewise {{")
        print(
            f"    limit: {layout.limit}, slope: {width(slope)!s}, offset: {offset}, shift: {shift},"
        )
        print(f"    centres: &{literal(centres, width)},\n    coefficients: &[")
        for row in rows:
            print(f"        {literal(row, width)},")
        print("    ],\n};")


def two_over_pi() -> None:
    """Prints enough bits to reduce the largest float, in words of each width."""
    zeros, words = 16, 19
    for field, width in WIDTHS.items():
        bits = np.finfo(width).bits
        with mp.workprec(words * bits + 64):
            number = int(mp.ldexp(2 / mp.pi, words * bits - zeros))
        digits = [number >> (bits * i) & (2**bits - 1) for i in reversed(range(words))]
        print(f"\n/// The fraction of 2 / pi after {zeros} zero bits, highest word first.")
        listed = ", ".join(f"{digit:#x}" for digit in digits)
        print(f"pub const TWO_OVER_PI_{field.upper()}: [u{bits}; {words}] = [{listed}];")


def atanh_tail(z: Any) -> Any:
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def gelu_tanh_gate(x: Any) -> Any:
    return 1 / (1 + mp.exp(mp.sqrt(8 / mp.pi) * (x + mp.mpf("0.044715") * x**3)))


def main() -> None:
    print("//! Polynomial coefficients, lowest power first. Generated by `tools/fit.py`.")
    print("#![allow(clippy::approx_constant, clippy::excessive_precision)]\n")
    print("use crate::polynomial::{Piecewise, Polynomial};")
    polynomial(
        "EXP",
        "(exp(r) - 1 - r) / r^2, for |r| up to ln(2) / 2.",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: mp.exp(r) / r**2,
        (-0.3467, 0.3467),
        (5, 10),
    )
    polynomial(
        "EXP_NEAR",
        "The same, for |r| up to ln(2) / 16.",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: mp.exp(r) / r**2,
        (-0.04334, 0.04334),
        (2, 6),
    )
    polynomial(
        "TANH",
        "(tanh(r) - r) / r^3 in powers of r^2, for |r| up to ln(2) / 4.",
        lambda z: (mp.tanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: 1 / z,
        (0, 0.03004),
        (0, 6),
    )
    polynomial(
        "LOG",
        "(ln(1 + f) - f) / f^2, for f from -1/4 to 1/2.",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: mp.log1p(f) / f**2,
        (-0.25, 0.5),
        (8, 0),
    )
    polynomial(
        "ATANH",
        "(2 atanh(s) - 2s) / s^3 in powers of s^2, for |s| up to 1/5.",
        atanh_tail,
        lambda z: 2 / z,
        (0, 0.04),
        (0, 7),
    )
    polynomial(
        "ATANH_PRECISE",
        "(2 atanh(s) - 2s - 2s^3 / 3) / s^5 in powers of s^2, for |s| up to 1/5.",
        lambda z: (atanh_tail(z) - mp.mpf(2) / 3) / z,
        lambda z: 2 / z**2 / 1000,
        (0, 0.04),
        (4, 8),
    )
    polynomial(
        "SIN",
        "(sin(r) - r) / r^3 in powers of r^2, for |r| up to 0.8.",
        lambda z: (mp.sinc(mp.sqrt(z)) - 1) / z,
        lambda z: 1 / z,
        (0, 0.64),
        (3, 6),
    )
    polynomial(
        "COS",
        "(cos(r) - 1) / r^2 in powers of r^2, for |r| up to 0.8.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: 1 / z,
        (0, 0.64),
        (4, 7),
    )
    polynomial(
        "ATAN",
        "(atan(t) - t) / t^3 in powers of t^2, for |t| up to 1/2.",
        lambda z: (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: 1 / z,
        (0, 0.25),
        (5, 12),
    )
    polynomial(
        "ASIN",
        "(asin(t) - t) / t^3 in powers of t^2, for |t| up to 1/2.",
        lambda z: (mp.asin(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: 1 / z,
        (0, 0.25),
        (5, 12),
    )
    two_over_pi()
    piecewise("TANH", "tanh(x).", mp.tanh, [Layout(9.1, 8, geometric=True)])
    piecewise("ERF", "erf(x).", mp.erf, [Layout(4.0, 6), Layout(6.0, 13)])
    piecewise(
        "GELU",
        "gelu(-x) / -x.",
        lambda x: mp.ncdf(-x),
        [Layout(6.2, 6, vanishes_below=0.02), Layout(9.2, 14, vanishes_below=0.02)],
    )
    piecewise(
        "GELU_TANH",
        "gelu_tanh(-x) / -x.",
        gelu_tanh_gate,
        [Layout(5.8, 6, vanishes_below=0.02), Layout(8.0, 14, vanishes_below=0.02)],
    )


if __name__ == "__main__":
    main()
