"""Runs a program on IREE, in processes of its own, since it may crash or take very long."""

from __future__ import annotations

import json
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

COMPILE_SECONDS, RUN_SECONDS = 12, 6
FLAGS = [
    "--iree-input-demote-f64-to-f32=false",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
]
VARIANTS = [
    ["--iree-input-type=stablehlo", f"--iree-opt-data-tiling={t}"] for t in ("false", "true")
]

# IREE's usual preprocessing of StableHLO turns products with open sizes into reshapes that it cannot
# lower. These are its other input passes.
DYNAMIC_IMPORT = (
    "builtin.module(func.func(iree-stablehlo-legalize-custom-calls), inline, "
    "func.func(canonicalize, iree-stablehlo-canonicalize, cse, "
    "iree-stablehlo-legalize-shape-computations), "
    "iree-stablehlo-to-iree-input, reconcile-unrealized-casts, canonicalize)"
)
DYNAMIC_VARIANTS = [
    ["--iree-opt-data-tiling=false"],
    ["--iree-opt-data-tiling", "--iree-llvmcpu-enable-ukernels=all"],
    ["--iree-opt-experimental-early-data-tiling", "--iree-llvmcpu-enable-ukernels=all"],
]

# It raises ValueError for wrong results.
Check = Callable[[list[np.ndarray]], None]


def _run(command: list[str], given: bytes, limit: float, verb: str) -> bytes | str:
    """The output, or what went wrong."""
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=limit)
    except subprocess.TimeoutExpired:
        return f"over {limit} s to {verb}"
    return f"does not {verb}" if done.returncode else done.stdout


def _run_tool(name: str, flags: list[str], program: bytes, limit: float) -> bytes | str:
    from iree.compiler.tools.binaries import find_tool

    # Only some of the compiler's tools can be asked for by name.
    tool = Path(find_tool("iree-compile")).with_name(name)
    return _run([str(tool), "-", *flags], program, limit, "compile")


def _compile(program: bytes, variants: list[list[str]], limit: float) -> list[bytes | str]:
    """The module for each of the sets of further flags, or why it is missing."""

    def compile_with(flags: list[str]) -> bytes | str:
        return _run_tool("iree-compile", FLAGS + flags, program, limit)

    with ThreadPoolExecutor() as pool:
        return list(dict.fromkeys(pool.map(compile_with, variants)))


def compile_dynamic(text: str) -> list[bytes | str]:
    """The modules of a program with open sizes, for `measure_from_c`."""
    limit = 10 * COMPILE_SECONDS
    linalg = _run_tool("iree-opt", [f"--pass-pipeline={DYNAMIC_IMPORT}"], text.encode(), limit)
    return [linalg] if isinstance(linalg, str) else _compile(linalg, DYNAMIC_VARIANTS, limit)


def _choose_best(
    modules: list[bytes | str],
    time_calls: Callable[[bytes], tuple[float, list[np.ndarray]] | str],
    check: Check,
) -> float | str:
    def judge(module: bytes | str) -> float | str:
        answer = module if isinstance(module, str) else time_calls(module)
        if isinstance(answer, str):
            return answer
        try:
            check(answer[1])
        except ValueError:
            return "wrong result"
        return float(answer[0])

    outcomes = list(map(judge, modules)) or [""]
    return min((o for o in outcomes if isinstance(o, float)), default=outcomes[0])


def measure(text: str, arguments: list[np.ndarray], check: Check) -> float | str:
    """The seconds of a call, the better of with and without data tiling, or why there are none."""

    def time_calls(module: bytes) -> tuple[float, list[np.ndarray]] | str:
        job = pickle.dumps((module, arguments))
        answer = _run([sys.executable, __file__], job, RUN_SECONDS, "run")
        return answer if isinstance(answer, str) else pickle.loads(answer)

    return _choose_best(_compile(text.encode(), VARIANTS, COMPILE_SECONDS), time_calls, check)


def measure_from_c(
    modules: list[bytes | str], x: np.ndarray, threads: int, check: Check
) -> float | str:
    """The same for the best of `modules`, which take one array. IREE's own tool times them."""

    def time_calls(module: bytes) -> tuple[float, list[np.ndarray]] | str:
        from iree.runtime.benchmark import benchmark_exe

        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/x.npy", x)
            Path(folder, "main.vmfb").write_bytes(module)
            flags = [f"--module={folder}/main.vmfb", "--function=main", f"--input=@{folder}/x.npy"]
            flags += ["--device=local-task", f"--task_topology_group_count={threads}"]
            once = [
                str(Path(benchmark_exe()).with_name("iree-run-module")),
                f"--output=@{folder}/y.npy",
            ]
            often = [benchmark_exe(), "--benchmark_format=json", "--benchmark_min_time=0.04s"]
            for command in once, [*often, "--benchmark_repetitions=5", "--time_unit=ns"]:
                if isinstance(answer := _run(command + flags, b"", 10 * RUN_SECONDS, "run"), str):
                    return answer
            times = {
                row.get("aggregate_name"): row["real_time"]
                for row in json.loads(answer)["benchmarks"]
            }
            return times["median"] * 1e-9, [np.load(f"{folder}/y.npy")]

    return _choose_best(modules, time_calls, check)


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
