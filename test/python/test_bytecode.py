"""The dialect's version in bytecode files."""

from harness import run_tool


def test_a_newer_version_is_refused(tmp_path):
    path = tmp_path / "program.mlirbc"
    text = "%0 = topt.iota dimension = 0 : tensor<4xi32>"
    run_tool("tensor-opt", "--emit-bytecode", "-o", path, "-", stdin=text, check=True)
    assert "topt.iota" in run_tool("tensor-opt", path).stdout

    # A section of kind 7 holds a version. Its length and the version are 2n + 1.
    version_1, version_2 = b"\x07\x03\x03", b"\x07\x03\x05"
    path.write_bytes(path.read_bytes().replace(version_1, version_2, 1))
    done = run_tool("tensor-opt", path)
    assert done.returncode == 1
    assert "has version 2 of the topt dialect, but this release reads only up to 1" in done.stderr
