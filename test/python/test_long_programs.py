"""Programs so long that their entry is cut into pieces."""

import jax
import numpy as np

from harness import assert_close, lower, run, run_tool

STEPS = 1100


def recur(a, b, xp=jax.numpy):
    """Early values stay live across every piece."""
    kept = [a, b]
    for i in range(STEPS):
        a, b = b, xp.maximum(a * b, -b) - a + kept[i // 50]
        b = xp.minimum(b, kept[1])
        if i % 49 == 0:
            kept.append(a)
    return a, b


def test_a_long_scalar_loop_body_is_cut_and_gives_the_same():
    def twice(a, b):
        return jax.lax.fori_loop(0, a % 3, lambda _, pair: recur(*pair), (a, b))

    a, b = np.int32(5), np.int32(1 << 30)
    text = lower(twice, a, b)
    with np.errstate(over="ignore"):
        expected = recur(*recur(a, b, np), np)
    for got, want in zip(run(text, a, b), expected, strict=True):
        assert_close(got, want)
    assert run_tool("tensor-opt", "--emit=llvm", stdin=text).stdout.count("\ndefine ") > 4
