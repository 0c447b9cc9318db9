"""Every op, finished by MLIR's and LLVM's own tools with the passes that docs/mlir.md gives."""

import ctypes
import re
import shlex
import shutil
import subprocess

import numpy as np

from harness import ROOT, assert_close, run_tool
from test_stored_programs import ARGUMENT

PROGRAM = ROOT / "test/python/Inputs/stored/version1.mlir"
CALLEE = """#include <stdint.h>
void first_parameter(void *context, int64_t **buffers, int64_t *parameters) {
  *buffers[1] = *parameters;
}"""


def pipe(tool, *flags, text):
    command = [shutil.which(f"{tool}-22") or tool, *flags]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def read_memref(words, like):
    """Takes a descriptor from an iterator: two pointers, an offset, the sizes and the strides."""
    _, data, offset = (next(words) for _ in range(3))
    sizes = [next(words) for _ in like.shape]
    strides = [next(words) * like.itemsize for _ in like.shape]
    first = (ctypes.c_char * like.itemsize).from_address(data + offset * like.itemsize)
    return np.lib.stride_tricks.as_strided(np.frombuffer(first, like.dtype), sizes, strides)


UPDATE = """func.func @main() -> f32 {
  %x = topt.iota dimension = 1 : tensor<6x8xf32>
  %part = topt.iota dimension = 0 : tensor<2x3xf32>
  %y = tensor.insert_slice %part into %x[2, 2] [2, 3] [1, 1] : tensor<2x3xf32> into tensor<6x8xf32>
  %three = arith.constant 3 : index
  %element = tensor.extract %y[%three, %three] : tensor<6x8xf32>
  return %element : f32
}"""


def test_the_recipe_runs_a_program_that_copies_a_slice(tmp_path):
    page = (ROOT / "docs/mlir.md").read_text()
    (recipe,) = re.findall(r"```sh\n(mlir-opt-22 linalg.mlir.*?)```", page, re.S)
    run_tool("tensor-opt", "--topt-to-linalg", "-o", tmp_path / "linalg.mlir", stdin=UPDATE)
    command = ["bash", "-ec", f"lib={shlex.quote(str(ROOT))}/build/lib\n{recipe}"]
    assert float(subprocess.check_output(command, cwd=tmp_path)) == 1
    assert "memrefCopy" in (tmp_path / "llvm.mlir").read_text()


def build_with_stock_tools(linalg, folder):
    """A library with a C interface for each function of what `topt-to-linalg` gave."""
    (recipe,) = re.findall(
        r"-o llvm.mlir (.*?)\nmlir-runner", (ROOT / "docs/mlir.md").read_text(), re.S
    )
    passes = shlex.split(recipe.replace("\\\n", ""))
    text = pipe("mlir-opt", "--llvm-request-c-wrappers", text=linalg)
    # The library's functions take no descriptors.
    text = re.sub(r"(func.func private .*) attributes \{llvm.emit_c_interface\}", r"\1", text)
    text = pipe("mlir-translate", "--mlir-to-llvmir", text=pipe("mlir-opt", *passes, text=text))
    code, library = folder / "program.o", folder / "program.so"
    pipe("llc", "-O0", "-relocation-model=pic", "-filetype=obj", "-o", code, text=text)
    runtime = f"-L{ROOT}/build/lib", "-lTensorOptRuntime", "-lstdc++", "-lm"
    theirs = pipe("llvm-config", "--libdir", text="").strip()
    runtime += f"-L{theirs}", f"-Wl,-rpath,{theirs}", "-lmlir_c_runner_utils"
    pipe("cc", "-shared", "-fPIC", "-o", library, code, "-xc", "-", *runtime, text=CALLEE)
    return ctypes.CDLL(library)


def call_stock(library, name, arguments, like):
    """The results of a function of that library, which are like those in `like`."""
    arguments = [np.array(a, order="C") for a in arguments]
    descriptors = [
        np.int64([a.ctypes.data] * 2 + [0, *a.shape, *(step // a.itemsize for step in a.strides)])
        for a in arguments
    ]
    results = np.zeros(sum(3 + 2 * want.ndim for want in like), np.int64)
    library[f"_mlir_ciface_{name}"](results.ctypes, *(d.ctypes for d in descriptors))
    words = iter(results.tolist())
    return [read_memref(words, want).copy() for want in like]


def test_stock_tools_finish_every_op(tmp_path):
    linalg = run_tool("tensor-opt", PROGRAM, "--topt-to-linalg", check=True).stdout
    expected = list(np.load(PROGRAM.with_suffix(".npz")).values())
    results = call_stock(build_with_stock_tools(linalg, tmp_path), "main", [ARGUMENT], expected)
    for index, (got, want) in enumerate(zip(results, expected, strict=True)):
        assert_close(got, want, rtol=1e-5, atol=1e-6, label=f"result {index}")
