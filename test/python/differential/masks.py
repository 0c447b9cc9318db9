"""Steps on matrices with diagonals that are known, or that nothing reads."""

import math

import numpy as np

from .builder import TILE_SIZES, VECTOR_SIZES, array, step
from .program import FLOATS, WILD

COMPARISONS = {"GE": np.greater_equal, "LE": np.less_equal, "EQ": np.equal}
COMPARISONS |= {"GT": np.greater, "LT": np.less}


def triangle_mask(b, shape, direction, offset=0):
    """Where `row + offset` compares with the column as `direction` says."""
    rank = len(shape)
    if 0 < math.prod(shape[-2:]) <= 20_000 and b.chance(0.15):
        rows, columns = np.indices(shape[-2:])
        data = COMPARISONS[direction](rows + offset, columns)
        return b.broadcast(b.literal(data, data.shape, "i1", WILD), shape, [rank - 2, rank - 1])
    rows, columns = (b.iota(shape, dimension) for dimension in (rank - 2, rank - 1))
    if b.chance(0.2):
        distance = b.op("subtract", [columns, rows])
        return b.compare(direction, b.like(offset, rows), distance)
    return b.compare(direction, b.op("add", [rows, b.like(offset, rows)]), columns)


def band(b, x, direction, offset=0):
    return b.select(triangle_mask(b, x.shape, direction, offset), x, b.like(0, x))


def any_width(b):
    """A scalar that is a constant, or is known only when the program runs."""
    width = b.choice([0, 0, 1, 1, 2, 3, 8, 17, 40, -1, 2**31 - 1])
    if b.chance(0.75):
        return b.constant(width, (), "i32")
    return b.argument(b.value((), "i32"), np.array(width, np.int32))


def any_mask(b, shape):
    if b.chance(0.2):
        rows, columns = (b.iota(shape, len(shape) - d) for d in (2, 1))
        distance = b.op("abs", [b.op("subtract", [rows, columns])])
        return b.compare(b.choice(["LE", "LT"]), distance, b.broadcast(any_width(b), shape, []))
    offset = b.choice([0, 0, 0, 1, -1, 2, -3, 17, -20])
    mask = triangle_mask(b, shape, b.choice(["GE", "LE", *COMPARISONS]), offset)
    if b.chance(0.3):
        return b.op(b.choice(["and", "and", "and", "or"]), [mask, any_mask(b, shape)])
    return b.op("not", [mask]) if b.chance(0.1) else mask


def masked(b, x):
    """x with zeros on some diagonals, in one of the ways that programs spell that."""
    if not b.portable and b.chance(0.2):
        return b.op("topt.band_part", [x, any_width(b), any_width(b)])
    mask = any_mask(b, x.shape)
    if not b.portable and x.element in FLOATS and b.chance(0.25):  # XLA makes this a select.
        return b.op("multiply", b.shuffled([x, b.convert(mask, x.element)]), bound=x.bound)
    return b.select(mask, x, b.like(0, x))


def matrix_sizes(b):
    """Two sizes that are large enough for structure, and often for several tiles."""
    sizes = [n for n in VECTOR_SIZES + TILE_SIZES if n * n <= 6 * b.most_elements and n < 520]
    return b.choices(sizes, k=2)


@step(3)
def triangle(b):
    return masked(b, b.pick(rank=2))


def diagonal_of(b, x):
    size, batch = min(x.shape[-2:]), x.shape[:-2]
    if not size:
        return x
    x = b.resize(x, (*batch, size, size))
    if not b.portable and b.chance(0.5):
        offset = b.choice([0, 0, 1, -2, 20])
        attributes = f"batch_dims = {len(batch)} : i64", f"offset = {offset} : i64"
        return b.op("topt.diag_part", [x], *attributes, shape=(*batch, max(size - abs(offset), 0)))
    # As JAX prints it.
    pair = [x.rank - 2, x.rank - 1]
    numbers = f"offset_dims = {list(range(len(batch)))}, " * bool(batch)
    numbers += f"collapsed_slice_dims = {pair}, start_index_map = {pair}, index_vector_dim = 1"
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>"
    sizes = array("slice_sizes", (*batch, 1, 1))
    return b.op("gather", [x, b.iota((size, 2), 0)], attributes, sizes, shape=(*batch, size))


@step(2)
def diagonal(b):
    return diagonal_of(b, b.pick(rank=2))


@step(2)
def diagonal_matrix(b):
    x = b.pick(rank=1)
    offset = 0 if b.portable else b.choice([0, 0, 1, -2])
    shape = (*x.shape[:-1], *[x.shape[-1] + abs(offset)] * 2)
    if math.prod(shape) > 2 * b.most_elements or x.rank > 4:
        return None
    if b.portable:
        return band(b, b.broadcast(x, shape, range(x.rank)), "EQ")
    attributes = f"batch_dims = {x.rank - 1} : i64", f"offset = {offset} : i64"
    return b.op("topt.diag", [x], *attributes, shape=shape)
