"""The runtime has its numerical code in two widths, and a CPU with AVX-512 would test only one."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SUITES = ["test_banded_factors.py", "test_fft.py", "test_small_matrices.py", "test_solves.py"]


@pytest.mark.skipif("avx512f" not in Path("/proc/cpuinfo").read_text(), reason="it has one width")
@pytest.mark.sample(2)
@pytest.mark.parametrize("suite", SUITES)
def test_without_avx512(suite):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", Path(__file__).with_name(suite)],
        env={**os.environ, "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX512F"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-3000:]
