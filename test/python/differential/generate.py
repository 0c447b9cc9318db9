"""From a seed to a program."""

from . import control, identities, roundings, solves  # noqa: F401 (these import the other steps)
from .builder import STEPS, Builder
from .program import Program, walk
from .shrink import without_dead_code

# These mostly make operands for other ops, so they do not count towards the length.
ADAPTERS = {"constant", "iota", "convert", "broadcast_in_dim"}


def generate(seed, steps=None):
    b = Builder(seed)
    b.steps = steps or b.steps
    # A short program is the cheaper to run, and its later ops hide the fewer faults.
    wanted = int(b.triangular(5, 51, 5))
    for attempt in range(100):
        if attempt == 50:  # The chosen steps may all be declining.
            b.steps = STEPS
        if sum(op.name not in ADAPTERS for op in walk(b.main)) >= wanted:
            break
        b.grow(1)
    used = {
        value
        for op in walk(b.main)
        for value in op.operands + [result for region in op.regions for result in region.results]
    }
    unused = [value for value in b.pool if value not in used]
    also = b.some(b.pool, b.choice([0, 0.06, 0.06, 0.3]))
    b.main.results = unused[-1:] + b.some(unused[:-1], 0.85) + also + b.observed or [b.pick()]
    return without_dead_code(Program(seed, b.main, b.portable))
