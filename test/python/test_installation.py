"""The examples, built outside the source tree against an installed package."""

import re
import shutil
import subprocess

import numpy as np

from harness import ROOT

FILES = {
    "bin/tensor-opt",
    "bin/tensor-run",
    "lib/TensorOptPlugin.so",
    "lib/cmake/TensorOpt/TensorOptAddModel.cmake",
    "lib/cmake/TensorOpt/TensorOptConfig.cmake",
    "lib/cmake/TensorOpt/TensorOptConfigVersion.cmake",
    "lib/libTensorOpt.so",
    "lib/libTensorOptDialect.a",
    "lib/libTensorOptPasses.a",
    "lib/libTensorOptPjrt.so",
    "lib/libTensorOptRunner.so",
    "lib/libTensorOptRuntime.a",
    "share/doc/TensorOpt/LICENSE",
}


def list_files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def execute(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


# One test, so that parallel workers do not each build the examples.
def test_examples_build_and_run(tmp_path):
    staged, prefix = tmp_path / "staged", tmp_path / "moved here"
    for component in "Tools", "Development":
        execute("cmake", "--install", ROOT / "build", "--prefix", staged, "--component", component)
    staged.rename(prefix)
    installed = list_files(prefix)
    headers = {f"include/{name}" for name in list_files(ROOT / "include")}
    generated = {name for name in installed if re.fullmatch(r"include/.*Dialect/\w+\.h\.inc", name)}
    assert installed - headers - generated == FILES and headers <= installed
    assert not [name for name in installed if "Kernel" in name]

    source, build = shutil.copytree(ROOT / "examples", tmp_path / "examples"), tmp_path / "build"
    execute("cmake", "-GNinja", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    execute("cmake", "--build", build)

    matrix = 1.5 * np.eye(5) - 0.25 * (np.eye(5, k=1) + np.eye(5, k=-1))
    heat = np.linalg.matrix_power(np.linalg.inv(matrix), 3)[2].sum()
    for target in "cpu", "gpu-sim":
        assert abs(float(execute(build / "client/solve", target).split("=")[-1]) - heat) < 1e-5
    assert execute(build / "client/square").split() == ["1", "4", "9"]
    assert "[  PASSED  ]" in execute(build / "client/floor_test")

    models = build / "ahead_of_time/models"
    assert execute(models) == "0.7616 0.4621 0.0000\n1 ... 1999997\n"
    assert "LLVM" not in execute("ldd", models)
    batches = execute(build / "ahead_of_time/batches")
    assert batches == "row 1: 0.7616 0.4621 0.0000\nrow 1000: 0.7616 0.4621 0.0000\n"

    lowered = execute(build / "host/toy-opt", "--toy-to-linalg", source / "host/swish.mlir")
    assert "linalg.generic" in lowered and "toy." not in lowered and "topt." not in lowered
    lowered = execute(build / "host/lower")
    assert "math.floor" in lowered and "topt." not in lowered
    plugin = f"--load-dialect-plugin={prefix}/lib/TensorOptPlugin.so"
    assert "topt" in execute(shutil.which("mlir-opt-22") or "mlir-opt", plugin, "--show-dialects")

    shutil.rmtree(prefix)  # pytest keeps its folders, and this one is large.
