"""From a seed to a program."""

from . import control, elementwise, movement, products, reductions  # noqa: F401 (their steps)
from .builder import Builder
from .program import Program, walk
from .shrink import without_dead_code

# These mostly make operands for other ops, so they do not count towards the length.
ADAPTERS = {"constant", "iota", "convert", "broadcast_in_dim"}


def generate(seed):
    b = Builder(seed)
    wanted = b.randint(5, 50)
    for _ in range(100):
        if sum(op.name not in ADAPTERS for op in walk(b.main)) >= wanted:
            break
        b.grow(1)
    used = {
        value
        for op in walk(b.main)
        for value in op.operands + [result for region in op.regions for result in region.results]
    }
    unused = [value for value in b.pool if value not in used]
    b.main.results = unused[-1:] + b.some(unused[:-1], 0.85) + b.some(b.pool, 0.06) or [b.pick()]
    return without_dead_code(Program(seed, b.main, b.portable))
