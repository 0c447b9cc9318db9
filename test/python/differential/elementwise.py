"""Steps that compute each element from those at the same place."""

import math

import numpy as np

from .builder import array, exact_limit, step
from .program import COMPLEX, DTYPES, FLOATS, INEXACT, INTEGERS, SIGNED, SMALL, WILD

REALS = [*FLOATS, *INTEGERS]
NUMBERS = [*INEXACT, *INTEGERS]
BITS = [*INTEGERS, "i1"]
SPECIAL_FLOATS = [-0.0, math.nan, 0.0, math.inf, -math.inf, 1]
DIRECTIONS = ["EQ", "NE", "LT", "LE", "GT", "GE"]
FUNCTIONS = """exponential exponential_minus_one log log_plus_one logistic tanh sine cosine tan rsqrt
    cbrt chlo.erf chlo.erfc chlo.sinh chlo.cosh chlo.asinh chlo.atan""".split()


def partner(b, x):
    if b.chance(0.2):
        numbers = [0, 1, 1, 2, 3, 4, 7, 8, -1, -2]
        if x.element in FLOATS and not b.portable:
            numbers += [-0.0, 0.5, math.inf, -math.inf, math.nan]
        # XLA drops x + 0, x * 0 and the like, whatever x is.
        return b.like(b.choice(numbers[1:] if b.portable else numbers), x)
    return b.get(x.shape, x.element)


@step(14)
def add(b):
    x = b.pick(NUMBERS)
    y = partner(b, x)
    if x.element in COMPLEX:
        x, y = b.small(x, 1000), b.small(y, 1000)
    return b.op(b.choice(["add", "subtract"]), b.shuffled([x, y]), bound=x.bound + y.bound)


@step(8)
def multiply(b):
    x = b.pick(NUMBERS)
    y = partner(b, x)
    if x.element in INTEGERS:
        return b.op("multiply", [x, y])
    if x.element in FLOATS and b.chance(0.2):
        # A rounded product must not reach a sum, into which it may or may not fuse.
        return b.op("abs", [b.op("multiply", [x, y], bound=WILD)])
    most = math.isqrt(exact_limit(x.element) // 2)
    x, y = b.small(x, most), b.small(y, most)
    return b.op("multiply", [x, y], bound=x.bound * y.bound * (1 + (x.element in COMPLEX)))


@step(8)
def tempting(b):
    """What a rewrite might take for x or for a constant, but for NaN, -0 or overflow."""
    if b.portable:
        return None
    x = b.pick(REALS)
    if x.element in FLOATS and 0 < x.size <= 100_000:
        # Few computed values have the elements that matter.
        data = np.resize(np.array(SPECIAL_FLOATS, DTYPES[x.element]), x.shape[-1:])
        special = b.literal(data, data.shape, x.element, WILD)
        special = b.broadcast(special, x.shape, range(x.rank)[-1:])
        x = b.select(mask(b, x.shape), x, special) if b.chance(0.5) else special
    numbers = [0, 0, 1, -1] + [-0.0, math.inf, -math.inf] * (x.element in FLOATS)
    y = b.like(b.choice(numbers), x) if b.chance(0.8) else x
    names = ["add", "add", "subtract", "maximum", "minimum"] + ["multiply", "divide"] * (y is not x)
    return b.op(b.choice(names), b.shuffled([x, y]), bound=WILD)


@step(3)
def divide(b):
    x = b.pick(INTEGERS if b.portable else REALS)  # XLA multiplies by a rounded reciprocal.
    result = b.op(b.choice(["divide", "remainder"]), [x, partner(b, x)], bound=WILD)
    return b.op("abs", [result]) if x.element in FLOATS else result


@step(5)
def extremum(b):
    x = b.pick([*REALS, "i1"])
    if x.element != "i1" and b.chance(0.3):
        low, high = (b.get(b.choice([(), x.shape]), x.element) for _ in range(2))
        return b.op("clamp", [low, x, high], shape=x.shape)
    return b.op(b.choice(["maximum", "minimum"]), [x, partner(b, x)])


@step(4)
def bitwise(b):
    x = b.pick(BITS)
    names = ["and", "or", "xor"]
    if x.element != "i1":
        names += ["shift_left", "shift_right_logical", "shift_right_arithmetic"]
    return b.op(b.choice(names), [x, partner(b, x)])


@step(6)
def unary(b):
    x = b.pick()
    if x.element in FLOATS and b.chance(0.3):
        name = b.choice(["sqrt", "is_finite", "reduce_precision"])
        if name == "is_finite":
            return b.op(name, [x], element="i1")
        bits = f"exponent_bits = {b.randint(3, 8)} : i32, mantissa_bits = {b.randint(1, 9)} : i32"
        return b.op(name, [x], *[bits] * (name != "sqrt"), bound=WILD)
    names = ["not"] if x.element in BITS else []
    names += ["negate"] * (x.element != "i1")
    names += ["popcnt", "count_leading_zeros"] * (x.element in INTEGERS)
    names += ["abs", "sign"] * (x.element in FLOATS or x.element in SIGNED)
    names += ["floor", "ceil", "round_nearest_afz", "round_nearest_even"] * (x.element in FLOATS)
    return b.op(b.choice(names), [x])


def hide_last_bits(b, y):
    """Two right values of `y` round alike unless they are near a tie, which the scale makes rare."""
    y = b.convert(y, "f64" if y.element == "f64" else "f32")
    return b.whole(b.clamp(-100, b.op("multiply", [y, b.like(7.3137, y)], bound=WILD), 100), 100)


@step(4)
def function(b):
    x = b.small(b.pick(["f32", "f64"] if b.portable else FLOATS))
    if b.chance(0.2):
        exponent = b.choice([-2, -1, 0, 1, 2, 3, 0.5])
        y = b.like(exponent, x) if b.chance(0.5) else b.small(partner(b, x))
        return hide_last_bits(b, b.op("power", [x, y], bound=WILD))
    return hide_last_bits(b, b.op(b.choice(FUNCTIONS), [x], bound=WILD))


@step(4)
def convert(b):
    return b.convert(b.pick(), b.any_element() if b.chance(0.7) else b.choice(list(DTYPES)))


@step(1)
def bitcast(b):
    x, element = b.pick(INTEGERS), b.choice(list(INTEGERS) if b.portable else REALS)
    old, new = DTYPES[x.element].itemsize, DTYPES[element].itemsize
    shape = x.shape
    if old > new:
        shape = (*shape, old // new)
    elif old < new:
        shape = shape[:-1]
        x = b.fit(x, (*shape, new // old))
    if math.prod(shape) <= 2 * b.most_elements:
        return b.op("bitcast_convert", [x], shape=shape, element=element)


@step(1)
def make_complex(b):
    x = b.small(b.pick(["f32", "f64"]))
    parts = [x, b.small(b.get(x.shape, x.element))]
    return b.op("complex", parts, element=f"complex<{x.element}>")


def index_expression(b, shape):
    """Integers that follow from the position and the loop counters, as the compiler can tell."""
    index = b.iota(shape, b.randrange(len(shape)))
    for _ in range(b.choice([0, 0, 1, 1, 2, 3])):
        name = b.choice(
            ["add", "subtract", "multiply", "divide", "remainder", "maximum", "minimum"]
        )
        if name in ("add", "subtract") and b.chance(0.3):
            other = b.iota(shape, b.randrange(len(shape)))
        elif b.counters and b.chance(0.4):
            other = b.broadcast(b.convert(b.choice(b.counters), "i32"), shape, [])
        else:
            other = b.constant(b.choice([-3, -1, 1, 2, 3, 8, 2**30, *shape]), shape, "i32")
        index = b.op(name, [index, other] if b.chance(0.85) else [other, index])
    return index


@step(2)
def position(b):
    return index_expression(b, b.pick(rank=1).shape)


def mask(b, shape):
    if shape and b.chance(0.6):
        x = index_expression(b, shape)
        y = index_expression(b, shape) if b.chance(0.7) else b.like(b.randint(0, max(shape)), x)
    else:
        x = b.get(shape, b.any_element(REALS))
        y = partner(b, x)
    result = b.compare(b.choice(DIRECTIONS), x, y)
    return b.op(b.choice(["and", "or"]), [result, mask(b, shape)]) if b.chance(0.2) else result


@step(7)
def select(b):
    x = b.pick()
    y = b.like(0, x) if b.chance(0.5) else partner(b, x)
    return b.select(mask(b, x.shape if b.chance(0.9) else ()), *b.shuffled([x, y]))


def band(b, x, direction, offset=0):
    """x, with zeros where `row + offset` does not compare with the column as `direction` says."""
    rows, columns = (b.iota(x.shape, dimension) for dimension in (x.rank - 2, x.rank - 1))
    rows = b.op("add", [rows, b.like(offset, rows)])
    return b.select(b.compare(direction, rows, columns), x, b.like(0, x))


@step(3)
def triangle(b):
    x = b.pick(rank=2)
    for _ in range(b.randint(1, 2)):
        x = band(b, x, b.choice(["GE", "LE", "EQ", "GT"]), b.choice([0, 0, -1, 1, 2, -SMALL, 20]))
    return x


@step(1)
def map_region(b):
    x = b.pick(INTEGERS)
    with b.scalar_region([x.element] * 2) as body:
        first = b.op(b.choice(["add", "xor", "maximum"]), body.arguments)
        body.results = [b.op("multiply", [first, body.arguments[0]])]
    dimensions = array("dimensions", range(x.rank))
    return b.op("map", [x, partner(b, x)], dimensions, regions=[body])
