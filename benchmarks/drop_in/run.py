#!/usr/bin/env python3
"""Run plain JAX scripts under JAX_PLATFORMS=cpu and under ours, and compare what they return.

Each script runs in a process of its own, with that one platform, so nothing can fall back to XLA.
The times are whole first runs, tracing and compiling included. The scripts named
`library_` need what they import.
"""

from __future__ import annotations

import argparse
import os
import pickle
import re
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

CHILD = "--child"


def run_here(scripts: str, name: str, output: str) -> None:
    import jax

    script = runpy.run_path(scripts)[name]
    start = time.perf_counter()
    results = [np.asarray(leaf) for leaf in jax.tree.leaves(script())]
    outcome = (
        results,
        time.perf_counter() - start,
        getattr(script, "tolerance", 1e-4),
        jax.devices()[0].platform,
    )
    Path(output).write_bytes(pickle.dumps(outcome))


def run_on(platform: str, scripts: Path, name: str) -> tuple[list[np.ndarray], float, float, str]:
    with tempfile.NamedTemporaryFile() as output:
        command = [sys.executable, __file__, CHILD, scripts, name, output.name]
        done = subprocess.run(
            command, env=os.environ | {"JAX_PLATFORMS": platform}, capture_output=True, timeout=1200
        )
        if done.returncode:
            lines = done.stderr.decode(errors="replace").strip().splitlines() or [""]
            cause = next((line for line in reversed(lines) if "Error" in line), lines[-1])
            raise ValueError(f"on {platform}, exit {done.returncode}: {cause[:200]}")
        return pickle.loads(output.read())


def compare(platform: str, scripts: Path, name: str) -> str:
    ours, our_seconds, tolerance, ran_on = run_on(platform, scripts, name)
    theirs, their_seconds, _, _ = run_on("cpu", scripts, name)
    if (ran_on == "cpu") != (platform == "cpu"):
        raise ValueError(f"it ran on {ran_on}")
    if not theirs:
        raise ValueError("it returns nothing")
    for i, (got, want) in enumerate(zip(ours, theirs, strict=True)):
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            raise ValueError(f"result {i} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
        if want.dtype.kind in "biuU":
            same = np.array_equal(got, want)
        else:
            same = np.allclose(
                got.astype(complex), want.astype(complex), tolerance, tolerance, equal_nan=True
            )
        if not same:
            raise ValueError(f"result {i} is {got.ravel()[:4]}, not {want.ravel()[:4]}")
    return (
        f"cpu {their_seconds:6.2f} s, ours {our_seconds:6.2f} s, {their_seconds / our_seconds:.2f}x"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", default="tensor_opt")
    parser.add_argument("--scripts", type=Path, default=Path(__file__).with_name("scripts.py"))
    parser.add_argument("--match", default="")
    parser.add_argument(
        "--small", action="store_true", help="leave out the libraries, for a simulator"
    )
    options = parser.parse_args()
    names = re.findall(r"^def ((?:jax|library)_\w+)\(\):", options.scripts.read_text(), re.M)
    names = [
        n
        for n in names
        if re.search(options.match, n) and not (options.small and n.startswith("library"))
    ]
    if not names:
        parser.error("no script matches")
    failed = 0
    for name in names:
        print(name.ljust(46), end="", flush=True)
        try:
            print(compare(options.platform, options.scripts, name))
        except (ValueError, subprocess.TimeoutExpired) as error:
            failed += 1
            print(f"FAIL {error}")
    print(f"drop-in: {len(names) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(run_here(*sys.argv[2:]) if sys.argv[1:2] == [CHILD] else main())
