"""Steps on the values at the edges of each type, where a fold or an identity is likeliest wrong."""

import math

import ml_dtypes
import numpy as np

from .builder import step
from .elementwise import BITS, DIRECTIONS, REALS, binary_names, unary_names
from .program import DTYPES, FLOATS, INTEGERS, WILD

WRONG_IN_XLA = {"count_leading_zeros", "power", "chlo.mulhi"}


def edges(element):
    """The first are those that rewrites look for most."""
    dtype = DTYPES[element]
    if element in FLOATS:
        limits = ml_dtypes.finfo(dtype)
        numbers = [0, -0.0, 1, -1, math.inf, -math.inf, math.nan, 2, 0.5, -0.5, -1.5, 2.5, 3, 255]
        numbers += [limits.max, limits.min, limits.tiny, -limits.smallest_subnormal, 1 + limits.eps]
        return np.array(numbers, dtype)
    if element in INTEGERS:
        limits = np.iinfo(dtype)
        numbers = [0, 1, -1, limits.min, limits.max, 2, limits.bits, limits.bits - 1, -2, 3, 7, 8]
        numbers += [limits.min + 1, limits.max - 1, limits.max // 2 + 1, -128, 255, 2**24 + 1]
        return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype)
    return np.array([False, True])


def every_edge(b, size, element):
    """As an argument, or as a constant that will be folded."""
    data = np.resize(edges(element), size)[b.shuffled(range(size))]
    if b.chance(0.25):
        return b.literal(data, data.shape, element, WILD)
    return b.argument(b.value(data.shape, element), data)


def one_edge(b, x):
    numbers = edges(x.element)
    number = numbers[int(b.expovariate(0.25)) % len(numbers)]
    return b.splat(np.array(number), x.shape, x.element, WILD)


def any_name(b, names, element):
    wrong = WRONG_IN_XLA | ({"add"} if element == "i1" else set())  # It gives xor.
    return b.choice([name for name in names if not (b.portable and name in wrong)])


def tempt(b, x, allowed, may_add):
    """One exact op on x, which a rewrite might take for x, for a constant or for a simpler op."""
    if b.chance(0.15):
        return b.convert(x, b.choice(allowed))
    if b.chance(0.15):
        return b.op(any_name(b, unary_names(x.element), x.element), [x])
    y = one_edge(b, x) if b.chance(0.75) else b.choice([x, every_edge(b, x.size, x.element)])
    if b.chance(0.15):
        holds = b.compare(b.choice(DIRECTIONS), *b.shuffled([x, y]))
        return b.select(holds, *b.shuffled([x, y])) if b.chance(0.5) else holds
    names = [name for name in binary_names(x.element) if may_add or name not in ("add", "subtract")]
    return b.op(any_name(b, names, x.element), [x, y] if b.chance(0.75) else [y, x])


@step(12)
def identities(b):
    if b.depth:
        return
    # XLA drops x + 0 and x * 0, whatever the float x is.
    allowed = BITS if b.portable else [*REALS, "i1"]
    element = b.any_element(allowed if b.portable or b.chance(0.4) else FLOATS)
    size = b.choice([19, 19, 32, 41])
    counts = element in INTEGERS and b.chance(0.3)
    source = b.iota((size,), 0, element) if counts else every_edge(b, size, element)
    for _ in range(b.randint(2, 5)):
        x, may_add = source, True
        for _ in range(b.choice([1, 1, 1, 2, 2, 3])):
            x = tempt(b, x, allowed, may_add)
            # A rounded product must not reach a sum, into which it may or may not fuse.
            last = {op.name for op in b.block.ops[-1:]}
            may_add &= x.element not in FLOATS or not last & {"multiply", "divide"}
        b.observe(x)
