"""The Python package: arguments, results, errors, threads and signals."""

import gc
import pickle
import re
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import ROOT, check_jax, lower, run_python, run_tool
from long_programs import elementwise_chain
from programs_for_tools import (
    CHECK_EQUAL,
    ELEMENT_TYPES,
    ENDLESS,
    TOO_LARGE,
    UNSUPPORTED,
    add,
    identity,
)

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.mark.parametrize("name", ELEMENT_TYPES)
def test_every_type_passes_through(name):
    x = np.array([1, 0, 3]).astype(ELEMENT_TYPES[name])
    result = tensor_opt.compile(identity(f"3x{name}"))(x)
    np.testing.assert_array_equal(result, x, strict=True)
    assert not np.shares_memory(result, x)


def test_one_result_is_an_array_and_others_a_tuple():
    assert tensor_opt.compile(identity())() == ()
    assert type(tensor_opt.compile(identity("f32"))(np.float32(1))) is np.ndarray
    scalar, empty = tensor_opt.compile(identity("i32", "0x2xf64"))(7, np.empty((0, 2)))
    assert (scalar.shape, scalar, empty.shape) == ((), 7, (0, 2))


@pytest.mark.parametrize(
    "x",
    [
        np.asfortranarray(MATRIX),
        np.repeat(MATRIX, 2, axis=1)[:, ::2],
        MATRIX[::-1].copy()[::-1],
        MATRIX.astype(">f4"),
        np.frombuffer(MATRIX.tobytes(), np.float32).reshape(2, 3),
        np.frombuffer(b"x" + MATRIX.tobytes(), np.float32, offset=1).reshape(2, 3),
        memoryview(MATRIX),
        jnp.asarray(MATRIX),
    ],
    ids="fortran strided reversed big-endian read-only unaligned buffer jax".split(),
)
def test_any_layout_gives_the_same_result(x):
    np.testing.assert_array_equal(tensor_opt.compile(add("2x3xf32"))(x, MATRIX), 2 * MATRIX)


def test_bf16_as_numpy_loads_it():
    x = np.array([1.5, -2], ELEMENT_TYPES["bf16"])
    result = tensor_opt.compile(identity("2xbf16"))(x.view("V2"))
    np.testing.assert_array_equal(result, x, strict=True)


def test_python_numbers_take_the_type_of_the_argument():
    assert tensor_opt.compile(add("f32"))(1, 0.5) == 1.5
    add_bytes = tensor_opt.compile(add("i8"))
    with pytest.raises(TypeError, match="expected i8, but received f64"):
        add_bytes(1, 0.5)
    with pytest.raises(OverflowError):
        add_bytes(1, 300)


def test_dense_arguments_are_not_copied_or_kept():
    x = np.ones(1 << 20, np.float32)
    total = tensor_opt.compile(lower(jnp.sum, x))
    references = sys.getrefcount(x)
    tracemalloc.start()
    assert total(x) == x.size
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 100
    assert sys.getrefcount(x) == references


def test_a_result_is_recycled_only_when_nobody_holds_it():
    x = np.ones(100_000, np.float32)
    function = tensor_opt.compile(add("100000xf32"))
    view = function(x, x)[10:]
    second = function(x, 2 * x)
    address = second.ctypes.data
    del second
    assert function(x, 3 * x).ctypes.data == address
    del function
    gc.collect()
    assert (view == 2).all() and view.flags.writeable


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([MATRIX], TypeError, "expects 2 arguments, but received 1"),
        ([MATRIX, MATRIX.T], ValueError, "argument 1 .* expected 2x3xf32, but received 3x2xf32"),
        ([MATRIX.astype(float), MATRIX], TypeError, r"received 2x3xf64.*astype\(np.float32\)"),
        ([None, MATRIX], TypeError, "expected 2x3xf32, but received NoneType"),
        (["text", MATRIX], TypeError, "expected 2x3xf32, but received str"),
    ],
)
def test_wrong_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        tensor_opt.compile(add("2x3xf32"))(*arguments)


def test_wrong_use():
    with pytest.raises(TypeError, match="as_text"):
        tensor_opt.compile(jnp.sin)
    with pytest.raises(ValueError, match="threads must be"):
        tensor_opt.compile(identity(), threads=0)
    with pytest.raises(TypeError, match="keyword"):
        tensor_opt.compile(identity())(x=1)
    with pytest.raises(TypeError):
        tensor_opt.Function.__new__(tensor_opt.Function)()


def test_a_compile_error_has_its_place():
    with pytest.raises(tensor_opt.CompileError, match="<program>:2:8: .*no_such_op") as caught:
        tensor_opt.compile(UNSUPPORTED)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.line, error.column) == (2, 8)


@pytest.mark.parametrize(
    "text", ["", b"\xff\x00\x80", add("f32")[:60], "func.func private @main()"]
)
def test_what_is_no_program(text):
    with pytest.raises(tensor_opt.CompileError):
        tensor_opt.compile(text)


def test_only_the_chosen_function_must_be_supported():
    assert tensor_opt.compile(UNSUPPORTED + add("i32", "sum"), function="sum")(1, 2) == 3


def test_a_failed_check_raises():
    check = tensor_opt.compile(CHECK_EQUAL)
    with pytest.raises(tensor_opt.ExecutionError, match="expect_eq"):
        check(1, 2)
    assert check(1, 1) == 1


def test_too_large_a_result_raises():
    with pytest.raises(MemoryError):
        tensor_opt.compile(TOO_LARGE)()


def test_unknown_sizes_follow_the_call():
    function = tensor_opt.compile(add("?x3xf32"))
    assert repr(function) == "<tensor_opt.Function @main(?x3xf32, ?x3xf32) -> (?x3xf32)>"
    for x in MATRIX, MATRIX[:1], MATRIX[:0], MATRIX:
        np.testing.assert_array_equal(function(x, x), 2 * x, strict=True)
    with pytest.raises(ValueError, match=r"expected \?x3xf32, but received 3x2xf32"):
        function(MATRIX.T, MATRIX.T)
    with pytest.raises(ValueError):
        function(MATRIX, MATRIX[:1])


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.float16, np.float64, np.complex64])
def test_large_constants_are_bound_by_address(dtype):
    table = np.random.default_rng(0).integers(0, 3, 5000).astype(dtype)
    check_jax(lambda at: jnp.asarray(table)[at], np.array([0, 1, 2, 3, 77, 4999]), rtol=0)


def test_programs_that_name_the_same_blob_keep_their_own(tmp_path):
    for value in np.arange(8, dtype=np.float32):
        text = f"""func.func @main() -> tensor<f32> {{
          %c = stablehlo.constant dense_resource<w> : tensor<f32>
          return %c : tensor<f32>
        }}
        {{-# dialect_resources: {{ builtin: {{ w: "0x40000000{value.tobytes().hex()}" }} }} #-}}"""
        assert tensor_opt.compile(text)() == value
    # A bytes object is not aligned as that blob asks.
    run_tool("tensor-opt", "--emit-bytecode", "-o", tmp_path / "a.mlirbc", stdin=text)
    copies = [(tmp_path / "a.mlirbc").read_bytes() for _ in range(4)]
    assert [tensor_opt.compile(bytecode)() for bytecode in copies] == [value] * 4


def test_bytecode_of_a_blob_with_a_wide_alignment_opens(tmp_path):
    text = """func.func @main() -> tensor<f32> {
      %c = stablehlo.constant dense_resource<w> : tensor<f32>
      return %c : tensor<f32>
    }
    {-# dialect_resources: { builtin: { w: "0x0010000000000040" } } #-}"""
    run_tool("tensor-opt", "--emit-bytecode", "-o", tmp_path / "a.mlirbc", stdin=text, check=True)
    assert tensor_opt.compile((tmp_path / "a.mlirbc").read_bytes())() == 2


def test_threads_share_a_function():
    function = tensor_opt.compile(add("?xi32"))

    def is_right(task):
        x = np.full(1 + task % 2 * 200_000, task, np.int32)
        return (function(x, x) == 2 * task).all()

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, range(200)))


def test_ctrl_c_ends_an_endless_loop():
    # The timer's thread runs only if the call releases the GIL. The first signal raises nothing.
    script = f"""
import os, signal, threading, tensor_opt
def interrupt_soon():
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
def carry_on(*_):
    print("carrying on")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    interrupt_soon()
endless = tensor_opt.compile({ENDLESS!r})
endless(-1)
signal.signal(signal.SIGINT, carry_on)
try:
    interrupt_soon()
    endless(1)
except KeyboardInterrupt:
    print("interrupted", endless(-1))
"""
    assert run_python("-c", script) == "carrying on\ninterrupted -1.0\n"


@pytest.mark.parametrize("sizes, target", [("4096x", "cpu"), ("?x", "cpu"), ("4096x", "gpu-sim")])
def test_ctrl_c_ends_a_compilation(sizes, target, tmp_path):
    """Nothing of the stopped work may reach a cache. With `?`, it must not pass for a refusal."""
    (tmp_path / "long.mlir").write_text(elementwise_chain(3000).replace("4096x", sizes))
    script = f"""
import os, signal, threading, time, numpy as np, tensor_opt
signal.signal(signal.SIGINT, signal.default_int_handler)
text, x = open({str(tmp_path / "long.mlir")!r}).read(), np.full(4096, 0.01, np.float32)
def attempt(**options):
    return tensor_opt.compile(text, target={target!r}, **options)(x, x)
def interrupt_in(seconds):
    threading.Timer(seconds, os.kill, (os.getpid(), signal.SIGINT)).start()
start = time.process_time(), time.monotonic()
expected = attempt()
work, seconds = time.process_time() - start[0], time.monotonic() - start[1]
start = time.process_time()
try:
    interrupt_in(seconds / 20)
    attempt()
except KeyboardInterrupt:
    print("early", time.process_time() - start < work / 2)
signal.signal(signal.SIGINT, lambda *_: None)
interrupt_in(seconds / 2)
for _ in range(2):
    np.testing.assert_array_equal(attempt(cache_dir={str(tmp_path)!r}), expected)
"""
    assert run_python("-c", script) == "early True\n"


def test_a_forked_child_runs_and_compiles():
    script = f"""
import os, numpy as np, tensor_opt
function = tensor_opt.compile({add("?xf32")!r})
x = np.ones(1 << 20, np.float32)
function(x, x)
if os.fork() == 0:
    print(function(x, x).mean(), function(x[:3], x[:3]).sum())
else:
    assert os.wait()[1] == 0
"""
    assert run_python("-c", script) == "2.0 6.0\n"


def test_memory_stays_flat(full):
    script = f"""
import resource, numpy as np, tensor_opt
def peak_after(rounds):
    for size in range(1, rounds):
        x = np.ones(size, np.float32)
        tensor_opt.compile({add("?xf32")!r})(x, x)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak_after(40)
print(peak_after({10_000 if full else 150}) - before)
"""
    assert int(run_python("-c", script, timeout=600)) < 2048  # KiB


def test_the_example_runs():
    assert "XLA agrees" in run_python(ROOT / "examples" / "heat_equation.py")


@pytest.mark.parametrize("page", ["python.md", "python-builder.md"])
def test_the_code_in_the_docs_runs(page, capsys):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    exec("\n".join(blocks), {})
    assert ("[[3. 0. 0. 0.]" if page == "python.md" else "[2. ") in capsys.readouterr().out
