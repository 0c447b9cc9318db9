"""What ./dev bench measures. Each section gives one table of docs/performance.md.

One that sums up many programs first prints a row for each.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import os
import re
import statistics
import subprocess
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import jax
import numpy as np
import scipy.fft

import iree_peer
import peak
import tensor_opt
from linalg_programs import TWINS
from long_programs import LONG_PROGRAMS
from measuring import Case, Race, check, read_time, seconds_per_call, tensor_run
from narrow import decoding, narrow_products
from open_sizes import open_sizes
from page import Table, digits, draw_chart, duration, speed_up
from plugin import plugin, plugin_calls
from programs import GROWTH, PRODUCTS, TRANSFORMS
from whole_models import generation, models, threads
from workload import Data, Workload, load_workloads

COMPILE_SECONDS = 90
Result = TypeVar("Result")


@dataclasses.dataclass
class Run:
    workloads: list[Workload]
    match: str
    seed: int
    with_iree: bool
    failures: list[str] = dataclasses.field(default_factory=list)
    chart: str = ""

    def each(
        self,
        table: Table,
        measure: Callable[[Workload], Result],
        only: Callable[[Workload], bool] = bool,
    ) -> Iterator[tuple[Workload, Result]]:
        """One broken program must not hide the others' figures."""
        for workload in filter(only, self.workloads):
            try:
                result = measure(workload)
            except Exception as error:
                self.failures.append(workload.name)
                table.add(workload.name, "FAILED: " + str(error).partition("\n")[0][:160])
            else:
                yield workload, result


def _race_all(run: Run, seed: int, with_iree: bool) -> tuple[Table, str]:
    def measure(workload: Workload) -> tuple[Race, float | str]:
        case = Case(workload, seed)
        race = Race(case)
        if not with_iree:
            return race, ""
        return race, iree_peer.measure(
            case.text, case.arguments, lambda results: check(results, *race.references)
        )

    rows = Table(
        *("Program", "TensorOpt", "XLA", "Over XLA"),
        *("IREE", "Over IREE") * with_iree,
        *("Compile", "XLA's compile"),
    )
    ratios: dict[tuple[str, str], dict[str, float]] = collections.defaultdict(dict)
    compile_times = collections.defaultdict(list)
    for workload, (race, iree) in run.each(rows, measure):
        ratios["run", workload.group][workload.name] = race.xla_run / race.our_run
        ratios["compile", workload.group][workload.name] = race.xla_compile / race.our_compile
        compile_times[workload.group].append(race.our_compile)
        if isinstance(iree, float):
            ratios["iree", workload.group][workload.name] = iree / race.our_run
            beside_iree = [duration(iree), speed_up(iree / race.our_run)]
        else:
            beside_iree = [iree, ""] * with_iree
        rows.add(
            f"{workload.group}/{workload.name}",
            *(duration(race.our_run), duration(race.xla_run)),
            speed_up(race.xla_run / race.our_run),
            *beside_iree,
            *(duration(race.our_compile), duration(race.xla_compile)),
        )

    def mean(values: dict[str, float]) -> str:
        return speed_up(statistics.geometric_mean(values.values())) if values else "none"

    groups = {group: values for (kind, group), values in ratios.items() if kind == "run"}
    summary = Table(
        *("Group", "Over XLA", "Worst"),
        *["Over IREE"] * with_iree,
        *("Compile", "Compile over XLA's"),
    )
    for group, values in groups.items():
        ran, worst = ratios["iree", group], min(values, key=values.__getitem__)
        summary.add(
            *(group, mean(values), f"{worst}, {speed_up(values[worst])}"),
            *[f"{mean(ran)} ({len(ran)} of {len(values)})"] * with_iree,
            duration(statistics.geometric_mean(compile_times[group])),
            mean(ratios["compile", group]),
        )
    return summary, draw_chart(groups) if groups else ""


def programs(run: Run) -> Table:
    table, run.chart = _race_all(run, run.seed, run.with_iree)
    return table


def odd_sizes(run: Run) -> Table:
    return _race_all(run, run.seed + 1, with_iree=False)[0]


def more_programs(run: Run) -> Table:
    workloads = load_workloads(Path(__file__).with_name("more_programs"), run.match)
    return odd_sizes(dataclasses.replace(run, workloads=workloads))


def products(run: Run) -> Table:
    run_at_peak = peak.make_multiplier("float32")
    table = Table("Product", "GFLOP/s", "numpy's", "Over numpy", "FMA peak", "Of peak")
    for dtype, m, k, n in PRODUCTS:
        name = f"{dtype.__name__} {m}x{k} by {k}x{n}"
        if not re.search(run.match, name):
            continue
        data = Data(dtype, run.seed)
        a, b = data.normal(m, k), data.normal(k, n)
        with jax.enable_x64(True):
            function = tensor_opt.compile(jax.jit(jax.numpy.matmul).lower(a, b).as_text())
        check([function(a, b)], [a @ b], [a.astype(float) @ b])
        contenders = (functools.partial(multiply, a, b) for multiply in (function, np.matmul))
        ours, theirs, at_peak = seconds_per_call(*contenders, run_at_peak, pause=0.1)
        operations, limit = 2 * m * k * n, run_at_peak() / at_peak * 4 / a.itemsize
        table.add(
            *(name, digits(operations / ours / 1e9), digits(operations / theirs / 1e9)),
            *(speed_up(theirs / ours), digits(limit / 1e9), f"{operations / ours / limit:.0%}"),
        )
    return table


def linalg(run: Run) -> Table:
    table = Table("Program", "From linalg", "From StableHLO", "Ratio of times")
    for name, twins in TWINS.items():
        if not re.search(run.match, name):
            continue
        arguments = twins.make_arguments()
        calls = [functools.partial(tensor_opt.compile(text), *arguments) for text in twins.write()]
        np.testing.assert_allclose(calls[0](), calls[1](), rtol=1e-4, atol=1e-4)
        first, second = seconds_per_call(*calls)
        table.add(name, duration(first), duration(second), f"{first / second:.2f}")
    return table


def fft(run: Run) -> Table:
    def measure(shape: tuple[int, int], axes: int, dtype: type) -> str:
        x = Data(dtype, run.seed).normal(*shape)
        name = "r" * np.isrealobj(x) + "fft" + "2" * (axes == 2)
        with jax.enable_x64(True):
            text = jax.jit(getattr(jax.numpy.fft, name)).lower(x).as_text()
        contenders = tensor_opt.compile(text, threads=1), getattr(scipy.fft, name)
        np.testing.assert_allclose(*(f(x) for f in contenders), atol=1e-4 * x.size**0.5)
        calls = (functools.partial(f, x) for f in contenders)
        ours, theirs = seconds_per_call(*calls, pause=0, choose=min)
        return f"{duration(ours)}, {speed_up(theirs / ours)}"

    dtypes = np.float32, np.complex64, np.float64, np.complex128
    table = Table("Signals", *(dtype.__name__ for dtype in dtypes))
    for shape, axes, kind in TRANSFORMS:
        if re.search(run.match, name := f"{shape[0]}x{shape[1]}, {kind}"):
            table.add(name, *(measure(shape, axes, dtype) for dtype in dtypes))
    return table


def calls(run: Run) -> Table:
    def measure(workload: Workload) -> list[float]:
        case = Case(workload, run.seed)
        race = Race(case)
        native = read_time("run time", tensor_run(case.text, "--benchmark"))
        return [native, race.our_run, race.xla_run]

    table = Table("Program", "From C++", "From Python", "XLA from Python")
    for workload, times in run.each(table, measure, lambda w: w.group == "latency"):
        table.add(workload.name, *map(duration, times))
    return table


def jit(run: Run) -> Table:
    def measure(workload: Workload) -> list[float]:
        case = Case(workload, run.seed)
        on_device = jax.device_put(case.arguments)
        ours, theirs = tensor_opt.jit(case.function), jax.jit(case.function)
        return seconds_per_call(
            lambda: ours(*case.arguments),
            lambda: jax.block_until_ready(theirs(*case.arguments)),
            lambda: jax.block_until_ready(ours(*on_device)),
            lambda: jax.block_until_ready(theirs(*on_device)),
        )

    table = Table("Program", "numpy arrays", "With `jax.jit`", "JAX arrays", "With `jax.jit`")
    for workload, times in run.each(table, measure, lambda w: w.group == "latency"):
        table.add(workload.name, *map(duration, times))
    return table


def memory(run: Run) -> Table:
    def measure(workload: Workload) -> list[int]:
        case = Case(workload, run.seed)
        plan = tensor_run(case.text, "--explain").partition("\nMemory\n")[2].replace(",", "")
        [sizes] = re.findall(r"arena: (\d+).*scratch: (\d+) bytes and (\d+)", plan, re.DOTALL)
        return [case.lowered.compile().memory_analysis().temp_size_in_bytes, *map(int, sizes)]

    columns = "XLA's temporaries", "Arena", "Shared scratch", "Scratch a thread"
    rows = Table("Program", *columns)
    groups: dict[str, dict[str, list[int]]] = collections.defaultdict(dict)
    for workload, sizes in run.each(rows, measure):
        groups[workload.group][workload.name] = sizes
        rows.add(workload.name, *(f"{size:,}" for size in sizes))
    summary = Table("Group", *columns, "Arena above XLA's")
    for group, plans in groups.items():
        losses = [f"**{name}**" for name, (xla, arena, *_) in plans.items() if arena > xla]
        totals = (f"{sum(column):,}" for column in zip(*plans.values(), strict=True))
        summary.add(group, *totals, ", ".join(losses) or "none")
    return summary


def _make_copy(size: int) -> Callable[[], object]:
    """A function that has numpy copy `size` bytes, on all CPUs."""
    threads = len(os.sched_getaffinity(0))
    sources, targets = np.ones((2, threads, size // threads), np.uint8)
    pool = ThreadPoolExecutor(threads)
    return lambda: list(pool.map(np.copyto, targets, sources))


def scale(run: Run) -> Table:
    def measure(workload: Workload) -> list[float]:
        factor = 10 ** (1 / GROWTH[workload.name])
        cases = Case(workload, run.seed), Case(workload, run.seed, factor)
        results = jax.tree.leaves(cases[1].lowered.out_info)
        moved = sum(a.size * a.dtype.itemsize for a in (*cases[1].arguments, *results))
        calls = (functools.partial(tensor_opt.compile(c.text), *c.arguments) for c in cases)
        return [*seconds_per_call(*calls, _make_copy(moved // 2)), moved]

    columns = "Time", "At ten times the work", "Data", "A copy of it"
    rows = Table("Program", *columns)
    groups = collections.defaultdict(list)
    for workload, (small, large, copy, moved) in run.each(
        rows, measure, lambda w: w.name in GROWTH
    ):
        change = large / small / 10
        row = [f"{workload.name}, {change:.2f}x", duration(small), duration(large)]
        row += [f"{digits(moved / 2**20)} MiB", duration(copy)]
        rows.add(*row)
        groups[workload.group].append((change, row))
    summary = Table("Group", "Change for each element", "Worst", *columns)
    for group, results in groups.items():
        mean = statistics.geometric_mean(change for change, _ in results)
        summary.add(group, f"{mean:.2f}x", *max(results)[1])
    return summary


def compile_time(run: Run) -> Table:
    def measure(text: str) -> str:
        try:
            output = tensor_run(text, "--benchmark", COMPILE_SECONDS)
        except subprocess.TimeoutExpired:
            return f"over {COMPILE_SECONDS} s"
        return duration(read_time("compile time", output))

    lengths = 1_000, 10_000, 100_000
    table = Table("Program", *(f"{ops:,} ops" for ops in lengths))
    for program in LONG_PROGRAMS:
        if re.search(run.match, program.__name__):
            table.add(program.__name__, *(measure(program(ops)) for ops in lengths))
    return table


SECTIONS = {
    section.__name__.replace("_", "-"): section
    for section in (
        programs,
        odd_sizes,
        more_programs,
        products,
        narrow_products,
        decoding,
        models,
        generation,
        threads,
        linalg,
        open_sizes,
        fft,
        calls,
        jit,
        plugin,
        plugin_calls,
        memory,
        scale,
        compile_time,
    )
}
