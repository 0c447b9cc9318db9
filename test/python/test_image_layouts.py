"""Networks with their features first run with them last, and give the same values."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import small_integers
from harness import assert_close, leaves, lower


def convolve(x, w, stride=1, padding="SAME", **options):
    groups = x.shape[1] // w.shape[1]
    return lax.conv_general_dilated(
        x, w, (stride,) * (x.ndim - 2), padding, feature_group_count=groups, **options
    )


def pool(x, features=1):
    pixels = (2,) * (x.ndim - 2)
    return lax.reduce_window(x, -np.inf, lax.max, (1, features, *pixels), (1, 1, *pixels), "SAME")


def spread(x):
    widths = [(1, 2)] * (x.ndim - 2)
    return convolve(
        x,
        jnp.ones((16, 16, *[3] * len(widths)), x.dtype),
        1,
        widths,
        lhs_dilation=[2] * len(widths),
    )


BETWEEN = {
    "activation": lambda x: (
        jnp.where(x > 0, x, x / 4)
        + jnp.arange(16.0, dtype=x.dtype).reshape(-1, *[1] * (x.ndim - 2))
    ),
    "pooling": pool,
    "pooling of features": lambda x: pool(x, 2),
    "joining": lambda x: jnp.concatenate([x[:, 9:], -x[:, :9]], 1),
    "padding": lambda x: jnp.pad(x[..., 1::2], [(0, 1), (0, 0)] + [(2, 0)] * (x.ndim - 2)),
    "centring": lambda x: x - x.max(tuple(range(2, x.ndim)), keepdims=True),
    "upsampling": lambda x: x.repeat(2, -1),
    "transposed convolution": spread,
    "branch": lambda x: lax.cond(x.sum() > 0, lambda: x + 1, lambda: 2 * x),
}


@pytest.mark.sample(3)
@pytest.mark.parametrize("pixels", [(11, 9), (21,), (4, 5, 6)], ids=str)
@pytest.mark.parametrize("groups", [1, 4, 16])
@pytest.mark.parametrize("between", BETWEEN)
def test_a_network_and_its_gradient(between, groups, pixels):
    def network(x, first, second):
        hidden = convolve(x, first)
        return convolve(BETWEEN[between](hidden), second, 2), hidden

    def both(*arguments):
        results, pull = jax.vjp(network, *arguments)
        return results, pull(jax.tree.map(jnp.sign, results))

    taps = [3] * len(pixels)
    shapes = (2, 3, *pixels), (16, 3, *taps), (32, 16 // groups, *taps)
    arguments = [small_integers(shape, np.float64, seed) for seed, shape in enumerate(shapes)]
    got = tensor_opt.compile(lower(both, *arguments))(*arguments)
    for ours, theirs in zip(got, leaves(jax.jit(both)(*arguments)), strict=True):
        assert_close(ours, theirs)


@pytest.mark.sample(3)
@pytest.mark.parametrize("padding", ["SAME", [(0, 2), (3, 1)]], ids=str)
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("taps", [(3, 3), (2, 4), (1, 7)], ids=str)
@pytest.mark.parametrize("shape", [(1, 56, 56, 96), (3, 29, 61, 75)], ids=str)
def test_the_borders_of_a_large_depthwise_convolution(shape, taps, stride, padding):
    def depthwise(x, w):
        layout = "NHWC", "HWIO", "NHWC"
        return lax.conv_general_dilated(
            x, w, (stride,) * 2, padding, dimension_numbers=layout, feature_group_count=shape[-1]
        )

    x = small_integers(shape, np.float32, 0)
    w = small_integers((*taps, 1, shape[-1]), np.float32, 1)
    np.testing.assert_array_equal(tensor_opt.compile(lower(depthwise, x, w))(x, w), depthwise(x, w))


def test_a_window_keeps_the_order_of_its_elements():
    def choose(a, b):
        return jnp.where(a != 0, a, b)

    def first_nonzero(x, w):
        y, window = convolve(x, w), (1, 2, 1, 2)
        return convolve(y, w), lax.reduce_window(y, 0.0, choose, window, window, "VALID")

    x, w = np.zeros((1, 8, 1, 2)), np.eye(8)[..., None, None]
    x[0, 0, 0, 1], x[0, 1, 0, 0] = 1, 2
    assert tensor_opt.compile(lower(first_nonzero, x, w))(x, w)[1].ravel().tolist() == [1, 0, 0, 0]


def explain(function, *shapes):
    arguments = [np.zeros(shape, np.float32) for shape in shapes]
    return " ".join(tensor_opt.compile(lower(function, *arguments)).explain().split())


def test_only_the_ends_are_transposed():
    def network(x, w):
        return convolve(pool(jax.nn.relu(convolve(x, w))), w)

    report = explain(network, (1, 32, 40, 48), (32, 32, 3, 3))
    assert re.findall(r"product (\S+) over", report) == ["40x48x32", "20x24x32"]
    assert "32x40x48" not in report and "rows packed" not in report


def test_the_windows_of_a_grouped_convolution_are_not_packed():
    report = explain(lambda x, w: convolve(convolve(x, w), w), (1, 64, 20, 24), (64, 8, 3, 3))
    assert "rows in place" in report and "rows packed" not in report


def test_a_lone_convolution_keeps_its_layout():
    assert "product 32x40x48" in explain(convolve, (1, 32, 40, 48), (32, 32, 3, 3))


def test_padding_meets_a_weight_that_is_not_finite():
    x, w = np.ones((1, 8, 6, 6), np.float32), np.ones((8, 8, 3, 3), np.float32)
    w[2, 0, 0, 0] = np.inf
    text = lower(lambda x, w: convolve(convolve(x, w[:, :, 1:2, 1:2]), w), x, w)
    assert_close(tensor_opt.compile(text)(x, w), tensor_opt.compile(text, optimize=False)(x, w))
