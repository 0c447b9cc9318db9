"""Steps on values that are rounded: fractions, sums that cancel, and masks far below the rest.

Two right programs may round such a value differently. So what is observed is an identity that holds
however it is rounded, or an error measured against the terms that went in.
"""

import ml_dtypes
import numpy as np

from .builder import array, step
from .masks import any_mask, diagonal_of, matrix_sizes
from .products import matrix_product
from .program import DTYPES, WILD
from .reductions import combiner, identity, spread

# Each is finite for every finite operand.
BOUNDED = ["tanh", "sine", "logistic", "cbrt", "chlo.atan", "chlo.asinh", "chlo.erf"]


def fractions(b, shape, element):
    data = np.random.default_rng(b.getrandbits(32)).normal(size=shape) * b.choice([1, 1, 30])
    return b.argument(b.value(shape, element), data.astype(DTYPES[element]))


def any_factor(b, x):
    """At most 1, so that the lowest float stays finite."""
    if b.chance(0.5):
        return b.like(b.choice([0.7, -0.3, 0.9]), x)
    scalar = b.argument(b.value((), x.element), np.array(b.uniform(0.1, 1), DTYPES[x.element]))
    return b.broadcast(scalar, x.shape, [])


def fold(b, x, name, dimensions):
    shape = [size for d, size in enumerate(x.shape) if d not in dimensions]
    operands, body = [x, identity(b, name, x.element)], combiner(b, x.element, name)[1]
    attribute = array("dimensions", dimensions)
    return b.op("reduce", operands, attribute, regions=[body], shape=shape, bound=WILD)


def rounded(b):
    """A matrix that a few cheap, inexact ops give, so that fusion is tempted to copy them."""
    element, shape = b.choice(["f32", "f32", "f64"]), tuple(matrix_sizes(b))
    if b.chance(0.25):
        sides = [fractions(b, (size, 12), element) for size in shape]
        x = matrix_product(b, *sides, transpose_y=True)
    else:
        shape = b.choice([shape, shape, (2, 2), (3, shape[1])])
        x = fractions(b, shape, element)
    if b.chance(0.4):
        floor = b.choice([-1e9, float(ml_dtypes.finfo(DTYPES[element]).min)])
        x = b.select(any_mask(b, shape), x, b.like(floor, x))
    for _ in range(b.choice([1, 1, 2])):
        x = b.op("multiply", b.shuffled([x, any_factor(b, x)]), bound=WILD)
        if b.chance(0.4):
            x = b.op(b.choice(["add", "subtract"]), b.shuffled([x, fractions(b, shape, element)]))
        elif b.chance(0.2):
            x = b.op(b.choice(BOUNDED), [x])
    return x


@step(10)
def same_bits(b):
    """Every reader of a value sees the same bits. XLA does not promise that."""
    if b.depth or b.portable:
        return
    z, over = rounded(b), [b.randrange(2)]
    largest = spread(b, fold(b, z, "maximum", over), z, over)
    gap = b.op("abs", [b.op("subtract", b.shuffled([z, largest]))])
    b.observe(fold(b, gap, "minimum", over))
    if b.chance(0.3):
        corner = b.reshape(b.slice(z, [0, 0], [1, 1]), ())
        offsets = b.op("subtract", [z, b.broadcast(corner, z.shape, [])])
        b.observe(fold(b, b.op("abs", [offsets]), "minimum", [0, 1]))
    if b.chance(0.3):
        (stored,) = b.add_op("optimization_barrier", [z], [b.value(z.shape, z.element)])
        choices, diagonal = b.getstate(), diagonal_of(b, z)
        b.setstate(choices)  # For the same diagonal again.
        b.observe(b.compare("EQ", diagonal, diagonal_of(b, stored)))


@step(4)
def cancellation(b):
    """Sums of either sign, right to a few roundings of the magnitudes of their terms."""
    if b.depth:
        return
    element, shape = b.choice(["f32", "f64"]), b.any_shape(2)
    if 0 in shape:
        return
    x, y = (fractions(b, shape, element) for _ in range(2))
    terms = b.op("multiply", [x, y])
    sizes = b.op("multiply", [b.op("abs", [x]), b.op("abs", [y])])
    if b.chance(0.5):
        over = b.some(range(2)) or [1]
        total, sizes = fold(b, terms, "add", over), fold(b, sizes, "add", over)
    else:
        opposite = (-x.data * y.data * 1.001).astype(DTYPES[element])
        total = b.op("add", [terms, b.argument(b.value(shape, element), opposite)])
    b.observe(b.op("divide", [total, sizes]), roundings=32)
