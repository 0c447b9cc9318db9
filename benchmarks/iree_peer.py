"""Runs a program on IREE, in processes of its own, since it may crash or take very long."""

from __future__ import annotations

import pickle
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

COMPILE_SECONDS, RUN_SECONDS = 12, 6
FLAGS = [
    "--iree-input-type=stablehlo",
    "--iree-input-demote-f64-to-f32=false",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
]


def _run(command: list[str], given: bytes, limit: float, verb: str) -> bytes | str:
    """The output, or what went wrong."""
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return f"over {limit} s to {verb}"
    return f"does not {verb}" if done.returncode else done.stdout


def measure(
    text: str, arguments: list[np.ndarray], check: Callable[[list[np.ndarray]], None]
) -> float | str:
    """The seconds of a call, the better of with and without data tiling, or why there are none."""
    from iree.compiler.tools.binaries import find_tool

    def compile_with(tiling: str) -> bytes | str:
        command = [find_tool("iree-compile"), "-", *FLAGS, f"--iree-opt-data-tiling={tiling}"]
        return _run(command, text.encode(), COMPILE_SECONDS, "compile")

    def time_calls(module: bytes) -> float | str:
        job = pickle.dumps((module, arguments))
        answer = _run([sys.executable, __file__], job, RUN_SECONDS, "run")
        if isinstance(answer, str):
            return answer
        seconds, results = pickle.loads(answer)
        try:
            check(results)
        except ValueError:
            return "wrong result"
        return float(seconds)

    with ThreadPoolExecutor() as pool:
        modules = dict.fromkeys(pool.map(compile_with, ["false", "true"]))
    outcomes = [module if isinstance(module, str) else time_calls(module) for module in modules]
    return min((o for o in outcomes if isinstance(o, float)), default=outcomes[0])


def _serve() -> None:
    """As for XLA, the arguments are already on the device and the results stay there."""
    from iree import runtime

    module, arguments = pickle.load(sys.stdin.buffer)
    config = runtime.Config("local-task")
    main = runtime.load_vm_module(runtime.VmModule.copy_buffer(config.vm_instance, module), config)
    function = main.main
    on_device = [runtime.asdevicearray(config.device, argument) for argument in arguments]
    first = function(*on_device)
    results = [np.array(r.to_host()) for r in (first if isinstance(first, tuple) else [first])]
    samples: list[float] = []
    end = time.perf_counter() + 0.2
    while not samples or time.perf_counter() < end:
        start = time.perf_counter()
        function(*on_device)
        samples.append(time.perf_counter() - start)
    pickle.dump((statistics.median(samples), results), sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
