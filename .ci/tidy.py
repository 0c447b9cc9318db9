"""Run clang-tidy on every C++ file of the build, or on those that changed since a commit."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"


def git(*arguments: str) -> set[Path]:
    names = subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)
    return {ROOT / name for name in names.splitlines()}


def find_sources(base: str | None) -> list[Path]:
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    untracked = git("ls-files", "--others", "--exclude-standard")
    sources = {Path(command["file"]) for command in commands} & (git("ls-files") | untracked)
    if base is None:
        return sorted(sources)
    changed = git("diff", "--name-only", base) | untracked
    if any(path.name == ".clang-tidy" for path in changed):
        return sorted(sources)
    includes = [f'{path.parent.name}/{path.name}"' for path in changed if path.suffix == ".h"]
    return sorted(
        source
        for source in sources
        if source in changed or any(include in source.read_text() for include in includes)
    )


def is_clean(source: Path) -> bool:
    command = ["clang-tidy-22", "--quiet", "-p", str(BUILD), str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", nargs="?", help="a commit")
    sources = find_sources(parser.parse_args().base)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(is_clean, sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
