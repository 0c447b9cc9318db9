#!/usr/bin/env python3
"""Measure TensorOpt beside XLA, IREE and numpy. Ratios above 1 favour TensorOpt.

Without flags, the sections that run are also written to docs/performance.md, which says how each
is measured.
"""

import argparse
import os
import sys
from pathlib import Path

# numpy's OpenBLAS reads it as it loads, and would not choose its best kernels.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("TOPT_VERIFY", None)
os.environ["JAX_PLATFORMS"] = "cpu,tensor_opt"

import page
from measuring import Case
from sections import SECTIONS, Run
from workload import load_workloads


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; the default is all")
    parser.add_argument("--match", default="", help="only where this regex is in group/name")
    parser.add_argument("--seed", type=int, default=0, help="other than 0: odd sizes")
    parser.add_argument("--no-iree", action="store_true", help="leave out the slowest peer")
    parser.add_argument("--programs", type=Path, metavar="PATH", help="in place of programs.py")
    parser.add_argument("--export", type=Path, metavar="DIR", help="only write tensor-run's files")
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section '{unknown[0]}', only: {', '.join(SECTIONS)}")
    sections = options.sections or list(SECTIONS)

    path = options.programs or Path(__file__).with_name("programs.py")
    workloads = load_workloads(path, options.match)
    if not workloads and set(sections) - {
        "more-programs",
        "products",
        "narrow-products",
        "decoding",
        "models",
        "generation",
        "threads",
        "linalg",
        "open-sizes",
        "fft",
        "plugin-calls",
        "compile-time",
    }:
        parser.error("no program matches")
    if options.export:
        for workload in workloads:
            Case(workload, options.seed).export(options.export / workload.name)
        return 0

    run = Run(workloads, options.match, options.seed, not options.no_iree)
    is_whole = not (options.match or options.seed or options.no_iree or options.programs)
    for name in sections:
        print(f"\n## {name}")
        table = SECTIONS[name](run)
        if is_whole:
            page.write_section(name, table)
    if is_whole and run.chart:
        page.CHART.write_text(run.chart)
    if run.failures:
        print(f"\nfailed: {', '.join(run.failures)}")
    return 1 if run.failures else 0


if __name__ == "__main__":
    sys.exit(main())
