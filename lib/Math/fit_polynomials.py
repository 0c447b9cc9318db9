"""Writes Polynomials.h, the coefficients behind the math functions.

Each polynomial is a function's Chebyshev series, cut where the rest no longer shows in f32 or in
f64. Run it without arguments after changing FITS; it needs mpmath.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mpmath as mp

PRECISIONS = {"F32": 24, "F64": 53}
NODES = 48
Number = Any


@dataclass(frozen=True)
class Fit:
    """`function` on [low, high], as a polynomial in the distance from `center`."""

    name: str
    formula: str
    function: Callable[[Number], Number]
    low: float
    high: float
    center: float = 0
    # The largest relative change in the caller's result for a unit change in the polynomial.
    sensitivity: float = 1
    # Where the range ends in f32, if that is sooner.
    high_f32: float | None = None
    types: tuple[str, ...] = ("F32", "F64")


def stirling_rest(v: Number) -> Number:
    x = 1 / mp.sqrt(v)
    return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)


def digamma_rest(v: Number) -> Number:
    x = 1 / mp.sqrt(v)
    return (mp.log(x) - 1 / (2 * x) - mp.digamma(x)) / v


def erf_inv_ratio(w: Number) -> Number:
    x = mp.sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def digamma_without_root(x: Number) -> Number:
    return x * mp.digamma(x) / (x - mp.findroot(mp.digamma, 1.46))


def exp_rest(r: Number) -> Number:
    return (mp.expm1(r) - r) / r**2


def erfc_excess(v: Number) -> Number:
    x = 4 * v / (1 - v)
    return ((1 + 2 * x) * mp.exp(x**2) * mp.erfc(x) - 1) / v


# fmt: off
FITS = [
    Fit("expRest", "(exp(v) - 1 - v) / v^2", exp_rest, -0.3467, 0.3467, sensitivity=0.17),
    Fit("logRest", "(2 atanh(s) / s - 2) / v, for v = s^2",
        lambda v: (2 * mp.atanh(mp.sqrt(v)) / mp.sqrt(v) - 2) / v, 0, 0.0295, sensitivity=0.015),
    Fit("sinRest", "(sin(x) - x) / x^3, for v = x^2", lambda v: (mp.sinc(mp.sqrt(v)) - 1) / v,
        0, 0.63, sensitivity=0.7),
    Fit("cosRest", "(cos(x) - 1) / v, for v = x^2", lambda v: (mp.cos(mp.sqrt(v)) - 1) / v,
        0, 0.63, sensitivity=0.9),
    Fit("erfNearZero", "erf(x) / x - 1, for v = x^2",
        lambda v: mp.erf(mp.sqrt(v)) / mp.sqrt(v) - 1, 0, 1),
    Fit("erfcFourthRoot", "erfc(v)^(1/4)", lambda v: mp.root(mp.erfc(v), 4), 1, 4, center=1.5,
        sensitivity=0.5, types=("F32",)),
    Fit("erfcExcess", "((1 + 2x) exp(x^2) erfc(x) - 1) / v, for v = x / (x + 4)", erfc_excess,
        0, 0.874, high_f32=0.72, center=0.5, sensitivity=0.5),
    Fit("sinPi", "sin(pi x) / (pi x), for v = x^2", lambda v: mp.sincpi(mp.sqrt(v)), 0, 0.25),
    Fit("lgammaNearTwo", "lgamma(2 + v) / v", lambda v: mp.loggamma(2 + v) / v, -0.5, 0.5,
        sensitivity=4),
    Fit("lgammaLarge", "x times what Stirling's formula lacks of lgamma(x), for v = 1 / x^2",
        stirling_rest, 0, 0.05, sensitivity=0.1),
    Fit("digammaNearRoot", "v digamma(v) / (v - root)", digamma_without_root, 1, 2, center=1.5),
    Fit("digammaLarge", "(log(x) - 1 / 2x - digamma(x)) / v, for v = 1 / x^2", digamma_rest,
        0, 0.0625, sensitivity=0.05),
    Fit("erfInvCenter", "erf_inv(x) / x, for v = -log(1 - x^2)", erf_inv_ratio, 0, 6.25,
        center=3.125),
    Fit("erfInvTail", "erf_inv(x) / x, for v = sqrt(-log(1 - x^2))",
        lambda v: erf_inv_ratio(v**2), 2.5, 4, center=3.25, sensitivity=0.4),
    Fit("erfInvFarTail", "erf_inv(x) / x, for v = sqrt(-log(1 - x^2))",
        lambda v: erf_inv_ratio(v**2), 4, 6.01, center=5, sensitivity=0.25),
    Fit("besselI1Small", "I1(x) / x, for v = x^2",
        lambda v: mp.besseli(1, mp.sqrt(v)) / mp.sqrt(v), 0, 64, sensitivity=2),
    Fit("besselI1Large", "sqrt(x) exp(-x) I1(x), for v = 1 / x",
        lambda v: mp.besseli(1, 1 / v) * mp.exp(-1 / v) / mp.sqrt(v), 0, 0.125, center=0.0625,
        sensitivity=2.6),
]
# fmt: on


def chebyshev_series(fit: Fit) -> list[Number]:
    angles = [mp.pi * (i + 0.5) / NODES for i in range(NODES)]
    low, high = mp.mpf(fit.low), mp.mpf(fit.high)
    values = [fit.function((high + low + (high - low) * mp.cos(a)) / 2) for a in angles]
    return [
        mp.fdot(values, [mp.cos(k * a) for a in angles]) * (2 if k else 1) / NODES
        for k in range(NODES)
    ]


def monomials(fit: Fit, series: list[Number]) -> list[Number]:
    """The coefficients of a Chebyshev series in powers of `v - center`, lowest first."""
    slope = 2 / (mp.mpf(fit.high) - fit.low)
    offset = slope * (fit.center - mp.mpf(fit.low)) - 1
    size = len(series)
    total = [mp.mpf(0)] * size
    previous, current = [0] * size, [1] + [0] * (size - 1)
    for k, weight in enumerate(series):
        total = [t + weight * c for t, c in zip(total, current, strict=True)]
        rows = zip(current, [0, *current], previous, strict=False)
        following = [(2 if k else 1) * (offset * c + slope * s) - p for c, s, p in rows]
        previous, current = current, following
    return total


def definition(fit: Fit) -> Iterator[str]:
    yield f"/// {fit.formula}; v in [{fit.low}, {fit.high}]."
    arrays = []
    for suffix, precision in PRECISIONS.items():
        if suffix not in fit.types:
            arrays.append("{}")
            continue
        ranged = replace(fit, high=fit.high_f32) if suffix == "F32" and fit.high_f32 else fit
        series = chebyshev_series(ranged)
        allowed = mp.ldexp(0.4, -precision) / fit.sensitivity
        size = next(n for n in range(1, NODES) if mp.fsum(series[n:], absolute=True) < allowed)
        coefficients = monomials(ranged, series[:size])
        with mp.workprec(precision):
            words = [f"{float(+c):.{9 if precision == 24 else 17}g}" for c in coefficients]
        arrays.append(fit.name + suffix)
        yield f"inline constexpr double {arrays[-1]}[] = {{"
        yield from (f"    {', '.join(words[i : i + 3])}," for i in range(0, size, 3))
        yield "};"
    yield f"inline constexpr Polynomial {fit.name} = {{{fit.center}, {', '.join(arrays)}}};\n"


def header() -> str:
    with mp.workdps(60):
        body = "\n".join(line for fit in FITS for line in definition(fit))
    return f"""\
//===- Polynomials.h - Written by fit_polynomials.py; do not edit ---------===//

#ifndef TENSOROPT_MATH_POLYNOMIALS_H
#define TENSOROPT_MATH_POLYNOMIALS_H

#include "Math/Real.h"

// clang-format off
namespace mlir::topt::polynomials {{

using scalar::Polynomial;

{body}
}} // namespace mlir::topt::polynomials
// clang-format on

#endif // TENSOROPT_MATH_POLYNOMIALS_H
"""


if __name__ == "__main__":
    Path(__file__).with_name("Polynomials.h").write_text(header())
