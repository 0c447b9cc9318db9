"""Math functions are accurate over their whole range, and right at the special values."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from scipy import special

import floats
import harness
import math_accuracy as accuracy
from floats import apply, assert_same, type_name

WIDE = [np.float32, np.float64]
inf, nan = np.inf, np.nan


def check_accuracy(function, dtype, full):
    error, place = accuracy.measure(function, dtype, accuracy.FULL_COUNT if full else 2**13)
    assert error <= (1 if dtype.itemsize == 2 else function.bound), place


@pytest.mark.parametrize("dtype", floats.FLOATS, ids=type_name)
@pytest.mark.parametrize("function", accuracy.REAL_FUNCTIONS, ids=lambda f: f.op)
def test_real_accuracy(function, dtype, full):
    check_accuracy(function, dtype, full)


@pytest.mark.parametrize("dtype", accuracy.COMPLEX, ids=type_name)
@pytest.mark.parametrize("function", accuracy.COMPLEX_FUNCTIONS, ids=lambda f: f.op)
def test_complex_accuracy(function, dtype, full):
    check_accuracy(function, dtype, full)


@pytest.mark.parametrize("op", [*accuracy.SAME_IN_NUMPY, *accuracy.INVERSES])
def test_complex_zeros_and_infinities_follow_c(op, optimize):
    parts = np.array([0.0, -0.0, 0.5, -0.5, 1, -1, 2, -2, inf, -inf, nan])
    z = accuracy.assemble(*floats.pairs(parts))
    with np.errstate(all="ignore"):
        want = getattr(np, op)(z)
    got = apply(op, z, optimize=optimize)
    for got_part, want_part in (got.real, want.real), (got.imag, want.imag):
        got_part = np.where(
            np.isclose(got_part, want_part, 1e-14, 0) & (want_part != 0), want_part, got_part
        )
        # C leaves some signs open where the argument is not finite.
        got_part = np.where(np.isfinite(z), got_part, np.copysign(got_part, want_part))
        assert_same(got_part, want_part, z)


@pytest.mark.parametrize("dtype", accuracy.COMPLEX, ids=type_name)
def test_complex_expm1_at_infinities(dtype, optimize):
    z = accuracy.assemble(
        np.array([-inf, -inf, inf, inf, inf, 1, -inf, inf, inf]),
        np.array([inf, -inf, inf, -inf, nan, inf, 1, 0, 2]),
    ).astype(dtype)
    got = apply("expm1", z, optimize=optimize)
    np.testing.assert_array_equal(got.real, [*[nan] * 6, -1, inf, -inf])
    np.testing.assert_array_equal(got.imag, [*[nan] * 6, 0, 0, inf])


@pytest.mark.parametrize("dtype", WIDE)
def test_constant_exponents(dtype):
    exponents = [-3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5]
    x = floats.sample(dtype, 2**14)
    text = harness.lower(lambda x: [jax.lax.pow(x, dtype(y)) for y in exponents], x)
    for y, got in zip(exponents, harness.run(text, x), strict=True):
        with np.errstate(all="ignore"):
            # With an array of exponents, numpy takes no shortcut of its own.
            exact = np.power(floats.to_long(x), np.full(x.size, y, np.longdouble))
        assert floats.ulp_errors(got, exact).max() <= 4, y
        assert_same(got[exact == 0], exact[exact == 0].astype(dtype), x[exact == 0])


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize(
    ("op", "x", "want"),
    [
        ("exp", [0, -inf, -1e30, -800, 800], [1, 0, 0, 0, inf]),
        ("exp2", [-inf, -1e30, -1080, 1024, inf], [0, 0, 0, inf, inf]),
        ("log", [1], [0]),
        ("log2", [0, -0.0, -1, inf], [-inf, -inf, nan, inf]),
        ("cos", [0, np.pi], [1, -1]),
        ("tanh", [30, -30], [1, -1]),
        ("logistic", [0, 50, -inf], [0.5, 1, 0]),
        ("erf", [7, -7], [1, -1]),
        ("erfc", [0, -7, 30], [1, 2, 0]),
        ("lgamma", [1, 2], [0, 0]),
    ],
)
def test_exact_points(op, x, want, dtype, optimize):
    x, want = (np.resize(np.array(values, dtype), 67) for values in (x, want))
    assert_same(apply(op, x, optimize=optimize), want, x)


@pytest.mark.parametrize("dtype", [*floats.FLOATS, *accuracy.COMPLEX], ids=type_name)
def test_base_two_is_exact_at_every_power(dtype, optimize):
    info = ml_dtypes.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers, exponents = np.ldexp(1.0, exponents).astype(dtype), exponents.astype(dtype)
    assert_same(apply("exp2", exponents, optimize=optimize), powers, exponents)
    assert_same(apply("log2", powers, optimize=optimize), exponents, powers)


@pytest.mark.parametrize("op", ["pow", "asin", "acos", "asinh", "acosh"])
def test_long_complex64_formulas_round_once(op):
    (function,) = [f for f in accuracy.COMPLEX_FUNCTIONS if f.op == op]
    error, place = accuracy.measure(function, np.dtype(np.complex64), 2**13)
    assert error <= 0.51, place


def test_complex_growth_is_finite_beside_a_tiny_sine(optimize):
    z = np.array([100 + 1e-30j, 185 + 1e-44j], np.complex64)
    for op in "exp", "sinh", "cosh":
        want = getattr(np, op)(z.astype(complex)).imag.astype(np.float32)
        harness.assert_close(apply(op, z, optimize=optimize).imag, want, rtol=1e-6)


def test_zeta_and_polygamma_outside_the_positive_axis(optimize):
    s = np.array([2, 3, 4, 2, 3, 2.5, 1, 0.5, 2, 1e4, nan])
    q = np.array([-0.25, -2.75, -100.5, -3, -3, -0.5, 2, 2, inf, 1, 1])
    want = [*special.zeta(s[:3], q[:3]), inf, nan, nan, inf, nan, 0, 1, nan]
    harness.assert_close(apply("zeta", s, q, optimize=optimize), want, rtol=1e-14)
    n, x = np.array([0, 1, 2, 1.5, -1]), np.array([-0.3, -0.3, -4.2, 1, 1])
    want = [*special.polygamma([0, 1, 2], x[:3]), nan, nan]
    harness.assert_close(apply("polygamma", n, x, optimize=optimize), want, rtol=1e-14)


def test_softmax_of_huge_products_is_finite():
    x = np.random.default_rng(0).uniform(1e10, 1e11, (4, 100)).astype(np.float32)
    want = (x == x.max(axis=1, keepdims=True)).astype(np.float32)
    harness.check_jax(lambda x: jax.nn.softmax(x * 0.3), x, expected=want)


def test_a_long_chain_of_functions():
    def chain(x):
        for _ in range(60):
            x = jnp.cos(jnp.tanh(x))
        return x

    harness.check_jax(chain, np.linspace(-3, 3, 37, dtype=np.float32))
