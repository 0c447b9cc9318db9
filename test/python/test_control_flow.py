"""Loops and branches."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from arrays import small_integers
from harness import check_jax


@pytest.mark.parametrize(
    "bounds",
    [
        np.array([-3, 4], np.int32),
        np.array([5, -5], np.int32),
        np.array([-128, 127], np.int8),
        np.array([100, 255], np.uint8),
        np.array([2**63 - 3, 2**63 - 1], np.int64),
        np.array([2**63 - 1, -(2**63)], np.int64),
        np.array([2**63 - 2, 2**63 + 2], np.uint64),
    ],
    ids=str,
)
def test_counted_loop(bounds):
    def count(first, limit):
        return lax.while_loop(
            lambda s: s[0] < limit, lambda s: (s[0] + 1, s[1] ^ s[0], s[2] + 1), (first, first, 0)
        )

    check_jax(count, *bounds)


def test_a_limit_that_moves():
    def meet(i, limit):
        return lax.while_loop(lambda s: s[0] < s[1], lambda s: (s[0] + 1, s[1] - 2), (i, limit))

    check_jax(meet, np.int32(0), np.int32(20))


def test_nested_loops_stack_their_results():
    def step(carry, row):
        carry = lax.while_loop(lambda c: c.sum() < 50, lambda c: abs(c) * 2 + 1, carry + row) % 7
        return carry, carry[::-1]

    x = small_integers((6, 9))
    check_jax(lambda x: lax.scan(step, jnp.zeros(9, x.dtype), x, reverse=True), x)


@pytest.mark.parametrize("index", [0, 1, 2])
def test_branches(index):
    def choose(i, x):
        y = lax.switch(i, [lambda: x, lambda: x[::-1], lambda: x // 2])
        return lax.cond(i == 1, lambda: (x, y), lambda: (y + 1, x))

    check_jax(choose, np.int32(index), small_integers(20, np.uint8))
