"""LU and Cholesky skip the zeros that they find around a band, and lose nothing by it."""

import jax
import numpy as np
import pytest
import scipy.linalg

from harness import lower, run


def distances(n):
    return np.arange(n) - np.arange(n)[:, None]


PATTERNS = {
    "five diagonals": lambda n: abs(distances(n)) <= 2,
    "lopsided": lambda n: (distances(n) >= -3) & (distances(n) <= n // 2),
    "block tridiagonal": lambda n: abs(np.arange(n) // 7 - np.arange(n)[:, None] // 7) <= 1,
    "periodic": lambda n: np.isin(abs(distances(n)), [0, 1, n - 1]),
    "arrow": lambda n: (distances(n) == 0) | (np.add.outer(*[np.arange(n) >= n - 2] * 2)),
}


def matrix(pattern, n, dtype):
    return (np.random.default_rng(n).standard_normal((n, n)) * PATTERNS[pattern](n)).astype(dtype)


def call(function, a):
    with jax.enable_x64(True):
        return run(lower(function, a), a)


@pytest.mark.parametrize(("n", "dtype"), [(131, np.float32), (131, np.float64), (700, np.float64)])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_lu(pattern, n, dtype):
    a = matrix(pattern, n, dtype)
    factors, pivots = call(jax.scipy.linalg.lu_factor, a)
    want, want_pivots = scipy.linalg.lu_factor(a)
    np.testing.assert_array_equal(pivots, want_pivots)
    np.testing.assert_allclose(factors, want, rtol=0, atol=1e5 * np.finfo(dtype).eps)


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize(("n", "dtype"), [(131, np.float32), (700, np.float64)])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_cholesky(pattern, n, dtype, upper):
    a = matrix(pattern, n, dtype)
    a = a + a.T + 8 * n**0.5 * np.eye(n, dtype=dtype)
    [factor] = call(lambda a: jax.scipy.linalg.cholesky(a, lower=not upper), a)
    want = scipy.linalg.cholesky(a, lower=not upper)
    np.testing.assert_allclose(factor, want, rtol=0, atol=100 * np.finfo(dtype).eps)


@pytest.mark.parametrize("special", [np.nan, np.inf])
@pytest.mark.parametrize("place", [(10, 90), (90, 10), (50, 51)])
def test_a_special_value_meets_the_zeros(place, special):
    banded = matrix("five diagonals", 131, np.float64) + 9 * np.eye(131)
    banded[place] = special
    dense = np.where(banded == 0, 1e-300, banded)
    got, want = (call(jax.scipy.linalg.lu_factor, a)[0] for a in (banded, dense))
    np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))
