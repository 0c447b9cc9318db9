"""What one release stored opens, and means the same, in every later one.

Inputs/stored has programs that take ARGUMENT, each as custom text, generic text and bytecode, with
its results. Given a new text, this script writes the other three files.
"""

import ctypes
import itertools
import re
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest

import tensor_opt
from harness import ROOT, assert_close, run, run_tool

ARGUMENT = np.float32([0.25, 0.5, 0.75, 2])
PROGRAMS = sorted(path.with_suffix("") for path in ROOT.glob("test/python/Inputs/stored/*.npz"))
FORMS = ".mlir", ".generic.mlir", ".mlirbc"
INTEGERS = ctypes.POINTER(ctypes.c_int64)


@ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(INTEGERS), INTEGERS)
def first_parameter(context, buffers, parameters):
    buffers[1][0] = parameters[0]


def evaluate(path):
    return run(path.read_bytes(), ARGUMENT, custom_calls={"first_parameter": first_parameter})


def reprint(path, *flags):
    return run_tool("tensor-opt", path, *flags, check=True).stdout


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_every_form_is_one_program_with_the_stored_results(program):
    custom, generic, bytecode = (reprint(program.with_suffix(form)) for form in FORMS)
    assert custom == generic == bytecode
    expected = np.load(program.with_suffix(".npz")).values()
    results = evaluate(program.with_suffix(".mlirbc"))
    for index, (got, want) in enumerate(zip(results, expected, strict=True)):
        assert_close(got, want, rtol=1e-5, atol=1e-6, label=f"result {index}")


def test_every_op_attribute_and_case_is_stored():
    def gather(*flags):
        return "".join(reprint(program.with_suffix(".mlirbc"), *flags) for program in PROGRAMS)

    custom, generic = gather(), gather("--mlir-print-op-generic")
    missing = []
    sections = (ROOT / "docs/reference/ops.md").read_text().split("\n### `")[1:]
    assert len(sections) > 100
    for section in sections:
        op = section.partition("`")[0]
        wanted = [(generic, f'"{op}"')]
        for name, allows in re.findall(r"^\| `(\w+)` \| attribute \| (.*) \|$", section, re.M):
            wanted.append((generic, rf'"{op}".*\b{name}\b'))
            wanted += [(custom, rf"{op} (.* )?{case} ") for case in re.findall(r"`(\w+)`", allows)]
        missing += [pattern for text, pattern in wanted if not re.search(pattern, text)]
    assert not missing, "store a program with these, as docs/compatibility.md says"


def unsealed(bytecode):
    start = bytecode.index(b" TensorOpt crc32=")
    return bytecode[:start] + bytecode[start + 64 :]


def test_damaged_bytecode_is_refused():
    builder = tensor_opt.Builder()
    tensor_opt.ops.exp(builder.parameter(0, (4,), np.float32))
    stored = (ROOT / "test/python/Inputs/stored/checksum.mlirbc").read_bytes()
    for bytecode in stored, builder.build().bytecode():
        assert f"crc32={zlib.crc32(unsealed(bytecode)):08x}".encode() in bytecode
        for place, bit in itertools.product(range(len(b"ML\xefR"), len(bytecode)), range(8)):
            damaged = bytearray(bytecode)
            damaged[place] ^= 1 << bit
            with pytest.raises(tensor_opt.CompileError, match="does not match its checksum"):
                tensor_opt.compile(bytes(damaged))


def test_a_newer_version_is_refused(tmp_path):
    path = tmp_path / "program.mlirbc"
    text = "%0 = topt.iota dimension = 0 : tensor<4xi32>"
    run_tool("tensor-opt", "--emit-bytecode", "-o", path, "-", stdin=text, check=True)
    assert "topt.iota" in run_tool("tensor-opt", path).stdout

    # A section of kind 7 holds a version. Its length and the version are 2n + 1.
    version_2, version_3 = b"\x07\x03\x05", b"\x07\x03\x07"
    path.write_bytes(unsealed(path.read_bytes()).replace(version_2, version_3, 1))
    done = run_tool("tensor-opt", path)
    assert done.returncode == 1
    assert "has version 3 of the topt dialect, but this release reads only up to 2" in done.stderr


def store(path):
    # From standard input, so that no location names a folder.
    for form, flag in (".generic.mlir", "--mlir-print-op-generic"), (".mlirbc", "--emit-bytecode"):
        output = path.with_suffix(form)
        assert not output.exists(), f"{output} is stored already, and must stay as it is"
        run_tool("tensor-opt", flag, "-o", output, stdin=path.read_text(), check=True)
    np.savez_compressed(path.with_suffix(".npz"), *evaluate(path))


if __name__ == "__main__":
    store(Path(sys.argv[1]))
