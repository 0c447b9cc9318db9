"""A long reduction is accurate, keeps its terms in order and counts its init once."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from harness import GPUS, check_jax, lower, run

everywhere = pytest.mark.parametrize("target", ["cpu", *GPUS])
# Shapes and the dimensions that are reduced, on both sides of each length that starts blocks.
LAYOUTS = [
    ((257,), [0]),
    ((1023,), [0]),
    ((1025,), [0]),
    ((8192,), [0]),
    ((300_001,), [0]),
    ((3, 20_011), [1]),
    ((20_011, 3), [0]),
    ((40, 16_400), [1]),
    ((700, 70), [0]),
    ((300, 260), [0]),
    ((4400, 257), [0]),
    ((67, 5, 91), [0, 2]),
    ((67, 91), [0, 1]),
]


@pytest.mark.parametrize(
    ("combiner", "init", "term", "want"),
    [(jnp.hypot, 0, 1, 4096), (jnp.logaddexp, -np.inf, 0, np.log(2**24))],
)
def test_no_accumulator_stalls(combiner, init, term, want):
    def function(x):
        return lax.reduce(x, np.float32(init), combiner, [0])

    check_jax(function, np.full(2**24, term, np.float32), expected=np.float32(want), rtol=2e-5)


@everywhere
@pytest.mark.parametrize(("shape", "axis"), [((10_000,), 0), ((130, 2500), 1), ((900, 4100), 0)])
def test_an_accumulator_of_16_bits(target, shape, axis):
    def function(x):
        return lax.reduce(x, jnp.bfloat16(0), jnp.hypot, [axis])

    x = np.ones(shape, jnp.bfloat16)
    (got,) = run(lower(function, x), x, target=target)
    np.testing.assert_allclose(got.astype(float), np.sqrt(shape[axis]), rtol=0.04)


def test_a_long_window():
    def function(x):
        return lax.reduce_window(x, np.float32(0), jnp.hypot, [2**22], [2**21], "VALID")

    check_jax(function, np.ones(2**23, np.float32), expected=np.float32([2048] * 3), rtol=2e-5)


def test_a_scan_in_16_bits():
    x = np.zeros(5000, jnp.bfloat16)
    want = np.log(np.arange(1, 5001)).astype(jnp.bfloat16)
    text = lower(
        lambda x: lax.reduce_window(
            x, jnp.bfloat16(-np.inf), jnp.logaddexp, [5000], [1], [(4999, 0)]
        ),
        x,
    )
    np.testing.assert_allclose(run(text, x)[0].astype(float), want.astype(float), rtol=0.03)


def test_a_scan_whose_second_result_has_16_bits():
    def function(*inputs):
        def add(a, b):
            return a[0] + b[0], a[1] + b[1]

        inits = np.int32(0), jnp.bfloat16(0)
        return lax.reduce_window(inputs, inits, add, [3000], [1], [(2999, 0)])

    inputs = np.ones(3000, np.int32), np.ones(3000, jnp.bfloat16)
    counts, sums = run(lower(function, *inputs), *inputs)
    np.testing.assert_allclose(sums.astype(float), counts, rtol=0.02)


def test_a_long_product():
    x = np.full(2**23, 1 + 2**-23, np.float32)
    check_jax(jnp.prod, x, expected=np.float32(np.e), rtol=1e-3)


@everywhere
@pytest.mark.parametrize(("shape", "axes"), LAYOUTS, ids=str)
def test_order_and_init(target, shape, axes):
    """Composes maps x -> a x + b, which do not commute, beside a sum that is rounded."""

    def compose(first, second):
        return first[0] * second[0], first[1] * second[0] + second[1], first[2] + second[2]

    def function(a, b, c):
        return lax.reduce((a, b, c), (np.uint32(3), np.uint32(5), np.float32(7)), compose, axes)

    a, b = np.random.default_rng(0).integers(2**32, size=(2, *shape), dtype=np.uint32)
    a |= 1
    last = range(-len(axes), 0)
    kept = [size for d, size in enumerate(shape) if d not in axes]
    slopes, offsets = (np.moveaxis(x, axes, last).reshape(*kept, -1) for x in (a, b))
    slopes, offsets = np.insert(slopes, 0, 3, -1), np.insert(offsets, 0, 5, -1)
    later = np.cumprod(np.append(slopes, np.ones((*kept, 1), np.uint32), -1)[..., ::-1], -1)
    later = later[..., ::-1].astype(np.uint32)
    want = [
        later[..., 0],
        (offsets * later[..., 1:]).sum(-1, dtype=np.uint32),
        np.full(kept, 7 + slopes.shape[-1] - 1, np.float32),
    ]
    check_jax(function, a, b, np.ones(shape, np.float32), expected=want, target=target, rtol=0)
