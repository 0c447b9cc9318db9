"""Samples of each float type, errors in ULP, and programs of one elementwise op."""

import ml_dtypes
import numpy as np

import harness

BF16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = [np.dtype(np.float16), BF16, np.dtype(np.float32), np.dtype(np.float64)]


def type_name(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return f"complex<f{dtype.itemsize * 4}>"
    if dtype.kind == "b":
        return "i1"
    return {"V": "bf", "f": "f", "i": "i", "u": "ui"}[dtype.kind] + str(dtype.itemsize * 8)


def apply(op, *arguments, result=None, suffix="", optimize=True):
    """Runs `topt.{op} %0, %1 {suffix}` on vectors. `result` is its element type, if that differs."""
    types = [f"tensor<{a.size}x{type_name(a.dtype)}>" for a in arguments]
    returned = f"tensor<{arguments[0].size}x{type_name(result or arguments[-1].dtype)}>"
    names = [f"%{i}" for i in range(len(arguments))]
    text = f"""
    func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {returned} {{
      %y = topt.{op} {", ".join(names)} {suffix} : ({", ".join(types)}) -> {returned}
      return %y : {returned}
    }}"""
    return harness.run(text, *arguments, optimize=optimize)[0]


def cast(values, dtype):
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype)


def to_long(values):
    if values.dtype.kind == "c":
        return cast(values, np.clongdouble)
    return cast(cast(values, np.float64) if values.dtype == BF16 else values, np.longdouble)


def pairs(values):
    """Each value beside each other."""
    return np.repeat(values, values.size), np.tile(values, values.size)


def special_values(dtype):
    info = ml_dtypes.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1.5, 2, 2.5, 3, info.max, np.inf]
    sizes = np.array(sizes, dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


def sample(dtype, count, seed=0):
    """Every value of a 16-bit type; else `count` from all exponents, and from the usual ones."""
    dtype = np.dtype(dtype)
    if dtype.itemsize == 2:
        return np.arange(2**16, dtype=np.uint16).view(dtype)
    rng = np.random.default_rng(seed)
    part = count // 8
    signs = rng.choice([-1.0, 1.0], part)
    overflow = np.log(np.finfo(dtype).max)
    ranges = [
        rng.uniform(-1, 1, part),
        rng.uniform(-6, 6, part),
        rng.uniform(-1.1 * overflow - 16, 1.01 * overflow, part),
        signs * 2 ** rng.uniform(-30, 50, part),
        signs * (1 + rng.uniform(-1, 1, part) * 2 ** rng.uniform(-54, 0, part)),
        signs * np.rint(2 ** rng.uniform(0, 48, part)) * (np.pi / 2),
    ]
    any_bits = np.frombuffer(rng.bytes(2 * part * dtype.itemsize), dtype)
    return np.concatenate([special_values(dtype), any_bits, *(cast(r, dtype) for r in ranges)])


def ulp_errors(got, exact, floor=0):
    """In units of the last place of `exact`, or of `floor` where that is larger.

    `exact` is more precise than `got`. A complex error is relative to the larger part. A wrong
    NaN, or an infinity where the result does not overflow, is an infinite error.
    """
    info = ml_dtypes.finfo(got.dtype)
    # An infinity counts as the value that would follow the largest.
    end = np.ldexp(np.longdouble(1), info.maxexp)
    got, exact = to_long(got), to_long(exact)
    size = np.fmax(np.fmax(abs(exact.real), abs(exact.imag)), np.fmax(floor, float(info.tiny)))
    errors = []
    with np.errstate(all="ignore"):
        for a, b in (got.real, exact.real), (got.imag, exact.imag):
            scale = np.where((abs(b) >= end) | np.isinf(size), float(info.max), size)
            ulp = np.ldexp(np.longdouble(float(info.eps)), np.frexp(scale)[1] - 1)
            distance = abs(np.clip(a, -end, end) - np.clip(b, -end, end))
            errors.append(np.where(np.isnan(a) & np.isnan(b), 0, distance / ulp))
    return cast(np.nan_to_num(np.maximum(*errors), nan=np.inf, posinf=np.inf), np.float64)


def assert_same(got, want, *arguments):
    """Equal in value and in the sign of a zero. Any NaN will do for a NaN."""
    assert got.dtype == want.dtype
    if want.dtype.kind == "c":
        assert_same(got.real, want.real, *arguments)
        assert_same(got.imag, want.imag, *arguments)
        return
    wrong = got != want
    if want.dtype.kind not in "biu":
        a, b = cast(got, np.float64), cast(want, np.float64)
        wrong = ((a != b) | (np.signbit(a) != np.signbit(b))) & ~(np.isnan(a) & np.isnan(b))
    cases = [([x[i] for x in arguments], got[i], want[i]) for i in np.flatnonzero(wrong)[:6]]
    assert not cases, f"{wrong.sum()} wrong; (arguments, got, want): {cases}"
