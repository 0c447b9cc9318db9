"""Products and attention on the tensor cores of the GPU under test."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random, small_integers
from harness import GPU, assert_close, leaves, lower, run

pytestmark = pytest.mark.gpu

BF16, F8 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("left", "right", "wide"),
    [
        (BF16, BF16, np.float32),
        (np.float16, np.float16, np.float32),
        (np.int8, np.int8, np.int32),
        (np.uint8, np.int8, np.int32),
        (np.int8, np.uint8, np.int32),
        (F8, ml_dtypes.float8_e5m2, np.float32),
        (BF16, np.int8, np.float32),
    ],
)
@pytest.mark.parametrize("form", ["mk,kn", "mk,nk", "km,kn", "km,nk"])
@pytest.mark.parametrize("sizes", [(80, 144, 208), (67, 130, 45)])
def test_narrow_products_are_exact(sizes, form, left, right, wide):
    lengths = dict(zip("mkn", sizes, strict=True))
    make = random if wide is np.int32 else small_integers
    a = make([lengths[letter] for letter in form[:2]], left)
    b = make([lengths[letter] for letter in form[3:]], right, 1)

    def product(a, b):
        terms = [form[:2].index("k")], [form[3:].index("k")]
        b = b.astype(left) if left is BF16 else b
        return lax.dot_general(a, b, (terms, ([], [])), preferred_element_type=wide)

    [got] = run(lower(product, a, b), a, b, target=GPU)
    np.testing.assert_array_equal(got, np.einsum(f"{form}->mn", a.astype(wide), b.astype(wide)))


@pytest.mark.parametrize(("dtype", "wide"), [(BF16, np.float32), (np.int8, np.int32)])
@pytest.mark.parametrize("channels", [16, 6])
def test_padded_convolution(channels, dtype, wide):
    def convolve(x, w):
        layouts = "NHWC", "HWIO", "NHWC"
        return lax.conv_general_dilated(
            x, w, (1, 2), "SAME", dimension_numbers=layouts, preferred_element_type=wide
        )

    x, w = small_integers((2, 9, 11, channels), dtype), small_integers((3, 3, channels, 40), dtype)
    [got] = run(lower(convolve, x, w), x, w, target=GPU)
    np.testing.assert_array_equal(got, convolve(x.astype(wide), w.astype(wide)))


def attend(q, k, v, change=lambda scores: scores):
    return jax.nn.softmax(change(q @ k.swapaxes(-1, -2) / 8)) @ v


def keep(condition):
    def mask(scores):
        distance = jnp.arange(scores.shape[-2])[:, None] - jnp.arange(scores.shape[-1])
        return jnp.where(condition(distance), scores, -jnp.inf)

    return mask


CHANGES = {
    "plain": lambda scores: scores,
    "causal": keep(lambda distance: distance >= 0),
    "window": keep(lambda distance: abs(distance) < 40),
    "capped": lambda scores: 2 * jnp.tanh(scores / 2),
}


def check_attention(function, *arguments):
    text = lower(function, *arguments)
    program = tensor_opt.compile(text, target=GPU)
    assert "attention<" in program.explain()
    # The CPU rounds at the same places.
    for got, want in zip(leaves(program(*arguments)), run(text, *arguments), strict=True):
        assert_close(got, want)


@pytest.mark.sample(3)
@pytest.mark.parametrize(
    ("length", "head", "value", "dtype"),
    [(256, 64, 64, BF16), (201, 40, 23, np.float16), (136, 128, 128, BF16), (130, 16, 72, BF16)],
)
@pytest.mark.parametrize("change", CHANGES)
def test_attention(change, length, head, value, dtype):
    count = 4096 // length + 1
    sizes = head, head, value
    q, k, v = (random((count, length, size), dtype, seed) for seed, size in enumerate(sizes))
    check_attention(lambda *qkv: attend(*qkv, CHANGES[change]), q, k, v)


@pytest.mark.sample(2)
@pytest.mark.parametrize("is_causal", [True, False])
@pytest.mark.parametrize("groups", [1, 4])
def test_jax_s_own_attention_with_a_bias(groups, is_causal):
    q = random((4, 192, 8, 32), BF16)
    k, v = (random((4, 192, 8 // groups, 32), BF16, seed) for seed in (1, 2))

    def function(q, k, v, bias):
        return jax.nn.dot_product_attention(q, k, v, bias, is_causal=is_causal)

    check_attention(function, q, k, v, random((1, 8, 192, 192), BF16, 3))


def test_a_nan_reaches_what_it_does_on_the_cpu():
    q, k, v = (random((32, 128, 16), BF16, seed) for seed in range(3))
    q[1, 5, 0] = k[2, 70, 1] = v[3, 100, 2] = np.nan
    check_attention(lambda *qkv: attend(*qkv, CHANGES["causal"]), q, k, v)


@pytest.mark.sample(2)
@pytest.mark.parametrize("change", ["causal", "plain"])
def test_gradient_of_attention(change):
    def gradients(q, k, v, slope):
        return jax.vjp(lambda *qkv: attend(*qkv, CHANGES[change]), q, k, v)[1](slope)

    check_attention(gradients, *(random((16, 264, 32), BF16, seed) for seed in range(4)))
