"""Scalar ops of the arith and math dialects, in each type."""

import math

import ml_dtypes
import numpy as np

from .writing import CASES, NAMES, case, generic, whole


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


@case
def divisions_that_would_trap():
    a, b = np.int32([7, -(2**31), 7] * 9), np.int32([0, -1, 2] * 9)
    names = "divsi ceildivsi floordivsi remsi divui ceildivui remui".split()
    body = "%s0 = arith.constant dense<0> : !r\n" + "".join(
        f"%q{i} = arith.{name} %a, %b : !r\n%s{i + 1} = arith.xori %s{i}, %q{i} : !r\n"
        for i, name in enumerate(names)
    )
    body += f"%r = arith.addi %s{len(names)}, %s0 : !r"
    # They divide by 1 instead. Unsigned, the second is 2^31 over 2^32 - 1.
    return body, [a, b], np.int32([7, 1, 3] * 9)


@case
def shifts_and_casts_out_of_range():
    a, b = np.float32([np.nan, -1e30, 1e30, 5.5] * 5), np.int32([1, 40, -1, 1] * 5)
    body = """%n = arith.fptosi %a : !a to !r
      %r = arith.shrsi %n, %b : !r"""
    return body, [a, b], np.int32([0, -1, 0, 2] * 5)


@case
def power_of_integers():
    a, b = whole(40, dtype=np.int32), abs(whole(40, dtype=np.int32, seed=1))
    return "%r = math.ipowi %a, %b : !r", [a, b], a**b


@case
def functions_of_complex_numbers():
    a = np.complex64(whole(40) + 0.5 + 1j * whole(40, seed=1)) / 16
    names = "exp expm1 log log1p sin cos tan tanh rsqrt sign".split()
    scalar = "%s0 = complex.pow %x, %x : complex<f32>\n" + "".join(
        f"%f{i} = complex.{name} %x : complex<f32>\n"
        f"%s{i + 1} = complex.add %s{i}, %f{i} : complex<f32>\n"
        for i, name in enumerate(names)
    )
    scalar += f"%v = complex.neg %s{len(names)} : complex<f32>"
    z = np.complex128(a)
    want = z**z + sum(getattr(np, name)(z) for name in names[:-2]) + z**-0.5 + z / abs(z)
    body = generic("i", ["i", "i"], "%a : !a", scalar, "%empty : !r", "complex<f32>")
    return body, [a], np.complex64(-want)


@case
def bits_of_complex_numbers():
    a = whole(40).view(np.complex64)
    scalar = """%n = complex.bitcast %x : complex<f32> to i64
      %one = arith.constant 1 : i64
      %m = arith.xori %n, %one : i64
      %v = complex.bitcast %m : i64 to complex<f32>"""
    body = generic("i", ["i", "i"], "%a : !a", scalar, "%empty : !r", "complex<f32>")
    return body, [a], (a.view(np.int64) ^ 1).view(np.complex64)
