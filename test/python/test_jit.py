"""tensor_opt.jit, and compiled code inside jax.jit."""

import collections
import functools
import gc
import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, lower
from programs_for_tools import CHECK_EQUAL, add

X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)
W = np.linspace(0.5, 2, 3, dtype=np.float32)
Pair = collections.namedtuple("Pair", "first second")


def assert_same(got, want):
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert_close(np.asarray(ours), np.asarray(theirs))


def loss(w, x):
    return jnp.sum(jnp.tanh(x * w) ** 2)


@tensor_opt.jit(static_argnames="times")
def repeat(x, times=2):
    """Tiles x."""
    return jnp.tile(x, times)


@pytest.fixture(params=[np.asarray, jnp.asarray], ids=["numpy", "jax"])
def array(request):
    return request.param


@pytest.fixture
def compilations(monkeypatch):
    """The programs that are compiled during a test."""
    texts, compile = [], tensor_opt.compile

    @functools.wraps(compile)
    def record(text, **options):
        texts.append(text)
        return compile(text, **options)

    monkeypatch.setattr(tensor_opt, "compile", record)
    return texts


def test_pytrees_and_keywords(array):
    def function(tree, unused, *, scale, self=None):
        return {"sum": tree["a"].first + tree["b"][0] * scale, "rest": [None, (tree["b"][1], 3)]}

    args = {"a": Pair(array(X), None), "b": [W, True]}, np.arange(4)
    got = tensor_opt.jit(function)(*args, scale=2, self=None)
    assert_same(got, jax.jit(function)(*args, scale=2))
    assert type(got["sum"]) is type(array(X))
    assert tensor_opt.jit(lambda x: None)(array(X)) is None
    assert_same(tensor_opt.jit(lambda x: (x,))(array(X)), (X,))


def test_static_arguments(array):
    x = array(W)
    assert [len(y) for y in (repeat(x), repeat(x, 3), repeat(x, times=1))] == [6, 9, 3]
    scale = tensor_opt.jit(lambda n, by: n * by, static_argnums=-1)
    integers = array(np.arange(2))
    assert [scale(integers, by).dtype.kind for by in (1, 1.0)] == ["i", "f"]
    with pytest.raises(ValueError, match="Non-hashable static"):
        repeat(x, [2])
    with pytest.raises(ValueError, match="static_argnames"):
        tensor_opt.jit(loss, static_argnames="nothing")


def test_the_cache_is_by_shape_and_type(array, compilations):
    function = tensor_opt.jit(lambda x, n: x * n)
    for x, n in (X, 2), (X + 1, 3), (X.T, 2), (X.astype(np.float64), 2), (X, 0.5), (X, 4):
        assert_same(function(array(x), n), x * n)
    assert len(compilations) == 4


def test_a_cached_call_does_not_drop_a_mask():
    function = tensor_opt.jit(jnp.sum)
    function(X)
    with pytest.raises(ValueError, match="masked arrays"):
        function(np.ma.masked_less(X, 0))


def test_types_follow_the_x64_setting():
    function, x = tensor_opt.jit(lambda x, n: (x + 1, n)), np.ones(2)
    assert [y.dtype for y in function(x, 1)] == [np.float64, np.int64]
    with jax.enable_x64(False):
        assert [y.dtype for y in function(x, 1)] == [np.float32, np.int32]


TRANSFORMATIONS = {
    "grad": lambda f: jax.grad(f, (0, 1)),
    "vmap": lambda f: jax.vmap(f, (None, 0)),
    "vmap-of-grad": lambda f: jax.vmap(jax.value_and_grad(f), (None, 0)),
    "grad-of-vmap": lambda f: jax.grad(lambda w, x: jax.vmap(f, (0, 1))(w, x).sum()),
    "hessian": jax.hessian,
    "grad-of-grad": lambda f: jax.grad(lambda w, x: jax.grad(f)(w, x).sum()),
    "scan": lambda f: jax.grad(lambda w, x: jax.lax.map(lambda row: f(w, row), x).sum()),
    "checkpoint": lambda f: jax.grad(jax.checkpoint(f)),
}


@pytest.mark.sample(2)
@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_it_composes(name):
    transform = TRANSFORMATIONS[name]
    want = jax.jit(transform(loss))(W, X)
    assert_same(tensor_opt.jit(transform(loss))(W, X), want)
    assert_same(tensor_opt.jit(transform(tensor_opt.jit(loss)))(W, X), want)
    inside_xla = jax.jit(transform(tensor_opt.jit(loss)))
    assert_same(inside_xla(W, X), want)
    assert "tanh" not in inside_xla.lower(W, X).as_text()


def test_an_eager_gradient_compiles_once(compilations):
    gradient = jax.grad(tensor_opt.jit(loss))
    gradient(W, X)
    compilations.clear()
    assert_same(gradient(W + 1, X), jax.grad(loss)(W + 1, X))
    assert not compilations


def test_derivatives_pass_by_integers_and_keep_custom_rules():
    @jax.custom_vjp
    def clipped(x):
        return x

    clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))

    def function(x, at):
        return 10 * clipped(x)[at], jnp.argmax(x)

    got = jax.grad(tensor_opt.jit(function), has_aux=True)(W, 1)
    assert_same(got, (np.float32([0, 1, 0]), np.int64(2)))


def test_a_closure_over_a_tracer():
    got = jax.grad(lambda w: tensor_opt.jit(lambda x: loss(w, x))(X))(W)
    assert_same(got, jax.grad(loss)(W, X))


def test_random_keys():
    key = tensor_opt.jit(jax.random.key)(7)
    draw = tensor_opt.jit(lambda key: (jax.random.bits(key, (4,)), jax.random.split(key)))
    bits, keys = draw(key)
    assert_same(bits, jax.random.bits(jax.random.key(7), (4,)))
    assert (keys == jax.random.split(key)).all()


def test_it_stands_in_for_the_function():
    class Model:
        size = 2

        @tensor_opt.jit(static_argnums=0, threads=1)
        def head(self, x):
            return x[: self.size]

    assert_same(Model().head(W), W[:2])
    assert (repeat.__name__, repeat.__doc__) == ("repeat", "Tiles x.")
    with jax.disable_jit():
        assert tensor_opt.jit(lambda x: 1 if x > 0 else 2)(np.float32(3)) == 1


def test_it_pickles():
    assert pickle.loads(pickle.dumps(repeat)) is repeat
    assert_same(pickle.loads(pickle.dumps(tensor_opt.jit(loss)))(W, X), loss(W, X))


def test_an_error_names_the_line_of_python(array):
    def function(x):
        return jax.ffi.ffi_call("unheard_of", jax.ShapeDtypeStruct(x.shape, x.dtype))(x)

    place = f"test_jit.py:{function.__code__.co_firstlineno + 1}:"
    with pytest.raises(tensor_opt.CompileError, match=f"(?s)unheard_of.*{place}"):
        tensor_opt.jit(function)(array(X))


def test_wrong_use(array):
    with pytest.raises(TypeError, match="expected a function"):
        tensor_opt.jit("text")
    with pytest.raises(TypeError, match="no argument 'backend'"):
        tensor_opt.jit(loss, backend="cpu")
    with pytest.raises(TypeError, match="str"):
        tensor_opt.jit(loss)(array(W), "text")
    with pytest.raises(jax.errors.TracerBoolConversionError, match="argument flag"):
        tensor_opt.jit(lambda flag: 1 if flag else 2)(array(True))
    with pytest.raises(tensor_opt.CompileError, match="callback"):
        tensor_opt.jit(lambda x: jax.debug.print("{}", x))(array(X))


def test_a_compiled_function_inside_jax():
    total = tensor_opt.compile(add("?xf32"))
    assert_same(jax.jit(lambda w: total(w, W) * 2)(W), 4 * W)
    assert_same(jax.vmap(total, (1, None))(X, W[:2]), X.T + W[:2])
    both = tensor_opt.compile(lower(lambda w, s: (w * s, w > s), W, np.float32(0)))
    assert_same(jax.jit(lambda w, s: both(w, s))(W, 1), (W, W > 1))

    with pytest.raises(ValueError, match=r"expected \?xf32, but received 2x3xf32"):
        jax.jit(lambda x: total(x, x))(X)
    with pytest.raises(TypeError, match="expects 2 arguments, but received 3"):
        jax.jit(lambda w: total(w, w, w))(W)
    with pytest.raises(TypeError, match="cannot be differentiated"):
        jax.grad(lambda w: total(w, w).sum())(W)
    with pytest.raises(tensor_opt.CompileError, match="inside tensor_opt.jit"):
        tensor_opt.jit(lambda w: total(w, w))(W)


def test_xla_keeps_the_code_alive():
    executable = jax.jit(lambda w: tensor_opt.compile(add("3xf32"))(w, w)).lower(W).compile()
    jax.clear_caches()
    gc.collect()
    assert_same(executable(W), 2 * W)


def test_a_failure_inside_xla_raises():
    check = tensor_opt.compile(CHECK_EQUAL)
    with pytest.raises(jax.errors.JaxRuntimeError, match="expect_eq"):
        jax.jit(lambda x: check(x, 2))(1).block_until_ready()
