"""Object files and shared libraries whose sizes are arguments, as docs/sizes.md has them."""

import ctypes
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import assert_close, run_tool
from programs_for_tools import OPEN_STATE, add
from test_ahead_of_time import RUNTIME, emit, execute, list_symbols, normal

MAIN = r"""#include "model.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static float *read_floats(size_t count) {
  float *data = malloc(4 * count);
  return fread(data, 4, count, stdin) == count ? data : NULL;
}

int main(int argc, char **argv) {
  int64_t n = atoll(argv[1]), m = atoll(argv[2]), sizes[2][2];
  if (model_result_sizes(n, m, sizes[0], sizes[1]))
    return 1;
  size_t bytes = model_workspace_bytes(n, m), count = sizes[0][0] * sizes[0][1];
  char *workspace = aligned_alloc(MODEL_WORKSPACE_ALIGNMENT, bytes + 64);
  memset(workspace, 0x7f, bytes + 64);
  float *x = read_floats(n * MODEL_ARG0_DIM1), *y = read_floats(m * MODEL_ARG1_DIM1);
  float *scores = malloc(4 * count), *sums = malloc(4 * sizes[1][0]), total;
  if (model(n, m, x, y, scores, &total, sums, workspace, bytes) || bytes % 64)
    return 2;
  for (int i = 0; i < 64; ++i)
    if (workspace[bytes + i] != 0x7f)
      return 3;
  fwrite(scores, 4, count, stdout);
  fwrite(&total, 4, 1, stdout);
  fwrite(sums, 4, sizes[1][0], stdout);
}"""


def export(function: Callable[..., object], *shapes: str) -> str:
    scope = jax.export.SymbolicScope()
    sizes = [jax.export.symbolic_shape(shape, scope=scope) for shape in shapes]
    types = [jax.ShapeDtypeStruct(shape, np.float32) for shape in sizes]
    return jax.export.export(jax.jit(function))(*types).mlir_module()


def scores(x: jax.Array, y: jax.Array) -> tuple[jax.Array, ...]:
    products = jnp.tanh(x @ y.T / 4)
    return jax.nn.softmax(products), products.max(), jnp.concatenate([products.sum(0), x[:, 0]])


def check_scores(
    folder: Path, link: Sequence[object], compiler: str = "cc", under: Sequence[str] = ()
) -> None:
    (folder / "main.c").write_text(MAIN)
    execute(compiler, "-Wall", "-Werror", "main.c", "model.o", *link, "-o", "main", cwd=folder)
    for n, m in (1, 1), (5, 33), (300, 70):
        x, y = normal(n, 16), normal(m, 16)
        output = execute(*under, folder / "main", str(n), str(m), input=x.tobytes() + y.tobytes())
        got = np.split(np.frombuffer(output, np.float32), [n * m, n * m + 1])
        for values, want in zip(got, scores(x, y), strict=True):
            assert_close(values.reshape(want.shape), want)


def test_one_thread_needs_only_libm(tmp_path: Path) -> None:
    path = emit(tmp_path, export(scores, "n, 16", "m, 16"), "--estimates=64x16,32x16")
    names = {"model", "model_workspace_bytes", "model_result_sizes"}
    assert list_symbols(path, "--extern-only", "--defined-only") == names
    assert not [n for n in list_symbols(path, "--undefined-only") if re.search("alloc|topt", n)]
    execute("cc", "-Wall", "-Werror", "-fsyntax-only", "-x", "c++", tmp_path / "model.h")
    check_scores(tmp_path, ["-lm"])


def test_threads_have_room_in_the_workspace(tmp_path: Path) -> None:
    emit(tmp_path, export(scores, "n, 16", "m, 16"), "--threads=3")
    check_scores(tmp_path, [RUNTIME, "-lm"])


@pytest.mark.full
def test_aarch64_under_qemu(tmp_path: Path) -> None:
    emit(tmp_path, export(scores, "n, 16", "m, 16"), "--target-triple=aarch64-linux-gnu")
    check_scores(tmp_path, ["-static", "-lm"], "aarch64-linux-gnu-gcc", ["qemu-aarch64"])


class Library:
    """Of a function from two vectors to one."""

    def __init__(self, folder: Path, text: str, *flags: str) -> None:
        loaded = ctypes.CDLL(str(emit(folder, text, *flags, kind="shared")))
        sizes, pointer = [ctypes.c_int64] * 2, ctypes.c_void_p
        self.workspace_bytes = ctypes.CFUNCTYPE(ctypes.c_size_t, *sizes)(
            ("model_workspace_bytes", loaded)
        )
        self.result_sizes = ctypes.CFUNCTYPE(ctypes.c_char_p, *sizes, pointer)(
            ("model_result_sizes", loaded)
        )
        self.model = ctypes.CFUNCTYPE(ctypes.c_char_p, *sizes, *[pointer] * 4, ctypes.c_size_t)(
            ("model", loaded)
        )

    def call(
        self, x: np.ndarray, y: np.ndarray, result: np.ndarray, lacking: int = 0
    ) -> bytes | None:
        size = self.workspace_bytes(len(x), len(y))
        workspace = np.empty(size + 64, np.uint8)
        start = workspace.ctypes.data + -workspace.ctypes.data % 64
        arrays = (array.ctypes.data for array in (x, y, result))
        return self.model(len(x), len(y), *arrays, start, size - lacking)


def test_sizes_and_the_workspace_are_checked_at_the_call(tmp_path: Path) -> None:
    library = Library(tmp_path, export(lambda x, y: x + y, "2*n", "2*n"))
    x, result, size = normal(8), np.zeros(8, np.float32), np.zeros(1, np.int64)
    assert b"inconsistency" in library.call(x, x[:6], result)
    assert b"remainder" in library.call(x[:5], x[:5], result)
    assert b"smaller than model_workspace_bytes" in library.call(x, x, result, lacking=1)
    for wrong in 0, -2, 5, 2**62:
        assert library.workspace_bytes(wrong, wrong) == 0
        assert library.result_sizes(wrong, wrong, size.ctypes.data)
    assert not result.any() and not size.any()
    assert library.result_sizes(8, 8, size.ctypes.data) is None and size == 8
    assert library.call(x, x, result) is None
    assert_close(result, 2 * x)


def test_a_donor_is_updated_in_place_or_copied(tmp_path: Path) -> None:
    library = Library(tmp_path, add("?xf32"), "--donate=0")
    x, y, result = normal(100), normal(100), np.zeros(101, np.float32)
    assert library.call(x, y, result) is None
    assert_close(result, np.append(x + y, np.float32(0)))
    assert library.call(x, y, x) is None
    assert_close(x, result[:100])


def test_what_has_no_general_code_compiles_only_for_one_size(tmp_path: Path) -> None:
    done = run_tool("tensor-opt", "--emit=object", "-o", tmp_path / "model.o", stdin=OPEN_STATE)
    assert done.returncode == 1 and re.match("<stdin>:2:.*needs known sizes", done.stderr)
    emit(tmp_path, OPEN_STATE, "--specialize", "--estimates=2")
    assert "#define MODEL_ARG0_DIM0 2\n" in (tmp_path / "model.h").read_text()


def test_specialize_gives_the_static_function(tmp_path: Path) -> None:
    emit(tmp_path, add("3xf32"))
    static = (tmp_path / "model.h").read_text()
    emit(tmp_path, add("?xf32"), "--specialize", "--estimates=3,3")
    assert (tmp_path / "model.h").read_text() == static


@pytest.mark.parametrize("form", ["llvm", "asm"])
def test_other_forms_have_the_function_of_the_sizes(form: str) -> None:
    done = run_tool(
        "tensor-opt", f"--emit={form}", "--estimates=9,9", stdin=add("?xf32"), check=True
    )
    assert "topt_entry_main.sizes" in done.stdout
