"""Hostile programs are refused, with their place and cause, under a cap of 2 GiB."""

import pytest
from jaxlib.mlir import ir

from harness import run_tool

T = "tensor<4xf32>"


def main(body, before=""):
    return f"{before}\nfunc.func @main(%x: {T}) -> {T} {{\n{body}\nreturn %y : {T}\n}}"


def calls(depth):
    """Each function calls the one before it twice."""
    functions = [f"func.func private @f0(%x: {T}) -> {T} {{ return %x : {T} }}"]
    for level in range(depth):
        functions.append(f"""func.func private @f{level + 1}(%x: {T}) -> {T} {{
            %y = call @f{level}(%x) : ({T}) -> {T}
            %z = call @f{level}(%y) : ({T}) -> {T}
            return %z : {T} }}""")
    return main(f"%y = call @f{depth}(%x) : ({T}) -> {T}", "\n".join(functions))


def of_rank(rank):
    return f"func.func @main(%x: tensor<{'1x' * rank}f32>) {{ return }}"


PROGRAMS = {
    "takes a tensor of rank 65": of_rank(65),
    "more than 1000 dimensions": of_rank(100_000),
    "multiply to more than 2^48": main(
        f"%y = stablehlo.abs %x : {T}\n%z = stablehlo.iota dim = 0 : tensor<{2**32}x{2**32}xf32>"
    ),
    "inlining would give": calls(60),
    "recursion is not supported": main(f"%y = call @main(%x) : ({T}) -> {T}"),
    "an expression has more than": f"#m = affine_map<(i) -> ({'-' * 100_000}i)>",
    "more than 1000 operators": f"#m = affine_map<(i) -> (i{' floordiv 2' * 100_000})>",
    "'tensor.empty' cannot be run": main(f"%y = tensor.empty() : {T}"),
    "'tensor.extract' cannot be run": f"""
        func.func @main(%x: {T}, %i: index) {{ %e = tensor.extract %x[%i] : {T}
        return }}""",
    "'topt_kernel.needed_if' cannot be run": """
        func.func @main(%i: index) { topt_kernel.needed_if %i
        return }""",
    "must have one block": main(f"%y = stablehlo.abs %x : {T}\ncf.br ^next\n^next:"),
}


def run_capped(text, *flags):
    return run_tool("tensor-run", "-", *flags, stdin=text, under=["prlimit", f"--as={2**31}"])


@pytest.mark.parametrize("cause", PROGRAMS)
def test_refused(cause):
    done = run_capped(PROGRAMS[cause], "--input=1")
    assert done.returncode == 1
    assert done.stderr.startswith("<stdin>:")
    assert cause in done.stderr


def test_too_many_ops_are_refused_before_they_are_parsed():
    done = run_capped("%x\n" * 2_000_001)
    assert done.returncode == 1
    assert done.stderr.startswith("<stdin>:2000001:1: error: the program has more than 2000000 ops")


@pytest.mark.parametrize("tool", ["tensor-run", "tensor-opt"])
def test_deep_bytecode(tmp_path, tool):
    with ir.Context(), ir.Location.unknown():
        module, attribute = ir.Module.create(), ir.UnitAttr.get()
        for _ in range(2000):
            attribute = ir.ArrayAttr.get([attribute])
        module.operation.attributes["test.deep"] = attribute
        with open(tmp_path / "deep.mlirbc", "wb") as file:
            module.operation.write_bytecode(file)
    done = run_tool(tool, tmp_path / "deep.mlirbc")
    assert done.returncode == 1
    assert "nest more than 1000 deep" in done.stderr


def test_the_highest_rank_runs():
    assert run_capped(of_rank(64), "--input=1").returncode == 0


def test_temporaries_beyond_the_cap():
    big = f"tensor<{2**30}xf32>"
    done = run_capped(
        main(f"""%i = stablehlo.iota dim = 0 : {big}
        %y = stablehlo.slice %i [0:4] : ({big}) -> {T}"""),
        "--input=1",
        "-O0",
    )
    assert done.returncode == 1
    assert "not enough memory" in done.stderr
