"""What docs/compatibility.md promises, against the lists in Inputs/public.

A line that is lost breaks someone's program, and a new one is a promise for ever. To add the new
ones: .venv/bin/python test/python/test_public_surface.py
"""

import ast
import functools
import inspect
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import tensor_opt
from harness import ROOT, run_tool

LISTS = Path(__file__).parent / "Inputs" / "public"
CLANG = shutil.which("clang-22")
SCOPES = "NamespaceDecl", "CXXRecordDecl", "RecordDecl", "EnumDecl"
TEMPLATES = "ClassTemplateDecl", "FunctionTemplateDecl"
FUNCTIONS = "FunctionDecl", "CXXMethodDecl", "CXXConstructorDecl", "CXXDestructorDecl"


def spell(declaration):
    kind = declaration["kind"]
    if kind in FUNCTIONS:
        parts = declaration.get("inner", [])
        defaults = sum(part["kind"] == "ParmVarDecl" and "init" in part for part in parts)
        return declaration["type"]["qualType"] + f", {defaults} with defaults" * bool(defaults)
    return declaration["type"]["qualType"] if "type" in declaration else "type"


def walk(node, scope="", is_public=True):
    """The name and description of each declaration, and whether a user may name it."""
    kind, name = node["kind"], node.get("name", "")
    if node.get("isImplicit") or node.get("explicitlyDeleted"):
        return
    if kind in TEMPLATES or kind == "FriendDecl":
        patterns = [part for part in node.get("inner", []) if part["kind"] in SCOPES + FUNCTIONS]
        for pattern in patterns[:1]:
            yield from walk(pattern, scope, is_public)
    elif kind in SCOPES:
        inside = f"{scope}{name}::" if name else scope
        is_open, position, value = node.get("tagUsed") != "class", 0, 0
        for part in node.get("inner", []):
            if part["kind"] == "AccessSpecDecl":
                is_open = part["access"] != "private"
            elif part["kind"] == "EnumConstantDecl":
                written = re.search(r"'value': '(\d+)'", str(part))
                value = int(written[1]) if written else value
                yield inside + part["name"], f"= {value}", is_public
                value += 1
            elif part["kind"] == "FieldDecl":
                yield (
                    inside + part["name"],
                    f"field {position}, {spell(part)}",
                    is_public and is_open,
                )
                position += is_open
            else:
                yield from walk(part, inside, is_public and is_open)
    elif kind in (*FUNCTIONS, "VarDecl", "TypedefDecl", "TypeAliasDecl"):
        yield scope + name, spell(node), is_public


@functools.cache
def declarations(language, headers, namespace=""):
    if not CLANG:
        pytest.skip("the lists are in the spelling of clang-22")
    cache = (ROOT / "build" / "CMakeCache.txt").read_text()
    mlir = Path(re.search(r"^MLIR_DIR:\w+=(.*)", cache, re.M)[1]).parents[2] / "include"
    command = [CLANG, f"-x{language}", "-fsyntax-only", f"-I{ROOT / 'include'}", f"-I{mlir}", "-"]
    command += ["-Xclang", "-ast-dump=json"]
    command += ["-std=c++17", "-Xclang", f"-ast-dump-filter={namespace}"] if namespace else []
    source = "".join(f"#include <{header}.h>\n" for header in headers)
    dump = subprocess.run(command, input=source, capture_output=True, text=True, check=True).stdout
    roots = [json.loads(text) for text in re.split(r"(?<=^\})\n(?=\{)", dump, flags=re.M)]
    if not namespace:
        roots = roots[0]["inner"]
    return [found for root in roots for found in walk({**root, "name": ""} if namespace else root)]


def declared_in_c():
    found = declarations("c", ("TensorOpt-c/Client", "TensorOpt-c/Registration"))
    return [entry for entry in found if "topt" in entry[0].lower()]


def declared_in_client():
    return declarations("c++", ("TensorOpt/Client/Testing",), "tensor_opt::client")


def list_public(found):
    return {f"{name}: {description}" for name, description, is_public in found if is_public}


def list_mlir():
    """But for the generated classes, which follow from the ops that test_stored_programs pins."""
    headers = (
        "Pipelines",
        "Import/Registry",
        "Dialect/Reification",
        "Dialect/Tiling",
        "Dialect/Traits",
    )
    found = declarations("c++", tuple(f"TensorOpt/{name}" for name in headers), "mlir::topt")
    internal = r"detail::|.*::(verifyTrait|foldTrait|resolveTypeID)"
    return list_public(entry for entry in found if not re.match(internal, entry[0]))


def list_python():
    def signatures(nodes, scope):
        for node in nodes:
            if isinstance(node, ast.FunctionDef) and not re.match(r"_[a-z]", node.name):
                for argument in ast.walk(node.args):
                    argument.annotation = None
                yield f"{scope}{node.name}({ast.unparse(node.args)})"
            elif isinstance(node, ast.ClassDef) and node.name in tensor_opt.__all__:
                yield from signatures(node.body, f"{node.name}.")

    def parse(name):
        return ast.parse((ROOT / "python" / "tensor_opt" / name).read_text()).body

    lines = set(tensor_opt.__all__) | set(signatures(parse("ops.pyi"), "ops."))
    lines |= set(signatures([n for n in parse("_native.pyi") if isinstance(n, ast.ClassDef)], ""))
    for name in tensor_opt.__all__:
        value = getattr(tensor_opt, name)
        if inspect.isfunction(value):
            lines |= set(signatures(ast.parse(inspect.getsource(value)).body, ""))
        elif inspect.isclass(value):
            lines |= {f"{name} is a {base.__name__}" for base in value.__bases__}
            lines |= {f"{name}.{member}" for member in vars(value) if not member.startswith("_")}
    return lines - {line for line in lines if line.endswith(" is a object")}


def list_tools():
    lines = set()
    for tool, heading in (
        ("tensor-run", "tensor-run"),
        ("tensor-opt", "TensorOpt|Options of --emit"),
    ):
        text = run_tool(tool, "--help").stdout
        for section in re.findall(rf"^(?:{heading}).*:\n\n((?: .*\n)+)", text, re.M):
            for flag, values in re.findall(r"^  (--[\w-]+).*\n((?:    =.*\n)*)", section, re.M):
                cases = re.findall(r"^    (=\S+)", values, re.M)
                lines |= {f"{tool} {flag}{case}" for case in cases or [""]}
        for name, options in re.findall(
            r"(--topt-\S+) +- +(?!Internal:)\S.*\n((?: {8}.*\n)*)", text
        ):
            lines.add(f"{tool} {name}")
            lines |= {f"{tool} {name}={o}" for o in re.findall(r"^ +--([\w-]+)", options, re.M)}
    return lines


PARTS = {
    "c": lambda: list_public(declared_in_c()),
    "client": lambda: list_public(declared_in_client()),
    "mlir": list_mlir,
    "python": list_python,
    "tools": list_tools,
}


def read_list(part):
    return set((LISTS / f"{part}.txt").read_text().splitlines())


@pytest.mark.parametrize("part", PARTS)
def test_the_surface_is_as_listed(part):
    listed, found = read_list(part), PARTS[part]()
    assert not listed - found, "a release promised these"
    assert not found - listed, "hide these, or add them to the list"


def test_the_manual_has_every_flag():
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    flags = {re.search(r"-(-[\w-]+)", line)[1] for line in read_list("tools")}
    assert not {flag for flag in flags if flag not in manual}


def list_exports(library):
    command = ["nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols"]
    done = subprocess.run([*command, ROOT / "build/lib" / library], capture_output=True, check=True)
    return {re.match(r"[^(\[@]*", line)[0] for line in done.stdout.decode().splitlines()}


def test_libraries_export_only_what_headers_declare():
    declared = {name for name, *_ in declared_in_c()}
    declared |= {f"tensor_opt::client::{name}" for name, *_ in declared_in_client()}
    others = list_exports("libTensorOpt.so") - declared
    assert all(re.match(r"TENSOROPT_C|(vtable|typeinfo).*::Error$", name) for name in others), (
        others
    )
    assert all(name.startswith("topt_") for name in list_exports("libTensorOptRunner.so"))


if __name__ == "__main__":
    for part, list_part in PARTS.items():
        lines = sorted(read_list(part) | list_part())
        (LISTS / f"{part}.txt").write_text("".join(f"{line}\n" for line in lines))
