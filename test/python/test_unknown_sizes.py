"""Programs with `?` sizes, and JAX's exports with symbolic shapes and several platforms."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import tensor_opt
from harness import assert_close, check_text, leaves, run_tool


def window_sum(x):
    n = x.shape[0]
    return lax.reduce_window(x, 0.0, lax.add, (n - 1, 2), (1, 1), ((1, n), (0, 0)))


def convolve(x):
    return lax.conv_general_dilated(x.T[None], jnp.ones((2, 4, 3), x.dtype), (2,), "SAME")


def slice_at_run_time(x):
    start = jnp.argmax(x[:, 0])
    return lax.dynamic_slice(x, (start, start), (x.shape[0] - 2, 2))


def random_bits(x):
    return lax.rng_bit_generator(jnp.arange(2, dtype=jnp.uint64), x.shape, jnp.uint32)


def solve(x):
    return jnp.linalg.solve(x @ x.T + 9 * jnp.eye(x.shape[0], dtype=x.dtype), x)


FUNCTIONS = {
    "softmax": lambda x: jax.nn.softmax(x @ x.T),
    "mean": lambda x: x - x.mean(axis=0),
    "reshape": lambda x: x.reshape(2, -1).T,
    "concatenate": lambda x: jnp.concatenate([x, x[1:], x[::-2]]),
    "pad": lambda x: lax.pad(x, 1.0, ((x.shape[0], -1, 1), (0, 1, 0))),
    "tril": lambda x: jnp.tril(x @ x.T),
    "gather": lambda x: (x[:, jnp.array([3, 0])], x[jnp.arange(x.shape[0]) // 2]),
    "scatter": lambda x: x.at[1:].add(x[:-1]),
    "cumsum": lambda x: jnp.cumsum(x, axis=0),
    "sort": lambda x: (jnp.argsort(x, axis=0), x.argmax(axis=0)),
    "top_k": lambda x: (lax.top_k(x.T, x.shape[0] - 1), lax.top_k(x, 2)),
    "approx_top_k": lambda x: (lax.approx_max_k(x.T, x.shape[0] - 1), lax.approx_min_k(x, 2)),
    "special": lambda x: (jax.scipy.special.erf(x), jnp.sinh(x), lax.lgamma(x * x + 3)),
    "scan": lambda x: lax.scan(lambda total, row: (total + row, total), x[0], x),
    "loop": lambda x: lax.fori_loop(0, x.shape[0], lambda i, y: y.at[i].mul(2), x),
    "cond": lambda x: lax.cond(x[0, 0] > 0, lambda: x + x.shape[0], lambda: jnp.ones_like(x)),
    "gradient": jax.grad(lambda x: jnp.tanh(x[1:] @ x.T).sum()),
    "fft": lambda x: jnp.fft.rfft(x),
    "random": lambda x: jax.random.bits(jax.random.key(0), x.shape, jnp.uint32),
    "qr": lambda x: abs(jnp.linalg.qr(x.reshape(-1, 2, 2))[1]),
    "window": window_sum,
    "convolve": convolve,
    "slice_at_run_time": slice_at_run_time,
    "random_bits": random_bits,
    "solve": solve,
}


def exported(function, *shapes, constraints=(), platforms=None):
    scope = export.SymbolicScope(constraints)
    types = [
        jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), np.float64)
        for shape in shapes
    ]
    return export.export(jax.jit(function), platforms=platforms)(*types).mlir_module()


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_one_export_runs_on_several_sizes(name):
    function = FUNCTIONS[name]
    compiled = tensor_opt.compile(exported(function, "n, 4", constraints=["n >= 3"]))
    for x in normal(3, 4), normal(10, 4):
        assert compiled.is_general(x)
        expected = leaves(jax.jit(function)(x))
        for got, want in zip(leaves(compiled(x)), expected, strict=True):
            assert_close(got, want)


@pytest.mark.parametrize(
    ("shapes", "sizes", "message"),
    [
        (["n", "n"], [3, 4], r"args\[1\].shape\[0\] \(= 4\) and the specification 'n' \(= 3\)"),
        (["2*n", "m"], [5, 1], "Division had remainder 1"),
        (["n", "m"], [0, 1], "Expected value >= 1 for dimension variable 'n'"),
    ],
)
def test_a_broken_shape_assertion_gives_its_message(shapes, sizes, message):
    compiled = tensor_opt.compile(exported(lambda x, y: x.sum() + y, *shapes))
    with pytest.raises(Exception, match=message):
        compiled(*map(normal, sizes))
    assert_close(compiled(np.ones(2), np.ones(2)), np.full(2, 3.0))


@pytest.mark.parametrize("platforms", [("cpu", "tpu"), ("tpu", "cuda", "cpu")])
def test_an_export_for_several_platforms_runs_as_for_the_cpu(platforms):
    def function(x):
        values = jnp.linalg.eigvalsh(x @ x.T)
        return lax.platform_dependent(values, cpu=lambda v: v + 1, default=lambda v: v - 1)

    x = normal(3, 4)
    check_text(exported(function, "3, 4", platforms=platforms), [x], function(x))


def test_a_platform_that_matters_is_never_guessed():
    def function(x):
        return lax.platform_dependent(x, cpu=lambda v: v + 1, default=lambda v: v - 1)

    text, x = exported(function, "n", platforms=("cuda", "cpu")), normal(3)
    with pytest.raises(tensor_opt.CompileError, match="does not say which platform is the CPU"):
        tensor_opt.compile(text)
    chosen = run_tool("tensor-opt", "--topt-import=platform-index=1", stdin=text)
    check_text(chosen.stdout, [x], x + 1)


@pytest.mark.parametrize("platforms", [("cuda", "cpu"), ("tpu", "rocm", "cpu")])
def test_platforms_that_mean_the_same_need_no_choice(platforms):
    def function(x):
        return jnp.diagonal(x).cumsum() + jax.random.uniform(jax.random.key(1), (3,))

    x = normal(3, 3)
    check_text(exported(function, "3, 3", platforms=platforms), [x], function(x))


def test_sizes_pass_through_loops_and_calls():
    compiled = tensor_opt.compile("""
    func.func private @twice(%x: tensor<?xf64>) -> tensor<?xf64> {
      %y = stablehlo.concatenate %x, %x, dim = 0 : (tensor<?xf64>, tensor<?xf64>) -> tensor<?xf64>
      return %y : tensor<?xf64>
    }
    func.func @main(%x: tensor<?xf64>) -> tensor<?xf64> {
      %a = call @twice(%x) : (tensor<?xf64>) -> tensor<?xf64>
      %b = call @twice(%a) : (tensor<?xf64>) -> tensor<?xf64>
      %true = stablehlo.constant dense<true> : tensor<i1>
      %r:2 = stablehlo.while(%y = %b, %go = %true) : tensor<?xf64>, tensor<i1> cond {
        stablehlo.return %go : tensor<i1>
      } do {
        %next = stablehlo.add %y, %b : tensor<?xf64>
        %stop = stablehlo.not %go : tensor<i1>
        stablehlo.return %next, %stop : tensor<?xf64>, tensor<i1>
      }
      return %r#0 : tensor<?xf64>
    }""")
    for size in 0, 1, 5:
        assert_close(compiled(normal(size)), 2 * np.tile(normal(size), 4))


def test_a_call_of_lapack_may_declare_unknown_sizes():
    text = """func.func @main(%a: tensor<?x1xf64>) -> tensor<?x1xf64> {
      %r:2 = stablehlo.custom_call @lapack_dgeqrf_ffi(%a)
          : (tensor<?x1xf64>) -> (tensor<?x1xf64>, tensor<1xf64>)
      return %r#0 : tensor<?x1xf64>
    }"""
    check_text(text, [np.array([[3.0], [4]])], np.array([[-5], [0.5]]))
