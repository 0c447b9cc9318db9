"""Steps that compute each element from those at the same place."""

import math

from .builder import array, exact_limit, step
from .program import COMPLEX, DTYPES, FLOATS, INEXACT, INTEGERS, SIGNED, WILD

REALS = [*FLOATS, *INTEGERS]
NUMBERS = [*INEXACT, *INTEGERS]
BITS = [*INTEGERS, "i1"]
DIRECTIONS = ["EQ", "NE", "LT", "LE", "GT", "GE"]
FUNCTIONS = """exponential exponential_minus_one log log_plus_one logistic tanh sine cosine tan rsqrt
    cbrt chlo.erf chlo.erfc chlo.sinh chlo.cosh chlo.asinh chlo.atan chlo.asin chlo.acos
    chlo.acosh chlo.atanh chlo.erf_inv chlo.lgamma chlo.digamma chlo.bessel_i1e""".split()
COMPLEX_FUNCTIONS = """exponential exponential_minus_one log log_plus_one tanh sine cosine sqrt rsqrt
    sign abs chlo.sinh chlo.asin chlo.atanh""".split()
SHIFTS = ["shift_left", "shift_right_logical", "shift_right_arithmetic"]


def unary_names(element):
    """The exact ops that keep this type."""
    names = ["not"] * (element in BITS) + ["negate"] * (element != "i1")
    names += ["popcnt", "count_leading_zeros"] * (element in INTEGERS)
    names += ["abs", "sign"] * (element in FLOATS or element in SIGNED)
    return names + ["floor", "ceil", "round_nearest_afz", "round_nearest_even"] * (
        element in FLOATS
    )


def binary_names(element):
    """The ops that keep this real type, and round at most once."""
    names = ["add", "add", "multiply", "maximum", "minimum"]
    names += ["subtract", "divide", "remainder"] * (element != "i1")
    names += ["and", "or", "xor"] * (element in BITS)
    names += [*SHIFTS, "power", "chlo.mulhi"] * (element in INTEGERS)
    return names + ["chlo.next_after"] * (element in FLOATS)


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
    names = ["and", "or", "xor"] + SHIFTS * (x.element != "i1")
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
    # XLA folds that of a negative constant wrongly.
    names = [n for n in unary_names(x.element) if not (b.portable and n == "count_leading_zeros")]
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
    if b.chance(0.15):
        name, y = b.choice(["atan2", "chlo.zeta", "chlo.polygamma"]), b.small(partner(b, x))
        if name != "atan2":
            x, y = b.clamp(2, x, 4), b.clamp(1, y, 4)
        return hide_last_bits(b, b.op(name, [x, y], bound=WILD))
    return hide_last_bits(b, b.op(b.choice(FUNCTIONS), [x], bound=WILD))


@step(1)
def base_two(b):
    if b.portable:  # JAX 0.10 has none of these ops.
        return None
    x = b.small(b.pick(FLOATS))
    y = b.op(b.choice(["exp2", "log2"]), [x], bound=WILD)
    return hide_last_bits(b, b.op("fma", [y, b.small(partner(b, x)), x], bound=WILD))


@step(1)
def complex_function(b):
    if b.portable or b.depth:  # XLA has its own values on the branch cuts.
        return
    x = b.small(b.pick(COMPLEX))
    if b.chance(0.2):
        y = b.op("divide", [x, b.small(partner(b, x))], bound=WILD)
    else:
        name = b.choice(COMPLEX_FUNCTIONS)
        y = b.op(name, [x], element=x.element[8:-1] if name == "abs" else None, bound=WILD)
    b.observe(y, roundings=64)


@step(1)
def random_bits(b):
    algorithm, words = b.choice([("THREE_FRY", 2), ("PHILOX", 3)])
    state = b.get((words,), "ui64")
    results = [b.value((words,), "ui64"), b.value(b.pick().shape, b.choice(["ui32", "ui64"]))]
    attribute = f"rng_algorithm = #stablehlo<rng_algorithm {algorithm}>"
    return b.add_op("rng_bit_generator", [state], results, attribute)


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
    parts = [b.finite(part) if b.portable else part for part in parts]
    return b.op("complex", parts, element=f"complex<{x.element}>")


def index_expression(b, shape):
    """Integers that follow from the position and the loop counters, as the compiler can tell."""
    # A narrow one can wrap around.
    element = b.choice(["i32"] * 5 + ["i64", "i8"] + ["ui8", "ui32"] * (not b.portable))
    index = b.iota(shape, b.randrange(len(shape)), element)
    for _ in range(b.choice([0, 0, 1, 1, 2, 3])):
        name = b.choice(
            ["add", "subtract", "multiply", "divide", "remainder", "maximum", "minimum"]
        )
        if name in ("add", "subtract") and b.chance(0.3):
            other = b.iota(shape, b.randrange(len(shape)), element)
        elif b.counters and b.chance(0.4):
            other = b.broadcast(b.convert(b.choice(b.counters), element), shape, [])
        else:
            other = b.constant(b.choice([-3, -1, 1, 2, 3, 8, 2**30, *shape]), shape, element)
        index = b.op(name, [index, other] if b.chance(0.85) else [other, index])
    return index


@step(2)
def position(b):
    return index_expression(b, b.pick(rank=1).shape)


def mask(b, shape):
    if shape and b.chance(0.6):
        x = index_expression(b, shape)
        y = index_expression(b, shape) if b.chance(0.7) else b.like(b.randint(0, max(shape)), x)
        y = b.convert(y, x.element)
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


@step(1)
def map_region(b):
    x = b.pick(INTEGERS)
    with b.scalar_region([x.element] * 2) as body:
        first = b.op(b.choice(["add", "xor", "maximum"]), body.arguments)
        body.results = [b.op("multiply", [first, body.arguments[0]])]
    dimensions = array("dimensions", range(x.rank))
    return b.op("map", [x, partner(b, x)], dimensions, regions=[body])
