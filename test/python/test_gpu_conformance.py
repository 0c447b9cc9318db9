"""The public vectors, the edge cases and the numerical contract, on the GPU under test."""

import jax.numpy as jnp
import numpy as np
import pytest

import conformance
from harness import GPU, GPUS, check_jax, lower, run, run_tool, tool_path
from test_conformance import EDGE_CASES, VECTORS, for_each_case

pytestmark = pytest.mark.gpu


def check_case(path, **options):
    case = conformance.load_case(path)
    for target in GPUS:
        results = run(case.program, *case.inputs, target=target, **options)
        assert conformance.judge(case, results) is None, target


@pytest.mark.sample(13)
@for_each_case(VECTORS)
def test_vector(path):
    check_case(path)


@for_each_case(EDGE_CASES)
def test_edge_case(path, optimize):
    check_case(path, optimize=optimize)


@pytest.mark.sample(8)
@for_each_case(EDGE_CASES)
def test_edge_case_through_the_tool(path):
    assert conformance.run_case([tool_path("tensor-run"), f"--target={GPU}"], path) is None


def test_atomic_sums_keep_subnormals():
    tiny = np.finfo(np.float32).smallest_subnormal
    indices = np.arange(1 << 16, dtype=np.int32) % 8192
    updates = np.where(indices % 2, tiny, np.float32(1))
    expected = 8 * updates[:8192]

    def add(indices, updates):
        return jnp.zeros(8192, np.float32).at[indices].add(updates)

    check_jax(add, indices, updates, expected=expected, rtol=0, target=GPU)


def test_bf16_arithmetic_keeps_subnormals():
    def compute(x):
        return jnp.stack([x + x, x * 3, jnp.maximum(x, -x), jnp.where(x > 0, x, 1)])

    x = np.full(41, 2.0**-130, jnp.bfloat16)
    expected = (np.array([[2], [3], [1], [1]]) * x.astype(np.float64)).astype(jnp.bfloat16)
    np.testing.assert_array_equal(run(lower(compute, x), x, target=GPU)[0], expected)


def test_launches_are_counted_only_on_the_simulator():
    done = run_tool("tensor-run", "-", "--count-launches")
    assert "--count-launches needs --target=gpu-sim" in done.stderr
