"""Where the algorithm depends on a size, each side treats extreme values as the plain one does.

The references are the textbook algorithms, in numpy and in the type under test. Each program is
compiled once, and run on every extreme value in several places.
"""

from functools import partial

import jax.numpy as jnp
import jax.scipy.linalg as jsl
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random
from harness import GPU, leaves, lower

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

TYPES = [np.float32, np.complex128, np.float64, np.complex64]
EACH_TYPE = pytest.mark.parametrize("dtype", TYPES)
REAL_TYPES = pytest.mark.parametrize("dtype", [np.float32, np.float64])
TARGETS = pytest.mark.parametrize("target", ["cpu", pytest.param(GPU, marks=pytest.mark.gpu)])
NOT_FINITE = [np.nan, np.inf, -np.inf]


def compiled(function, *arguments, **options):
    program = tensor_opt.compile(lower(function, *arguments), **options)
    return lambda *arguments: leaves(program(*arguments))


def tiny(dtype):
    """A subnormal, whose reciprocal overflows."""
    return float(np.finfo(dtype).smallest_normal) / 16


def huge(dtype):
    """A power of two whose reciprocal is subnormal."""
    return 2.0 ** (np.finfo(dtype).maxexp - 1)


def planted(array, place, value):
    """A copy, with `value` at `place` in the first problem of the batch."""
    array = array.copy()
    array[(0,) * (array.ndim - len(place)) + place] = value
    return array


def places(n):
    return [(0, 0), (n // 2, n // 3), (n // 3, n // 2), (n // 2, n // 2), (n - 1, n - 1)]


def assert_agree(got, want, case, scale=None):
    """Not finite in the same places, and elsewhere close beside each element, or else `scale`."""
    finite = np.isfinite(want)
    np.testing.assert_array_equal(np.isfinite(got), finite, str(case))
    got, want, limits = got[finite], want[finite], np.finfo(got.dtype)
    if scale is None:
        scale = np.sort(abs(want))[want.size * 3 // 4] if want.size else 0
    error = np.maximum(abs(got.real - want.real), abs(got.imag - want.imag))
    size = np.maximum(np.maximum(abs(want.real), abs(want.imag)), scale)
    excess = error - 4000 * limits.eps * size
    assert excess.max(initial=0) <= 200 * limits.smallest_subnormal, case


def divide(a, b):
    """numpy's complex division multiplies by a reciprocal."""
    if not np.iscomplexobj(a):
        return a / b
    a, b = np.asarray(a), np.asarray(b)
    return (a.astype(np.clongdouble) / b.astype(np.clongdouble)).astype(a.dtype)


def pivot_size(x):
    return abs(x.real) + abs(x.imag)


def dominant(*shape, dtype):
    """Its elements are below 2, and its diagonal is near 1."""
    return (random(shape, dtype) / (4 * shape[-1]) + np.eye(*shape[-2:])).astype(dtype)


# LU, Cholesky and triangular solves: generated alone, generated in lanes, the runtime's, and LAPACK.


def plain_lu(a):
    a, pivots = a.copy(), []
    for k in range(min(a.shape)):
        sizes = pivot_size(a[k:, k])
        pivots.append(k if np.isnan(sizes[0]) else k + np.nanargmax(sizes))
        a[[k, pivots[-1]]] = a[[pivots[-1], k]]
        if a[k, k] != 0:
            a[k + 1 :, k] = divide(a[k + 1 :, k], a[k, k])
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return a, pivots


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize(
    "shape",
    [
        (1, 16, 16),
        (1, 17, 17),
        (8, 24, 24),
        (8, 25, 25),
        (2, 70, 40),
        (1, 40, 70),
        (1, 224, 224),
        (1, 225, 225),
    ],
    ids=str,
)
@TARGETS
def test_lu(shape, dtype, target):
    a, n = dominant(*shape, dtype=dtype)[:, ::-1].copy(), min(shape[1:])
    factor = compiled(lax.linalg.lu, a, target=target)
    cases = {(at, x): planted(a, at, x) for at in places(n) for x in NOT_FINITE}
    for k in 0, n // 2:
        for x in 0, tiny(dtype), huge(dtype):
            cases[k, x] = planted(a, (slice(None), k), a[0, :, k] * x)
    for case, matrices in cases.items():
        (factors, pivots, _), (want, order) = factor(matrices), plain_lu(matrices[0])
        assert_agree(factors[0], want, case)
        assert np.isfinite(factors[1:]).all()
        if np.isfinite(matrices).all():
            assert pivots[0].tolist() == order


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize("n", [16, 17, 40, 230])
@TARGETS
def test_solve_inverse_and_determinant(n, dtype, target):
    a, b = dominant(n, n, dtype=dtype), random(n, dtype) / 8
    solve = compiled(
        lambda a, b: (jnp.linalg.solve(a, b), jnp.linalg.inv(a), jnp.linalg.slogdet(a)[1]),
        *(a, b),
        target=target,
    )
    for place in places(n):
        assert all(np.isnan(x).all() for x in solve(planted(a, place, np.nan), b)), place
    want = np.linalg.solve(a, b)
    assert_agree(solve(a * huge(dtype), b * huge(dtype))[0], want, "huge")
    np.testing.assert_allclose(solve(a * tiny(dtype), b * tiny(dtype))[0], want, atol=1e-3)


def plain_cholesky(a):
    a = a.copy()
    for k in range(len(a)):
        if not a[k, k].real > 0:
            return np.tril(np.full_like(a, np.nan))
        a[k, k] = np.sqrt(a[k, k].real)
        a[k + 1 :, k] = divide(a[k + 1 :, k], a[k, k])
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k + 1 :, k].conj())
    return np.tril(a)


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize("batch, n", [(1, 16), (1, 17), (8, 48), (8, 49), (1, 128), (1, 129)])
@TARGETS
def test_cholesky(batch, n, dtype, target):
    a = dominant(batch, n, n, dtype=dtype)
    factor = compiled(partial(lax.linalg.cholesky, symmetrize_input=False), a, target=target)
    cases = {(at, x): planted(a, at, x) for at in places(n) for x in [*NOT_FINITE, 0]}
    cases |= {x: a * x for x in (tiny(dtype), huge(dtype))}
    for row in 3, n - 1:
        cases["below infinity", row] = planted(planted(a, (2, 2), np.inf), (row, 2), np.nan)
    for case, matrices in cases.items():
        want = plain_cholesky(matrices[0])
        assert_agree(factor(matrices)[0][0], want, case, scale=np.nan_to_num(abs(want[1, 1])))


def plain_substitution(a, b):
    """With the lower triangle of `a`."""
    x = b.copy()
    for k in range(len(a)):
        x[k] = divide(x[k], a[k, k])
        x[k + 1 :] -= np.outer(a[k + 1 :, k], x[k])
    return x


def solve_each_way(a, b):
    """The same lower triangular system, by each side, triangle and transposition."""
    results = []
    for left, is_lower, transpose in np.ndindex(2, 2, 2):
        flip = (is_lower != transpose) != left
        turn = (lambda x, axes: jnp.flip(x, axes)) if flip else (lambda x, axes: x)
        matrix, rhs = turn(a, (0, 1)), turn(b, 0)
        matrix = matrix.T if left == transpose else matrix
        x = lax.linalg.triangular_solve(
            matrix.conj() if transpose else matrix,
            rhs if left else rhs.T,
            left_side=bool(left),
            lower=bool(is_lower),
            transpose_a=bool(transpose),
            conjugate_a=bool(transpose),
        )
        results.append(turn(x if left else x.T, 0))
    return results


def triangular_cases(a, b):
    n, dtype = len(a), a.dtype
    cases = {(at, x): (planted(a, at, x), b) for at in places(n) for x in [*NOT_FINITE, 0]}
    cases |= {("b", x): (a, planted(b, (n // 2, 0), x)) for x in NOT_FINITE}
    cases["zero times NaN"] = planted(a, (n - 2, 0), np.nan), planted(b, (0, 0), 0)
    for x in tiny(dtype), huge(dtype):
        for rows in slice(n // 3, n // 3 + 1), slice(None):
            scales = np.ones((n, 1), a.real.dtype)
            scales[rows] = x
            cases[x, rows.start] = a * scales, b * scales
    return cases


def small_system(n, columns, dtype):
    """Its products and sums are exact even among the subnormals."""
    a, b = np.eye(n, dtype=dtype), np.sign(random((n, columns))).astype(dtype) / 2
    a[1::2, ::2] = np.sign(random(a[1::2, ::2].shape)) / 256
    return (a * (1 - 1j) / 2 if np.iscomplexobj(a) else a), b


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize("n, columns", [(16, 1), (17, 1), (17, 3), (48, 8), (49, 8), (70, 130)])
@TARGETS
def test_triangular_solve(n, columns, dtype, target):
    a, b = small_system(n, columns, dtype)
    solve = compiled(solve_each_way, a, b, target=target)
    for case, system in triangular_cases(a, b).items():
        want = plain_substitution(*system)
        for way, x in enumerate(solve(*system)):
            assert_agree(x, want, (case, way))


@pytest.mark.parametrize("n", [16, 40, 64])
def test_f32_keeps_a_nan_and_divides_by_a_subnormal(n):
    def solve(a, diagonal, b):
        return (
            jnp.linalg.solve(a, b),
            jnp.linalg.qr(a)[1][-1, -1],
            jsl.solve_triangular(diagonal, b),
        )

    b = np.full((n, n), 1e-40, np.float32)
    arguments = planted(random((n, n)), (n // 2, n // 3), np.nan), np.diag(b[0]), b
    x, corner, ones = compiled(solve, *arguments)(*arguments)
    assert np.isnan(x).all() and np.isnan(corner) and (ones == 1).all()


# Bands, which are recognised from 16 rows on. Their zeros are known from 64 on.

BANDS = {
    "diagonal": lambda a: jnp.diag(jnp.diag(a)),
    "bidiagonal": lambda a: jnp.triu(jnp.tril(a), -1),
    "tridiagonal": lambda a: jnp.triu(jnp.tril(a, 1), -1),
    "lower": jnp.tril,
    "upper": jnp.triu,
    "masked": lambda a: a * np.eye(len(a), dtype=a.dtype),
}


@pytest.mark.sample(13)
@EACH_TYPE
@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("n", [16, 70])
@TARGETS
def test_bands_are_solved_as_dense_matrices_are(n, band, dtype, target):
    def substitute(a, b):
        a, solve = BANDS[band](a), partial(jsl.solve_triangular, lower=True)
        return solve(a, b), solve(a, b, trans=1), solve(a, jnp.eye(n, dtype=dtype))

    def factor(a, b):
        a = BANDS[band](a)
        root = lax.linalg.cholesky(a, symmetrize_input=False)
        return jnp.linalg.solve(a, b), jnp.linalg.inv(a), jnp.linalg.slogdet(a)[1], root

    a, b = small_system(n, 2, dtype)
    cases = triangular_cases(a, b)
    cases |= {("beside", x): (planted(a, (5, 4), x), b) for x in NOT_FINITE}
    for function in substitute, factor:
        banded = compiled(function, a, b, target=target)
        dense = compiled(function, a, b, structure=False)
        for case, system in cases.items():
            is_exact = function is substitute or not np.isinf(system[0]).any()
            for i, (got, want) in enumerate(zip(banded(*system), dense(*system), strict=True)):
                if is_exact and (np.isfinite(want).all() or np.isnan(system[0]).any()):
                    assert_agree(got, want, (function.__name__, case, i))
                else:
                    assert not np.isfinite(got[~np.isfinite(want)]).any(), (case, i)


# Reflections. From 8 columns on, real ones are the runtime's. LAPACK has blocks from 33 or 129 on.


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize("m, n", [(3, 3), (7, 7), (8, 8), (40, 40), (20, 45), (170, 161)])
def test_qr(m, n, dtype):
    def factor(a, c):
        reflectors, tau = jnp.linalg.qr(a, mode="raw")
        products = [lax.linalg.ormqr(reflectors.T, tau, c, transpose=t) for t in (False, True)]
        return *jnp.linalg.qr(a), *products, *jsl.qr(a, mode="economic", pivoting=True)[:2]

    a, c, k = dominant(m, n, dtype=dtype), random((m, 40), dtype), min(m, n)
    run = compiled(factor, a, c)
    q, r, product, adjoint_product, _, pivoted_r = run(a, c)
    for i, j in places(k)[:-1]:
        for x in NOT_FINITE:
            want = [array.copy() for array in (q, r, product, adjoint_product)]
            want[0][:, j:] = want[1][:, j] = want[1][j:] = want[2][:] = want[3][j:] = np.nan
            want[1] = np.triu(want[1])
            results = run(planted(a, (i, j), x), c)
            for index in range(4):
                assert_agree(results[index], want[index], (i, j, x, index), scale=1)
            assert np.isnan(results[4]).all() and np.isnan(results[5][np.triu_indices(k)]).all()
    for x in NOT_FINITE:
        got = run(np.triu(a), planted(c, (1, 2), x))[2]
        assert np.isnan(got[:, 2]).all() and np.isfinite(np.delete(got, 2, 1)).all()
    for x in tiny(dtype), huge(dtype):
        results = run(a * x, c)
        np.testing.assert_allclose(results[0], q, atol=1e-3)
        assert_agree(results[1], r * x, x, scale=x)
        assert_agree(
            np.sort(abs(np.diag(results[5]))), np.sort(abs(np.diag(pivoted_r))) * x, x, scale=20 * x
        )


SPECTRA = {
    "eigh": lambda a: jnp.linalg.eigh(a, symmetrize_input=False)[0],
    "eigvals": lambda a: jnp.sort(abs(jnp.linalg.eigvals(a))),
    "svd": lambda a: jnp.linalg.svd(a)[1],
    "svdvals": jnp.linalg.svdvals,
    "schur": lambda a: jnp.sort(abs(jnp.diag(jsl.schur(a, output="complex")[0]))),
    "hessenberg": lambda a: abs(jsl.hessenberg(a)[:3, :3]),
    "tridiagonal": lambda a: lax.linalg.tridiagonal(a)[1][:3],
}


@pytest.mark.sample(13)
@EACH_TYPE
@pytest.mark.parametrize("n", [4, 25, 26, 140])
@pytest.mark.parametrize("name", SPECTRA)
def test_spectra(name, n, dtype, capfd):
    a = dominant(n, n, dtype=dtype)
    a[1:, 0] += 1.25 / np.sqrt(n)
    run = compiled(SPECTRA[name], a)
    for x in NOT_FINITE:
        assert np.isnan(run(planted(a, (n // 2, n // 3), x))[0][..., -1]).all()
    for x in tiny(dtype), huge(dtype) * 0.8:
        assert_agree(run(a * x)[0], run(a)[0] * x, x, scale=x)
    assert capfd.readouterr() == ("", "")


# Tridiagonal systems. Rows of the identity make a short system long, and change nothing else.


def tridiagonal_cases(n, dtype):
    system = [random((n, 1), dtype, seed) / 8 for seed in range(4)]
    system[1] += 1
    system[0][0] = system[2][-1] = 0
    cases = {}
    for operand in range(4):
        for x in *NOT_FINITE, huge(dtype) / 4, 0:
            cases[operand, x] = [*system]
            cases[operand, x][operand] = planted(system[operand], (n // 2, 0), x)
    cases |= {x: [array * x for array in system] for x in (tiny(dtype), huge(dtype))}
    # x[0] = (1 - x[1]) / tiny, with x[1] = 1.
    cases["tiny pivot"] = [array.copy() for array in system]
    starts = (0, 0), (tiny(dtype), 1), (1, 0), (1, 1)
    for array, start in zip(cases["tiny pivot"], starts, strict=True):
        array[:2, 0] = start
    return cases


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize(
    "batch, rows, columns",
    [(1, 16, 1), (1, 40, 5), (1, 2047, 1), (2, 2051, 2), (17, 500, 1), (8, 8193, 1)],
)
@TARGETS
def test_tridiagonal_solve(batch, rows, columns, dtype, target):
    def solve(below, main, above, b):
        return lax.linalg.tridiagonal_solve(below[..., 0], main[..., 0], above[..., 0], b)

    def lengthen(system):
        long = [np.zeros((batch, rows, width), dtype) for width in (1, 1, 1, columns)]
        long[1][:] = 1
        for whole, part in zip(long, system, strict=True):
            whole[-1, start : start + n] = part
        return long

    n = 15
    start, cases = (rows - n) // 2, tridiagonal_cases(n, dtype)
    short = compiled(solve, *cases[0, 0])
    long = compiled(solve, *lengthen(cases[0, 0]), target=target)
    for case, system in cases.items():
        (want,), (x,) = short(*system), long(*lengthen(system))
        assert_agree(x[-1, start : start + n, :1], want, case)
        assert not x[:-1].any()


@REAL_TYPES
@TARGETS
def test_a_huge_unknown_reaches_distant_rows(dtype, target):
    n, ratio = 2048, dtype(2.0 ** (-0.95 * np.finfo(dtype).maxexp / 64))
    system = [np.full(n, x, dtype) for x in (-ratio, 1, 0)]
    b = np.zeros((n, 1), dtype)
    solve = compiled(lax.linalg.tridiagonal_solve, *system, b, target=target)
    for row in range(15, 256, 16):
        want = np.zeros(n, dtype)
        want[row:] = huge(dtype) / 4 * np.longdouble(ratio) ** np.arange(n - row)
        (x,) = solve(*system, planted(b, (row, 0), want[row]))
        assert_agree(x[:, 0], want, row, scale=1)


# Fourier transforms: in lanes, folded, and by convolution.


@pytest.mark.sample(7)
@REAL_TYPES
@pytest.mark.parametrize("lines", [2, 9])
@pytest.mark.parametrize("n", [127, 128, 131, 253, 257, 262, 263, 4096, 4097, 4099, 4100, 8193])
def test_fft(n, lines, dtype):
    def transform(module, x):
        spectrum = (x + 1j * x)[:, : n // 2 + 1]
        fft = module.fft
        return fft.fft(x), fft.ifft(x), fft.rfft(x), fft.irfft(spectrum, n)

    x = random((lines, n), dtype)
    run = compiled(partial(transform, jnp), x)
    for value in NOT_FINITE:
        for place in 0, 1, n // 2:
            for y in run(planted(x, (place,), value)):
                assert not np.isfinite(y[0]).any() and np.isfinite(y[1:]).all(), (value, place)
    # Every sum of the terms of a transform is finite.
    impulse = planted(0 * x, (1,), huge(dtype) / 4)
    for scaled in x * tiny(dtype), x * (huge(dtype) / (4 * n)), impulse:
        for got, want in zip(run(scaled), transform(np, scaled.astype(np.longdouble)), strict=True):
            assert_agree(got, want.astype(got.dtype), "scaled", scale=abs(want).max())


# Products, scans and sorts.


@pytest.mark.sample(7)
@EACH_TYPE
@pytest.mark.parametrize(
    "m, k, n", [(2, 3, 2), (1, 70, 33), (33, 70, 1), (5, 5, 7), (37, 19, 41), (67, 530, 70)]
)
@TARGETS
def test_product(m, k, n, dtype, target):
    a, b = (np.sign(random(shape)).astype(dtype) for shape in [(m, k), (k, n)])
    multiply = compiled(jnp.matmul, a, b, target=target)
    cases = {x: (a * x, b) for x in (tiny(dtype), huge(dtype) / 1024)}
    for x in NOT_FINITE:
        cases["left", x] = planted(a, (m - 1, k - 1), x), b
        cases["right", x] = 0 * a, planted(b, (k - 1, n - 1), x)
    for case, (left, right) in cases.items():
        assert_agree(multiply(left, right)[0], np.einsum("ij,jk", left, right), case)


@pytest.mark.sample(7)
@REAL_TYPES
@pytest.mark.parametrize("shape", [(1, 9), (130, 40), (1, 8192), (2, 8193)], ids=str)
@TARGETS
def test_scans(shape, dtype, target):
    scans = [lax.cumsum, lax.cumprod, lax.cummax, lax.cummin, lax.cumlogsumexp]
    plain = [np.add, np.multiply, np.maximum, np.minimum, np.logaddexp]
    x, n = np.sign(random(shape, dtype)), shape[1]
    run = compiled(lambda x: [scan(x, axis=1) for scan in scans], x, target=target)
    cases = {v: planted(x, (n // 2,), v) for v in [*NOT_FINITE, tiny(dtype), huge(dtype)]}
    cases["both infinities"] = planted(cases[np.inf], (n - 2,), -np.inf)
    cases["zero times infinity"] = planted(cases[np.inf], (1,), 0)
    cases["all masked"] = planted(x, (slice(n - 2),), -np.inf)
    for case, terms in cases.items():
        for got, combiner in zip(run(terms), plain, strict=True):
            want = combiner.accumulate(terms, axis=1)
            assert_agree(got, want, (case, combiner))
            np.testing.assert_array_equal(np.isnan(got), np.isnan(want), str(case))


@pytest.mark.sample(7)
@REAL_TYPES
@pytest.mark.parametrize("shape", [(1, 12), (9, 33), (1, 300), (2, 2049), (1, 9001)], ids=str)
@TARGETS
def test_sorts(shape, dtype, target):
    extremes = [*NOT_FINITE, 0.0, -0.0, tiny(dtype), -tiny(dtype), huge(dtype), -huge(dtype), 1]
    x = np.random.default_rng(0).choice(np.array(extremes, dtype), shape)
    run = compiled(lambda x: (jnp.sort(x), jnp.argsort(x), *lax.top_k(x, 5)), x, target=target)
    for values in x, np.where(x < huge(dtype), x, 0), np.where(abs(x) < 1, x, -1):
        ascending, order, largest, chosen = run(values)
        np.testing.assert_array_equal(order, np.argsort(values, kind="stable"))
        np.testing.assert_array_equal(ascending, np.sort(values))
        np.testing.assert_array_equal(largest, np.sort(values)[:, :-6:-1])
        np.testing.assert_array_equal(largest, np.take_along_axis(values, chosen, 1))
