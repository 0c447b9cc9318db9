"""Transforms and factorisations that stay on the GPU under test, against numpy and the CPU."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random
from harness import GPU, assert_close, leaves, lower, run

pytestmark = pytest.mark.gpu

TYPES = pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.float64, np.complex64])


def adjoint(a):
    return a.swapaxes(-1, -2).conj()


def positive(shape, dtype):
    a = random(shape, dtype)
    return (a @ adjoint(a) / shape[-1] + np.eye(shape[-1])).astype(dtype)


def on_device(function, *arguments):
    """Its results. No library call on the host may have run."""
    text = lower(function, *arguments)
    program = tensor_opt.compile(text, target=GPU)
    report = program.profile(*arguments)
    steps = report.split("Steps\n")[1].split("library call ")
    assert len(steps) > 1 and not [
        step for step in steps[1:] if "on the host" in step and "time:" in step.split("  or\n")[0]
    ], report
    return leaves(program(*arguments))


def assert_near(got, want):
    eps = ml_dtypes.finfo(got.dtype).eps
    assert got.shape == want.shape
    assert np.linalg.norm(got - want) <= 200 * eps * np.linalg.norm(want)


def check(function, *arguments):
    expected = leaves(jax.jit(function)(*arguments))
    for got, want in zip(on_device(function, *arguments), expected, strict=True):
        assert got.dtype == want.dtype
        assert_near(got, want) if got.dtype.kind in "fc" else assert_close(got, want)


@pytest.mark.sample(5)
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize("kind", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize("lengths", [(64,), (37,), (2,), (6, 10), (5, 9), (1, 4), (4, 3, 6)])
@pytest.mark.parametrize("batch", [1, 3])
def test_transforms(batch, lengths, kind, dtype):
    # The spectrum lacks the symmetry of a real signal's.
    x = random((batch, *lengths), dtype)
    x, axes = x.real if kind == "rfftn" else x, tuple(range(1, x.ndim))
    [got] = on_device(lambda x: getattr(jnp.fft, kind)(x, lengths, axes), x)
    assert_near(got, getattr(np.fft, kind)(x, lengths, axes))


@pytest.mark.parametrize("length", [16, 37, 4097])
def test_a_nan_stays_in_its_signal(length):
    x = random((6, length))
    x[2, 3] = np.nan
    function = jax.jit(lambda x: jnp.fft.irfft(2 * jnp.fft.rfft(x), length))
    [got] = run(lower(function, x), x, target=GPU)
    assert np.isnan(got).any(1).tolist() == [False, False, True, False, False, False]


@pytest.mark.sample(3)
@TYPES
@pytest.mark.parametrize("shape", [(70, 70), (3, 2, 20, 20), (2, 300, 300)])
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky(upper, shape, dtype):
    check(lambda a: jnp.linalg.cholesky(a, upper=upper), positive(shape, dtype))


@pytest.mark.sample(3)
@TYPES
@pytest.mark.parametrize("shape", [(50, 50), (9, 30, 30), (2, 40, 27), (27, 40)])
def test_lu(shape, dtype):
    a = random(shape, dtype)
    lu, _, order = on_device(lax.linalg.lu, a)
    steps = min(shape[-2:])
    lower = np.tril(lu, -1)[..., :steps] + np.eye(shape[-2], steps, dtype=dtype)
    assert_near(lower @ np.triu(lu)[..., :steps, :], np.take_along_axis(a, order[..., None], -2))


@pytest.mark.sample(7)
@TYPES
@pytest.mark.parametrize("batch", [(), (5,)])
@pytest.mark.parametrize("form", range(12))
def test_triangular_solve(form, batch, dtype):
    settings = {
        "left_side": bool(form & 1),
        "lower": bool(form & 2),
        "transpose_a": form >= 4,
        "conjugate_a": form >= 8,
        "unit_diagonal": form % 3 == 0,
    }
    a = (random((*batch, 60, 60), dtype) / 30 + 2 * np.eye(60)).astype(dtype)
    b = random((*batch, *((60, 7) if form & 1 else (7, 60))), dtype, 1)
    check(lambda a, b: lax.linalg.triangular_solve(a, b, **settings), a, b)


@pytest.mark.sample(3)
@TYPES
@pytest.mark.parametrize("shape", [(70, 40), (40, 70), (100, 9, 4), (2, 50, 30)])
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(mode, shape, dtype):
    check(lambda a: jnp.linalg.qr(a, mode), random(shape, dtype))


@pytest.mark.sample(3)
@TYPES
@pytest.mark.parametrize("shape", [(70, 40), (100, 9, 4)])
@pytest.mark.parametrize("left", [False, True])
@pytest.mark.parametrize("transpose", [False, True])
def test_product_with_reflections(transpose, left, shape, dtype):
    packed, taus = np.linalg.qr(random(shape, dtype), "raw")
    c = random((*shape[:-2], *((shape[-2], 5) if left else (5, shape[-2]))), dtype, 1)

    def multiply(a, taus, c):
        return lax.linalg.ormqr(a, taus, c, left=left, transpose=transpose)

    check(multiply, packed.swapaxes(-1, -2).copy(), taus, c)


@pytest.mark.sample(3)
@TYPES
@pytest.mark.parametrize("shape", [(50, 50), (200, 3, 3), (2, 33, 33)])
@pytest.mark.parametrize("triangle", ["L", "U"])
def test_eigh(triangle, shape, dtype):
    a = positive(shape, dtype)
    half = np.tril(a) if triangle == "L" else np.triu(a)
    values, vectors = on_device(lambda a: jnp.linalg.eigh(a, triangle, False), half)
    assert_near(values, np.linalg.eigvalsh(a))
    assert_near(vectors * values[..., None, :] @ adjoint(vectors), a)


@pytest.mark.sample(5)
@TYPES
@pytest.mark.parametrize("shape", [(50, 35), (2, 35, 50), (200, 3, 5), (100, 6, 4)])
@pytest.mark.parametrize("vectors", ["none", "thin", "full"])
def test_svd(vectors, shape, dtype):
    a = random(shape, dtype)
    a[..., 0] = a[..., 1]
    results = on_device(lambda a: jnp.linalg.svd(a, vectors == "full", vectors != "none"), a)
    assert_near(results[len(results) // 2], np.linalg.svd(a, compute_uv=False))
    if vectors != "none":
        u, values, vt = results
        count = values.shape[-1]
        assert_near(u[..., :count] * values[..., None, :] @ vt[..., :count, :], a)
        for square in adjoint(u) @ u, vt @ adjoint(vt):
            assert_near(square, np.broadcast_to(np.eye(square.shape[-1]), square.shape))


@pytest.mark.sample(3)
@pytest.mark.parametrize("value", [np.nan, np.inf, 3e38, -1000])
@pytest.mark.parametrize("name", ["cholesky", "inv", "qr", "eigvalsh", "svdvals"])
def test_failures_and_extremes_are_as_on_the_cpu(name, value):
    a = positive((2, 40, 40), np.float32)
    a[1, 7, 7] = value
    text = lower(getattr(jnp.linalg, name), a)
    for got, want in zip(run(text, a, target=GPU), run(text, a), strict=True):
        np.testing.assert_array_equal(np.isfinite(got), np.isfinite(want))
        assert_near(got[0], want[0])


def test_a_batch_of_more_matrices_than_one_call_takes():
    diagonals = np.sort(random((70_000, 2)), axis=1)
    a = diagonals[:, None] * np.eye(2, dtype=np.float32)
    assert_close(run(lower(jnp.linalg.eigvalsh, a), a, target=GPU)[0], diagonals)


def test_tiny_matrices_keep_their_precision():
    a = random((300, 5, 3)) * np.float32(1e-25)
    [values] = run(lower(jnp.linalg.svdvals, a), a, target=GPU)
    assert_near(values * np.float32(1e25), np.linalg.svdvals(a.astype(float)) * 1e25)
