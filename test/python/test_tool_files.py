"""The files that the tools must not write, and names and forms of those that they read."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest

from harness import run_tool, tool_path
from programs_for_tools import identity

PROGRAM = identity("2xf32")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The program, under five names."""
    monkeypatch.chdir(tmp_path)
    Path("program.mlir").write_text(PROGRAM)
    os.symlink("program.mlir", "soft.npy")
    os.link("program.mlir", "hard.npy")
    os.symlink(".", "here")


def assert_refused(cause, tool, *flags, **streams):
    before = sorted(os.listdir())
    done = subprocess.run([tool_path(tool), *flags], stderr=subprocess.PIPE, text=True, **streams)
    assert done.returncode == 1 and cause in done.stderr, done.stderr
    assert (sorted(os.listdir()), Path("program.mlir").read_text()) == (before, PROGRAM)


@pytest.mark.parametrize(
    "name", ["program.mlir", "./program.mlir", "here/program.mlir", "soft.npy", "hard.npy"]
)
@pytest.mark.parametrize(
    "command",
    [
        "tensor-run program.mlir --input=1 --cache-dir=cache --output=@{}",
        "tensor-run --module=soft.npy --input=1 --output=@{}",
        "tensor-opt program.mlir --topt-import -o {}",
        "tensor-opt program.mlir --emit=object -o {}",
        "tensor-opt program.mlir --emit=shared -o model.so --header={}",
    ],
)
def test_no_output_replaces_the_program(command, name):
    assert_refused("would write over the program", *command.format(name).split())


@pytest.mark.parametrize(
    "flag",
    [
        "--log-actions-to",
        "--profile-actions-to",
        "--mlir-generate-reproducer",
        "--mlir-pass-pipeline-crash-reproducer",
        "--remarks-output-file",
    ],
)
def test_nor_does_one_of_mlir_opts(flag):
    assert_refused(f"{flag} would write over", "tensor-opt", "program.mlir", f"{flag}=program.mlir")


@pytest.mark.parametrize(
    "command",
    [
        "tensor-opt program.mlir --tune --input=@kept.npz:x -o kept.npz",
        "tensor-opt program.mlir --schedules=kept --emit=object -o kept",
        "tensor-opt program.mlir --schedules=kept --emit=schedules -o kept",
        "tensor-run program.mlir --schedules=kept --output=@kept",
    ],
)
def test_nor_are_schedules_or_the_inputs_of_tuning_written_over(command):
    for name in "kept", "kept.npz":
        Path(name).write_text("precious")
    assert_refused("which is an input", *command.split())
    assert Path("kept").read_text() == Path("kept.npz").read_text() == "precious"


def test_the_program_is_known_behind_a_redirection():
    with open("program.mlir") as file:
        assert_refused("write over", "tensor-opt", "-o", "program.mlir", stdin=file)
        assert_refused("write over", "tensor-run", "-", "--output=@hard.npy", stdin=file)
    with open("program.mlir", "a") as file:
        assert_refused("standard output", "tensor-opt", "program.mlir", stdout=file)
        assert_refused("standard output", "tensor-run", "program.mlir", "--input=1", stdout=file)


def test_two_outputs_are_not_one_file():
    flags = "--emit=object", "-o", "model.o", "--header=here/model.o"
    assert_refused("both name", "tensor-opt", "program.mlir", *flags)
    flags = "--output=@a.npy", "--output=@./a.npy"
    assert_refused("two results", "tensor-run", "program.mlir", *flags)


@pytest.mark.parametrize("name", ["r.csv", "r.txt", "r.NPZ", "r.npy.gz"])
def test_npy_bytes_get_no_other_extension(name):
    assert_refused(".npy format", "tensor-run", "no such program", f"--output=@{name}")


@pytest.mark.parametrize("name", ["R.NPY", "result", "v1.2/../result"])
def test_names_that_suit_npy_bytes(name):
    os.mkdir("v1.2")
    run_tool("tensor-run", "program.mlir", "--input=3 4", f"--output=@{name}", check=True)
    assert np.load(name).tolist() == [3, 4]


@pytest.mark.parametrize("value", ["@A.NPZ:x", "@A.NPZ:x.npy", "@A.NPZ", "@zipped.npz"])
def test_archives(value):
    with open("A.NPZ", "wb") as file:
        np.savez(file, x=np.float32([3, 4]))
    with zipfile.ZipFile("A.NPZ") as source, zipfile.ZipFile("zipped.npz", "w") as archive:
        archive.writestr("folder/", "")
        archive.writestr("folder/x.npy", source.read("x.npy"))
    done = run_tool("tensor-run", "program.mlir", f"--input={value}")
    assert done.stdout == "result[0]: 2xf32=3 4\n", done.stderr


def test_bytecode_without_a_checksum_gets_a_warning():
    stock = shutil.which("mlir-opt-22") or "mlir-opt"
    subprocess.run([stock, "program.mlir", "--emit-bytecode", "-o", "bare.mlirbc"], check=True)
    warning = "bare.mlirbc: warning: this bytecode has no checksum"
    assert warning in run_tool("tensor-run", "bare.mlirbc", "--input=1", check=True).stderr
    for flags in [], ["--emit-bytecode-version=1"], ["--split-input-file"]:
        flags = [*flags, "--emit-bytecode", "-o", "sealed.mlirbc"]
        assert warning in run_tool("tensor-opt", "bare.mlirbc", *flags, check=True).stderr
        assert run_tool("tensor-run", "sealed.mlirbc", "--input=1", check=True).stderr == ""
