"""`fma` rounds once: in every type, on every target, and when it is folded."""

import ctypes
import math
import platform
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import floats
import harness
from floats import assert_same, type_name


def round_once(a, b, c, dtype):
    if not all(map(math.isfinite, (a, b, c))):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    if exact == 0:
        return a * b + c
    info, size = ml_dtypes.finfo(dtype), abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    ulp = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(size / ulp) * ulp
    return (math.inf if rounded >= 2**info.maxexp else float(rounded)) * (1 if exact > 0 else -1)


def make_cases(dtype):
    """The three operands, and the result."""
    rng, info = np.random.default_rng(0), ml_dtypes.finfo(dtype)
    special = floats.special_values(dtype)
    anything = [rng.choice(floats.sample(dtype, 800), 200) for _ in range(3)]
    x, y = rng.uniform(-2, 2, (2, 200)).astype(dtype)
    # These products lie halfway between two floats, so the least addend decides.
    odd = (1 + float(info.eps) * rng.choice([1, 3, 5, 7], 200)) * 1024
    least = rng.choice([-1, 1], 200) * float(info.smallest_subnormal)
    groups = [
        rng.choice(special, (3, 600)),
        anything,
        (x, y, -(x * y)),
        (odd, odd * 0 + 1.5, least),
    ]
    operands = [np.concatenate([floats.cast(g[i], dtype) for g in groups]) for i in range(3)]
    rows = zip(*(floats.cast(operand, float).tolist() for operand in operands), strict=True)
    return operands, floats.cast([round_once(*row, dtype) for row in rows], dtype)


def make_program(result):
    kind = f"tensor<{result.size}x{type_name(result.dtype)}>"
    return f"""func.func @main(%a: {kind}, %b: {kind}, %c: {kind}) -> {kind} {{
      %y = stablehlo.fma %a, %b, %c : {kind}
      return %y : {kind}
    }}"""


@pytest.mark.parametrize("target", ["cpu", harness.GPU])
@pytest.mark.parametrize("dtype", floats.FLOATS, ids=type_name)
def test_one_rounding(dtype, target, optimize):
    operands, want = make_cases(dtype)
    (got,) = harness.run(make_program(want), *operands, target=target, optimize=optimize)
    assert_same(got, want, *operands)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other CPUs all have the instruction")
@pytest.mark.parametrize("dtype", floats.FLOATS, ids=type_name)
def test_one_rounding_without_the_instruction(dtype, tmp_path):
    operands, want = make_cases(dtype)
    library = tmp_path / "libmodel.so"
    flags = "--emit=shared", "--target-cpu=x86-64", "-o", library
    harness.run_tool("tensor-opt", *flags, stdin=make_program(want), check=True)
    model = ctypes.CDLL(library).model
    model.restype = ctypes.c_char_p
    got, workspace = np.empty_like(want), np.empty(1 << 16, np.uint8)
    workspace = workspace[-workspace.ctypes.data % 4096 :]
    assert model(*(ctypes.c_void_p(a.ctypes.data) for a in (*operands, got, workspace))) is None
    assert_same(got, want, *operands)


@pytest.mark.parametrize("dtype", floats.FLOATS, ids=type_name)
def test_folding_rounds_once(dtype):
    operands, want = make_cases(dtype)
    operands, want = [operand[::20] for operand in operands], want[::20]
    kind = f"tensor<{want.size}x{type_name(dtype)}>"
    a, b, c = (f'topt.constant dense<"0x{x.tobytes().hex()}"> : {kind}' for x in operands)
    text = f"""func.func @main() -> {kind} {{
      %a = {a}
      %b = {b}
      %c = {c}
      %y = topt.fma %a, %b, %c : {kind}
      return %y : {kind}
    }}"""
    folded = harness.run_tool("tensor-opt", "--canonicalize", stdin=text, check=True).stdout
    assert "topt.fma" not in folded
    assert_same(harness.run(folded)[0], want, *operands)
