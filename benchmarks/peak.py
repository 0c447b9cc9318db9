"""Calls that keep all CPUs at one of their limits. They time `peak.c`."""

from __future__ import annotations

import ctypes
import functools
import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

THREADS = len(os.sched_getaffinity(0))


@functools.cache
def _load() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("peak.c"), f"{folder}/peak.so"
        flags = ["-O2", "-march=native", "-ffp-contract=fast", "-shared", "-fPIC"]
        subprocess.run(
            [os.environ.get("CC", "clang-22"), *flags, source, "-o", library], check=True
        )
        return ctypes.CDLL(library)


def make_multiplier(dtype: str) -> Callable[[], float]:
    """It multiplies and adds on the best exact instruction, and gives its operations."""
    work, pool = _load()[dtype], ThreadPoolExecutor(THREADS)
    work.argtypes, work.restype = [ctypes.c_long], ctypes.c_double
    return lambda: sum(pool.map(work, [1 << 23] * THREADS))


def make_reader(count: int) -> Callable[[], object]:
    """It reads `count` bytes."""
    read, pool = _load().read_bytes, ThreadPoolExecutor(THREADS)
    read.argtypes, read.restype = [ctypes.c_void_p, ctypes.c_long], None
    parts = np.array_split(np.ones(count, np.uint8), THREADS)
    return lambda: list(pool.map(lambda part: read(part.ctypes.data, len(part)), parts))
