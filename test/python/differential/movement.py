"""Steps that move elements about."""

import math

from .builder import array, step
from .elementwise import index_expression
from .program import INTEGERS, SIGNED
from .reductions import combiner


def divisors(number):
    return [d for d in range(1, min(number, 130) + 1) if number % d == 0] or [1]


@step(7)
def reshape(b):
    x = b.pick()
    shape = list(x.shape)
    for _ in range(b.randint(1, 3)):
        at = b.randrange(len(shape) + 1)
        if at + 1 < len(shape) and b.chance(0.55):
            shape[at : at + 2] = [shape[at] * shape[at + 1]]
        elif at < len(shape) < 5:
            factor = b.choice(divisors(shape[at]))
            shape[at : at + 1] = b.shuffled([factor, shape[at] // factor])
        elif len(shape) < 5:
            shape.insert(b.randint(0, at), 1)
    return b.reshape(x, b.shuffled(shape) if b.chance(0.2) else shape)


@step(6)
def transpose(b):
    x = b.pick(rank=2)
    return b.transpose(x, b.shuffled(range(x.rank)))


@step(2)
def reverse(b):
    x = b.pick(rank=1)
    return b.op("reverse", [x], array("dimensions", b.some(range(x.rank), 0.6)))


@step(4)
def broadcast(b):
    x = b.pick()
    shape = list(x.shape)
    added = b.any_size(b.most_elements // max(x.size, 1))
    if 1 in shape and b.chance(0.5):
        shape[shape.index(1)] = added
    elif x.rank < 5:
        shape.append(added)
    order = b.shuffled(range(len(shape)))
    return b.broadcast(x, [shape[d] for d in order], [order.index(d) for d in range(x.rank)])


def part_of(b, size):
    return (
        b.choice([size, size, max(size - 1, 0), min(size, 1), (size + 1) // 2, b.any_size(size)])
        if size
        else 0
    )


@step(6)
def take_slice(b):
    x = b.pick(rank=1)
    starts = [b.choice([0, 0, min(1, size // 2), b.randint(0, size // 2)]) for size in x.shape]
    strides = [b.choice([1, 1, 1, 1, 2, 2, 3, 5]) for _ in x.shape]
    rest = zip(x.shape, starts, strides, strict=True)
    sizes = [part_of(b, -((start - size) // stride)) for size, start, stride in rest]
    return b.slice(x, starts, sizes, strides)


@step(4)
def pad(b):
    x = b.pick(rank=1)
    low, high = (
        [b.choice([0, 0, 1, 2, 9, -min(1, n // 2), -(n // 3)]) for n in x.shape] for _ in range(2)
    )
    interior = [b.choice([0, 0, 0, 0, 1, 2]) for _ in x.shape]
    sides = zip(x.shape, low, high, interior, strict=True)
    if math.prod(n * (gap + 1) + lo + hi for n, lo, hi, gap in sides) <= 3 * b.most_elements:
        filler = b.constant(0, (), x.element) if b.chance(0.5) else b.get((), x.element)
        return b.pad(x, filler, low, high, interior)


def replaced(shape, dimension, size):
    return (*shape[:dimension], size, *shape[dimension + 1 :])


def join(b, parts, dimension):
    shape = replaced(parts[0].shape, dimension, sum(part.shape[dimension] for part in parts))
    return b.op("concatenate", parts, f"dimension = {dimension} : i64", shape=shape)


@step(4)
def concatenate(b):
    x = b.pick(rank=1)
    dimension = b.randrange(x.rank)
    size = x.shape[dimension]
    if x.size <= b.most_elements:
        sizes = [part_of(b, size) for _ in range(b.choice([1, 1, 2, 4]))]
        others = [b.get(replaced(x.shape, dimension, n), x.element) for n in sizes]
        return join(b, b.shuffled([x, *others]), dimension)


@step(3)
def roll(b):
    """Keeps the shape, so that a kernel may be tempted to overwrite what it has yet to read."""
    x = b.pick(rank=1)
    dimension = b.randrange(x.rank)
    size = x.shape[dimension]
    cut = b.choice([min(1, size), max(size - 1, 0), size // 2])
    parts = [
        b.slice(x, replaced([0] * x.rank, dimension, start), replaced(x.shape, dimension, length))
        for start, length in [(cut, size - cut), (0, cut)]
    ]
    return join(b, parts if b.chance(0.8) else parts[::-1], dimension)


def index_element(b):
    # XLA can read an unsigned index as signed.
    return b.choice(["i32", b.choice(list(SIGNED if b.portable else INTEGERS))])


def start_indices(b, x):
    element, constants = index_element(b), b.choice([0.3, 0.5, 1])

    def start(size):
        if b.counters and b.chance(0.6):
            return b.convert(b.choice(b.counters), element)
        if b.chance(constants):
            return b.constant(b.choice([0, 0, 1, -1, -1, size // 2, size]), (), element)
        return b.get((), element)

    return [start(size) for size in x.shape]


@step(4)
def dynamic_slice(b):
    x = b.pick(rank=1)
    sizes = [part_of(b, size) for size in x.shape]
    operands = [x, *start_indices(b, x)]
    return b.op("dynamic_slice", operands, array("slice_sizes", sizes), shape=sizes)


@step(5)
def dynamic_update_slice(b):
    x = b.pick(rank=1)
    sizes = tuple(part_of(b, size) for size in x.shape)
    if b.chance(0.3):
        operands = [x, *start_indices(b, x)]
        update = b.op("dynamic_slice", operands, array("slice_sizes", sizes), shape=sizes)
    else:
        update = b.get(sizes, x.element)
    return b.op("dynamic_update_slice", [x, update, *start_indices(b, x)])


class Windows:
    """The indices and dimension numbers that gather and scatter have in common."""

    def __init__(self, b, x):
        order = b.shuffled(range(x.rank))
        self.batching = order[:1] if x.rank > 1 and b.chance(0.25) else []
        others = order[len(self.batching) :]
        self.indexed = others[: b.choice([1, 1, 2, 3])]
        self.sizes = [
            min(size, 1)
            if d in self.batching or (d in self.indexed and b.chance(0.7))
            else part_of(b, size)
            for d, size in enumerate(x.shape)
        ]
        self.collapsed = b.some([d for d in sorted(others) if self.sizes[d] == 1], 0.8)
        window = [n for d, n in enumerate(self.sizes) if d not in self.collapsed + self.batching]

        batch = [x.shape[d] for d in self.batching]
        room = b.most_elements // max(math.prod(window + batch), 1)
        batch += b.any_shape(b.choice([0, 1, 1, 1, 2]), room)
        self.count = math.prod(batch)
        self.indices_batching = [0] * len(self.batching)
        self.vector = b.choice([len(batch), b.randint(len(self.batching), len(batch))])
        shape = list(batch)
        if self.vector < len(batch) or len(self.indexed) > 1 or b.chance(0.7):
            shape.insert(self.vector, len(self.indexed))
        if shape and b.chance(0.4):
            self.indices = index_expression(b, shape)
        else:
            self.indices = b.get(shape, index_element(b))

        rank = len(batch) + len(window)
        self.window = sorted(b.sample(range(rank), len(window)))
        self.shape = [(window if d in self.window else batch).pop(0) for d in range(rank)]

    def numbers(self, *names):
        lists = self.window, self.collapsed, self.batching, self.indices_batching, self.indexed
        fields = [f"{name} = {dims}" for name, dims in zip(names, lists, strict=True) if dims]
        return ", ".join([*fields, f"index_vector_dim = {self.vector}"])


@step(4)
def gather(b):
    x = b.pick(rank=1)
    if not x.size or x.rank > 4:
        return None
    windows = Windows(b, x)
    numbers = windows.numbers(
        "offset_dims",
        "collapsed_slice_dims",
        "operand_batching_dims",
        "start_indices_batching_dims",
        "start_index_map",
    )
    attributes = (
        f"dimension_numbers = #stablehlo.gather<{numbers}>",
        array("slice_sizes", windows.sizes),
    )
    return b.op("gather", [x, windows.indices], *attributes, shape=windows.shape)


@step(3)
def scatter(b):
    x = b.pick(rank=1)
    if not x.size or x.rank > 4:
        return None
    windows = Windows(b, x)
    x = b.summable(x, windows.count + 1)
    updates = b.summable(b.get(windows.shape, x.element), windows.count + 1)
    name, body = combiner(b, x.element)
    if windows.count == 1 and b.chance(0.7):
        body.ops, body.results = [], body.arguments[1:]
    numbers = windows.numbers(
        "update_window_dims",
        "inserted_window_dims",
        "input_batching_dims",
        "scatter_indices_batching_dims",
        "scatter_dims_to_operand_dims",
    )
    attribute = f"scatter_dimension_numbers = #stablehlo.scatter<{numbers}>"
    bound = x.bound + updates.bound * (windows.count if name == "add" else 1)
    return b.op("scatter", [x, windows.indices, updates], attribute, regions=[body], bound=bound)


@step(1)
def barrier(b):
    return b.op("optimization_barrier", [b.pick()])


@step(8)
def moves(b):
    """A few in a row, as the rules that join two of them look for."""
    kinds = [take_slice, take_slice, dynamic_slice, dynamic_update_slice, pad, concatenate]
    kinds += [broadcast, reshape, transpose, reverse]
    for move in b.choices(b.sample(kinds, 3), k=b.randint(2, 4)):
        b.take(move)
