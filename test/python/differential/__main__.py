"""Tries a range of seeds, and saves each fault as a small program with its arguments."""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from .builder import STEPS
from .compare import find_fault
from .generate import generate
from .shrink import shrink
from .spellings import respelt
from .worker import Worker


def report(worker, program, fault, folder):
    runners = [fault.runner] * (fault.runner != "O0")

    def fails(variant):
        nonlocal fault
        found = find_fault(worker, variant, runners)
        if same := found and found.kind == fault.kind:
            fault = found
        return same

    if fault.kind[1] != "hang":
        program = shrink(program, fails)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{program.seed}.mlir"
    comment = "".join(f"// {line}\n" for line in f"{fault.runner}: {fault.message}".splitlines())
    path.write_text(comment + program.text())
    path.with_suffix(".respelt.mlir").write_text(respelt(program).text())
    np.savez(path.with_suffix(".npz"), *program.arguments())
    print(f"{path}: {fault.runner}: {fault.message.splitlines()[0][:200]}", flush=True)


def main():
    parser = argparse.ArgumentParser(prog="differential", description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, nargs="?", default=1, help="how many seeds")
    parser.add_argument("--xla", type=int, default=10, metavar="N", help="every Nth even seed")
    parser.add_argument("--gpu-sim", type=int, default=5, metavar="N", help="every Nth seed")
    steps = {function.__name__: (function, weight) for function, weight in STEPS}
    parser.add_argument("--steps", nargs="+", default=[], choices=steps, help="use only these")
    parser.add_argument("--open-sizes", action="store_true", help="respell all with `?` sizes")
    parser.add_argument("--output", type=Path, default=Path("build/faults"), metavar="FOLDER")
    parser.add_argument("--print", action="store_true", help="print the programs; run nothing")
    flags = parser.parse_args()

    worker, compared, faults = Worker(), Counter(), 0
    seeds_by_code = defaultdict(list)
    for tried, seed in enumerate(range(flags.first, flags.first + flags.count), 1):
        program = generate(seed, [steps[name] for name in flags.steps])
        program = replace(program, is_open=flags.open_sizes)
        if flags.print:
            print(program.text())
            continue
        runners = ["cpu"]
        runners += ["gpu-sim"] * (flags.gpu_sim and seed % flags.gpu_sim == 0)
        runners += ["xla"] * (flags.xla and program.portable and seed // 2 % flags.xla == 0)
        compared.update(runners)
        if fault := find_fault(worker, program, runners):
            faults += 1
            report(worker, program, fault, flags.output)
        else:
            for runner in filter(worker.codes.get, runners):
                seeds_by_code[runner, worker.codes[runner]].append(seed)
        if tried % 100 == 0 or tried == flags.count:
            counts = ", ".join(f"{count} on {runner}" for runner, count in compared.items())
            print(f"{tried} programs ({counts}), {faults} faults", flush=True)
    worker.stop()
    for (runner, code), seeds in sorted(seeds_by_code.items(), key=lambda item: -len(item[1])):
        print(f"open sizes on {runner}: {len(seeds)} such as {seeds[0]}: {code}")
    return int(faults > 0)


if __name__ == "__main__":
    raise SystemExit(main())
