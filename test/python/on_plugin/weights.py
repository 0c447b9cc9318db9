"""Buffers that come back call after call are packed once, and nobody can tell but by the time."""

import ctypes
import time

import jax
import jax.numpy as jnp
import numpy as np

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((40, 1000), np.float32)


def make_weights():
    return jnp.asarray(RANDOM.standard_normal((1000, 1000), np.float32)) * 1


def count_bytes():
    return jax.devices()[0].memory_stats()["bytes_in_use"]


def call_until_packed(function, w):
    """Gives the bytes that packing took. Every call must give the same bits."""
    want, before = np.array(function(w, X)), count_bytes()
    end = time.monotonic() + 60
    while count_bytes() - before < w.nbytes and time.monotonic() < end:
        np.testing.assert_array_equal(function(w, X), want)
    np.testing.assert_array_equal(function(w, X), want)
    return count_bytes() - before


def test_each_buffer_has_its_own_copy_which_ends_with_it():
    function, before = jax.jit(lambda w, x: x @ w), count_bytes()
    first, second = make_weights(), make_weights()
    for w in first, second:
        assert w.nbytes <= call_until_packed(function, w) < 1.5 * w.nbytes
    for w in first, second:
        np.testing.assert_allclose(function(w, X), X @ np.array(w), atol=1e-3)
        w.delete()
    assert count_bytes() - before < first.nbytes


def test_an_update_in_place_is_seen():
    function, w = jax.jit(lambda w, x: x @ w), make_weights()
    assert call_until_packed(function, w) >= w.nbytes
    want = -np.array(function(w, X))
    w = jax.jit(jnp.negative, donate_argnums=0)(w)
    np.testing.assert_array_equal(function(w, X), want)


def test_memory_that_another_library_writes_is_read_again():
    function, w = jax.jit(lambda w, x: x @ w), make_weights()
    assert call_until_packed(function, w) >= w.nbytes
    ctypes.memset(w.unsafe_buffer_pointer(), 0, w.nbytes)
    for _ in range(5):
        assert not np.array(function(w, X)).any()


def test_packing_goes_on_after_a_look_at_the_weights():
    function, w = jax.jit(lambda w, x: x @ w), make_weights()
    assert call_until_packed(function, w) >= w.nbytes
    assert np.array(w).any()
    before = count_bytes()
    function(w, X).delete()
    assert count_bytes() - before >= w.nbytes
