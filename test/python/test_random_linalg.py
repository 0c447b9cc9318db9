"""Random programs in upstream's dialects give what upstream's own passes and mlir-runner give."""

import os
import re
import subprocess

import numpy as np
import pytest

import tensor_opt
from harness import GPU
from upstream_programs.random_programs import RandomProgram
from upstream_programs.writing import type_of

BATCH = 20
COUNT = int(os.environ.get("TOPT_LINALG_PROGRAMS", "400"))
WAYS = [{}, {"optimize": False}, {"target": GPU}]

# No pass of mlir-opt lowers these three ops.
DECOMPOSE = """module attributes {transform.with_named_sequence} {
transform.named_sequence @__transform_main(%root: !any {transform.readonly}) {
  %softmax = transform.structured.match ops{["linalg.softmax"]} in %root : (!any) -> !any
  transform.structured.decompose_interface %softmax : (!any) -> !any
  %packs = transform.structured.match ops{["linalg.pack"]} in %root : (!any) -> !pack
  transform.structured.lower_pack %packs {lowerPadLikeWithInsertSlice = false}
    : (!pack) -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">, !transpose)
  %unpacks = transform.structured.match ops{["linalg.unpack"]} in %root : (!any) -> !unpack
  transform.structured.lower_unpack %unpacks {lowerUnpadLikeWithExtractSlice = false}
    : (!unpack) -> (!transform.op<"tensor.empty">, !transpose,
                    !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
  transform.yield
}}"""
ALIASES = "!any = !transform.any_op\n" + "".join(
    f'!{name} = !transform.op<"linalg.{name}">\n' for name in ("pack", "unpack", "transpose")
)
PASSES = [
    "--transform-interpreter",
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries "
    "allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map",
    *"""--convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf
    --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts""".split(),
]


def write_call(number, program):
    """Calls the program on constants, and prints the bits of its results."""
    lines = [
        f'%a{number}_{i} = arith.constant dense<"0x{a.tobytes().hex()}"> : {type_of(a)}'
        for i, a in enumerate(program.arguments)
    ]
    names = ", ".join(f"%a{number}_{i}" for i in range(len(lines)))
    inputs = ", ".join(map(type_of, program.arguments))
    types = [program.type(result.shape) for result in program.results]
    lines += [f"%r{number}:2 = call @f{number}({names}) : ({inputs}) -> ({', '.join(types)})"]
    for i, kind in enumerate(types):
        bits, at = kind.replace("f32", "i32"), f"{number}_{i}"
        lines += [
            f"%b{at} = arith.bitcast %r{number}#{i} : {kind} to {bits}",
            f"%u{at} = tensor.cast %b{at} : {bits} to tensor<*xi32>",
            f"call @printMemrefI32(%u{at}) : (tensor<*xi32>) -> ()",
        ]
    return "\n".join(lines)


def run_upstream(programs):
    def pipe(*command, text=""):
        done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr[:3000]
        return done.stdout

    parts = [
        ALIASES,
        "func.func private @printMemrefI32(tensor<*xi32>) attributes {llvm.emit_c_interface}",
        *(program.text(f"f{i}") for i, program in enumerate(programs)),
        "func.func @main() {",
        *(write_call(i, program) for i, program in enumerate(programs)),
        "return }",
        DECOMPOSE,
    ]
    lowered = pipe("mlir-opt-22", *PASSES, text="\n".join(parts))
    lowered = re.sub(r"(?ms)^  module attributes \{transform.*?^  \}\n", "", lowered)
    folder = pipe("llvm-config-22", "--libdir").strip()
    libraries = f"--shared-libs={folder}/libmlir_runner_utils.so,{folder}/libmlir_c_runner_utils.so"
    printed = pipe("mlir-runner-22", "--entry-point-result=void", libraries, text=lowered)
    return [
        np.array(re.findall(r"-?\d+", part.partition("data =")[2]), np.int32)
        for part in printed.split("Unranked Memref")[1:]
    ]


@pytest.mark.sample(10)
@pytest.mark.parametrize("first", range(0, COUNT, BATCH))
def test_agrees_with_mlir_runner(first):
    programs = [RandomProgram(seed) for seed in range(first, first + BATCH)]
    printed = run_upstream(programs)
    assert len(printed) == 2 * BATCH
    for i, program in enumerate(programs):
        for way in WAYS:
            results = tensor_opt.compile(program.text(), **way)(*program.arguments)
            for got, bits, result in zip(
                results, printed[2 * i : 2 * i + 2], program.results, strict=True
            ):
                want = bits.view(got.dtype).reshape(got.shape)
                label = f"seed {first + i}, {way}\n{program.text()}"
                np.testing.assert_allclose(
                    got, want, result.roundings * 2.0**-24, 1e-37, err_msg=label
                )
