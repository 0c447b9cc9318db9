"""StableHLO's quantised types, beside numpy's reading of the specification."""

import dataclasses

import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from harness import GPU, check_text, run

RANDOM = np.random.default_rng(0)
STORAGE = {"i8": np.int8, "u8": np.uint8, "i16": np.int16, "i32": np.int32, "i4": ml_dtypes.int4}


@dataclasses.dataclass
class Quantized:
    storage: str
    scale: object
    zero: object = 0
    axis: int | None = None

    def __str__(self):
        if self.axis is None:
            return f"!quant.uniform<{self.storage}:f32, {self.scale}:{self.zero}>"
        pairs = ", ".join(f"{s}:{z}" for s, z in np.broadcast(self.scale, self.zero))
        return f"!quant.uniform<{self.storage}:f32:{self.axis}, {{{pairs}}}>"

    def spread(self, numbers, rank):
        numbers = np.float32(numbers)
        return numbers if self.axis is None else numbers.reshape(-1, *[1] * (rank - 1 - self.axis))

    def draw(self, *shape):
        limits = ml_dtypes.iinfo(STORAGE[self.storage])
        return RANDOM.integers(limits.min, limits.max + 1, shape).astype(STORAGE[self.storage])

    def real(self, q):
        steps = q.astype(np.float32) - self.spread(self.zero, q.ndim)
        return steps * self.spread(self.scale, q.ndim)

    def stored(self, x):
        limits = ml_dtypes.iinfo(STORAGE[self.storage])
        steps = np.float32(x) / self.spread(self.scale, x.ndim) + self.spread(self.zero, x.ndim)
        return np.round(np.clip(steps, limits.min, limits.max)).astype(STORAGE[self.storage])


def tensor(shape, element):
    return f"tensor<{'x'.join(map(str, [*shape, element]))}>"


def program(op, operands, result):
    names = [f"%x{i}" for i in range(len(operands))]
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(names, operands, strict=True))
    return f"""func.func @main({arguments}) -> {result} {{
      %y = stablehlo.{op.format(*names)} : ({", ".join(operands)}) -> {result}
      return %y : {result}
    }}"""


KINDS = [
    Quantized("i8", 0.037, -128),
    Quantized("u8", 0.25, 3),
    Quantized("i4", 0.5, 1),
    Quantized("i16", 0.001, -20000),
    Quantized("i8", [0.5, 0.03, 2.0], [0, 5, -7], axis=0),
]


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_quantize_and_dequantize(kind, target):
    x = np.linspace(-40, 40, 963, dtype=np.float32).reshape(3, -1)
    real, stored = tensor(x.shape, "f32"), tensor(x.shape, kind)
    q = kind.stored(x)
    text = program("uniform_quantize {0}", [real], stored)
    np.testing.assert_array_equal(run(text, x, target=target)[0].astype(int), q.astype(int))
    check_text(program("uniform_dequantize {0}", [stored], real), [q], kind.real(q), target, rtol=0)


@pytest.mark.parametrize(
    ("op", "reference"), [("add", np.add), ("multiply", np.multiply), ("maximum", np.maximum)]
)
def test_arithmetic_is_on_the_real_numbers(op, reference):
    lhs, rhs, result = Quantized("i8", 0.25, 4), Quantized("i8", 0.5, -9), Quantized("i8", 2.0, 1)
    a, b = lhs.draw(50), rhs.draw(50)
    types = [tensor([50], kind) for kind in (lhs, rhs, result)]
    want = result.stored(reference(lhs.real(a), rhs.real(b)))
    check_text(program(op + " {0}, {1}", types[:2], types[2]), [a, b], want)


def test_a_comparison_sees_the_scales():
    lhs, rhs = Quantized("i8", 0.25, 4), Quantized("i8", 0.5, -9)
    a, b = lhs.draw(50), rhs.draw(50)
    types = [tensor([50], kind) for kind in (lhs, rhs, "i1")]
    check_text(
        program("compare LT, {0}, {1}", types[:2], types[2]), [a, b], lhs.real(a) < rhs.real(b)
    )


SCALES = [2.0**-i for i in range(1, 6)]
FACTORS = [
    (Quantized("i8", 0.5), Quantized("i8", 0.25)),
    (Quantized("i8", 0.5, -128), Quantized("i8", SCALES, axis=1)),
    (Quantized("u8", 0.5, 17), Quantized("u8", 0.125, 200)),
    (None, Quantized("i4", SCALES, axis=1)),
]


@pytest.mark.parametrize(("lhs", "rhs"), FACTORS, ids=str)
def test_products(lhs, rhs):
    a = lhs.draw(7, 40) if lhs else RANDOM.integers(-9, 9, (7, 40)).astype(np.float32)
    b, result = rhs.draw(40, 5), lhs and Quantized("i32", 2.0**-6)
    types = tensor(a.shape, lhs or "f32"), tensor(b.shape, rhs), tensor((7, 5), result or "f32")
    text = program("dot_general {0}, {1}, contracting_dims = [1] x [0]", types[:2], types[2])
    want = (lhs.real(a) if lhs else a) @ rhs.real(b)
    check_text(text, [a, b], result.stored(want) if lhs else want)


def test_a_convolution_is_padded_with_the_zero_point():
    lhs, rhs = Quantized("i8", 0.5, -100), Quantized("i8", SCALES, axis=0)
    x, w, result = lhs.draw(1, 9, 6), rhs.draw(5, 3, 6), Quantized("i32", 2.0**-6)
    op = (
        "convolution({0}, {1}) dim_numbers = [b, 0, f]x[o, 0, i]->[b, f, 0], window = {{pad = [[1, 1]]}}"
        " {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}"
    )
    text = program(op, [tensor(x.shape, lhs), tensor(w.shape, rhs)], tensor((1, 5, 9), result))
    padded = np.pad(lhs.real(x), [(0, 0), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, 3, 1)
    check_text(text, [x, w], result.stored(np.einsum("bxik,oki->box", windows, rhs.real(w))))


def test_constants_calls_regions_and_open_sizes():
    text = """
    !narrow = !quant.uniform<u8:f32, 0.5:10>
    !wide = !quant.uniform<i32:f32, 0.25:3>
    func.func private @total(%q: tensor<?x!narrow>) -> tensor<!wide> {
      %zero = "stablehlo.constant"() {value = dense<10> : tensor<i8>} : () -> tensor<!narrow>
      %sum = "stablehlo.reduce"(%q, %zero) ({
      ^bb0(%a: tensor<!wide>, %b: tensor<!wide>):
        %c = stablehlo.add %a, %b : tensor<!wide>
        stablehlo.return %c : tensor<!wide>
      }) {dimensions = array<i64: 0>} : (tensor<?x!narrow>, tensor<!narrow>) -> tensor<!wide>
      return %sum : tensor<!wide>
    }
    func.func @main(%x: tensor<?xf32>) -> tensor<f32> {
      %q = stablehlo.uniform_quantize %x : (tensor<?xf32>) -> tensor<?x!narrow>
      %sum = call @total(%q) : (tensor<?x!narrow>) -> tensor<!wide>
      %y = stablehlo.uniform_dequantize %sum : (tensor<!wide>) -> tensor<f32>
      return %y : tensor<f32>
    }"""
    check_text(text, [np.float32([100, 100, -9, 0.6])], np.float32(195.5))


def test_check_eq_ends_the_program_or_is_true():
    types = [tensor([2], "f32")] * 2
    function = tensor_opt.compile(program("custom_call @check.eq({0}, {1})", types, "tensor<i1>"))
    assert function(np.float32([1, 2]), np.float32([1, 2.00001]))
    with pytest.raises(tensor_opt.ExecutionError, match="check.eq failed"):
        function(np.float32([1, 2]), np.float32([1, 2.01]))


def test_the_ends_of_a_range_are_not_rounded():
    kind = "!quant.uniform<i16<-32767:511>:bf16, 1.0>"
    text = program("uniform_quantize {0}", [tensor([2], "bf16")], tensor([2], kind))
    got = tensor_opt.compile(text)(np.array([-1e6, 1e6], ml_dtypes.bfloat16))
    assert got.tolist() == [-32767, 511]


def test_a_transpose_must_take_its_axis_along():
    kind = tensor([2, 2], Quantized("i8", [1.0, 2.0], axis=0))
    with pytest.raises(tensor_opt.CompileError, match="cannot rearrange the scales"):
        tensor_opt.compile(program("transpose {0}, dims = [1, 0]", [kind], kind))
