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
