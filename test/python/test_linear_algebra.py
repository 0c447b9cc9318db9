"""JAX's dense linear algebra, lowered for the CPU and for CUDA, against XLA."""

import itertools
import os
from functools import partial

import jax
import jax.numpy as jnp
import jax.scipy.linalg as jsl
import ml_dtypes
import numpy as np
import pytest
from jax import lax

from harness import assert_close, check_jax, leaves, lower, run, run_tool

TYPES = [np.float32, np.float64, np.complex64, np.complex128]

# Generated alone, generated in lanes, the runtime's on a batch, and LAPACK by blocks.
SIZES = [((), 1), ((), 5), ((2, 5), 19), ((3,), 33), ((), 263)]


def normal(*shape, dtype=np.float64):
    rng = np.random.default_rng(shape)
    values = rng.normal(size=shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.normal(size=shape)
    return values.astype(dtype)


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def positive_definite(a):
    return a @ adjoint(a) + a.shape[-2] * np.eye(a.shape[-2], dtype=a.dtype)


def check(function, *arguments):
    """As XLA, to within what two stable algorithms may differ by."""
    tolerance = 5000 * float(np.finfo(arguments[0].dtype).eps)
    check_jax(function, *arguments, rtol=tolerance, atol=tolerance)


def each_with_a_type(cases):
    return [(*case, dtype) for case, dtype in zip(cases, itertools.cycle(TYPES[::-1]))]


@pytest.mark.parametrize("batch, n, dtype", each_with_a_type(SIZES), ids=str)
@pytest.mark.parametrize("is_lower", [True, False])
def test_cholesky_reads_one_triangle(batch, n, dtype, is_lower, optimize):
    a = positive_definite(normal(*batch, n, n, dtype=dtype))
    expected = np.linalg.cholesky(a, upper=not is_lower)
    unread = np.triu(np.ones((n, n), bool), 1)
    a[..., unread if is_lower else unread.T] = np.nan
    element = {"f": "f32", "d": "f64", "F": "complex<f32>", "D": "complex<f64>"}[a.dtype.char]
    matrices = f"tensor<{'x'.join(map(str, a.shape))}x{element}>"
    text = f"""
    func.func @main(%a: {matrices}) -> {matrices} {{
      %factor = stablehlo.cholesky %a, lower = {str(is_lower).lower()} : {matrices}
      return %factor : {matrices}
    }}"""
    assert_close(run(text, a, optimize=optimize)[0], expected)


@pytest.mark.parametrize("batch, n", [(9, 4), (2, 40), (2, 140)])
def test_cholesky_fails_for_one_matrix_alone(batch, n):
    a = positive_definite(normal(batch, n, n))
    a[1, n - 2, n - 2] = -1
    check(jnp.linalg.cholesky, a)


@pytest.mark.parametrize(
    "batch, m, n, dtype",
    each_with_a_type(
        [(batch, n, n) for batch, n in SIZES]
        + [((9,), 3, 7), ((), 7, 3), ((), 140, 270), ((), 270, 140), ((2,), 0, 3)]
    ),
    ids=str,
)
def test_lu(batch, m, n, dtype):
    check(lax.linalg.lu, normal(*batch, m, n, dtype=dtype))


@pytest.mark.parametrize("batch, n", [((), 4), ((9,), 4), ((), 140)], ids=str)
def test_lu_of_a_singular_matrix(batch, n):
    a = normal(*batch, n, n)
    a[..., 2] = 0
    check(lambda a: (lax.linalg.lu(a), jnp.linalg.slogdet(a)), a)


@pytest.mark.parametrize(
    "batch, n, k, dtype",
    [
        ((), 4, 11, np.complex64),
        ((11,), 4, 2, np.float32),
        ((2,), 40, 1, np.complex128),
        ((), 50, 131, np.complex128),
    ],
    ids=str,
)
@pytest.mark.parametrize("left", [True, False])
def test_triangular_solve(batch, n, k, dtype, left):
    def solve_every_way(a, b):
        return [
            lax.linalg.triangular_solve(
                a,
                b,
                left_side=left,
                lower=is_lower,
                transpose_a=transpose > 0,
                conjugate_a=transpose > 1,
                unit_diagonal=is_lower == (transpose == 1),
            )
            for is_lower in (True, False)
            for transpose in range(3)
        ]

    a = positive_definite(normal(*batch, n, n, dtype=dtype)) / (2 * n)
    check(solve_every_way, a, normal(*batch, *((n, k) if left else (k, n)), dtype=dtype))


@pytest.mark.parametrize("n, dtype", [(4, np.float16), (40, ml_dtypes.bfloat16)])
def test_narrow_floats_are_solved_in_f32(n, dtype):
    solve = partial(lax.linalg.triangular_solve, left_side=True)
    a, b = positive_definite(normal(n, n)).astype(dtype), normal(n, 2).astype(dtype)
    check_jax(solve, a, b, expected=solve(a.astype(np.float32), b.astype(np.float32)).astype(dtype))


def eigh(a):
    values, vectors = jnp.linalg.eigh(a[..., :4, :4])
    return values, abs(vectors)


def eig(a):
    values, left, right = lax.linalg.eig(a[..., :4, :4])
    order = jnp.argsort(values.real + values.imag / 8)
    return [jnp.take_along_axis(values, order, -1)] + [
        jnp.take_along_axis(abs(vectors), order[..., None, :], -1) for vectors in (left, right)
    ]


def svd(a, **options):
    u, values, vh = lax.linalg.svd(a, **options)
    return values, (u[..., :4] * values[..., None, :]) @ vh[..., :4, :], adjoint(u) @ u


def schur(a):
    form, vectors = jsl.schur(a[..., :4, :4])
    return vectors @ form @ adjoint(vectors), jnp.tril(form, -2), adjoint(vectors) @ vectors


def ormqr(a, left):
    reflectors, tau = jnp.linalg.qr(a, mode="raw")
    return lax.linalg.ormqr(reflectors.mT, tau, a if left else a.mT, left=left, transpose=left)


def square(function):
    return lambda a: function(a[..., :4, :4])


def hermitian(function):
    return lambda a: function(positive_definite(adjoint(a)))


# Each takes a batch of 6 x 4 matrices, and gives results that no choice of signs changes.
DIFFERENTIABLE = {
    "solve": lambda a: jnp.linalg.solve(a[..., :4, :], a[..., 2:, :3]),
    "inv": square(jnp.linalg.inv),
    "det": square(jnp.linalg.det),
    "slogdet": square(jnp.linalg.slogdet),
    "cholesky": hermitian(jnp.linalg.cholesky),
    "lu": jax.vmap(jsl.lu),
    "qr": jnp.linalg.qr,
    "eigh": eigh,
    "eigvals": square(lambda a: jnp.sort(abs(jnp.linalg.eigvals(a)))),
    "svd": partial(svd, full_matrices=False),
    "svdvals": jnp.linalg.svdvals,
    "lstsq": jax.vmap(lambda a: jnp.linalg.lstsq(a[:, :3], a[:, 3])[0]),
    "pinv": jnp.linalg.pinv,
    "expm": square(jsl.expm),
}
QR_ITERATION = lax.linalg.SvdAlgorithm.QR
PORTABLE = DIFFERENTIABLE | {
    "qr_complete": partial(jnp.linalg.qr, mode="complete"),
    "qr_pivoted": partial(jsl.qr, pivoting=True),
    "ormqr": lambda a: (ormqr(a, left=True), ormqr(a, left=False)),
    "eigh_upper": square(partial(jnp.linalg.eigvalsh, UPLO="U", symmetrize_input=False)),
    "eig": eig,
    "svd_full": svd,
    "svd_by_qr": partial(svd, algorithm=QR_ITERATION, full_matrices=False),
    "svd_wide": lambda a: svd(a.mT, algorithm=QR_ITERATION),
    "tridiagonal": hermitian(lax.linalg.tridiagonal),
    "tridiagonal_solve": lambda a: lax.linalg.tridiagonal_solve(
        a[..., 0], 5 + a[..., 1], a[..., 2], a
    ),
}
FUNCTIONS = PORTABLE | {
    "schur": schur,
    "hessenberg": square(partial(jsl.hessenberg, calc_q=True)),
}


@pytest.mark.sample(3)
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name, dtype):
    check(FUNCTIONS[name], normal(3, 6, 4, dtype=dtype))


@pytest.mark.sample(5)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_gradient(name):
    def loss(a):
        return sum(jnp.sin(leaf).sum() for leaf in jax.tree.leaves(DIFFERENTIABLE[name](a)))

    check(jax.grad(loss), normal(3, 6, 4))


def check_cuda(function, *arguments):
    traced = jax.jit(function).trace(*arguments)
    text = traced.lower(lowering_platforms=("cuda",)).as_text()
    assert "custom_call @cu" in text
    expected = leaves(jax.jit(function)(*arguments))
    for got, want in zip(run(text, *arguments), expected, strict=True):
        assert_close(got, want, rtol=1e-10, atol=1e-10)


@pytest.mark.sample(5)
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("name", PORTABLE)
def test_lowered_for_cuda(name, dtype):
    check_cuda(PORTABLE[name], normal(3, 6, 4, dtype=dtype))


def test_calls_that_only_cuda_has():
    r = np.linalg.cholesky(positive_definite(normal(5, 5)), upper=True)
    check_cuda(lax.linalg.cholesky_update, r, normal(5))
    check_cuda(partial(lax.linalg.symmetric_product, alpha=2.0, beta=3.0), normal(5, 3), r + r.T)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize(
    "function",
    [jnp.linalg.eigh, jnp.linalg.eig, jnp.linalg.svd, jsl.schur],
    ids=lambda function: function.__name__,
)
def test_iterations_give_nan_for_a_matrix_that_is_not_finite(function, bad, capfd):
    a = normal(2, 30, 30)
    a[1, 7, 3] = bad
    for result in run(lower(function, a), a):
        assert np.isfinite(result[0]).all() and np.isnan(result[1]).all()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("n", [5, 140])
def test_factorisations_end_on_a_nan(n):
    def factor(a):
        return lax.linalg.lu(a)[0], jnp.linalg.cholesky(a), jsl.qr(a, pivoting=True)[1]

    a = np.full((n, n), np.nan)
    for result in run(lower(factor, a), a):
        assert np.isnan(result[0, 0])


@pytest.mark.parametrize("shape", [(101, 101), (99, 213), (321, 321), (651, 700)], ids=str)
def test_lu_of_many_blocks(shape):
    a = normal(*shape).astype(np.float64)
    factors, _, order = run(lower(lax.linalg.lu, a), a)
    unit = np.tril(factors[:, : len(a)], -1) + np.eye(len(a))
    np.testing.assert_allclose(unit @ np.triu(factors), a[order], atol=1e-11)


@pytest.mark.sample(3)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("m, n", [(8, 8), (13, 10), (9, 30), (1100, 27), (70, 301), (270, 259)])
def test_reflections_of_many_columns(m, n, dtype):
    def reflect(a, c):
        reflectors, tau = jnp.linalg.qr(a, mode="raw")
        products = [
            lax.linalg.ormqr(reflectors.T, tau, c if left else c.T, left=left, transpose=transpose)
            for left, transpose in itertools.product([True, False], repeat=2)
        ]
        return (
            reflectors,
            tau,
            products,
            jnp.linalg.qr(a, mode="complete" if m < 300 else "reduced"),
        )

    a = normal(m, n, dtype=dtype)
    # These need no reflection.
    a[1:, 0] = a[2:, 1] = 0
    check(reflect, a, normal(m, 29, dtype=dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_q_is_orthogonal_at_any_rank_and_scale(dtype):
    limits, a = np.finfo(dtype), normal(40, 20)
    scales = np.geomspace(limits.tiny**0.75, limits.max**0.75, 20)
    a = np.array([np.ones_like(a), 0 * a, a * scales, a * scales[::-1], a[:, [0, 1] * 10]], dtype)
    q, r = run(lower(jnp.linalg.qr, a), a)
    assert abs(q.mT @ q - np.eye(20)).max() < 16 * limits.eps
    assert (abs(q @ r - a).max(1) <= 40 * limits.eps * abs(a).max(1)).all()


def test_threads_do_not_change_the_bits():
    def work(a):
        return jnp.linalg.inv(a), jnp.linalg.cholesky(a), jnp.linalg.eigvalsh(a), jnp.linalg.qr(a)

    a = positive_definite(normal(400, 400))
    one, several = (run(lower(work, a), a, threads=n) for n in (1, 3))
    for got, want in zip(one, several, strict=True):
        np.testing.assert_array_equal(got, want)


def test_solves_in_a_loop():
    def iterate(a):
        return lax.fori_loop(0, 10, lambda _, x: (x + jnp.linalg.solve(x, a)) / 2, a)

    check(iterate, positive_definite(normal(3, 3)))


def test_openblas_is_needed_only_by_programs_that_call_it(tmp_path):
    (tmp_path / "libopenblas.so.0").touch()

    def invert(n):
        text = lower(jnp.linalg.inv, normal(n, n))
        environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
        return run_tool("tensor-run", "-", f"--input={n}x{n}xf64=1", stdin=text, env=environment)

    assert invert(4).returncode == 0
    large = invert(240)
    assert large.returncode != 0 and "install libopenblas0" in large.stderr
