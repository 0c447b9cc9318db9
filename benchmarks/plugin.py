"""The sections in which both sides go through JAX alike: the platform tensor_opt, and cpu."""

from __future__ import annotations

import collections
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import jax
import numpy as np

from drop_in.run import run_on
from measuring import Case, Race, check, leaves, seconds_per_call
from page import Table, duration, speed_up
from workload import Workload

if TYPE_CHECKING:
    from sections import Run

PLATFORMS = "tensor_opt", "cpu"


def plugin(run: Run) -> Table:
    def bind(case: Case, platform: str) -> Callable[[], object]:
        placed = jax.device_put(case.arguments, jax.devices(platform)[0])
        compiled = jax.jit(case.function, keep_unused=True).lower(*placed).compile()
        return lambda: jax.block_until_ready(compiled(*placed))

    def measure(workload: Workload) -> tuple[float, float]:
        case = Case(workload, run.seed + 1)
        race = Race(case)
        calls = [bind(case, platform) for platform in PLATFORMS]
        check(leaves(calls[0]()), *race.references)
        ours, theirs = seconds_per_call(*calls)
        return theirs / ours, race.xla_run / race.our_run

    columns = "Over XLA", "Through `compile`", "Kept"
    rows, summary = Table("Program", *columns), collections.defaultdict(list)
    for workload, (through_jax, direct) in run.each(rows, measure):
        summary[workload.group].append((through_jax, direct))
        rows.add(
            workload.name, *map(speed_up, (through_jax, direct)), f"{through_jax / direct:.0%}"
        )
    table = Table("Group", *columns)
    for group, ratios in summary.items():
        through_jax, direct = map(statistics.geometric_mean, zip(*ratios, strict=True))
        table.add(group, speed_up(through_jax), speed_up(direct), f"{through_jax / direct:.0%}")
    return table


def plugin_calls(run: Run) -> Table:
    def tiny_call(platform: str) -> Callable[[], object]:
        x = jax.device_put(np.ones(8, np.float32), jax.devices(platform)[0])
        function = jax.jit(lambda x: 2 * x + 1)
        return lambda: function(x).block_until_ready()

    def donated_append(platform: str) -> Callable[[], object]:
        state = np.zeros((65536, 256), np.float32), np.int32(0)
        buffer, index = jax.device_put(state, jax.devices(platform)[0], may_alias=False)
        function = jax.jit(lambda buffer, i: buffer.at[i].set(1), donate_argnums=0)

        def append() -> None:
            nonlocal buffer
            buffer = function(buffer, index).block_until_ready()

        return append

    scripts = Path(__file__).with_name("drop_in") / "scripts.py"
    times = {
        "A tiny jitted call": seconds_per_call(*map(tiny_call, PLATFORMS)),
        "Appending to a donated 64 MiB buffer": seconds_per_call(*map(donated_append, PLATFORMS)),
        "The first run of an eager script": [
            run_on(platform, scripts, "jax_eager_notebook")[1] for platform in PLATFORMS
        ],
    }
    table = Table("Work", "TensorOpt", "XLA", "Over XLA")
    for name, (ours, theirs) in times.items():
        table.add(name, duration(ours), duration(theirs), speed_up(theirs / ours))
    return table
