"""Run clang-tidy on every C++ file of the build, or on those that changed since a commit."""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DATABASE = BUILD / "tidy" / "compile_commands.json"


def git(*arguments: str) -> set[Path]:
    names = subprocess.check_output(["git", *arguments], cwd=ROOT, text=True)
    return {ROOT / name for name in names.splitlines()}


def write_database() -> None:
    """Gives each file of a batch its own command, which also shows that it compiles alone."""
    commands = []
    for command in json.loads((BUILD / DATABASE.name).read_text()):
        batch = command["file"]
        files = [batch]
        if Path(batch).parent.name == "Unity":
            files = re.findall(r'#include "(.+)"', Path(batch).read_text())
        for file in files:
            line = command["command"].replace(f"-c {batch}", f"-c {file}")
            commands.append(command | {"file": file, "command": line})
    DATABASE.parent.mkdir(exist_ok=True)
    DATABASE.write_text(json.dumps(commands))


def find_sources(base: str | None) -> list[Path]:
    commands = json.loads(DATABASE.read_text())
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
    flags = "--quiet", "--experimental-custom-checks"
    command = ["clang-tidy-22", *flags, "-p", str(DATABASE.parent), str(source)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", nargs="?", help="a commit")
    base = parser.parse_args().base
    write_database()
    sources = find_sources(base)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(is_clean, sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main())
