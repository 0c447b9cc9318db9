"""Programs as people really have them."""

import io

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import check_jax, check_text, run_tool

PROGRAM = """// Doubles (a comment may hold brackets, "quotes and HloModule
func.func @double(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.add %x, %x : tensor<2xf32> loc(#user)
  return %y : tensor<2xf32> loc(unknown)
}
#user = loc("modèle.py":7:1)
"""


@pytest.fixture
def run_file(tmp_path):
    def run(contents):
        path = tmp_path / "program.mlir"
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return run_tool("tensor-run", path, "--input=2xf32=1 2", "--expected-output=2xf32=2 4")

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encodings(run_file, encoding, newline):
    done = run_file(PROGRAM.replace("\n", newline).encode(encoding))
    assert (done.returncode, done.stderr) == (0, "")


def test_no_break_spaces(run_file):
    done = run_file(PROGRAM.replace("  ", "\N{NO-BREAK SPACE} "))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("flags", [[], ["--topt-import-ops"]])
def test_bytecode(run_file, tmp_path, flags):
    path = tmp_path / "program.mlirbc"
    run_tool("tensor-opt", *flags, "--emit-bytecode", "-o", path, stdin=PROGRAM, check=True)
    done = run_file(path.read_bytes())
    assert (done.returncode, done.stderr) == (0, "")


def test_an_error_names_the_text_and_the_place_that_it_came_from(run_file):
    done = run_file(PROGRAM.replace("stablehlo.add", "stablehlo.plus"))
    assert done.returncode == 1
    assert "program.mlir:3:" in done.stderr
    assert "'stablehlo.plus' is not supported" in done.stderr


def test_large_boolean_constants():
    mask = np.random.default_rng(0).random((13, 11)) < 0.5
    check_jax(lambda x: jnp.where(mask, x, 0), np.ones((13, 11)))


def test_resources():
    text = """func.func @main() -> tensor<2xf32> {
      %c = stablehlo.constant dense_resource<weights> : tensor<2xf32>
      return %c : tensor<2xf32>
    }
    {-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}"""
    check_text(text, [], np.array([1, 2], np.float32))


def test_other_formats_are_named(run_file):
    function, x = jax.jit(lambda x: x + np.arange(2000.0)), np.ones(2000)
    lowered = function.lower(x)
    bytecode = io.BytesIO()
    lowered.compiler_ir().operation.write_bytecode(bytecode)
    for contents, advice in [
        (lowered.as_text(dialect="hlo"), "this is HLO text"),
        (lowered.compile().as_text(), "this is HLO text"),
        (lowered.as_text(dialect="hlo").partition("\n")[2], "this is HLO text"),
        (repr(lowered.as_text()), "the repr of a Python string"),
        (f"\x1b[1m{lowered.as_text()}", "a terminal's colour code"),
        ('%0 = "vhlo.add_v1"()', "this is VHLO as text"),
        (lowered.compiler_ir().operation.get_asm(large_elements_limit=8), "was elided"),
        (bytecode.getvalue(), "print the module as text"),
        (b"\x93NUMPY\x01\x00v\x00", "neither MLIR bytecode nor text"),
    ]:
        done = run_file(contents)
        assert done.returncode == 1
        assert advice in done.stderr


@pytest.mark.parametrize("opening", ["[", "tuple<", "{a = ", "loc(fused["])
def test_deep_attributes_are_refused(run_file, opening):
    done = run_file("module attributes {a = " + opening * 100_000)
    assert done.returncode == 1
    assert "nest more than" in done.stderr


def test_a_comment_ends_at_a_carriage_return(run_file):
    done = run_file("// Old line ends.\rmodule attributes {a = " + "[" * 100_000)
    assert done.returncode == 1
    assert "error: brackets nest more than" in done.stderr


def nested_cases(depth):
    opening = '%r = "stablehlo.case"(%i) ({\n'
    closing = "}) : (tensor<i32>) -> tensor<i32>\nstablehlo.return %r : tensor<i32>\n"
    body = opening * depth + "stablehlo.return %i : tensor<i32>\n" + closing * depth
    return f"func.func @main(%i: tensor<i32>) -> tensor<i32> {{\n{body}}}"


@pytest.mark.parametrize(("depth", "status"), [(495, 0), (100_000, 1)])
def test_deep_regions_do_not_overflow_the_stack(depth, status):
    done = run_tool("tensor-opt", "--topt-import-ops", stdin=nested_cases(depth))
    assert done.returncode == status


@pytest.mark.parametrize(
    ("depth", "width", "message"),
    [(100_000, 1, "nest more than"), (60, 2, "tuples have more than")],
)
def test_aliases_cannot_build_huge_types(run_file, depth, width, message):
    aliases = "".join(f"!t{i + 1} = tuple<{', '.join([f'!t{i}'] * width)}>\n" for i in range(depth))
    done = run_file(f"!t0 = tensor<f32>\n{aliases}func.func @main(%x: !t{depth}) {{ return }}")
    assert done.returncode == 1
    assert message in done.stderr
