"""OpenBLAS has room for a fixed number of callers, however many threads we have."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import tensor_opt

# Several executables at once. One has the pool's threads, and the others their callers'.
# Real solves would not reach OpenBLAS.
PROGRAM = """
import sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, tensor_opt

batch, n, callers = map(int, sys.argv[1:])

def prepare(batch):
    t = f"tensor<{batch}x{n}x{n}xcomplex<f32>>"
    solve = tensor_opt.compile(f'''func.func @main(%a: {t}) -> {t} {{
      %x = "stablehlo.triangular_solve"(%a, %a) {{left_side = true, lower = true,
          unit_diagonal = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>}} : ({t}, {t}) -> {t}
      return %x : {t}
    }}''', threads=384)
    a = np.tile(np.eye(n, dtype=np.complex64), (batch, 1, 1))
    return lambda: np.array_equal(solve(a), a)

calls = [prepare(batch)] + [prepare(1), prepare(2)] * (callers // 2)
with ThreadPoolExecutor(len(calls)) as pool:
    assert all(pool.map(lambda call: call(), calls))
"""

# Solves with the identity, slowly, and says at the end how many callers it had at once.
STAND_IN = """
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
static atomic_int inside, most;
const char *openblas_get_config(void) { return BUILD; }
void ctrsm_(void) {
  int now = ++inside, seen = most;
  while (now > seen && !atomic_compare_exchange_weak(&most, &seen, now)) {}
  usleep(PAUSE);
  --inside;
}
__attribute__((destructor)) static void report(void) { printf("%d", most); }
"""


def solve_at_once(*sizes, **environment):
    environment["PYTHONPATH"] = str(Path(tensor_opt.__file__).parents[1])
    command = [sys.executable, "-c", PROGRAM, *map(str, sizes)]
    done = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=300
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize(
    "build, room",
    [("Zen MAX_THREADS=64", 64), ("Zen MAX_THREADS=2", 48), ("Zen SINGLE_THREADED", 1)],
)
def test_callers_wait_for_room(build, room, tmp_path):
    flags = [f'-DBUILD="{build}"', f"-DPAUSE={1000 * room}", "-o", tmp_path / "libopenblas.so.0"]
    command = ["cc", "-shared", "-fPIC", "-xc", "-", *flags]
    subprocess.run(command, input=STAND_IN, text=True, check=True)
    most = int(solve_at_once(384, 64, 70, LD_LIBRARY_PATH=str(tmp_path)))
    assert room // 2 < most <= room


@pytest.mark.full
def test_hundreds_of_threads_in_the_real_library():
    solve_at_once(384, 512, 200)
