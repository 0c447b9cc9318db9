"""Programs with `?` sizes, lowered once and finished by stock tools, agree with specialised code."""

import signal
import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pytest
from jax import ShapeDtypeStruct, export, jit, lax

import tensor_opt
from harness import assert_close, leaves, run_tool
from open_size_programs import PROGRAMS, SIZES, export_text, make_arguments
from test_stock_tools import build_with_stock_tools, call_stock

# The pipeline has named ops. Its passes alone give what the CPU and the GPU start from.
PLAIN = "--topt-import", "--topt-import-open-sizes", "--topt-lower-narrow-types", "--topt-inline"
PLAIN += "--topt-convert-to-linalg", "--topt-lower-to-upstream"
LOWERINGS = {"pipeline": ["--topt-to-linalg"], "plain": PLAIN}


def build(text, folder, flags=PLAIN):
    done = run_tool("tensor-opt", *flags, stdin=text)
    assert done.returncode == 0, done.stderr
    return build_with_stock_tools(done.stdout, folder)


def compare_with_specialised(text, library, argument_lists):
    function = tensor_opt.compile(text, optimize=False)
    for arguments in argument_lists:
        function.specialize(*arguments)
        expected = leaves(function(*arguments))
        results = call_stock(library, "main", arguments, expected)
        for index, (got, want) in enumerate(zip(results, expected, strict=True)):
            assert_close(got, want, rtol=2e-4, atol=2e-4, label=f"result {index}")


@pytest.mark.sample(5)
@pytest.mark.parametrize("lowering", LOWERINGS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_exports(name, lowering, tmp_path):
    text = export_text(name)
    library = build(text, tmp_path, LOWERINGS[lowering])
    compare_with_specialised(text, library, [make_arguments(name, *sizes) for sizes in SIZES])


def program(body, result="!m"):
    """Of the matrix %x, its first row %v, the scalar %s and its number of rows %n. Gives %y."""
    return f"""!m = tensor<?x?xf32>
    !v = tensor<?xf32>
    !s = tensor<f32>
    func.func @main(%x: !m, %v: !v, %s: !s) -> {result} {{
      %n = stablehlo.get_dimension_size %x, dim = 0 : (!m) -> tensor<i32>
      {body}
      return %y : {result}
    }}"""


# Ops that wait for sizes, and that JAX does not write.
OTHER_OPS = {
    "chlo_broadcast": program("%y = chlo.broadcast_add %x, %v : (!m, !v) -> !m"),
    "constant_like": program('%y = "chlo.constant_like"(%x) {value = 2.5 : f32} : (!m) -> !m'),
    "clamp": program("%y = stablehlo.clamp %s, %x, %x : (!s, !m, !m) -> !m"),
    "broadcast": program(
        "%y = stablehlo.broadcast %v, sizes = [2] : (!v) -> tensor<2x?xf32>", "tensor<2x?xf32>"
    ),
    "einsum": program('%y = stablehlo.einsum %x, %x, config = "ab,cb->ca" : (!m, !m) -> !m'),
    "batch_norm": program(
        """%y, %mean, %variance = "stablehlo.batch_norm_training"(%x, %v, %v)
        {epsilon = 0.1 : f32, feature_index = 1} : (!m, !v, !v) -> (!m, !v, !v)"""
    ),
    "map": program(
        """%y = "stablehlo.map"(%x, %x) ({^bb0(%a: !s, %b: !s):
          %c = stablehlo.multiply %a, %b : !s
          stablehlo.return %c : !s
        }) {dimensions = array<i64: 0, 1>} : (!m, !m) -> !m"""
    ),
    "torch_index_select": program(
        """%i = stablehlo.convert %v : (!v) -> tensor<?xi32>
        %y = "stablehlo.torch_index_select"(%x, %i) {dim = 0, batch_dims = 0}
            : (!m, tensor<?xi32>) -> !m"""
    ),
    "set_dimension_size": program(
        """%one = stablehlo.constant dense<1> : tensor<i32>
        %rest = stablehlo.subtract %n, %one : tensor<i32>
        %y = stablehlo.set_dimension_size %x, %rest, dim = 0 : (!m, tensor<i32>) -> !m"""
    ),
    "tensorflow": program(
        """%begin = stablehlo.constant dense<[1, 0]> : tensor<2xi32>
        %size = stablehlo.constant dense<-1> : tensor<2xi32>
        %d = "tf.Diag"(%v) : (!v) -> tensor<*xf32>
        %y = "tf.Slice"(%d, %begin, %size) : (tensor<*xf32>, tensor<2xi32>, tensor<2xi32>) -> !m"""
    ),
    "static_size_of_an_open_operand": program(
        "%y = stablehlo.slice %x [0:1, 0:1] : (!m) -> tensor<1x1xf32>", "tensor<1x1xf32>"
    ),
    "empty_reshape": program(
        """%size = topt.dimension_size %v dimension = 0 : (!v) -> tensor<i64>
        %zero = topt.constant dense<0> : tensor<i64>
        %none = topt.shift_right_logical %zero, %size : tensor<i64>
        %pairs = topt.dynamic_broadcast %s sizes(%none) dimensions = []
            : (!s, tensor<i64>) -> tensor<?x2xf32>
        %y = topt.dynamic_reshape %pairs sizes(%none) : (tensor<?x2xf32>, tensor<i64>) -> !v""",
        "!v",
    ),
    "empty_scan": program(
        """%tail = topt.pad %x, %s low = [-1, 0] high = [0, 0] interior = [0, 0] : (!m, !s) -> !m
        %y = topt.scan %tail inits(%s) dimension = 0 reverse : (!m, !s) -> !m
            combiner(%a: !s, %b: !s) {
          %c = topt.add %a, %b : !s
          topt.yield %c : !s
        }"""
    ),
    "merge_sort": program(
        """%tail = topt.pad %x, %s low = [0, -1] high = [0, 0] interior = [0, 0] : (!m, !s) -> !m
        %y = topt.sort %tail dimension = 1 : (!m) -> !m comparator(%a: !s, %b: !s) {
          %less = topt.compare lt %a, %b : (!s, !s) -> tensor<i1>
          topt.yield %less : tensor<i1>
        }"""
    ),
    "empty_lu": program(
        """%tail = topt.pad %x, %s low = [-1, 0] high = [0, 0] interior = [0, 0] : (!m, !s) -> !m
        %y, %pivots, %info = topt.lu %tail : (!m) -> (!m, tensor<?xi32>, tensor<i32>)"""
    ),
    "empty_tridiagonal": program(
        """%d = topt.pad %v, %s low = [-1] high = [0] interior = [0] : (!v, !s) -> !v
        %big = topt.cosh %d : !v
        %t = topt.transpose %x permutation = [1, 0] : (!m) -> !m
        %b = topt.pad %t, %s low = [-1, 0] high = [0, 0] interior = [0, 0] : (!m, !s) -> !m
        %y, %info = topt.tridiagonal_solve %d, %big, %d, %b : (!v, !v, !v, !m) -> (!m, tensor<i32>)"""
    ),
}


def matrix_arguments(n, m):
    x = np.random.default_rng(0).standard_normal((n, m), np.float32)
    return x, x[0], np.float32(0.25)


@pytest.mark.parametrize("name", OTHER_OPS)
def test_other_ops(name, tmp_path):
    text = OTHER_OPS[name]
    compare_with_specialised(text, build(text, tmp_path), [matrix_arguments(*s) for s in SIZES])


def test_a_size_of_one_broadcasts(tmp_path):
    x, v, s = matrix_arguments(3, 4)
    library = build(OTHER_OPS["chlo_broadcast"], tmp_path)
    for rows, row in (x, v[:1]), (x[:, :1], v):
        assert_close(*call_stock(library, "main", [rows, row, s], [x]), rows + row)


BOUNDED = """!b = tensor<?xf32, #stablehlo.bounds<4>>
func.func @main(%x: !b, %n: tensor<i32>) -> !b {
  %y = stablehlo.set_dimension_size %x, %n, dim = 0 : (!b, tensor<i32>) -> !b
  return %y : !b
}"""


def test_a_size_from_data(tmp_path):
    library, x = build(BOUNDED, tmp_path, ["--topt-to-linalg"]), np.float32([1, 2, 3, 4])
    for n in range(5):
        assert_close(*call_stock(library, "main", [x, np.int32(n)], [x]), x[:n])


@pytest.mark.parametrize(
    "length, n, message",
    [(5, 1, "but its bound is"), (3, 4, "needs ? elements"), (3, -1, "negative size")],
)
def test_sizes_that_do_not_fit_fail_an_assertion(length, n, message, tmp_path):
    build(BOUNDED, tmp_path)
    script = f"""import ctypes, numpy as np
x, n = np.ones({length}, np.float32), np.int32([{n}])
descriptors = np.zeros(5, np.int64), np.int64([x.ctypes.data] * 2 + [0, len(x), 1])
descriptors += (np.int64([n.ctypes.data] * 2 + [0]),)
ctypes.CDLL("{tmp_path}/program.so")._mlir_ciface_main(*(d.ctypes for d in descriptors))"""
    done = subprocess.run([sys.executable, "-u", "-c", script], capture_output=True, text=True)
    assert done.returncode == -signal.SIGABRT and message in done.stdout


def test_specialising_checks_a_bound():
    text = BOUNDED.replace(
        "set_dimension_size %x, %n, dim = 0 : (!b, tensor<i32>) ->", "negate %x :"
    )
    function = tensor_opt.compile(text)
    assert_close(function(np.ones(4, np.float32), np.int32(0)), -np.ones(4, np.float32))
    with pytest.raises(tensor_opt.CompileError, match="bounds<4>>.*but is given"):
        function(np.ones(5, np.float32), np.int32(0))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: jnp.cumsum(x)[-1],
        # The length of this result is not plainly the one that JAX gives its window.
        lambda x: jnp.cumsum(lax.pad(x, np.float32(0), [(0, 0, 1)]))[-1],
        lambda x: lax.reduce(x, np.float32(0), lambda a, b: a + abs(b), (0,)),
    ],
)
def test_a_long_sum_is_accurate_and_takes_linear_time(function, tmp_path):
    shape = export.symbolic_shape("n")
    text = export.export(jit(function))(ShapeDtypeStruct(shape, np.float32)).mlir_module()
    x = np.full(3_000_000, 0.1, np.float32)
    total = np.float32(x.sum(dtype=np.float64))
    assert_close(*call_stock(build(text, tmp_path), "main", [x], [total]), total, rtol=2e-5)
