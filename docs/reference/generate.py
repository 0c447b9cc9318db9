"""Writes the reference pages in this folder from the TableGen files, or checks that they match.

mlir-tblgen's own pages repeat traits and tables for each of a hundred ops, which buries the text.
"""

import argparse
import json
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Record = dict[str, Any]

FOLDER = Path(__file__).resolve().parent
ROOT = FOLDER.parents[1]
ODS = ROOT / "include/TensorOpt/Dialect"
NOTICE = "<!-- Generated from TableGen by `./dev reference`. Do not edit. -->"

FAMILY_TITLES = {
    "ElementwiseOps.td": "Elementwise ops",
    "ShapeOps.td": "Making and rearranging tensors",
    "DynamicOps.td": "Sizes that are values",
    "IndexingOps.td": "Indexing",
    "ReductionOps.td": "Reductions, scans and sorts",
    "LinearAlgebraOps.td": "Linear algebra",
    "ControlFlowOps.td": "Control flow",
}


class Records:
    """The definitions in a TableGen file and in all that it includes."""

    def __init__(self, path: Path, llvm: Path) -> None:
        folders = [ROOT / "include", ROOT / "lib", llvm / "include"]
        command = [llvm / "bin/llvm-tblgen", "--dump-json", path, *(f"-I{f}" for f in folders)]
        self.all = json.loads(subprocess.check_output([str(word) for word in command]))

    def of_class(self, name: str) -> list[Record]:
        """In the order of their files' lines."""
        records = [self.all[record] for record in self.all["!instanceof"][name]]
        return sorted(records, key=place_of)

    def follow(self, reference: Record) -> Record:
        record: Record = self.all[reference["def"]]
        return record

    def summarize(self, constraint: Record) -> str:
        """What a type or attribute constraint allows."""
        if "Variadic" in constraint["!superclasses"]:
            return "any number; each a " + self.summarize(self.follow(constraint["baseType"]))
        if cases := constraint.get("enumerants"):
            return ", ".join(f"`{self.follow(case)['str']}`" for case in cases)
        return str(constraint["summary"])


def place_of(record: Record) -> tuple[str, int]:
    file, _, line = record["!locs"][0].rpartition(":")
    return Path(file).name, int(line)


def prose(record: Record) -> str:
    return textwrap.dedent(record["description"]).strip()


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def describe_op(records: Records, op: Record) -> Iterator[str]:
    yield f"### `{records.follow(op['opDialect'])['name']}.{op['opName']}`"
    yield f"{op['summary']}. `{op['!name'].partition('_')[2]}` in C++."
    yield prose(op)
    rows = []
    for field in "arguments", "results":
        for reference, name in op[field]["args"]:
            constraint = records.follow(reference)
            role = "attribute" if "Attr" in constraint["!superclasses"] else "operand"
            role = "result" if field == "results" else role
            rows.append([f"`{name}`", role, records.summarize(constraint)])
    yield table(["Name", "Role", "Allows"], rows)


def ops_page(llvm: Path) -> Iterator[str]:
    records = Records(ODS / "Ops.td", llvm)
    families: dict[str, list[Record]] = {title: [] for title in FAMILY_TITLES.values()}
    for op in records.of_class("Topt_Op"):
        families[FAMILY_TITLES[place_of(op)[0]]].append(op)

    def link(op: Record) -> str:
        return f"[{op['opName']}](#topt{op['opName']})"

    yield "# The `topt` ops"
    yield prose(records.all["Topt_Dialect"])
    yield table(["Family", "Ops"], [[t, ", ".join(map(link, ops))] for t, ops in families.items()])
    for title, ops in families.items():
        yield f"## {title}"
        for op in ops:
            yield from describe_op(records, op)


def passes_page(llvm: Path) -> Iterator[str]:
    yield "# Passes"
    yield (
        "`tensor-opt` runs each pass by its name. Internal passes may change in any release; the\n"
        "named pipelines in [the tools' page](../tools.md) stay."
    )
    for path in sorted((ROOT / "lib").rglob("Passes.td")):
        records = Records(path, llvm)
        yield f"## {path.parent.relative_to(ROOT / 'lib')}"
        for record in records.of_class("PassBase"):
            yield f"### `--{record['argument']}`"
            yield f"{record['summary']}."
            yield prose(record)
            options = [records.follow(option) for option in record["options"]]
            rows = [[f"`{o['argument']}`", o["defaultValue"], o["description"]] for o in options]
            yield table(["Option", "Default", "Meaning"], rows)


def find_llvm() -> Path:
    config = shutil.which("llvm-config-22") or shutil.which("llvm-config")
    if not config:
        sys.exit("found no llvm-config; give the folder that LLVM 22 is installed in as --llvm")
    return Path(subprocess.check_output([config, "--prefix"], text=True).strip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if stale")
    parser.add_argument("--llvm", type=Path, help="where LLVM and MLIR are installed")
    arguments = parser.parse_args()
    llvm = arguments.llvm or find_llvm()
    for name, paragraphs in ("ops.md", ops_page(llvm)), ("passes.md", passes_page(llvm)):
        text = "\n\n".join(filter(None, [NOTICE, *paragraphs])) + "\n"
        path = FOLDER / name
        if not arguments.check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            sys.exit(f"{path.relative_to(ROOT)} is stale; run ./dev reference")


if __name__ == "__main__":
    main()
