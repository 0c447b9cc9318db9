"""Structure rewrites give what the dense program gives, special values included."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, check_jax, count_launches, leaves, lower, run, run_tool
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


def test_a_map_does_not_overwrite_what_the_lanes_of_its_reduction_read():
    check_expression(56, "gpu-sim")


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


def permute(pivots, steps=None, partner=lambda pivots, i: pivots[i]):
    """As JAX turns pivots into a permutation."""

    def exchange(i, rows):
        j = partner(pivots, i)
        return rows.at[i].set(rows[j]).at[j].set(rows[i])

    rows = jnp.arange(len(pivots), dtype=pivots.dtype)
    return jax.lax.fori_loop(0, steps or len(pivots), exchange, rows)


def substitute(lu, b):
    y = jax.lax.linalg.triangular_solve(lu, b, left_side=True, lower=True, unit_diagonal=True)
    return jax.lax.linalg.triangular_solve(lu, y, left_side=True)


LOOK_ALIKES = {
    "a short loop": lambda lu, p, b: substitute(lu, b[permute(p, steps=18)]),
    "another exchange": lambda lu, p, b: substitute(
        lu, b[permute(p, partner=lambda p, i: p[len(p) - 1 - i])]
    ),
    "the inverse order": lambda lu, p, b: substitute(lu, b[jnp.argsort(permute(p))]),
    "shifted rows": lambda lu, p, b: substitute(lu, b[(permute(p) + 1) % len(p)]),
    "ordered columns": lambda lu, p, b: substitute(lu, b[:, permute(p)]),
    "a transpose between": lambda lu, p, b: substitute(lu, b[permute(p)].T),
    "each logarithm": lambda lu, p, b: (jnp.log(abs(lu.diagonal())), (p != jnp.arange(24)).sum()),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_what_only_looks_like_a_solve_keeps_its_meaning(name):
    def function(a):
        return LOOK_ALIKES[name](*jax.scipy.linalg.lu_factor(jnp.tril(a) + 2 * jnp.eye(24)), a)

    check_jax(function, normal(24, 24).astype(np.float64), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("platform", ["cpu", "cuda"])
def test_pivots_of_a_batch(platform):
    def solve(v):
        return jnp.linalg.solve(tridiagonal(jnp.sin(v[1:]), v, jnp.cos(v[1:])), v**2)

    v = normal(2, 3, 20).astype(np.float64)
    batched = jax.jit(jax.vmap(jax.vmap(solve)))
    text = batched.trace(v).lower(lowering_platforms=(platform,)).as_text()
    said = run_tool("tensor-opt", "--topt-to-linalg", "--remarks-filter=.*", stdin=text)
    assert "matrix is tridiagonal" in said.stderr
    assert_close(run(text, v)[0], batched(v), rtol=1e-8)


def test_complex_determinant():
    a = normal(24, 24) + 1j * normal(24, 24, seed=1).astype(np.float64)
    check(lambda a: jnp.linalg.slogdet(jnp.tril(a)), a, finds="lower triangular", rtol=1e-6)


@pytest.mark.parametrize("side", [jnp.tril, jnp.triu])
def test_the_inverse_of_a_triangle_is_one(side):
    a = normal(70, 70) / 70 + np.eye(70, dtype=np.float32)
    check(lambda a: jnp.linalg.inv(side(a)) @ a, a, finds="left factor is", atol=1e-5)


def test_a_triangle_of_listed_positions():
    def product(a):
        return jnp.zeros_like(a).at[np.tril_indices(70)].set(a[0, 0]) @ a

    check(product, normal(70, 70), finds="left factor is lower triangular")


PADDED = {
    "blocks": lambda a, x: jax.scipy.linalg.block_diag(a[:50], a[:70, :30], a[:, :40]) @ x,
    "blocks on the right": lambda a, x: x.T @ jax.scipy.linalg.block_diag(a, a[:70]),
    "corner": lambda a, x: jnp.pad(a, ((0, 90), (0, 70))) @ x,
    "middle": lambda a, x: jnp.pad(a, ((60, 30), (50, 20))) @ x[:, 0],
    "terms alone": lambda a, x: jnp.pad(a, ((0, 0), (70, 0))) @ x,
    "batch": lambda a, x: (
        jnp.pad(jnp.stack([a, -a]), ((0, 0), (9, 0), (70, 0))) @ jnp.stack([x, x[::-1]])
    ),
}


@pytest.mark.sample(2)
@pytest.mark.parametrize("name", PADDED)
def test_padded_factor(name):
    a, x = np.round(normal(100, 100)), np.round(normal(170, 170))
    a[3, 5] = np.nan
    # Each term has a column in which it alone is not finite.
    x[range(170), range(170)] = np.inf
    check(PADDED[name], a, np.hstack([x, np.round(normal(170, 9))]), finds="padded with zeros")


def test_a_square_that_wraps_is_no_band():
    def product(a):
        i = jnp.arange(200, dtype=np.int16)
        return jnp.where((i[:, None] - i) ** 2 <= 9, a, 0) @ a

    check_jax(product, np.round(normal(200, 200)))


def test_a_band_that_is_not_positive_has_no_cholesky_factor():
    v = np.full(20, 3, np.float32)
    v[7] = 0.1
    check(lambda v: jnp.linalg.cholesky(tridiagonal(v[1:] / 3, v, v[1:] / 3)), v, finds="banded")


MASKED_PRODUCTS = {
    "multiplied": lambda s, mask: s * mask,
    "added": lambda s, mask: jax.nn.softmax(s + jnp.where(mask, 0, np.float32(-np.inf))),
    "added finite": lambda s, mask: jax.nn.softmax(s + jnp.where(mask, 0, np.float32(-1e9))),
}


def masked_product(name, n):
    mask = abs(np.arange(n)[:, None] - np.arange(n)) < 9
    return lambda q, k, v: MASKED_PRODUCTS[name](q @ k.T, mask) @ v


@pytest.mark.parametrize("name", MASKED_PRODUCTS)
def test_a_masked_score_may_overflow(name):
    q, k, v = (np.round(normal(80, 8, seed=seed)) for seed in range(3))
    q[3, 0], k[60, 0] = 2.0**100, 2.0**100
    check(masked_product(name, 80), q, k, v, finds="that is read")


@pytest.mark.parametrize("name", MASKED_PRODUCTS)
def test_a_special_value_costs_no_more_work(name):
    def count_loads():
        return sum(launch["load_bytes"] for launch in count_launches(text, q, k, v))

    q, k, v = (normal(384, 8, seed=seed) for seed in range(3))
    text = lower(masked_product(name, 384), q, k, v)
    finite = count_loads()
    q[5, 1], k[200, 3] = np.nan, np.inf
    assert count_loads() < 1.05 * finite
    # This may overflow, so the whole matrix is computed.
    k[9, 2] = 3e38
    assert count_loads() > 1.1 * finite


@pytest.mark.parametrize("scale", [1, 1e6])
def test_scores_may_reach_a_finite_mask(scale):
    q, k, v = (np.round(normal(128, 16, seed=seed)) for seed in range(3))
    mask = np.tri(128, dtype=bool)
    check(lambda *x: attend(*x, mask, -1e4), q * scale, k, v, finds="mask of this softmax")


def test_a_masked_nan_in_every_row():
    def weights(x, first):
        i, j = jnp.arange(70)[:, None], jnp.arange(70)
        return jax.nn.softmax(x * x + jnp.where(j >= i + first, np.float32(0), -1e9))

    x = normal(70, 70)
    np.fill_diagonal(x, np.nan)
    assert np.isnan(run(lower(weights, x, np.int32(1)), x, np.int32(1))[0]).all()


def test_a_factor_may_overflow_the_type_of_its_product():
    # In topt, which converts the factors first. The importer would round only the result.
    mask = np.tri(70, dtype=np.float16).tobytes().hex()
    text = f"""func.func @main(%q: tensor<70x8xf32>, %k: tensor<8x70xf32>) -> tensor<70x70xf16> {{
      %mask = topt.constant dense<"0x{mask}"> : tensor<70x70xf16>
      %scores = topt.dot_general %q, %k contracting = [1] x [0]
          : (tensor<70x8xf32>, tensor<8x70xf32>) -> tensor<70x70xf16>
      %masked = topt.mul %scores, %mask : tensor<70x70xf16>
      return %masked : tensor<70x70xf16>
    }}"""
    q, k = np.ones((70, 8), np.float32), np.full((8, 70), 2.0**-10, np.float32)
    q[3, 0] = 1e5
    (got,) = run(text, q, k)
    assert np.isnan(got[3, 4:]).all()
    assert_close(got, run(text, q, k, optimize=False)[0])


def test_a_unit_diagonal_is_not_read():
    def solve(v, b):
        a = jnp.eye(20, k=1, dtype=v.dtype) * v[:, None]
        return jax.lax.linalg.triangular_solve(a, b, left_side=True, lower=True, unit_diagonal=True)

    v, b = normal(20), normal(20, 3)
    v[0] = np.inf
    assert_close(run(lower(solve, v, b), v, b)[0], b)


@pytest.mark.parametrize(("columns", "splits"), [(32, True), (512, False)])
def test_partial_products_are_no_larger_than_their_factors(columns, splits):
    a, b = normal(3, 256, 64), normal(3, 64, columns)
    text = lower(lambda a, b: jnp.einsum("bij,bjk->ik", jnp.triu(a, -100), b), a, b)
    said = run_tool("tensor-opt", "--topt-to-linalg", "--remarks-filter=.*", stdin=text)
    assert ("factor is banded" in said.stderr) == splits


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
        slim = jnp.triu(jnp.tril(a * a[0], 4), -4)
        return jnp.tril(a) @ jnp.tril(a), jnp.diag(a[0]) @ a, jnp.trace(a @ a), slim @ slim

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
