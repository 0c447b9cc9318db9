"""The worst error of each math function. Run as a script, prints the tables of docs/numerics.md.

The reference is long double arithmetic where numpy has the function. Otherwise it is SciPy in
f64 for the narrower types, and mpmath for f64.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import mpmath
import numpy as np
from scipy import special

import floats

COMPLEX = [np.dtype(np.complex64), np.dtype(np.complex128)]
FULL_COUNT = 2**20


def unary(dtype, count):
    return (floats.sample(dtype, count),)


def binary(dtype, count):
    rng = np.random.default_rng(1)
    x, y = floats.sample(dtype, count), rng.permutation(floats.sample(dtype, count, seed=1))
    special_x, special_y = floats.pairs(floats.special_values(dtype))
    x, y = np.concatenate([x, special_x]), np.concatenate([y, special_y])
    # pow(1, NaN) is 1 only for a quiet NaN.
    with np.errstate(invalid="ignore"):
        return tuple(np.where(np.isnan(v), dtype.type(np.nan), v) for v in (x, y))


def order_and_point(orders):
    """Arguments of zeta and polygamma, at positive points."""

    def arguments(dtype, count):
        rng = np.random.default_rng(0)
        count //= 16
        order = orders(rng, count)
        point = np.where(rng.random(count) < 0.5, 2 ** rng.uniform(-12, 30, count), 0)
        point = np.where(point == 0, rng.uniform(0, 12, count), point)
        return floats.cast(order, dtype), floats.cast(point, dtype)

    return arguments


def complex_sample(dtype, count, seed=0):
    """Finite values with no zero part: independent parts, like parts, and near the unit circle."""
    rng = np.random.default_rng(seed)
    real = np.finfo(dtype).dtype
    x = floats.sample(real, count // 4, seed)
    circle = np.exp(1j * rng.uniform(-4, 4, x.size) + 2 ** rng.uniform(-50, 0, x.size))
    with np.errstate(all="ignore"):
        z = [x + 1j * rng.permutation(x), x + 1j * x * rng.uniform(-2, 2, x.size), circle]
    z = floats.cast(np.concatenate(z), dtype)
    return z[np.isfinite(z) & (z.real != 0) & (z.imag != 0)]


def complex_unary(dtype, count):
    return (complex_sample(dtype, count),)


def complex_short_angle(dtype, count):
    """Where a long double still holds the product of the imaginary part and ln(2)."""
    z = complex_sample(dtype, count)
    return (z[abs(z.imag) < (2**20 if dtype == np.complex64 else 2**8)],)


def complex_binary(dtype, count):
    z = complex_sample(dtype, count)
    return z, np.random.default_rng(0).permutation(z)


def complex_moderate(dtype, count):
    rng = np.random.default_rng(0)
    return tuple(rng.uniform(-2, 2, (2, count // 4, 2)).view(complex)[..., 0].astype(dtype))


@dataclass(frozen=True)
class Function:
    op: str
    reference: Callable
    # The error allowed in f32 and f64, in ULP. f16 and bf16 are allowed 1.
    bound: float = 4
    arguments: Callable = unary
    # mpmath's, for a `reference` that cannot take long doubles.
    precise: Callable | None = None
    # Whether it keeps crossing 0 at negative x, where terms of the size of log(e - x) cancel.
    # Errors there count in ULP of that, if the result is smaller.
    oscillates: bool = False


def complex_exp2(z):
    length, angle = np.exp2(z.real), z.imag * np.log(np.longdouble(2))
    return assemble(length * np.cos(angle), length * np.sin(angle))


def complex_expm1(z):
    near = np.expm1(z.real) * np.cos(z.imag) - 2 * np.sin(z.imag / 2) ** 2
    return assemble(np.where(abs(z.real) < 1, near, np.exp(z).real - 1), np.exp(z).imag)


def complex_log1p(z):
    near = np.log1p(2 * z.real + z.real**2 + z.imag**2) / 2
    return assemble(np.where(abs(z) < 0.5, near, np.log(1 + z).real), np.angle(1 + z))


def complex_logistic(z):
    left = np.where(z.real < 0, z, -z)
    decay = np.exp(left)
    total = 2 * np.exp(left.real) * np.cos(left.imag / 2) ** 2 - np.expm1(left.real)
    return np.where(z.real < 0, decay, 1) / assemble(total, decay.imag)


def assemble(real, imag):
    return np.stack([real, imag], axis=-1).view(np.result_type(real, 1j))[..., 0]


def odd(function):
    """SciPy loses the sign of a zero."""
    return lambda x: np.copysign(function(x), x)


def scipy_lgamma(x):
    """With C's value at -inf, and without SciPy's overflow at subnormals."""
    value = special.gammaln(np.where(np.isinf(x), np.inf, x))
    return np.where(abs(x) < 1e-300, -np.log(abs(x)), value)


def scipy_digamma(x):
    """With CHLO's value at the pole at 0."""
    return special.digamma(np.where(x == 0, np.nan, x))


def scipy_polygamma(n, x):
    return special.polygamma(n.astype(int), x)


def precise_erfc(x):
    return mpmath.erfc(min(max(x, -30), 30))


def precise_i1e(x):
    return mpmath.besseli(1, x) * mpmath.exp(-abs(x))


def precise_zeta(s, q):
    # mpmath sums to an absolute tolerance, so it needs as many more bits as the result is small.
    with mpmath.extraprec(int(s * max(mpmath.log(q, 2), 0))):
        return mpmath.zeta(s, q)


def precise_polygamma(n, x):
    if n == 0:
        return mpmath.digamma(x)
    return (-1) ** int(n + 1) * mpmath.factorial(n) * precise_zeta(n + 1, x)


SAME_IN_NUMPY = ["sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"]
INVERSES = ["asin", "acos", "atan", "asinh", "acosh", "atanh"]
ZETA_ARGUMENTS = order_and_point(lambda rng, count: 1 + 2 ** rng.uniform(-6, 5, count))
POLYGAMMA_ARGUMENTS = order_and_point(lambda rng, count: rng.integers(1, 20, count))

REAL_FUNCTIONS = [
    *(Function(op, getattr(np, op)) for op in [*SAME_IN_NUMPY, "cbrt", "expm1", "log1p"]),
    *(Function(op, getattr(np, op)) for op in INVERSES),
    *(Function(op, getattr(np, op)) for op in ["exp2", "log2"]),
    Function("rsqrt", lambda x: 1 / np.sqrt(x)),
    Function("logistic", lambda x: 1 / (1 + np.exp(-x))),
    Function("pow", np.power, arguments=binary),
    Function("atan2", np.atan2, arguments=binary),
    Function("erf", special.erf, precise=mpmath.erf),
    Function("erfc", special.erfc, precise=precise_erfc),
    Function("erf_inv", odd(special.erfinv), precise=mpmath.erfinv),
    Function("lgamma", scipy_lgamma, 8, precise=lambda x: mpmath.loggamma(x).real, oscillates=True),
    Function("digamma", scipy_digamma, 8, precise=mpmath.digamma, oscillates=True),
    Function("bessel_i1e", odd(special.i1e), 8, precise=precise_i1e),
    Function("zeta", special.zeta, 8, ZETA_ARGUMENTS, precise_zeta),
    Function("polygamma", scipy_polygamma, 8, POLYGAMMA_ARGUMENTS, precise_polygamma),
]

COMPLEX_FUNCTIONS = [
    *(Function(op, getattr(np, op), 8, complex_unary) for op in [*SAME_IN_NUMPY, *INVERSES]),
    Function("abs", np.abs, 4, complex_unary),
    Function("sign", lambda z: z / abs(z), 4, complex_unary),
    Function("rsqrt", lambda z: 1 / np.sqrt(z), 8, complex_unary),
    Function("cbrt", lambda z: np.cbrt(abs(z)) * np.exp(1j * np.angle(z) / 3), 8, complex_unary),
    Function("expm1", complex_expm1, 8, complex_unary),
    Function("exp2", complex_exp2, 8, complex_short_angle),
    Function("log2", np.log2, 8, complex_unary),
    Function("log1p", complex_log1p, 8, complex_unary),
    Function("logistic", complex_logistic, 8, complex_unary),
    Function("div", np.divide, 4, complex_binary),
    Function("pow", np.power, 32, complex_moderate),
]


def evaluate_exactly(function, arguments):
    with np.errstate(all="ignore"):
        if not function.precise:
            return function.reference(*map(floats.to_long, arguments))
        exact = floats.to_long(function.reference(*(floats.cast(a, float) for a in arguments)))
    if arguments[0].dtype == np.float64:
        # SciPy still settles the poles, and what lies outside the domain.
        is_regular = np.isfinite(exact) & np.isfinite(arguments[0]) & (arguments[0] != 0)
        with mpmath.workprec(90):
            for i in np.flatnonzero(is_regular):
                value = function.precise(*(mpmath.mpf(a[i]) for a in arguments))
                exact[i] = np.longdouble(mpmath.nstr(value, 24))
    return exact


def measure(function, dtype, count):
    """The worst error, optimised or at -O0, and a description of where it is."""
    if function.precise and dtype == np.float64:
        count //= 64
    arguments = function.arguments(dtype, count)
    exact = evaluate_exactly(function, arguments)
    result = np.finfo(dtype).dtype if function.op == "abs" else dtype
    floor = 0
    if function.oscillates:
        x = np.nan_to_num(floats.cast(arguments[0], float))
        floor = np.where(x < 0, np.log(np.e + abs(x)), 0)
    worst = []
    for optimize in True, False:
        got = floats.apply(function.op, *arguments, result=result, optimize=optimize)
        errors = floats.ulp_errors(got, exact, floor)
        if dtype.kind != "c":
            errors[(exact == 0) & (np.signbit(floats.to_long(got)) != np.signbit(exact))] = np.inf
        i = errors.argmax()
        place = f"{[a[i] for a in arguments]} gives {got[i]!r}, not {exact[i]!r}; {optimize=}"
        worst.append((errors[i], place))
    return max(worst)


def print_table(functions, dtypes, ops):
    print(
        "| Op |",
        *(f"{floats.type_name(dtype) if dtype.kind != 'c' else dtype} |" for dtype in dtypes),
    )
    print("| --- |", *("---: |" for _ in dtypes))
    for function in functions:
        if not ops or function.op in ops:
            errors = (measure(function, dtype, FULL_COUNT)[0] for dtype in dtypes)
            print(f"| `{function.op}` |", *(f"{error:.1f} |" for error in errors), flush=True)


if __name__ == "__main__":
    print_table(REAL_FUNCTIONS, floats.FLOATS, sys.argv[1:])
    print()
    print_table(COMPLEX_FUNCTIONS, COMPLEX, sys.argv[1:])
