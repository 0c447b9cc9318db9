"""Fourier transforms of every kind, against numpy in f64."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import check_jax, lower, run

# Powers of two, small factors, primes on both sides of Bluestein's threshold, and several axes.
LENGTHS = [
    (1,),
    (2,),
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
    (6, 37),
    (3, 4, 5),
    (4, 1, 6),
]


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape)


@pytest.mark.parametrize("lengths", LENGTHS, ids=str)
@pytest.mark.parametrize("real, wide", [(np.float32, np.complex64), (np.float64, np.complex128)])
def test_every_kind(lengths, real, wide):
    axes = range(-len(lengths), 0)

    def transform(z, x, fft=jnp.fft):
        half = z[..., : lengths[-1] // 2 + 1]
        return (
            fft.fftn(z, axes=axes),
            fft.ifftn(z, axes=axes),
            fft.rfftn(x, axes=axes),
            fft.irfftn(half, lengths, axes=axes),
        )

    x, y = normal(2, 11, *lengths).astype(real)
    z = x + 1j * y
    exact = transform(z.astype(np.complex128), x.astype(np.float64), np.fft)
    expected = [result.astype(wide if result.dtype.kind == "c" else real) for result in exact]
    check_jax(transform, z, x, expected=expected)


def test_empty_batch():
    check_jax(jnp.fft.rfft, normal(0, 8))


def test_gradient():
    check_jax(jax.grad(lambda x: abs(jnp.fft.rfft2(x)).sum()), normal(5, 6))


def test_a_nan_stays_in_its_line():
    x = normal(4, 10)
    x[1, 3] = np.nan
    (spectrum,) = run(lower(jnp.fft.rfft, x), x)
    assert np.isnan(spectrum).any(axis=1).tolist() == [False, True, False, False]


def test_threads_do_not_change_the_bits():
    x = normal(300, 500)
    one, several = (run(lower(jnp.fft.fft2, x), x, threads=n)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, several)
