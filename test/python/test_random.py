"""rng_bit_generator gives XLA's bits."""

import jax
import numpy as np
import pytest
from jax import lax

from harness import check_jax, check_text, lower

ALGORITHMS = [lax.RandomAlgorithm.RNG_THREE_FRY, lax.RandomAlgorithm.RNG_PHILOX]


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint32, np.uint64])
def test_bits_and_next_state(algorithm, dtype):
    def generate(state):
        outputs = []
        for shape in (3, 5, 5), (), (3, 4, 6):
            state, bits = lax.rng_bit_generator(state, shape, dtype, algorithm)
            outputs.append(bits)
        return state, outputs

    # The counter wraps within the first tensor.
    check_jax(generate, np.array([0x0123456789ABCDEF, 2**64 - 5], np.uint64))


def test_philox_carries_into_a_third_entry():
    """A state of two entries is one of three whose last is the key."""

    def generate(state):
        return lax.rng_bit_generator(state, (40,), np.uint32, lax.RandomAlgorithm.RNG_PHILOX)

    short = np.array([77, 2**64 - 5], np.uint64)
    text = lower(generate, short).replace("tensor<2xui64>", "tensor<3xui64>")
    expected = np.array([77, 5, 78], np.uint64), jax.jit(generate)(short)[1]
    check_text(text, [np.append(short, short[0])], expected)
