"""The compile cache on disk."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensor_opt
from harness import lower, run, run_tool

X = np.arange(300, dtype=np.float32)
# A constant of this size is kept beside the code.
WEIGHTED = lower(lambda x: (x * X).sum(), np.zeros(300, np.float32))
NEGATE = """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = stablehlo.negate %x : tensor<?xf32>
  return %y : tensor<?xf32>
}"""


def compiles(folder):
    """Runs WEIGHTED in a new process, and says whether that had to generate code."""
    flags = "--input=1", f"--expected-output={X.sum()}", "--time-compiler"
    done = run_tool("tensor-run", "-", f"--cache-dir={folder}", *flags, stdin=WEIGHTED)
    assert done.returncode == 0, done.stderr
    return "Generate machine code" in done.stderr


def test_a_second_process_finds_the_code(tmp_path):
    folder = tmp_path / "made" / "100% as needed"
    assert [compiles(folder), compiles(folder)] == [True, False]


def test_programs_sizes_and_options_have_their_own_entries(tmp_path):
    for _ in range(2):
        negate = tensor_opt.compile(NEGATE, cache_dir=tmp_path)
        for size in 3, 4:
            negate.specialize(X[:size])
            assert (negate(X[:size]) == -X[:size]).all()
        assert run(NEGATE, X[:3], cache_dir=tmp_path, optimize=False)[0][2] == -2
        assert run(NEGATE.replace("negate", "abs"), X[:3], cache_dir=tmp_path)[0][2] == 2
        assert len(list(tmp_path.iterdir())) == 5


def test_a_damaged_entry_is_replaced(tmp_path):
    compiles(tmp_path)
    [entry] = tmp_path.iterdir()
    whole = entry.read_bytes()
    damaged = [b"", whole[:8], whole[: len(whole) // 2], whole[:-1], bytes(len(whole))]
    for at in 0, 15, 30, len(whole) // 2, len(whole) - 1:
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :])
    for contents in damaged:
        entry.write_bytes(contents)
        assert compiles(tmp_path)
    assert not compiles(tmp_path)


def test_processes_may_write_at_once(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        assert any(list(pool.map(compiles, [tmp_path] * 8)))
    assert len(list(tmp_path.iterdir())) == 1 and not compiles(tmp_path)


def test_an_entry_that_cannot_be_written_is_done_without(tmp_path):
    compiles(tmp_path)
    [entry] = tmp_path.iterdir()
    entry.unlink()
    entry.mkdir()
    assert compiles(tmp_path) and list(tmp_path.iterdir()) == [entry]


def test_a_file_is_no_directory(tmp_path):
    (tmp_path / "file").write_text("kept")
    with pytest.raises(tensor_opt.CompileError, match="cannot keep a compile cache in '.*file'"):
        tensor_opt.compile(WEIGHTED, cache_dir=tmp_path / "file")
    assert (tmp_path / "file").read_text() == "kept"


@pytest.mark.parametrize(("count", "size", "left"), [(2003, 1, 2000), (6, 1 << 30, 4)])
def test_the_entries_used_longest_ago_are_evicted(tmp_path, count, size, left):
    entries = [tmp_path / f"{age:064x}.topt" for age in range(count)]
    for age, path in enumerate([*entries, tmp_path / "notes.topt"]):
        with path.open("wb") as file:
            file.truncate(size)
        os.utime(path, (1e9 - age, 1e9 - age))
    assert [compiles(tmp_path), compiles(tmp_path)] == [True, False]
    assert [path for path in entries if path.exists()] == entries[:left]
    assert (tmp_path / "notes.topt").exists()


def test_reading_an_entry_makes_it_recent(tmp_path):
    compiles(tmp_path)
    [entry] = tmp_path.iterdir()
    os.utime(entry, (1e9, 1e9))
    assert not compiles(tmp_path) and entry.stat().st_mtime > 1e9
