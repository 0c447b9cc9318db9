"""What an op asks of its arithmetic is met, or the op is refused."""

import jax
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import floats
import tensor_opt
from arrays import random, small_integers
from harness import GPU, assert_close, check_text, lower, run

Preset = lax.DotAlgorithmPreset


@pytest.mark.parametrize(
    "accuracy", [lax.Tolerance(ulps=1), lax.Tolerance(rtol=1e-7), lax.AccuracyMode.HIGHEST]
)
@pytest.mark.parametrize("name", ["tanh", "tan", "cbrt", "expm1"])
def test_a_tight_tolerance_is_met_in_f32(name, accuracy):
    x = np.random.default_rng(0).uniform(-3, 3, 4000).astype(np.float32)
    (got,) = run(lower(lambda x: getattr(lax, name)(x, accuracy=accuracy), x), x)
    assert floats.ulp_errors(got, getattr(np, name)(floats.to_long(x))).max() <= 0.51


@pytest.mark.parametrize(
    ("function", "dtype", "tolerance", "is_met"),
    [
        (lax.exp, np.float64, {"ulps": 4}, True),
        (lax.exp, np.float64, {"ulps": 1}, False),
        (lax.exp, np.float32, {"rtol": 1e-9}, False),
        (lax.exp, np.float32, {"atol": 1e-3}, False),
        (lax.sin, np.float32, {"atol": 1e-3}, True),
        (lax.sin, np.float16, {"ulps": 1}, True),
        (lax.sqrt, np.float64, {"ulps": 1}, True),
        (lax.log, np.complex64, {"ulps": 1}, True),
        (lax.log, np.complex128, {"ulps": 4}, False),
    ],
)
def test_a_tolerance_is_met_or_refused(function, dtype, tolerance, is_met):
    x = np.array([0.5, 2], dtype)
    text = lower(lambda x: function(x, accuracy=lax.Tolerance(**tolerance)), x)
    if is_met:
        check_text(text, [x], function(x))
        return
    with pytest.raises(tensor_opt.CompileError, match="cannot meet its 'result_accuracy'"):
        tensor_opt.compile(text)


def product(operands, accumulation, count=1, imprecise="false"):
    return f"""
    func.func @main(%a: tensor<9x300xf32>, %b: tensor<300x20xf32>) -> tensor<9x20xf32> {{
      %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0],
          precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = {operands},
          rhs_precision_type = {operands}, accumulation_type = {accumulation},
          lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = {count},
          allow_imprecise_accumulation = {imprecise}>
          : (tensor<9x300xf32>, tensor<300x20xf32>) -> tensor<9x20xf32>
      return %c : tensor<9x20xf32>
    }}"""


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize(
    ("operands", "count", "bits"),
    [("bf16", 1, 7), ("f16", 1, 10), ("tf32", 1, 10), ("f32", 1, 23), ("bf16", 6, 23)],
)
def test_an_algorithm_rounds_the_operands(operands, count, bits, target):
    a, b = random((9, 300), np.float32), random((300, 20), np.float32, seed=1)
    x, y = (np.asarray(lax.reduce_precision(v, 8, bits), float) for v in (a, b))
    check_text(product(operands, "f32", count), [a, b], (x @ y).astype(np.float32), target)


def test_an_algorithm_names_the_type_of_the_sum():
    a, b = np.ones((9, 300), np.float32), np.ones((300, 20), np.float32)
    a[:, 0], a[:, -1] = 2.0**40, -(2.0**40)
    check_text(product("f64", "f64"), [a, b], np.full((9, 20), 298, np.float32), rtol=0)
    a[:, 0], a[:, -1] = 0, 1
    want = np.full((9, 20), 299, ml_dtypes.bfloat16).astype(np.float32)
    check_text(product("bf16", "bf16"), [a, b], want, rtol=0)


@pytest.mark.parametrize(
    "text", [product("f8E5M2", "f16"), product("f32", "f16"), product("f32", "f32", 1, "true")]
)
def test_other_algorithms_are_refused(text):
    with pytest.raises(tensor_opt.CompileError, match=r"'stablehlo\.dot_general' .* algorithm"):
        tensor_opt.compile(text)


@pytest.mark.parametrize(
    "preset", [Preset.BF16_BF16_F32_X6, Preset.F64_F64_F64, lax.Precision.HIGH]
)
def test_the_presets_of_jax(preset):
    def function(a):
        return lax.dot(a, a.T, precision=preset)

    a = random((30, 40), np.float32)
    assert_close(run(lower(function, a), a)[0], jax.jit(function)(a))


@pytest.mark.parametrize(
    ("config", "blocks"),
    [
        ("", np.arange(16) // 4),
        (", block_sizes = [1, 6]", np.arange(16) // 6),
        (", strides = [0, 4], steps = [0, 2]", np.arange(16) // 8 * 2 + np.arange(16) % 4 // 2),
    ],
)
@pytest.mark.parametrize("stride", [1, 2])
def test_block_scaling_and_sparsity(config, blocks, stride):
    a, kept = small_integers((5, 16), np.int8), small_integers((4, 3), np.int8, seed=1)
    scales, zeros = random((5, 4), np.float32), small_integers((5, 4), np.int8, seed=2)
    slots = np.random.default_rng(0).integers(0, 4, (4, 3), np.int8)
    dense = np.zeros((16, 3))
    for (i, j), slot in np.ndenumerate(slots):
        dense[(i // stride * 4 + slot) * stride + i % stride, j] = kept[i, j]
    want = (a.astype(float) - zeros[:, blocks]) * scales[:, blocks] @ dense
    types = "tensor<5x16xi8>", "tensor<4x3xi8>", "tensor<5x4xf32>", "tensor<5x4xi8>"
    types += ("tensor<4x3xi8>",)
    text = f"""
    func.func @main({", ".join(f"%{i}: {t}" for i, t in enumerate(types))}) -> tensor<5x3xf32> {{
      %c = stablehlo.dot_general %0, %1, [%2, %3, %4], contracting_dims = [1] x [0] {{
          block_scaling_config =
              #stablehlo.block_scaling_config<lhs = <scale_idx = 2, zero_idx = 3{config}>>,
          sparsity_config = #stablehlo.sparsity_config<
              rhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = {stride}, idx = 4>>}}
          : ({", ".join(types)}) -> tensor<5x3xf32>
      return %c : tensor<5x3xf32>
    }}"""
    for program in text, text.replace("<5x", "<?x"):
        check_text(program, [a, kept, scales, zeros, slots], want.astype(np.float32))
