"""The named pipelines: their halves, their reproducers, and what the GPU's hands over."""

import functools
import re
import shutil
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import lower, run_tool

WEIGHTS = np.arange(256 * 256, dtype=np.float32).reshape(256, 256) % 7
OTHER_CPU = "target-triple=x86_64-linux-gnu target-cpu=x86-64-v4 threads=4"


@functools.cache
def get_program():
    """It has a constant, fusion, a sort, a library call, and a loop that a GPU's host runs."""

    def function(x):
        x = jax.lax.while_loop(lambda x: x.sum() < 1e6, lambda x: x @ WEIGHTS + 1, x)
        x = jnp.sort(x - x.max(1, keepdims=True))
        return jnp.fft.fft(x).real, x, x

    return lower(function, WEIGHTS)


def optimise(*flags, text=None):
    done = run_tool("tensor-opt", *flags, stdin=get_program() if text is None else text)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("target", "options"),
    [("cpu", OTHER_CPU), ("cpu", "optimize=false"), ("gpu", "gpu-arch=sm_90")],
)
def test_the_halves_make_the_whole(target, options):
    kernels = optimise(f"--topt-{target}-form-kernels={options}")
    assert "topt_kernel.kernel" in kernels
    lowered = optimise(f"--topt-{target}-lower-kernels={options}", text=kernels)
    assert lowered == optimise(f"--topt-{target}-pipeline={options}")


@pytest.mark.parametrize(
    "flags",
    [
        [f"--topt-cpu-pipeline={OTHER_CPU} structure=false"],
        ["--topt-cpu-pipeline", "-O0", "--target-triple=aarch64-linux-gnu"],
        ["--topt-gpu-pipeline=gpu-arch=sm_90 assume-finite"],
        ["--topt-to-linalg=optimize=false"],
        ["--emit=llvm", "--target-triple=aarch64-linux-gnu", "--no-structure"],
    ],
    ids=" ".join,
)
def test_a_reproducer_replays_without_the_flags(flags, tmp_path):
    reproducer = tmp_path / "reproducer.mlir"
    expected = optimise(*flags, f"--mlir-generate-reproducer={reproducer}")
    # That flag saves the IR as the passes left it, and then the pipeline.
    pipeline = "".join(reproducer.read_text().rpartition("{-#")[1:])
    replayed = optimise("--run-reproducer", text=get_program() + pipeline)
    assert len(expected) > 1000
    # After the code of --emit comes the module that it left empty.
    assert expected.strip() in replayed


def test_a_crash_reproducer_fails_as_the_pipeline_did(tmp_path):
    schedules, reproducer = tmp_path / "unfit.schedules", tmp_path / "crash.mlir"
    chosen = optimise(f"--topt-cpu-form-kernels={OTHER_CPU}", "--emit=schedules")
    unfit = "registers = [4, 256], block = [4, 256]"
    schedules.write_text(re.sub(r"registers = \[.*?\], block = \[.*?\]", unfit, chosen))
    failed = run_tool(
        "tensor-opt",
        f"--topt-cpu-pipeline={OTHER_CPU} schedules={schedules}",
        f"--mlir-pass-pipeline-crash-reproducer={reproducer}",
        stdin=get_program(),
    )
    assert "model=avx512" in reproducer.read_text()
    for done in failed, run_tool("tensor-opt", "--run-reproducer", reproducer):
        assert done.returncode == 1
        assert "cannot follow its schedule" in done.stderr


def test_the_gpu_pipeline_takes_its_memory_as_arguments():
    host = optimise("--topt-gpu-pipeline").partition("gpu.module")[0]
    types = re.findall(r"%arg\d+: (memref<\w+>)", re.search(r"func.func public @main.*", host)[0])
    matrix = "memref<65536xf32>"
    assert types[:4] == [matrix] * 4
    assert re.fullmatch(r"memref<[1-9]\d+xi8>", types[4])
    assert types[5:] == [matrix]
    assert "topt.device_constants = [dense<" in host
    # The host touches the device's memory only through the gpu dialect.
    own = set(re.findall(r"(%\w+) = memref.alloca?\(", host))
    touched = set(re.findall(r"memref.(?:load|extract_aligned_pointer_as_index) (%\w+)", host))
    assert touched and touched <= own
    assert "memref.copy" not in host and "memref.get_global" not in host
    assert host.count("memref.alloc(") == host.count("memref.dealloc") == 2


@pytest.mark.skipif(not shutil.which("mlir-opt-22"), reason="needs mlir-opt-22")
def test_stock_passes_finish_the_gpu_pipeline():
    def finish(text):
        flags = (
            "--gpu-async-region",
            "--gpu-lower-to-nvvm-pipeline=cubin-format=isa cubin-chip=sm_80 cubin-features=+ptx81",
        )
        done = subprocess.run(["mlir-opt-22", *flags], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "gpu.binary" in done.stdout and "unrealized" not in done.stdout
        return done.stdout

    assert "llvm.call @topt_fft" in finish(optimise("--topt-gpu-pipeline"))
    needs_arena = lower(lambda x: (x @ x) @ x, WEIGHTS)
    assert "malloc" not in finish(optimise("--topt-gpu-pipeline", text=needs_arena))
