"""floor, ceil, slice, band_part, diag and diag_part, against numpy."""

import functools

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from arrays import ALL_TYPES, FLOAT_TYPES, one_op, random
from harness import GPUS, check_jax, check_text


@pytest.fixture(
    autouse=True, params=["cpu", *(pytest.param(t, marks=pytest.mark.gpu) for t in GPUS)]
)
def on_each_target(request, monkeypatch):
    compile = functools.partial(tensor_opt.compile, target=request.param)
    monkeypatch.setattr(
        tensor_opt, "compile", lambda text, target=None, **rest: compile(text, **rest)
    )


def check_op(text, arguments, expected):
    check_text(one_op(text, arguments, expected), arguments, expected, rtol=0)


@pytest.mark.parametrize("dtype", FLOAT_TYPES, ids=str)
def test_floor_and_ceil_of_special_values(dtype):
    info = ml_dtypes.finfo(dtype)
    last_fraction = 2.0**info.nmant - 0.5
    sizes = [0, 0.1, 0.5, 1, 1.5, last_fraction, info.smallest_subnormal, info.max, np.inf, np.nan]
    sizes += [size for size in (2.0**31, 2.0**63, 2.0**64) if size < float(info.max)]
    wide = np.array([sign * float(size) for size in sizes for sign in (1, -1)])
    expected = np.floor(wide).astype(dtype), np.ceil(wide).astype(dtype)
    check_jax(lambda x: (jnp.floor(x), jnp.ceil(x)), wide.astype(dtype), expected=expected, rtol=0)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1001,), (2, 3, 4, 5)], ids=str)
def test_floor_and_ceil_of_any_rank(shape):
    x = random(shape)
    expected = np.floor(x), np.ceil(x)
    check_jax(lambda x: (jnp.floor(x), jnp.ceil(x)), x, expected=expected, rtol=0)


def check_slice(x, ranges):
    index = tuple(slice(*map(int, bounds.split(":"))) for bounds in ranges.split(","))
    check_op(f"topt.slice %0 [{ranges}]", [x], x[index])


@pytest.mark.parametrize("dtype", ALL_TYPES, ids=str)
def test_slice_of_every_type(dtype):
    check_slice(random((5, 40), dtype), "1:4, 3:38:2")


@pytest.mark.parametrize(
    ("shape", "ranges"),
    [
        ((0,), "0:0"),
        ((10,), "7:7"),
        ((1024,), "1020:1024"),
        ((4096,), "7:1031"),
        ((100,), "3:98:7"),
        ((10,), "2:9:100"),
        ((4, 5, 6, 7), "1:3, 0:5, 2:3, 1:6"),
    ],
)
def test_slice(shape, ranges):
    check_slice(random(shape), ranges)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("shape", "ranges"),
    [
        ((0, 0), "0:0, 0:0"),
        ((0, 20), "0:0, 10:15"),
        ((3, 0), "1:3, 0:0"),
        ((256, 256), "128:256, 0:128"),
        ((9, 300), "4:5, 17:290"),
        ((300, 9), "17:290, 4:5"),
        ((20, 50), "0:20, 1:48:3"),
        ((20, 50), "2:19:4, 1:48:3"),
    ],
)
def test_slice_of_a_matrix_in_either_layout(shape, ranges, order):
    check_slice(np.asarray(random(shape), order=order), ranges)


def band_part(a, lower, upper):
    i, j = np.indices(a.shape[-2:])
    kept = ((lower < 0) | (i - j <= lower)) & ((upper < 0) | (j - i <= upper))
    return np.where(kept, a, np.zeros_like(a))


def with_special_values(shape):
    a = random(shape)
    a.flat[::3], a.flat[1::7] = np.nan, -np.inf
    return a


@pytest.mark.parametrize("bound_type", [np.int32, np.int64])
@pytest.mark.parametrize("shape", [(1, 1), (19, 19), (2, 3, 5, 21), (21, 5), (2, 0, 3)], ids=str)
def test_band_part_with_bounds_known_at_run_time(shape, bound_type, optimize):
    a, zero, limits = with_special_values(shape), bound_type(0), np.iinfo(bound_type)
    text = one_op("topt.band_part %0, %1, %2", [a, zero, zero], a)
    program = tensor_opt.compile(text, optimize=optimize)
    bounds = [limits.min, -2, -1, 0, 1, 4, 5, 20, 21, limits.max // 2 + 1, limits.max]
    for lower in bounds:
        for upper in bounds:
            got = program(a, np.array(lower, bound_type), np.array(upper, bound_type))
            np.testing.assert_array_equal(got, band_part(a, lower, upper), f"{lower}, {upper}")


@pytest.mark.parametrize(("lower", "upper"), [(-1, 0), (0, -1), (0, 0), (2, 3), (-1, -1), (9, 1)])
def test_band_part_with_constant_bounds(lower, upper):
    a = with_special_values((2, 7, 20))
    text = f"""func.func @main(%a: tensor<2x7x20xf32>) -> tensor<2x7x20xf32> {{
      %lower = topt.constant dense<{lower}> : tensor<i32>
      %upper = topt.constant dense<{upper}> : tensor<i32>
      %band = topt.band_part %a, %lower, %upper
          : (tensor<2x7x20xf32>, tensor<i32>, tensor<i32>) -> tensor<2x7x20xf32>
      return %band : tensor<2x7x20xf32>
    }}"""
    check_text(text, [a], band_part(a, lower, upper), rtol=0)


@pytest.mark.parametrize(
    ("batch", "shape"),
    [((), (17,)), ((), (3, 4)), ((), (2, 3, 2)), ((5,), (9,)), ((2, 3), (2, 2)), ((), (0,))],
    ids=str,
)
def test_diag_and_diag_part(batch, shape):
    x = with_special_values(batch + shape)
    diagonal = (..., *np.indices(shape), *np.indices(shape))
    for text, elsewhere in ("diag", 0), ("diag_part", np.nan):
        square = np.full(batch + shape + shape, elsewhere, x.dtype)
        square[diagonal] = x
        operand, result = (x, square) if text == "diag" else (square, x)
        check_op(f"topt.{text} %0 batch_dims = {len(batch)}", [operand], result)


@pytest.mark.parametrize("offset", [-7, -5, -2, 1, 4, 5])
def test_diagonals_at_an_offset(offset):
    rows, matrices = with_special_values((3, 5)), with_special_values((3, 5, 5))
    attributes = f"batch_dims = 1 offset = {offset}"
    check_op(f"topt.diag %0 {attributes}", [rows], np.stack([np.diag(r, offset) for r in rows]))
    check_op(f"topt.diag_part %0 {attributes}", [matrices], matrices.diagonal(offset, 1, 2))


@pytest.mark.parametrize(
    ("text", "shapes", "message"),
    [
        ("band_part %0, %1, %2", [(5,), (), ()], r"rank 2 or more.*\[5\]"),
        ("band_part %0, %1, %2", [(5, 5), (1,), ()], r"scalar.*\[1\]"),
        ("diag %0", [()], r"rank.*\[\]"),
        ("diag_part %0", [(2, 2, 2)], r"\[2, 2, 2\]"),
        ("diag_part %0", [(2, 3)], r"\[2, 3\]"),
    ],
)
def test_errors_name_the_shape(text, shapes, message):
    arguments = [np.zeros(shape, np.int32) for shape in shapes]
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(one_op(f"topt.{text}", arguments, arguments[0]))
