"""A program of several upstream ops for each seed.

Its numbers are whole and small, so that sums are exact in any order. Only a last step may round.
"""

import dataclasses
import math

import numpy as np

from .writing import generic, type_of

SIZES = [1, 2, 3, 4, 5, 8, 13, 24, 40]
MOST_ELEMENTS = 6000


@dataclasses.dataclass
class Tensor:
    name: str
    shape: list[int]
    #: No element is larger in magnitude.
    bound: int
    #: By how many roundings two right answers may differ.
    roundings: int = 0


class RandomProgram:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.element = self.pick(["f32", "f32", "f32", "i32"])
        self.is_float = self.element == "f32"
        self.lines, self.arguments = [], []
        made = [self.argument(self.sizes(self.between(1, 4), 2000))]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(self.between(2, 7)):
            x = self.pick([made[-1], made[-1], self.pick(made)])
            y = self.pick([*steps, self.step_generic, self.step_generic])(x)
            if y and math.prod(y.shape) <= MOST_ELEMENTS:
                made.append(self.shrink(y))
        self.results = [self.finish(made[-1]), self.pick(made)]

    def text(self, name="main"):
        signature = ", ".join(f"%a{i}: {type_of(a)}" for i, a in enumerate(self.arguments))
        names = ", ".join(result.name for result in self.results)
        types = ", ".join(self.type(result.shape) for result in self.results)
        body = "\n".join(self.lines)
        return (
            f"func.func @{name}({signature}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}"
        )

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def shuffled(self, items):
        return [items[i] for i in self.rng.permutation(len(items))]

    def sizes(self, rank, room):
        shape = []
        for _ in range(rank):
            shape.append(self.pick([n for n in SIZES if n * math.prod(shape) <= max(room, 1)]))
        return self.shuffled(shape)

    def type(self, shape):
        return f"tensor<{''.join(f'{size}x' for size in shape)}{self.element}>"

    def typed(self, *tensors):
        names = ", ".join(x.name for x in tensors)
        return f"{names} : {', '.join(self.type(x.shape) for x in tensors)}"

    def number(self, value):
        return f"{value}.0" if self.is_float else str(value)

    def arith(self, name):
        if name in ("max", "min"):
            return f"arith.{name}{'imumf' if self.is_float else 'si'}"
        return f"arith.{name}{'f' if self.is_float else 'i'}"

    def emit(self, op, shape=(), bound=0):
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        return Tensor(name, list(shape), bound)

    def argument(self, shape):
        dtype = np.float32 if self.is_float else np.int32
        self.arguments.append(self.rng.integers(-4, 5, shape).astype(dtype))
        return Tensor(f"%a{len(self.arguments) - 1}", list(shape), 4)

    def scalar(self, value):
        return self.emit(f"arith.constant {self.number(value)} : {self.element}").name

    def empty(self, shape):
        return self.emit(f"tensor.empty() : {self.type(shape)}", shape)

    def init(self, shape):
        value = self.pick([0, 0, 0, 3, None, None])
        if value is None:
            return self.argument(shape)
        operands = (
            f"ins({self.scalar(value)} : {self.element}) outs({self.typed(self.empty(shape))})"
        )
        return self.emit(f"linalg.fill {operands} -> {self.type(shape)}", shape, value)

    def named(self, op, inputs, shape, bound):
        operands = f"ins({self.typed(*inputs)}) outs({self.typed(self.init(shape))})"
        return self.emit(f"linalg.{op} {operands} -> {self.type(shape)}", shape, bound + 4)

    def shrink(self, x):
        if x.bound <= 60:
            return x
        kind = self.type(x.shape)
        divisor = self.emit(f"arith.constant dense<{self.number(17)}> : {kind}").name
        op = "arith.remf" if self.is_float else "arith.remsi"
        return self.emit(f"{op} {x.name}, {divisor} : {kind}", x.shape, 16)

    def finish(self, x):
        kind = self.type(x.shape)
        if not self.is_float or not x.shape or self.between(0, 1):
            return x
        if self.between(0, 1):
            y = self.emit(f"math.{self.pick(['exp', 'tanh'])} {self.typed(x)}", x.shape)
            return dataclasses.replace(y, roundings=8)
        along = self.between(0, len(x.shape) - 1)
        operands = f"ins({self.typed(x)}) outs({self.typed(self.empty(x.shape))})"
        y = self.emit(f"linalg.softmax dimension({along}) {operands} -> {kind}", x.shape)
        # Upstream's loops round the sum at each term.
        return dataclasses.replace(y, roundings=16 + x.shape[along])

    def index(self, loops):
        """An affine expression that grows with each loop, and the size that it needs."""
        i, j, n = self.pick(list(loops)), self.pick(list(loops)), self.between(2, 3)
        return self.pick(
            [
                *[(i, loops[i])] * 5,
                ("0", 1),
                (f"{i} + {j}", loops[i] + loops[j] - 1),
                (f"{n} * {i} + {j} + 1", n * (loops[i] - 1) + loops[j] + 1),
                (f"{i} floordiv {n}", (loops[i] - 1) // n + 1),
                (f"({i} + {j}) mod {n}", n),
                (f"{loops[i] - 1} - {i}", loops[i]),
            ]
        )

    def step_generic(self, x):
        more = self.sizes(self.between(not x.shape, 2), 20000 // math.prod(x.shape))
        if len(x.shape) + len(more) > 6:
            return None
        names = self.shuffled("ijklmn"[: len(x.shape) + len(more)])
        loops = dict(zip(names, [*x.shape, *more], strict=True))
        own, others = names[: len(x.shape)], names[len(x.shape) :]
        mixed = [self.index(loops) for _ in range(self.between(0, 2))]
        mixed = self.shuffled([*mixed, *((name, loops[name]) for name in others)])
        kept = self.shuffled(names)[: self.between(0, len(names))]
        written = [(name, loops[name]) for name in kept]
        if self.between(0, 7) == 0:
            written.append(self.index(loops))
        if any(math.prod(n for _, n in each) > MOST_ELEMENTS for each in (mixed, written)):
            return None
        y, out = self.argument([n for _, n in mixed]), self.init([n for _, n in written])

        t, place = self.element, self.between(0, len(names) - 1)
        cast = "arith.sitofp %n : i64 to f32" if self.is_float else "arith.trunci %n : i64 to i32"
        less = "arith.cmpf ult" if self.is_float else "arith.cmpi slt"
        term = self.pick(
            [
                *[f"%p = {self.arith('mul')} %x, %y : {t}"] * 3,
                f"%p = {self.arith('sub')} %x, %y : {t}",
                f"%q = {less}, %x, %y : {t}\n%p = arith.select %q, %y, %x : {t}",
                f"%i = linalg.index {place} : index\n%n = arith.index_cast %i : index to i64\n"
                f"%q = {cast}\n%p = {self.arith('min')} %x, %q : {t}",
            ]
        )
        # A difference takes its terms in the order of the loops.
        combiner = self.arith(self.pick(["add", "add", "add", "max", "min", "sub"]))
        operands = self.pick(["%out, %p", "%p, %out"])
        iterators = "".join(n if n in kept else n.upper() for n in sorted(names))
        maps = [own, [index for index, _ in mixed], [index for index, _ in written]]
        op = generic(
            iterators,
            [", ".join(indices) for indices in maps],
            self.typed(x, y),
            f"{term}\n%v = {combiner} {operands} : {t}",
            self.typed(out),
            t,
        )
        terms = math.prod(size for name, size in loops.items() if name not in kept)
        return self.emit(op.partition(" = ")[2], out.shape, terms * (4 * x.bound + 4) + 4)

    def step_product(self, x):
        if not 1 <= len(x.shape) <= 3:
            return None
        *rows, depth = x.shape
        n = self.pick(SIZES)
        transposed = ", ".join(
            f"affine_map<(m, n, k) -> ({indices})>" for indices in ("m, k", "n, k", "m, n")
        )
        op, other, shape = self.pick(
            {
                1: [("dot", [depth], []), ("vecmat", [depth, n], [n])],
                2: [
                    ("matmul", [depth, n], [*rows, n]),
                    (f"matmul indexing_maps = [{transposed}]", [n, depth], [*rows, n]),
                    ("matvec", [depth], rows),
                ],
                3: [
                    ("batch_matmul", [*rows[:1], depth, n], [*rows, n]),
                    ("batch_reduce_matmul", [*rows[:1], depth, n], [*rows[1:], n]),
                    ("batch_matvec", [*rows[:1], depth], rows),
                ],
            }[len(x.shape)]
        )
        return self.named(op, [x, self.argument(other)], shape, 4 * x.bound * depth * x.shape[0])

    def step_window(self, x):
        ops = {
            3: ["conv_1d_nwc_wcf nwc wcf nwf", "conv_1d_ncw_fcw ncw fcw nfw",
                "depthwise_conv_1d_nwc_wcm nwc wcm nwcm", "pooling_nwc_max nwc w nwc"],
            4: ["conv_2d_nhwc_hwcf nhwc hwcf nhwf", "conv_2d_nchw_fchw nchw fchw nfhw",
                "conv_2d_nhwc_fhwc nhwc fhwc nhwf", "depthwise_conv_2d_nchw_chw nchw chw nchw",
                "depthwise_conv_2d_nhwc_hwc nhwc hwc nhwc", "pooling_nchw_sum nchw hw nchw"],
            5: ["conv_2d_ngchw_gfchw ngchw gfchw ngfhw", "conv_2d_ngchw_fgchw ngchw fgchw ngfhw",
                "conv_2d_nhwgc_gfhwc nhwgc gfhwc nhwgf"],
        }  # fmt: skip
        if len(x.shape) < 3 or self.between(0, 2) == 0:
            x = self.reshaped(x, self.between(3, 5))
        if len(x.shape) not in ops:
            return None
        op, image, kernel, result = self.pick(ops[len(x.shape)]).split()
        if self.between(0, 1):
            x = self.padded(x, [2 * (role in "hw") for role in image], 0)
        sizes = {"f": self.pick([1, 3, 8]), "m": 2, **dict(zip(image, x.shape, strict=True))}
        taps, places, strides, dilations = {}, {}, [], []
        for role in (role for role in image if role in "hw"):
            strides.append(self.between(1, 2))
            dilations.append(self.between(1, 2))
            taps[role] = self.between(1, min(3, (sizes[role] - 1) // dilations[-1] + 1))
            most = (sizes[role] - 1 - (taps[role] - 1) * dilations[-1]) // strides[-1] + 1
            places[role] = self.pick([most, most, most, self.between(1, most)])
        weights = self.argument([(sizes | taps)[role] for role in kernel])
        steps = f"tensor<{len(strides)}xi64>"
        op += f" {{strides = dense<{strides}> : {steps}, dilations = dense<{dilations}> : {steps}}}"
        shape = [(sizes | places)[role] for role in result]
        return self.named(op, [x, weights], shape, 36 * x.bound * sizes["c"])

    def step_elementwise(self, x):
        name, y = self.pick(["add", "sub", "mul", "max"]), self.pick([x, self.argument(x.shape)])
        bound = (x.bound + 1) * (y.bound + 1)
        if self.between(0, 1):
            return self.named(name, [x, y], x.shape, bound)
        return self.emit(f"{self.arith(name)} {x.name}, {self.typed(y)}", x.shape, bound)

    def step_reduce(self, x):
        if not x.shape:
            return None
        along = sorted(self.shuffled(range(len(x.shape)))[: self.between(1, 2)])
        shape = [size for d, size in enumerate(x.shape) if d not in along]
        op = f"linalg.reduce {{ {self.arith(self.pick(['add', 'max', 'min']))} }}"
        op += f" ins({self.typed(x)}) outs({self.typed(self.init(shape))}) dimensions = {along}"
        return self.emit(op, shape, x.bound * math.prod(x.shape) + 4)

    def step_transpose(self, x):
        order = self.shuffled(range(len(x.shape)))
        out = self.empty([x.shape[d] for d in order])
        op = f"linalg.transpose ins({self.typed(x)}) outs({self.typed(out)}) permutation = {order}"
        return self.emit(op, out.shape, x.bound) if order else None

    def step_broadcast(self, x):
        at = self.between(0, len(x.shape))
        out = self.empty([*x.shape[:at], self.pick(SIZES), *x.shape[at:]])
        op = f"linalg.broadcast ins({self.typed(x)}) outs({self.typed(out)}) dimensions = [{at}]"
        return self.emit(op, out.shape, x.bound)

    def reshaped(self, x, rank):
        count = math.prod(x.shape)
        if not x.shape:
            return x
        if len(x.shape) > 1:
            whole = [list(range(len(x.shape)))]
            op = f"tensor.collapse_shape {x.name} {whole} : {self.type(x.shape)}"
            x = self.emit(f"{op} into {self.type([count])}", [count], x.bound)
        if rank == 1:
            return x
        shape = [count]
        while len(shape) < rank:
            rest = shape.pop()
            size = self.pick([n for n in range(1, 41) if rest % n == 0])
            shape += [size, rest // size]
        op = f"tensor.expand_shape {x.name} {[list(range(rank))]} output_shape {shape}"
        return self.emit(f"{op} : {self.type(x.shape)} into {self.type(shape)}", shape, x.bound)

    def step_reshape(self, x):
        return self.reshaped(x, self.between(1, 4))

    def padded(self, x, widths, value):
        low, high = ([self.between(0, width) for width in widths] for _ in range(2))
        shape = [sum(parts) for parts in zip(low, x.shape, high, strict=True)]
        indices = ", ".join(f"%i{d}: index" for d in range(len(shape)))
        body = f"^bb0({indices}):\ntensor.yield {self.scalar(value)} : {self.element}"
        op = f"tensor.pad {x.name} low{low} high{high} {{\n{body}\n}}"
        return self.emit(f"{op} : {self.type(x.shape)} to {self.type(shape)}", shape, x.bound + 2)

    def step_pad(self, x):
        return self.padded(x, [2] * len(x.shape), self.between(-2, 2)) if x.shape else None

    def step_slice(self, x):
        offsets = [self.between(0, (size - 1) // 2) for size in x.shape]
        strides = [self.pick([1, 1, 2, 3]) for _ in x.shape]
        shape = [
            self.between(1, (size - 1 - offset) // stride + 1)
            for size, offset, stride in zip(x.shape, offsets, strides, strict=True)
        ]
        box, whole, part = f"{offsets} {shape} {strides}", self.type(x.shape), self.type(shape)
        if self.between(0, 1):
            op = f"tensor.extract_slice {x.name}{box} : {whole} to {part}"
            return self.emit(op, shape, x.bound)
        op = f"tensor.insert_slice {self.argument(shape).name} into {x.name}{box}"
        return self.emit(f"{op} : {part} into {whole}", x.shape, x.bound + 4)

    def step_concat(self, x):
        if not x.shape:
            return None
        at, size = self.between(0, len(x.shape) - 1), self.between(1, 5)
        before, after = x.shape[:at], x.shape[at + 1 :]
        parts = self.shuffled([x, self.argument([*before, size, *after])])
        shape = [*before, size + x.shape[at], *after]
        names, types = self.typed(*parts).split(" : ")
        op = f"tensor.concat dim({at}) {names} : ({types}) -> {self.type(shape)}"
        return self.emit(op, shape, x.bound + 4)

    def step_pack(self, x):
        if not 1 <= len(x.shape) <= 3:
            return None
        tiled = self.shuffled(range(len(x.shape)))[: self.between(1, 2)]
        tiles = {d: self.between(2, 4) for d in tiled}
        order = self.shuffled(range(len(x.shape)))
        shape = [*(-(-x.shape[d] // tiles.get(d, 1)) for d in order), *tiles.values()]
        layout = (
            f"outer_dims_perm = {order} inner_dims_pos = {tiled} inner_tiles = {[*tiles.values()]}"
        )
        plain, packed = self.type(x.shape), self.type(shape)
        op = f"linalg.pack {x.name} padding_value({self.scalar(1)} : {self.element}) {layout}"
        y = self.emit(
            f"{op} into {self.empty(shape).name} : {plain} -> {packed}", shape, x.bound + 1
        )
        if self.between(0, 1):
            return y
        y = self.step_elementwise(y)
        op = f"linalg.unpack {y.name} {layout} into {self.empty(x.shape).name}"
        return self.emit(f"{op} : {packed} -> {plain}", x.shape, y.bound)

    def step_lookup(self, x):
        if not x.shape:
            return None
        out = self.empty(self.shuffled(x.shape))
        lines = [f"%i{d} = linalg.index {d} : index" for d in range(len(x.shape))]
        for d, size in enumerate(x.shape):
            index = f"(i * {self.between(1, 3)} + {self.between(0, 4)}) mod {size}"
            loop = self.between(0, len(x.shape) - 1)
            lines += [f"%j{d} = affine.apply affine_map<(i) -> ({index})>(%i{loop})"]
        place = ", ".join(f"%j{d}" for d in range(len(x.shape)))
        lines += [f"%v = tensor.extract {x.name}[{place}] : {self.type(x.shape)}"]
        loops = "abcdefghijkl"[: len(x.shape)]
        op = generic(loops, [", ".join(loops)], "", "\n".join(lines), self.typed(out), self.element)
        return self.emit(op.partition(" = ")[2], out.shape, x.bound)

    def step_loop(self, x):
        begin, end, one = (
            self.emit(f"arith.constant {n} : index").name for n in (0, self.between(0, 3), 1)
        )
        kind, name = self.type(x.shape), f"%loop{len(self.lines)}"
        header = f"scf.for {name}_i = {begin} to {end} step {one} iter_args({name} = {x.name})"
        self.lines.append(f"{name}_end = {header} -> {kind} {{")
        y = self.named("sub", [self.argument(x.shape), Tensor(name, x.shape, 0)], x.shape, 0)
        self.lines.append(f"scf.yield {self.typed(y)} }}")
        return Tensor(f"{name}_end", x.shape, x.bound + 12)
