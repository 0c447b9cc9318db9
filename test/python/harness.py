"""Running programs through TensorOpt, optimised and at -O0, and comparing the results.

JAX has 64-bit types enabled in the tests, so an argument keeps the type that it is given.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jax
import ml_dtypes
import numpy as np
import pytest

import tensor_opt

ROOT = Path(__file__).resolve().parents[2]


def find_gpus():
    """The simulator, and CUDA if there is a device. TOPT_TEST_TARGET names one alone."""
    if target := os.environ.get("TOPT_TEST_TARGET"):
        return [target]
    try:
        tensor_opt.compile("func.func @main() { return }", target="cuda")
    except tensor_opt.ExecutionError:
        return ["gpu-sim"]
    return ["gpu-sim", "cuda"]


GPUS = find_gpus()
GPU = GPUS[-1]


def lower(function, *arguments):
    """The StableHLO that JAX prints for `function`."""
    return jax.jit(function, keep_unused=True).lower(*arguments).as_text()


def leaves(results):
    return [np.asarray(leaf) for leaf in jax.tree.leaves(results)]


def run(text, *arguments, **options):
    """The list of a program's results. `options` are those of `tensor_opt.compile`."""
    return leaves(tensor_opt.compile(text, **options)(*leaves(arguments)))


def count_launches(text, *arguments, **options):
    """What the simulator counts in each launch of a program, as a list of dicts."""
    program = tensor_opt.compile(text, target="gpu-sim", **options)
    lines = tensor_opt._native.count_launches(lambda: program(*leaves(arguments)))
    return [json.loads(line) for line in lines.splitlines()]


def find_scales(values):
    """For each element, the largest magnitude that is reached from its own by no great leap.

    A mask of -1e9 thus widens only its own tolerance.
    """
    leap = 1e4
    sizes = np.where(np.isfinite(values), np.abs(values), 0)
    ordered = np.unique(np.append(sizes, 0))
    tops = ordered[np.append(ordered[1:] / leap > np.maximum(ordered[:-1], 1), True)]
    return tops[np.searchsorted(tops, sizes)]


def assert_close(got, want, *, rtol=None, atol=None, label="result"):
    """The same shape and type, and the same values, with NaN equal to NaN.

    By default a float may be off by 32 roundings (4 for 16 bits) of what `find_scales` gives. A
    tolerance that is given replaces that; with rtol=0 and no atol, zeros must agree in sign too.
    """
    got, want = np.asarray(got), np.asarray(want)
    assert (got.shape, got.dtype) == (want.shape, want.dtype), label
    if want.dtype.kind in "biu":
        np.testing.assert_array_equal(got, want, err_msg=label)
        return
    roundings = (4 if want.itemsize == 2 else 32) * float(ml_dtypes.finfo(want.dtype).eps)
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    with np.errstate(invalid="ignore"):  # A signalling NaN.
        got, want = got.astype(wide), want.astype(wide)
    if rtol is None and atol is None:
        scales = find_scales(want)
        for scale in np.unique(scales):
            at = scales == scale
            np.testing.assert_allclose(got[at], want[at], 0, roundings * scale, err_msg=label)
        return
    np.testing.assert_allclose(got, want, rtol=rtol or 0, atol=atol or 0, err_msg=label)
    if not rtol and atol is None and wide is np.float64:
        zeros = want == 0
        np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(want[zeros]), label)


def check_text(text, arguments, expected, target="cpu", **tolerances):
    """A program gives `expected`, one array or several, both optimised and at -O0."""
    expected = leaves(expected)
    for optimize in True, False:
        results = run(text, *arguments, target=target, optimize=optimize)
        for index, (got, want) in enumerate(zip(results, expected, strict=True)):
            assert_close(got, want, label=f"result {index}, optimize={optimize}", **tolerances)


def check_jax(function, *arguments, expected=None, **tolerances):
    """A JAX function gives `expected`, or else what XLA gives, both optimised and at -O0."""
    if expected is None:
        expected = jax.jit(function)(*arguments)
    check_text(lower(function, *arguments), arguments, expected, **tolerances)


def tool_path(name):
    return ROOT / "build" / "bin" / name


def run_tool(name, *flags, stdin="", under=(), **options):
    """Runs tensor-opt or tensor-run, and gives the finished process with its output as text."""
    command = [*under, tool_path(name), *map(str, flags)]
    return subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=120, **options
    )


def run_python(*arguments, timeout=120):
    """What a new interpreter prints. It must succeed."""
    environment = {**os.environ, "PYTHONPATH": str(Path(tensor_opt.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, *arguments],
        env=environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_example(name, *flags):
    """What the example prints. The test is skipped where its model cannot be fetched."""
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / name, *flags],
        env=os.environ | {"PYTHONPATH": str(ROOT / "build" / "python"), "JAX_ENABLE_X64": "0"},
        capture_output=True,
        text=True,
    )
    if problem := re.search("^cannot fetch .*", done.stderr, re.MULTILINE):
        pytest.skip(problem[0])
    assert done.returncode == 0, done.stderr
    return done.stdout
