"""With -g, the tools that read DWARF name the op that an instruction came from."""

import os
import re
import shutil
import struct
import subprocess

import pytest

import tensor_opt
from harness import run_python, run_tool

PROGRAM = """func.func @main(%x: tensor<256x256xf32>) -> tensor<256x256xf32> {
  %p = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0]
      : (tensor<256x256xf32>, tensor<256x256xf32>) -> tensor<256x256xf32>
  %y = stablehlo.divide %x, %p : tensor<256x256xf32> loc("traced"("model.py":12:3))
  return %y : tensor<256x256xf32>
}
"""
needs_gdb = pytest.mark.skipif(not shutil.which("gdb"), reason="there is no gdb")


@pytest.fixture
def program(tmp_path):
    (tmp_path / "layer.mlir").write_text(PROGRAM)
    return tmp_path / "layer.mlir"


def disassemble(path, *flags):
    command = ["llvm-objdump-22", "-d", "--no-show-raw-insn", *flags, path]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def find_places(listing, instruction):
    """The file and line of each instruction that matches."""
    places, place = set(), None
    for line in listing.splitlines():
        if named := re.fullmatch(r"; .*/(\S+:\d+)", line):
            place = named[1]
        elif re.search(instruction, line):
            places.add(place)
    return places


@pytest.mark.parametrize("kind", ["object", "shared"])
def test_an_instruction_has_the_place_of_its_op(program, kind):
    code = program.with_suffix(".o")
    target = "--target-triple=x86_64-linux-gnu", "--target-cpu=x86-64-v3"
    flags = target if kind == "object" or os.uname().machine == "x86_64" else ()
    run_tool("tensor-opt", program, "-g", f"--emit={kind}", *flags, "-o", code, check=True)
    subprocess.run(["llvm-dwarfdump-22", "--verify", "--quiet", code], check=True)
    listing = disassemble(code, "-l")
    assert find_places(listing, r"\t(vfmadd|fmla)") == {"layer.mlir:2"}
    assert find_places(listing, r"\t(vdivps|fdiv)") == {"model.py:12"}


def test_the_code_is_the_same(program):
    code, listings = program.with_suffix(".o"), []
    for flags in [], ["-g"]:
        run_tool("tensor-opt", program, *flags, "--emit=object", "-o", code, check=True)
        listings.append(disassemble(code))
        assert (b".debug_line" in code.read_bytes()) == bool(flags)
    assert listings[0] == listings[1]


@pytest.mark.parametrize(
    ("flags", "sign"),
    [
        (["-g", "--emit=llvm"], "!DILocation(line: 12"),
        (["-g", "--emit=asm"], ".loc\t2 12 3"),
        (["--topt-cpu-pipeline=line-tables", "--emit=llvm"], "!DILocation(line: 12"),
        (["--topt-cpu-pipeline=line-tables", "-g", "--emit=llvm"], "!DILocation(line: 12"),
    ],
)
def test_other_outputs(program, flags, sign):
    assert sign in run_tool("tensor-opt", program, *flags, check=True).stdout


@needs_gdb
@pytest.mark.parametrize("threads", [1, 4])
def test_gdb_stops_at_an_op_in_the_jit(program, threads):
    commands = "set breakpoint pending on", "break layer.mlir:2", "run", "backtrace"
    gdb = ["gdb", "-nx", "-batch", *(f"-ex={command}" for command in commands), "--args"]
    done = run_tool("tensor-run", program, "-g", "--input=1", f"--threads={threads}", under=gdb)
    if "ptrace" in done.stderr:
        pytest.skip("gdb may not trace a process here")
    assert re.search(r"#0 .* at .*layer.mlir:2", done.stdout), done.stdout + done.stderr


def test_perf_gets_a_file_only_where_it_is_asked_for(program, tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "JITDUMPDIR"}
    for variable, count in ("HOME", 0), ("JITDUMPDIR", 1):
        environment[variable] = str(tmp_path)
        run_tool("tensor-run", program, "-g", "--input=1", env=environment, check=True)
        dumps = list(tmp_path.rglob("jit-*.dump"))
        assert len(dumps) == count
    # perf takes the line table of a function from the record before it.
    dump, records = dumps[0].read_bytes(), []
    (at,) = struct.unpack_from("<I", dump, 8)
    while at < len(dump):
        kind, size = struct.unpack_from("<II", dump, at)
        records.append(kind)
        at += size
    lines, code = 2, 0
    assert len(records) > 2 and records == [lines, code] * (len(records) // 2)
    assert b"model.py" in dump


def test_a_missing_folder_for_perf_is_a_warning(program, tmp_path):
    environment = os.environ | {"JITDUMPDIR": str(tmp_path / "absent")}
    done = run_tool("tensor-run", program, "-g", "--input=1", env=environment, check=True)
    assert "JITDUMPDIR is no folder" in done.stderr


def test_the_cache_keeps_both_forms(tmp_path):
    for line_tables in False, True, True:
        tensor_opt.compile(PROGRAM, cache_dir=tmp_path, line_tables=line_tables)
    described = [b".debug_line" in entry.read_bytes() for entry in tmp_path.iterdir()]
    assert sorted(described) == [False, True]


def test_jit_names_the_python_source(tmp_path):
    script = tmp_path / "traced.py"
    script.write_text(
        f"""import numpy, tensor_opt
tensor_opt.jit(lambda x: x / 3, line_tables=True, cache_dir={str(tmp_path)!r})(numpy.ones(99))"""
    )
    run_python(script)
    (entry,) = tmp_path.glob("*.topt")
    assert b"traced.py" in entry.read_bytes()


def test_a_gpu_is_refused(program):
    for tool, target in ("tensor-opt", "cuda"), ("tensor-run", "gpu-sim"):
        done = run_tool(tool, program, "-g", f"--target={target}")
        assert done.returncode == 1
        assert "cpu" in done.stderr
