"""tensor_opt.Builder and tensor_opt.ops. The C++ builder's own tests cover the ops in depth."""

import ast
import gc
import operator
import pickle
import re
import sys

import jax.numpy as jnp
import numpy as np
import pytest
from nanobind.stubgen import StubGen

import tensor_opt
from harness import ROOT, assert_close
from tensor_opt import Builder, ops

A = np.float32([[4, 1, 0.5], [1, 5, -2], [0.5, -2, 6]])
AT = np.int32([[2], [0]])


def trace(function, *examples):
    builder = Builder()
    return builder.build(
        function(*(builder.parameter(i, x.shape, x.dtype) for i, x in enumerate(examples)))
    )


def evaluate(function, *arguments):
    return tensor_opt.compile(trace(function, *arguments))(*arguments)


def on_scalars(function, count=2):
    return trace(function, *[np.float32(0)] * count)


def zero(x):
    return ops.zero(x.builder, x.dtype)


# A case for each function whose arguments Python rearranges.
CASES = {
    "broadcast": (lambda a, _: ops.sub(a, a.builder.constant(A[0]), [0]), A - A[0][:, None]),
    "iota": (lambda a, _: ops.iota(a.builder, "int32", [2, 2], 1), np.int32([[0, 1], [0, 1]])),
    "compare": (lambda a, _: ops.compare(a, ops.one(a.builder, np.float32), "ge"), A >= 1),
    "convert": (lambda a, _: ops.convert_element_type(a, jnp.bfloat16), A.astype(jnp.bfloat16)),
    "concat": (lambda a, _: ops.concat_in_dim([a, -a], 1), np.hstack([A, -A])),
    "slice": (lambda a, _: ops.slice_in_minor_dims(a, [1], [3]), A[:, 1:]),
    "gather": (
        lambda a, at: ops.gather(
            a,
            at,
            [1, 3],
            offset_dims=[1],
            collapsed_slice_dims=[0],
            start_index_map=[0],
            index_vector_dim=1,
        ),
        A[[2, 0]],
    ),
    "scatter": (
        lambda a, at: ops.scatter(
            a,
            ops.slice(a, [0, 0], [2, 3]),
            indices=at,
            combiner=on_scalars(ops.add),
            update_window_dims=[1],
            inserted_window_dims=[0],
            scatter_dims_to_operand_dims=[0],
            index_vector_dim=1,
        ),
        A + np.stack([A[1], 0 * A[0], A[0]]),
    ),
    "reduce": (lambda a, _: ops.reduce(a, zero(a), on_scalars(ops.add), [1]), A.sum(1)),
    "reduce-two": (
        lambda a, _: ops.reduce(
            [a, a], [zero(a)] * 2, on_scalars(lambda s, m, x, y: [s + x, ops.max(m, y)], 4), [0]
        )[1],
        A.max(0),
    ),
    "window": (
        lambda a, _: ops.reduce_window(
            a, zero(a), on_scalars(ops.add), [1, 2], strides=[2, 1], padding_low=[0, 1]
        ),
        (A + np.pad(A, [(0, 0), (1, 0)])[:, :3])[::2],
    ),
    "select-and-scatter": (
        lambda a, _: ops.select_and_scatter(
            a,
            on_scalars(ops.ge),
            [1, 3],
            ops.slice(a, [0, 0], [3, 1]),
            zero(a),
            on_scalars(ops.add),
        ),
        np.diag(A[:, 0]),
    ),
    "scan": (lambda a, _: ops.scan(a, zero(a), on_scalars(ops.add), 1), A.cumsum(1)),
    "sort": (lambda a, _: ops.sort([a], on_scalars(ops.lt)), np.sort(A)),
    "dot": (
        lambda a, _: ops.dot_general(a, a * A, lhs_contracting=[0], rhs_contracting=[1]),
        A.T @ (A * A).T,
    ),
    "convolution": (
        lambda a, _: ops.convolution(
            ops.broadcast(a, [1]), ops.broadcast(a, [1]), padding_high=[2]
        ),
        np.float32([[[(A[:, k:] * A[:, : 3 - k]).sum() for k in range(3)]]]),
    ),
    "fft": (lambda a, _: ops.fft(a, "rfft", [3]), np.fft.rfft(A)),
    "band": (lambda a, _: ops.matrix_band_part(a, -1, 0), np.tril(A)),
    "solve": (
        lambda a, _: ops.triangular_solve(ops.cholesky(a, True)[0], a, left_side=True, lower=True),
        np.linalg.cholesky(A).T,
    ),
    "while": (
        lambda a, _: ops.while_loop(
            on_scalars(lambda x: x < 100, 1), on_scalars(lambda x: 2 * x + 1, 1), [zero(a)]
        ),
        np.float32(127),
    ),
    "conditional": (
        lambda a, _: ops.conditional(zero(a) > 1, [trace(ops.exp, A), trace(abs, A)], [a]),
        abs(A),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_op(name):
    function, expected = CASES[name]
    assert_close(evaluate(function, A, AT), np.asarray(expected), atol=1e-5)


def test_operators_take_ops_numbers_and_arrays():
    x, y = np.int64([7, 2, 3]), np.int64([2, 2, 4])
    names = "add sub mul mod pow and_ or_ xor lshift rshift eq ne lt le gt ge".split()

    def apply(a, b):
        pairs = (a, b), (a, 2), (9, b), (x, b)
        return [getattr(operator, name)(*pair) for name in names for pair in pairs] + [
            -a, ~a, a @ b, a + (2**60 + 1),
        ]  # fmt: skip

    for got, want in zip(evaluate(apply, x, y), apply(x, y), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def test_unknown_sizes_and_pickling():
    x = Builder("double").parameter(0, [None, 3], "float32")
    gc.collect()
    twice = x + x
    assert (twice.shape, twice.dtype) == ((None, 3), np.float32)
    computation = x.builder.build()
    assert computation.name == "double" and "topt.add" in computation.text()
    assert_close(pickle.loads(pickle.dumps(tensor_opt.compile(computation)))(A), 2 * A)


def test_the_first_error_is_kept_with_its_line():
    builder = Builder()
    x = builder.constant([1, 2], np.float32)
    wrong, line = x + builder.constant(A[0]), sys._getframe().f_lineno
    result = ops.reshape(wrong * 2, [7])
    message = rf"test_builder.py:{line}:.*add.*2xf32.*3xf32"
    with pytest.raises(tensor_opt.CompileError, match=message):
        builder.build(result)


def test_wrong_use():
    x = Builder().parameter(0, [2], np.int32)
    with pytest.raises(TypeError, match="no value until"):
        bool(x > 0)
    with pytest.raises(TypeError, match="dtype object is not supported"):
        x.builder.parameter(1, [], object)
    with pytest.raises(ValueError, match="one of fft, .*'dft'"):
        ops.fft(x, "dft", [2])
    with pytest.raises(ValueError, match="at least one"):
        ops.concat_in_dim([], 0)
    with pytest.raises(TypeError, match="received int"):
        x.builder.build(3)
    with pytest.raises(tensor_opt.CompileError, match="i32.*f64"):
        x.builder.build(x * 0.5)


def test_every_function_of_the_header_is_there():
    header = (ROOT / "include/TensorOpt/Client/Ops.h").read_text()
    declared = re.findall(r"^(?:Ops?|std::array<Op, \d>) (\w+)\(", header, re.M)
    names = {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), name) for name in declared}
    # The first two are methods of Builder; a custom call needs a function in C.
    assert names - set(dir(ops)) == {"parameter", "constant", "custom_call"}


def test_the_stub_is_current():
    """To renew it, run this and then `./dev format`:

    .venv/bin/python -m nanobind.stubgen -m tensor_opt._native.ops -o python/tensor_opt/ops.pyi
    """
    generator = StubGen(tensor_opt._native.ops)
    generator.put(tensor_opt._native.ops)
    committed = (ROOT / "python/tensor_opt/ops.pyi").read_text()

    def functions(text):
        return [ast.dump(node) for node in ast.parse(text).body if hasattr(node, "args")]

    assert functions(committed) == functions(generator.get())
