"""Bound weights that are kept narrower than they were given."""

import platform
import re

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from arrays import random, small_integers
from harness import assert_close, lower


def nibbles(shape, dtype):
    """The high half of each byte is junk, which an argument may have."""
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8).view(dtype)


FORMS = {
    "terms first": lambda w, x: x @ w.astype(x.dtype),
    "terms last": lambda w, x: x[:, : w.shape[1]] @ w.astype(x.dtype).T,
    "an odd start": lambda w, x: x @ w[:, 3:].astype(x.dtype),
}


@pytest.mark.sample(5)
@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize("shape", [(1024, 512), (777, 333)], ids=str)
@pytest.mark.parametrize("rows", [1, 2, 7, 70])
@pytest.mark.parametrize("form", FORMS)
def test_integers_of_four_bits_are_exact(form, rows, shape, dtype):
    w, x = nibbles(shape, dtype), small_integers((rows, shape[0]))
    low = (w.view(np.uint8) & 15).astype(np.float32)
    want = FORMS[form](np.where((low > 7) & (dtype is ml_dtypes.int4), low - 16, low), x)
    bound = tensor_opt.compile(lower(FORMS[form], w, x)).bind(w)
    np.testing.assert_array_equal(bound(x), want)
    report = bound.explain(x)
    assert "prepared0" in report or (form == "terms last" and rows > 7)
    assert int(re.search(r"arena: (\S+)", report)[1].replace(",", "")) < 2 * w.size


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v3"])
def test_nibbles_on_other_vectors(cpu):
    if platform.machine() != "x86_64":
        pytest.skip("it needs x86")
    w, x = nibbles((300, 1001), ml_dtypes.int4), random((3, 300))
    function = tensor_opt.compile(lower(FORMS["terms first"], w, x), cpu=cpu)
    np.testing.assert_array_equal(function.bind(w)(x), function(w, x))


def test_a_byte_that_is_also_read_whole_is_not_packed():
    def both(w, x):
        return x @ ((w & 15) + w // 16).astype(x.dtype)

    w, x = nibbles((512, 512), np.uint8), small_integers((1, 512))
    np.testing.assert_array_equal(tensor_opt.jit(both).bind(w)(x), both(w, x))


@pytest.mark.parametrize("shape", [(768, 768), (301, 259)], ids=str)
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_bytes_for_many_rows_are_exact(dtype, shape):
    w, x = nibbles(shape, dtype), nibbles((100, shape[0]), np.int8)
    product = tensor_opt.jit(lambda w, x: jnp.matmul(x, w, preferred_element_type=np.int32))
    bound = product.bind(w)
    np.testing.assert_array_equal(bound(x), x.astype(np.int32) @ w)
    assert dtype is np.uint8 or "prepared0" in bound.explain(x)


@pytest.mark.parametrize("groups", [1, 32])
@pytest.mark.parametrize("dtype", [jnp.bfloat16, np.int8, jnp.int4, jnp.float8_e4m3fn])
def test_few_rows_read_weights_with_their_terms_last_once(dtype, groups):
    def layers(w, scales, x):
        for matrix, scale in zip(w, scales, strict=True):
            wide = matrix.astype(x.dtype)
            x = x @ (wide * jnp.repeat(scale, 32, 1) if groups > 1 else wide).T
        return x

    w = [small_integers((1024, 1024), dtype, seed) for seed in range(2)]
    arguments = w, [2.0 ** small_integers((1024, 32))] * 2, small_integers((8, 1024))
    function = tensor_opt.jit(layers)
    assert_close(function(*arguments), np.asarray(layers(*arguments)))
    report = function.explain(*arguments)
    assert int(re.search(r"arena: (\S+)", report)[1].replace(",", "")) < w[0].size
    assert set(re.findall(r"tiles: \d+ of (\d+)", report)) == {"8"}
