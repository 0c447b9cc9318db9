"""Reductions, windows, scans and products."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from arrays import one_op, random, small_integers
from harness import check_jax, check_text


@pytest.mark.parametrize("axes", [(), (0,), (2,), (2, 0), (0, 1, 2)], ids=str)
def test_reduce_counts_its_init_once(axes):
    x, init = small_integers((5, 3, 37)), np.float32(100)
    check_jax(
        lambda x, init: lax.reduce(x, init, lax.add, axes), x, init, expected=x.sum(axes) + init
    )


def test_argmax_takes_the_first_of_equals():
    check_jax(lambda x: (x.argmax(0), x.argmin(1)), small_integers((37, 70)))


@pytest.mark.parametrize(("shape", "axis"), [((1024,), 0), ((3, 5001), 1), ((1088, 2), 0)])
def test_argmax_of_a_few_long_rows(shape, axis):
    ties = small_integers(shape)
    rising = ties + 10 * np.indices(shape, np.float32)[axis]
    with_nans = np.where(rising > 7000, np.float32("nan"), ties)
    check_jax(lambda *xs: [x.argmax(axis) for x in xs], ties, rising, with_nans)


@pytest.mark.parametrize("dtype", [jnp.bfloat16, jnp.float16])
def test_narrow_floats_accumulate_in_f32(dtype):
    def sums(x):
        return lax.reduce(x, dtype(0), lax.add, [0]), x @ x, lax.cumsum(x)

    counts = np.arange(1, 5001).astype(dtype)
    check_jax(sums, np.ones(5000, dtype), expected=(counts[-1], counts[-1], counts), rtol=0)


def test_combiner_with_control_flow_and_a_table():
    def gcd(a, b):
        last = lax.while_loop(lambda p: p[1] != 0, lambda p: (p[1], p[0] % p[1]), (a, b))[0]
        return lax.cond(last < 100, lambda: lax.iota(np.int32, 100)[last], lambda: last)

    x = np.array([[12, 18, 30], [700, 1050, 350]], np.int32)
    expected = np.gcd.reduce(x, 1)
    check_jax(lambda x: lax.reduce(x, np.int32(0), gcd, [1]), x, expected=expected)


@pytest.mark.parametrize(
    ("window", "strides", "padding", "base_dilation", "window_dilation"),
    [
        ((2, 3), (2, 1), [(0, 0), (1, 1)], (1, 1), (1, 1)),
        ((3, 2), (1, 3), [(-1, 2), (4, -2)], (2, 3), (2, 1)),
        ((1, 1), (2, 2), [(1, -3), (0, 0)], (1, 2), (1, 1)),
    ],
)
def test_reduce_window(window, strides, padding, base_dilation, window_dilation):
    def pool(x):
        shape = window, strides, padding, base_dilation, window_dilation
        return [lax.reduce_window(x, *how, *shape) for how in [(0.0, lax.add), (-np.inf, lax.max)]]

    check_jax(pool, small_integers((9, 23)))


@pytest.mark.parametrize(
    ("window", "strides", "padding", "base_dilation", "window_dilation"),
    [
        ((1, 200), (1, 1), [(0, 0), (0, 0)], (1, 1), (1, 1)),
        ((1, 331), (1, 2), [(0, 0), (165, 165)], (1, 1), (1, 1)),
        ((1, 101), (1, 3), [(1, 0), (-7, 250)], (1, 2), (1, 3)),
        ((1, 97), (1, 1), [(0, 0), (96, -5)], (1, 1), (1, 1)),
        ((9, 15), (1, 1), [(4, 4), (7, 7)], (1, 1), (1, 1)),
        ((11, 70), (2, 1), [(-1, 9), (3, 0)], (2, 1), (1, 2)),
    ],
)
def test_long_windows_share_short_ones(window, strides, padding, base_dilation, window_dilation):
    def pool(x):
        shape = window, strides, padding, base_dilation, window_dilation
        hows = [(0.0, lax.add), (-np.inf, lax.max), (np.float32(2), lax.min)]
        return [lax.reduce_window(x, *how, *shape) for how in hows]

    x = small_integers((20, 700))
    x[3, 350], x[5, 20] = np.inf, np.nan
    check_jax(pool, x, rtol=0)


@pytest.mark.parametrize(
    ("window", "strides", "padding"),
    [((2, 2), (2, 2), "VALID"), ((3, 3), (2, 1), "SAME"), ((2, 1), (3, 4), "SAME")],
)
def test_gradient_of_max_pooling(window, strides, padding):
    def loss(x):
        return (lax.reduce_window(x, -np.inf, lax.max, window, strides, padding) ** 2).sum()

    check_jax(jax.grad(loss), small_integers((9, 23)))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1,), 0), ((19, 70), 1), ((70, 19), 0), ((10080,), 0), ((10081, 3), 0), ((2, 30011), 1)],
    ids=str,
)
def test_scan(shape, axis, reverse):
    x = small_integers(shape) + np.indices(shape, np.float32)[axis] // 100
    flip = (lambda a: np.flip(a, axis)) if reverse else (lambda a: a)
    expected = [flip(f.accumulate(flip(x), axis)) for f in (np.add, np.maximum)]
    check_jax(
        lambda x: [scan(x, axis, reverse) for scan in (lax.cumsum, lax.cummax)],
        x,
        expected=expected,
        rtol=0,
    )


def test_a_long_scan_stays_accurate():
    """Added one at a time, ones stop counting at 2**24."""
    count = 2**24 + 2**20
    expected = np.arange(count, 0, -1000).astype(np.float32)
    check_jax(lambda x: lax.cumsum(jnp.full(count, x))[::-1000], np.float32(1), expected=expected)


@pytest.mark.parametrize(
    "types",
    [
        (np.int8, np.uint8, np.int32),
        (np.uint16, np.int8, np.float32),
        (np.float32, np.complex64, np.complex128),
        (np.bool_, np.bool_, np.bool_),
    ],
    ids=str,
)
def test_product_of_mixed_types(types):
    a, b = small_integers((4, 3, 5), types[0]), small_integers((5, 6, 3), types[1], seed=1)
    expected = np.einsum("ibk,kjb->bij", a.astype(types[2]), b.astype(types[2]))
    text = "topt.dot_general %0, %1 batching = [1] x [2] contracting = [2] x [0]"
    check_text(one_op(text, [a, b], expected), [a, b], expected)


@pytest.mark.parametrize("channels", [2, 3, 7])
@pytest.mark.parametrize(
    ("formula", "shapes"),
    [
        ("wx,hwc->xhc", [(50, 37), (29, 50)]),
        ("hy,xhc->yxc", [(29, 19), (37, 29)]),
        ("bwx,bhwc->bxhc", [(2, 600, 17), (2, 11, 600)]),
        ("ik,kc->ic", [(70, 333), (333,)]),
        ("bik,bkc->bic", [(3, 40, 65), (3, 65)]),
    ],
)
def test_product_with_a_narrow_last_dimension(formula, shapes, channels):
    a, b = small_integers(shapes[0]), small_integers((*shapes[1], channels), seed=1)
    check_jax(lambda a, b: jnp.einsum(formula, a, b), a, b, expected=np.einsum(formula, a, b))


@pytest.mark.parametrize(
    ("shapes", "options"),
    [
        (((2, 9, 8, 3), (3, 2, 3, 5)), {"padding": "SAME", "window_strides": (2, 1)}),
        (((2, 9, 8, 6), (3, 3, 2, 9)), {"feature_group_count": 3}),
        (((4, 9, 8, 3), (2, 2, 3, 6)), {"batch_group_count": 2}),
        (((1, 9, 8, 2), (2, 3, 2, 4)), {"padding": [(-2, 3), (1, -1)], "lhs_dilation": (2, 3)}),
        (((1, 9, 8, 2), (2, 3, 2, 4)), {"rhs_dilation": (3, 2)}),
    ],
)
def test_convolution_and_its_gradients(shapes, options):
    options = {"window_strides": (1, 1), "padding": "VALID", **options}

    def convolve(x, w):
        return lax.conv_general_dilated(x, w, dimension_numbers=("NHWC", "HWIO", "NHWC"), **options)

    def with_gradients(x, w):
        y, pull_back = jax.vjp(convolve, x, w)
        return y, pull_back(y)

    check_jax(with_gradients, small_integers(shapes[0]), small_integers(shapes[1], seed=1))


def test_convolution_with_reversal():
    x, w = random((1, 1, 30)), random((1, 1, 4), seed=1)
    expected = np.convolve(x[0, 0], w[0, 0], "valid")[None, None]
    text = """topt.convolution %0, %1 input = [0, 1, 2] kernel = [0, 1, 2] output = [0, 1, 2]
        strides = [1] low = [0] high = [0] lhs_dilation = [1] rhs_dilation = [1]
        reversal = [true]"""
    check_text(one_op(text, [x, w], expected), [x, w], expected)
