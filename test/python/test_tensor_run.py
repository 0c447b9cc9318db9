"""tensor-run: its flags, the files that it reads and writes, and its errors."""

import io
import os
import re
import signal
import subprocess
import zipfile

import numpy as np
import pytest

from harness import run_tool, tool_path
from programs_for_tools import (
    CHECK_EQUAL,
    ELEMENT_TYPES,
    ENDLESS,
    TOO_LARGE,
    UNSUPPORTED,
    add,
    identity,
)

CUBE = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
PRINTED_CUBE = "result[0]: 2x3x2xf32=[[0 1][2 3][4 5]][[6 7][8 9][10 11]]\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def output_of(program, *flags):
    done = run_tool("tensor-run", "-", *flags, stdin=program)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def error_of(program, *flags, **options):
    done = run_tool("tensor-run", "-", *flags, stdin=program, **options)
    assert done.returncode == 1, done.stderr
    return done.stderr


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


@pytest.mark.parametrize("flags", [[], ["-O0"], ["--threads=3"]])
def test_inline_values(flags):
    inputs = ["--input=2x2xf32=1 2 3 4", "--input=[[1e-3, nan], [-inf, 1]]"]
    assert output_of(add("2x2xf32"), *inputs, *flags) == "result[0]: 2x2xf32=[1.001 nan][-inf 5]\n"


def test_the_habits_of_iree_run_module(tmp_path):
    (tmp_path / "a_b.mlir").write_text(add("i32", "add_two") + UNSUPPORTED)
    flags = (
        "--module=a_b.mlir --function=@add_two --input=i32=1 --input=-3 --expected_output=i32=-2"
    )
    assert run_tool("tensor-run", *flags.split()).stdout == "1 result as expected\n"


def test_long_results_are_abridged():
    assert output_of(identity("999xi8"), "--input=1") == "result[0]: 999xi8=1 1 1 ... 1 1 1\n"
    whole = output_of(identity("999xi8"), "--input=1", "--output_max_element_count=999")
    assert whole.count("1") == 999


def test_every_type_in_either_byte_order_and_layout():
    arrays = [(CUBE % 5).astype(dtype) for dtype in ELEMENT_TYPES.values()]
    program = identity(*(f"2x3x2x{name}" for name in ELEMENT_TYPES))
    flags = []
    for i, array in enumerate(arrays):
        swapped = array if array.dtype.kind == "V" else array.astype(array.dtype.newbyteorder(">"))
        np.save(f"in{i}.npy", np.asfortranarray(swapped))
        flags += [f"--input=@in{i}.npy", f"--output=@out{i}.npy"]
    assert output_of(program, *flags) == ""
    for i, array in enumerate(arrays):
        result = np.load(f"out{i}.npy")
        result = result.view(array.dtype) if result.dtype == "V2" else result
        np.testing.assert_array_equal(result, array, strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_versions(tmp_path, version):
    (tmp_path / "a.npy").write_bytes(saved(np.lib.format.write_array, CUBE, version=version))
    assert output_of(identity("2x3x2xf32"), "--input=@a.npy") == PRINTED_CUBE


def test_appended_scalar_and_empty_arrays(tmp_path):
    (tmp_path / "a.npy").write_bytes(saved(np.save, 2.5) + saved(np.save, np.empty((0, 3))))
    output_of(identity("f64", "0x3xf64"), "--input=@a.npy", "--output=@b.npy", "--output=@c.npy")
    assert (np.load("b.npy").shape, np.load("b.npy"), np.load("c.npy").shape) == ((), 2.5, (0, 3))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("zip64_limit", [zipfile.ZIP64_LIMIT, 1])
def test_npz(save, zip64_limit, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", zip64_limit)
    save("a.npz", x=CUBE, y=np.int32(7))
    both = output_of(identity("2x3x2xf32", "i32"), "--input=@a.npz")
    assert both == PRINTED_CUBE + "result[1]: i32=7\n"
    assert output_of(identity("i32"), "--input=@a.npz:y") == "result[0]: i32=7\n"
    assert "no array 'z', only: x, y" in error_of(identity("i32"), "--input=@a.npz:z")


def test_one_array_of_an_archive_is_read_whatever_the_others_hold():
    np.savez("a.npz", title="cube", x=CUBE, settings={"seed": 1})
    assert output_of(identity("2x3x2xf32"), "--input=@a.npz:x") == PRINTED_CUBE


def test_a_space_may_part_a_flag_from_its_file():
    np.save("a.npy", CUBE)
    np.save("b.npy", 0)
    flags = "--input @a.npy --expected_output @a.npy --output @b.npy".split()
    assert output_of(identity("2x3x2xf32"), *flags) == "1 result as expected\n"
    np.testing.assert_array_equal(np.load("b.npy"), CUBE)


BAD_FILES = {
    "Python objects": saved(np.save, np.array([{}], object)),
    "records": saved(np.save, np.zeros(1, [("a", "f4")])),
    "'<U1' is not supported": saved(np.save, np.array(["a"])),
    "astype(np.float32)": saved(np.save, CUBE.astype(np.float64)),
    "takes 48 bytes, but only 47": saved(np.save, CUBE)[:-1],
    "header is damaged": saved(np.save, CUBE).replace(b"(2,", b"(-2"),
    "too large": saved(np.save, CUBE).replace(b"2), }" + b" " * 18, b"2000000000000000000), }"),
    "archive is damaged or cut short": saved(np.savez, CUBE)[:-30],
    "arr_0.npy: the .npz archive is damaged": saved(np.savez, CUBE).replace(b"\x80?", b"\x81?"),
    "not an .npy or .npz file": b"1,2,3\n",
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, cause):
    (tmp_path / "a.npy").write_bytes(BAD_FILES[cause])
    assert cause in error_of(identity("2x3x2xf32"), "--input=@a.npy")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([], "@main(2xf32) expects 1 argument, but received 0"),
        (["--input=1", "--input=2xf32"], "expects 1 argument, but received 2"),
        (["--input=3xf32"], "argument 0 of @main: expected 2xf32, but received 3xf32"),
        (["--input=1 2 3"], "--input=1 2 3: 2xf32 has 2 elements, but 3 were given"),
        (["--input=a.npy"], "write @ before"),
        (["--input=@a.npy"], "cannot read a.npy: No such file"),
        (["--input=1", "--output=a.npy"], "expected @file.npy"),
        (["--input=1", "--output=", "--output="], "1 result, but received 2"),
        (["--input=1", "--output=@no/a.npy"], "cannot write no/a.npy"),
        (["--input=1", "--output=@/dev/full"], "No space left"),
        (["--function=f"], "no function @f; it has @main"),
        (["--threads=0"], "--threads must be 1 or more"),
        (["--atol=-1"], "must be 0 or more"),
        (["--inptu=1"], "Did you mean '--input=1'"),
    ],
)
def test_wrong_flags(flags, cause):
    assert cause in error_of(identity("2xf32"), *flags)


def test_wrong_programs():
    assert re.match(r"<stdin>:2:8: error: .*no_such_op", error_of(UNSUPPORTED))
    assert "defines no function" in error_of("")
    assert "expect_eq" in error_of(CHECK_EQUAL, "--input=1", "--input=2")
    assert "not enough memory" in error_of(TOO_LARGE)


def test_expected_outputs():
    flags = [identity("3xf32"), "--input=1 2.5 30", "--expected-output=1 2 20"]
    assert "2 of 3 elements wrong; the worst, at [2], is 30 where 20 was" in error_of(*flags)
    assert "1 of 3 elements wrong" in error_of(*flags, "--atol=0.5")
    assert output_of(*flags, "--rtol=0.5") == "1 result as expected\n"


def test_benchmark_makes_up_the_missing_inputs():
    report = output_of(add("100xf32"), "--benchmark", "--input=1")
    assert re.fullmatch(r"compile time: [\d.]+ m?s\nrun time: [\d.]+ [nu]s .*\n", report)
    assert "--input must give its sizes" in error_of(add("?xf32"), "--benchmark")


def test_unknown_sizes_come_from_the_inputs():
    inputs = ["--input=3xi32=1 2 3", "--input=3xi32=1"]
    assert output_of(add("?xi32"), *inputs) == "result[0]: 3xi32=2 3 4\n"
    assert "?xi32 leaves sizes open" in error_of(add("?xi32"), "--input=1 2 3")


def test_a_failed_run_changes_no_output(tmp_path):
    (tmp_path / "a.npy").write_text("kept")
    run = [identity("f32", "999xf32"), "--input=1", "--input=2", "--output=@a.npy"]
    assert "cannot write b.npy" in error_of(
        *run, "--output=@b.npy", under=["prlimit", "--fsize=1000"]
    )
    assert "wrong" in error_of(*run, "--output=", "--expected-output=5", "--expected-output=2")
    assert "given for two results" in error_of(*run, "--output=@a.npy")
    assert (os.listdir(), (tmp_path / "a.npy").read_text()) == (["a.npy"], "kept")


def test_an_output_keeps_its_link_and_its_permissions(tmp_path):
    (tmp_path / "real.npy").touch(0o600)
    (tmp_path / "link.npy").symlink_to("real.npy")
    output_of(identity("i32"), "--input=7", "--output=@link.npy")
    assert (np.load("real.npy"), os.stat("real.npy").st_mode & 0o777) == (7, 0o600)


def test_ctrl_c_ends_an_endless_loop(tmp_path):
    (tmp_path / "endless.mlir").write_text(ENDLESS)
    command = [tool_path("tensor-run"), "endless.mlir", "--input=1", "--output=@a.npy"]
    # A job in the background inherits a SIGINT that is ignored.
    tool = subprocess.Popen(["env", "--default-signal=INT", *command])
    try:
        with pytest.raises(subprocess.TimeoutExpired):
            tool.wait(0.5)
        tool.send_signal(signal.SIGINT)
        assert tool.wait(30) == -signal.SIGINT
    finally:
        tool.kill()
    assert os.listdir() == ["endless.mlir"]
