"""Time TensorOpt beside XLA on a GPU, with the data on the device, and check its results.

Ratios above 1 favour TensorOpt. Neither side may use TF32. With gpu-sim, only the checks mean
anything.
"""

import argparse
import faulthandler
import re
import statistics
import sys

import jax
import numpy as np

import programs
import tensor_opt
from measuring import check, leaves, seconds_per_call
from workload import Data, Workload


def measure(workload: Workload, target: str) -> tuple[float, float]:
    """The seconds of XLA and of TensorOpt."""
    function, *arguments = workload.build(Data(workload.dtype, 0))
    arguments = [np.asarray(argument) for argument in arguments]
    wide = [a.astype(float) if a.dtype.kind == "f" else a for a in arguments]
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        exact = leaves(jax.jit(function)(*wide))
    with jax.enable_x64(workload.dtype is np.float64), jax.default_matmul_precision("highest"):
        traced = jax.jit(function, keep_unused=True).trace(*arguments)
        xla, theirs = traced.lower().compile(), jax.device_put(arguments)
        text = traced.lower(lowering_platforms=("cpu",)).as_text()
        program = tensor_opt.compile(text, target=target)
        ours = [tensor_opt.to_device(argument, target=target) for argument in arguments]
        check(leaves(program(*ours)), leaves(xla(*theirs)), exact)
        xla_run, our_run = seconds_per_call(
            lambda: jax.block_until_ready(xla(*theirs)),
            lambda: jax.block_until_ready(program(*ours)),
        )
    return xla_run, our_run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=["cuda", "gpu-sim"], default="cuda")
    parser.add_argument("--match", default="", help="only where this regex is in the name")
    options = parser.parse_args()
    if options.target == "cuda" and jax.default_backend() != "gpu":
        parser.error("JAX finds no GPU, so there is no peer")
    print(f"XLA runs on {jax.devices()[0].device_kind}, and TensorOpt on {options.target}")
    ratios, failed = [], 0
    for workload in vars(programs).values():
        if not isinstance(workload, Workload) or not re.search(options.match, workload.name):
            continue
        print(workload.name.ljust(28), end="", flush=True)
        faulthandler.dump_traceback_later(60, exit=True)  # Nothing else ends a kernel that hangs.
        try:
            xla, ours = measure(workload, options.target)
        except Exception as error:  # One broken program must not hide the others' figures.
            failed += 1
            print(f"FAIL {type(error).__name__}: {str(error)[:300]}", flush=True)
            continue
        ratios.append(xla / ours)
        print(f"xla {xla * 1e6:10.1f} us, ours {ours * 1e6:10.1f} us, {xla / ours:6.2f}x")
    if ratios:
        print(f"geomean {statistics.geometric_mean(ratios):.2f}x")
    print(f"{len(ratios)} passed, {failed} failed")
    return 1 if failed or not ratios else 0


if __name__ == "__main__":
    sys.exit(main())
