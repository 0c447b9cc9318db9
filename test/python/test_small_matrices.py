"""QR, eigh and SVD of batches that run with a matrix in each vector lane."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random, small_integers
from harness import assert_close, check_jax, leaves, lower, run

REAL_TYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])
SHAPES = [(1, 1), (2, 2), (3, 3), (4, 4), (7, 7), (16, 16), (5, 1), (1, 5), (6, 4), (3, 9), (53, 3)]
FACTORISATIONS = {
    "qr": jnp.linalg.qr,
    "eigh": partial(jnp.linalg.eigh, symmetrize_input=False),
    "svd": jnp.linalg.svd,
}


def awkward_matrices(m, n, dtype):
    """A batch that does not fill its last lanes. Some converge at once, and some slowly."""
    a, limits = random((5, m, n), dtype), np.finfo(dtype)
    u, _, vt = np.linalg.svd(a[0], full_matrices=False)
    grades = partial(np.geomspace, 1, limits.eps)
    special = [
        np.zeros((m, n)),
        np.ones((m, n)),
        -np.eye(m, n),
        np.eye(m, n, 1),
        u @ vt,
        u * grades(len(vt)) @ vt,
        np.outer(a[1, :, 0], a[1, 0]),
        a[2] * grades(n),
        a[2] * grades(m)[:, None],
        a[3] * np.geomspace(1, limits.tiny**0.75, n),
        *(a[4] * scale for scale in (limits.tiny**0.6, limits.max**0.6, limits.max / 2**12)),
    ]
    return np.concatenate([a, special, small_integers((5, m, n))], dtype=dtype)


def assert_same_matrices(got, want, dtype):
    """Each is within a few roundings of its largest element, for each row or column."""
    error, size = (abs(x).max((-2, -1)) for x in (got - want, want))
    assert (error <= size * np.finfo(dtype).eps * (8 + max(got.shape[-2:]))).all()


def assert_orthonormal(q):
    assert_same_matrices(q.mT.astype(np.longdouble) @ q, np.eye(q.shape[-1]), q.dtype)


@pytest.mark.sample(3)
@REAL_TYPES
@pytest.mark.parametrize("m, n", SHAPES)
def test_svd(m, n, dtype):
    def factor(a):
        return jnp.linalg.svd(a), jnp.linalg.svd(a, full_matrices=False), jnp.linalg.svdvals(a)

    a, k = awkward_matrices(m, n, dtype), min(m, n)
    *results, alone = run(lower(factor, a), a)
    for u, values, vt in results[:3], results[3:]:
        assert_orthonormal(u)
        assert_orthonormal(vt.mT)
        assert not np.signbit(values).any() and (np.diff(values) <= 0).all()
        product = u[..., :k].astype(np.longdouble) * values[:, None] @ vt[:, :k]
        assert_same_matrices(product, a, dtype)
        assert_same_matrices(alone[:, None], values[:, None], dtype)


@pytest.mark.sample(3)
@REAL_TYPES
@pytest.mark.parametrize("is_lower", [True, False])
@pytest.mark.parametrize("n", [1, 2, 3, 4, 7, 16])
def test_eigh_reads_one_triangle(n, is_lower, dtype):
    a = awkward_matrices(n, n, dtype)
    a = np.tril(a) + np.tril(a, -1).mT
    given = np.where(np.tri(n) if is_lower else np.tri(n).T, a, np.nan)
    factor = partial(lax.linalg.eigh, lower=is_lower, symmetrize_input=False)
    vectors, values = run(lower(factor, given), given)
    assert_orthonormal(vectors)
    assert (np.diff(values) >= 0).all()
    assert_same_matrices(vectors.astype(np.longdouble) * values[:, None] @ vectors.mT, a, dtype)


@pytest.mark.sample(3)
@REAL_TYPES
@pytest.mark.parametrize("m, n", SHAPES)
def test_qr(m, n, dtype):
    a = awkward_matrices(m, n, dtype)
    q, r = run(lower(partial(jnp.linalg.qr, mode="complete"), a), a)
    assert_orthonormal(q)
    # Each column is accurate beside its own length.
    assert_same_matrices((q.astype(np.longdouble) @ r).mT[..., None], a.mT[..., None], dtype)


@pytest.mark.sample(3)
@REAL_TYPES
@pytest.mark.parametrize("m, n", [(3, 3), (6, 4), (3, 9)])
def test_reflectors_are_those_of_lapack(m, n, dtype):
    def reflect(a, c):
        reflectors, tau = jnp.linalg.qr(a, mode="raw")
        multiply = partial(lax.linalg.ormqr, reflectors.mT, tau)
        return (
            reflectors,
            tau,
            [
                multiply(c if left else c.mT, left=left, transpose=transpose)
                for left in (True, False)
                for transpose in (True, False)
            ],
        )

    a = random((11, m, n), dtype)
    a[1], a[2, :, 0], a[3, 0, 0], a[4, 0, 0] = np.triu(a[1]), 0, 0, -0.0
    check_jax(reflect, a, random((11, m, 2), dtype))


@REAL_TYPES
def test_a_diagonal_is_exact_at_any_range(dtype):
    limits = np.finfo(dtype)
    values = np.array([[1, 2.0**-e, 2.0 ** (-2 * e)] for e in range(0, limits.maxexp // 2, 3)])
    a = (values[..., None] * np.eye(3)).astype(dtype)
    singular, eigen = run(lower(lambda a: (jnp.linalg.svdvals(a), jnp.linalg.eigvalsh(a)), a), a)
    np.testing.assert_array_equal(singular, values)
    np.testing.assert_array_equal(eigen, values[:, ::-1])


@REAL_TYPES
@pytest.mark.parametrize("name", FACTORISATIONS)
def test_extremes_give_what_they_give_alone(name, dtype):
    a, limits = random((9, 4, 4), dtype), np.finfo(dtype)
    a[1, 2, 1], a[4, 3, 3], a[5, 0, 0] = np.nan, np.inf, -np.inf
    a[7] *= limits.tiny / 16
    a[8] *= limits.max / 16
    together = run(lower(FACTORISATIONS[name], a), a)
    alone = tensor_opt.compile(lower(FACTORISATIONS[name], a[0]))
    for i in 1, 4, 5, 7, 8:
        for got, want in zip(together, leaves(alone(a[i])), strict=True):
            assert_close(got[i], want)
    assert all(np.isfinite(result[[0, 2, 3, 6]]).all() for result in together)


@REAL_TYPES
@pytest.mark.parametrize("name", FACTORISATIONS)
def test_neighbours_and_threads_do_not_change_the_bits(name, dtype):
    kinds = awkward_matrices(5, 5, dtype)
    kinds = np.concatenate([kinds, -kinds, np.full_like(kinds[:1], np.nan)])
    # First each kind has whole vectors to itself, and then it is among others.
    apart = np.arange(len(kinds)).repeat(8)
    mixed = np.random.default_rng(0).permutation(len(apart))
    text = lower(FACTORISATIONS[name], kinds[apart])
    results = run(text, kinds[apart], threads=1), run(text, kinds[apart[mixed]], threads=3)
    for want, got in zip(*results, strict=True):
        assert_close(got, want[mixed], rtol=0)


def test_gradients():
    def loss(a):
        u, _, vt = jnp.linalg.svd(a, full_matrices=False)
        values, vectors = jnp.linalg.eigh(a.mT @ a)
        root = vectors * jnp.sqrt(values)[:, None] @ vectors.mT
        return sum(jnp.sin(x).sum() for x in (u @ vt, root, *jnp.linalg.qr(a)))

    check_jax(jax.grad(loss), random((9, 5, 3), np.float64), rtol=1e-10, atol=1e-10)
