#!/usr/bin/env python3
"""Fits Lutra's polynomials and prints microkernels/math/coefficients.h. Needs NumPy.

    tools/fit_coefficients.py | clang-format > microkernels/math/coefficients.h

Each fit is a weighted minimax fit (Lawson's iteration on Chebyshev nodes). The coefficients are
rounded to fp32 from the lowest up, and the rest are refitted to absorb each rounding.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[float], float]

NODES = 1200
ITERATIONS = 400
HALF_LN2 = math.log(2) / 2 * 1.0001


@dataclass(frozen=True)
class Fit:
    """A polynomial P that minimizes the largest |P(x) - target(x)| * weight(x)."""

    name: str
    meaning: str
    interval: tuple[float, float]
    target: Function
    weight: Function
    terms: int


FITS = [
    Fit(
        "exp",
        "exp(r) = 1 + r P(r)",
        (-HALF_LN2, HALF_LN2),
        lambda r: math.expm1(r) / r,
        lambda r: abs(r) / math.exp(r),
        5,
    ),
    Fit(
        "exp2",
        "2^f = 1 + f P(f)",
        (-0.5, 0.5),
        lambda f: (2**f - 1) / f,
        lambda f: abs(f) / 2**f,
        5,
    ),
    Fit(
        "expm1",
        "exp(r) - 1 = r + r^2 P(r)",
        (-HALF_LN2, HALF_LN2),
        lambda r: (math.expm1(r) - r) / r**2,
        lambda r: r**2 / abs(math.expm1(r)),
        5,
    ),
    Fit(
        "log",
        "log(1 + r) = r + r^2 P(r)",
        (-1 / 3, 1 / 3),
        lambda r: (math.log1p(r) - r) / r**2,
        lambda r: r**2 / abs(math.log1p(r)),
        8,
    ),
    Fit(
        "sine",
        "sin(r) = r + r^3 P(r^2)",
        (0, (math.pi / 2 * 1.004) ** 2),
        lambda s: (math.sin(math.sqrt(s)) - math.sqrt(s)) / s**1.5,
        lambda s: s**1.5 / math.sin(math.sqrt(s)),
        4,
    ),
    Fit(
        "rsqrt",
        "(1 - e)^(-1/2) = 1 + e P(e)",
        (-0.0695, 0.0695),
        lambda e: ((1 - e) ** -0.5 - 1) / e,
        abs,
        4,
    ),
    Fit(
        "cbrt",
        "(1 - e)^(-2/3) = 1 + e P(e)",
        (-0.105, 0.105),
        lambda e: ((1 - e) ** (-2 / 3) - 1) / e,
        abs,
        5,
    ),
    Fit(
        "erf",
        "erfc(a) = exp(a P(a) - a)",
        (0, 4),
        lambda a: math.log(math.erfc(a)) / a + 1,
        lambda a: a * math.erfc(a) / math.erf(a),
        9,
    ),
    Fit(
        "atan",
        "atan(t) = t + t^3 P(t^2)",
        (0, 1),
        lambda s: (math.atan(math.sqrt(s)) - math.sqrt(s)) / s**1.5,
        lambda s: s**1.5 / math.atan(math.sqrt(s)),
        8,
    ),
    Fit(
        "log2",
        "log2((1 + s) / (1 - s)) = s (2 / ln 2 + s^2 P(s^2))",
        (0, 0.02944),
        lambda q: sum(q**k / (2 * k + 3) for k in range(12)) * 2 / math.log(2),
        lambda q: q * math.log(2) / 2,
        4,
    ),
    Fit(
        "coth",
        "r coth(r) = 1 + r^2 P(r^2)",
        (0, (HALF_LN2 / 2) ** 2),
        lambda s: 1 / 3 - s / 45 + 2 * s**2 / 945 - s**3 / 4725 + 2 * s**4 / 93555,
        lambda s: s,
        2,
    ),
]


def minimax(basis: Array, target: Array) -> Array:
    """The coefficients that minimize the largest entry of |basis @ coefficients - target|."""
    emphasis = np.ones_like(target)
    scale = np.abs(basis).max(axis=0)
    solution = np.zeros_like(scale)
    for _ in range(ITERATIONS):
        root = np.sqrt(emphasis)
        solution = np.linalg.lstsq(basis / scale * root[:, None], target * root, rcond=None)[0]
        emphasis *= np.abs(basis / scale @ solution - target)
        emphasis = emphasis / emphasis.max() + 1e-14
    return np.asarray(solution / scale)


def chebyshev_nodes(low: float, high: float) -> Array:
    angles = (np.arange(NODES) + 0.5) * math.pi / NODES
    return np.asarray(low + (high - low) * (1 - np.cos(angles)) / 2)


def solve(fit: Fit) -> tuple[list[float], float]:
    """Returns the fp32 coefficients, lowest first, and the weighted error."""
    x = chebyshev_nodes(*fit.interval)
    weights = np.array([fit.weight(node) for node in x])
    residual = np.array([fit.target(node) for node in x]) * weights
    basis = np.vander(x, fit.terms, increasing=True) * weights[:, None]
    coefficients = []
    for power in range(fit.terms):
        coefficients.append(float(np.float32(minimax(basis[:, power:], residual)[0])))
        residual = residual - coefficients[-1] * basis[:, power]
    return coefficients, float(np.abs(residual).max())


def solve_gelu(terms: int = 7, limit: float = 5.4) -> tuple[list[float], list[float], float]:
    """Returns the coefficients and the offsets of math_gelu, and the weighted error.

    The form is not linear in them, so each round fits a correction to its tangent.
    """
    a = chebyshev_nodes(0, limit)
    tail = np.array([math.erfc(node / math.sqrt(2)) / 2 for node in a])
    # Above 0 the result's error is relative, and below 0 absolute: see docs/numerics.md.
    weights = np.maximum(1 / (1 - tail), a * 0.4)
    powers = np.vander(a, terms + 1, increasing=True)[:, 1:]

    def residual_and_tangents(values: Array) -> tuple[Array, Array]:
        eighth = powers @ values[2:]
        fourth = eighth * (eighth + values[0])
        root = fourth * (fourth + values[1]) + float(np.float32(math.sqrt(0.5)))
        by_fourth = 2 * root * (2 * fourth + values[1])
        by_eighth = by_fourth * (2 * eighth + values[0])
        tangents = [by_fourth * eighth, 2 * root * fourth, powers * by_eighth[:, None]]
        return (tail - root**2) * weights, np.column_stack(tangents) * weights[:, None]

    # With these offsets, the three steps are exact squarings.
    unit, slopes = 0.5 ** (1 / 8), tail ** (7 / 8) * weights
    start = minimax(powers * slopes[:, None], (tail ** (1 / 8) - unit) * slopes)
    values = np.array([2 * unit, 2 * unit**2, *start])
    for first_free in range(len(values)):
        for step in [0.3] * 12 + [1] * 4 if first_free == 0 else [1]:
            residual, tangents = residual_and_tangents(values)
            values[first_free:] += step * minimax(tangents[:, first_free:], residual)
        values[first_free] = np.float32(values[first_free])
    error = float(np.abs(residual_and_tangents(values)[0]).max())
    return values[2:].tolist(), values[:2].tolist(), error


def c_float(value: float) -> str:
    mantissa, exponent = value.hex().split("p")
    return f"{mantissa.rstrip('0')}p{exponent}f"


def inverse_pi_words(count: int) -> list[int]:
    """The first 32-bit words of the fraction 1 / pi, from Machin's formula."""
    one = 1 << (32 * count + 64)

    def arctan_of_inverse(n: int) -> int:
        return sum((-1) ** k * (one // ((2 * k + 1) * n ** (2 * k + 1))) for k in range(32 * count))

    fraction = (one << (32 * count)) // (16 * arctan_of_inverse(5) - 4 * arctan_of_inverse(239))
    return [fraction >> (32 * place) & 0xFFFFFFFF for place in reversed(range(count))]


def print_polynomial(name: str, meaning: str, coefficients: list[float], error: float) -> None:
    terms = ", ".join(map(c_float, coefficients))
    print(f"\n// {meaning}. Relative error of the fit: {error:.1e}.")
    print(
        f"static const struct polynomial {name}_polynomial = {{{len(coefficients)}, {{{terms}}}}};"
    )


def main() -> None:
    print("// Written by tools/fit_coefficients.py. Coefficients run from the constant term up.")
    print('#pragma once\n\n#include "microkernels/math/polynomial.h"')
    for fit in FITS:
        low, high = fit.interval
        print_polynomial(fit.name, f"{fit.meaning} on [{low:.4g}, {high:.4g}]", *solve(fit))
    coefficients, offsets, error = solve_gelu()
    print_polynomial("gelu", "These and the offsets are math_gelu's", coefficients, error)
    print(f"static const float gelu_offsets[] = {{{', '.join(map(c_float, offsets))}}};")
    words = ", ".join(f"0x{word:08X}" for word in [0, 0, *inverse_pi_words(7)])
    print("\n// The bits of 1 / pi, after 64 leading zeros.")
    print(f"static const uint32_t inverse_pi_bits[] = {{{words}}};")


if __name__ == "__main__":
    main()
