"""Products of bytes, 16-bit integers and bf16, on the instructions that each CPU has."""

import itertools
import platform

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, lower, run, run_tool

CPUS = [None, "x86-64", "x86-64-v3"] if platform.machine() == "x86_64" else [None]
RANDOM = np.random.default_rng(0)


def integers(dtype, *shape):
    """With both extremes in whole rows, where a sum that saturates would show."""
    limits = np.iinfo(dtype)
    x = RANDOM.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    x[0], x[1], x[..., 0] = limits.min, limits.max, limits.min
    return x


def multiply(spec, result):
    def product(a, b):
        left, right = spec.split("->")[0].split(",")
        batch = [c for c in spec.split("->")[1] if c in left and c in right]
        terms = [c for c in left if c in right and c not in batch]
        numbers = [[[side.index(c) for c in cs] for side in (left, right)] for cs in (terms, batch)]
        return jax.lax.dot_general(a, b, numbers, preferred_element_type=result)

    return product


LAYOUTS = [
    ("mk,kn->mn", dict(m=37, k=64, n=83)),
    ("mk,kn->mn", dict(m=5, k=131, n=200)),
    ("mk,nk->mn", dict(m=20, k=2101, n=19)),
    ("km,kn->mn", dict(m=50, k=18, n=7)),
    ("bmjk,bjkn->bmn", dict(b=3, m=9, j=5, k=6, n=33)),
    ("mk,kn->mn", dict(m=8, k=1030, n=701)),
    ("mk,kn->mn", dict(m=70, k=700, n=801)),
]
PAIRS = [
    *itertools.product([np.int8, np.uint8], repeat=2),
    (np.int16, np.int16),
    (np.uint8, np.int16),
]


def operands(spec, sizes, make):
    sides = spec.split("->")[0].split(",")
    return [each([sizes[c] for c in side]) for each, side in zip(make, sides, strict=True)]


@pytest.mark.sample(40)
@pytest.mark.parametrize(("cpu", "types", "layout"), itertools.product(CPUS, PAIRS, LAYOUTS))
def test_integers_are_exact(cpu, types, layout):
    spec, sizes = layout
    a, b = operands(spec, sizes, [lambda shape, t=t: integers(t, *shape) for t in types])
    want = np.einsum(spec, a.astype(np.int64), b.astype(np.int64)).astype(np.int32)
    function = tensor_opt.compile(lower(multiply(spec, np.int32), a, b), cpu=cpu)
    np.testing.assert_array_equal(function(a, b), want)
    np.testing.assert_array_equal(function.bind(..., b)(a), want)


def halves(shape):
    return RANDOM.standard_normal(shape).astype(ml_dtypes.bfloat16)


@pytest.mark.parametrize(("spec", "sizes"), LAYOUTS)
def test_bf16(spec, sizes):
    a, b = operands(spec, sizes, [halves, halves])
    a.flat[-1], b.flat[0] = np.inf, np.nan
    with np.errstate(invalid="ignore"):
        want = np.einsum(spec, a.astype(float), b.astype(float)).astype(np.float32)
    assert_close(run(lower(multiply(spec, np.float32), a, b), a, b)[0], want, atol=1e-4)


@pytest.mark.parametrize("dtype", [np.int8, ml_dtypes.bfloat16])
@pytest.mark.parametrize("features", [3, 16])
def test_a_padded_convolution(dtype, features):
    def convolve(x, w):
        result = np.int32 if dtype == np.int8 else np.float32
        layout = "NHWC", "HWIO", "NHWC"
        return jax.lax.conv_general_dilated(
            x, w, (1, 2), "SAME", dimension_numbers=layout, preferred_element_type=result
        )

    x, w = (
        RANDOM.integers(-99, 99, s).astype(dtype)
        for s in [(2, 9, 11, features), (3, 3, features, 21)]
    )
    text = lower(convolve, x, w)
    np.testing.assert_array_equal(run(text, x, w)[0], run(text, x, w, optimize=False)[0])


@pytest.mark.parametrize(
    "product",
    [
        lambda a, b: jnp.matmul(a, b, precision="highest"),
        lambda a, b: (a.astype(np.float32) @ b.astype(np.float32)).astype(a.dtype),
    ],
)
def test_subnormals_are_kept_on_request(product):
    a, b = (np.full((32, 32), x, ml_dtypes.bfloat16) for x in (2.0**-130, 2.0**10))
    assert (run(lower(product, a, b), a, b)[0] == 2.0**-115).all()


WEIGHTS = {
    "int8": (np.int8, lambda w, scales: w.astype(np.float32)),
    "int4": (ml_dtypes.int4, lambda w, scales: w.astype(np.float32)),
    "bf16": (ml_dtypes.bfloat16, lambda w, scales: w.astype(np.float32)),
    "f16": (np.float16, lambda w, scales: w.astype(np.float32)),
    "fp8": (ml_dtypes.float8_e4m3fn, lambda w, scales: w.astype(np.float32)),
    "by channel": (np.int8, lambda w, scales: w * scales[0]),
    "by group": (np.int8, lambda w, scales: w * jnp.repeat(scales, 32, 0)),
}


@pytest.mark.parametrize(("rows", "columns"), [(1, 1100), (3, 1100), (16, 1024), (40, 1100)])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_narrow_weights_are_not_stored_wide(kind, rows, columns):
    dtype, widen = WEIGHTS[kind]
    x = RANDOM.standard_normal((rows, 640), np.float32)
    w = RANDOM.integers(-7, 7, (640, columns)).astype(dtype)
    scales = RANDOM.random((20, columns), np.float32)
    function = tensor_opt.compile(lower(lambda x, w, s: x @ widen(w, s), x, w, scales))
    assert_close(function(x, w, scales), x @ np.asarray(widen(w, scales)), atol=1e-3)
    assert f"{w.size}xf32" not in function.explain()


def test_one_row_reads_wide_weights_in_whole_rows():
    x, w = RANDOM.integers(-8, 8, 1300).astype(np.float32), integers(np.int8, 1300, 5003)
    function = tensor_opt.compile(lower(lambda x, w: x @ w.astype(x.dtype), x, w))
    np.testing.assert_array_equal(function(x, w), x @ w)
    assert "each with a part of the terms" in function.explain()


@pytest.mark.parametrize(
    ("triple", "cpu", "dtype", "instruction"),
    [
        ("x86_64", "znver4", np.int8, "vpdpbusd\t%zmm"),
        ("x86_64", "znver4", ml_dtypes.bfloat16, "vdpbf16ps"),
        ("x86_64", "alderlake", np.uint8, "{vex}\tvpdpbusd"),
        ("x86_64", "skylake-avx512", np.int8, "vpmaddwd\t%zmm"),
        ("x86_64", "haswell", np.int8, "vpmaddwd\t%ymm"),
        ("aarch64", "neoverse-n1", np.int8, "sdot"),
        ("aarch64", "neoverse-n1", np.uint8, "udot"),
        ("aarch64", "neoverse-v1", ml_dtypes.bfloat16, "bfmmla"),
        ("aarch64", "neoverse-v1", np.int8, "smmla"),
        ("aarch64", "neoverse-n2", np.uint8, "ummla"),
    ],
)
def test_instruction(triple, cpu, dtype, instruction):
    a = np.ones((64, 64), dtype)
    text = lower(multiply("mk,kn->mn", np.int32 if a.itemsize == 1 else np.float32), a, a)
    flags = "--emit=asm", f"--target-triple={triple}-linux-gnu", f"--target-cpu={cpu}"
    done = run_tool("tensor-opt", *flags, stdin=text)
    assert instruction in done.stdout, done.stderr


def test_products_that_share_widened_bytes_take_them_as_bytes():
    def project(x, *weights):
        wide = x.astype(np.int32)
        return [wide @ w.astype(np.int32) for w in weights]

    x, weights = integers(np.uint8, 32, 300), [integers(np.int8, 300, 200) for _ in range(3)]
    text = lower(project, x, *weights)
    np.testing.assert_array_equal(run(text, x, *weights), project(x, *weights))
    flags = "--emit=asm", "--target-triple=x86_64-linux-gnu", "--target-cpu=haswell"
    assembly = run_tool("tensor-opt", *flags, stdin=text).stdout
    assert "vpmaddwd" in assembly and "vpmulld" not in assembly


@pytest.mark.parametrize("half", [ml_dtypes.bfloat16, np.float16])
@pytest.mark.parametrize(
    ("dtype", "shift"),
    [("int4", 0), ("int8", 0), ("uint8", 0), *(("int16", shift) for shift in (0, 3, 4, 6, 7))],
)
def test_integers_round_only_where_a_half_lacks_room(dtype, shift, half):
    def convert(x):
        rounded = (x >> shift if shift else x).astype(half)
        return rounded, rounded.astype(np.float32)

    x = np.arange(1 << 16).astype(dtype)
    for got, want in zip(run(lower(convert, x), x), convert(x), strict=True):
        assert_close(got, want, rtol=0)


@pytest.mark.sample(16)
@pytest.mark.parametrize(
    ("kind", "rows", "shape", "group"),
    itertools.product(
        ["int8", "int4", "uint4", "bfloat16"],
        [1, 3, 8, 21, 50],
        [(192, 1031), (1056, 576), (96, 5003)],
        [0, 32],
    ),
)
def test_few_rows_of_narrow_weights(kind, rows, shape, group):
    """Small integers and powers of two, so that every sum is exact."""
    w = RANDOM.integers(-8, 8, shape).astype(kind)
    x = RANDOM.integers(-8, 8, (rows, shape[0])).astype(np.float32)
    scales = (2.0 ** RANDOM.integers(0, 3, (shape[0] // (group or shape[0]), shape[1]))).astype("f")

    def layer(w, scales, x):
        wide = w.astype(x.dtype)
        return x @ (wide * scales.repeat(group, 0)) if group else x @ wide * scales

    function = tensor_opt.compile(lower(layer, w, scales, x))
    np.testing.assert_array_equal(function(w, scales, x), want := layer(w, scales, x))
    np.testing.assert_array_equal(function.bind(w, scales, ...)(x), want)
