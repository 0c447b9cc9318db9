"""The runtime's triangular solves, on each side of their blocks."""

import itertools

import jax
import numpy as np
import pytest

from harness import lower, run

FLAGS = list(itertools.product([False, True], repeat=4))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n", "count"), [(17, 1), (64, 1), (99, 1), (49, 2), (50, 41), (131, 99)])
def test_every_form(n, count, dtype):
    random = np.random.default_rng(n)
    a = (random.standard_normal((n, n)) / n + 2 * np.eye(n)).astype(dtype)
    b = random.standard_normal((n, count)).astype(dtype)

    def solve_all(a, b):
        return [
            jax.lax.linalg.triangular_solve(
                a,
                b if left else b.T,
                left_side=left,
                lower=is_lower,
                transpose_a=transposes,
                unit_diagonal=unit,
            )
            for left, is_lower, transposes, unit in FLAGS
        ]

    with jax.enable_x64(True):
        solutions = run(lower(solve_all, a, b), a, b)
    for x, (left, is_lower, transposes, unit) in zip(solutions, FLAGS, strict=True):
        triangle = np.tril(a) if is_lower else np.triu(a)
        if unit:
            np.fill_diagonal(triangle, 1)
        triangle = triangle.T if transposes else triangle
        product = triangle @ x if left else (x @ triangle).T
        np.testing.assert_allclose(product, b, rtol=0, atol=64 * np.finfo(dtype).eps)
