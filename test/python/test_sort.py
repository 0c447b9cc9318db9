"""sort and top_k, at lengths that reach each algorithm."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from arrays import ALL_TYPES, random, small_integers, type_of
from harness import check_jax, check_text, run

SHAPES = [(1, 2), (3, 40), (11, 100), (2, 1000)]


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.sample(7)
def test_sort_is_stable(shape, dtype):
    x = random(shape, dtype)
    x[:, 1::3] = x[:, :1]
    if dtype.kind not in "biu" and shape[1] > 2:
        x[:, 2:26:3] = np.array([np.nan, 0.0, -0.0, np.inf, -np.nan, 0.0, -np.inf, -0.0])
    check_jax(lambda x: (jnp.sort(x), jnp.argsort(x)), x, rtol=0)


@pytest.mark.parametrize("length", [30, 500])
def test_several_keys_along_a_leading_dimension(length):
    types = np.int8, np.float64, np.uint32, np.float32
    columns = [small_integers((length, 3), dtype, seed) for seed, dtype in enumerate(types)]
    check_jax(lambda *xs: lax.sort(xs, 0, num_keys=3), *columns, rtol=0)


@pytest.mark.parametrize("limit", [1, 200, 60000, 2**33])
def test_keys_that_share_their_high_bytes(limit):
    x = np.random.default_rng(0).integers(0, limit, 700)
    check_jax(jnp.argsort, x, expected=np.argsort(x, stable=True))


def sort_program(x, comparator):
    return f"""func.func @main(%x: {type_of(x)}) -> {type_of(x)} {{
      %y = topt.sort %x dimension = 1 stable : ({type_of(x)}) -> {type_of(x)}
          comparator(%a: tensor<f32>, %b: tensor<f32>) {{
        %p = topt.abs %a : (tensor<f32>) -> tensor<f32>
        %q = topt.abs %b : (tensor<f32>) -> tensor<f32>
        %before = topt.compare {comparator} : (tensor<f32>, tensor<f32>) -> tensor<i1>
        topt.yield %before : tensor<i1>
      }}
      return %y : {type_of(x)}
    }}"""


@pytest.mark.parametrize("comparator", ["gt %p, %q", "lt %q, %p total_order"])
@pytest.mark.parametrize("shape", [(1, 2), (9, 3), (9, 64), (2, 1025)], ids=str)
def test_other_comparators(shape, comparator):
    x = small_integers(shape)
    expected = np.take_along_axis(x, np.argsort(-abs(x), stable=True), 1)
    check_text(sort_program(x, comparator), [x], expected, rtol=0)


def test_a_comparator_that_is_no_order_loses_nothing():
    x = random((3, 300))
    for optimize in True, False:
        (got,) = run(sort_program(x, "ne %p, %q"), x, optimize=optimize)
        np.testing.assert_array_equal(np.sort(got), np.sort(x))


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64])
@pytest.mark.parametrize(
    ("length", "k"), [(1, 1), (20, 0), (20, 7), (300, 1), (300, 9), (40, 20), (1100, 2), (300, 200)]
)
def test_top_k(length, k, dtype):
    x = small_integers((9, length), dtype)
    x[0] = np.arange(length).astype(dtype)
    check_jax(lambda x: lax.top_k(x, k), x, rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int64])
@pytest.mark.parametrize(("length", "k"), [(60, 10), (774, 129), (2048, 256), (9001, 500)])
@pytest.mark.sample(4)
def test_top_k_keeps_many_of_a_long_row(length, k, dtype):
    x = random((5, length), dtype)
    x[1] = np.sort(x[1])
    x[2] = np.sort(x[2])[::-1]
    x[3] = small_integers(length, dtype)
    x[4] = np.iinfo(dtype).min if dtype is not np.float32 else -np.inf
    check_jax(lambda x: lax.top_k(x, k), x, rtol=0)


@pytest.mark.parametrize("dtype", [np.float32, np.int16])
@pytest.mark.parametrize(("length", "k"), [(20, 7), (300, 1), (3000, 10), (3000, 400)])
def test_a_sort_of_which_only_the_start_is_read(length, k, dtype):
    def starts(x):
        return (
            jnp.sort(x)[:, :k],
            jnp.argsort(x + 1)[1:, k // 2 : k],
            jnp.argsort(x.T, axis=0, descending=True)[:k],
        )

    x = small_integers((5, length), dtype)
    if dtype is np.float32:
        x[1, :4] = np.nan, -0.0, 0.0, -np.inf
    check_jax(starts, x, rtol=0)


@pytest.mark.parametrize("choose", [lax.approx_max_k, lax.approx_min_k])
@pytest.mark.parametrize("dimension", [0, 1])
def test_approximate_top_k_is_exact(choose, dimension):
    x = np.random.default_rng(0).permutation(40 * 900).astype(np.float32).reshape(40, 900)
    check_jax(lambda x: choose(x, 9, reduction_dimension=dimension), x, rtol=0)
