"""Random bodies of topt_kernel.lanes give the same in vectors as one lane at a time.

Code for any target runs here, since LLVM splits what this CPU lacks. Each buffer lies between
unreadable pages, and accesses reach right up to its ends.
"""

import contextlib
import ctypes
import mmap
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

SIZE = 16384
OUTPUTS = 4
TYPES = {"i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f32": "f4", "f64": "f8"}
TARGETS = ["avx2", "avx512", "neon"]


class Program:
    """Its numbers are small integers, so that no order of operations changes a result."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.type = self.pick(*TYPES, "f32", "f32")
        self.suffix = self.type[0]
        self.buffer = f"memref<{SIZE}x{self.type}>"
        self.trips = self.pick(2, 3, 7, 8, 12, 24, 33, 64, 100, 131, 256)
        self.width = self.pick(2, 3, 4, 8, 8, 16, 24, 32, 64)
        self.lines = []
        self.loops = []
        self.private = None
        self.write_body()

    def pick(self, *choices):
        return self.random.choice(choices)

    def op(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def index(self, number):
        return self.op(f"arith.constant {number} : index")

    def arith(self, name, lhs, rhs):
        rhs = self.index(rhs) if isinstance(rhs, int) else rhs
        return self.op(f"arith.{name} {lhs}, {rhs} : index")

    def constant(self, number):
        return self.op(
            f"arith.constant {float(number) if self.suffix == 'f' else number} : {self.type}"
        )

    def linear(self, stride, pace=0, offset=0):
        index = self.arith("addi", self.arith("muli", "%i", stride), offset)
        if pace:
            index = self.arith("addi", index, self.arith("muli", self.loops[-1][0], pace))
        return index

    def flush_offset(self, stride, pace, fields=1):
        """The offset that puts a linear index against one end of a buffer."""
        reaches = [stride * (self.trips - 1), pace * (self.loops[-1][1] - 1) if pace else 0]
        low, high = sum(min(r, 0) for r in reaches), sum(max(r, 0) for r in reaches)
        return self.pick(-low, SIZE - fields - high)

    def to_index(self, value):
        if self.suffix == "f":
            value = self.op(f"arith.fptosi {value} : {self.type} to i32")
        return self.op(
            f"arith.index_cast {value} : {'i32' if self.suffix == 'f' else self.type} to index"
        )

    def load(self, index, buffer="%in"):
        return self.op(f"memref.load {buffer}[{index}] : {self.buffer}")

    def load_linear(self):
        stride = self.pick(0, 1, 1, -1, 2, -2, 3, 4, 5, 40, -40)
        pace = self.pick(0, 1, 1, -1, 7) if self.loops else 0
        return self.load(self.linear(stride, pace, self.flush_offset(stride, pace)))

    def load_record(self):
        stride, fields = self.pick(6, 9, -16), self.pick(2, 4, 6, 9)
        offset = self.flush_offset(stride, 0, fields)
        total = self.constant(0)
        for field in self.random.sample(range(fields), self.pick(fields, fields - 1)):
            total = self.add(
                self.add(total, total), self.load(self.linear(stride, 0, offset + field))
            )
        return total

    def load_irregular(self):
        index = self.linear(self.pick(1, 1, -1, 2), offset=self.pick(-70, -1, 5, 99, SIZE - 90))
        kind = self.pick("clamp", "wrap", "repeat", "gather")
        if kind == "gather":
            index = self.arith("muli", self.to_index(self.load_linear()), 1000)
        if kind == "wrap":
            index = self.arith("remsi", index, self.pick(5, 64, 100))
        if kind == "repeat":
            index = self.arith("divsi", index, self.pick(3, 64, 70))
        return self.load(self.arith("minsi", self.arith("maxsi", index, 0), SIZE - 1))

    def load_padded(self):
        stride = self.pick(1, 1, -1, 2, 9, 0)
        pace = self.pick(0, 1) if self.loops else 0
        index = self.linear(stride, pace, self.pick(-40, -1, 1, 77, SIZE - 50, 1 << 40))
        if self.pick(True, False):
            inside = self.op(f"arith.cmpi ult, {index}, {self.index(SIZE)} : index")
        else:
            low = self.op(f"arith.cmpi sge, {index}, {self.index(0)} : index")
            high = self.op(f"arith.cmpi sle, {index}, {self.index(SIZE - 1)} : index")
            inside = self.op(f"arith.andi {low}, {high} : i1")
        return self.choose(inside, lambda: self.load(index), lambda: self.constant(1))

    def condition(self):
        kind = self.pick("data", "border", "border", "uniform")
        lhs = {
            "data": lambda: self.to_index(self.load_linear()),
            "border": lambda: self.linear(self.pick(1, -1, 3), offset=self.pick(-90, -2, 0, 70)),
            "uniform": lambda: self.loops[-1][0] if self.loops else "%n",
        }[kind]()
        test = self.pick("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ugt")
        return self.op(f"arith.cmpi {test}, {lhs}, {self.pick('%n', self.index(1))} : index")

    def choose(self, condition, on_true, on_false):
        result = self.op(f"scf.if {condition} -> {self.type} {{")
        for side, end in (on_true, "} else {"), (on_false, "}"):
            self.lines += [f"scf.yield {side()} : {self.type}", end]
        return result

    @contextlib.contextmanager
    def loop(self, trips, carry=""):
        end = self.index(trips)
        if self.pick(True, False, False):
            end = self.arith("addi", end, "%opaque_zero")
        index = f"%j{len(self.lines)}"
        header = f"scf.for {index} = %c0 to {end} step %c1 {carry} {{"
        self.loops.append((index, trips))
        yield self.op(header) if carry else self.lines.append(header)
        self.loops.pop()
        self.lines.append("}")

    def add(self, lhs, rhs):
        return self.op(f"arith.add{self.suffix} {lhs}, {rhs} : {self.type}")

    def sum(self, depth):
        carried = f"%s{len(self.lines)}"
        carry = f"iter_args({carried} = {self.constant(0)}) -> {self.type}"
        with self.loop(self.pick(1, 4, 9, 40), carry) as result:
            self.lines.append(f"scf.yield {self.add(carried, self.value(depth))} : {self.type}")
        return result

    def divide(self):
        divisor = self.to_index(self.load_linear())
        is_safe = self.op(f"arith.cmpi ne, {divisor}, %c0 : index")
        return self.choose(
            is_safe,
            lambda: self.from_index(self.arith("divsi", "%i", divisor)),
            lambda: self.constant(0),
        )

    def from_index(self, index):
        if self.suffix == "i":
            return self.op(f"arith.index_cast {index} : index to {self.type}")
        integer = self.op(f"arith.index_cast {index} : index to i64")
        return self.op(f"arith.sitofp {integer} : i64 to {self.type}")

    def private_index(self):
        source = self.pick(self.index(2), "%i", *(index for index, _ in self.loops))
        return self.arith("remui", source, 5)

    def value(self, depth):
        leaves = [self.load_linear] * 3
        leaves += [self.load_record, self.load_irregular, self.load_padded, self.divide]
        if self.private:
            leaves.append(
                lambda: self.op(
                    f"memref.load {self.private}[{self.private_index()}] : memref<5x{self.type}>"
                )
            )

        def operand():
            return self.value(depth - 1)

        branches = [
            lambda: self.add(operand(), operand()),
            lambda: self.choose(self.condition(), operand, operand),
            lambda: self.op(
                f"arith.select {self.condition()}, {operand()}, {operand()} : {self.type}"
            ),
            lambda: self.sum(depth - 1),
        ]
        return self.pick(*leaves, *branches * 2 * (depth > 0))()

    @contextlib.contextmanager
    def maybe_guarded(self):
        is_guarded = self.pick(True, False, False, False)
        if is_guarded:
            self.lines.append(f"scf.if {self.condition()} {{")
        yield
        if is_guarded:
            self.lines.append("}")

    def store_fields(self, output, stride, pace, fields):
        offset = self.flush_offset(stride, pace, fields)
        with self.maybe_guarded():
            updates = self.pick(True, False, False)
            for field in self.random.sample(range(fields), fields):
                index, value = (
                    self.linear(stride, pace, offset + field),
                    self.value(2 if fields == 1 else 0),
                )
                if updates:
                    value = self.add(value, self.load(index, output))
                self.lines.append(f"memref.store {value}, {output}[{index}] : {self.buffer}")

    def write_private(self):
        private = self.op(f"memref.alloca() : memref<5x{self.type}>")
        with self.loop(5):
            self.lines.append(
                f"memref.store {self.load_linear()}, {private}[{self.loops[-1][0]}] : memref<5x{self.type}>"
            )
        self.private = private
        with self.maybe_guarded():
            self.lines.append(
                f"memref.store {self.value(0)}, {private}[{self.private_index()}] : memref<5x{self.type}>"
            )

    def write_body(self):
        if self.pick(True, False, False):
            self.write_private()
        for output in range(self.pick(1, 1, 2, OUTPUTS - 1)):
            if self.pick(True, False):
                stride = self.pick(1, 1, 1, -1, 2, -2, 3, 4, 7, -9, 16)
                self.store_fields(f"%out{output}", stride, 0, self.pick(1, abs(stride)))
            else:
                pace = self.pick(1, 1, -1, 2, -3)
                with self.loop(self.pick(3, 8, 13, 16, 37, 60) // abs(pace)):
                    self.store_fields(f"%out{output}", self.pick(60, -61), pace, abs(pace))
        kinds = ("addf", "maximumf", "minimumf") if self.suffix == "f" else ("addi", "maxs", "minu")
        self.kind = self.pick(None, None, None, *kinds)
        if self.kind:
            self.lines.append(f"topt_kernel.yield {self.value(1)} : {self.type}")
        else:
            self.lines.append("topt_kernel.yield")
        self.end = self.pick("%trips", "%trips", "%opaque_trips")

    def text(self, name, width):
        names = ["%in", *(f"%out{output}" for output in range(OUTPUTS))]
        arguments = ", ".join(f"{name}: {self.buffer} {{llvm.noalias}}" for name in names)
        zero = "0.0" if self.suffix == "f" else "0"
        inits = f"inits(%zero : {self.type}) [{self.kind}]" if self.kind else ""
        body = "\n".join(self.lines)
        return f"""
        func.func @{name}({arguments}, %numbers: memref<2xindex> {{llvm.noalias}}) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %zero = arith.constant {zero} : {self.type}
          %opaque_zero = memref.load %numbers[%c0] : memref<2xindex>
          %n = memref.load %numbers[%c1] : memref<2xindex>
          %trips = arith.constant {self.trips} : index
          %opaque_trips = arith.addi %trips, %opaque_zero : index
          {"%total = " if self.kind else ""}topt_kernel.lanes %c0 to {self.end} width {width} {inits} {{
          ^bb0(%i: index):
            {body}
          }}
          memref.store {"%total" if self.kind else "%zero"}, {names[-1]}[%c0] : {self.buffer}
          return
        }}"""


def guarded(values):
    page = mmap.PAGESIZE
    size = -(-values.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, size + 2 * page), np.uint8)
    for offset in 0, page + size:
        assert (
            ctypes.CDLL(None).mprotect(ctypes.c_void_p(memory.ctypes.data + offset), page, 0) == 0
        )
    copy = memory[page : page + values.nbytes].view(values.dtype)
    copy[:] = values
    return copy


def build(text, target, library):
    opt = Path(__file__).parents[2] / "build/bin/tensor-opt"
    passes = [f"vectorize=model={target}", "lower-buffers", "bind-runtime", "convert-to-llvm"]
    for command in (
        [opt, *(f"--topt-cpu-{name}" for name in passes)],
        ["mlir-translate-22", "--mlir-to-llvmir"],
        ["clang-22", "-w", "-O1", "-march=native", "-shared", "-xir", "-", "-o", library],
    ):
        text = subprocess.run(
            command, input=text, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    return ctypes.CDLL(str(library))


def run(entry, program, seed):
    generator = np.random.default_rng(seed)
    buffers = [
        guarded(generator.integers(-3, 9, SIZE).astype(TYPES[program.type]))
        for _ in range(1 + OUTPUTS)
    ]
    numbers = np.array([0, generator.choice([2, 40, -(2**63), 2**63 - 1])], np.int64)
    pointers = np.array([array.ctypes.data for array in (*buffers, numbers)])
    workspace = guarded(np.zeros(1 << 20, np.uint8))
    entry(None, *(ctypes.c_void_p(array.ctypes.data) for array in (pointers, workspace)))
    return np.array(buffers)


@pytest.mark.skipif(
    not (shutil.which("clang-22") and shutil.which("mlir-translate-22")),
    reason="needs clang-22 and mlir-translate-22",
)
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "batch", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 20))]
)
def test_vectors_agree_with_scalars(batch, target, tmp_path):
    first = 1000 * TARGETS.index(target) + 12 * batch
    programs = {seed: Program(seed) for seed in range(first, first + 12)}
    text = "".join(
        program.text(f"scalar{seed}", 1) + program.text(f"vector{seed}", program.width)
        for seed, program in programs.items()
    )
    library = build(text, target, tmp_path / "lanes.so")
    for seed, program in programs.items():
        want = run(library[f"scalar{seed}"], program, seed)
        np.testing.assert_array_equal(
            run(library[f"vector{seed}"], program, seed), want, f"seed {seed}"
        )
