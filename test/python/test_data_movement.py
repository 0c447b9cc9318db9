"""Ops that rearrange tensors, or index them at run time."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from arrays import ALL_TYPES, one_op, random, small_integers
from harness import GPU, check_jax, check_text, lower, run_tool


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
@pytest.mark.sample(2)
def test_a_chain_of_moves(dtype):
    def moves(x, value):
        padded = lax.pad(x[:, ::-1].T, value, [(2, -1, 1), (-2, 3, 0)])
        return jnp.concatenate([padded.reshape(-1, 4), jnp.broadcast_to(value, (3, 4))])

    check_jax(moves, random((11, 6), dtype), random((), dtype), rtol=0)


@pytest.mark.parametrize(
    ("size", "padding"), [(0, (2, 1, 3)), (0, (-1, 3, 0)), (5, (-7, 9, 2)), (5, (9, -12, 1))]
)
def test_pad(size, padding):
    check_jax(lambda x, v: lax.pad(x, v, [padding]), random(size), np.float32(7), rtol=0)


def test_concatenate_many():
    pieces = [random((3, width), seed=i) for i, width in enumerate([1, 0, 9, 2, 17, 0, 1, 8, 3])]
    check_jax(lambda *xs: lax.concatenate(xs, 1), *pieces, rtol=0)


@pytest.mark.parametrize(
    "shape", [(6, 4, 5), (2, 12, 5), (5, 24), (1, 120, 1), (2, 3, 20)], ids=str
)
def test_reshape(shape):
    check_jax(lambda x: -x.reshape(shape), random((2, 3, 4, 5)), rtol=0)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, np.complex64])
def test_iota(dtype):
    check_jax(lambda: lax.broadcasted_iota(dtype, (2, 300, 3), 1), rtol=0)


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [(np.float64, np.uint8), (np.float32, np.uint16), (np.complex128, np.complex64)],
)
def test_bitcast_between_widths(wide, narrow):
    x = random((3, 11), wide)
    pieces = x.view(narrow).reshape(3, 11, -1)
    for operand, result in (x, pieces), (pieces, x):
        check_text(one_op("topt.bitcast %0", [operand], result), [operand], result, rtol=0)


@pytest.mark.parametrize(
    "start",
    [np.int8(-128), np.int8(127), np.uint8(255), np.int64(2**40), np.uint64(2**63)],
    ids=repr,
)
def test_dynamic_slices_clamp(start):
    x, update, start = random(300), random(20, seed=1), np.asarray(start)
    first = min(max(int(start), 0), 280)
    read, written = x[first : first + 20], x.copy()
    written[first : first + 20] = update
    check_text(one_op("topt.dynamic_slice %0[%1] sizes = [20]", [x, start], read), [x, start], read)
    arguments = [x, update, start]
    check_text(one_op("topt.dynamic_update_slice %0, %1[%2]", arguments, x), arguments, written)


def test_batched_gather():
    starts = np.random.default_rng(0).integers(-3, 14, (4, 5, 2))
    window = jax.vmap(lambda x, start: lax.dynamic_slice(x, start, (2, 3)), (None, 0))
    check_jax(jax.vmap(window, (1, 0)), random((9, 4, 11)), starts, rtol=0)


@pytest.mark.parametrize("combine", ["add", "multiply", "max"])
@pytest.mark.parametrize("width", [1, 19])
def test_batched_scatter_with_repeats(combine, width):
    def scatter(x, rows, updates):
        return getattr(x.at[rows], combine)(updates, mode="drop")

    rows = np.random.default_rng(0).integers(-9, 9, (3, 12))
    x, updates = small_integers((3, 7, width)), small_integers((3, 12, width), seed=1)
    check_jax(jax.vmap(scatter), x, rows, updates)


def test_scatter_to_unique_places():
    places = np.random.default_rng(0).permutation(5000)[:3000]
    x, updates = random(5000), random(3000, seed=1)
    check_jax(lambda x, i, u: x.at[i].set(u, unique_indices=True), x, places, updates, rtol=0)


def add_windows(x, starts, updates, *, whole):
    x = x.copy()
    for start, window in zip(map(int, starts), updates, strict=True):
        places = [(i, start + i) for i in range(len(window)) if 0 <= start + i < len(x)]
        for i, place in places if len(places) == len(window) or not whole else []:
            x[place] += window[i]
    return x


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize(
    "starts",
    [
        np.array([-2, 3, 11, 12, 18, -(2**63), 2**63 - 1]),
        np.array([2**64 - 1, 1, 12], np.uint64),
        np.arange(-30, 30, dtype=np.int8),
        *(np.array([start], np.int32) for start in (-1, 11, 12)),
    ],
)
def test_a_window_that_is_partly_outside(starts, target):
    """StableHLO's scatter drops it whole, as XLA's does, and ours only if it says so."""
    numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
    arguments = small_integers(20), starts, small_integers((len(starts), 9), seed=1)

    def scatter(x, starts, updates):
        return lax.scatter_add(x, starts[:, None], updates, numbers, mode="promise_in_bounds")

    text = lower(scatter, *arguments)
    check_text(text, arguments, add_windows(*arguments, whole=True), target)
    text = run_tool("tensor-opt", "--topt-import", stdin=text, check=True).stdout
    text = text.replace(" whole_windows", "")
    check_text(text, arguments, add_windows(*arguments, whole=False), target)


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize("scatter", [lax.scatter, lax.scatter_max, lax.scatter_mul])
def test_a_window_must_fit_along_every_dimension(scatter, target):
    numbers = lax.ScatterDimensionNumbers((1, 2), (), (1, 0))
    corners = np.mgrid[-2:8, -2:7].reshape(2, -1).T.astype(np.int32)
    x, updates = small_integers((6, 7), np.int32), small_integers((90, 2, 3), np.int32, seed=1)
    check_jax(lambda *a: scatter(*a, numbers, mode="drop"), x, corners, updates, target=target)


def test_the_gradient_of_a_filling_gather():
    numbers = lax.GatherDimensionNumbers((1,), (), (0,))

    def total(x, starts):
        return lax.gather(x, starts, numbers, (2,), mode="fill", fill_value=0).sum()

    starts, expected = np.int32([[0], [4], [-1]]), np.float32([1, 1, 0, 0, 0])
    check_jax(jax.grad(total), np.ones(5, np.float32), starts, expected=expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float32, np.int64, np.bool_])
@pytest.mark.parametrize("shape", [(2, 5, 16, 3), (3, 7, 53, 2), (1, 3, 41, 4), (2, 3, 67, 5)])
@pytest.mark.sample(5)
def test_pixels_are_flipped_and_skipped(shape, dtype):
    def moves(x, tint):
        flipped = x[:, 1:, ::-1]
        sliced = x[:, ::2, ::2], x[:, :, ::-3], x[..., ::-1], x[..., 1:]
        return flipped, *sliced, jnp.maximum(flipped, tint), jnp.minimum(x, x[..., :1])

    x, tint = random(shape, dtype), random(shape[-1], dtype)
    for i in range(7):
        check_jax(lambda x, tint, i=i: moves(x, tint)[i], x, tint, rtol=0)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_row_of_pixels_is_cut_into_uneven_tiles(dtype):
    x = random((400_009, 3), dtype)
    check_jax(lambda x: x[::-1], x, expected=x[::-1], rtol=0)


def test_counting_indices_of_a_gather_are_plain_loops():
    def choose(x, i):
        return x[i, jnp.arange(5)[:, None], jnp.arange(64)]

    x, i = np.arange(640, dtype=np.float32).reshape(2, 5, 64), np.arange(320).reshape(5, 64) % 3 % 2
    check_jax(choose, x, np.int32(i))
    kernels = run_tool("tensor-opt", "--topt-cpu-form-kernels", stdin=lower(choose, x, np.int32(i)))
    assert kernels.stdout.count("arith.index_castui") == 1
