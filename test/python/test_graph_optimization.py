"""Rewrites of the graph keep results: optimised, a program gives what it gives at -O0."""

import itertools
import operator

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

from harness import assert_close, check_jax, check_text, lower, run, run_tool

INTEGERS = [np.int8, np.uint8, np.int32, np.int64, np.uint64]
FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def edge_values(dtype):
    if dtype is np.bool_:
        return np.array([False, True])
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max, info.min, -1, -7]
        return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)
    info = ml_dtypes.finfo(dtype)
    tiny = float(info.smallest_subnormal)
    values = [0.0, -0.0, 1, -0.5, 2.5, 300, -tiny, float(info.max), np.inf, -np.inf, np.nan]
    return np.array(values).astype(dtype)


def optimized_text(text):
    done = run_tool("tensor-opt", "--topt-import", "--topt-optimize-graph", "-", stdin=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def assert_same_as_plain(text, *arguments):
    check_text(text, arguments, run(text, *arguments, optimize=False), rtol=0)


def foldable_ops(dtype):
    """Functions of two arrays."""
    ops = [lax.max, lax.min, lax.eq, lax.ne, lax.lt, lax.le, lax.gt, lax.ge]
    targets = [np.bool_, *INTEGERS, *FLOATS]
    unary = [lambda x, to=to: lax.convert_element_type(x, to) for to in targets]
    if dtype not in FLOATS:
        ops += [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor]
        unary += [lax.bitwise_not]
    if dtype is not np.bool_:
        ops += [lax.add, lax.sub, lax.mul, lax.div]
        unary += [lax.neg, jnp.abs]
    if dtype in INTEGERS:
        ops += [lax.rem, lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic]
        ops += [lambda x, y: lax.clamp(y, x, y + y)]
        unary += [lax.sign, lax.population_count, lax.clz]
    if dtype in FLOATS:
        unary += [lax.floor, lax.ceil, lax.round, jnp.round, lax.sqrt, lax.is_finite]
    return ops + [lambda x, _, f=f: f(x) for f in unary]


@pytest.mark.parametrize("dtype", [np.bool_, *INTEGERS, *FLOATS])
def test_folded_constants_equal_computed_ones(dtype):
    x, y = (grid.ravel() for grid in np.meshgrid(edge_values(dtype), edge_values(dtype)))
    text = lower(lambda: [op(jnp.asarray(x), jnp.asarray(y)) for op in foldable_ops(dtype)])
    remaining = [line for line in optimized_text(text).splitlines() if "= topt." in line]
    assert all("topt.constant" in line for line in remaining)
    assert_same_as_plain(text)


@pytest.mark.parametrize("dtype", [np.int8, np.bool_, np.float32, np.uint8])
@pytest.mark.sample(2)
def test_one_constant_operand(dtype):
    x = edge_values(dtype)
    constants = x if dtype is np.bool_ else x[[0, 1, 2, 5, 8, 9]]
    ops = [op for op in foldable_ops(dtype) if op.__name__ not in ("<lambda>", "le", "ge", "gt")]

    def function(x):
        others = [x, *(jnp.full_like(x, c) for c in constants)]
        return [jnp.stack([op(x, y) for y in others] + [op(y, x) for y in others]) for op in ops]

    assert_same_as_plain(lower(function, x), x)


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, np.uint8, np.int32, np.float16, np.float32])
def test_two_conversions(dtype):
    x = edge_values(dtype)
    types = [np.bool_, np.uint8, np.int16, np.uint32, ml_dtypes.bfloat16, np.float32]
    text = lower(lambda x: [jnp.stack([x.astype(a).astype(b) for a in types]) for b in types], x)
    assert_same_as_plain(text, x)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_constant_powers_are_within_4_ulp(dtype):
    info = np.finfo(dtype)
    bits = np.random.default_rng(0).bytes(100_000 * info.bits // 8)
    x = np.concatenate([edge_values(dtype), np.frombuffer(bits, dtype)])
    exponents = [-2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4]
    text = lower(lambda x: [lax.pow(x, dtype(exponent)) for exponent in exponents], x)
    assert "topt.pow" not in optimized_text(text)
    for exponent, got in zip(exponents, run(text, x), strict=True):
        with np.errstate(all="ignore"):
            # An array of exponents keeps numpy from taking a square root itself.
            exact = np.power(x + np.longdouble(-0.0), np.full(x.shape, exponent, np.longdouble))
            want = exact.astype(dtype)
            ordinary = np.isfinite(want) & (exact != 0)
            error = np.abs(got - exact)[ordinary] / np.spacing(np.abs(want[ordinary]))
        assert error.max() <= 4, exponent
        assert_close(got[~ordinary], want[~ordinary], rtol=0, label=f"exponent {exponent}")


def random_move(rng, x):
    """One op that moves data, chosen so that the tensor stays small."""
    axes, shape = np.arange(x.ndim), np.array(x.shape, int)
    axis = rng.integers(x.ndim + 1)
    match rng.integers(10):
        case 0:
            return x.transpose(rng.permutation(axes))
        case 1 if x.ndim < 4:
            size = rng.integers(1, 3)
            kept = [d + (d >= axis) for d in axes]
            return lax.broadcast_in_dim(x, np.insert(shape, axis, size).tolist(), kept)
        case 2:
            return x.reshape(rng.permutation(shape))
        case 3:
            return x.reshape([n for n in shape if n != 1] + [1] * rng.integers(2))
        case 4:
            start = rng.integers(0, shape)
            return lax.slice(x, start, rng.integers(start, shape) + 1, rng.integers(1, 3, x.ndim))
        case 5 if x.size < 200:
            config = [(rng.integers(-1, 2) * (n > 1), *(rng.random(2) < 0.2) * 1) for n in shape]
            return lax.pad(x, np.int32(-1), config)
        case 6 if axis < x.ndim and x.size < 200:
            return lax.concatenate([x, lax.broadcasted_iota(np.int32, x.shape, axis), -x], axis)
        case 7:
            return lax.rev(x, axes[rng.random(x.ndim) < 0.5])
        case 8 if x.ndim:
            return lax.dynamic_slice(x, rng.integers(0, 5, x.ndim), rng.integers(1, shape + 1))
    return x * 3 - 1


@pytest.mark.sample(5)
@pytest.mark.parametrize("seed", range(30))
def test_chains_of_moves(seed):
    x = np.arange(60, dtype=np.int32).reshape(3, 1, 4, 5)

    def function(argument):
        rng = np.random.default_rng(seed)
        results = [argument] * 16 + [jnp.asarray(x)] * 8
        for _ in range(5):
            results = [random_move(rng, result) for result in results]
        return results

    check_jax(function, x)


def test_products_of_transposes():
    x = np.arange(27, dtype=np.int32).reshape(3, 3, 3)
    orders = list(itertools.permutations(range(3)))

    def function(x, y):
        batched = [(x.transpose(a) @ y.transpose(a[::-1])).transpose(a) for a in orders]
        return batched + [(x.transpose(a) @ y[0]).transpose(a) for a in orders]

    check_jax(function, x, x * x - 100)


def test_diagonals_lose_their_indices():
    x = np.arange(2 * 5 * 7, dtype=np.float32).reshape(2, 5, 7)
    x[0, 0, 1] = np.nan

    def function(x):
        axes = [(1, 2), (2, 1), (0, 2)]
        i = jnp.arange(4)
        diagonals = [jnp.diagonal(x, k, *pair) for k in (-1, 0, 2) for pair in axes]
        return diagonals + [x[:, i, 6 - 2 * i], x[1, i + 1, 3], x[:, np.array([[4], [2], [0]])]]

    assert "topt.gather" not in optimized_text(lower(function, x))
    check_jax(function, x, rtol=0)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int64])
def test_one_window_is_clamped_or_dropped(dtype):
    x = np.arange(200 * 3, dtype=np.int32).reshape(200, 3)
    rows = lax.ScatterDimensionNumbers((0,), (0,), (0,))
    text = lower(
        lambda x, i: [
            lax.scatter_add(x, i, x[1], rows),
            lax.gather(x, i, lax.GatherDimensionNumbers((0, 1), (), (0,)), (2, 3), mode="clip"),
        ],
        x,
        np.zeros(1, dtype),
    )
    for index in np.array([0, 127, 199, 200, -1, -128, 2**32 + 1]).astype(dtype):
        updated, start = x.copy(), min(max(int(index), 0), 198)
        if 0 <= int(index) < 200:
            updated[index] += x[1]
        check_text(text, [x, np.array([index])], [updated, x[start : start + 2]])


def test_trip_counts():
    """The counter is an i8, so some of these loops end only after it wraps around."""
    tests = [operator.lt, operator.le, operator.gt, operator.ge, operator.ne]
    runs = [(0, 2, 6), (0, 2, 7), (5, -1, 2), (3, 1, 3), (120, 5, 126), (-120, -6, -128)]

    def follow(test, start, step, end):
        """The last carries, which XLA gets wrong after a wrap; None if the loop is endless."""
        values = (start + step * np.arange(256)).astype(np.int8)
        for trips in np.flatnonzero(~test(values, end)):
            return values[trips], trips + 1000 * (values[:trips] < 0).sum()

    def loop(test, start, step, end):
        return lax.while_loop(
            lambda c: test(c[0], np.int8(end)),
            lambda c: (c[0] + np.int8(step), c[1] + 1 + 1000 * (c[0] < 0)),
            (np.int8(start), 0),
        )

    cases = [(test, *ends) for test in tests for ends in runs if follow(test, *ends)]
    check_jax(lambda: [loop(*case) for case in cases], expected=[follow(*case) for case in cases])


def test_nested_loops_with_needless_carries():
    def function(x, w):
        def inner(i, carry):
            total, unused, weights = carry
            return total + (weights @ weights)[i] * i, unused * 2, weights

        def outer(carry, row):
            total, unused, weights = lax.fori_loop(0, 3, inner, carry)
            return (total + row, unused, weights), lax.cond(row[0] > 4, jnp.negative, abs, total)

        (total, _, _), history = lax.scan(outer, (x[0], x, w), x)
        return total, history

    x = np.arange(12, dtype=np.int32).reshape(4, 3)
    check_jax(function, x, x[1:] - 5)


def test_threefry_has_no_loop():
    def function(seed):
        return jax.random.bits(jax.random.key(seed), (1000,), np.uint32)

    assert "topt.while" not in optimized_text(lower(function, 7))
    check_jax(function, np.int64(2**40 + 7))


@pytest.mark.parametrize("reverse", [False, True])
def test_cumulative_reductions(reverse):
    x = np.random.default_rng(0).normal(size=(5, 9)).astype(np.float32)
    ops = [lax.cumsum, lax.cumprod, lax.cummax, lax.cumlogsumexp]

    def function(x):
        return [op(x, axis, reverse) for op in ops for axis in (0, 1)]

    assert "topt.reduce_window" not in optimized_text(lower(function, x))
    check_jax(function, x)


def call_chain(length, body):
    """A program whose function f0 calls f1 in `body`, and so on."""
    signature = "(%x: tensor<i32>) -> tensor<i32>"
    call = "%y = func.call @f{}(%x) : (tensor<i32>) -> tensor<i32>\n"
    functions = [
        f"func.func {'private' if i else ''} @f{i}{signature} {{\n"
        f"{body.replace('CALL', call.format(i + 1))}\nreturn %z : tensor<i32> }}"
        for i in range(length)
    ]
    last = f"func.func private @f{length}{signature} {{ return %x : tensor<i32> }}"
    return "\n".join([*functions, last])


def test_long_chain_of_calls():
    text = call_chain(5000, "CALL %z = topt.not %y : tensor<i32>")
    assert "return %arg0" in optimized_text(text)


def test_deeply_nested_calls_are_an_error():
    body = "%z = topt.case %x : (tensor<i32>) -> tensor<i32> { CALL topt.yield %y : tensor<i32> }"
    done = run_tool("tensor-opt", "--topt-inline", "-", stdin=call_chain(300, body))
    assert done.returncode == 1
    assert "inlining would nest regions in @f43 more than 256 deep" in done.stderr
