#!/usr/bin/env python3
"""Race every public numerical function of JAX against XLA, and print the losers, worst first."""

import argparse
import itertools
import os
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

os.environ["JAX_PLATFORMS"] = "cpu"
sys.path.append(str(Path(__file__).parents[1] / "test" / "python"))

import jax
import numpy as np

import tensor_opt
from measuring import seconds_per_call
from resizing import Sizes, resize
from sweep import TABLES
from sweep.table import Call, is_inexact, neighbour

SIZES = {
    "small": Sizes(4, 11, 5),
    "middle": Sizes(64, 256, 32),
    "awkward": Sizes(37, 1009, 47),
    "large": Sizes(512, 2048, 256),
}
# Ten times the elements of "middle".
GROWN = Sizes(203, 809, 101)
MODES = "plain", "vmap", "grad", "loop"
BATCH = 16
# An outer product of two large arrays, say, would take too long.
MOST_FLOPS, MOST_BYTES = 2e10, 2e9

Function = Callable[[list[Any]], list[Any]]


class Unsuited(Exception):
    """A call has no such size or mode."""


class Program:
    """One call at one size, in one of the modes."""

    def __init__(self, call: Call, sizes: Sizes, mode: str) -> None:
        call = resize(call, sizes)
        self.arrays = call.arrays
        if mode in call.refused_modes or not (self.arrays or mode == "plain"):
            raise Unsuited
        try:
            function = self.transform(call.plain, mode)
            self.lowered = jax.jit(function, keep_unused=True).lower(self.arrays)
        except (TypeError, ValueError, IndexError, AssertionError) as error:
            raise Unsuited from error
        cost = self.lowered.cost_analysis() or {}
        flops, traffic = cost.get("flops", 0), cost.get("bytes accessed", 0)
        if flops > MOST_FLOPS or traffic > MOST_BYTES:
            raise Unsuited
        # XLA counts nothing for a copy, or for what LAPACK does.
        if "@lapack_" in self.lowered.as_text():
            flops += max(x.size * min(x.shape[-2:], default=1) for x in self.arrays or [np.ones(1)])
        self.work = max(flops, traffic, sum(x.nbytes for x in self.arrays), 1)

    def transform(self, plain: Function, mode: str) -> Function:
        """Also makes the arrays suit the function that it gives."""
        if mode == "plain":
            return plain
        if mode != "grad":
            self.arrays = [np.stack([x, neighbour(x)] * (BATCH // 2)) for x in self.arrays]
            return jax.vmap(plain) if mode == "vmap" else lambda x: jax.lax.map(plain, x)

        def smooth(arrays: list[Any]) -> list[Any]:
            return list(filter(is_inexact, plain(arrays)))

        def pull_back(arrays: list[Any]) -> list[Any]:
            [gradients] = jax.vjp(smooth, arrays[:count])[1](arrays[count:])
            return list(filter(is_inexact, gradients))

        count, results = len(self.arrays), jax.eval_shape(smooth, self.arrays)
        if not results or not any(map(is_inexact, self.arrays)):
            raise Unsuited
        # With constant cotangents, XLA would find many gradients while compiling.
        self.arrays += [np.full(result.shape, 0.75, result.dtype) for result in results]
        return pull_back

    def bind_ours(self) -> Callable[[], object]:
        compiled = tensor_opt.compile(self.lowered.as_text())
        return lambda: compiled(*self.arrays)

    def bind_xla(self) -> Callable[[], object]:
        compiled, arrays = self.lowered.compile(), jax.device_put(self.arrays)
        return lambda: jax.block_until_ready(compiled(arrays))


class Pair(NamedTuple):
    """Two ways to make a function. The figure is the ratio of their times, times `factor`."""

    first: Callable[[], Callable[[], object]]
    second: Callable[[], Callable[[], object]]
    factor: float = 1


def race(call: Call, size: str, mode: str) -> Pair:
    """Our speed over XLA's."""
    program = Program(call, SIZES[size], mode)
    return Pair(program.bind_xla, program.bind_ours)


def grow(call: Call, size: str, mode: str) -> Pair:
    """The growth of its work, as XLA counts that, over the growth of our time."""
    small, large = Program(call, SIZES[size], mode), Program(call, GROWN, mode)
    return Pair(small.bind_ours, large.bind_ours, large.work / small.work)


def measure(pairs: list[Pair], seconds: float) -> Iterator[float]:
    # Compiling takes longer than timing, so it uses all threads. Nothing else runs while timing.
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        bound = [(pool.submit(pair.first), pool.submit(pair.second)) for pair in pairs]
    for pair, (first, second) in zip(pairs, bound, strict=True):
        # A short round is easily disturbed, so a loss is timed again, for longer.
        for length in seconds, 10 * seconds:
            times = seconds_per_call(first.result(), second.result(), pause=length, seconds=length)
            ratio = pair.factor * times[0] / times[1]
            if ratio >= 1:
                break
        yield ratio


def list_calls() -> Iterator[tuple[str, Call]]:
    for table in TABLES:
        for name in filter(table.is_installed, table.calls):
            for index, call in enumerate(table.calls[name]):
                yield f"{table.module.__name__}.{name}" + (f"-{index}" if index else ""), call


def report(ratios: dict[str, float], bar: float) -> None:
    print(f"\nBelow {bar:g}x:")
    for label, ratio in sorted(ratios.items(), key=lambda item: item[1]):
        if ratio < bar:
            print(f"{ratio:6.2f}x  {label}")
    values = list(ratios.values())
    print(f"\n{len(values)} cases, geomean {statistics.geometric_mean(values):.2f}x")
    for least in 0.5, 0.7, 1, 2, 3:
        print(f"  {np.mean(np.array(values) >= least):6.1%} at {least:g}x or above")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only cases whose label has this regex")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only each Nth call")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES)
    parser.add_argument(
        "--quarter", type=int, choices=range(4), help="each call at each size in one mode only"
    )
    parser.add_argument("--seconds", type=float, default=0.003, help="of each of the five rounds")
    parser.add_argument(
        "--growth", action="store_true", help="print what grows twice as fast as its work"
    )
    options = parser.parse_args()
    # Or JAX 0.12 would leave large constants out of the text.
    jax.config.update("jax_embedded_constants_max_bytes", -1)
    prepare, sizes = (grow, ["middle"]) if options.growth else (race, options.sizes)

    ratios, unsuited = {}, 0
    for index, (name, call) in list(enumerate(list_calls()))[:: options.every]:
        pairs = {}
        for size, mode in itertools.product(sizes, options.modes):
            label = f"{name} {size} {mode}"
            quarter = (index + list(SIZES).index(size) + MODES.index(mode)) % 4
            if options.quarter in (None, quarter) and re.search(options.match, label):
                try:
                    pairs[label] = prepare(call, size, mode)
                except Unsuited:
                    unsuited += 1
        for label, ratio in zip(pairs, measure(list(pairs.values()), options.seconds), strict=True):
            print(f"{ratio:6.2f}x  {label}", file=sys.stderr, flush=True)
            ratios[label] = ratio
        if pairs:
            jax.clear_caches()
    if not ratios:
        parser.error("no call matches")
    report(ratios, 0.5 if options.growth else 1)
    print(f"{unsuited} more have no such size or mode")
    return 0


if __name__ == "__main__":
    sys.exit(main())
