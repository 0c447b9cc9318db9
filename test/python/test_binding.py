"""Bound arguments: the same bits as without them, and the work that they save is gone."""

import gc
import pickle

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from harness import GPU, assert_close, leaves, lower

RANDOM = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return (RANDOM.standard_normal(shape) * (30 if dtype == np.int8 else 1)).astype(dtype)


def convolve(w, scale, x):
    layout = "NHWC", "HWIO", "NHWC"
    y = jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", dimension_numbers=layout)
    return jax.nn.relu(y * jax.lax.rsqrt(scale * scale + 1))


def recur(w, x):
    return jax.lax.fori_loop(0, 3, lambda _, h: jnp.tanh(h @ w), x)


def whole(w, x):
    return jnp.matmul(x, w, preferred_element_type=np.int32)


def by_group(w, scales, x):
    return x @ (w.astype(x.dtype) * jnp.repeat(scales, 32, 0))


def mix(w, x):
    for _ in range(3):
        x = jax.nn.standardize(x)
    return jnp.tanh(x @ w) @ w.T


BF16, INT4 = ml_dtypes.bfloat16, ml_dtypes.int4
#: All arguments but the last are bound.
PROGRAMS = {
    "product": (lambda w, x: x @ w, normal(300, 517), normal(67, 300)),
    "transposed": (lambda w, x: x @ w.T, normal(211, 1300), normal(40, 1300)),
    "one row": (lambda w, x: x @ w, normal(700, 1001), normal(1, 700)),
    "few rows": (
        lambda w, x: x @ w.astype(x.dtype),
        normal(900, 2001, dtype=np.int8),
        normal(5, 900),
    ),
    "batched": (lambda w, x: x @ w, normal(3, 130, 150), normal(3, 45, 130)),
    "shared": (lambda w, x: jnp.tanh(x @ w) @ w, normal(256, 256), normal(50, 256)),
    "many stages": (mix, normal(96, 384), normal(3000, 96)),
    "bf16": (lambda w, x: x @ w, normal(301, 259, dtype=BF16), normal(35, 301, dtype=BF16)),
    "f64": (lambda w, x: x @ w, normal(200, 203, dtype=float), normal(35, 200, dtype=float)),
    "bytes": (whole, normal(301, 259, dtype=np.int8), normal(35, 301, dtype=np.int8)),
    "bytes, few rows": (whole, normal(2101, 1003, dtype=np.int8), normal(3, 2101, dtype=np.int8)),
    "bytes, many rows": (whole, normal(301, 259, dtype=np.int8), normal(150, 301, dtype=np.int8)),
    "int4, one row": (by_group, normal(1024, 1100, dtype=INT4), normal(32, 1100), normal(1, 1024)),
    "int4, few rows": (by_group, normal(1024, 1099, dtype=INT4), normal(32, 1099), normal(7, 1024)),
    "int4": (by_group, normal(1024, 1100, dtype=INT4), normal(32, 1100), normal(50, 1024)),
    "convolution": (convolve, normal(3, 3, 40, 70), normal(70), normal(1, 13, 11, 40)),
    "loop": (recur, normal(200, 200), normal(33, 200)),
    "solve": (lambda a, x: jnp.linalg.solve(a, x), normal(90, 90), normal(90, 2)),
    "results": (lambda w, x: (w, w * 2, jnp.sort(w), w.sum() + x), normal(100), normal()),
    "unused": (lambda w, x: x + 1, normal(3), normal(3)),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_bits_are_the_same(name):
    program, *weights, x = PROGRAMS[name]
    function = tensor_opt.compile(lower(program, *weights, x))
    bound = function.bind(*weights)
    for given in x, -x:
        for got, want in zip(leaves(bound(given)), leaves(function(*weights, given)), strict=True):
            assert_close(got, want, rtol=0)


@pytest.mark.parametrize("options", [{"optimize": False}, {"target": GPU}, {"threads": 1}])
def test_other_options(options):
    program, *weights, x = PROGRAMS["convolution"]
    function = tensor_opt.compile(lower(program, *weights, x), **options)
    assert_close(function.bind(*weights)(x), function(*weights, x), rtol=0)


def test_packing_and_folding_leave_the_call():
    program, *weights, x = PROGRAMS["convolution"]
    function = tensor_opt.compile(lower(program, *weights, x))
    assert "rsqrt" in function.explain()
    report = function.bind(*weights).explain()
    assert "packed once" in report
    assert "rsqrt" not in report


def test_arguments_are_skipped_and_bound_in_turns():
    a, b, c = normal(3), normal(3), normal(3)
    function = tensor_opt.compile(lower(lambda a, b, c: (a - b) / c, a, b, c))
    rest = function.bind(..., b)
    for got in rest(a, c), rest.bind(a)(c), rest.bind(..., c)(a), function.bind(a, b, c)():
        assert_close(got, (a - b) / c)


def test_a_later_change_to_the_array_is_not_seen():
    program, w, x = PROGRAMS["product"]
    function, mine = tensor_opt.compile(lower(lambda w, x: x @ w + w[0], w, x)), w.copy()
    view = mine.view()
    view.flags.writeable = False
    bound = function.bind(view)
    mine[:] = 0
    del mine, view
    gc.collect()
    assert_close(bound(x), function(w, x), rtol=0)


def test_a_donated_argument_after_a_bound_one():
    w, state = normal(4), normal(1000, 4)
    text = lower(lambda w, state: state.at[3].set(jnp.exp(w)), w, state)
    function = tensor_opt.compile(text, donate_argnums=1)
    result = function.bind(w)(state)
    assert np.shares_memory(result, state)
    assert_close(result[3], np.exp(w))
    with pytest.raises(ValueError, match="argument 1 cannot be bound, since it is donated"):
        function.bind(w, state)


def test_open_sizes():
    _, w, x = PROGRAMS["product"]
    rows = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 300"), np.float32)
    exported = jax.export.export(jax.jit(lambda w, x: x @ jnp.tanh(w)))(w, rows)
    function = tensor_opt.compile(exported.mlir_module())
    bound = function.bind(w)
    bound.specialize(x[:9])
    for count in 1, 9, 67:
        assert bound.is_general(x[:count]) == (count != 9)
        assert_close(bound(x[:count]), x[:count] @ np.tanh(w), atol=1e-4)
    with pytest.raises(ValueError, match="argument 1 cannot be bound, since it has open sizes"):
        function.bind(w, x)


def test_wrong_arguments():
    x = normal(3)
    function = tensor_opt.compile(lower(jnp.add, x, x))
    with pytest.raises(TypeError, match="2 arguments"):
        function.bind(x, x, x)
    with pytest.raises(TypeError, match="argument 0"):
        function.bind(x.astype(int))
    with pytest.raises(ValueError, match="argument 1"):
        function.bind(..., normal(4))


def test_pickles_and_the_compile_cache(tmp_path):
    program, w, x = PROGRAMS["product"]
    function = tensor_opt.compile(lower(program, w, x), cache_dir=tmp_path)
    for each in w, -w:
        bound = function.bind(each)
        assert_close(bound(x), function(each, x), rtol=0)
        assert_close(pickle.loads(pickle.dumps(bound))(x), bound(x), rtol=0)


def layer(parameters, power, x, shift=0.0):
    return (x @ parameters["w"] + parameters["b"]) ** power + shift


def test_jit():
    _, w, x = PROGRAMS["product"]
    parameters = {"w": jnp.asarray(w), "b": w[0], "unused": w[1]}
    jitted = tensor_opt.jit(layer, static_argnums=1)
    bound = jitted.bind(parameters, 2)
    for given in x, x[:5], jnp.asarray(x):
        assert_close(bound(given, shift=1.0), jitted(parameters, 2, given, shift=1.0), rtol=0)
    assert "packed once" in bound.explain(x)
    assert_close(pickle.loads(pickle.dumps(bound))(x), bound(x), rtol=0)
    gradient = jax.grad(lambda x: layer(parameters, 2, x).sum())
    assert_close(jax.grad(lambda x: bound(x).sum())(x), gradient(x))


def test_a_view_that_hides_its_writable_owner_is_copied():
    _, w, x = PROGRAMS["product"]
    mine, jitted = w.copy(), tensor_opt.jit(lambda w, x: x @ w + w[0])
    bound = jitted.bind(np.lib.stride_tricks.as_strided(mine, writeable=False))
    want = bound(x)
    mine[:] = 0
    assert_close(bound(x), want, rtol=0)


def test_weak_types_stay_weak():
    add = tensor_opt.jit(lambda a, b: a + b)
    for weak, x in (2, np.int8([127])), (jnp.asarray(2.5), np.ones(3, jnp.bfloat16)):
        for got in add.bind(weak)(x), add.bind(x)(weak):
            np.testing.assert_array_equal(got, np.asarray(jax.jit(jnp.add)(weak, x)), strict=True)


def test_random_keys_go_in_and_out():
    _, w, x = PROGRAMS["product"]

    def sample(w, first, x, second):
        mixed = jax.random.fold_in(second, jax.random.bits(first))
        return jax.random.categorical(mixed, x @ w), mixed

    keys = jax.random.key(1), jax.random.key(2)
    chosen, key = tensor_opt.jit(sample).bind(w, keys[0])(x, keys[1])
    want = jax.jit(sample)(w, keys[0], x, keys[1])
    assert isinstance(chosen, np.ndarray) and (chosen == want[0]).all() and key == want[1]


def test_a_callback_runs_in_each_call_and_explain_shows_no_packing():
    _, w, x = PROGRAMS["product"]
    seen = []
    bound = tensor_opt.jit(lambda w, x: (jax.debug.callback(seen.append, w[0, 0]), x @ w)).bind(w)
    jax.block_until_ready([bound(x), bound(x)])
    jax.effects_barrier()
    assert len(seen) == 2 and "packed once" not in bound.explain(x)
