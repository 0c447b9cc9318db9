"""What we write, checked by the CUDA toolkit's own assembler and headers."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest

import gpu_programs
import programs
from arrays import one_op
from differential.generate import generate
from harness import GPU, ROOT, lower, run, run_tool
from workload import Data, Workload

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
WORKLOADS = [value for value in vars(programs).values() if isinstance(value, Workload)]
WORKLOADS += gpu_programs.WORKLOADS


class Shapes(Data):
    def normal(self, *shape):
        return np.zeros(shape, self._dtype)


def need(path):
    if not (TOOLKIT / path).exists():
        pytest.skip(f"the CUDA toolkit's {path} is not in {TOOLKIT}; CUDA_HOME says where it is")
    return TOOLKIT / path


def count_resident_warps(threads, registers, shared_bytes):
    """Of the 64 that a multiprocessor of sm_80 can hold. sm_90 has more shared memory."""
    warps = -(-threads // 32)
    by_registers = 4 * (16384 // (32 * 8 * -(-registers // 8))) // warps
    return warps * min(32, 64 // warps, by_registers, (164 << 10) // (shared_bytes + 1024))


@pytest.mark.parametrize("workload", WORKLOADS, ids=lambda workload: workload.name)
def test_benchmark_kernels_spill_nothing_and_fill_a_multiprocessor(workload):
    ptxas = need("bin/ptxas")
    with jax.enable_x64(workload.dtype is np.float64):
        text = lower(*workload.build(Shapes(workload.dtype, 0)))
    for architecture in "sm_80", "sm_90":
        flags = "--target=cuda", "--emit=ptx", f"--gpu-arch={architecture}"
        ptx = run_tool("tensor-opt", *flags, stdin=text)
        assert ptx.returncode == 0, ptx.stderr
        assert "tf32" not in ptx.stdout
        command = [ptxas, "-v", f"-arch={architecture}", "-o", os.devnull, "-"]
        done = subprocess.run(command, input=ptx.stdout, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert set(re.findall(r"(\d+) bytes spill stores", done.stderr)) == {"0"}, done.stderr
        blocks = dict(re.findall(r"\.entry (\w+)\(.*?\.maxntid (\d+)", ptx.stdout, re.S))
        used = re.findall(r"function '(\w+)'.*?Used (\d+) registers(.*?)\n", done.stderr, re.S)
        assert len(used) == len(blocks) > 0
        for kernel, registers, rest in used:
            shared = sum(map(int, re.findall(r"(\d+) bytes smem", rest)))
            warps = count_resident_warps(int(blocks[kernel]), int(registers), shared)
            # Only other warps hide the latency of memory. A sequence is one block anyway.
            least = 16 if workload.group == "memory" else 8
            assert warps >= least or kernel.startswith("sequence"), (kernel, done.stderr)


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


def test_more_tensors_than_a_kernel_takes_are_concatenated_by_several():
    parts = [np.full(70, i, np.float32) for i in range(4200)]
    names, joined = [f"%{i}" for i in range(len(parts))], np.concatenate(parts)
    text = one_op(f"stablehlo.concatenate {', '.join(names)}, dim = 0", parts, joined)
    np.testing.assert_array_equal(run(text, *parts, target=GPU)[0], joined)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_change_of_sign_keeps_the_other_bits_of_a_nan(dtype):
    def change_signs(x, y, p):
        bits = jax.numpy.where(p, x, y).view(f"u{x.dtype.itemsize}")
        sign = ~(~bits.dtype.type(0) >> 1)
        return bits ^ sign, bits & ~sign, -x, abs(y)

    x = np.ones(1000, dtype)
    with jax.enable_x64():
        text = lower(change_signs, x, x, x > 0)
    ptx = run_tool("tensor-opt", "--target=cuda", "--emit=ptx", stdin=text).stdout
    assert "xor.b" in ptx and not re.search(r"\b(neg|abs)\.f", ptx)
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
        #define TOPT_CUDA_STATUS TOPT_CUDA_CONSTANT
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
