"""What we write, checked by the CUDA toolkit's own assembler and headers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest

import programs
from differential.generate import generate
from harness import GPU, ROOT, lower, run, run_tool
from workload import Data, Workload

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
WORKLOADS = [value for value in vars(programs).values() if isinstance(value, Workload)]


def need(path):
    if not (TOOLKIT / path).exists():
        pytest.skip(f"the CUDA toolkit's {path} is not in {TOOLKIT}; CUDA_HOME says where it is")
    return TOOLKIT / path


@pytest.mark.sample(7)
@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_ptxas_accepts_the_benchmarks_without_spills(workload):
    ptxas = need("bin/ptxas")
    with jax.enable_x64(workload.dtype is np.float64):
        text = lower(*workload.build(Data(workload.dtype, 0)))
    for architecture in "sm_80", "sm_90":
        flags = "--target=cuda", "--emit=ptx", f"--gpu-arch={architecture}"
        ptx = run_tool("tensor-opt", *flags, stdin=text)
        assert ptx.returncode == 0, ptx.stderr
        assert "tf32" not in ptx.stdout
        command = [ptxas, "-v", f"-arch={architecture}", "-o", os.devnull, "-"]
        done = subprocess.run(command, input=ptx.stdout, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        spills = re.findall(r"(\d+) bytes spill stores", done.stderr)
        # libdevice's slow paths are functions with a line of their own.
        assert len(spills) >= ptx.stdout.count(".entry "), done.stderr
        assert all(spill == "0" for spill in spills), done.stderr


def assemble(text):
    ptxas = need("bin/ptxas")
    ptx = run_tool("tensor-opt", "--target=cuda", "--emit=ptx", stdin=text)
    assert ptx.returncode == 0, ptx.stderr
    command = [ptxas, "-O0", "-arch=sm_80", "-o", os.devnull, "-"]
    done = subprocess.run(command, input=ptx.stdout, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.sample(10)
@pytest.mark.parametrize("seed", range(100))
def test_ptxas_accepts_random_programs(seed):
    """The simulator runs LLVM IR, so it cannot show a fault on the way from there to PTX."""
    assemble(generate(seed).text())


def test_a_kernel_may_have_more_than_4_kib_of_parameters():
    parts = [np.full(700, i, np.float32) for i in range(600)]
    text = lower(lambda *parts: jax.lax.concatenate(parts, 0), *parts)
    np.testing.assert_array_equal(run(text, *parts, target=GPU)[0], np.concatenate(parts))
    assemble(text)


def test_a_function_may_have_any_name():
    text = lower(lambda x: (x + x, x.sum()), np.ones(4, np.float32))
    assemble(text.replace("@main", '@"jit(f).é 1"'))


DECLARATIONS = {
    "Driver": ("cuda.h", "CUresult"),
    "Cublas": ("cublas_v2.h", "cublasStatus_t"),
    "Cufft": ("cufftXt.h", "cufftResult"),
    "Cusolver": ("cusolverDn.h", "cusolverStatus_t"),
}


@pytest.mark.parametrize("ours", DECLARATIONS)
def test_declarations_agree_with_the_toolkit(ours):
    header, status = DECLARATIONS[ours]
    path = ROOT / "lib/Runtime/Gpu/Cuda" / f"{ours}.def"
    offsets = "".join(
        f"static_assert(offsetof({name}, {field}) == offsetof(our_{name}, {field}));"
        for name, fields in re.findall(r"TOPT_CUDA_STRUCT\((\w+),([^)]*)\)", path.read_text())
        for field in re.findall(r"(\w+);", fields)
    )
    source = f"""
        #include <cuda.h>
        #include <{header}>
        #include <cstddef>
        #include <string_view>
        #undef cuEventElapsedTime
        extern "C" CUresult cuEventElapsedTime(float *, CUevent, CUevent);
        #define SPELL(name) #name
        #define TOPT_CUDA_FUNCTION(name, symbol, parameters) \\
          static_assert(std::string_view(SPELL(name)) == #symbol); \\
          {status} (*check_##name) parameters = name;
        #define TOPT_CUDA_FAMILY(name, s, d, c, z, parameters) \\
          template <class Scalar, class Real> using name##_t = {status} (*) parameters; \\
          name##_t<float, float> name##_s = s; name##_t<double, double> name##_d = d; \\
          name##_t<cuComplex, float> name##_c = c; name##_t<cuDoubleComplex, double> name##_z = z;
        #define TOPT_CUDA_CONSTANT(name, value) static_assert(name == value);
        #define TOPT_CUDA_STRUCT(name, ...) \\
          struct our_##name {{ __VA_ARGS__ }}; static_assert(sizeof(name) == sizeof(our_##name));
        #include "{path}"
        {offsets}
    """
    includes = [f"-I{need(f'include/{header}').parent}"]
    compiler = shutil.which("clang++-22") or "c++"
    command = [compiler, "-std=c++17", "-fsyntax-only", *includes, "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/no/libdevice.bc", "needs __nv_expf from the CUDA toolkit's libdevice, which is not at"),
        (__file__, "cannot serve as libdevice"),
    ],
    ids=["missing", "corrupt"],
)
def test_without_libdevice(path, message):
    def emit(function):
        text, env = lower(function, np.ones(9, np.float32)), os.environ | {"TOPT_LIBDEVICE": path}
        return run_tool("tensor-opt", "--target=cuda", "--emit=ptx", stdin=text, env=env)

    assert emit(jax.lax.floor).returncode == 0
    done = emit(jax.lax.exp)
    assert done.returncode == 1 and message in done.stderr
