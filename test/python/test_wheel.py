"""The package as pip installs it, in a fresh virtualenv outside the checkout."""

import ctypes
import mmap
import os
import re
import shlex
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT
from programs_for_tools import UNSUPPORTED, add

BUILD = ROOT / "build"
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)$", (BUILD / "CMakeCache.txt").read_text(), re.M))

SCRIPT = """
import numpy as np, tensor_opt
from tensor_opt import ops
builder = tensor_opt.Builder()
x = builder.parameter(0, [2], np.float32)
print(tensor_opt.compile(builder.build(ops.floor(x) * 2))(np.float32([1.5, -1.5])))
for attempt in lambda: tensor_opt.compile("nonsense"), lambda: tensor_opt.jit(abs):
    try:
        attempt()
    except (tensor_opt.CompileError, ImportError) as error:
        print(type(error).__name__)
print([line for line in open("/proc/self/maps") if "libLLVM" in line or "libMLIR" in line])
"""

REFUSE = """#include <TensorOpt/Runtime/ABI.h>
void refuse(ToptContext *context, void *const *buffers, const int64_t *parameters) {
  topt_fail(context, "not today");
}"""
CALL_REFUSE = """
import ctypes, tensor_opt
builder = tensor_opt.Builder()
tensor_opt.ops.custom_call(builder, "refuse", [], [([], "f")])
calls = {"refuse": ctypes.CDLL("./librefuse.so").refuse}
tensor_opt.compile(builder.build(), custom_calls=calls)()
"""

ON_PLUGIN = """
import sys, jax
total = jax.numpy.arange(3).sum()
print(total.device.platform, total, *sys.modules["tensor_opt"].__path__)
"""

SOLVE = """
import os, sys, numpy as np, tensor_opt
solve = tensor_opt.compile(sys.stdin.read(), threads=1)
a = np.eye(160, dtype=complex) * 4
threads = os.listdir("/proc/self/task")
print(np.array_equal(solve(a), np.eye(160) * 2), os.listdir("/proc/self/task") == threads)
print(*{line.split()[-1] for line in open("/proc/self/maps") if "tensor_opt/lib/libscipy" in line})
"""
# Complex, since the runtime factors a real one without OpenBLAS.
CHOLESKY = """func.func @main(%a: tensor<160x160xcomplex<f64>>)
    -> tensor<160x160xcomplex<f64>> {
  %l = stablehlo.cholesky %a, lower = true : tensor<160x160xcomplex<f64>>
  return %l : tensor<160x160xcomplex<f64>>
}"""

# Compiling it all again takes five minutes, and ccache knows nothing of pip's directory. Only
# python/ depends on what pip installs for the build.
REUSE_OBJECTS = """#!/bin/sh
for argument; do
  [ "$previous" = -o ] && output=$argument
  previous=$argument
done
case $output in
  lib/* | tools/* | CMakeFiles/TensorOptPCH*) exec cp {build}/"$output" "$output" ;;
  *) exec "$@" ;;
esac
"""


def run(*command, status=0, **options):
    environment = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(directory, *arguments):
    venv.create(directory)
    run(sys.executable, "-m", "pip", "--python", directory / "bin/python", "install", *arguments)


def check_installed(directory):
    def use(tool, *arguments, **options):
        return run(directory / "bin" / tool, *arguments, cwd=directory, **options)

    assert use("python", "-c", SCRIPT) == "[ 2. -4.]\nCompileError\nModuleNotFoundError\n[]\n"
    program = add("2xf32")
    assert "topt.add" in use("tensor-opt", "--topt-import", input=program)
    assert "4 6" in use("tensor-run", "-", "--input=2xf32=1 2", "--input=2xf32=3 4", input=program)
    assert "no_such_op" in use("tensor-run", "-", input=UNSUPPORTED, status=1)

    # With threads, the library needs the wheel's runtime.
    use("tensor-opt", "--emit=shared", "--threads=2", "-o", "libsum.so", input=add("1000000xf32"))
    model = ctypes.CDLL(directory / "libsum.so").model
    model.restype = ctypes.c_char_p
    x, y, workspace = (
        np.arange(1e6, dtype=np.float32),
        np.empty(10**6, np.float32),
        mmap.mmap(-1, 2**20),
    )
    assert model(x.ctypes, x.ctypes, y.ctypes, np.frombuffer(workspace).ctypes) is None
    np.testing.assert_array_equal(y, 2 * x)

    (package,) = directory.glob("lib/python*/site-packages/tensor_opt")
    run(
        *("cc", "-shared", "-fPIC", "-o", directory / "librefuse.so", f"-I{package}/include"),
        *("-xc", "-", f"-L{package}/lib", "-lTensorOptRuntime"),
        input=REFUSE,
    )
    assert "ExecutionError: not today" in use("python", "-c", CALL_REFUSE, status=1)

    # JAX finds the plugin by its entry point, and other clients in the one library.
    (entry_points,) = package.parent.glob("tensor_opt-*/entry_points.txt")
    assert "[jax_plugins]" in entry_points.read_text()
    with_jax = ["env", f"PYTHONPATH={package.parent}", "JAX_PLATFORMS=tensor_opt", sys.executable]
    assert run(*with_jax, "-c", ON_PLUGIN, cwd=directory) == f"tensor_opt 3 {package}\n"
    assert ctypes.CDLL(package / "lib/libTensorOptWheel.so").GetPjrtApi

    # LAPACK is the wheel's own, and starts no threads. This hides the system's.
    (directory / "libopenblas.so.0").touch()
    hidden = ["env", f"LD_LIBRARY_PATH={directory}", "OPENBLAS_NUM_THREADS=4"]
    solved = run(*hidden, directory / "bin/python", "-c", SOLVE, input=CHOLESKY, cwd=directory)
    assert solved == f"True True\n{package}/lib/libscipy_openblas.so\n"
    np.save(directory / "a.npy", np.eye(160, dtype=complex) * 4)
    tool = directory / "bin/tensor-run", "-", f"--input=@{directory}/a.npy"
    assert "[2+0j 0+0j 0+0j" in run(*hidden, *tool, input=CHOLESKY)
    assert "Redistribution" in (package / "lib/OpenBLAS-LICENSE.txt").read_text()


@pytest.mark.skipif(CACHE["TOPT_STATIC_MLIR"] != "ON", reason="a wheel links MLIR statically")
def test_a_wheel_of_this_build(tmp_path):
    staged = tmp_path / "staged"
    run("cmake", "--install", BUILD, "--component=Wheel", "--strip", f"--prefix={staged}")
    is_abi3 = sys.version_info >= (3, 12)
    if is_abi3 and CACHE["TOPT_ABI3_PYTHON"]:
        next(staged.glob("tensor_opt/_native.*.so")).unlink()
        run("cmake", "--install", BUILD, "--component=WheelAbi3", "--strip", f"--prefix={staged}")
    settings = ["wheel.cmake=false", "wheel.platlib=true"]
    settings += [f"wheel.force-include.{path}={path.name}" for path in staged.iterdir()]
    run(
        *(sys.executable, "-m", "pip", "wheel", ROOT, "--no-deps", "--no-build-isolation"),
        f"--wheel-dir={tmp_path}",
        *(f"--config-settings={setting}" for setting in settings),
    )

    (wheel,) = tmp_path.glob("*.whl")
    assert ("-cp312-abi3-" if is_abi3 else "-cp311-cp311-") in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(n for n in names if n.endswith("/METADATA"))).decode()
    assert re.findall(r"^Requires-Dist: (\w+)[^;\n]*$", metadata, re.M) == ["numpy"]
    assert {f"tensor_opt/{name}" for name in ("py.typed", "_native.pyi", "ops.pyi")} <= set(names)

    install(tmp_path / "venv", "--no-index", "--no-deps", wheel)
    # This way, the test needs no network.
    (site_packages,) = tmp_path.glob("venv/lib/python*/site-packages")
    (site_packages / "numpy").symlink_to(Path(np.__file__).parent)
    check_installed(tmp_path / "venv")


@pytest.mark.full
def test_a_git_url(tmp_path, monkeypatch):
    """pip clones the last commit, and builds it in an environment of its own."""
    if run("git", "status", "--porcelain", "--", "include", "lib", "tools", cwd=ROOT):
        pytest.skip("the objects of this build are not those of the last commit")
    launcher = tmp_path / "reuse-objects"
    launcher.write_text(REUSE_OBJECTS.format(build=shlex.quote(str(BUILD))))
    launcher.chmod(0o755)
    flags = {name: CACHE[name] for name in ("CMAKE_CXX_FLAGS_RELEASE", "MLIR_DIR")}
    flags["CMAKE_CXX_COMPILER_LAUNCHER"] = launcher
    monkeypatch.setenv("CMAKE_ARGS", shlex.join(f"-D{name}={x}" for name, x in flags.items()))
    install(tmp_path / "venv", f"git+{ROOT.as_uri()}")
    (module,) = tmp_path.glob("venv/lib/python*/site-packages/tensor_opt/_native.*.so")
    assert (module.name == "_native.abi3.so") == (sys.version_info >= (3, 12))
    check_installed(tmp_path / "venv")
