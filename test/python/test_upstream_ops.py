"""What the CPU and GPU pipelines make of linalg and other upstream ops that a host wrote.

What they refuse is in test/Kernels/Upstream/errors.mlir.
"""

import ctypes
import os
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import GPU, ROOT, assert_close, lower, run_tool
from upstream_programs import CASES, generic, random_generic, text_of, whole

WAYS = [["--target=cpu"], ["--target=cpu", "-O0"], [f"--target={GPU}"]]


@pytest.fixture
def check(tmp_path):
    environment = {**os.environ, "TOPT_UPSTREAM_OPS": "1", "TOPT_GUARD_PAGES": "1"}

    def check(body, arguments, expected):
        arguments = [np.asarray(argument) for argument in arguments]
        results = expected if isinstance(expected, tuple) else [expected]
        results = [np.asarray(result) for result in results]
        is_whole = body.lstrip().startswith(("#", "module"))
        text = body if is_whole else text_of(body, arguments, results)
        np.savez(tmp_path / "arguments.npz", *arguments)
        outputs = [tmp_path / f"result{i}.npy" for i in range(len(results))]
        flags = [f"--input=@{tmp_path}/arguments.npz", *(f"--output=@{path}" for path in outputs)]
        for way in WAYS:
            done = run_tool("tensor-run", "-", *way, *flags, stdin=text, env=environment)
            assert done.returncode == 0, f"{way}: {done.stderr}\n{text}"
            for path, want in zip(outputs, results, strict=True):
                assert_close(np.load(path).view(want.dtype), want, label=f"{way}\n{text}")

    return check


@pytest.mark.parametrize("name", CASES)
def test_program(check, name):
    check(*CASES[name]())


@pytest.mark.sample(10)
@pytest.mark.parametrize("seed", range(200))
def test_random_generic(check, seed):
    check(*random_generic(seed))


def test_the_named_pipeline_with_a_function_of_the_c_library(tmp_path):
    x, y = whole(40, 40), np.zeros(40, np.float32)
    scalar = "%root = func.call @cbrtf(%x) : (f32) -> f32\n%v = arith.addf %root, %out : f32"
    body = generic("Ij", ["i, j", "j"], "%a : !a", scalar)
    body += "// then\nfunc.func private @cbrtf(f32) -> f32 attributes {llvm.readnone}"
    text = text_of(body, [x], [y])
    assert "only a CPU" in run_tool("tensor-opt", "--topt-gpu-pipeline", stdin=text).stderr

    code = run_tool(
        "tensor-opt", "--topt-cpu-pipeline", "--emit=asm", stdin=text, check=True
    ).stdout
    link = ["clang-22", "-shared", "-xassembler", "-", "-o", tmp_path / "f.so", "-lm"]
    subprocess.run(link, input=code, text=True, check=True)
    buffers, workspace = np.uintp([x.ctypes.data, y.ctypes.data]), np.empty(1 << 16, np.uint8)
    runtime = ctypes.CDLL(ROOT / "build/lib/libTensorOptRunner.so")
    entry = ctypes.CDLL(tmp_path / "f.so").topt_entry_main
    runtime.topt_call(entry, buffers.ctypes, workspace[-workspace.ctypes.data % 64 :].ctypes, 1)
    assert_close(y, np.cbrt(x).sum(0))


def test_what_our_own_lowering_gives(check):
    def function(x, w, rows):
        y = jax.lax.conv(x, w, (1, 2), "SAME")[0].reshape(12, -1)
        return jax.nn.softmax(jnp.concatenate([y[rows], y[::-2]]) / 50)

    arguments = [whole(1, 3, 9, 11), whole(4, 3, 3, 3), np.int32([3, 0, 11])]
    text = lower(function, *arguments)
    linalg = run_tool("tensor-opt", "--topt-to-linalg", stdin=text, check=True).stdout
    check(linalg, arguments, np.asarray(function(*arguments)))
