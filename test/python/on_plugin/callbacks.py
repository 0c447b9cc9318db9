"""Calls from a program back to Python, and to handlers of XLA's FFI."""

import ctypes
import gc
import subprocess
import weakref
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import checkify, io_callback

X = np.arange(6, dtype=np.float32).reshape(2, 3)


def test_effects_keep_their_order_in_loops_and_branches(capsys):
    def step(total, x):
        jax.lax.cond(x % 2, lambda: jax.debug.print("odd {}", x, ordered=True), lambda: None)
        jax.debug.print("sum {}", total + x, ordered=True)
        return total + x, None

    for _ in range(2):
        jax.jit(lambda xs: jax.lax.scan(step, 0, xs))(jnp.arange(3))
    jax.effects_barrier()
    assert capsys.readouterr().out == "sum 0\nodd 1\nsum 1\nsum 3\n" * 2


def test_a_callback_may_keep_its_arguments_and_call_jax():
    kept = []

    def keep(x):
        kept.append(x)
        return jnp.sin(x).T

    def step(x, _):
        return x + 1, io_callback(keep, x.T, x, ordered=True)

    _, ys = jax.lax.scan(step, X, length=3)
    assert np.array_equal(kept, [X, X + 1, X + 2])
    assert np.allclose(ys[2], np.sin(X + 2).T)


def test_a_callback_of_nothing_runs_once():
    calls = []

    def twice():
        jax.debug.callback(lambda: calls.append("debug"))
        io_callback(lambda: calls.append("io"), None)

    jax.jit(twice)()
    assert calls == ["debug", "io"]


def test_narrow_types_reach_a_callback():
    x = jnp.asarray([-3, 5], jnp.int4)
    assert jax.jit(lambda x: jax.pure_callback(lambda x: x[::-1], x, x))(x).tolist() == [5, -3]


def test_an_exception_reaches_the_caller_and_ends_the_program():
    calls = []

    def refuse(x):
        calls.append(int(x))
        if x == 2:
            raise ValueError("no such row" + "." * 2000 + "!")
        return x

    def endless(x):
        return jax.lax.while_loop(lambda x: x >= 0, lambda x: io_callback(refuse, x, x) + 1, x)

    with pytest.raises(jax.errors.JaxRuntimeError, match=r"ValueError: no such row\.{2000}!"):
        jax.jit(endless)(0)
    assert calls == [0, 1, 2]
    assert jax.jit(endless)(-1) == -1


def test_a_pure_callback_runs_only_where_the_program_reaches_it():
    def refuse(x):
        raise AssertionError

    def guarded(x, count):
        x = jax.lax.cond(count > 0, lambda: jax.pure_callback(refuse, x, x), lambda: x)
        return jax.lax.fori_loop(0, count, lambda _, y: y + jax.pure_callback(refuse, x, x), x)

    assert jax.jit(guarded)(1.0, 0) == 1


def test_a_callback_ends_with_its_program():
    def identity(x):
        return x

    alive = weakref.ref(identity)
    jax.jit(lambda x, callback=identity: jax.pure_callback(callback, x, x))(X)
    del identity
    jax.clear_caches()
    gc.collect()
    assert alive() is None


def test_checkify():
    error, _ = jax.jit(checkify.checkify(lambda x, i: x[i], checkify.index_checks))(X, 5)
    assert "out-of-bounds" in error.get()


@pytest.fixture(scope="module")
def handlers(tmp_path_factory):
    library = tmp_path_factory.mktemp("ffi") / "handlers.so"
    source = Path(__file__).parents[1] / "Inputs/FfiHandlers.cpp"
    flags = "-std=c++17", "-shared", "-fPIC", "-w", "-isystem", jax.ffi.include_dir()
    subprocess.run(["c++", *flags, source, "-o", library], check=True)
    loaded = ctypes.CDLL(str(library))
    for name in "Affine", "NumberInPlace", "FailLater":
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(getattr(loaded, name)), platform="cpu")


def test_a_handler_gets_its_attributes_and_can_fail(handlers):
    def affine(x, mode):
        call = jax.ffi.ffi_call("Affine", x)
        return call(x, scale=np.float32(2), offsets=np.array([10, 20, 30]), mode=mode)

    assert np.array_equal(jax.jit(lambda x: affine(x, "add"))(X), 2 * X + [10, 20, 30])
    with pytest.raises(RuntimeError, match="unknown mode"):
        affine(X, "mix")
    with pytest.raises(RuntimeError, match="on another thread"):
        jax.ffi.ffi_call("FailLater", X)(X)


def test_a_handler_gets_its_layouts_and_aliases(handlers):
    by_columns = [(1, 0)]
    call = jax.ffi.ffi_call(
        "NumberInPlace",
        X,
        input_layouts=by_columns,
        output_layouts=by_columns[0],
        input_output_aliases={0: 0},
    )
    x = jnp.asarray(X)
    assert np.array_equal(call(x), X + [[0, 200, 400], [100, 300, 500]])
    assert np.array_equal(x, X)
