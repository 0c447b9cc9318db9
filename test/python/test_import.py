"""The results of ops that the importer rewrites rather than renames."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.interpreters import mlir

import tensor_opt
from harness import assert_close, check_jax, check_text, run

ELEMENTS = {"float64": "f64", "int32": "i32", "bool": "i1", "complex128": "complex<f64>"}
ELEMENTS |= {"float32": "f32", "float16": "f16", "int8": "i8"}


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def type_of(array):
    array = np.asarray(array)
    return f"tensor<{''.join(f'{n}x' for n in array.shape)}{ELEMENTS[array.dtype.name]}>"


def check_op(name, arguments, expected, attributes="", region=""):
    """One op, in generic and pretty form, with the types of its arguments and expected results."""
    expected = expected if isinstance(expected, list) else [expected]
    names = [f"%a{i}" for i in range(len(arguments))]
    inputs, outputs = list(map(type_of, arguments)), ", ".join(map(type_of, expected))
    text = f"""
    func.func @main({", ".join(map(": ".join, zip(names, inputs, strict=True)))}) -> ({outputs}) {{
      %r:{len(expected)} = "{name}"({", ".join(names)}) {region} {{{attributes}}}
          : ({", ".join(inputs)}) -> ({outputs})
      return {", ".join(f"%r#{i}" for i in range(len(expected)))} : {outputs}
    }}"""
    check_text(text, arguments, expected)
    if not name.startswith("tf."):
        check_text(as_pretty(text), arguments, expected)


def as_pretty(text):
    """The program as StableHLO itself prints it, once it has verified it."""
    with mlir.make_ir_context():
        return str(mlir.ir.Module.parse(text))


def integers(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("platform", ["cpu", "cu"])
@pytest.mark.parametrize("name", ["lgamma", "digamma"])
def test_the_calls_for_gamma_functions(name, platform):
    x = normal(2, 5)
    attributes = f'call_target_name = "{platform}_{name}_ffi"'
    check_op("stablehlo.custom_call", [x], np.asarray(getattr(lax, name)(x)), attributes)


def test_an_error_at_the_call_names_the_op_as_it_was_written():
    program = tensor_opt.compile("""
    func.func @main(%x: tensor<?xf64>, %y: tensor<?xf64>) -> tensor<?xf64> {
      %z = stablehlo.multiply %x, %y : tensor<?xf64>
      return %z : tensor<?xf64>
    }""")
    with pytest.raises(
        tensor_opt.CompileError, match=r"3:12: error: 'stablehlo\.multiply' op operands"
    ):
        program(normal(2), normal(3))


def test_tensorflow_elementwise():
    x = normal(5)
    check_op("tf.Floor", [x], np.floor(x))
    check_op("tf.Ceil", [x], np.ceil(x))
    check_op("tf.Identity", [x], x)


def test_tensorflow_bands_and_diagonals():
    a, v = normal(2, 4, 5), normal(2, 3)
    check_op("tf.MatrixBandPart", [a, np.int32(1), np.int32(-1)], np.triu(a, -1))
    diagonal = np.diag(v.ravel()).reshape(2, 3, 2, 3)
    check_op("tf.Diag", [v], diagonal)
    check_op("tf.DiagPart", [diagonal + (diagonal == 0)], v)


@pytest.mark.parametrize("pivoting", ["true", "false"])
def test_tensorflow_tridiagonal_solve(pivoting):
    diagonals, rhs = normal(2, 3, 6) + np.array([0, 8, 0])[:, None], normal(2, 6, 3)
    matrices = [np.diag(u[:-1], 1) + np.diag(d) + np.diag(s[1:], -1) for u, d, s in diagonals]
    solution = np.linalg.solve(matrices, rhs)
    check_op("tf.TridiagonalSolve", [diagonals, rhs], solution, f"partial_pivoting = {pivoting}")


def test_tensorflow_slice_from_a_corner_known_at_run_time():
    x = normal(4, 5)
    check_op("tf.Slice", [x, integers(1, 2), integers(3, 2)], x[1:, 2:4])


def test_tensorflow_with_unknown_sizes():
    compiled = tensor_opt.compile("""
    func.func @main(%x: tensor<?x?xf64>) -> tensor<?x?xf64> {
      %begin = "tf.Const"() {value = dense<[1, 0]> : tensor<2xi64>} : () -> tensor<2xi64>
      %size = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi64>} : () -> tensor<2xi64>
      %y = "tf.Slice"(%x, %begin, %size)
          : (tensor<?x?xf64>, tensor<2xi64>, tensor<2xi64>) -> tensor<*xf64>
      %z = "tf.Identity"(%y) : (tensor<*xf64>) -> tensor<?x?xf64>
      return %z : tensor<?x?xf64>
    }""")
    for x in normal(1, 2), normal(4, 3):
        assert_close(compiled(x), x[1:, :2])


def test_broadcasting():
    a, b, v = normal(3, 1), normal(2, 1, 4), normal(2)
    check_op("chlo.broadcast_subtract", [a, b], a - b)
    check_op("chlo.broadcast_select", [a > 0, b, v[0]], np.where(a > 0, b, v[0]))
    placed = "broadcast_dimensions = array<i64: 0>"
    less = f"{placed}, comparison_direction = #chlo<comparison_direction LT>"
    check_op("chlo.broadcast_compare", [v, b], v[:, None, None] < b, less)
    sizes = "broadcast_sizes = array<i64: 3>"
    check_op("stablehlo.broadcast", [v], np.tile(v, (3, 1)), sizes)


def test_small_chlo_ops():
    x = np.array([-np.inf, 0, np.nan, np.inf])
    check_op("chlo.is_inf", [x], np.isinf(x))
    check_op("chlo.is_neg_inf", [x], np.isneginf(x))
    check_op("chlo.is_pos_inf", [x], np.isposinf(x))
    check_op("chlo.constant_like", [x], np.full(4, 7, np.int32), "value = 7 : i32")
    z = normal(4) + 1j * normal(4, seed=1)
    check_op("chlo.conj", [z], z.conj())
    check_op("chlo.square", [z], z * z)


@pytest.mark.parametrize("config", ["ab,bc->ca", "bij,bjk->kbi", "ab,cd->c", "abc->ca"])
def test_einsum(config):
    terms = config.partition("->")[0].split(",")
    arguments = [normal(*(2 + ord(label) % 3 for label in term)) for term in terms]
    name = "stablehlo.einsum" if len(terms) == 2 else "stablehlo.unary_einsum"
    check_op(name, arguments, np.einsum(config, *arguments), f'einsum_config = "{config}"')


def test_dot_and_index_select():
    a, v, index = normal(2, 3, 4), normal(4), integers([2, 0], [1, 1])
    check_op("stablehlo.dot", [a[0], v], a[0] @ v)
    rows = np.stack([a[0, [2, 0]], a[1, [1, 1]]])
    check_op("stablehlo.torch_index_select", [a, index], rows, "dim = 1, batch_dims = 1")
    check_op("stablehlo.torch_index_select", [a, index], a[..., index], "dim = -1, batch_dims = 0")


def test_cholesky():
    a = normal(2, 3, 3)
    a = a @ a.mT + np.eye(3)
    check_op("stablehlo.cholesky", [a], np.linalg.cholesky(a), "lower = true")
    check_op("stablehlo.cholesky", [a], np.linalg.cholesky(a).mT)


def test_batch_norm():
    def normalize(x, scale, offset):
        return (x - x.mean((0, 1))) / jnp.sqrt(x.var((0, 1)) + 0.25) * scale + offset

    x, dy, scale, offset = normal(2, 5, 3), normal(2, 5, 3, seed=1), normal(3), normal(3, seed=1)
    moments = [x.mean((0, 1)), x.var((0, 1))]
    y, gradients = jax.vjp(normalize, x, scale, offset)
    options = "epsilon = 0.25 : f32, feature_index = 2"
    check_op("stablehlo.batch_norm_training", [x, scale, offset], [y, *moments], options)
    check_op("stablehlo.batch_norm_inference", [x, scale, offset, *moments], y, options)
    check_op("stablehlo.batch_norm_grad", [x, scale, *moments, dy], list(gradients(dy)), options)


def test_map():
    body = """({ ^bb0(%x: tensor<f64>, %y: tensor<f64>):
      %less = stablehlo.compare LT, %x, %y : (tensor<f64>, tensor<f64>) -> tensor<i1>
      stablehlo.return %less : tensor<i1> })"""
    x, y = normal(2, 3), normal(2, 3, seed=1)
    check_op("stablehlo.map", [x, y], x < y, "dimensions = array<i64: 0, 1>", body)


@pytest.mark.parametrize("step", [1, -1])
def test_scan(step):
    body = """({ ^bb0(%x: tensor<2xf64>, %total: tensor<2xf64>):
      %sum = stablehlo.add %x, %total : tensor<2xf64>
      stablehlo.return %sum, %sum : tensor<2xf64>, tensor<2xf64> })"""
    options = f"dimension = 1, is_reverse = {str(step < 0).lower()}"
    options += ", operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>"
    x, init = normal(2, 5), normal(2)
    sums = x[:, ::step].cumsum(1)[:, ::step] + init[:, None]
    check_op("chlo.scan", [x, init], [sums, x.sum(1) + init], options, body)


@pytest.mark.parametrize("predicate", [False, True])
def test_if(predicate):
    branch = "{ %c = stablehlo.constant dense<N> : tensor<i32> stablehlo.return %c : tensor<i32> }"
    branches = f"({branch.replace('N', '1')}, {branch.replace('N', '2')})"
    check_op("stablehlo.if", [np.bool_(predicate)], np.int32(2 - predicate), region=branches)


def test_ragged_dot_and_its_gradient():
    def function(lhs, rhs, sizes):
        return jax.value_and_grad(lambda *a: (lax.ragged_dot(*a, sizes) ** 2).sum(), (0, 1))(
            lhs, rhs
        )

    arguments = normal(7, 3), normal(3, 3, 5), integers(2, 0, 4)
    text = jax.jit(function).trace(*arguments).lower(lowering_platforms=("tpu",)).as_text()
    assert "chlo.ragged_dot" in text
    check_text(text, arguments, function(*arguments))


def test_approximate_top_k_is_exact():
    check_jax(lambda x: (lax.approx_max_k(x, 3), lax.approx_min_k(x, 2, 0)), normal(5, 9))


def test_dynamic_slices_of_scalars():
    def function(x, y):
        return lax.dynamic_update_slice(x, lax.dynamic_slice(y, (), ()), ())

    check_jax(function, np.array(1.0), np.array(2.0))


def test_generic_form_with_locations():
    def function(x):
        x = lax.composite(lambda x: x + 1, name="my.increment")(x)
        steps = lax.fori_loop(0, 3, lambda i, y: y.at[i].add(y[i + 1]), jnp.sort(x) @ x.T)
        return lax.conv(steps[None, None], x[None, None, :2, :2], (1, 2), "SAME"), x.argmax(0)

    x = normal(4, 3)
    module = jax.jit(function).lower(x).compiler_ir().operation
    text = module.get_asm(print_generic_op_form=True, enable_debug_info=True)
    check_text(text, [x], function(x))


def draw(distribution, a, b):
    element = ELEMENTS[a.dtype.name]
    text = f"""func.func @main(%a: tensor<{element}>, %b: tensor<{element}>)
        -> tensor<20000x{element}> {{
      %shape = stablehlo.constant dense<20000> : tensor<1xi64>
      %r = stablehlo.rng %a, %b, %shape, distribution = {distribution}
          : (tensor<{element}>, tensor<{element}>, tensor<1xi64>) -> tensor<20000x{element}>
      return %r : tensor<20000x{element}>
    }}"""
    return run(text, a, b)[0]


def test_rng():
    assert set(draw("UNIFORM", np.int32(-2), np.int32(3))) == {-2, -1, 0, 1, 2}
    uniform = draw("UNIFORM", np.float64(1), np.float64(3))
    assert 1 <= uniform.min() < 1.01
    assert 2.99 < uniform.max() < 3
    assert not np.array_equal(uniform, draw("UNIFORM", np.float64(1), np.float64(3)))
    gaussian = draw("NORMAL", np.float64(5), np.float64(2))
    np.testing.assert_allclose([gaussian.mean(), gaussian.std()], [5, 2], atol=0.15)


def test_a_narrower_product_rounds_its_result_and_not_its_operands():
    x, y = np.float32([1e5, 2049, -2048]), np.float32([2**-10, 1, 1])
    expected = np.float16(1e5 / 1024 + 1)
    check_jax(
        lambda x, y: lax.dot(x, y, preferred_element_type=np.float16), x, y, expected=expected
    )
    check_op("stablehlo.dot", [x, y], expected)
    numbers = "dimension_numbers = #stablehlo.conv<[b, f]x[o, i]->[b, f]>"
    groups = ", feature_group_count = 1 : i64, batch_group_count = 1 : i64"
    check_op("stablehlo.convolution", [x[None], y[None]], expected.reshape(1, 1), numbers + groups)


def test_a_complex_value_is_true_by_its_real_part():
    check_op("stablehlo.convert", [np.array([0, 1j, 1])], np.array([False, False, True]))


def test_select_and_scatter_in_a_wider_type():
    regions = """({ ^bb0(%p: tensor<i8>, %q: tensor<i8>):
        %keep = stablehlo.compare GE, %p, %q : (tensor<i8>, tensor<i8>) -> tensor<i1>
        stablehlo.return %keep : tensor<i1>
    }, { ^bb0(%p: tensor<i32>, %q: tensor<i32>):
        %sum = stablehlo.add %p, %q : tensor<i32>
        stablehlo.return %sum : tensor<i32> })"""
    arguments = [np.int8([1, 5, 2]), np.int8([100, 100]), np.int8(0)]
    window = "window_dimensions = array<i64: 2>"
    check_op("stablehlo.select_and_scatter", arguments, integers(0, 200, 0), window, regions)
