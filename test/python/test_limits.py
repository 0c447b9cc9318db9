"""Hostile programs are refused, with their place and cause, under a cap of 2 GiB."""

import subprocess
import sys

import jax.numpy as jnp
import numpy as np
import pytest
from jaxlib.mlir import ir

import tensor_opt
from differential.program import tensor_type
from harness import lower, run_tool
from programs_for_tools import CHECK_EQUAL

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
    "'memref.alloc' cannot be run": main(
        f"%y = stablehlo.abs %x : {T}\n%m = memref.alloc() : memref<4xf32>"
    ),
    "'topt_kernel.needed_if' cannot be run": """
        func.func @main(%i: index) { topt_kernel.needed_if %i
        return }""",
    "'quant.qcast' cannot be run": main(f"""
        %q = quant.qcast %x : {T} to tensor<4x!quant.uniform<i8:f32, 1.0>>
        %y = quant.dcast %q : tensor<4x!quant.uniform<i8:f32, 1.0>> to {T}"""),
    "@f is called, but has no body": main(
        f"%y = call @f(%x) : ({T}) -> {T}", f"func.func private @f({T}) -> {T}"
    ),
    "stands outside any function": main(
        f"%y = stablehlo.abs %x : {T}", f"%c = stablehlo.constant dense<1.0> : {T}"
    ),
    "call do not fit 'topt_expect'": f"""
        func.func @main(%x: tensor<?xf32>) {{
        topt.custom_call "topt_expect"(%x, %x) [0, 0, 0, 0, 4, 1, 1, {-(2**63)}, 0, 0]
            has_side_effect : (tensor<?xf32>, tensor<?xf32>) -> ()
        return }}""",
    **{
        f"do not fit '{name}'": main(
            f'%y = topt.custom_call "{name}"(%x) [0, 0, 99] : ({T}) -> {T}'
        )
        for name in "topt_assert topt_expect topt_fft topt_lapack topt_next_seed topt_entry_main".split()
    },
    "'builtin.module' cannot be run": main(f"%y = stablehlo.abs %x : {T}\nbuiltin.module {{}}"),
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


def test_specialising_cannot_copy_functions_without_end():
    n, one = "tensor<i32>", "stablehlo.constant dense<1>"
    text = f"func.func private @f0(%x: {n}) -> {n} {{ return %x : {n} }}"
    for level in range(40):
        text += f"""func.func private @f{level + 1}(%x: {n}) -> {n} {{
            %one = {one} : {n}
            %even = stablehlo.add %x, %x : {n}
            %odd = stablehlo.add %even, %one : {n}
            %y = call @f{level}(%even) : ({n}) -> {n}
            %z = call @f{level}(%odd) : ({n}) -> {n}
            return %z : {n} }}"""
    text += f"""func.func @main(%x: tensor<?xf32>) -> {n} {{
        %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> {n}
        %y = call @f40(%size) : ({n}) -> {n}
        return %y : {n} }}"""
    done = run_capped(text, "--input=2xf32")
    assert done.returncode == 1
    assert "copies of functions for the sizes" in done.stderr


def test_an_imported_program_runs_until_its_sizes_are_edited():
    for text in lower(jnp.linalg.qr, np.ones((2, 5, 5))), CHECK_EQUAL.replace("<f32>", "<5xf32>"):
        imported = run_tool("tensor-opt", "--topt-import", stdin=text).stdout
        inputs = ["--input=1"] * (1 + ("%y" in text))
        assert run_capped(imported, *inputs).returncode == 0
        edited = run_capped(imported.replace("5x", "4x"), *inputs)
        assert edited.returncode == 1
        assert "import the original program again" in edited.stderr


def call_lapack(routine, flags, operands, results):
    """With parameters that are true to the types. Each is a letter and a shape."""
    elements = {"s": "f32", "d": "f64", "c": "complex<f32>", "z": "complex<f64>", "i": "i32"}
    parameters = [routine, flags, 1]
    for letter, *shape in operands + results:
        parameters += [ord(letter), *[*shape, 1, 1][:2]]
    given, gives = (
        [tensor_type(shape, elements[letter]) for letter, *shape in buffers]
        for buffers in (operands, results)
    )
    declared = ", ".join(f"%a{i}: {type}" for i, type in enumerate(given))
    names = ", ".join(f"%a{i}" for i in range(len(given)))
    return f"""func.func @main({declared}) {{
        %r:{len(gives)} = topt.custom_call "topt_lapack"({names}) {parameters}
            : ({", ".join(given)}) -> ({", ".join(gives)})
        return }}"""


def test_a_call_of_lapack_must_suit_its_routine():
    qr, a, tau = 4, ("s", 5, 3), ("s", 3)
    tensor_opt.compile(call_lapack(qr, 0, [a], [a, tau]))
    wrong = [(routine, [a], [a, tau]) for routine in [*range(qr), *range(qr + 1, 20)]]
    wrong += [(qr, [a], [a]), (qr, [a], [a, ("s", 2)]), (qr, [a, a], [tau])]
    wrong += [(qr, [a], [a, ("d", 3)]), (qr, [("i", 5, 3)], [("i", 5, 3), ("i", 3)])]
    for routine, operands, results in wrong:
        with pytest.raises(
            tensor_opt.CompileError, match=r"<program>:2:.*do not fit 'topt_lapack'"
        ):
            tensor_opt.compile(call_lapack(routine, 0, operands, results))


@pytest.mark.parametrize("target", ["cpu", "gpu-sim"])
def test_attributes_do_not_reach_the_later_phases(target):
    attributes = 'CConv = 3, target_cpu = "x", topt.sequence, topt.shared_loops = 3'
    text = main(f"%y = stablehlo.abs %x : {T}").replace(" {", f" attributes {{{attributes}}} {{")
    text = f'module attributes {{llvm.module_asm = ["x"]}} {{ {text} }}'
    done = run_capped(text, "--input=-1", f"--target={target}")
    assert (done.stdout, done.stderr) == ("result[0]: 4xf32=1 1 1 1\n", "")


UNDER_CAPS = """
import resource, sys, tensor_opt
text = sys.stdin.read()
for mebibytes in 2, 8, 20, 35, 45, 60, 100, 1000:
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (mebibytes << 20), -1))
    try:
        tensor_opt.compile(text)
        print("compiled")
        break
    except MemoryError:
        print("refused")
"""


def test_the_compiler_stops_before_memory_runs_out():
    steps = [f"%v{i + 1} = stablehlo.multiply %v{i}, %x : {T}" for i in range(5000)]
    text = main("\n".join(steps).replace("%v0", "%x").replace("%v5000", "%y"))
    command = [sys.executable, "-c", UNDER_CAPS]
    done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    assert done.stdout.split()[-2:] == ["refused", "compiled"]


def test_the_name_of_a_function_stays_text():
    text = main(f"%y = stablehlo.abs %x : {T}").replace("@main", '@"\\01a\\00 b"')
    assert run_capped(text, "--input=-1").stdout == "result[0]: 4xf32=1 1 1 1\n"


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
            # The first version cannot hold the versions that a later MLIR gives its dialects.
            module.operation.write_bytecode(file, desired_version=0)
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
