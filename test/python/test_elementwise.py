"""The elementwise ops whose results are exact, on the values where compilers go wrong."""

import math
import operator
from fractions import Fraction

import jax
import ml_dtypes
import numpy as np
import pytest

import floats
import harness
import tensor_opt
from floats import FLOATS, apply, assert_same, cast, type_name

INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def wrap(numbers, dtype):
    return np.array([n % 2**64 for n in numbers], np.uint64).astype(dtype)


def edge_integers(dtype):
    width = dtype.itemsize * 8
    edges = [0, 1, 2, 3, 7, width - 1, width, width + 1, 2 ** (width - 1), 2 ** (width - 1) - 1]
    return wrap([*edges, *(-n for n in edges), 0x9E3779B97F4A7C15], dtype)


def quotient(x, y, width):
    return math.trunc(Fraction(x, y)) if y else -1


def power(x, y, width):
    return pow(x, y, 2**width) if y >= 0 else x ** (y % 2) * (abs(x) == 1)


def signed(x, width):
    return (x + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def amount(y, width):
    return min(y % 2**width, width)


# From Python's unbounded integers, before wrapping.
INTEGER_OPS = {
    "div": quotient,
    "rem": lambda x, y, width: x - y * quotient(x, y, width),
    "pow": power,
    "mulhi": lambda x, y, width: x * y >> width,
    "max": lambda x, y, width: max(x, y),
    "min": lambda x, y, width: min(x, y),
    "shift_left": lambda x, y, width: x << amount(y, width),
    "shift_right_logical": lambda x, y, width: x % 2**width >> amount(y, width),
    "shift_right_arithmetic": lambda x, y, width: signed(x, width) >> amount(y, width),
}
UNARY_INTEGER_OPS = {
    "abs": lambda x, width: abs(x),
    "sign": lambda x, width: (x > 0) - (x < 0),
    "popcnt": lambda x, width: (x % 2**width).bit_count(),
    "clz": lambda x, width: width - (x % 2**width).bit_length(),
}


def check(op, arguments, want, suffix=""):
    for optimize in True, False:
        got = apply(op, *arguments, result=want.dtype, suffix=suffix, optimize=optimize)
        assert_same(got, want, *arguments)


@pytest.mark.sample(3)
@pytest.mark.parametrize("dtype", INTEGERS, ids=type_name)
@pytest.mark.parametrize("op", INTEGER_OPS | UNARY_INTEGER_OPS)
def test_integers(op, dtype):
    arguments = floats.pairs(edge_integers(dtype))[: 2 if op in INTEGER_OPS else 1]
    rule = (INTEGER_OPS | UNARY_INTEGER_OPS)[op]
    rows = zip(*(a.tolist() for a in arguments), strict=True)
    check(op, arguments, wrap([rule(*row, dtype.itemsize * 8) for row in rows], dtype))


@pytest.mark.parametrize(
    ("op", "rule"),
    [
        ("add", np.logical_or),
        ("max", np.logical_or),
        ("mul", np.logical_and),
        ("min", np.logical_and),
    ],
)
def test_booleans(op, rule):
    arguments = floats.pairs(np.array([False, True] * 5))
    check(op, arguments, rule(*arguments))


@pytest.mark.sample(5)
@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS[2::4], *FLOATS], ids=type_name)
@pytest.mark.parametrize("direction", COMPARISONS)
def test_compare(direction, dtype):
    values = floats.special_values(dtype) if dtype in FLOATS else edge_integers(dtype)
    arguments = floats.pairs(values)
    check(f"compare {direction}", arguments, getattr(operator, direction)(*arguments))


@pytest.mark.parametrize("dtype", FLOATS, ids=type_name)
def test_total_order(dtype):
    positive = np.array([0, ml_dtypes.finfo(dtype).smallest_subnormal, 1, np.inf, np.nan], dtype)
    ascending = np.concatenate([-positive[::-1], positive])
    want = np.less(*floats.pairs(np.arange(ascending.size)))
    check("compare lt", floats.pairs(ascending), want, "total_order")


def extreme(sign, x, y):
    """The maximum for a sign of 1, and the minimum for -1."""
    a, b = sign * cast(x, float), sign * cast(y, float)
    return np.where((a > b) | np.isnan(a) | ((a == b) & np.signbit(b)), x, y)


@pytest.mark.parametrize("dtype", FLOATS, ids=type_name)
def test_extremes(dtype):
    x, y = floats.pairs(floats.special_values(dtype))
    check("max", (x, y), extreme(1, x, y))
    check("min", (x, y), extreme(-1, x, y))

    bounds = np.array([0.0, -0.0, 1, np.nan], dtype)
    ops = [(jax.lax.max, 1), (jax.lax.min, -1)]
    want = [extreme(sign, x, bound) for _, sign in ops for bound in bounds]
    harness.check_jax(
        lambda x: [op(x, bound) for op, _ in ops for bound in bounds], x, expected=want, rtol=0
    )


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=type_name)
def test_narrow_floats_move_bit_for_bit(dtype, optimize):
    def move(numpy, x):
        chosen = numpy.where(numpy.arange(256) % 3 == 0, x, x.T)
        return numpy.concatenate([numpy.pad(chosen, ((0, 0), (3, 2))), table])

    x = floats.sample(dtype, 0).reshape(256, 256)
    table = np.arange(261).astype(dtype).reshape(1, 261)
    [got] = harness.run(harness.lower(lambda x: move(jax.numpy, x), x), x, optimize=optimize)
    assert_same(got.view(np.uint16), move(np, x).view(np.uint16))


def round_away(x):
    return np.copysign(np.trunc(x) + np.copysign(abs(x - np.trunc(x)) >= 0.5, x), x)


@pytest.mark.sample(3)
@pytest.mark.parametrize("dtype", FLOATS, ids=type_name)
@pytest.mark.parametrize(
    ("op", "rule"),
    [
        ("floor", np.floor),
        ("ceil", np.ceil),
        ("round", round_away),
        ("round_even", np.rint),
        ("sign", lambda x: np.copysign(np.sign(x), x)),
    ],
)
def test_rounding(op, rule, dtype):
    x = floats.sample(dtype, 2**12)
    x = np.append(x, np.nextafter(dtype.type(0.5), dtype.type(0)))
    check(op, (x,), cast(rule(cast(x, float)), dtype))


@pytest.mark.parametrize("dtype", FLOATS, ids=type_name)
def test_remainder_and_next_after(dtype):
    x, y = floats.pairs(floats.special_values(dtype))
    want = np.where(x == y, y, np.nextafter(x, y))
    check("next_after", (x, y), want)

    values = floats.sample(dtype, 2**14)
    divisors = np.random.default_rng(0).permutation(values)
    multiples = cast(cast(divisors, float) * np.arange(values.size), dtype)
    x, y = np.concatenate([x, values, multiples]), np.concatenate([y, divisors, divisors])
    check("rem", (x, y), cast(np.fmod(cast(x, float), cast(y, float)), dtype))


@pytest.mark.parametrize("target", ["cpu", pytest.param(harness.GPU, marks=pytest.mark.gpu)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_remainder_keeps_a_nan_where_no_infinity_can_come(dtype, target):
    def remainders(whole, x):
        fixed = jax.lax.rem(whole.astype(dtype), dtype(np.nan))
        bounded = jax.lax.rem(jax.numpy.sign(x), dtype(3))
        return [jax.lax.max(abs(rest).round(), dtype(-4)) for rest in (fixed, bounded)]

    arguments = np.arange(5, dtype=np.int32), np.full(5, np.nan, dtype)
    function = tensor_opt.compile(harness.lower(remainders, *arguments), target=target)
    assert np.isnan(function(*arguments)).all()


def round_once(exact, dtype):
    """From long doubles. numpy and ml_dtypes may round twice."""
    info = ml_dtypes.finfo(dtype)
    shift = info.nmant + 1 - np.frexp(np.maximum(abs(exact), float(info.tiny)))[1]
    return cast(cast(np.ldexp(np.rint(np.ldexp(exact, shift)), -shift), float), dtype)


@pytest.mark.parametrize("target", FLOATS, ids=type_name)
@pytest.mark.parametrize("source", FLOATS, ids=type_name)
def test_floats_convert_with_one_rounding(source, target):
    x = floats.sample(source, 2**12)
    if source.itemsize > target.itemsize:
        low = floats.sample(target, 2**12)
        ties = cast(
            (cast(low, float) + cast(np.nextafter(low, target.type(np.inf)), float)) / 2, source
        )
        x = np.concatenate([x, ties, np.nextafter(ties, 0), np.nextafter(ties, 2 * ties)])
    check("convert", (x,), round_once(floats.to_long(x), target))


@pytest.mark.sample(3)
@pytest.mark.parametrize("real", FLOATS, ids=type_name)
@pytest.mark.parametrize("integer", INTEGERS, ids=type_name)
def test_conversions_of_integers(integer, real):
    precision = ml_dtypes.finfo(real).nmant + 1
    ties = [(2**precision + odd) << shift for shift in range(64 - precision) for odd in (1, 3)]
    x = wrap(
        [sign * tie + step for tie in ties for step in (-1, 0, 1) for sign in (1, -1)], integer
    )
    x = np.concatenate([x, edge_integers(integer)])
    rounded = round_once(floats.to_long(x), real)
    check("convert", (x,), rounded)

    x = np.concatenate([rounded, floats.special_values(real)])
    limits = np.iinfo(integer)
    numbers = np.nan_to_num(cast(x, float)).tolist()
    check(
        "convert", (x,), wrap([min(max(int(n), limits.min), limits.max) for n in numbers], integer)
    )


@pytest.mark.parametrize("dtype", FLOATS, ids=type_name)
def test_reduce_precision(dtype):
    x = floats.sample(dtype, 2**12)
    for exponent_bits, mantissa_bits in (5, 10), (8, 7), (3, 0), (1, 2), (11, 52):
        want = np.asarray(jax.lax.reduce_precision(x, exponent_bits, mantissa_bits))
        suffix = f"exponent_bits = {exponent_bits} mantissa_bits = {mantissa_bits}"
        check("reduce_precision", (x,), want, suffix)


@pytest.mark.parametrize("mantissa_bits, want", [(0, np.inf), (1, np.nan)])
def test_stablehlo_has_no_nan_without_a_mantissa(mantissa_bits, want):
    x, want = np.float32([np.nan, -np.nan, -4]), np.float32([want, want, -4])
    harness.check_jax(lambda x: jax.lax.reduce_precision(x, 5, mantissa_bits), x, expected=want)
