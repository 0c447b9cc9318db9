"""A benchmark program compiled for XLA and for TensorOpt, and the ways to time and check it."""

from __future__ import annotations

import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np

import tensor_opt
from workload import Data, Workload

ROUNDS, ROUND_SECONDS = 5, 0.04
UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
TENSOR_RUN = Path(tensor_opt.__file__).parents[2] / "bin" / "tensor-run"

Result = TypeVar("Result")


def timed(action: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def seconds_per_call(
    *calls: Callable[[], object],
    pause: float = 0.01,
    seconds: float = ROUND_SECONDS,
    choose: Callable[[list[float]], float] = statistics.median,
) -> list[float]:
    """One time from alternating rounds, so that the machine's noise falls on all alike.

    The pause lets the other side's workers stop spinning.
    """
    rounds: list[list[float]] = [[] for _ in calls]
    for _ in range(ROUNDS):
        for call, samples in zip(calls, rounds, strict=True):
            time.sleep(pause)
            call()
            count, start = 0, time.perf_counter()
            while (elapsed := time.perf_counter() - start) < seconds:
                call()
                count += 1
            samples.append(elapsed / count)
    return [choose(samples) for samples in rounds]


def tensor_run(text: str, flag: str, limit: float | None = None) -> str:
    command = [str(TENSOR_RUN), "-", flag]
    done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=limit)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())
    return done.stdout


def read_time(label: str, output: str) -> float:
    [(value, unit)] = re.findall(rf"{label}: ([\d.]+) (\w+)", output)
    return float(value) * UNITS[unit]


def leaves(results: object) -> list[np.ndarray]:
    return [np.asarray(leaf) for leaf in jax.tree.leaves(results)]


def check(ours: list[np.ndarray], xla: list[np.ndarray], exact: list[np.ndarray]) -> None:
    """A result is right if it is about as close to a float64 run as XLA's own."""
    for got, peer, want in zip(ours, xla, exact, strict=True):
        if (got.shape, got.dtype) != (peer.shape, peer.dtype):
            raise ValueError(f"got {got.dtype}{got.shape}, want {peer.dtype}{peer.shape}")
        floor = {"float32": 1e-5, "float64": 1e-11}.get(peer.dtype.name, 0) * abs(want).max()
        error, allowed = abs(got - want).max(), 8 * abs(peer - want).max() + floor
        if not error <= allowed:
            raise ValueError(f"wrong result: off by {error:.3g}, allowed {allowed:.3g}")


class Case:
    """A workload at certain sizes."""

    def __init__(self, workload: Workload, seed: int, scale: float = 1) -> None:
        self.function, *arguments = workload.build(Data(workload.dtype, seed, scale))
        self.arguments = [np.asarray(argument) for argument in arguments]
        jax.config.update("jax_enable_x64", workload.dtype is np.float64)
        jax.clear_caches()
        self.lowered = jax.jit(self.function, keep_unused=True).lower(*self.arguments)
        self.text: str = self.lowered.as_text()

    def run_in_float64(self) -> list[np.ndarray]:
        wide = [a.astype(float) if a.dtype.kind == "f" else a for a in self.arguments]
        with jax.enable_x64(True):
            return leaves(jax.jit(self.function)(*wide))

    def bind(self, xla: Any) -> Callable[[], object]:
        """XLA's best case: compiled ahead of the call, with its arguments on its device."""
        on_device = jax.device_put(self.arguments)
        if isinstance(self.lowered.out_info, (tuple, list)):
            return lambda: jax.block_until_ready(xla(*on_device))
        return lambda: xla(*on_device).block_until_ready()

    def export(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "program.mlir").write_text(self.text)
        results = leaves(self.lowered.compile()(*self.arguments))
        for prefix, arrays in ("input", self.arguments), ("expected", results):
            for i, array in enumerate(arrays):
                np.save(folder / f"{prefix}{i}.npy", array)


class Race:
    """TensorOpt beside XLA on one case, in seconds. A wrong result raises an error."""

    def __init__(self, case: Case) -> None:
        xla, self.xla_compile = timed(case.lowered.compile)
        call_xla = case.bind(xla)
        first, xla_first = timed(call_xla)
        ours, self.our_compile = timed(lambda: tensor_opt.compile(case.text))
        arguments = case.arguments
        kept, our_first = timed(lambda: ours(*arguments))
        self.xla_run, self.our_run = seconds_per_call(call_xla, lambda: ours(*arguments))
        # Work put off until the first call is compile time too.
        self.xla_compile += max(0, xla_first - 2 * self.xla_run)
        self.our_compile += max(0, our_first - 2 * self.our_run)

        # With new values in the same arrays, the next result must follow and the first must stay.
        earlier = [leaf.copy() for leaf in leaves(first)], case.run_in_float64()
        for argument in arguments:
            if argument.dtype.kind == "f":
                argument *= 0.75
        second = leaves(ours(*arguments))
        self.references = leaves(xla(*arguments)), case.run_in_float64()
        check(leaves(kept), *earlier)
        check(second, *self.references)
