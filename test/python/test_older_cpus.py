"""The CPU to compile for is an option."""

import platform

import jax
import numpy as np
import pytest

import tensor_opt
from harness import assert_close, lower, run, run_tool

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 CPUs")

# Only a fused multiply-add gives other than 0.
A, C = np.full(40, 1 + 2**-12, np.float32), np.full(40, -1 - 2**-11, np.float32)
MULTIPLY_ADD = lower(lambda a, c: a * a + c, A, C)


def test_each_cpu_has_its_own_code_in_the_cache(tmp_path):
    for cpu, want in [("x86-64-v2", 0), ("x86-64-v3", 2**-24)] * 2:
        assert (run(MULTIPLY_ADD, A, C, cpu=cpu, cache_dir=tmp_path)[0] == want).all()


def test_the_tool():
    flags = f"--input={float(A[0])}", f"--input={float(C[0])}", "--expected-output=0", "--atol=0"
    done = run_tool("tensor-run", "-", "--target-cpu=x86-64-v2", *flags, stdin=MULTIPLY_ADD)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("cpu", ["x86-64", "x86-64-v2", "x86-64-v3"])
def test_a_layer(cpu):
    def layer(x, w):
        return jax.nn.softmax(jax.nn.gelu(x @ w))

    random = np.random.default_rng(0)
    x, w = (random.standard_normal(shape, np.float32) / 8 for shape in [(67, 129), (129, 45)])
    assert_close(run(lower(layer, x, w), x, w, cpu=cpu)[0], jax.jit(layer)(x, w))


@pytest.mark.parametrize(
    ("cpu", "message"),
    # No CPU since has that one's instructions.
    [("bdver4", "cannot run code for 'bdver4': it lacks"), ("abacus", "'abacus' is not a CPU")],
)
def test_a_cpu_that_cannot_be_used(cpu, message):
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(MULTIPLY_ADD, cpu=cpu)
