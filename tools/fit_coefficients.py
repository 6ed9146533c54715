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
    # Terms of the shorter polynomial that serves fp16 and bf16, or 0 if they need none.
    half_terms: int
    half_weight: Function | None = None


def normal_tail(a: float) -> float:
    return math.erfc(a / math.sqrt(2)) / 2


def tanh_form_tail(a: float) -> float:
    return 1 / (1 + math.exp(2 * math.sqrt(2 / math.pi) * (a + 0.044715 * a**3)))


def gelu_fit(name: str, tail: Function, limit: float, terms: int, half_terms: int) -> Fit:
    """Weights the error by what the result may be off by: see docs/numerics.md."""

    def slope(a: float) -> float:
        return a * math.log(2) * tail(a)

    return Fit(
        name,
        "the weight of -a is 2^(a P(a) - 1)",
        (0, limit),
        lambda a: (math.log2(tail(a)) + 1) / a,
        lambda a: slope(a) * max(1 / (1 - tail(a)), a * 0.4),
        terms,
        half_terms,
        lambda a: slope(a) / max(tail(a), 1e-3 / a),
    )


FITS = [
    Fit(
        "exp",
        "exp(r) = 1 + r P(r)",
        (-HALF_LN2, HALF_LN2),
        lambda r: math.expm1(r) / r,
        lambda r: abs(r) / math.exp(r),
        5,
        3,
    ),
    Fit(
        "exp2",
        "2^f = 1 + f P(f)",
        (-0.5, 0.5),
        lambda f: (2**f - 1) / f,
        lambda f: abs(f) / 2**f,
        5,
        3,
    ),
    Fit(
        "expm1",
        "exp(r) - 1 = r + r^2 P(r)",
        (-HALF_LN2, HALF_LN2),
        lambda r: (math.expm1(r) - r) / r**2,
        lambda r: r**2 / abs(math.expm1(r)),
        5,
        3,
    ),
    Fit(
        "log",
        "log(1 + r) = r + r^2 P(r)",
        (-1 / 3, 1 / 3),
        lambda r: (math.log1p(r) - r) / r**2,
        lambda r: r**2 / abs(math.log1p(r)),
        8,
        4,
    ),
    Fit(
        "sine",
        "sin(r) = r + r^3 P(r^2)",
        (0, (math.pi / 2 * 1.004) ** 2),
        lambda s: (math.sin(math.sqrt(s)) - math.sqrt(s)) / s**1.5,
        lambda s: s**1.5 / math.sin(math.sqrt(s)),
        4,
        2,
    ),
    Fit(
        "rsqrt",
        "(1 - e)^(-1/2) = 1 + e P(e)",
        (-0.0695, 0.0695),
        lambda e: ((1 - e) ** -0.5 - 1) / e,
        abs,
        4,
        2,
    ),
    Fit(
        "cbrt",
        "(1 - e)^(-2/3) = 1 + e P(e)",
        (-0.105, 0.105),
        lambda e: ((1 - e) ** (-2 / 3) - 1) / e,
        abs,
        5,
        3,
    ),
    Fit(
        "erf",
        "erfc(a) = exp(a P(a) - a)",
        (0, 4),
        lambda a: math.log(math.erfc(a)) / a + 1,
        lambda a: a * math.erfc(a) / math.erf(a),
        9,
        4,
    ),
    Fit(
        "atan",
        "atan(t) = t + t^3 P(t^2)",
        (0, 1),
        lambda s: (math.atan(math.sqrt(s)) - math.sqrt(s)) / s**1.5,
        lambda s: s**1.5 / math.atan(math.sqrt(s)),
        8,
        4,
    ),
    Fit(
        "log2",
        "log2((1 + s) / (1 - s)) = s (2 / ln 2 + s^2 P(s^2))",
        (0, 0.02944),
        lambda q: sum(q**k / (2 * k + 3) for k in range(12)) * 2 / math.log(2),
        lambda q: q * math.log(2) / 2,
        4,
        0,
    ),
    gelu_fit("gelu", normal_tail, 5.5, 7, 5),
    gelu_fit("approxgelu", tanh_form_tail, 5.25, 9, 6),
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


def solve(fit: Fit, terms: int, weight: Function) -> tuple[list[float], float]:
    """Returns the fp32 coefficients, lowest first, and the weighted error."""
    low, high = fit.interval
    x = low + (high - low) * (1 - np.cos((np.arange(NODES) + 0.5) * math.pi / NODES)) / 2
    weights = np.array([weight(node) for node in x])
    residual = np.array([fit.target(node) for node in x]) * weights
    basis = np.vander(x, terms, increasing=True) * weights[:, None]
    coefficients = []
    for power in range(terms):
        coefficients.append(float(np.float32(minimax(basis[:, power:], residual)[0])))
        residual = residual - coefficients[-1] * basis[:, power]
    return coefficients, float(np.abs(residual).max())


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


def main() -> None:
    print("// Written by tools/fit_coefficients.py. Coefficients run from the constant term up.")
    print('#pragma once\n\n#include "microkernels/math/polynomial.h"')
    for fit in FITS:
        solved = {"full": solve(fit, fit.terms, fit.weight)}
        if fit.half_terms:
            solved["half"] = solve(fit, fit.half_terms, fit.half_weight or fit.weight)
        errors = ", ".join(f"{error:.1e} ({name})" for name, (_, error) in solved.items())
        low, high = fit.interval
        print(f"\n// {fit.meaning} on [{low:.4g}, {high:.4g}].")
        print(f"// Relative error of the fit: {errors}.")
        print(f"static const struct polynomial {fit.name}_polynomial[] = {{")
        for precision, (values, _) in solved.items():
            terms = ", ".join(map(c_float, values))
            print(f"[precision_{precision}] = {{{len(values)}, {{{terms}}}}},")
        print("};")
    words = ", ".join(f"0x{word:08X}" for word in [0, 0, *inverse_pi_words(7)])
    print("\n// The bits of 1 / pi, after 64 leading zeros.")
    print(f"static const uint32_t inverse_pi_bits[] = {{{words}}};")


if __name__ == "__main__":
    main()
