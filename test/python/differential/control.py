"""Steps that hold other steps: loops, branches and calls."""

from .builder import array, step
from .elementwise import mask
from .movement import replaced
from .program import COMPLEX, INEXACT, SMALL, WILD


def yielded(b, like, first_new):
    """A value for a region to give in the place of `like`, most often one that it computed."""
    new = b.pool[first_new:]
    same = [value for value in new if value.shape == like.shape]
    if b.chance(0.2) or not new:
        x = b.get(like.shape, like.element)
    else:
        x = b.recent(same) if same and b.chance(0.8) else b.fit(b.recent(new), like.shape)
    x = b.convert(x, like.element)
    return b.small(x, like.bound) if x.element in INEXACT else x


def placeholder(b, x):
    wild = x.element not in COMPLEX and b.chance(0.5)
    return b.value(x.shape, x.element, WILD if wild else max(x.bound, SMALL))


@step(5)
def loop(b):
    if b.depth >= 2:
        return None
    inits = [b.pick() for _ in range(b.choice([1, 1, 2, 2, 3]))]
    if b.chance(0.3):
        inits.append(b.get(inits[0].shape, inits[0].element))
    models = [placeholder(b, x) for x in inits]
    element = b.choice(["i32", "i32", "i64", "i8", "ui8", "ui32"])
    many = [8, 17, 40] * (b.most_elements <= 10_000 and not b.depth)
    trips = b.choice([0, 1, 2, 2, 3, 3, 4, 5, *many])
    stride = b.choice([1, 1, 1, 2, 3] + [-1, -2] * (element[0] == "i"))
    start = b.choice([0, 0, 0, 1, 5] + [-2] * (element[0] == "i"))
    direction = b.choice(["LT", "LT", "LE", "NE"] if stride > 0 else ["GT", "GE", "NE"])
    end = start + trips * stride
    if direction != "NE" and trips and b.chance(0.3):
        end -= 1 if stride > 0 else -1

    def carries():
        return [b.value((), element), *(b.value(x.shape, x.element, x.bound) for x in models)]

    first = len(b.block.ops)
    counter, limit = (b.constant(number, (), element) for number in (start, end))
    if stride > 0 and direction != "NE" and b.chance(0.25):
        limit = b.op("minimum", [limit, b.fresh((), element)])
    for op in b.block.ops[first:]:
        op.essential = True

    with b.region(carries()) as condition:
        going = b.compare(direction, condition.arguments[0], limit, essential=True)
        if b.chance(0.15):
            b.pool += condition.arguments
            going = b.op("and", [going, mask(b, ())], essential=True)
        condition.results = [going]
    with b.region(carries()) as body:
        index = body.arguments[0]
        body.results = [b.op("add", [index, b.like(stride, index)])]
        for op in body.ops:
            op.essential = True
        b.counters.append(index)
        first_new = len(b.pool)
        b.pool += body.arguments
        b.grow(b.randint(1, 5))
        body.results += [yielded(b, model, first_new) for model in models]
    return b.add_op("while", [counter, *inits], carries(), regions=[condition, body])


@step(15)
def update_row(b):
    """In a loop, as `lax.scan` does: reads the counter's row of one array and writes another's."""
    if not b.counters:
        return None
    x, counter = b.pick(rank=1), b.choice(b.counters)
    if not x.size:
        return None
    dimension = b.choice([0, b.randrange(x.rank)])
    sizes = replaced(x.shape, dimension, 1)

    def starts():
        at = b.op("add", [counter, b.like(b.choice([0, 0, 1, -1]), counter)])
        return replaced([b.like(0, counter)] * x.rank, dimension, at)

    source = x if b.chance(0.6) else b.get(x.shape, x.element)
    row = b.op("dynamic_slice", [source, *starts()], array("slice_sizes", sizes), shape=sizes)
    b.pool.append(row)
    first_new = len(b.pool) - 1
    b.grow(b.randint(0, 2))
    return b.op("dynamic_update_slice", [x, yielded(b, placeholder(b, row), first_new), *starts()])


@step(3)
def branch_or_call(b):
    if b.depth >= 2:
        return None
    results = [placeholder(b, b.pick()) for _ in range(b.randint(1, 2))]
    name, count = b.choice([("if", 2), ("case", b.randint(1, 3)), ("func.call", 1)])
    selectors = [mask(b, ())] if name == "if" else [b.get((), "i32")] if name == "case" else []
    regions = []
    for _ in range(count):
        with b.region() as body:
            first_new = len(b.pool)
            b.grow(b.randint(0, 3))
            body.results = [yielded(b, result, first_new) for result in results]
        regions.append(body)
    return b.add_op(name, selectors, results, regions=regions)
