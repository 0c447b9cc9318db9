"""tensor_opt.Builder and tensor_opt.ops. The C++ builder's own tests cover the ops in depth."""

import ast
import ctypes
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
    "numbers": (
        lambda a, _: ops.select(ops.gt(a, 0), ops.clamp(1, a, 5), 7) + ops.max(A[0], a, [1]),
        np.where(A > 0, A.clip(1, 5), 7) + np.maximum(A[0], A),
    ),
    "fma": (lambda a, _: ops.fma(a, 2, a), 3 * A),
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
            at,
            ops.slice(a, [0, 0], [2, 3]),
            on_scalars(ops.add),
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


def softmax(x):
    exp = ops.exp(2 * x)
    return ops.div(exp, ops.reduce(exp, zero(x), on_scalars(ops.add), [1]), [0])


def rows(x):
    return ops.get_dimension_size(x, 0)


def solve(x):
    diagonal = ops.broadcast_in_dim(x, [None, 1, 3], [0, 2])
    return ops.thomas_solve(0 * diagonal, diagonal * 0 + 2, 0 * diagonal, diagonal)


def repeat(x):
    def body(count, carry):
        return [count + 1, carry * 2]

    def on_carries(function):
        builder = Builder()
        carries = builder.parameter(0, [], x.dtype), builder.parameter(1, x.shape, x.dtype)
        return builder.build(function(*carries))

    return ops.while_loop(on_carries(lambda n, _: n < 3), on_carries(body), [zero(x), x])[1]


STATE = np.uint64([1, 2])

# Each takes a matrix of three columns and any number of rows.
UNKNOWN_SIZES = {
    "scalar": (lambda x: 1 - x * 2, lambda x: 1 - x * 2),
    "size-1": (lambda x: x * A[:1], lambda x: x * A[:1]),
    "softmax": (softmax, lambda x: np.exp(2 * x) / np.exp(2 * x).sum(1, keepdims=True)),
    "outer": (
        lambda x: ops.reshape(x, [None, 1]) * ops.reshape(x, [1, None]),
        lambda x: np.outer(x, x),
    ),
    "size": (lambda x: x * ops.convert_element_type(rows(x), x.dtype), lambda x: x * len(x)),
    "reshape": (lambda x: ops.dynamic_reshape(x, [3, rows(x)]), lambda x: x.reshape(3, len(x))),
    "broadcast": (
        lambda x: ops.dynamic_broadcast_in_dim(x, [rows(x) + 1, rows(x), 3], [1, 2]),
        lambda x: np.broadcast_to(x, (len(x) + 1, *x.shape)),
    ),
    "slice": (lambda x: ops.slice_in_minor_dims(x, [1], [2]), lambda x: x[:, 1:2]),
    "iota": (
        lambda x: ops.dynamic_iota(x.builder, x.dtype, [2, rows(x)], 1),
        lambda x: np.tile(np.arange(len(x), dtype=x.dtype), (2, 1)),
    ),
    "pad": (
        lambda x: ops.dynamic_pad(x, zero(x), [0, rows(x)], [0, 1]),
        lambda x: np.pad(x, ((0, 0), (len(x), 1))),
    ),
    "sized_slice": (
        lambda x: ops.sized_slice(x, [rows(x)] * 2, [rows(x) / 2, 2], [1, 2]),
        lambda x: x[len(x) - len(x) // 2 :, ::2],
    ),
    "gather": (
        lambda x: ops.dynamic_gather(
            x,
            x.builder.constant(np.int32([2, 0])),
            [rows(x), 2],
            offset_dims=[0],
            collapsed_slice_dims=[1],
            start_index_map=[1],
            index_vector_dim=1,
        ),
        lambda x: x[:, [2, 0]],
    ),
    "bits": (
        lambda x: ops.dynamic_rng_bit_generator(
            "philox", x.builder.constant(STATE), [rows(x)], np.uint32
        )[1],
        lambda x: evaluate(lambda s: ops.rng_bit_generator("philox", s, [5], np.uint32)[1], STATE)[
            : len(x)
        ],
    ),
    "solve": (solve, lambda x: x[:, None] / 2),
    "while": (repeat, lambda x: 8 * x),
}


@pytest.mark.parametrize("name", UNKNOWN_SIZES)
def test_unknown_sizes_broadcast_and_reshape(name, optimize):
    function, reference = UNKNOWN_SIZES[name]
    x = Builder().parameter(0, [None, 3], np.float32)
    compiled = tensor_opt.compile(x.builder.build(function(x)), optimize=optimize)
    for count in 0, 1, 5:
        argument = np.linspace(-1, 1, 3 * count, dtype=np.float32).reshape(count, 3)
        assert_close(compiled(argument), reference(argument))


def test_a_shape_assertion():
    x = Builder().parameter(0, [None], np.float32)
    ops.shape_assertion(ops.lt(rows(x), rows(x) * rows(x)), "{0} is too few", [rows(x)])
    compiled = tensor_opt.compile(x.builder.build(-x))
    assert_close(compiled(A[0]), -A[0])
    with pytest.raises(tensor_opt.CompileError, match="1 is too few"):
        compiled(A[0, :1])


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x, n: ops.reshape(x, [None, 2]), r"takes shape \[3\] to \[1, 2\]"),
        (lambda x, n: ops.dynamic_reshape(x, [n]), "not from their values"),
        (lambda x, n: ops.dynamic_reshape(x, [-rows(x)]), "negative size -3"),
        (lambda x, n: ops.custom_call(x.builder, "f", [-rows(x)], [([None], "f")]), "size -3"),
    ],
)
def test_a_call_whose_sizes_do_not_fit(function, message):
    builder = Builder()
    parameters = builder.parameter(0, [None], np.float32), builder.parameter(1, [], np.int64)
    with pytest.raises(tensor_opt.CompileError, match=f"test_builder.py:.*{message}"):
        tensor_opt.compile(builder.build(function(*parameters)))(A[0], 3)


def test_a_custom_call():
    integers = ctypes.POINTER(ctypes.c_int64)

    @ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(integers), integers)
    def scale(context, buffers, parameters):
        x, size, y = buffers[:3]
        for i in range(size[0]):
            y[i] = x[i] * parameters[0]

    x = Builder().parameter(0, [None], np.int64)
    (y,) = ops.custom_call(x.builder, "scale", [x, rows(x)], [(x.shape, x.dtype)], parameters=[3])
    computation = x.builder.build(y + 1)
    compiled = tensor_opt.compile(computation, custom_calls={"scale": scale})
    del scale
    gc.collect()
    for count in 2, 5:
        assert_close(compiled(np.arange(count)), 3 * np.arange(count) + 1)
    with pytest.raises(tensor_opt.CompileError, match="no function 'scale'"):
        tensor_opt.compile(computation)(np.arange(2))
    with pytest.raises(TypeError, match="'scale' needs a ctypes function"):
        tensor_opt.compile(computation, custom_calls={"scale": print})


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
    with pytest.raises(TypeError, match="at least one Op"):
        ops.add(1, 2)
    assert x not in [None]
    with pytest.raises(TypeError, match="received int"):
        x.builder.build(3)
    with pytest.raises(tensor_opt.CompileError, match="i32.*f64"):
        x.builder.build(x * 0.5)


def test_every_function_of_the_header_is_there():
    header = (ROOT / "include/TensorOpt/Client/Ops.h").read_text()
    declared = re.findall(r"^(?:Ops?|std::array<Op, \d>) (\w+)\(", header, re.M)
    names = {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), name) for name in declared}
    assert names - set(dir(ops)) == {"parameter", "constant"}  # Methods of Builder.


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
