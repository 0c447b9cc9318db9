"""Runs JAX's own tests on `cpu` and on TensorOpt, and reports how many of those that pass on `cpu`
with one device pass on ours. A skip counts as a failure. Exits with 1 below 99%.

Results are saved, so each test runs on `cpu` once.
"""

import argparse
import hashlib
import importlib.metadata
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FILES = """api debugging_primitives fft lax lax_autodiff lax_control_flow lax_numpy
lax_numpy_indexing lax_numpy_operators lax_numpy_reducers linalg nn python_callback random
random_lax""".split()
GOAL = 0.99
# Tests in one process. It takes seconds to start, and keeps all that it compiles.
BATCH = 400
STARTUP_SECONDS = 300
HERE = Path(__file__).resolve().parent

interrupted = threading.Event()


class Results:
    """One platform's latest result for each `file::Class.test`. A pass has no cause."""

    def __init__(self, path):
        self.path, self.lock = path, threading.Lock()
        lines = path.read_text().splitlines() if path.exists() else []
        self.latest = {result["test"]: result for result in map(json.loads, lines)}

    def add(self, test, **result):
        with self.lock, self.path.open("a") as file:
            self.latest[test] = {"test": test, **result}
            print(json.dumps(self.latest[test]), file=file)

    def passes(self, test):
        return test in self.latest and not self.latest[test]["cause"]


def run_worker(options, file, platform, names=()):
    """The lines of its log, why it ended, and the end of what it printed."""
    environment = os.environ | {"JAX_PLATFORMS": platform, "PYTHONHASHSEED": "0"}
    environment["JAX_ENABLE_X64"] = str(int(options.x64))
    with tempfile.TemporaryDirectory() as directory:
        log, output = Path(directory, "log"), Path(directory, "output")
        log.touch()
        command = [sys.executable, HERE / "worker.py", options.checkout / f"tests/{file}_test.py"]
        command += [log, str(options.timeout)] if names else [log]
        with output.open("w") as sink:
            try:
                status = subprocess.run(
                    command,
                    input="\n".join(names).encode(),
                    stdout=sink,
                    stderr=sink,
                    env=environment,
                    cwd=directory,
                    timeout=STARTUP_SECONDS + options.timeout * len(names),
                ).returncode
            except subprocess.TimeoutExpired:
                status = None
        printed = output.read_text(errors="replace")
        # A crash may cut the last line short.
        lines = log.read_text().split("\n")[:-1]
    if status is None or re.search(r"^Timeout \(", printed, re.M):
        ending = "Timed out"
    elif status < 0:
        ending = f"Crashed: {signal.strsignal(-status)}"
    else:
        ending = f"Exited with status {status}"
    return lines, ending if status != 0 else None, printed[-8000:]


def list_tests(options, file):
    saved = options.results / f"{file}.txt"
    if not saved.exists():
        names, ending, printed = run_worker(options, file, "cpu")
        if ending:
            sys.exit(f"{printed}\nCannot load {file}_test.py. {ending}")
        saved.write_text("\n".join(names))
    return [f"{file}::{name}" for name in saved.read_text().splitlines()]


def run_batch(options, platform, results, file, names):
    """After a crash or a hang, another process goes on from the next test."""
    while names and not interrupted.is_set():
        lines, ending, printed = run_worker(options, file, platform, names)
        records = {record.pop("name"): record for record in map(json.loads, lines)}
        for name, record in records.items():
            if record or not interrupted.is_set():
                death = {"cause": ending or "Exited with status 0", "detail": printed}
                results.add(f"{file}::{name}", **(record or death))
        if not records and not interrupted.is_set():
            last = "".join(printed.strip().splitlines()[-1:])
            for name in names:
                results.add(f"{file}::{name}", cause=f"Not loaded: {last}", detail=printed)
            return
        names = [name for name in names if name not in records]


def run_tests(options, platform, results, tests):
    by_file = defaultdict(list)
    for test in tests:
        file, name = test.split("::")
        by_file[file].append(name)
    with ThreadPoolExecutor(options.jobs) as pool:
        batches = [
            pool.submit(run_batch, options, platform, results, file, names[start : start + BATCH])
            for file, names in by_file.items()
            for start in range(0, len(names), BATCH)
        ]
        try:
            for count, batch in enumerate(batches, 1):
                batch.result()
                print(f"{platform}: batch {count} of {len(batches)}", file=sys.stderr)
        finally:
            if not all(batch.done() for batch in batches):
                interrupted.set()


def choose_tests(options):
    with ThreadPoolExecutor(options.jobs) as pool:
        lists = pool.map(lambda file: list_tests(options, file), options.files)
        tests = [test for names in lists for test in names if re.search(options.match, test)]
    if not options.sample:
        return tests
    # A larger sample holds every smaller one, whose results are saved.
    shuffled = sorted(tests, key=lambda test: hashlib.sha256(test.encode()).digest())
    sample = set(shuffled[: options.sample])
    return [test for test in tests if test in sample]


def generalise(cause):
    """Without the places, sizes and values in which failures of one kind differ."""
    cause = re.sub(r"\S+:\d+:\d+:? ?|0x[0-9a-f]+", "", cause)
    return re.sub(r"(?<![\w.])\d[\d.x]*(e[-+]?\d+)?", "N", cause)[:160]


def report(options, tests, wanted, ours):
    """Gives the fraction of `wanted` that passes."""
    failed = [test for test in wanted if not ours.passes(test)]
    causes = defaultdict(list)
    for test in failed:
        causes[generalise(ours.latest.get(test, {"cause": "Not run"})["cause"])].append(test)
    for cause, group in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"{len(group):6}  {cause}")
        for test in group[: options.examples]:
            print(f"          {test}")

    counts = [Counter(test.split("::")[0] for test in group) for group in (tests, wanted, failed)]
    rows = {file: [count[file] for count in counts] for file in counts[0]}
    rows["total"] = [count.total() for count in counts]
    print(f"\n| File | Tests | Pass on cpu | Of those, on {options.platform} | Share |")
    print("| --- | --- | --- | --- | --- |")
    for file, (total, on_cpu, failures) in rows.items():
        share = f"{1 - failures / on_cpu:.2%}" if on_cpu else ""
        print(f"| {file} | {total} | {on_cpu} | {on_cpu - failures} | {share} |")
    print(f"\nEach error is in {ours.path}")
    return 1 - len(failed) / len(wanted)


def parse_options():
    parser = argparse.ArgumentParser(prog="./dev jax-tests", description=__doc__)
    add = parser.add_argument
    add("checkout", type=Path, help="of jax-ml/jax, at the installed version")
    add("--files", nargs="+", default=FILES, metavar="NAME", help="run tests/NAME_test.py")
    add("--match", default="", metavar="REGEX", help="only such `file::Class.test`")
    add("--sample", type=int, metavar="N", help="only N of them, the same ones each time")
    add("--failed", action="store_true", help="keep the saved passes of our platform too")
    add("--ours-first", action="store_true", help="run on cpu only those that ours does not pass")
    add("--report", action="store_true", help="run nothing, and report the saved results")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="processes at once")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="for one test")
    add("--platform", default="tensor_opt", help="JAX_PLATFORMS for our side")
    add("--x64", action="store_true", help="enable 64-bit types")
    add("--examples", type=int, default=3, metavar="N", help="tests to name for each cause")
    add("--results", type=Path, metavar="DIRECTORY", help="default: under build/jax-tests")
    options = parser.parse_args()

    options.checkout = options.checkout.resolve()
    installed = importlib.metadata.version("jax")
    version = options.checkout / "jax/version.py"
    if not version.exists() or f'\n_version = "{installed}"' not in version.read_text():
        parser.error(f"{options.checkout} is not a checkout of jax-ml/jax at jax-v{installed}")
    options.results = options.results or HERE.parents[1] / "build/jax-tests"
    options.results /= installed + "-x64" * options.x64
    options.results.mkdir(parents=True, exist_ok=True)
    return options


def main():
    options = parse_options()
    tests = choose_tests(options)
    cpu = Results(options.results / "reference.jsonl")
    ours = Results(options.results / f"{options.platform}.jsonl")

    def run_ours(chosen):
        due = [test for test in chosen if not (options.failed and ours.passes(test))]
        run_tests(options, options.platform, ours, due)

    def is_taken_on_trust(test):
        return options.ours_first and test not in cpu.latest and ours.passes(test)

    if not options.report:
        if options.ours_first:
            run_ours(tests)
        due = [test for test in tests if test not in cpu.latest and not is_taken_on_trust(test)]
        run_tests(options, "cpu", cpu, due)
    wanted = [test for test in tests if cpu.passes(test) or is_taken_on_trust(test)]
    if not wanted:
        sys.exit(f"None of the {len(tests)} chosen tests has passed on cpu; see {cpu.path}")
    if not options.report and not options.ours_first:
        run_ours(wanted)
    return int(report(options, tests, wanted, ours) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
