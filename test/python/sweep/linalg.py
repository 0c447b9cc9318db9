"""jax.numpy.linalg, jax.scipy.linalg and jax.lax.linalg."""

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import numpy as np

from sweep.table import Table
from sweep.values import (
    CUBE,
    DEFINITE,
    FACTOR,
    POSITIVE,
    RIGHT,
    SQUARE,
    TALL,
    UNIT,
    V,
    W,
    X,
    Y,
    i32,
)


def magnitudes(function, *args, **kwargs):
    """An eigenvector or singular vector is as right with another sign or phase."""
    return jax.tree.map(jnp.abs, function(*args, **kwargs))


SPECTRAL = {"via": magnitudes, "roundings": 512}
TRIANGLE = np.triu(SQUARE) + np.diag(np.arange(5, dtype=np.float32))
PIVOTS = i32(4, 3, 2, 4, 4)

numpy = Table(jnp.linalg)
add = numpy.add
add("cond det diagonal inv matrix_norm matrix_rank matrix_transpose norm slogdet trace", SQUARE)
add("pinv qr svdvals vector_norm", TALL)
add("cholesky eigvalsh", DEFINITE)
add("eigh", DEFINITE, **SPECTRAL)
add("eig", SQUARE, without="grad", **SPECTRAL)
add("eigvals", SQUARE, **SPECTRAL)
add("svd", TALL, full_matrices=False, **SPECTRAL)
add("solve matmul", SQUARE, RIGHT)
add("lstsq", TALL, V[:7], roundings=512)
add("tensorinv", SQUARE[:4, 1:].reshape(2, 2, 4))
add("tensorsolve", SQUARE[:4, 1:].reshape(2, 2, 4), X[:2, :2])
add("matrix_power", SQUARE, -3)
add("multi_dot", [TALL, SQUARE, RIGHT])
add("cross", X[:, :3], Y[:, :3])
add("outer", V, W)
add("tensordot vecdot", X, Y)

scipy = Table(jax.scipy.linalg)
add = scipy.add
add("det inv lu lu_factor qr", SQUARE)
add("qr", TALL, mode="economic", pivoting=True)
add("qr_multiply", TALL, V[:7], without="grad")
add("expm", SQUARE / 2)
add("expm_frechet", SQUARE / 2, DEFINITE)
add("polar", SQUARE, roundings=512, without="grad")
add("cholesky", DEFINITE)
add("cho_factor", DEFINITE, via=lambda f, a: jnp.triu(f(a)[0]))
add("cho_solve", (FACTOR, True), RIGHT)
add("lu_solve", (DEFINITE, PIVOTS), RIGHT)
add("solve", SQUARE, RIGHT)
add("solve", DEFINITE, RIGHT, assume_a="pos")
add("solve_triangular", FACTOR, RIGHT, trans=1, lower=True)
add("solve_sylvester", DEFINITE, DEFINITE[:3, :3], RIGHT, without="grad", roundings=512)
add("eigh", DEFINITE, **SPECTRAL)
add("eigh_tridiagonal", V, W[:10], eigvals_only=True, without="grad")
add("svd", TALL, full_matrices=False, **SPECTRAL)
add("hessenberg", SQUARE, calc_q=True, without="grad")
add("schur", SQUARE, without="grad", **SPECTRAL)
add("rsf2csf", TRIANGLE + np.diag(np.float32([-9, 0, 0, 0]), -1), SQUARE, **SPECTRAL)
add("sqrtm", DEFINITE, without="grad", roundings=512)
add("funm", DEFINITE, jnp.log, without="grad", roundings=512)
add("block_diag", X, SQUARE)
add("circulant companion fiedler fiedler_companion hankel toeplitz", V)
add("convolution_matrix", V, 4)
add("leslie", POSITIVE[0], UNIT[0, :10])
add("dft hadamard helmert hilbert invhilbert invpascal pascal", 4)

lax = Table(jax.lax.linalg)
add = lax.add
add("lu qr", SQUARE)
add("cholesky", DEFINITE)
add("cholesky_update", FACTOR.T, V[:5], without="vmap grad")
add("eigh", DEFINITE, **SPECTRAL)
add("eig schur", SQUARE, without="grad", **SPECTRAL)
add("svd", TALL, full_matrices=False, **SPECTRAL)
add("qdwh", SQUARE, without="grad", roundings=512)
add("hessenberg tridiagonal", DEFINITE, without="grad")
add("householder_product", TALL, UNIT[0, :5], without="grad")
add("ormqr", TALL, UNIT[0, :5], TALL, without="grad")
add("lu_pivots_to_permutation", PIVOTS, 5)
add("symmetric_product", CUBE[0], SQUARE[:4, :4], symmetrize_output=True, without="grad")
add("triangular_solve", FACTOR, TALL, lower=True)
add("tridiagonal_solve", V * (np.arange(11) > 0), POSITIVE[0] + 2, W * (np.arange(11) < 10), X.T)
