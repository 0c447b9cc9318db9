"""tensor-run --explain and --profile."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import lower, run_tool

LAYERS = """func.func @main(%x: tensor<512x512xf32>, %w: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  %t = func.call @activate(%p) : (tensor<512x512xf32>) -> tensor<512x512xf32>
  %q = stablehlo.dot_general %w, %t, contracting_dims = [1] x [0] : (tensor<512x512xf32>, tensor<512x512xf32>) -> tensor<512x512xf32>
  return %q : tensor<512x512xf32>
}
func.func private @activate(%p: tensor<512x512xf32>) -> tensor<512x512xf32> {
  %t = stablehlo.tanh %p : tensor<512x512xf32>
  return %t : tensor<512x512xf32>
}"""


def report(program, *flags):
    done = run_tool("tensor-run", "-", *flags, stdin=program)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_kernels_list_their_source_ops_tiles_and_memory():
    text = report(LAYERS, "--explain")
    assert re.search(r"kernel0\(arg0, arg1\) -> t0\n +ops: dot_general:2, tanh:8\n", text)
    assert re.search(r"kernel1\(arg1, t0\) -> result0\n +ops: dot_general:4\n", text)
    assert "stages: product 512x512 over 512, map 512x512" in text
    assert re.search(r"tiles: \d+ of \d+x\d+; tasks: \d+", text)
    assert "arena: 1,048,576 bytes\n    t0: 262144xf32, 1,048,576 bytes at 0, steps 0 to 1" in text
    assert "time:" not in text and "result[0]" not in text


def test_with_inputs_the_program_runs_too():
    text = report(lower(lambda x: -x, np.zeros(2, np.float32)), "--explain", "--input=1 2")
    assert "negate:" in text and text.endswith("result[0]: 2xf32=-1 -2\n")


def test_the_python_that_jax_traced_is_named():
    text = jax.jit(lambda x: jnp.sin(x)).lower(np.zeros(99)).as_text(debug_info=True)
    assert re.search(r"from:\s+\S*test_explain.py:\d+", report(text, "--explain"))


@pytest.mark.parametrize("target", ["cpu", "gpu-sim"])
def test_library_calls_are_listed(target):
    text = lower(lambda x: jnp.fft.fft(2 * x), np.zeros((64, 4096), np.complex64))
    text = report(text, "--explain", f"--target={target}")
    callee, place = ("topt_fft", "host") if target == "cpu" else ("topt_gpu_transform", "device")
    assert re.search(rf"library call {callee}\(t0, result0\), on the {place}\n +ops: fft:\d", text)
    assert ("blocks:" in text) == (target == "gpu-sim")


def test_rates_follow_from_the_work_and_the_time():
    text = report(LAYERS, "--profile").partition("kernel1")[2]
    time, unit, flops, traffic = re.search(
        r"time: ([\d.]+) (\w+) \(\d+%\), ([\d.]+) GFLOP/s, ([\d.]+) GB/s", text
    ).groups()
    nanoseconds = float(time) * {"us": 1e3, "ms": 1e6, "s": 1e9}[unit]
    assert float(flops) == pytest.approx(2 * 512**3 / nanoseconds, rel=0.02, abs=0.01)
    assert float(traffic) == pytest.approx(3 * 4 * 512**2 / nanoseconds, rel=0.02, abs=0.01)


def test_a_profile_counts_the_runs_in_a_loop_and_keeps_the_result():
    text = lower(lambda x: jax.lax.fori_loop(0, 70, lambda _, y: y + x, x), np.zeros(999))
    text = report(text, "--profile", "--input=1", "--expected-output=71")
    assert "1 result as expected" in text and "loop, 70 times" in text and "in 70 runs of" in text


def test_a_profile_refuses_what_it_would_mislead_about():
    done = run_tool("tensor-run", "-", "--profile", "--benchmark", stdin=LAYERS)
    assert done.returncode == 1 and "error: --profile" in done.stderr


def explain_jax(function, *shapes):
    arguments = [np.zeros(shape, np.float32) for shape in shapes]
    return report(lower(function, *arguments), "--explain")


def test_a_triangle_on_the_right_is_packed_for_many_rows():
    text = explain_jax(lambda a, b: b @ jnp.tril(a).T, (812, 812), (812, 812))
    [rows] = re.findall(r"product 812x812.*\n +tiles: \d+ of (\d+)x", text)
    assert int(rows) >= 96


def test_a_sum_over_rows_shares_out_its_columns_evenly():
    text = explain_jax(jnp.matmul, (200,), (200, 516))
    [columns] = re.findall(r"reduction 516 over 200\n +tiles: 2 of (\d+);", text)
    assert int(columns) <= 320
