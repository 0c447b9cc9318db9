"""Time TensorOpt beside XLA on a GPU, with the data on the device, and check its results.

Ratios above 1 favour TensorOpt. Neither side may use TF32. A call is timed alone, waiting for its
results, and in a queue of calls, which hides the host's share if the device's is longer. With
gpu-sim, only the checks mean anything.
"""

import argparse
import faulthandler
import os
import re
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import cusparse
import gpu_programs
import programs
import tensor_opt
from measuring import ROUNDS, check, leaves, seconds_per_call
from workload import Data, Workload

QUEUE_SECONDS, LONGEST_QUEUE = 0.02, 200

Call = Callable[[], Any]
Row = dict[str, float]


class Race:
    """A program that both sides have compiled, with its arguments on the device."""

    def __init__(self, workload: Workload, target: str, seed: int, scale: float) -> None:
        function, *arguments = workload.build(Data(workload.dtype, seed, scale))
        arguments = [np.asarray(argument) for argument in arguments]
        wide = [a.astype(float) if jnp.issubdtype(a.dtype, jnp.floating) else a for a in arguments]
        with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
            exact = leaves(jax.jit(function)(*wide))
        with jax.enable_x64(workload.dtype is np.float64), jax.default_matmul_precision("highest"):
            traced = jax.jit(function, keep_unused=True).trace(*arguments)
            xla, self.their_arguments = traced.lower().compile(), jax.device_put(arguments)
            text = traced.lower(lowering_platforms=("cpu",)).as_text()
        program = tensor_opt.compile(text, target=target)
        on_device = [tensor_opt.to_device(argument, target=target) for argument in arguments]
        self.xla: Call = lambda: xla(*self.their_arguments)
        self.ours: Call = lambda: program(*on_device)
        results = leaves(self.ours())
        check(results, leaves(self.xla()), exact)
        self.bytes = sum(array.nbytes for array in arguments + results)


def wait(results: Any) -> None:
    (results[-1] if isinstance(results, (tuple, list)) else results).block_until_ready()


def seconds_in_queue(call: Call, finish: Callable[[Any], object] = wait) -> float:
    def run(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            results = call()
        finish(results)
        return (time.perf_counter() - start) / count

    count = min(int(QUEUE_SECONDS / run(2)) + 1, LONGEST_QUEUE)
    return statistics.median(run(count) for _ in range(ROUNDS))


def measure_copy(target: str, scale: float) -> float:
    """The bytes that the driver's own copy reads and writes in a second."""
    data = gpu_programs.large(Data(np.float32, 0, scale))
    text = jax.jit(lambda x: x).lower(data).as_text()
    copy, source = (
        tensor_opt.compile(text, target=target),
        tensor_opt.to_device(data, target=target),
    )
    return 2 * data.nbytes / seconds_in_queue(lambda: copy(source))


def measure(race: Race, group: str, copy_rate: float) -> tuple[Row, Row]:
    """Microseconds, and ratios."""
    xla, ours = seconds_per_call(lambda: wait(race.xla()), lambda: wait(race.ours()), pause=0)
    xla_queued, queued = seconds_in_queue(race.xla), seconds_in_queue(race.ours)
    ratios = {"alone": xla / ours, "queued": xla_queued / queued}
    if group in ("memory", "tridiagonal"):
        ratios["copy"] = race.bytes / queued / copy_rate
    if group == "tridiagonal" and jax.default_backend() == "gpu":
        solve, finish = cusparse.bind_solver(race.their_arguments)
        ratios["cuSPARSE"] = seconds_in_queue(solve, lambda _: finish()) / queued
    return {"alone": ours * 1e6, "queued": queued * 1e6}, ratios


def describe(ratios: Row) -> str:
    return "  ".join(f"{name} {ratio:6.2f}x" for name, ratio in ratios.items())


def print_geomeans(rows: dict[str, list[Row]]) -> None:
    for group, ratios in rows.items():
        means = {key: statistics.geometric_mean(row[key] for row in ratios) for key in ratios[0]}
        print(f"geomean of {group:16} {describe(means)}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["cuda", "gpu-sim"], default="cuda")
    parser.add_argument("--match", default="", help="only where this regex is in GROUP/NAME")
    parser.add_argument("--seed", type=int, default=0, help="any but 0 makes the sizes odd")
    options = parser.parse_args()
    if options.target == "cuda" and jax.default_backend() != "gpu":
        parser.error("JAX finds no GPU, so there is no peer")
    scale = 1 if options.target == "cuda" else 1 / 16
    print(f"XLA {jax.__version__} on {jax.devices()[0].device_kind}, TensorOpt on {options.target}")
    common = [item for item in vars(programs).values() if isinstance(item, Workload)]
    races: dict[Workload, Future[Race]] = {}
    faulthandler.dump_traceback_later(240, exit=True)  # Nothing else ends a kernel that hangs.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for workload in common + gpu_programs.WORKLOADS:
            if re.search(options.match, f"{workload.group}/{workload.name}"):
                races[workload] = pool.submit(Race, workload, options.target, options.seed, scale)

    copy_rate = measure_copy(options.target, scale)
    print(f"a copy moves {copy_rate / 1e9:.0f} GB/s")
    rows: dict[str, list[Row]] = defaultdict(list)
    failed = 0
    for workload, race in races.items():
        faulthandler.dump_traceback_later(60, exit=True)
        print(f"{workload.group}/{workload.name}".ljust(36), end="", flush=True)
        if error := race.exception():
            failed += 1
            print(f"FAIL {type(error).__name__}: {str(error)[:300]}")
            continue
        times, ratios = measure(race.result(), workload.group, copy_rate)
        print(f"{times['alone']:9.1f} us {times['queued']:9.1f} us  {describe(ratios)}")
        rows[workload.group].append(ratios)
        if workload in common:
            rows["the CPU's suite"].append(ratios)
    print_geomeans(rows)
    print(f"{len(races) - failed} passed, {failed} failed")
    return 1 if failed or not races else 0


if __name__ == "__main__":
    sys.exit(main())
