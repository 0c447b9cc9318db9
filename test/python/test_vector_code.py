"""Programs that reach the vectoriser's special paths, at sizes that leave remainders."""

import jax.numpy as jnp
import numpy as np
import pytest

from harness import check_jax

DTYPES = [np.bool_, np.int8, jnp.bfloat16, np.float32, np.float64, np.complex64]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [13, 203])
def test_extrema_keep_nan_and_the_sign_of_zero(dtype, size):
    def extrema(negative, positive):
        return negative.max(axis=1), positive.min(axis=1)

    for special, rest in (np.nan, -1.0), (-np.nan, -1.0), (0.0, -0.0), (-0.0, -1.0):
        rows = np.where(np.eye(size, dtype=bool), special, rest).astype(dtype)
        expected = np.full(size, special, dtype)
        check_jax(extrema, rows, -rows, expected=(expected, -expected), rtol=0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_rearrangements_are_exact(dtype):
    def rearrange(numpy, x):
        return (
            x.T,
            x[:, ::-1],
            x[:, 1::3],
            numpy.roll(x, 5, axis=1),
            numpy.pad(x, ((0, 0), (3, 2))),
            numpy.concatenate([x[:, 7:], x], axis=1),
            numpy.tril(x, 90),
        )

    x = np.random.default_rng(0).integers(0, 5, (37, 301)).astype(dtype)
    check_jax(lambda x: rearrange(jnp, x), x, expected=rearrange(np, x), rtol=0)
