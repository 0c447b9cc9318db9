"""Structure rewrites give what the dense program gives, special values included."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, leaves, lower, run, run_tool
from structured import Expression


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def tridiagonal(lower, main, upper):
    return jnp.diag(lower, -1) + jnp.diag(main) + jnp.diag(upper, 1)


def attend(q, k, v, mask, low=-jnp.inf):
    return jax.nn.softmax(jnp.where(mask, q @ k.swapaxes(-1, -2) / 4, low)) @ v


def check(function, *arguments, finds, **tolerances):
    """The rewrites report `finds`, and the results are those of -O0."""
    text = lower(function, *arguments)
    said = run_tool("tensor-opt", "--topt-to-linalg", "--remarks-filter=.*", stdin=text)
    assert finds in said.stderr
    plain = run(text, *arguments, optimize=False)
    for got, want in zip(run(text, *arguments), plain, strict=True):
        assert_close(got, want, **tolerances)


def check_expression(seed, target):
    expression = Expression(seed)
    text = lower(expression, *expression.arguments(0))
    fast, plain = tensor_opt.compile(text, target=target), tensor_opt.compile(text, optimize=False)
    for planted in 0, 1, 2, 5:
        arguments = expression.arguments(planted)
        assert_close(fast(*arguments), plain(*arguments), label=f"{planted} planted")


@pytest.mark.sample(40)
@pytest.mark.parametrize("seed", range(400))
def test_random_expression(seed):
    check_expression(seed, "cpu")


@pytest.mark.sample(6)
@pytest.mark.parametrize("seed", range(60))
def test_random_expression_on_the_gpu(seed):
    check_expression(seed, "gpu-sim")


MATRICES = {
    "diagonal": lambda a: jnp.diag(a[0] + 5),
    "tridiagonal": lambda a: tridiagonal(a[0, 1:], a[1], a[2, 1:]),
    "lower triangular": lambda a: jnp.tril(a) / 8 + jnp.diag(jnp.sign(a[0])),
    "upper triangular": lambda a: jnp.triu(a) / 8 + jnp.diag(jnp.sign(a[0])),
}
SOLVES = {
    "solve": lambda m, b: jnp.linalg.solve(m(b), b[3]),
    "inverse": lambda m, b: jnp.linalg.inv(m(b)) @ b,
    "determinant": lambda m, b: jnp.linalg.slogdet(m(b)),
    "vmap": lambda m, b: jax.vmap(lambda x: jnp.linalg.solve(m(x), x))(jnp.stack([b, b.T])),
    "grad": lambda m, b: jax.grad(lambda x: jnp.linalg.solve(m(x), x[3]) @ x[4])(b),
}


@pytest.mark.sample(8)
@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("use", SOLVES)
def test_solve(kind, use):
    a = normal(24, 24).astype(np.float64)
    check(lambda b: SOLVES[use](MATRICES[kind], b), a, finds=f"is {kind}", rtol=1e-7, atol=1e-9)


def test_factors_that_are_returned_stay_pivoted():
    def factor(a):
        return jax.scipy.linalg.lu_factor(jnp.tril(a))

    a = normal(24, 24).astype(np.float64)
    for got, want in zip(run(lower(factor, a), a), leaves(factor(a)), strict=True):
        assert_close(got, want, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("scale", [1, 1e6])
def test_scores_may_reach_a_finite_mask(scale):
    q, k, v = (np.round(normal(128, 16, seed=seed)) for seed in range(3))
    mask = np.tri(128, dtype=bool)
    check(lambda *x: attend(*x, mask, -1e4), q * scale, k, v, finds="mask of this softmax")


@pytest.mark.parametrize("groups", [1, 2])
def test_dot_product_attention(groups):
    def attention(q, k, v):
        return jax.nn.dot_product_attention(q, k, v, is_causal=True, local_window_size=(20, 0))

    q, k, v = normal(2, 130, 2 * groups, 8), normal(2, 130, 2, 8, seed=1), normal(2, 130, 2, 8)
    v[1, 5, 0, 3] = np.inf
    check(attention, q, k, v, finds="banded, from diagonal -20 to 0")


def test_symmetric_product():
    x = normal(260, 200)
    x[3, 7] = np.nan
    check(lambda x: x.T @ x, x, finds="symmetric")


@pytest.mark.parametrize("dtype", [np.int32, np.uint8, jnp.bfloat16, np.complex64])
def test_element_types(dtype):
    def products(a):
        return jnp.tril(a) @ jnp.tril(a), jnp.diag(a[0]) @ a, jnp.trace(a @ a)

    check(products, (normal(70, 70) > 1).astype(dtype), finds="factor is diagonal")


def test_only_assume_finite_loses_a_nan():
    v, x = np.ones(32, np.float32), np.ones(32, np.float32)
    x[4] = np.inf
    text = lower(lambda v, x: jnp.diag(v) @ x, v, x)
    assert np.isnan(run(text, v, x)[0]).sum() == 31
    assert np.isnan(run(text, v, x, structure=False, assume_finite=True)[0]).sum() == 31
    assert_close(run(text, v, x, assume_finite=True)[0], x)


def test_a_million_rows():
    """The dense matrices would take 4 TB."""
    n = 1_000_000
    off, main, x = normal(n - 1), 12 + normal(n), normal(n, seed=1)

    def there_and_back(off, main, x):
        matrix = tridiagonal(off, main, off)
        return jnp.linalg.solve(matrix, matrix @ x), jnp.diag(main) @ x

    solved, scaled = run(lower(there_and_back, off, main, x), off, main, x)
    assert_close(solved, x)
    assert_close(scaled, main * x)


@pytest.mark.parametrize("low", [-np.inf, -1e9])
def test_a_hundred_thousand_tokens(low):
    n, window = 100_000, 32
    q, k, v = (normal(n, 16, seed=seed) for seed in range(3))

    def attention(q, k, v):
        distance = jnp.arange(n)[:, None] - jnp.arange(n)
        return attend(q, k, v, (distance >= 0) & (distance < window), low)

    (got,) = run(lower(attention, q, k, v), q, k, v)
    for row in 0, 17, 54_321, n - 1:
        seen = slice(max(row + 1 - window, 0), row + 1)
        assert_close(got[row], attend(q[row], k[seen], v[seen], True), atol=1e-5)
