"""The CUDA runtime against a mock driver, which runs no kernels but checks every call."""

import os
import re
import shutil
import subprocess
import sys
import textwrap

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from arrays import random, small_integers
from harness import ROOT, assert_close, lower, run_tool

MOCK = ROOT / "build" / "test" / "mock-cuda" / "libmock-cuda.so"
X = random((300, 400))


class Machine:
    """Runs processes that find the mock as their driver."""

    def __init__(self, folder):
        self.folder = folder
        for name in "libcuda.so.1", "libcublas.so.13":
            (folder / name).symlink_to(MOCK)
        for name in "libcufft.so.12", "libcusolver.so.12":
            (folder / name).symlink_to(MOCK)  # It has none of their functions.
        self.env = os.environ | {"LD_LIBRARY_PATH": str(folder)}

    def run(self, function, *arguments, flags=(), status=0, **settings):
        flags = ["--target=cuda", f"--output=@{self.folder}/result.npy", *flags]
        for index, argument in enumerate(arguments):
            np.save(self.folder / f"{index}.npy", argument)
            flags.append(f"--input=@{self.folder}/{index}.npy")
        text = lower(function, *arguments)
        done = run_tool("tensor-run", "-", *flags, stdin=text, env=self.env | settings)
        self.log = done.stderr
        assert done.returncode == status, self.log
        return None if status else np.load(self.folder / "result.npy")

    def python(self, script, *arguments, **settings):
        prelude = "import sys, numpy as np, tensor_opt\n"
        prelude += "def mark(name): print('mock', name, 0, file=sys.stderr, flush=True)\n"
        command = [sys.executable, "-c", prelude + textwrap.dedent(script), *arguments]
        path = os.pathsep.join([str(ROOT / "build" / "python"), settings.pop("PYTHONPATH", "")])
        env = self.env | settings | {"PYTHONPATH": path}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
        self.log = done.stderr
        assert done.returncode == 0, self.log

    def calls(self):
        return re.findall(r"^mock (\w+?)(?:_v2)? \d+$", self.log, re.M)

    def sizes(self, function):
        return [int(n) for n in re.findall(rf"^mock {function}(?:_v2)? (\d+)$", self.log, re.M)]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def three_kernels(x):
    return (x @ x.T + 1) @ (x * 2 + X) @ x.T


def test_launches_follow_each_other_without_waiting(machine):
    machine.run(three_kernels, X)
    calls = machine.calls()
    first, count = calls.index("cuLaunchKernel"), calls.count("cuLaunchKernel")
    assert count >= 3 and calls[first : first + count] == ["cuLaunchKernel"] * count
    # The constant, the argument, the result and one arena.
    assert len(machine.sizes("cuMemAllocFromPoolAsync")) == 4
    assert machine.sizes("cuMemcpyDtoHAsync") == [300 * 300 * 4]


def test_later_calls_are_one_graph_and_upload_no_constants(machine):
    machine.run(three_kernels, X, flags=["--benchmark"])
    [nodes] = machine.sizes("cuGraphInstantiateWithFlags")
    assert nodes == len(machine.sizes("cuLaunchKernel")) < len(machine.sizes("cuGraphLaunch"))
    assert machine.sizes("cuMemPoolSetAttribute") == [2**64 - 1]
    # The constant, and the argument for the first run and for the timed ones.
    assert machine.sizes("cuMemcpyHtoDAsync") == [X.nbytes] * 3


def transpositions(x):
    return lax.fori_loop(0, 4000, lambda i, x: x.T + i, x)


def test_a_counted_loop_is_launched_in_graphs(machine):
    machine.run(transpositions, random((600, 600)))
    launches, graphs = machine.sizes("cuLaunchKernel"), machine.sizes("cuGraphLaunch")
    assert len(launches) + len(graphs) < 400 and sum(graphs) > 3600


@pytest.mark.parametrize(
    "refusal", ["cuGraphInstantiateWithFlags:1", "cuGraphExecKernelNodeSetParams_v2:1"]
)
def test_what_a_graph_cannot_hold_is_launched(machine, refusal):
    def count(**settings):
        machine.run(transpositions, random((600, 600)), **settings)
        calls = machine.calls()
        singles = calls.count("cuLaunchKernel") + calls.count("cuMemcpyDtoDAsync")
        return singles + sum(machine.sizes("cuGraphLaunch"))

    assert count(MOCK_FAIL=refusal) == count()


def test_a_profile_is_timed_by_events(machine):
    script = "print(tensor_opt.compile(sys.argv[1], target='cuda').profile(np.zeros(1 << 20)), file=sys.stderr)"
    machine.python(script, lower(jnp.negative, np.zeros(1 << 20)))
    assert "time: 1.00 ms" in machine.log


@pytest.mark.parametrize(
    ("version", "file"),
    [
        ("13000", "cu13/lib/libcublas.so.13"),
        *((v, "cublas/lib/libcublas.so.12") for v in ["12080", "13000"]),
    ],
)
def test_libraries_are_found_where_pip_puts_them(machine, version, file):
    packages = machine.folder / "site-packages"
    (machine.folder / "libcublas.so.13").unlink()
    shutil.copy(MOCK, machine.folder / "libcublas.so.13")  # The system's, which is not loaded yet.
    for path in file, "cuda_nvcc/nvvm/libdevice/libdevice.10.bc":
        (packages / "nvidia" / path).parent.mkdir(parents=True)
        shutil.copy(MOCK, packages / "nvidia" / path)
    script = f"""
        tensor_opt.compile(sys.argv[1], target="cuda")
        assert "{packages}/nvidia/{file}" in open("/proc/self/maps").read()
        try:
            tensor_opt.compile(sys.argv[2], target="cuda")
        except tensor_opt.CompileError as error:
            print(error, file=sys.stderr)
    """
    x = np.ones((1024, 1024), np.float32)
    settings = {"MOCK_VERSION": version, "CUDA_HOME": "", "PYTHONPATH": str(packages)}
    machine.python(script, lower(jnp.dot, x, x), lower(jnp.exp, x), **settings)
    assert "cuda_nvcc/nvvm/libdevice/libdevice.10.bc cannot serve" in machine.log


@pytest.mark.parametrize("folder", ["lib", "lib64"])
def test_libraries_are_found_in_a_toolkit(machine, folder):
    library = machine.folder / "toolkit" / folder / "libcublas.so.13"
    library.parent.mkdir(parents=True)
    (machine.folder / library.name).unlink()
    shutil.copy(MOCK, library)
    script = f"""
        tensor_opt.compile(sys.argv[1], target="cuda")
        assert "{library}" in open("/proc/self/maps").read()
    """
    x = np.ones((1024, 1024), np.float32)
    machine.python(script, lower(jnp.dot, x, x), CUDA_HOME=str(library.parents[1]))


def test_an_empty_variable_does_not_name_the_working_directory(machine):
    (machine.folder / "lib").mkdir()
    shutil.copy(MOCK, machine.folder / "lib" / "libcublas.so.13")
    (machine.folder / "libcublas.so.13").unlink()
    shutil.copy(MOCK, machine.folder / "libcublas.so.13")
    script = f"""
        import os
        os.chdir("{machine.folder}")
        tensor_opt.compile(sys.argv[1], target="cuda")
        assert "{machine.folder}/libcublas.so.13" in open("/proc/self/maps").read()
    """
    x = np.ones((1024, 1024), np.float32)
    machine.python(script, lower(jnp.dot, x, x), CUDA_HOME="")


def test_stored_code_is_for_the_libraries_that_were_there(machine):
    x, flags = np.ones((1024, 1024), np.float32), [f"--cache-dir={machine.folder}/cache"]
    for refusal in "", "cublasCreate_v2:1", "":
        machine.run(jnp.dot, x, x, flags=flags, MOCK_FAIL=refusal)
        assert bool(machine.sizes("cuLaunchKernel")) == bool(refusal)


def test_without_its_library_a_call_is_staged_on_the_host(machine):
    x = random((4, 256), np.complex64)
    assert_close(machine.run(jnp.fft.fft, x), np.fft.fft(x))
    assert (
        machine.sizes("cuMemcpyHtoDAsync") == machine.sizes("cuMemcpyDtoHAsync") == [x.nbytes] * 2
    )


@pytest.mark.parametrize(("major", "architecture"), [("8", 80), ("9", 90), ("12", 90)])
def test_the_device_chooses_the_architecture(machine, major, architecture):
    machine.run(jnp.negative, X, MOCK_MAJOR=major)
    assert machine.sizes("cuModuleLoadDataEx") == [architecture]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"MOCK_FAIL": "cuInit:34"},
            "needs NVIDIA's driver, but libcuda.so.1 is the toolkit's stub",
        ),
        ({"MOCK_FAIL": "cuInit:100"}, "the driver finds no device"),
        ({"MOCK_DEVICES": "0"}, "the driver finds no device"),
        ({"MOCK_MAJOR": "7"}, "needs sm_80 or later, but the device is sm_70"),
        ({"MOCK_BYTES": "600000"}, "not enough memory on the GPU: 480000 bytes are needed"),
        ({"MOCK_FAIL": "cuModuleLoadDataEx:218"}, "(MOCK_ERROR)\nthe compiler's log"),
        ({"MOCK_FAIL": "cuLaunchKernel:701"}, "CUDA could not launch a kernel: as asked"),
        ({"MOCK_FAIL": "cuStreamSynchronize:700"}, "CUDA could not finish its work"),
    ],
    ids=str,
)
def test_errors(machine, settings, message):
    machine.run(jnp.negative, X, status=1, **settings)
    assert message in machine.log.replace("tensor-run: error: ", "")
    assert not (machine.folder / "result.npy").exists()


def test_without_a_driver(machine):
    (machine.folder / "libcuda.so.1").unlink()
    (machine.folder / "libcuda.so.1").write_text("This hides any driver that the machine has.")
    machine.run(jnp.negative, X, status=1)
    assert "needs NVIDIA's driver, but it cannot be loaded" in machine.log


def test_a_fault_ends_a_loop_on_the_host(machine):
    def loop(x):
        return lax.while_loop(lambda x: x[0, 0] == 0, lambda x: x @ x.T @ x, x)

    machine.run(loop, X, status=1, MOCK_FAIL="cuLaunchKernel:700")
    assert len(machine.sizes("cuLaunchKernel")) == 1


@pytest.mark.parametrize("lhs_terms", [1, 2])
@pytest.mark.parametrize("rhs_terms", [1, 2])
def test_cublas_multiplies_in_full_precision(machine, lhs_terms, rhs_terms):
    # The mock sums only every 64th term.
    a = small_integers((2, 300, 3200), np.float32) * (np.arange(3200) % 64 == 0)
    b = small_integers((2, 3200, 280), np.float32, 1)
    lhs, rhs = a.swapaxes(2, lhs_terms), b.swapaxes(1, rhs_terms)

    def product(lhs, rhs):
        return lax.dot_general(lhs, rhs, (([lhs_terms], [rhs_terms]), ([0], [0])))

    np.testing.assert_array_equal(machine.run(product, lhs, rhs), a @ b)
    pedantic_f32 = 69
    assert machine.sizes("cublasGemmStridedBatchedEx") == [pedantic_f32]


def test_without_cublas_a_kernel_multiplies(machine):
    x = np.ones((1024, 1024), np.float32)
    machine.run(jnp.dot, x, x, MOCK_FAIL="cublasCreate_v2:1")
    assert machine.sizes("cuLaunchKernel") and not machine.sizes("cublasGemmStridedBatchedEx")


@pytest.mark.parametrize(
    ("function", "failure", "cause"),
    [
        (jnp.fft.fft, "", "libcufft has no cufft"),
        (jnp.linalg.cholesky, "", "libcusolver has no cusolverDn"),
        (jnp.linalg.cholesky, "cublasCreate_v2:3", "status CUBLAS_STATUS_ALLOC_FAILED"),
        (jnp.linalg.cholesky, "cublasSetMathMode:99", "cuBLAS failed with the status 99"),
    ],
)
def test_explain_says_why_a_library_is_not_used(machine, function, failure, cause):
    script = "print(tensor_opt.compile(sys.argv[1], target='cuda').explain(), file=sys.stderr)"
    text = lower(function, np.eye(256, dtype=np.float32))
    machine.python(script, text, MOCK_FAIL=failure, CUDA_HOME="")
    assert cause in " ".join(machine.log.split())


def test_a_failure_of_cublas_is_named(machine):
    script = """
        x = np.ones((1024, 1024), np.float32)
        try:
            tensor_opt.compile(sys.argv[1], target="cuda")(x, x)
        except tensor_opt.ExecutionError as error:
            print("caught", error, file=sys.stderr)
    """
    x = np.ones((1024, 1024), np.float32)
    machine.python(script, lower(jnp.dot, x, x), MOCK_FAIL="cublasGemmStridedBatchedEx:3")
    assert re.search("caught .*CUBLAS_STATUS_ALLOC_FAILED", machine.log)


def test_data_stays_on_the_device_and_passes_through_dlpack(machine):
    script = """
        class Foreign:
            def __dlpack_device__(self):
                return 2, 0
            def __dlpack__(self, stream):
                assert stream == 0x50
                return y.__dlpack__(stream=1)

        x = np.arange(1 << 16, dtype=np.float32)
        same = tensor_opt.compile(sys.argv[1], target="cuda")
        y = tensor_opt.to_device(x)
        mark("begin")
        y = same(same(y))
        mark("end")
        assert y.__dlpack_device__() == (2, 0)
        np.testing.assert_array_equal(np.asarray(same(Foreign())), x)
    """
    machine.python(script, lower(lambda x: x, np.zeros(1 << 16, np.float32)))
    calls = machine.calls()
    between = calls[calls.index("begin") + 1 : calls.index("end")]
    assert set(between) == {"cuMemAllocFromPoolAsync", "cuMemFreeAsync", "cuMemcpyDtoDAsync"}
    assert calls.count("cuMemcpyHtoDAsync") == calls.count("cuMemcpyDtoHAsync") == 1
    assert "cuCtxSynchronize" in calls


def test_memory_that_the_queue_will_free_is_waited_for(machine):
    script = """
        for _ in range(5):
            tensor_opt.to_device(np.zeros(100_000, np.int8))
    """
    machine.python(script, MOCK_BYTES="250000")
    assert len(machine.sizes("cuMemAllocFromPoolAsync")) > 5


def test_a_scalar_argument_waits_for_nothing(machine):
    script = """
        scale = tensor_opt.compile(sys.argv[1], target="cuda")
        x = tensor_opt.to_device(np.zeros(1 << 16, np.float32))
        mark("begin")
        for factor in range(100):
            x = scale(x, factor)
        mark("end")
    """
    machine.python(script, lower(jnp.multiply, np.zeros(1 << 16, np.float32), np.float32(0)))
    calls = machine.calls()
    assert "cuStreamSynchronize" not in calls[calls.index("begin") : calls.index("end")]
