"""A donated argument is updated in place, and no other argument is ever written."""

import ctypes
import mmap
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import GPU, leaves, lower, run_tool


def make(count=2):
    return [np.arange(4096, dtype=np.float32).reshape(64, 64) % 7 + i for i in range(count)]


def append(buffer, row):
    return buffer.at[3].set(row[0])


# Each with whether its first result can lie in its first argument.
PROGRAMS = {
    "update": (append, True),
    "map": (lambda x, y: x * y + 1, True),
    "loop": (lambda x, y: jax.lax.fori_loop(0, 5, lambda i, x: x.at[i].add(y[i]), x), True),
    "reshaped": (lambda x, y: (x + y).ravel(), True),
    "identity": (lambda x, y: x, True),
    "after its last use": (lambda x, y: jnp.sort(x @ y) @ y, True),
    "old value kept": (lambda x, y: (append(x, y), x), None),
    "returned twice": (lambda x, y: (x + 1,) * 2, None),
    "swap": (lambda x, y: (y, x), None),
    "product": (lambda x, y: x @ x, False),
    "transpose": (lambda x, y: x.T, False),
    "no such result": (lambda x, y: append(x, y).sum(0), False),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_results_and_where_they_lie(name, optimize):
    function, is_in_place = PROGRAMS[name]
    expected = leaves(jax.jit(function)(*make()))
    compiled = tensor_opt.compile(lower(function, *make()), donate_argnums=0, optimize=optimize)
    x, y = make()
    results = leaves(compiled(x, y))
    assert all(map(np.array_equal, results, expected)) and np.array_equal(y, make()[1])
    if optimize and is_in_place is not None:
        assert np.shares_memory(results[0], x) == is_in_place
    if not any(np.shares_memory(result, x) for result in results):
        assert np.array_equal(x, make()[0])


def test_what_cannot_be_given_up_is_copied():
    compiled = tensor_opt.compile(lower(lambda x, y: x + y[::-1], *make()), donate_argnums=0)
    (x,) = make(1)
    frozen = x.view()
    frozen.flags.writeable = False
    for arguments in (frozen, x + 0), (x, x), (jnp.asarray(x), x + 0):
        assert np.array_equal(compiled(*arguments), x + x[::-1])
        assert np.array_equal(arguments[0], make()[0])


def test_the_text_alone_donates_nothing():
    x, y = make()
    tensor_opt.compile(jax.jit(append, donate_argnums=0).lower(x, y).as_text())(x, y)
    assert np.array_equal(x, make()[0])


@pytest.mark.parametrize("number", [2, -1])
def test_a_missing_argument(number):
    with pytest.raises(ValueError, match="donate"):
        tensor_opt.compile(lower(append, *make()), donate_argnums=[number])


def test_the_cache_tells_donation_apart(tmp_path):
    for donated in (), 0, (), 0:
        x, y = make()
        compiled = tensor_opt.compile(
            lower(append, x, y), donate_argnums=donated, cache_dir=tmp_path
        )
        assert np.shares_memory(compiled(x, y), x) == (donated == 0)


def test_jit_with_numpy_and_with_jax_arrays():
    step = tensor_opt.jit(
        lambda unused, state, row: {"a": append(state["a"], row)}, donate_argnames="state"
    )
    x, y = make()
    expected = append(jnp.asarray(x), y)
    assert np.shares_memory(step(0, {"a": x}, y)["a"], x) and np.array_equal(x, expected)

    given = jnp.asarray(make()[0]) + 0
    address = given.unsafe_buffer_pointer()
    result = step(0, {"a": given}, jnp.asarray(y))["a"]
    assert given.is_deleted() and result.unsafe_buffer_pointer() == address
    assert np.array_equal(result, expected)


def test_debug_infs_sees_the_donated_values():
    with jax.debug_infs(True), pytest.raises(FloatingPointError):
        tensor_opt.jit(lambda x: 1 / x, donate_argnums=0)(np.zeros(3))


def test_an_outer_jit_that_donates_nothing_keeps_its_arguments():
    compiled = tensor_opt.compile(lower(append, *make()), donate_argnums=0)
    x, y = map(jnp.array, make())
    assert np.array_equal(jax.jit(compiled)(x, y), append(x, y))
    assert np.array_equal(x, make()[0])


@pytest.mark.gpu
def test_a_device_array():
    x, y = make()
    compiled = tensor_opt.compile(lower(append, x, y), donate_argnums=0, target=GPU)
    given = tensor_opt.to_device(x, target=GPU)
    assert np.array_equal(compiled(given, given), append(jnp.asarray(x), x))
    assert np.array_equal(given, x)
    assert np.array_equal(compiled(given, y), append(jnp.asarray(x), y))
    with pytest.raises(ValueError, match="has been donated"):
        np.asarray(given)


def test_ahead_of_time(tmp_path):
    library, header = tmp_path / "libmodel.so", tmp_path / "model.h"
    flags = "--emit=shared", "--donate=0", "-o", library, f"--header={header}"
    run_tool("tensor-opt", *flags, stdin=lower(append, *make()), check=True)
    assert "#define MODEL_RESULT0_DONOR 0" in header.read_text()
    model, workspace = ctypes.CDLL(library).model, np.frombuffer(mmap.mmap(-1, 2**16))
    x, y, apart = make(3)
    expected = append(jnp.asarray(x), y)
    assert model(x.ctypes, y.ctypes, apart.ctypes, workspace.ctypes) == 0
    assert np.array_equal(apart, expected) and np.array_equal(x, make()[0])
    assert model(x.ctypes, y.ctypes, x.ctypes, workspace.ctypes) == 0
    assert np.array_equal(x, expected)

    refused = run_tool("tensor-opt", *flags, stdin=lower(lambda x: x @ x, x))
    assert refused.returncode == 1 and re.search("argument 0 cannot be donated", refused.stderr)


@pytest.mark.gpu
def test_a_device_array_survives_a_result_that_does_not_fit():
    x = np.arange(4, dtype=np.float32)
    text = lower(lambda x, y: (x + 1, jnp.broadcast_to(y[0], (2**23, 2**23))), x, x)
    compiled = tensor_opt.compile(text, donate_argnums=0, target=GPU)
    given = tensor_opt.to_device(x, target=GPU)
    with pytest.raises(MemoryError):
        compiled(given, x)
    assert np.array_equal(given, x)
