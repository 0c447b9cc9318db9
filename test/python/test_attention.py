"""Attention needs memory in proportion to its length, whatever its mask and its heads."""

import functools
import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, lower

attend = jax.nn.dot_product_attention


def spelt_out(q, k, v):
    weights = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k) / 8)
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v)


def padded(q, k, v):
    return attend(q, k, v, mask=(k[:, None, None, :, 0, 0] > -1))


#: Each with its heads of queries and of keys, and their size.
KINDS = {
    "plain": (attend, 1, 1, 64),
    "spelt out": (spelt_out, 2, 2, 32),
    "large heads": (attend, 1, 1, 129),
    "grouped": (attend, 4, 2, 16),
    "causal": (functools.partial(attend, is_causal=True), 2, 1, 129),
    "causal groups": (functools.partial(attend, is_causal=True), 4, 2, 16),
    "padded": (padded, 2, 2, 16),
}


def make(kind, is_gradient, length):
    function, queries, keys, size = KINDS[kind]
    shapes = [(1, length, heads, size) for heads in (queries, keys, keys)]
    gradient = jax.grad(lambda *inputs: (function(*inputs) ** 2).sum(), (0, 1, 2))
    return gradient if is_gradient else function, shapes


@pytest.mark.parametrize("is_gradient", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_the_arena_is_linear(kind, is_gradient):
    function, shapes = make(kind, is_gradient, 32768)
    types = [jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes]
    report = tensor_opt.compile(lower(function, *types)).explain()
    arena = int(re.search(r"arena: ([\d,]+)", report)[1].replace(",", ""))
    assert arena < 8 * 4 * np.prod(shapes[0])


@pytest.mark.sample(3)
@pytest.mark.parametrize("kind", KINDS)
def test_a_long_gradient_is_xlas(kind):
    function, shapes = make(kind, True, 2051)
    inputs = [np.random.default_rng(i).standard_normal(s, np.float32) for i, s in enumerate(shapes)]
    for got, want in zip(
        tensor_opt.jit(function)(*inputs), jax.jit(function)(*inputs), strict=True
    ):
        assert_close(got, want, atol=1e-4 * abs(want).max())


ROOM, HEADS, SIZE = 1030, 2, 32


def decode(q, keys, values, filled, masks_values=False):
    """For each sequence, the first and the last position that it sees."""
    at = jnp.arange(ROOM)
    visible = (filled[:, :1] <= at) & (at <= filled[:, 1:])
    if masks_values:
        values = jnp.where(visible[:, :, None, None], values, 0)
    return attend(q, keys, values, mask=visible[:, None, None])


def decode_spelt_out(q, keys, values, filled):
    scores = 5 * jnp.tanh(jnp.einsum("bqhd,bkhd->bhqk", q[:, :, :HEADS], keys) / 5)
    weights = jax.nn.softmax(jnp.where(jnp.arange(ROOM) > filled[0, 1], -jnp.inf, scores))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, values)


#: Each with whether it assumes that all is finite, and whether it then skips values.
DECODERS = {
    "plain": (decode, False, False),
    "finite": (decode, True, True),
    "masked values": (functools.partial(decode, masks_values=True), False, True),
    "spelt out": (decode_spelt_out, True, True),
}


@pytest.mark.parametrize("queries", [1, 5])
@pytest.mark.parametrize("kind", DECODERS)
def test_decoding_reads_the_filled_part(kind, queries):
    function, assume_finite, skips_values = DECODERS[kind]
    rng = np.random.default_rng(0)
    q = rng.standard_normal((2, queries, 2 * HEADS, SIZE), np.float32)
    keys, values = rng.standard_normal((2, 2, ROOM, HEADS, SIZE), np.float32)
    text = lower(function, q, keys, values, np.zeros((2, 2), np.int32))
    compiled = tensor_opt.compile(text, assume_finite=assume_finite)
    assert "only the keys" in (report := compiled.explain())
    assert ("only the values" in report) == skips_values
    if not assume_finite:
        keys[0, 900], values[1, 800, 0, 3] = np.nan, np.inf
    # The last two hide all of one sequence, and of both.
    for filled in (
        (0, 0, 0, 0),
        (0, 40, 0, 517),
        (300, 1029, 600, 700),
        (0, -1, 3, 9),
        (0, -1, 0, -1),
    ):
        arguments = q, keys, values, np.array(filled, np.int32).reshape(2, 2)
        assert_close(compiled(*arguments), jax.jit(function)(*arguments), atol=1e-5)
