"""A folder of lib/ includes and calls only itself and those before it."""

import re
import subprocess

from harness import ROOT

LIB = ROOT / "lib"


def list_layers(folder):
    """In the order of the CMake files. The targets are layers too, after their interface."""
    for name in re.findall(r"add_subdirectory\((\w+)\)", (folder / "CMakeLists.txt").read_text()):
        yield folder / name
        if name == "Target":
            yield from list_layers(folder / name)


LAYERS = list(list_layers(LIB))
# These two use no other.
BASES = LIB / "Runtime", LIB / "Support"


def find_layer(path):
    return next(parent for parent in path.parents if parent in LAYERS)


def may_include(source, header):
    user, used = find_layer(source), find_layer(header)
    return user == used or (user not in BASES and LAYERS.index(used) < LAYERS.index(user))


def test_no_include_points_to_a_later_folder():
    sources = [path for path in LIB.rglob("*") if path.suffix in (".cpp", ".h")]
    assert len(sources) > 300
    assert not [
        f"{source.relative_to(LIB)} includes {name}"
        for source in sources
        for name in re.findall(r'#include "(.+?)(?:\.inc)?"', source.read_text())
        if (LIB / name.partition("/")[0]) in LAYERS and not may_include(source, LIB / name)
    ]


def list_symbols(flag):
    """Each symbol of the built libraries that `nm` shows with `flag`, and a file of its folder."""
    for cmake in LIB.glob("*/**/CMakeLists.txt"):
        for name in re.findall(r"add_library\((\w+)", cmake.read_text()):
            archive = ROOT / f"build/lib/lib{name}.a"
            # Package's is a copy of the others.
            if find_layer(cmake).name != "Package" and archive.exists():
                listing = subprocess.check_output(["nm", "-gP", flag, archive], text=True)
                # Weak symbols are inline, and every library that uses one has its own.
                for symbol in re.findall(r"^(\S+) [BDRTU]\b", listing, re.M):
                    yield symbol, cmake


def test_no_call_goes_to_a_later_folder():
    """A public header belongs to no folder, so the includes alone do not show this."""
    homes = dict(list_symbols("--defined-only"))
    uses = [(user, symbol) for symbol, user in list_symbols("--undefined-only") if symbol in homes]
    assert len({find_layer(user) for user, _ in uses}) > 10
    assert not [
        f"{user.parent.relative_to(LIB)} uses {symbol}"
        for user, symbol in uses
        if not may_include(user, homes[symbol])
    ]


def test_the_rule_itself():
    assert may_include(LIB / "Target/GPU/a.cpp", LIB / "Target/CPU/a.h")
    assert not may_include(LIB / "Target/CPU/a.cpp", LIB / "Target/GPU/a.h")
    assert not may_include(LIB / "Kernels/Fusion/a.cpp", LIB / "Target/a.h")
    assert not may_include(LIB / "Support/a.cpp", LIB / "Runtime/a.h")


def test_the_runtime_is_free_of_llvm():
    for source in (LIB / "Runtime").rglob("*.*"):
        assert not re.search(r'#include [<"](llvm|mlir)/', source.read_text()), source


def test_the_architecture_page_has_each_folder_in_order():
    opening = (ROOT / "docs/architecture.md").read_text().partition("\n## ")[0]
    rows = re.findall(r"^\| `([\w/]+)` \|", opening, re.M)
    assert [LIB / row for row in rows] == LAYERS
