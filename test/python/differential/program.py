"""A generated program: enough structure to print it, give it arguments and shrink it."""

import math
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

FLOATS = {"f32": np.float32, "f64": np.float64, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
COMPLEX = {"complex<f32>": np.complex64, "complex<f64>": np.complex128}
SIGNED = {f"i{bits}": f"int{bits}" for bits in (32, 64, 8, 16)}
UNSIGNED = {f"ui{bits}": f"uint{bits}" for bits in (32, 64, 8, 16)}
INTEGERS = SIGNED | UNSIGNED
INEXACT = FLOATS | COMPLEX
DTYPES = {name: np.dtype(kind) for name, kind in (INEXACT | INTEGERS | {"i1": bool}).items()}

SMALL = 4
WILD = math.inf


def tensor_type(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass(eq=False)
class Value:
    """Unless `bound` is WILD, each finite element is a whole number of at most that magnitude.

    Sums and products of such numbers are exact in any order, so results can be compared exactly.
    """

    number: int
    shape: tuple
    element: str
    bound: float
    # Whether a step gave this value. Those within a step may be inexact, or must meet a condition.
    settled: bool = False
    # An argument's elements, if they are not to be random.
    data: np.ndarray | None = None
    # How far a result may be off, in roundings of its magnitude or of 1.
    roundings: int = 0

    def __str__(self):
        return f"%v{self.number}"

    @property
    def type(self):
        return tensor_type(self.shape, self.element)

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return math.prod(self.shape)


@dataclass(eq=False)
class Block:
    arguments: list = field(default_factory=list)
    ops: list = field(default_factory=list)
    results: list = field(default_factory=list)


@dataclass(eq=False)
class Op:
    name: str
    operands: list
    results: list
    attributes: str = ""
    regions: list = field(default_factory=list)
    # The shrinker leaves alone the ops that make a program end, or make its result unique.
    essential: bool = False


@dataclass
class Program:
    seed: int
    body: Block
    # Whether the specification fixes the results, and XLA is not known to miss them.
    portable: bool
    # Whether it is respelt with `?` sizes whatever its seed.
    is_open: bool = False

    def text(self):
        functions = [print_function("@main", self.body.arguments, self.body)]
        for op in walk(self.body):
            if op.name == "func.call":
                name, (body,) = f"private {callee(op)}", op.regions
                functions.append(print_function(name, captured(body), body))
        return "".join(functions)

    def arguments(self):
        # XLA flushes subnormals to zero.
        return [
            make_array(np.random.default_rng([self.seed, value.number]), value, not self.portable)
            for value in self.body.arguments
        ]


def walk(block):
    for op in block.ops:
        yield op
        for region in op.regions:
            yield from walk(region)


def declare(values):
    return ", ".join(f"{value}: {value.type}" for value in values)


def captured(block):
    """The values from outside that a block uses."""
    blocks = [block, *(region for op in walk(block) for region in op.regions)]
    inside = {value for each in blocks for value in each.arguments}
    inside.update(value for op in walk(block) for value in op.results)
    used = [value for op in walk(block) for value in op.operands]
    used += [value for each in blocks for value in each.results]
    return [value for value in dict.fromkeys(used) if value not in inside]


def callee(call):
    return f"@f{call.results[0].number}"


def print_function(name, arguments, body):
    types = ", ".join(value.type for value in body.results)
    header = f"func.func {name}({declare(arguments)}) -> ({types}) {{"
    return "\n".join([header, *print_block(body, "func.return"), "}\n"])


def print_block(block, terminator):
    for op in [*block.ops, Op(terminator, block.results, [])]:
        if op.name == "func.call":  # Its region is printed as a function.
            op = Op(op.name, captured(op.regions[0]), op.results, f"callee = {callee(op)}")
        name = op.name if "." in op.name else f"stablehlo.{op.name}"
        line = f"{', '.join(map(str, op.results))} = " if op.results else ""
        line += f'"{name}"({", ".join(map(str, op.operands))})'
        ending = "topt.yield" if name.startswith("topt.") else "return"
        for index, region in enumerate(op.regions):
            yield f"  {line}{', {' if index else ' ({'}"
            if region.arguments:
                yield f"  ^bb0({declare(region.arguments)}):"
            yield from (f"  {inner}" for inner in print_block(region, ending))
            line = "}"
        line += ")" if op.regions else ""
        line += f" {{{op.attributes}}}" if op.attributes else ""
        operands, results = (", ".join(v.type for v in vs) for vs in (op.operands, op.results))
        yield f"  {line} : ({operands}) -> ({results})"


def make_array(random, value, extreme):
    """Data for `value`, within its bound. Subnormals and huge floats appear only if `extreme`."""
    if value.data is not None:
        return value.data
    dtype, size = DTYPES[value.element], value.size
    if value.element == "i1":
        return (random.random(size) < random.choice([0.5, 0.5, 0.03, 0.97])).reshape(value.shape)
    if value.element in COMPLEX:
        limit = min(value.bound, SMALL)
        real, imaginary = random.integers(-limit, limit + 1, (2, size))
        return np.asarray(real + 1j * imaginary, dtype).reshape(value.shape)

    if value.element in INTEGERS:
        limits = np.iinfo(dtype)
        reach = random.choice([3, 12, 100, 100, limits.max // 2])
        data = random.integers(-int(reach) // 4, reach, size).astype(dtype)
        specials = [limits.min, limits.min + 1, limits.max, limits.max // 2 + 1, limits.bits]
    else:
        specials = [np.nan, np.inf, -np.inf, -0.0]
        if value.bound == WILD:
            data = (random.normal(size=size) * random.choice([1, 30])).astype(dtype)
            limits = ml_dtypes.finfo(dtype)
            specials += [0.0, 0.5, -1.5]
            if extreme:
                specials += [limits.max, limits.min, limits.tiny, -limits.smallest_subnormal]
        else:
            limit = min(value.bound, SMALL)
            data = random.integers(-limit, limit + 1, size).astype(dtype)
            data = -data if random.random() < 0.5 else data  # Its zeros are then -0.
    # Too many NaNs would hide every fault behind a sum.
    count = random.choice([0, 0, 0, 1, 3, size // 8]) if size > 3 else random.random() < 0.15
    if size and count:
        data[random.integers(size, size=int(count))] = random.choice(
            np.array(specials, dtype), int(count)
        )
    return data.reshape(value.shape)
