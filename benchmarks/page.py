"""Tables and the chart, and their places in docs/performance.md."""

from __future__ import annotations

import datetime
import importlib.metadata
import math
import os
import platform
import re
from pathlib import Path

import tensor_opt

PAGE = Path(__file__).resolve().parents[1] / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")


def digits(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def duration(seconds: float) -> str:
    for unit in "s", "ms", "us":
        if seconds >= 1:
            return f"{digits(seconds)} {unit}"
        seconds *= 1000
    return f"{digits(seconds)} ns"


def speed_up(ratio: float) -> str:
    """A loss is bold."""
    return f"**{digits(ratio)}x**" if round(ratio, 2) < 1 else f"{digits(ratio)}x"


class Table:
    """Markdown, which is also printed as it grows."""

    def __init__(self, *headings: str) -> None:
        self.text = ""
        print()
        self.add(*headings)
        self.add("---", *["---:"] * (len(headings) - 1))

    def add(self, *cells: str) -> None:
        row = f"| {' | '.join(cells)} |"
        print(row, flush=True)
        self.text += row + "\n"


def _describe_run(section: str) -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    flags = Path("/proc/cpuinfo").read_text().split()
    vectors = [name for name in ("avx512f", "avx2", "asimd") if name in flags]
    peers = ["jax", "numpy", *["iree-base-compiler"] * (section in ("programs", "open-sizes"))]
    peers += {"fft": ["scipy"], "models": ["torch", "onnxruntime"]}.get(section, [])
    return (
        f"`./dev bench {section}`, {datetime.date.today()}: "
        f"{', '.join([*(models or [platform.machine()])[:1], *vectors[:1]])}, "
        f"{len(os.sched_getaffinity(0))} CPUs; TensorOpt {tensor_opt.__version__}, "
        f"{', '.join(f'{name} {importlib.metadata.version(name)}' for name in peers)}."
    )


def write_section(section: str, table: Table) -> None:
    begin, end = f"<!-- {section} -->\n", f"<!-- /{section} -->\n"
    before, rest = PAGE.read_text().split(begin)
    body = f"{table.text}\n{_describe_run(section)}"
    PAGE.write_text(f"{before}{begin}{body}\n{end}{rest.split(end)[1]}")


def draw_chart(groups: dict[str, dict[str, float]]) -> str:
    """A bar for each program's speed-up over XLA, on a logarithmic scale, in two columns."""
    ratios = [ratio for group in groups.values() for ratio in group.values()]
    low, high = math.log(min(0.8, *ratios)), math.log(max(2, *ratios))
    line, label_width, bar_width, column_width = 16, 170, 210, 440
    shapes, left, y, height = [], 0, 36, 0

    def x_of(ratio: float) -> float:
        return round(left + label_width + bar_width * (math.log(ratio) - low) / (high - low), 1)

    for name, group in groups.items():
        if not left and y + line * len(group) / 2 > 36 + line * (len(ratios) + len(groups)) / 2:
            left, y = column_width, 36
        y += line + 4
        shapes.append(f'<text x="{left + 12}" y="{y}" font-weight="bold">{name}</text>')
        for program, ratio in sorted(group.items(), key=lambda item: -item[1]):
            y += line
            start, end = sorted([x_of(1), x_of(ratio)])
            shapes += [
                f'<text x="{left + 20}" y="{y}">{program}</text>',
                f'<rect x="{start}" y="{y - 10}" width="{max(end - start, 1):.1f}" height="12" '
                f'fill="{"#2b6cb0" if ratio >= 1 else "#c53030"}"/>',
                f'<text x="{end + 4:.1f}" y="{y}">{digits(ratio)}x</text>',
            ]
        height = max(height, y + line)
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * column_width} {height}" '
            'font-family="sans-serif" font-size="11" fill="#222">',
            '<rect width="100%" height="100%" fill="#fff"/>',
            '<text x="12" y="24" font-size="14" font-weight="bold">'
            "Speed-up over XLA on the CPU (logarithmic; bars start at 1x)</text>",
            *shapes,
            "</svg>\n",
        ]
    )
