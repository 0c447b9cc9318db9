"""General code for upstream's ops checks what their verifiers check of static sizes."""

import numpy as np
import pytest

import tensor_opt
from harness import run_tool

V, M = "tensor<?xf32>", "tensor<?x?xf32>"
PAIRS, STACK, INDICES = "tensor<?x2xf32>", "tensor<?x?x2xf32>", "tensor<?x?xi32>"


def program(arguments: list[str], result: str, body: str) -> str:
    signature = ", ".join(f"%{name}: {t}" for name, t in zip("abc", arguments, strict=False))
    body = body.replace("TYPES", f"({', '.join(arguments)}) -> {result}")
    return f"""func.func @main({signature}) -> {result} {{
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0.0 : f32
      {body}
      return %r : {result}
    }}"""


PAD = "{ ^body(%i: index): tensor.yield %zero : f32 }"
TILES = "inner_dims_pos = [0] inner_tiles = [2] into %b"
# Each has sizes that fit, and sizes that do not.
CHECKED = {
    "concat": (
        program([M, M], M, "%r = tensor.concat dim(0) %a, %b : TYPES"),
        [(2, 3), (4, 3)],
        [(2, 3), (4, 2)],
    ),
    "concat to a known size": (
        program([V, V], "tensor<6xf32>", "%r = tensor.concat dim(0) %a, %b : TYPES"),
        [(2,), (4,)],
        [(2,), (3,)],
    ),
    "tosa.concat": (
        program([M, M], M, "%r = tosa.concat %a, %b {axis = 0 : i32} : TYPES"),
        [(2, 3), (4, 3)],
        [(2, 3), (4, 2)],
    ),
    "pad to a known size": (
        program(
            [V], "tensor<5xf32>", f"%r = tensor.pad %a low[1] high[1] {PAD} : {V} to tensor<5xf32>"
        ),
        [(3,)],
        [(2,)],
    ),
    "negative pad": (
        program(
            [V, V],
            V,
            f"""%n = tensor.dim %b, %c0 : {V}
            %low = affine.apply affine_map<(n) -> (n - 4)>(%n)
            %r = tensor.pad %a low[%low] high[2] {PAD} : {V} to {V}""",
        ),
        [(5,), (6,)],
        [(5,), (3,)],
    ),
    "reshape": (
        program(
            [M, V],
            V,
            f"""%shape = shape.shape_of %b : {V} -> tensor<1xindex>
            %r = tensor.reshape %a(%shape) : ({M}, tensor<1xindex>) -> {V}""",
        ),
        [(2, 3), (6,)],
        [(2, 3), (5,)],
    ),
    "pack": (
        program([V, PAIRS], PAIRS, f"%r = linalg.pack %a {TILES} : {V} -> {PAIRS}"),
        [(6,), (3, 2)],
        [(5,), (3, 2)],
    ),
    "padded pack": (
        program(
            [V, PAIRS],
            PAIRS,
            f"%r = linalg.pack %a padding_value(%zero : f32) {TILES} : {V} -> {PAIRS}",
        ),
        [(5,), (3, 2)],
        [(5,), (2, 2)],
    ),
    "unpack": (
        program([PAIRS, V], V, f"%r = linalg.unpack %a {TILES} : {PAIRS} -> {V}"),
        [(3, 2), (5,)],
        [(4, 2), (5,)],
    ),
    "tosa.gather": (
        program([STACK, INDICES], STACK, "%r = tosa.gather %a, %b : TYPES"),
        [(2, 9, 2), (2, 3)],
        [(3, 9, 2), (2, 3)],
    ),
    "tosa.scatter": (
        program([STACK, INDICES, STACK], STACK, "%r = tosa.scatter %a, %b, %c : TYPES"),
        [(2, 9, 2), (2, 3), (2, 3, 2)],
        [(3, 9, 2), (2, 3), (2, 3, 2)],
    ),
}


@pytest.mark.parametrize("name", CHECKED)
def test_sizes_that_do_not_fit_are_refused(name: str) -> None:
    text, fitting, unfitting = CHECKED[name]
    function = tensor_opt.compile(text)
    assert function.is_general(*fitting) and not function.is_general(*unfitting)

    types = [np.int32 if INDICES in text and i == 1 else np.float32 for i in range(len(fitting))]
    arguments = [
        np.arange(np.prod(shape), dtype=t).reshape(shape)
        for shape, t in zip(fitting, types, strict=True)
    ]
    general = function(*arguments)
    function.specialize(*fitting)
    np.testing.assert_array_equal(general, function(*arguments), strict=True)


def with_size(body: str, result: str) -> str:
    """`body` has the length of the argument as `%n`, an `i64`."""
    return program(
        [V],
        result,
        f"""%length = tensor.dim %a, %c0 : {V}
        %n = arith.index_cast %length : index to i64
        {body}""",
    )


COUNTS = {
    "floordivsi %n, %k": lambda n: n // 3,
    "ceildivsi %n, %k": lambda n: -(-n // 3),
    "remsi %n, %k": lambda n: n % 3,
    "select %long, %n, %k": lambda n: n if n > 5 else 3,
}
BITS = {
    "shli %n, %k": lambda n: n << 3,
    "shrsi %n, %k": lambda n: n >> 3,
    "shrui %n, %k": lambda n: n >> 3,
    "andi %n, %k": lambda n: n & 3,
}


def check_count(arithmetic: str, making: str, count) -> None:
    function = tensor_opt.compile(
        with_size(
            f"""%k = arith.constant 3 : i64
            %five = arith.constant 5 : i64
            %long = arith.cmpi sgt, %n, %five : i64
            %count = arith.{arithmetic} : i64
            {making}""",
            V,
        )
    )
    for n in 5, 10, 11, 50:
        assert function.is_general((n,)) or count(n) == 0
        assert function(np.ones(n, np.float32)).shape == (count(n),)


@pytest.mark.parametrize("arithmetic", COUNTS)
def test_stablehlo_takes_a_size_from_upstreams_arithmetic(arithmetic: str) -> None:
    making = f"""%shape = tensor.from_elements %count : tensor<1xi64>
        %r = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi64>) -> {V}"""
    check_count(arithmetic, making, COUNTS[arithmetic])


@pytest.mark.parametrize("arithmetic", BITS)
def test_a_size_may_be_shifted_or_masked(arithmetic: str) -> None:
    making = f"""%size = arith.index_cast %count : i64 to index
        %r = tensor.splat %zero[%size] : {V}"""
    check_count(arithmetic, making, BITS[arithmetic])


def arange(step: int) -> str:
    """As torch-mlir counts the elements of `torch.arange(0, n, step)`."""
    return with_size(
        f"""%end = tensor.from_elements %n : tensor<i64>
        %step = stablehlo.constant dense<{step}> : tensor<i64>
        %x = stablehlo.convert %end : (tensor<i64>) -> tensor<f64>
        %y = stablehlo.convert %step : (tensor<i64>) -> tensor<f64>
        %ratio = stablehlo.divide %x, %y : tensor<f64>
        %up = stablehlo.ceil %ratio : tensor<f64>
        %count = stablehlo.convert %up : (tensor<f64>) -> tensor<i64>
        %shape = stablehlo.reshape %count : (tensor<i64>) -> tensor<1xi64>
        %iota = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi64>) -> {V}
        %again = shape.shape_of %iota : {V} -> tensor<1xindex>
        %r = stablehlo.dynamic_broadcast_in_dim %iota, %again, dims = [0]
            : ({V}, tensor<1xindex>) -> {V}""",
        V,
    )


@pytest.mark.parametrize("step", [1, 3])
def test_a_range_of_open_length(step: int) -> None:
    function = tensor_opt.compile(arange(step))
    function.specialize((7,))
    for n in 1, 6, 7, 8:
        assert function.is_general((n,)) == (n != 7)
        np.testing.assert_array_equal(function(np.ones(n, np.float32)), range(-(-n // step)))


def test_the_lowering_to_linalg_leaves_no_shape_op() -> None:
    done = run_tool("tensor-opt", "--topt-to-linalg", stdin=arange(3))
    assert "linalg.generic" in done.stdout and "shape.shape_of" not in done.stdout


def test_integers_that_come_from_sizes_wrap() -> None:
    factor = 1099511628211
    function = tensor_opt.compile(
        with_size(
            f"""%factor = arith.constant {factor} : i64
            %none = arith.constant 0 : i64
            %scaled = arith.muli %n, %factor : i64
            %hash = arith.muli %scaled, %n : i64
            %negative = arith.cmpi slt, %hash, %none : i64
            %r = tensor.from_elements %negative : tensor<i1>""",
            "tensor<i1>",
        )
    )
    for n in 3, 3000, 4500:
        assert function.is_general((n,))
        assert function(np.ones(n, np.float32)) == (n * n * factor % 2**64 >= 2**63)


def test_an_assertion_that_always_holds_costs_nothing() -> None:
    body = f"""%yes = arith.constant true
        cf.assert %yes, "never"
        %r = arith.negf %a : {V}"""
    assert "topt_assert" not in tensor_opt.compile(program([V], V, body)).explain()


def test_a_tile_may_ask_for_a_size_within_its_loop() -> None:
    body = f"""%c4 = arith.constant 4 : index
        %n = tensor.dim %a, %c0 : {V}
        %r = scf.for %i = %c0 to %n step %c4 iter_args(%so_far = %a) -> {V} {{
          %again = tensor.dim %a, %c0 : {V}
          %size = affine.min affine_map<(i)[n] -> (n - i, 4)>(%i)[%again]
          %tile = tensor.extract_slice %a[%i] [%size] [1] : {V} to {V}
          %negated = arith.negf %tile : {V}
          %next = tensor.insert_slice %negated into %so_far[%i] [%size] [1] : {V} into {V}
          scf.yield %next : {V}
        }}"""
    x = np.arange(10, dtype=np.float32)
    np.testing.assert_array_equal(tensor_opt.compile(program([V], V, body))(x), -x)
