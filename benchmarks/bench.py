#!/usr/bin/env python3
"""Time TensorOpt beside XLA:CPU on the same StableHLO, in one process, and check its results.

XLA gets its best case: compiled ahead of the call, arguments already on its device. TensorOpt gets
numpy arrays: `tensor_opt.compile(text)(*arrays)` returns one array or a tuple of them. A result
is right if it is about as close to a float64 run as XLA's own. Ratios above 1 favour TensorOpt.
"""

from __future__ import annotations

import argparse
import collections
import re
import runpy
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

from workload import Data, Workload

ROUNDS, ROUND_SECONDS = 7, 0.04


def timed(action: Callable[[], object]) -> tuple[object, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def seconds_per_call(*calls: Callable[[], object]) -> list[float]:
    """The median of alternating rounds, so that the machine's noise falls on all alike."""
    rounds: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, samples in zip(calls, rounds, strict=True):
            time.sleep(0.01)  # Lets the other side's workers stop spinning.
            call()
            count, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < ROUND_SECONDS:
                call()
                count += 1
            samples.append(elapsed / count)
    return [statistics.median(samples) for samples in rounds]


def leaves(results: object) -> list[np.ndarray]:
    return [np.asarray(leaf) for leaf in jax.tree.leaves(results)]


def run_in_float64(function: Callable, arguments: list[np.ndarray]) -> list[np.ndarray]:
    jax.config.update("jax_enable_x64", True)
    return leaves(
        jax.jit(function)(*(a.astype(float) if a.dtype.kind == "f" else a for a in arguments))
    )


def check(ours: list[np.ndarray], xla: list[np.ndarray], exact: list[np.ndarray]) -> None:
    for got, peer, want in zip(ours, xla, exact, strict=True):
        if (got.shape, got.dtype) != (peer.shape, peer.dtype):
            raise ValueError(f"got {got.dtype}{got.shape}, want {peer.dtype}{peer.shape}")
        floor = {"float32": 1e-5, "float64": 1e-11}.get(peer.dtype.name, 0) * abs(want).max()
        error, allowed = abs(got - want).max(), 8 * abs(peer - want).max() + floor
        if not error <= allowed:
            raise ValueError(f"wrong result: off by {error:.3g}, allowed {allowed:.3g}")


def export(folder: Path, text: str, arguments: list[np.ndarray], results: list[np.ndarray]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "program.mlir").write_text(text)
    for prefix, arrays in ("input", arguments), ("expected", results):
        for i, array in enumerate(arrays):
            np.save(folder / f"{prefix}{i}.npy", array)


def measure(workload: Workload, options: argparse.Namespace) -> tuple[float, float] | None:
    """Print one row. Returns the speed-ups in run time and compile time, if both sides ran."""
    function, *arguments = workload.build(Data(workload.dtype, options.seed))
    arguments = [np.asarray(argument) for argument in arguments]
    exact = run_in_float64(function, arguments)
    jax.config.update("jax_enable_x64", workload.dtype is np.float64)
    jax.clear_caches()
    lowered = jax.jit(function, keep_unused=True).lower(*arguments)
    text = lowered.as_text()
    xla, xla_compile = timed(lowered.compile)
    on_device = jax.device_put(arguments)
    first, xla_first = timed(lambda: jax.block_until_ready(xla(*on_device)))
    many = isinstance(first, (tuple, list))

    def call_xla() -> object:
        return (
            jax.block_until_ready(xla(*on_device)) if many else xla(*on_device).block_until_ready()
        )

    if options.export:
        export(options.export / workload.name, text, arguments, leaves(call_xla()))
    if options.export or options.xla_only:
        print(
            f"xla {seconds_per_call(call_xla)[0] * 1e6:10.1f} us, compile {xla_compile * 1e3:5.0f} ms"
        )
        return None

    import tensor_opt

    ours, our_compile = timed(lambda: tensor_opt.compile(text))
    kept, our_first = timed(lambda: ours(*arguments))
    xla_run, our_run = seconds_per_call(call_xla, lambda: ours(*arguments))
    # Work put off until the first call is compile time too.
    xla_compile += max(0, xla_first - 2 * xla_run)
    our_compile += max(0, our_first - 2 * our_run)

    # With new values in the same arrays, the next result must follow and the first must stay.
    expected = [leaf.copy() for leaf in leaves(first)]
    for argument in arguments:
        if argument.dtype.kind == "f":
            argument *= 0.75
    second, peer = leaves(ours(*arguments)), leaves(xla(*arguments))
    check(leaves(kept), expected, exact)
    check(second, peer, run_in_float64(function, arguments))
    print(
        f"xla {xla_run * 1e6:10.1f} us, ours {our_run * 1e6:10.1f} us, {xla_run / our_run:6.2f}x;"
        f" compile {xla_compile * 1e3:5.0f} ms, ours {our_compile * 1e3:5.0f} ms"
    )
    return xla_run / our_run, xla_compile / our_compile


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path(__file__).with_name("programs.py"))
    parser.add_argument("--match", default="", help="only where this regex is in group/name")
    parser.add_argument("--seed", type=int, default=0, help="other than 0: odd sizes")
    parser.add_argument("--xla-only", action="store_true", help="time the peer alone")
    parser.add_argument("--export", type=Path, metavar="DIR", help="write files for tensor-run")
    options = parser.parse_args()
    declared = runpy.run_path(str(options.programs)).values()
    chosen = [
        w
        for w in declared
        if isinstance(w, Workload) and re.search(options.match, f"{w.group}/{w.name}")
    ]
    if not chosen:
        parser.error("no program matches")
    groups, failed = collections.defaultdict(list), 0
    for workload in chosen:
        print(f"{workload.group}/{workload.name}".ljust(36), end="", flush=True)
        try:
            if ratios := measure(workload, options):
                groups[workload.group].append(ratios)
        except Exception as error:  # One broken program must not hide the others' figures.
            failed += 1
            print(f"FAIL {type(error).__name__}: {str(error).partition(chr(10))[0][:160]}")
    for group, ratios in groups.items():
        run, compiling = zip(*ratios, strict=True)
        mean = statistics.geometric_mean
        print(
            f"{group}: geomean {mean(run):.2f}x, worst {min(run):.2f}x, compile {mean(compiling):.2f}x"
        )
    print(f"workloads: {len(chosen) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
