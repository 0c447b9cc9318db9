"""Every reader of a value sees the same bits, however often the value is computed."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from harness import GPUS, lower, run

random = np.random.default_rng(0)
everywhere = pytest.mark.parametrize("target", ["cpu", *GPUS])


def normal(*shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def call(function, *arguments, **options):
    return run(lower(function, *arguments), *arguments, **options)


@everywhere
@pytest.mark.parametrize("floor", [-1e9, np.finfo(np.float32).min / 2])
def test_a_wholly_masked_row(target, floor):
    def function(x, t):
        z = x * t
        weights = jnp.exp2(z - z.max(-1, keepdims=True))
        return jax.nn.log_softmax(z), jax.nn.softmax(z), weights, z.max(-1)[:, None] - z

    results = call(function, np.full((4, 17), floor, np.float32), np.float32(1.7), target=target)
    for got, want in zip(results, [-np.log(17), 1 / 17, 1, 0], strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-6)


VALUES = {
    "product": lambda x, y: x * 1.7,
    "sum of a product": lambda x, y: x * 1.7 + y,
    "sum of two products": lambda x, y: x * 1.7 + y * 0.3,
    "short sum of products": lambda x, y: (jnp.stack([x, y], -1) ** 2).sum(-1),
    "complex product": lambda x, y: (lax.complex(x, y) * lax.complex(y, x + 1)).real,
    "library function": lambda x, y: jnp.sinh(x),
    "power": lambda x, y: jnp.abs(x) ** jnp.full_like(x, 1.3).at[:, 0].set(-3),
    "function of padding": lambda x, y: jnp.tanh(jnp.pad(x, 1, constant_values=0.61)),
}


@everywhere
@pytest.mark.parametrize("shape", [(2, 2), (37, 45)])
@pytest.mark.parametrize("name", VALUES)
def test_a_value_equals_its_own_parts(target, name, shape):
    def function(x, y):
        z = VALUES[name](x, y)
        corners = [jnp.abs(z - z[i, j]).min() for i in range(2) for j in range(2)]
        return jnp.abs(z.max(-1, keepdims=True) - z).min(-1), *corners

    for gaps in call(function, normal(*shape), normal(*shape), target=target):
        assert not gaps.any()


def test_a_function_is_the_same_in_a_long_kernel_and_a_short_one():
    def function(x):
        y = x
        for _ in range(100):
            y = jnp.exp(-y)
        return y, jnp.exp(x), jnp.exp(x[:7]), jnp.exp(x[9])

    x = normal(1000)
    _, whole, part, one = call(function, x)
    assert (whole[:7] == part).all() and whole[9] == one


@everywhere
def test_a_product_inside_and_outside_a_loop(target):
    def function(x):
        grid = jnp.arange(300, dtype=np.float32) * 0.37
        return lax.fori_loop(0, 20, lambda _, y: jnp.roll(y, 1) * 0 - grid, x) + grid

    assert not call(function, normal(300), target=target)[0].any()


@everywhere
def test_a_product_with_two_readers_is_summed_as_it_was_rounded(target):
    def function(a, b):
        z = a[:, :, None] * b
        return z.sum(1), z.max(1)

    half, b = normal(40, 4), np.tile(normal(1, 50), (8, 1))
    terms = np.stack([half, -half], -1).reshape(40, 8)
    terms[:, 2:] = 0
    assert not call(function, terms, b, target=target)[0].any()


@everywhere
def test_a_difference_of_equal_products_is_zero(target):
    def function(a, b, c, d):
        return a * b - c * d

    x, y = normal(100), normal(100)
    assert not call(function, x, y, x, y, target=target)[0].any()


@everywhere
def test_a_sum_of_two_products_is_symmetric(target):
    x, y = normal(100), normal(100)
    assert not call(lambda a, b, c, d: a * b + c * d, x, y, -x, y, target=target)[0].any()
    ends = np.float32(-6), np.float32(6)
    assert call(lambda a, b: jnp.linspace(a, b, 25), *ends, target=target)[0][14] == 1


@everywhere
def test_a_product_fuses_into_the_sum_that_alone_reads_it(target):
    a, c = np.full(40, 1 + 2**-12, np.float32), np.full(40, -1 - 2**-11, np.float32)
    (got,) = call(lambda a, c: a * a + c, a, c, target=target)
    assert (got == 2**-24).all()


@everywhere
@pytest.mark.parametrize("depth", [20, 300])
def test_the_distance_from_a_point_to_itself(target, depth):
    def function(x):
        gram = x @ x.T
        squares = jnp.diag(gram)
        return jnp.sqrt(squares[:, None] + squares - 2 * gram)

    assert not call(function, normal(70, depth), target=target)[0].diagonal().any()


@everywhere
@pytest.mark.parametrize(
    "matrix",
    [
        lambda x, distance: jnp.exp(0.28 - distance * 0.013),
        lambda x, distance: jnp.sin(jnp.where(distance > 0, x, 0.7123)),
        lambda x, distance: x ** (jnp.eye(96, dtype=x.dtype) * 2 + 1),
    ],
)
def test_the_diagonal_of_a_math_function(target, matrix):
    def function(x):
        i = jnp.arange(96)
        whole = matrix(x, jnp.abs(i[:, None] - i).astype(x.dtype))
        return whole, whole.diagonal()

    whole, diagonal = call(function, normal(96, 96), target=target)
    assert (whole.diagonal() == diagonal).all()


@everywhere
def test_diagonals_of_a_product_that_overlap(target):
    def function(a, b):
        z = a @ b
        return z.diagonal()[1:], z[1:, 1:].diagonal(), z.T[1:, 1:].diagonal()

    first, *others = call(function, normal(128, 128), normal(128, 128), target=target)
    assert all((first == other).all() for other in others)


@everywhere
@pytest.mark.parametrize("depth", [700, 2500])
def test_slices_of_a_product_that_overlap(target, depth):
    def function(a, b):
        product = a @ b
        return product[:1], product[:20], product[:, :1]

    row, rows, column = call(function, normal(100, depth), normal(depth, 90), target=target)
    assert (row == rows[:1]).all() and (column[:20] == rows[:, :1]).all()


@everywhere
@pytest.mark.parametrize("keys_first", [False, True])
def test_scores_that_are_computed_by_rows_and_by_columns(target, keys_first):
    def function(q, k):
        mask = jnp.tri(len(q), dtype=bool)
        scores = q @ (k if keys_first else k.T) * 0.3 + 0.1
        best = jnp.where(mask, scores, -jnp.inf).max(1, keepdims=True)
        return jnp.where(mask, jnp.sign(scores - best) + 1, 0).sum(0).sum()

    q, k = normal(300, 100), normal(100, 300) if keys_first else normal(300, 100)
    assert call(function, q, k, target=target)[0] == 300


def test_the_gradient_of_attention_with_huge_scores():
    def attend(v, q, k):
        scores = jnp.where(jnp.tri(len(q), dtype=bool), q @ k * 0.3, -jnp.inf)
        return (jax.nn.softmax(scores) @ v).sum()

    q, k, v = normal(520, 130) * 1e4, normal(130, 520) * 1e4, normal(520, 8)
    # The weights of each query sum to 1.
    np.testing.assert_allclose(call(jax.grad(attend), v, q, k)[0].sum(0), 520, rtol=1e-5)


@everywhere
@pytest.mark.parametrize("shape", [(50,), (5001,), (300_000,), (700, 50), (3, 333), (40, 13)])
@pytest.mark.parametrize(
    "total",
    [
        jnp.sum,
        lambda r: jnp.vecdot(r, r),
        lambda r: jnp.log1p(jnp.maximum((r * r).sum(-1), 1e-9)),
        lambda r: jnp.abs(r).sum(0).max(),
    ],
)
def test_sums_of_equal_terms_are_equal(target, shape, total):
    """A trust region accepts its last step only if no step gives no change."""

    def function(residual, slope, step):
        moved = residual + jnp.tanh(slope) * step + jnp.roll(slope, 1) * step * slope
        return 0.5 * total(moved) - 0.5 * total(residual)

    residual, slope = (normal(*shape, dtype=np.float64) for _ in range(2))
    assert not call(function, residual, slope, np.float64(0), target=target)[0].any()
