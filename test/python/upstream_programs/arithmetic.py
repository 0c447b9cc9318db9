"""Scalar ops of the arith and math dialects, in each type."""

import math

import ml_dtypes
import numpy as np

from .writing import CASES, NAMES, generic, whole


def add_elementwise(name, scalar, reference, dtypes, positive=False):
    def build(dtype):
        a, b = whole(70, dtype=dtype), whole(70, dtype=dtype, seed=1)
        if positive:
            a = abs(a) + dtype(1)
        b[b == 0] = 1
        element = NAMES[np.dtype(dtype)]
        maps = ["i", "i", "i"]
        body = generic("i", maps, "%a, %b : !a, !b", scalar, "%empty : !r", element)
        wide = int if np.dtype(dtype).kind == "i" else float
        want = np.array([reference(wide(x), wide(y)) for x, y in zip(a, b, strict=True)])
        return body.replace("!e", element), [a, b], want.astype(dtype)

    for dtype in dtypes:
        CASES[f"{name}_{np.dtype(dtype).name}"] = lambda dtype=dtype: build(dtype)


FLOATS = np.float16, ml_dtypes.bfloat16, np.float32
INTEGERS = np.int8, np.int64
for name in "exp2 log2 log10 tanh cbrt".split():
    reference = lambda x, _, name=name: getattr(np, name)(x)  # noqa: E731
    add_elementwise(name, f"%v = math.{name} %x : !e", reference, FLOATS, positive=True)
for name, reference in {
    "arith.divf": lambda x, y: x / y,
    "arith.remf": math.fmod,
    "arith.maxnumf": max,
    "math.atan2": math.atan2,
}.items():
    add_elementwise(name.partition(".")[2], f"%v = {name} %x, %y : !e", reference, FLOATS)
for name, reference in {
    "ceildivsi": lambda x, y: -(-x // y),
    "floordivsi": lambda x, y: x // y,
}.items():
    add_elementwise(name, f"%v = arith.{name} %x, %y : !e", reference, INTEGERS)
add_elementwise("absi", "%v = math.absi %x : !e", lambda x, _: abs(x), INTEGERS)
add_elementwise("cttz", "%v = math.cttz %y : !e", lambda _, y: (y & -y).bit_length() - 1, INTEGERS)
add_elementwise(
    "fpowi",
    "%n = arith.fptosi %x : !e to i32\n%v = math.fpowi %y, %n : !e, i32",
    lambda x, y: y**x,
    [np.float32, np.float64],
)
add_elementwise(
    "sincos",
    "%s, %c = math.sincos %x : !e\n%v = math.clampf %y to [%s, %s] : !e",
    lambda x, _: math.sin(x),
    FLOATS,
)
add_elementwise(
    "isfinite",
    "%q = arith.divf %y, %x : !e\n%f = math.isfinite %q : !e\n%v = arith.select %f, %x, %y : !e",
    lambda x, y: x or y,
    FLOATS,
)
for bits in 4, 48, 128:
    there, back = ("trunci", "extsi") if bits < 32 else ("extsi", "trunci")
    add_elementwise(
        f"through_{bits}_bits",
        f"""%p = arith.{there} %x : !e to i{bits}
            %q = arith.{there} %y : !e to i{bits}
            %m = arith.muli %p, %q : i{bits}
            %v = arith.{back} %m : i{bits} to !e""",
        lambda x, y, half=2 ** (bits - 1): (x * y + half) % (2 * half) - half,
        [np.int32],
    )
