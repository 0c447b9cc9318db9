"""Fourier transforms of every kind, against numpy in f64."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import check_jax, lower, run

# Powers of two, small factors, primes that are direct, Rader's with and without padding and
# Bluestein's, odd lengths that are folded, and several axes.
LENGTHS = [
    (1,),
    (2,),
    (3,),
    (30,),
    (64,),
    (90,),
    (98,),
    (31,),
    (37,),
    (241,),
    (263,),
    (2018,),
    (2063,),
    (4097,),
    (4099,),
    (4099, 2),
    (131 * 137,),
    (6, 37),
    (3, 4, 5),
    (4, 1, 6),
]


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize("lengths", LENGTHS, ids=str)
@pytest.mark.parametrize("real, wide", [(np.float32, np.complex64), (np.float64, np.complex128)])
@pytest.mark.parametrize("lines", [1, 11])
def test_every_kind(lengths, lines, real, wide):
    axes = range(-len(lengths), 0)

    def transform(z, x, fft=jnp.fft):
        half = z[..., : lengths[-1] // 2 + 1]
        return (
            fft.fftn(z, axes=axes),
            fft.ifftn(z, axes=axes),
            fft.rfftn(x, axes=axes),
            fft.irfftn(half, lengths, axes=axes),
        )

    x, y = normal(2, lines, *lengths).astype(real)
    z = x + 1j * y
    exact = transform(z.astype(np.complex128), x.astype(np.float64), np.fft)
    expected = [result.astype(wide if result.dtype.kind == "c" else real) for result in exact]
    check_jax(transform, z, x, expected=expected)


@pytest.mark.sample(3)
@pytest.mark.parametrize("lines", [2, 9])
@pytest.mark.parametrize("n", [45, 241, 1019, 2205, 3 * 4099, 10001])
@pytest.mark.parametrize("real", [np.float32, np.float64])
def test_each_line_is_accurate_beside_its_own_size(n, lines, real):
    def transform(x, fft=jnp.fft):
        return fft.fft(x), fft.rfft(x), fft.irfft(x[:, : n // 2 + 1] * (1 + 2j), n)

    x = (normal(lines, n) * 1e6 ** (np.arange(lines)[:, None] % 3)).astype(real)
    exact = transform(x.astype(np.longdouble), np.fft)
    for got, want in zip(run(lower(transform, x), x), exact, strict=True):
        error, size = (np.linalg.norm(y, axis=1) for y in (got - want, want))
        assert (error < 3 * np.finfo(real).eps * size).all()


def test_empty_batch():
    check_jax(jnp.fft.rfft, normal(0, 8))


def test_gradient():
    check_jax(jax.grad(lambda x: abs(jnp.fft.rfft2(x)).sum()), normal(5, 6))


@pytest.mark.parametrize("n", [10, 15, 241, 10001])
def test_a_nan_stays_in_its_line(n):
    x = normal(4, n)
    x[1, 3] = np.nan
    (spectrum,) = run(lower(jnp.fft.rfft, x), x)
    assert np.isnan(spectrum).any(axis=1).tolist() == [False, True, False, False]


def test_threads_do_not_change_the_bits():
    x = normal(300, 500)
    one, several = (run(lower(jnp.fft.fft2, x), x, threads=n)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, several)
