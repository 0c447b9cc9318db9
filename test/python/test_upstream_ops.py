"""Programs in linalg, TOSA and upstream's other dialects.

What is refused is in test/Kernels/Upstream/errors.mlir.
"""

import ctypes
import os
import re
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import GPU, ROOT, assert_close, lower, run_python, run_tool
from linalg_programs import TWINS
from upstream_programs import CASES, generic, random_generic, text_of, whole
from upstream_programs.sizes import OPEN_PRODUCT

WAYS = [["--target=cpu"], ["--target=cpu", "-O0"], [f"--target={GPU}"]]


@pytest.fixture
def check(tmp_path):
    environment = {**os.environ, "TOPT_GUARD_PAGES": "1"}

    def check(body, arguments, expected):
        arguments = [np.asarray(argument) for argument in arguments]
        results = expected if isinstance(expected, tuple) else [expected]
        results = [np.asarray(result) for result in results]
        is_whole = body.lstrip().startswith(("#", "!", "module"))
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


def test_tosa_ahead_of_time(tmp_path):
    x, y = whole(40), np.zeros(40, np.float32)
    text = text_of("%r = tosa.abs %a : (!a) -> !r", [x], [y])
    flags = "--emit=shared", "--entry-name=f", "-o", tmp_path / "f.so"
    run_tool("tensor-opt", *flags, stdin=text, check=True)
    workspace = np.empty(1 << 16, np.uint8)
    aligned = workspace[-workspace.ctypes.data % 64 :]
    ctypes.CDLL(tmp_path / "f.so").f(x.ctypes, y.ctypes, aligned.ctypes)
    assert_close(y, abs(x))


def test_sizes_that_do_not_fit_are_an_error_at_the_op():
    function = tensor_opt.compile(OPEN_PRODUCT)
    for rows in 0, 1, 9:
        assert_close(function(whole(rows, 3), whole(3, 5)), whole(rows, 3) @ whole(3, 5))
    with pytest.raises(tensor_opt.CompileError, match=r":11:12: .*'linalg.matmul' op inferred"):
        function(whole(2, 3), whole(4, 5))


ASSERTION = """%fine = arith.cmpf olt, %x, %zero : f32
    cf.assert %fine, "must be negative"
    %v = arith.negf %x : f32"""


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize(
    "body",
    [
        generic("i", ["i", "i"], "%a : !a", ASSERTION, "%empty : !r"),
        f"%x = tensor.extract %a[%c5] : !a\n{ASSERTION}\n%r = tensor.splat %v : !r",
    ],
    ids=["in a body", "alone"],
)
def test_an_assertion_fails_the_call(body, target):
    x = np.full(100, -2, np.float32)
    function = tensor_opt.compile(text_of(body, [x], [x]), target=target)
    assert_close(function(x), -x)
    x[5] = 1
    with pytest.raises(tensor_opt.ExecutionError, match=r":\d+:5: must be negative"):
        function(x)


ENDLESS = """%v = scf.while (%u = %x) : (f32) -> f32 {
      %more = arith.cmpf ogt, %u, %zero : f32
      scf.condition(%more) %u : f32
    } do {
    ^bb0(%w: f32):
      %next = math.sqrt %w : f32
      scf.yield %next : f32
    }"""
LONG = """%end = arith.fptosi %x : f32 to i64
    %first = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %v = scf.for %i = %first to %end step %one iter_args(%w = %x) -> f32 : i64 {
      %next = math.sqrt %w : f32
      scf.yield %next : f32
    }"""


def test_ctrl_c_ends_every_kind_of_loop():
    x = np.zeros(100_000, np.float32)
    texts = [
        text_of(body, [x], [x])
        for loop in (ENDLESS, LONG)
        for body in (
            f"%x = tensor.extract %a[%c0] : !a\n{loop}\n%r = tensor.splat %v : !r",
            generic("i", ["i", "i"], "%a : !a", loop, "%empty : !r"),
        )
    ]
    script = f"""
import os, signal, threading, numpy, tensor_opt
for text in {texts!r}:
    function = tensor_opt.compile(text)
    try:
        threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        function(numpy.full({x.size}, 1e18, numpy.float32))
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert run_python("-c", script) == "interrupted\n" * len(texts)


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize("name", TWINS)
def test_linalg_gets_the_kernels_of_stablehlo(name, target):
    def describe(text):
        report = tensor_opt.compile(text, target=target).explain()
        return re.sub(r"(?m)^.*\w:\d.*\n", "", report)

    linalg, stablehlo = map(describe, TWINS[name].write())
    assert "kernel" in linalg
    assert linalg == stablehlo
