"""Each GPU schedule at sizes with several blocks and ragged edges."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
import scipy.linalg
from jax import lax

from arrays import random, small_integers
from harness import GPU, assert_close, leaves, lower, run

pytestmark = pytest.mark.gpu

BF16 = ml_dtypes.bfloat16


def check(function, *arguments, expected=None, optimize=True, **tolerances):
    if expected is None:
        expected = jax.jit(function)(*arguments)
    results = run(lower(function, *arguments), *arguments, target=GPU, optimize=optimize)
    for got, want in zip(results, leaves(expected), strict=True):
        assert_close(got, want, **tolerances)


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


# Maps.


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    "dtype", [np.float32, np.float64, np.int8, np.float16, np.complex64, np.bool_, BF16]
)
@pytest.mark.parametrize("shape", [(37, 271), (40, 256), (3,)])
def test_elementwise(shape, dtype):
    x, y = small_integers(shape, dtype), small_integers(shape[-1], dtype, 1)
    check(lambda x, y: (x * x + x, x * y), x, y, rtol=0, atol=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[:, ::-1] + 1,
        lambda x: x[3:-5:2, 1::3],
        lambda x: jnp.pad(x, ((1, 2), (4, 0))),
        lambda x: jnp.concatenate([x[:, 4:], x[:, :8]], 1),
        lambda x: x.at[5:9, 7:90].set(2.0),
    ],
)
def test_data_movement(function, optimize):
    check(function, random((50, 132)), optimize=optimize, rtol=0)


@pytest.mark.full
@pytest.mark.parametrize(
    "function", [lambda x: x + 1, lambda x: x[:, 1:], lambda x: jnp.pad(x, 1), jnp.transpose]
)
def test_map_with_several_turns(function):
    check(function, random((1501, 1413)), rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.bool_])
@pytest.mark.parametrize(
    ("shape", "order"),
    [
        ((70, 45), (1, 0)),
        ((33, 3, 65), (2, 1, 0)),
        ((2, 64, 32), (0, 2, 1)),
        ((1001, 3), (1, 0)),
        ((2, 300, 9), (2, 0, 1)),
    ],
)
def test_transposition(shape, order, dtype):
    x = small_integers(shape, dtype)
    check(lambda x, y: x.transpose(order) + y, x, x.transpose(order).copy(), rtol=0, atol=0)


# Reductions and scans.

REDUCED = [
    ((37, 1001), 1),
    ((300, 20), 1),
    ((1001, 45), 0),
    ((9001, 3), 0),
    ((170_001,), 0),
    ((2, 163_840), 1),
    ((13, 50, 19), (0, 2)),
    ((13, 50, 19), 1),
]


@pytest.mark.sample(3)
@pytest.mark.parametrize(("shape", "axis"), REDUCED)
@pytest.mark.parametrize(
    ("reduce", "dtype"),
    [
        (jnp.sum, np.float32),
        (jnp.max, np.float64),
        (jnp.sum, np.complex64),
        (jnp.min, np.int8),
        (jnp.any, np.bool_),
    ],
)
def test_reduction(reduce, dtype, shape, axis):
    check(lambda x: reduce(x, axis), small_integers(shape, dtype), rtol=0, atol=0)


def test_long_sum_is_blocked(optimize):
    x = np.full(300_000, 0.1, np.float32)
    check(jnp.sum, x, expected=np.float32(30_000), optimize=optimize, rtol=2e-5)


@pytest.mark.parametrize(
    ("shape", "axis"), [((5, 100), 1), ((3, 1030), 1), ((20001, 2), 0), ((300, 70), 0)]
)
def test_argmax_takes_the_first(shape, axis):
    x = random(shape).round(0)
    check(lambda x: jnp.argmax(x, axis), x, expected=np.argmax(x, axis))


def test_reduction_with_several_results():
    def extremes(x):
        def combine(a, b):
            return lax.min(a[0], b[0]), lax.max(a[1], b[1])

        return lax.reduce((x, x), (np.float32(np.inf), np.float32(-np.inf)), combine, [0])

    check(extremes, random((3001, 50)), rtol=0)


def test_reduction_that_does_not_commute():
    def compose(first, second):
        return first[0] * second[0], first[1] * second[0] + second[1]

    def reduce(a, b):
        return lax.reduce((a, b), (np.uint32(1), np.uint32(0)), compose, [0])

    a, b = random(9000, np.uint32) | 1, random(9000, np.uint32, 1)
    total = 1, 0
    for pair in zip(a.tolist(), b.tolist(), strict=True):
        total = tuple(part % 2**32 for part in compose(total, pair))
    check(reduce, a, b, expected=[np.uint32(part) for part in total])


@pytest.mark.sample(2)
@pytest.mark.parametrize(
    ("shape", "axis"),
    [
        ((5, 77), 1),
        ((3, 300), 1),
        ((3, 2501), 1),
        ((20000, 2), 0),
        ((9, 99), 0),
        ((2, 701, 45), 1),
        ((2, 20_004), 1),
        ((40, 3), 0),
    ],
)
@pytest.mark.parametrize(
    ("scan", "dtype", "reverse"),
    [(lax.cumsum, np.float32, False), (lax.cummax, np.int64, True), (lax.cumsum, np.int8, True)],
)
def test_scan(scan, dtype, reverse, shape, axis):
    x = small_integers(shape, dtype) if scan is lax.cumsum else random(shape, dtype)
    check(lambda x: scan(x, axis, reverse), x, rtol=0, atol=0)


# Kernels of several stages.


@pytest.mark.parametrize("shape", [(37, 1001), (301, 24), (3, 13000)])
@pytest.mark.parametrize("function", [jax.nn.softmax, layer_norm])
def test_rows(function, shape):
    check(function, random(shape))


def test_columns():
    check(lambda x: jax.nn.softmax(x, 0) + x.mean(0), random((150, 300)))


@pytest.mark.parametrize("length", [40, pytest.param(300, marks=pytest.mark.full)])
def test_attention(length):
    def attend(q, k, v):
        scores = jnp.where(jnp.tri(length, dtype=bool), q @ k.swapaxes(1, 2), -jnp.inf)
        return jax.nn.softmax(scores) @ v

    check(attend, *(random((14, length, 12), seed=seed) for seed in range(3)), atol=1e-4)


# Products.


@pytest.mark.sample(2)
@pytest.mark.parametrize("dtype", [np.float32, np.float16, BF16, np.float64, np.int32])
@pytest.mark.parametrize(
    ("m", "k", "n"), [(70, 45, 99), (64, 64, 96), (9, 2100, 11), (3, 50, 200), (100, 300, 1)]
)
def test_product(m, k, n, dtype):
    a, b = small_integers((m, k), dtype), small_integers((k, n), dtype, 1)
    check(jnp.matmul, a, b, expected=(a.astype(float) @ b.astype(float)).astype(dtype), rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("spec", ["bki,bkj->bij", "bik,bjk->bij"])
def test_product_with_fused_ends(spec, dtype):
    a, b = small_integers((3, 36, 36), dtype), small_integers((3, 36, 36), dtype, 1)
    check(lambda a, b, c: jax.nn.relu(jnp.einsum(spec, -a, b) + c), a, b, a[0, 0], rtol=0, atol=0)


@pytest.mark.full
@pytest.mark.parametrize("dtype", [np.float32, BF16])
def test_product_with_the_largest_tiles(dtype):
    a, b = small_integers((1500, 40), dtype), small_integers((40, 1412), dtype, 1)
    check(jnp.matmul, a, b, expected=(a.astype(float) @ b.astype(float)).astype(dtype), rtol=0)


def test_f32_keeps_all_its_bits():
    a = np.eye(64, dtype=np.float32) * (1 + 2**-20)
    check(jnp.matmul, a, np.eye(64, dtype=np.float32), expected=a, rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize("layout", [("NHWC", "HWIO", "NHWC"), ("NCHW", "OIHW", "NCHW")])
def test_convolution(layout, dtype):
    sizes = {"N": 2, "H": 9, "W": 11, "C": 12}, {"H": 3, "W": 2, "I": 12, "O": 20}
    x, w = (
        small_integers([size[name] for name in names], dtype)
        for size, names in zip(sizes, layout, strict=False)
    )
    check(lambda x, w: lax.conv_general_dilated(x, w, (1, 2), "SAME", None, None, layout), x, w)


@pytest.mark.parametrize(
    "function",
    [
        lambda a, b: jnp.tril(a) @ jnp.triu(b),
        lambda a, b: jnp.triu(jnp.tril(a, 9), -40) @ b,
        lambda a, b: jnp.tril(a @ b),
        lambda a, b: jnp.triu(a) @ b[0],
    ],
)
def test_structured_product(function):
    check(function, small_integers((150, 150)), small_integers((150, 150), seed=1), rtol=0, atol=0)


# Procedures.


@pytest.mark.sample(2)
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32, np.int8, np.float16])
@pytest.mark.parametrize("method", ["add", "max", "set", "subtract"])
def test_scatter(method, dtype):
    x, updates = small_integers((50, 7), dtype), small_integers((400, 7), dtype, 1)
    indices = np.random.default_rng(0).integers(0, 55, 400).astype(np.int32)
    check(lambda x, i, u: getattr(x.at[i], method)(u), x, indices, updates, rtol=0, atol=0)


def test_scatter_of_complex_sums():
    x, updates = small_integers(50, np.complex64), small_integers(400, np.complex64, 1)
    check(lambda x, i, u: x.at[i].add(u), x, np.arange(400) % 53, updates, rtol=0, atol=0)


@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_scatter_adds_zeros(zero):
    x = np.array([0.0, -0.0, 1e-42, 3], np.float32)
    arguments = x, np.arange(400) % 4, np.full(400, zero, np.float32)
    check(lambda x, i, u: x.at[i].add(u), *arguments, expected=x + np.float32(zero), rtol=0)


def test_scatter_adds_subnormals():
    tiny = np.full(64, 1e-42, np.float32)
    add = lambda i, u: jnp.zeros(1, u.dtype).at[i].add(u)  # noqa: E731
    check(add, np.zeros(64, np.int32), tiny, expected=tiny[:1] * 64, rtol=0)


@pytest.mark.parametrize(
    ("shape", "axis"), [((100, 7), 1), ((3, 700), 1), ((130, 5), 0), ((2, 7001), 1)]
)
def test_sort_is_stable(shape, axis):
    x = small_integers(shape)
    x.flat[::11] = np.nan
    check(lambda x: jnp.argsort(x, axis), x, expected=np.argsort(x, axis, kind="stable"))


@pytest.mark.parametrize(
    ("length", "k"), [(50, 9), (5000, 9), (40_001, 1), (4100, 700), (3000, 1500)]
)
def test_top_k(length, k):
    check(lambda x: lax.top_k(x, k), random((3, length)).round(1), rtol=0)


@pytest.mark.parametrize(
    ("count", "rows", "columns", "dtype", "dominant"),
    [
        (70, 45, 1, np.float64, False),
        (170, 49, 2, np.float64, False),
        (700, 13, 3, np.complex64, True),
        (33, 100, 3, np.float32, True),
        (20, 5, 2, np.complex64, True),
        (2, 40, 70, np.float64, False),
        (2, 5003, 2, np.float64, True),
        (1, 700, 1, np.float64, False),
        (1, 300_001, 1, np.complex128, True),
        (3, 1100, 21, np.float32, True),
        (41, 17, 1, np.float32, True),
        (18, 2500, 4, np.float32, True),
        (17, 70, 3, np.complex64, True),
    ],
)
def test_tridiagonal(count, rows, columns, dtype, dominant):
    below, main, above = (random((count, rows), dtype, seed) for seed in range(3))
    below[:, 0] = above[:, -1] = 0
    if dominant:
        main = (1 + abs(below) + abs(above)).astype(dtype)
    rhs = random((count, rows, columns), dtype, 3)
    bands = np.stack([np.roll(above, 1, 1), main, np.roll(below, -1, 1)], 1)
    expected = np.stack(
        [scipy.linalg.solve_banded((1, 1), *system) for system in zip(bands, rhs, strict=True)]
    )
    tolerances = {} if dominant else {"rtol": 1e-8, "atol": 1e-8}
    check(lax.linalg.tridiagonal_solve, below, main, above, rhs, expected=expected, **tolerances)


def test_laplacian_is_solved_accurately():
    ones, i = np.ones(10_000, np.float32), np.arange(1, 10_001)[:, None]
    parabola = (i * (10_001 - i) / 2).astype(np.float32)
    arguments = -ones, 2 * ones, -ones, ones[:, None]
    check(lax.linalg.tridiagonal_solve, *arguments, expected=parabola, rtol=1e-4)


@pytest.mark.parametrize("huge", [3e38, np.inf])
def test_tridiagonal_with_a_huge_row(huge):
    side, main = np.ones(40, np.float32), np.full(40, 3, np.float32)
    side[7], main[7] = 1e38, huge
    check(lax.linalg.tridiagonal_solve, side, main, side, random((40, 1)))


@pytest.mark.parametrize("sign", [-1.0, 1.0])
def test_long_tridiagonal_leaves_a_small_residual(sign):
    """A Laplacian is barely dominant, so nothing damps the errors of joining its chunks."""
    side, main, rhs = np.full(4099, sign), np.full(4099, 2.0), random((4099, 1), np.float64)
    arguments = side, main, side, rhs
    [x] = run(lower(lax.linalg.tridiagonal_solve, *arguments), *arguments, target=GPU)
    padded = np.pad(x, ((1, 1), (0, 0)))
    residual = 2 * x + sign * padded[2:] + sign * padded[:-2] - rhs
    assert abs(residual).max() < 4 * np.finfo(np.float64).eps * 4 * abs(x).max()


# Control flow.


def recurrence(w, inputs):
    def step(h, x):
        h = jax.nn.softmax(jnp.tanh(h @ w + x)) + jnp.cumsum(h, 1) / 64
        return h, h.max()

    return lax.scan(step, inputs[0], inputs)


def test_loop_of_small_steps(optimize):
    check(recurrence, random((40, 40)), random((6, 9, 40)), optimize=optimize, atol=1e-5)


@pytest.mark.parametrize("size", [100, 200_000])
def test_scalars_through_control_flow(size, optimize):
    def step(carry):
        x, first, second, count = carry
        x = lax.cond(count % 2 == 0, lambda: x * 0.5, lambda: x - first / 64)
        return x, second, x[count] + first, count + 1

    def halve(x):
        return lax.while_loop(lambda c: c[0].max() > 1, step, (x, x[0], x[1], 0))

    check(halve, np.linspace(1, 3, size, dtype=np.float32), optimize=optimize)


# Structure.


def window_attention(q, k, v):
    distance = jnp.arange(len(q))[:, None] - jnp.arange(len(q))
    return jax.nn.softmax(jnp.where((distance >= 0) & (distance < 20), q @ k.T, -jnp.inf)) @ v


def test_attention_in_a_window():
    check(window_attention, *(random((1100, 16), seed=seed) for seed in range(3)), atol=1e-5)


def system_with_a_nan(planted):
    arguments = [random(50_000) / 8, np.full(50_000, 4, np.float32), random(50_000) / 8]
    arguments.append(random((50_000, 1)))
    arguments[planted][777] = np.nan
    return arguments


@pytest.mark.parametrize("planted", range(4))
def test_nan_reaches_all_of_a_long_tridiagonal_solution(planted):
    arguments = system_with_a_nan(planted)
    check(lax.linalg.tridiagonal_solve, *arguments, expected=np.full_like(arguments[3], np.nan))
