"""A call on many threads cuts products finer, and gives the same bits."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, lower


def convolve(x, w):
    return jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))


def bytes_(x, w):
    return jnp.matmul(
        (4 * x).astype(jnp.int8), (4 * w).astype(jnp.int8), preferred_element_type=jnp.int32
    )


PRODUCTS = {
    "whole tiles": (lambda x, w: jnp.tanh(x @ w / 8), (96, 256), (256, 768)),
    "ragged": (lambda x, w: x @ w.T + 1, (131, 601), (517, 601)),
    "few rows": (lambda x, w: x @ w.astype(jnp.bfloat16), (9, 700), (700, 2051)),
    "one row": (lambda x, w: x @ w.astype(jnp.bfloat16), (1, 1500), (1500, 9001)),
    "batched": (jnp.matmul, (3, 200, 150), (3, 150, 210)),
    "convolution": (convolve, (1, 15, 14, 64), (3, 3, 64, 130)),
    "bytes": (bytes_, (128, 768), (768, 777)),
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_finer_tiles_give_the_same_bits(name):
    function, *shapes = PRODUCTS[name]
    x, w = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in shapes)
    text = lower(function, x, w)
    alone = tensor_opt.compile(text, threads=1)
    [(few, many)] = re.findall(r"tasks: (\d+), or up to (\d+)", alone.explain())
    assert int(few) < int(many)
    assert_close(want := alone(x, w), jax.jit(function)(x, w), atol=1e-3)
    for threads in 5, 12, 64:
        shared = tensor_opt.compile(text, threads=threads)
        np.testing.assert_array_equal(shared(x, w), want)
    np.testing.assert_array_equal(shared.bind(..., w)(x), want)
