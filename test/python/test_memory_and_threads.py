"""Results that do not depend on the threads, huge tensors, and buffers under guard."""

import mmap
import os
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import lower, run, run_tool


@pytest.mark.parametrize("shape", [(1_000_003,), (1031, 1009), (5, 200_003), (200_003, 5)])
def test_the_same_bits_for_any_number_of_threads(shape):
    def rounded_sums(x):
        gram = x @ x.T if len(x) < 2000 else x.T @ x
        return x.sum(), x.sum(0), x.sum(-1), gram, jnp.cumsum(x, 0), jax.nn.softmax(jnp.sin(x))

    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    text = lower(rounded_sums, x)
    one, two, seven = ([y.tobytes() for y in run(text, x, threads=n)] for n in (1, 2, 7))
    assert one == two == seven


def mostly_zeros(shape):
    """Takes no memory for the pages that are only read."""
    memory = mmap.mmap(-1, int(np.prod(shape)), flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    return np.frombuffer(memory, np.int8).reshape(shape)


def test_reading_past_2_to_the_31_elements():
    def read(x, i):
        flat = x.reshape(-1)
        window = jax.lax.dynamic_slice(flat, i[:1], [2])
        return x.max(1)[-2:], x.max(0)[-2:], x[::-1, -1][:2], flat[i], window, flat[-3:]

    x = mostly_zeros((2**15 + 1, 2**16 + 3))
    x[-1, -2:], x[-2, -1] = (5, 7), 3
    i = np.array([x.size - 2, x.size - 1, 0])
    results = [y.tolist() for y in run(lower(read, x, i), x, i)]
    assert results == [[3, 7], [5, 7], [7, 3], [5, 7, 0], [5, 7], [0, 5, 7]]


@pytest.mark.full
@pytest.mark.parametrize("function", [lambda x: x + 1, lambda x: x.T + 1], ids=["map", "transpose"])
def test_writing_past_2_to_the_31_elements(function):
    x = mostly_zeros((2**15 + 1, 2**16 + 3))
    x[-1, -1] = 6
    (y,) = run(lower(function, x), x)
    assert (y[-1, -1], y.min(), y.sum(dtype=np.int64)) == (7, 1, x.size + 6)


def test_the_tool_runs_under_guard_pages():
    text = lower(lambda x: jnp.sort(x)[::-1] + 1, np.zeros(3, np.float32))
    environment = os.environ | {"TOPT_GUARD_PAGES": "1"}
    done = run_tool("tensor-run", "-", "--input=2 3 1", stdin=text, env=environment)
    assert (done.returncode, done.stdout) == (0, "result[0]: 3xf32=4 3 2\n")


def test_a_result_that_lends_its_memory_is_copied_whole(optimize):
    def twice(x, y):
        result = y + jnp.sort(x)[0]
        return result, result

    x, y = np.arange(2000, 0, -1, np.int32), np.arange(9000, dtype=np.int32)
    for result in run(lower(twice, x, y), x, y, optimize=optimize):
        np.testing.assert_array_equal(result, y + 1)


def test_the_parts_of_a_program_may_be_loaded_far_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = Path(__file__).parent / "Inputs" / "scatter_code.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", "scatter.so", source], check=True)
    random = np.random.default_rng(0)
    x, weights = random.normal(size=(2, 300, 300)).astype(np.float32)

    def layers(x):
        """Calls, tasks, the C library, a large constant and small ones, in several kernels."""
        y = jax.nn.softmax(jnp.sort(jnp.cbrt(x) @ weights))
        return jnp.cumsum(y, 0) @ jnp.sin(x.T) + jnp.arctan(x).sum(1) * weights[0]

    np.save("x.npy", x)
    np.save("y.npy", layers(x))
    flags = "-", "--threads=4", "--input=@x.npy", "--expected-output=@y.npy", "--atol=1e-2"
    environment = os.environ | {"LD_PRELOAD": "./scatter.so"}
    done = run_tool("tensor-run", *flags, stdin=lower(layers, x), env=environment)
    assert done.stdout == "1 result as expected\n", done.stderr
    parts = sorted(int(line, 16) for line in done.stderr.split())
    assert len(parts) > 1 and min(np.diff(parts)) > 2**31
