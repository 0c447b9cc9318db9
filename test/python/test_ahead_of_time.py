"""Object files and shared libraries, used from C as docs/ahead-of-time.md says."""

import ctypes
import os
import platform
import re
import shutil
import subprocess

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import harness
from harness import assert_close, lower, run_tool

RUNTIME = harness.ROOT / "build" / "lib" / "libTensorOptRuntime.a"
NEGATE = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = topt.neg %x : tensor<2xf32>
  return %y : tensor<2xf32>
}"""
random = np.random.default_rng(0)


def normal(*shape, dtype=np.float32):
    return random.standard_normal(shape).astype(dtype)


def execute(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def emit(folder, text, *flags, kind="object"):
    output = folder / ("model.o" if kind == "object" else "libmodel.so")
    flags = (f"--emit={kind}", "-o", output, f"--header={folder / 'model.h'}", *flags)
    done = run_tool("tensor-opt", *flags, stdin=text)
    assert done.returncode == 0, done.stderr
    return output


def list_symbols(path, *flags):
    return set(execute("nm", "--just-symbols", *flags, path, text=True).split())


def run_from_c(folder, arguments, expected, link, *, compiler="cc", under=()):
    """Compares the results of a C program that reads the arguments and calls `model`."""
    names = [f"ARG{i}" for i in range(len(arguments))]
    results = [f"RESULT{i}" for i in range(len(expected))]
    lines = [
        '#include "model.h"\n#include <stdio.h>\nint main(void) {',
        "static _Alignas(MODEL_WORKSPACE_ALIGNMENT) char workspace[MODEL_WORKSPACE_BYTES];",
        *(f"static _Alignas(8) char {name}[MODEL_{name}_BYTES + 1];" for name in names + results),
        *(f"if (!fread({name}, MODEL_{name}_BYTES, 1, stdin)) return 2;" for name in names),
        f"const char *error = model({''.join(f'(void *){n}, ' for n in names + results)}workspace);",
        "if (error) return fputs(error, stderr), 1;",
        *(f"fwrite({name}, MODEL_{name}_BYTES, 1, stdout);" for name in results),
        "}",
    ]
    (folder / "main.c").write_text("\n".join(lines))
    execute(compiler, "-Wall", "-Werror", "main.c", "model.o", *link, "-o", "main", cwd=folder)
    output = execute(*under, folder / "main", input=b"".join(a.tobytes() for a in arguments))
    assert len(output) == sum(want.nbytes for want in expected)
    for want in expected:
        assert_close(np.frombuffer(output, want.dtype, want.size).reshape(want.shape), want)
        output = output[want.nbytes :]


def prepare(folder, function, arguments, *flags):
    """Writes model.o and model.h, and gives what XLA computes."""
    emit(folder, lower(function, *arguments), *flags)
    return harness.leaves(jax.jit(function)(*arguments))


def network(x, w):
    weights = np.linspace(-0.1, 0.1, 96 * 40, dtype=np.float32).reshape(96, 40)
    y = jax.nn.softmax(jnp.tanh(x @ w / 8) @ weights)
    return y, jnp.sort(x[:, 0]), jnp.sin(x) + jnp.abs(x) ** 1.5, (x > 0).sum(0)


def narrow_types(h, b, d, z):
    kinds = jnp.float16, jnp.bfloat16, jnp.int8
    return h * h, b + b, *(d.astype(kind) for kind in kinds), h.astype(d.dtype), z / z[::-1], d > 0


def loops(lower, main, rhs):
    x = jax.lax.linalg.tridiagonal_solve(lower, main + 8, lower, rhs)
    return x, jax.lax.while_loop(lambda v: v.sum() < 1e4, lambda v: 2 * v + 1, jnp.abs(main))


PROGRAMS = {
    network: (normal(301, 64), normal(64, 96)),
    narrow_types: tuple(
        normal(37, dtype=t) for t in (np.float16, ml_dtypes.bfloat16, np.float64, np.complex64)
    ),
    loops: (normal(50, dtype=float), normal(50, dtype=float), normal(50, 3, dtype=float)),
}


@pytest.mark.parametrize("cpu", ["native", pytest.param("x86-64", marks=pytest.mark.full)])
@pytest.mark.parametrize("function", PROGRAMS)
def test_one_thread_needs_only_libc_and_libm_and_never_allocates(tmp_path, function, cpu):
    expected = prepare(tmp_path, function, PROGRAMS[function], f"--target-cpu={cpu}")
    assert list_symbols(tmp_path / "model.o", "--extern-only", "--defined-only") == {"model"}
    needed = list_symbols(tmp_path / "model.o", "--undefined-only")
    assert not [name for name in needed if re.search("alloc|free|mmap|topt|pthread", name)]
    # Without F16C, LLVM leaves the conversions of f16 to the compiler's own static library.
    helpers = {name for name in needed if name.startswith("__")}
    assert helpers <= ({"__truncsfhf2", "__extendhfsf2"} if function is narrow_types else set())
    link = ["-nodefaultlibs", "-lm", "-lc", *(["-lgcc"] if helpers else [])]
    run_from_c(tmp_path, PROGRAMS[function], expected, link)


def test_threads_link_without_the_cxx_library(tmp_path):
    expected = prepare(tmp_path, network, PROGRAMS[network], "--threads=3")
    assert "topt_parallel_for" in list_symbols(tmp_path / "model.o", "--undefined-only")
    assert "Link with: -lTensorOptRuntime -lm\n" in (tmp_path / "model.h").read_text()
    run_from_c(tmp_path, PROGRAMS[network], expected, [RUNTIME, "-lm"])


def test_library_calls_link_as_the_header_says(tmp_path):
    arguments = (normal(20, 20, dtype=float),)
    expected = prepare(tmp_path, lambda a: (jnp.fft.rfft(a), jnp.linalg.svdvals(a)), arguments)
    flags = re.search("Link with: (.*)", (tmp_path / "model.h").read_text())[1].split()
    run_from_c(tmp_path, arguments, expected, [f"-L{RUNTIME.parent}", *flags])


@pytest.mark.full
@pytest.mark.parametrize("function", PROGRAMS)
def test_aarch64_under_qemu(tmp_path, function):
    expected = prepare(tmp_path, function, PROGRAMS[function], "--target-triple=aarch64-linux-gnu")
    options = {"compiler": "aarch64-linux-gnu-gcc", "under": ["qemu-aarch64"]}
    run_from_c(tmp_path, PROGRAMS[function], expected, ["-static", "-lm"], **options)


def run_bound(folder, x, w, want, compiler, under=()):
    (folder / "main.c").write_text(f"""#include "model.h"
#include <stdio.h>
#define BLOCK static _Alignas(MODEL_WORKSPACE_ALIGNMENT) char
BLOCK bound[MODEL_BOUND_BYTES];
BLOCK first[MODEL_BIND_WORKSPACE_BYTES];
BLOCK workspace[MODEL_WORKSPACE_BYTES];
BLOCK x[{x.nbytes}]; BLOCK w[{w.nbytes}]; BLOCK y[{want.nbytes}];
int main(void) {{
  return !fread(x, sizeof x, 1, stdin) || !fread(w, sizeof w, 1, stdin) ||
         !model_bind((void *)w, bound + 1, first) || model_bind((void *)w, bound, first) ||
         model(bound, (void *)x, (void *)y, workspace) || !fwrite(y, sizeof y, 1, stdout);
}}""")
    execute(compiler[0], "-Wall", "-Werror", "main.c", "model.o", *compiler[1:], cwd=folder)
    output = execute(*under, folder / "a.out", input=x.tobytes() + w.tobytes())
    assert_close(np.frombuffer(output, want.dtype).reshape(want.shape), want)


@pytest.mark.parametrize("threads", [1, 2])
def test_bound_arguments(tmp_path, threads):
    x, w = normal(30, 200), normal(200, 150)
    flags = "--bind=1", f"--threads={threads}"
    [want] = prepare(tmp_path, lambda x, w: x @ jnp.tanh(w), (x, w), *flags)
    run_bound(tmp_path, x, w, want, ["cc", RUNTIME, "-lm"])


def multiply_widely(a, b):
    wide = np.int32 if a.dtype.itemsize == 1 else np.float32
    return jax.lax.dot(a, b, preferred_element_type=wide)


@pytest.mark.parametrize("cpu", ["haswell", "alderlake", "znver4"])
@pytest.mark.parametrize("dtype", [jnp.int8, jnp.bfloat16])
def test_few_rows_read_all_their_narrow_weights_from_panels(tmp_path, dtype, cpu):
    x, w = np.ones((2, 2048), dtype), np.ones((2048, 2048), dtype)
    flags = "--bind=1", "--target-triple=x86_64-linux-gnu", f"--target-cpu={cpu}"
    emit(tmp_path, lower(multiply_widely, x, w), *flags)
    # What is not in panels is kept as it came, beside them.
    bound = re.search(r"MODEL_BOUND_BYTES\D+(\d+)", (tmp_path / "model.h").read_text())
    assert w.nbytes <= int(bound[1]) < 1.05 * w.nbytes


@pytest.mark.full
@pytest.mark.parametrize("cpu", ["neoverse-n1", "neoverse-n2"])
@pytest.mark.parametrize("rows", [2, 7, 20])
@pytest.mark.parametrize("dtype", [jnp.int8, jnp.uint8, jnp.bfloat16])
def test_aarch64_bound_narrow_weights_under_qemu(tmp_path, dtype, rows, cpu):
    x, w = (random.integers(16, size=shape).astype(dtype) for shape in [(rows, 2501), (2501, 999)])
    flags = "--bind=1", "--target-triple=aarch64-linux-gnu", f"--target-cpu={cpu}"
    emit(tmp_path, lower(multiply_widely, x, w), *flags)
    want = (x.astype(float) @ w.astype(float)).astype(jax.eval_shape(multiply_widely, x, w).dtype)
    compiler = "aarch64-linux-gnu-gcc", "-static", "-lm"
    run_bound(tmp_path, x, w, want, compiler, ["qemu-aarch64", "-cpu", "max"])


@pytest.mark.full
@pytest.mark.parametrize("cpu", ["neoverse-n1", "neoverse-n2"])
@pytest.mark.parametrize("sizes", [(67, 67, 67), (5, 130, 40), (16, 2501, 24)])
@pytest.mark.parametrize("types", ["int8 int8", "uint8 int8", "int8 uint8", "bfloat16 bfloat16"])
def test_aarch64_narrow_products_under_qemu(tmp_path, types, sizes, cpu):
    a, b = (
        random.integers(256, size=shape).astype(jnp.dtype(name))
        for name, shape in zip(types.split(), (sizes[:2], sizes[1:]), strict=True)
    )
    emit(
        tmp_path,
        lower(multiply_widely, a, b),
        "--target-triple=aarch64-linux-gnu",
        f"--target-cpu={cpu}",
    )
    want = (a.astype(float) @ b.astype(float)).astype(jax.eval_shape(multiply_widely, a, b).dtype)
    options = {"compiler": "aarch64-linux-gnu-gcc", "under": ["qemu-aarch64", "-cpu", "max"]}
    run_from_c(tmp_path, (a, b), [want], ["-static", "-lm"], **options)


def run_negation(folder, flags, under=(), compiler=("cc",)):
    """What a C program prints that calls the model twice: its message, or else its results."""
    kind = "shared" if "--threads=2" in flags else "object"
    output = emit(folder, NEGATE, *flags, kind=kind)
    (folder / "main.c").write_text("""#include "model.h"
#include <stdio.h>
static _Alignas(MODEL_WORKSPACE_ALIGNMENT) char workspace[MODEL_WORKSPACE_BYTES];
int main(void) {
  for (int i = 0; i < 2; ++i) {
    float x[] = {1, 2}, y[] = {7, 7};
    const char *error = model(x, y, workspace);
    printf("%g %g %s\\n", y[0], y[1], error ? error : "done");
  }
}""")
    execute(*compiler, "main.c", output, f"-Wl,-rpath,{folder}", "-o", "main", cwd=folder)
    first, second = execute(*under, folder / "main", text=True).splitlines()
    assert first == second
    return first


def lacks(feature):
    return f"7 7 model: this CPU or its operating system lacks {feature}, "


ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs x86 code")


@ON_X86
def test_a_cpu_that_lacks_an_extension_gets_a_message(tmp_path):
    # No CPU has the extensions of both.
    printed = [
        run_negation(tmp_path, [f"--target-cpu={cpu}"]) for cpu in ("bdver4", "diamondrapids")
    ]
    refusals = [line for line in printed if line != "-1 -2 done"]
    assert refusals and all(re.match(lacks(r"\S+"), line) for line in refusals)


@ON_X86
def test_the_check_of_the_cpu_uses_no_extension(tmp_path):
    many = ", ".join(f"%x{i}: tensor<2xf32>" for i in range(20))
    text = NEGATE.replace("%x: tensor<2xf32>", f"%x: tensor<2xf32>, {many}")
    output = emit(tmp_path, text, "--target-cpu=diamondrapids")
    used = set()
    for function in "model", "model.check_cpu":
        code = execute("objdump", f"--disassemble={function}", "--no-show-raw-insn", output)
        used |= set(re.findall(r":\t(\S+)", code.decode()))
        assert not re.search(r"%[yz]mm|%k\d|%r(1[6-9]|[23]\d)", code.decode())
    assert {"cpuid", "xgetbv"} <= used
    assert not [name for name in used if re.match(r"v|\(bad|andn|bextr|bls|s..x|rorx", name)]


@ON_X86
@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="it needs qemu-user")
@pytest.mark.parametrize(
    "target, cpu, missing",
    [
        ("x86-64", "qemu64", None),
        ("x86-64-v2", "core2duo", "sse4.1"),
        ("x86-64-v2", "Nehalem", None),
        ("x86-64-v3", "Nehalem", "avx"),
        ("x86-64-v3", "SandyBridge", "avx2"),
        ("x86-64-v3", "Haswell", None),
        ("x86-64-v3", "Haswell,-xsave", "avx"),
        ("x86-64-v3", "Haswell,level=6", "avx2"),
        ("x86-64-v4", "Haswell", "avx512f"),
        ("znver3", "Haswell", "sse4a"),
    ],
)
@pytest.mark.parametrize("threads", [1, pytest.param(2, marks=pytest.mark.full)])
def test_older_x86_under_qemu(tmp_path, target, cpu, missing, threads):
    flags = [f"--target-cpu={target}", f"--threads={threads}"]
    printed = run_negation(tmp_path, flags, under=["qemu-x86_64", "-cpu", cpu])
    assert printed.startswith(lacks(missing) if missing else "-1 -2 done")


@pytest.mark.full
@pytest.mark.parametrize(
    "target, cpu, missing",
    [
        ("generic", "cortex-a53", None),
        ("neoverse-n1", "cortex-a53", "lse"),
        ("neoverse-n1", "neoverse-n1", None),
        ("neoverse-v1", "neoverse-n1", "sve"),
        ("neoverse-n2", "max", None),
    ],
)
def test_older_aarch64_under_qemu(tmp_path, target, cpu, missing):
    flags = ["--target-triple=aarch64-linux-gnu", f"--target-cpu={target}"]
    compiler = ["aarch64-linux-gnu-gcc", "-static"]
    printed = run_negation(tmp_path, flags, ["qemu-aarch64", "-cpu", cpu], compiler)
    assert printed.startswith(lacks(missing) if missing else "-1 -2 done")


def call_shared(path, x, result, misalignment=0):
    function = ctypes.CDLL(str(path)).model
    function.restype = ctypes.c_char_p
    function.argtypes = [ctypes.c_void_p] * 3
    workspace = np.empty(1 << 16, np.uint8)
    start = workspace.ctypes.data + -workspace.ctypes.data % 64 + misalignment
    return function(x.ctypes.data, result.ctypes.data, start)


def test_shared_library_checks_its_workspace(tmp_path):
    library, y = emit(tmp_path, NEGATE, kind="shared"), np.zeros(2, np.float32)
    assert b"not aligned to 64" in call_shared(library, np.float32([1, 2]), y, misalignment=4)
    assert call_shared(library, np.float32([1, 2]), y) is None
    assert y.tolist() == [-1, -2]


def test_shared_library_holds_the_runtime_and_reports_failures(tmp_path):
    check = "check.expect_eq %x, %y : tensor<2xf32>\n  return"
    library = emit(tmp_path, NEGATE.replace("return", check), kind="shared")
    assert list_symbols(library, "--dynamic", "--defined-only") == {"model"}
    y = np.ones(2, np.float32)
    assert b"expect_eq" in call_shared(library, np.float32([1, 2]), y)
    assert call_shared(library, np.float32([0, 0]), y) is None


def test_names_from_the_input_stay_text(tmp_path):
    source = tmp_path / "2 fast*.mlir"
    source.write_text(NEGATE.replace("@main", '@"*/\\0A#error\\00 \\\\"'))
    output = emit(tmp_path, "", source)
    assert list_symbols(output, "--extern-only") == {"model_2_fast_"}
    assert all(re.fullmatch(r"[\w.]+", name) for name in list_symbols(output))
    for language in "c", "c++":
        execute("cc", "-Wall", "-Werror", "-fsyntax-only", "-x", language, tmp_path / "model.h")


@pytest.mark.parametrize(
    "text, flag, message",
    [
        (NEGATE, "--entry-name=a-b", "not a C identifier"),
        (NEGATE, "--entry-name=class", "reserved in C or C++"),
        (NEGATE, "--entry-name=exp", "a name in the C library"),
        (NEGATE, "--threads=0", "--threads must be from 1"),
        (NEGATE, "--function=f", "defines no function @f"),
        (NEGATE, "--canonicalize", "take no passes"),
        (NEGATE, "--target=cuda", "need --target=cpu"),
        (NEGATE, "--header=/no/such/model.h", "/no/such/model.h"),
        (NEGATE, "--target-triple=aarch64-linux-gnu", "needs CC to name a C compiler"),
        (NEGATE.replace("2x", "?x"), "--specialize", "<stdin>:1:1: error: --specialize needs"),
        (NEGATE.replace("2x", "?x"), "--estimates=2x2", "has another rank"),
        (
            NEGATE.replace("neg %x :", 'custom_call "a b"(%x) [] : (tensor<2xf32>) ->'),
            "-O0",
            "must be a C identifier",
        ),
    ],
    ids=lambda value: "program" if "\n" in value else None,
)
def test_a_refusal_keeps_the_old_output(tmp_path, text, flag, message):
    output = tmp_path / "libmodel.so"
    output.write_text("old")
    environment = {name: value for name, value in os.environ.items() if name != "CC"}
    done = run_tool("tensor-opt", "--emit=shared", "-o", output, flag, stdin=text, env=environment)
    assert done.returncode == 1 and message in done.stderr
    assert output.read_text() == "old" and list(tmp_path.iterdir()) == [output]
