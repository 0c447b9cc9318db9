"""Steps that multiply matrices, convolve, solve and transform."""

import math

from .builder import TILE_SIZES, VECTOR_SIZES, array, exact_limit, step
from .elementwise import NUMBERS, band
from .program import COMPLEX, INEXACT, SMALL, WILD
from .reductions import padding, window_count

MOST_TERMS = 30_000_000


def factors(b, x, y, terms):
    """Something like x and y whose products have an exact sum, and the bound of that sum."""
    if x.element not in INEXACT:
        return x, y, WILD
    terms = max(terms, 1) * (1 + (x.element in COMPLEX))
    if SMALL * SMALL * terms > exact_limit(x.element) and x.element not in COMPLEX:
        x, y = b.convert(x, "f32"), b.convert(y, "f32")
    most = max(math.isqrt(exact_limit(x.element) // terms), SMALL)
    x, y = b.small(x, most), b.small(y, most)
    return x, y, x.bound * y.bound * terms


def dot(b, x, y, batching, contracting, **options):
    """`batching` and `contracting` pair dimensions of x with those of y."""
    fields, free = [], []
    for side, (name, value) in enumerate([("lhs", x), ("rhs", y)]):
        for kind, pairs in ("batching", batching), ("contracting", contracting):
            fields += [f"{name}_{kind}_dimensions = {[pair[side] for pair in pairs]}"] * bool(pairs)
        used = [pair[side] for pair in batching + contracting]
        free += [size for d, size in enumerate(value.shape) if d not in used]
    shape = [x.shape[d] for d, _ in batching] + free
    attribute = f"dot_dimension_numbers = #stablehlo.dot<{', '.join(fields)}>"
    return b.op("dot_general", [x, y], attribute, shape=shape, **options)


@step(10)
def dot_general(b):
    x = b.pick(NUMBERS, rank=1)
    order = b.shuffled(range(x.rank))
    contracted = order[: b.choice([1, 1, 1, 1, 1, 2, 0])]
    batch = b.some(order[len(contracted) :], 0.25)
    terms = math.prod(x.shape[d] for d in contracted)
    shared = math.prod(x.shape[d] for d in contracted + batch)
    room = min(
        b.most_elements // max(shared, x.size // max(terms, 1), 1), MOST_TERMS // max(x.size, 1)
    )
    free = b.any_shape(b.choice([0, 1, 1, 1, 1, 2]) if x.rank < 4 else 0, 4 * room)
    roles = b.shuffled([*contracted, *batch, *range(-len(free), 0)])
    y = b.get([x.shape[d] if d >= 0 else free[d] for d in roles], x.element)
    if y.rank >= 2 and b.chance(0.15):
        y = band(b, y, b.choice(["GE", "LE", "EQ"]), b.choice([0, 0, 1, -2]))
    x, y, bound = factors(b, x, y, terms)
    pairs = [[(d, roles.index(d)) for d in dims] for dims in (batch, contracted)]
    if b.chance(0.5):
        x, y, pairs = y, x, [[pair[::-1] for pair in dims] for dims in pairs]
    wider = {"i8": "i32", "i16": "i32", "f16": "f32", "bf16": "f32"}.get(x.element)
    return dot(b, x, y, *pairs, bound=bound, element=wider if b.chance(0.5) else None)


def structured(b, x):
    """Often x with triangles of zeros, which a product can skip."""
    for _ in range(b.choice([0, 0, 1, 1, 2])):
        x = band(b, x, b.choice(["GE", "LE", "GE", "LE", "EQ", "LT"]), b.choice([0, 0, 1, -3, 17]))
    return x


@step(6)
def matrix_chain(b):
    """Products of matrices that are large enough for every tile, among them x x^T."""
    element = b.any_element(["f32", "f64", "i32", "complex<f32>"])
    batch = b.choice([(), (), (), (2,), (3,)])
    sizes = [n for n in VECTOR_SIZES + TILE_SIZES if n * n <= 6 * b.most_elements and n < 520]
    sizes = b.choices(sizes, k=2)
    x = b.get((*batch, *b.choices(sizes, k=2)), element)
    for _ in range(b.choice([1, 1, 2])):
        if b.chance(0.25):
            flip = b.chance(0.5)
            x, _, bound = factors(b, x, x, max(x.shape))
            x = structured(b, x)
            x = matrix_product(b, x, x, flip, not flip)
        else:
            y = b.get((*batch, x.shape[-1], b.choice([*sizes, *sizes, 1, 3])), element)
            x, y, bound = factors(b, x, y, x.shape[-1])
            x = matrix_product(b, structured(b, x), structured(b, y))
        x.bound = bound if bound <= exact_limit(element) else WILD
    return structured(b, x)


@step(3)
def convolution(b):
    x = b.pick(["f32", "f64", "i32", "f16"], rank=3)
    if not x.size or x.rank > 5:
        return None
    spatial = [str(d) for d in range(x.rank - 2)]
    layouts = [b.shuffled([*letters, *spatial]) for letters in ("bf", "io", "bf")]
    if b.chance(0.5):
        layouts = [["b", *spatial, "f"], [*spatial, "i", "o"], ["b", *spatial, "f"]]
    sizes = dict(zip(layouts[0], x.shape, strict=True))
    groups = b.choice([g for g in (1, 1, 1, 2, 3, sizes["f"]) if sizes["f"] % g == 0])
    batch_groups = 2 if groups == 1 and sizes["b"] % 2 == 0 and b.chance(0.1) else 1
    kernel = {"i": sizes["f"] // groups, "o": groups * batch_groups * b.any_size(64 // groups)}
    result = {"b": sizes["b"] // batch_groups, "f": kernel["o"]}
    axes = []
    for d in spatial:
        sides = tuple(b.choices([0, 0, 1, 1, 2, -(sizes[d] > 2)], k=2))
        axes.append(
            (b.choice([1, 2, 3, 3]), b.choice([1, 1, 2]), sides, *b.choices([1, 1, 1, 2], k=2))
        )
        kernel[d], result[d] = axes[-1][0], window_count(sizes[d], *axes[-1])
    terms, points = math.prod(kernel.values()) // max(kernel["o"], 1), math.prod(result.values())
    if max(points, terms * kernel["o"]) > 4 * b.most_elements or points * terms > MOST_TERMS:
        return None
    y = b.get([kernel[d] for d in layouts[1]], x.element)
    if b.portable and x.element in INEXACT:
        y = b.finite(y)  # XLA does not multiply an infinite weight by the padding.
    x, y, bound = factors(b, x, y, terms)
    _, strides, sides, lhs_dilation, rhs_dilation = zip(*axes, strict=True)
    numbers = "[{}]x[{}]->[{}]".format(*(", ".join(layout) for layout in layouts))
    attributes = [f"dimension_numbers = #stablehlo.conv<{numbers}>", padding(sides)]
    attributes += [array("window_strides", strides), array("lhs_dilation", lhs_dilation)]
    attributes += [array("rhs_dilation", rhs_dilation), f"feature_group_count = {groups} : i64"]
    attributes += [f"batch_group_count = {batch_groups} : i64"]
    shape = [result[d] for d in layouts[2]]
    return b.op("convolution", [x, y], *attributes, shape=shape, bound=bound)


def dominant_triangle(b, batch, size, element, lower):
    """A triangular matrix of whole numbers that is far from singular."""
    x = band(b, b.finite(b.get((*batch, size, size), element)), "GT" if lower else "LT")
    diagonal = band(b, b.like(SMALL * size, x), "EQ")
    return b.op("add", [x, diagonal], bound=SMALL * size, essential=True)


def matrix_product(b, x, y, transpose_x=False, transpose_y=False):
    batch, last = [(d, d) for d in range(x.rank - 2)], x.rank - 1
    return dot(b, x, y, batch, [(last - transpose_x, last - 1 + transpose_y)], bound=WILD)


@step(1)
def triangular_solve(b):
    x = b.finite(b.pick(["f32", "f64"], rank=2))
    left, lower, transposed = (b.chance(0.5) for _ in range(3))
    size = x.shape[-2 if left else -1]
    if not x.size or size > 130 or math.prod(x.shape[:-2]) * size * size > 4 * b.most_elements:
        return None
    a = dominant_triangle(b, x.shape[:-2], size, x.element, lower)
    rhs = (
        matrix_product(b, a, x, transposed) if left else matrix_product(b, x, a, False, transposed)
    )
    attributes = f"left_side = {left}, lower = {lower}, unit_diagonal = false".lower()
    attributes += f", transpose_a = #stablehlo<transpose {'' if transposed else 'NO_'}TRANSPOSE>"
    return b.whole(b.op("triangular_solve", [a, rhs], attributes, shape=x.shape), SMALL)


@step(0.5)
def cholesky(b):
    size = b.any_size(min(math.isqrt(b.most_elements), 65))
    if not size:
        return None
    batch = b.any_shape(b.randint(0, 2), b.most_elements // size**2)
    factor = dominant_triangle(b, batch, size, b.any_element(["f32", "f64"]), lower=True)
    x = b.op("cholesky", [matrix_product(b, factor, factor, transpose_y=True)], "lower = true")
    return b.whole(band(b, x, "GE"), SMALL * size)


@step(0.5)
def fft(b):
    x = b.finite(b.pick(["f32", "f64"], rank=1))
    if not x.size:
        return None
    lengths = array("fft_length", x.shape[-b.randint(1, min(x.rank, 3)) :])
    half = (*x.shape[:-1], x.shape[-1] // 2 + 1)
    kind = "fft_type = #stablehlo<fft_type {}>"
    y = b.op("fft", [x], kind.format("RFFT"), lengths, shape=half, element=f"complex<{x.element}>")
    y = b.op("fft", [y], kind.format("IRFFT"), lengths, shape=x.shape, element=x.element)
    return b.whole(y, SMALL)
