"""The plugin as clients other than JAX see it. pypjrt has the published layouts."""

import re
import subprocess

from pypjrt._abi import pjrt_0_114 as published

from harness import ROOT, run_python

PLUGIN = ROOT / "build/lib/libTensorOptPjrt.so"
HEADER = (ROOT / "lib/PJRT/Abi.h").read_text()
FUNCTIONS = re.findall(
    r"^PJRT_FUNCTION\((\w+), (\d+), (\w+),(.*?)\)$",
    (ROOT / "lib/PJRT/Functions.def").read_text(),
    re.M | re.S,
)


def test_each_function_is_in_its_slot():
    assert len(FUNCTIONS) > 100
    for table, slot, name, _ in FUNCTIONS:
        if table == "Core":
            assert published.SLOT[f"PJRT_{name}"] == int(slot)
        else:
            fields = getattr(published, f"PJRT_{table}_Extension")._fields_
            assert fields[1 + int(slot)][0] == f"PJRT_{name}"


def test_each_field_and_constant_is_as_published():
    structures = {f"PJRT_{name}_Args": fields for _, _, name, fields in FUNCTIONS}
    for name, fields in re.findall(r"^PJRT_STRUCT\((\w+),(.*?;)\)$", HEADER, re.M | re.S):
        structures[f"PJRT_{name}"] = re.sub(r"union {.*?};|.*functions.*", "", fields, flags=re.S)
    claims = [
        f"{name} == {getattr(published, name)}" for name in re.findall(r"(PJRT_\w+) = \d", HEADER)
    ]
    for name, fields in structures.items():
        for declaration in filter(str.strip, fields.split(";")):
            field = re.search(r"\(\*(\w+)\)|(\w+)$", declaration)[0].strip("(*)")
            theirs = getattr(getattr(published, name), field)
            claims.append(f"offsetof({name}, {field}) == {theirs.offset}")
            claims.append(f"sizeof((({name} *)0)->{field}) == {theirs.size}")
    claims.append(f"offsetof(PJRT_Api, functions) == {published.VTABLE_OFFSET}")
    assert len(claims) > 700
    source = "".join(f'_Static_assert({claim}, "");\n' for claim in claims)
    command = "cc", "-fsyntax-only", f"-I{ROOT / 'lib'}", "-include", "PJRT/Abi.h", "-xc", "-"
    subprocess.run(command, input=source, text=True, check=True)


def test_the_conformance_harness_finds_no_fault():
    report = run_python("-m", "pypjrt.conform", PLUGIN, "-v")
    assert len(re.findall(r"^ +pass ", report, re.M | re.I)) >= 45, report
    assert not re.search(r"^ +fail ", report, re.M | re.I), report


def test_a_c_program_loads_it_without_python(tmp_path):
    source, client = ROOT / "test/python/Inputs/pjrt_client.c", tmp_path / "client"
    subprocess.run(
        ["cc", "-Wall", "-Werror", f"-I{ROOT / 'lib'}", source, "-o", client], check=True
    )
    printed = subprocess.check_output([client, PLUGIN], text=True)
    assert printed.splitlines()[0] == "1 4 9, in place"
    assert "one device" in printed and "<program>:1:1" in printed
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "-j", PLUGIN], text=True)
    assert exported.split() == ["GetPjrtApi"]
    assert "python" not in subprocess.check_output(["ldd", PLUGIN], text=True)
