"""tensor_opt.jit, and compiled code inside jax.jit."""

import collections
import functools
import gc
import pickle
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify

import tensor_opt
from harness import assert_close, lower, run_python
from programs_for_tools import CHECK_EQUAL, add
from tensor_opt._compile import Recipe
from tensor_opt._jax import ffi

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


@pytest.fixture(autouse=True)
def constants_as_jax_has_them():
    """With the limit that JAX 0.12 has by default, and conftest.py lifts."""
    lifted = jax.config.jax_embedded_constants_max_bytes
    jax.config.update("jax_embedded_constants_max_bytes", 1024)
    yield
    jax.config.update("jax_embedded_constants_max_bytes", lifted)


@pytest.fixture
def compilations(monkeypatch):
    """The programs that are compiled during a test."""
    recipes, compile = [], Recipe.compile
    monkeypatch.setattr(Recipe, "compile", lambda *args: recipes.append(args[0]) or compile(*args))
    return recipes


def test_pytrees_and_keywords(array):
    def function(tree, unused, *, scale, self=None):
        return {"sum": tree["a"].first + tree["b"][0] * scale, "rest": [None, (tree["b"][1], 3)]}

    args = {"a": Pair(array(X), None), "b": [W, True]}, np.arange(4)
    got = tensor_opt.jit(function)(*args, scale=2, self=None)
    assert_same(got, jax.jit(function)(*args, scale=2))
    assert type(got["sum"]) is type(array(X))
    assert tensor_opt.jit(lambda x: None)(array(X)) is None
    assert_same(tensor_opt.jit(lambda x: (x,))(array(X)), (X,))


def test_what_is_never_used_need_not_be_supported(array):
    @tensor_opt.jit
    def function(unused, x):
        jax.pure_callback(np.sort, unused, unused)
        return x + 1

    assert_same(function(array(X), W), W + 1)
    assert_same(jax.jit(function, keep_unused=True)(X, W), W + 1)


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


def loss_and_norm(w):
    return ((w - 1) ** 2).sum(), jnp.linalg.norm(w)


def loss_and_halved(x):
    return (x * x).sum(), lax.while_loop(lambda c: c > 0.1, lambda c: c / 2, x.sum() + 9)


@jax.custom_jvp
def counts_zeros(x, y):
    return x * y


@functools.partial(counts_zeros.defjvp, symbolic_zeros=True)
def _(primals, tangents):
    known = [t for t in tangents if not isinstance(t, jax.custom_derivatives.SymbolicZero)]
    return counts_zeros(*primals), len(known) * known[0]


def accumulate(total, x):
    total[...] += x * x


def through_a_reference(jit):
    total = jax.new_ref(jnp.ones(3, np.float32))
    jit(accumulate)(total, W)
    jit(lambda x: accumulate(total, x))(W)
    return total[...]


def with_x64_inside(jit):
    def outer(x):
        with jax.enable_x64(True):
            return jit(lambda y: (y + 1e-10) - y)(x.astype(np.float64)).astype(np.float32)

    with jax.enable_x64(False):
        return jax.jit(outer)(W)


def named_axis(x):
    return x * lax.psum(x, "i") + lax.axis_index("i")


ZEROS = np.zeros(3, np.float32)
TABLE = np.linspace(0, 1, 3000, dtype=np.float32).reshape(1000, 3)
SAVE_DOTS = jax.checkpoint_policies.dots_saveable

USES = {
    "auxiliary-at-zero": lambda jit: jax.grad(jit(loss_and_norm), has_aux=True)(ZEROS),
    "unused-result": lambda jit: jax.grad(lambda x: jit(lambda x: (2 * x, jnp.log(x)))(x)[0].sum())(
        ZEROS
    ),
    "constant-result": lambda jit: jax.jacfwd(
        lambda x: x + jnp.sqrt(jit(lambda x: (2 * x, jnp.zeros(3)))(x)[1])
    )(W),
    "beside-a-while": lambda jit: jax.grad(jit(loss_and_halved), has_aux=True)(W),
    "jvp-of-a-while": lambda jit: jax.jvp(jit(loss_and_halved), (W,), (W,)),
    "symbolic-zeros": lambda jit: jax.grad(lambda x: jit(counts_zeros)(x, W).sum())(W),
    "linearize": lambda jit: jax.linearize(jit(loss), W, X)[1](W, X),
    "linear-transpose": lambda jit: jax.linear_transpose(jit(jnp.cumsum), W)(W),
    "float0": lambda jit: jax.grad(jit(lambda x, i: x[i] ** 2), (0, 1), allow_int=True)(W, 1)[0],
    "checkpoint-policy": lambda jit: jax.grad(
        jax.checkpoint(jit(lambda w: jnp.sin(X @ w).sum()), policy=SAVE_DOTS)
    )(W),
    "unmapped-result": lambda jit: jax.vmap(jit(lambda x, w: (x * w, w + 1)), (0, None), (0, None))(
        X, W
    ),
    "named-axis": lambda jit: jax.vmap(jit(named_axis), axis_name="i")(X),
    "reference": through_a_reference,
    "x64-inside": with_x64_inside,
    "large-constant": lambda jit: jit(lambda w: TABLE * w)(W),
    "gradient-with-a-large-constant": lambda jit: jax.grad(jit(lambda w: loss(w, TABLE) / 99))(W),
}


@pytest.mark.parametrize("name", USES)
def test_jax_transforms_it_as_its_own_jit(name, compilations):
    assert_same(USES[name](tensor_opt.jit), USES[name](jax.jit))
    assert compilations


def test_the_transformed_function_keeps_its_options(compilations):
    jax.vmap(jax.grad(tensor_opt.jit(loss, optimize=False)), (None, 0))(W, X)
    assert [recipe.optimize for recipe in compilations] == [False] * 2


def test_other_jits_stay_with_xla(compilations):
    tensor_opt.jit(loss)
    assert "tanh" in jax.jit(jax.jit(loss)).lower(W, X).as_text()
    assert not compilations
    with pytest.raises(NotImplementedError, match="lowered for cuda"):
        jax.jit(tensor_opt.jit(loss)).trace(W, X).lower(lowering_platforms=("cuda",))


def test_checkify_sees_inside(compilations):
    @tensor_opt.jit
    def function(x, at):
        checkify.check(x[0] < 9, "{} is too large", x[0])
        return jnp.log(x)[at]

    checked = checkify.checkify(function, checkify.all_checks)
    assert checked(W, 1)[0].get() is None
    for x, at, message in (-W, 1, "nan"), (W, 5, "out-of-bounds"), (20 * W, 1, "10.0 is too large"):
        assert message in checked(x, at)[0].get()
    assert len(compilations) == 1


@pytest.mark.parametrize("setting, bad", [(jax.debug_nans, -W), (jax.debug_infs, ZEROS)])
def test_debugging_finds_the_op(array, setting, bad):
    function = tensor_opt.jit(lambda x: jnp.log(x) + 1)
    function(array(bad))
    with setting(True):
        assert type(function(array(W))) is type(array(W))
        with pytest.raises(FloatingPointError, match="encountered in log"):
            function(array(bad))


def test_debugging_finds_a_nan_in_a_gradient():
    with jax.debug_nans(True), pytest.raises(FloatingPointError):
        jax.grad(tensor_opt.jit(jnp.linalg.norm))(ZEROS)


def test_clearing_jax_caches_traces_again(array):
    scale = [2]
    function = tensor_opt.jit(lambda x: x * scale[0])
    function(array(W))
    scale[0] = 3
    assert_same(function(array(W)), 2 * W)
    jax.clear_caches()
    assert_same(function(array(W)), 3 * W)


def test_a_cached_call_follows_the_settings(array):
    function = tensor_opt.jit(jnp.add)
    function(array(X), W)
    with jax.numpy_rank_promotion("raise"), pytest.raises(ValueError, match="rank_promotion"):
        function(array(X), W)


@pytest.mark.parametrize(
    "use",
    [lambda f: f(W), lambda f: f(jnp.asarray(W)), lambda f: jax.vmap(jax.grad(f))(X)],
    ids=["numpy", "jax", "transformed"],
)
def test_a_dropped_function_frees_its_constants_and_code(use, monkeypatch):
    held, compile = [], Recipe.compile

    def watch(value):
        held.append(weakref.ref(value))
        return value

    def use_once(table):
        jax.block_until_ready(use(tensor_opt.jit(lambda w: loss(w, table))))

    monkeypatch.setattr(Recipe, "compile", lambda *args: watch(compile(*args)))
    use_once(watch(TABLE.copy()))
    # Each of JAX's caches lets go of the next one's key.
    while gc.collect():
        pass
    assert len(held) > 1 and not any(reference() is not None for reference in held)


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


def test_callbacks(array, capsys):
    def noisy(x):
        for i in range(2):
            jax.debug.print("{} {}", i, x.sum(), ordered=True)
        return jax.pure_callback(np.negative, x, x) + 1

    assert_same(tensor_opt.jit(noisy)(array(np.ones(3, np.float32))), np.zeros(3, np.float32))
    jax.effects_barrier()
    assert capsys.readouterr().out == "0 3.0\n1 3.0\n"

    def refuse(x):
        raise KeyError("no such row")

    with pytest.raises(
        (tensor_opt.ExecutionError, jax.errors.JaxRuntimeError), match="no such row"
    ):
        jax.block_until_ready(tensor_opt.jit(lambda x: jax.pure_callback(refuse, x, x))(array(W)))


def test_an_unmapped_result_and_taylor_series():
    from jax.experimental.jet import jet

    pair = tensor_opt.jit(lambda x, w: (x * 2, w + 1))
    assert_same(jax.vmap(pair, (0, None), (0, None))(X, W), (X * 2, W + 1))
    got, want = (jet(jit(jnp.exp), (W,), ((W, W),)) for jit in (tensor_opt.jit, jax.jit))
    np.testing.assert_allclose(jax.tree.leaves(got), jax.tree.leaves(want), rtol=1e-5)


def test_explain_and_profile_name_python_lines(array):
    @tensor_opt.jit(donate_argnums=0, static_argnames="power")
    def model(x, key, power):
        return jnp.tanh(x) ** power + jax.random.uniform(key, dtype=x.dtype)

    x, key = array(np.ones(1000, np.float32)), jax.random.key(0)
    place = f"test_jit.py:{model.__wrapped__.__code__.co_firstlineno + 2}"
    assert place in model.explain(x, key, power=2)
    profile = model.profile(x, key, power=2)
    assert place in profile and "GB/s" in profile and np.all(x == 1)

    total = tensor_opt.compile(add("?xf32"))
    assert "add:" in total.explain(x, x) and "time: " in total.profile(x, x)
    with pytest.raises(TypeError, match="expects 2 arguments"):
        total.explain(x)


def test_a_jax_that_lacks_a_private_name_is_named():
    script = """
import jax, tensor_opt
del jax._src.util.weakref_cache_key_types
try:
    tensor_opt.jit(abs)
except ImportError as error:
    print(error)
"""
    assert f"cannot serve JAX {jax.__version__}" in run_python("-c", script)


def test_a_map_over_devices_is_refused():
    mesh, rows = jax.sharding.Mesh(jax.devices("cpu")[:1], "i"), jax.sharding.PartitionSpec("i")
    mapped = jax.shard_map(tensor_opt.jit(jnp.sin), mesh=mesh, in_specs=rows, out_specs=rows)
    with pytest.raises(NotImplementedError, match="inside shard_map"):
        jax.jit(mapped)(W)


def test_a_compiled_function_inside_jax():
    total = tensor_opt.compile(add("?xf32"))
    assert_same(jax.jit(lambda w: total(w, W) * 2)(W), 4 * W)
    assert_same(jax.vmap(total, (1, None))(X, W[:2]), X.T + W[:2])
    with jax.disable_jit():
        assert_same(jax.vmap(total)(X, X), 2 * X)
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


def test_a_dropped_compiled_function_leaves_nothing_in_jax():
    def count_calls():
        while gc.collect():
            pass
        return sum(type(value) is ffi._Call for value in gc.get_objects())

    def use_once(total):
        jax.jit(lambda w: total(w, w))(W).block_until_ready()
        jax.vmap(total)(X, X).block_until_ready()

    before = count_calls()
    use_once(tensor_opt.compile(add("3xf32")))
    assert count_calls() <= before


def test_a_constant_that_is_not_in_the_text_is_explained():
    text = add("3xf32").replace("tensor<3xf32>", "tensor<3xf32> {jax.const = true}", 1)
    with pytest.raises(TypeError, match="JAX left 1 large constant out of the text"):
        tensor_opt.compile(text)(W)
    exported = jax.export.export(jax.jit(lambda w: TABLE * w))(W)
    assert_same(tensor_opt.compile(exported.mlir_module())(W), TABLE * W)


def test_xla_keeps_the_code_alive():
    executable = jax.jit(lambda w: tensor_opt.compile(add("3xf32"))(w, w)).lower(W).compile()
    jax.clear_caches()
    gc.collect()
    assert_same(executable(W), 2 * W)


def test_a_failure_inside_xla_raises():
    check = tensor_opt.compile(CHECK_EQUAL)
    with pytest.raises(jax.errors.JaxRuntimeError, match="expect_eq"):
        jax.jit(lambda x: check(x, 2))(1).block_until_ready()


def test_numpy_arguments_stay_inside_a_transformation():
    data = -np.ones(3, np.float32)
    checked = checkify.checkify(lambda: tensor_opt.jit(jnp.log)(data), checkify.float_checks)
    assert "nan" in checked()[0].get()
    double = tensor_opt.jit(lambda a: a * 2)
    assert jax.jit(lambda x: double(2.0) * x)(jnp.ones(2, jnp.bfloat16)).dtype == jnp.bfloat16
    assert jax.jit(lambda i: double(data)[i])(1) == -2
