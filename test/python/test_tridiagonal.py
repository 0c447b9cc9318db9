"""tridiagonal_solve on each of its paths, against LAPACK and against its own residual."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from jax.lax.linalg import tridiagonal_solve

import tensor_opt
from harness import assert_close, check_jax, check_text, lower, run, run_tool

ELEMENTS = {
    np.float32: "f32",
    np.float64: "f64",
    np.complex64: "complex<f32>",
    np.complex128: "complex<f64>",
}

# (batch, rows, columns), by the path that they take.
EACH_SYSTEM = [((), 1, 1), ((3,), 2, 2), ((37,), 45, 1), ((5, 3), 7, 4), ((9,), 8200, 1)]
EACH_COLUMN = [((), 1, 9), ((), 45, 37), ((2, 3), 2, 5)]
PARTITIONED = [((), 2048, 1), ((2,), 2051, 3), ((), 10007, 1)]
ONE_OF_EACH = [((19,), 21, 1), ((3,), 21, 19), ((3,), 2051, 2)]


def normal(rng, shape, dtype):
    values = rng.normal(size=shape)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.normal(size=shape)
    return values.astype(dtype)


def draw(batch, rows, columns, dtype=np.float32, dominant=True, seed=0):
    """Systems with a NaN in each corner that is never read."""
    rng = np.random.default_rng(seed)
    below, main, above = (normal(rng, (*batch, rows), dtype) for _ in range(3))
    if dominant:
        main = np.sign(main.real) * (1 + abs(below) + abs(above)).astype(dtype)
    below[..., :1] = above[..., -1:] = np.nan
    return [below, main, above, normal(rng, (*batch, rows, columns), dtype)]


def tensor(shape, element):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


def program(system, option=""):
    types = [tensor(array.shape, ELEMENTS[array.dtype.type]) for array in system]
    results = f"{types[3]}, {tensor(system[1].shape[:-1], 'i32')}"
    return f"""
    func.func @main(%l: {types[0]}, %d: {types[1]}, %u: {types[2]}, %b: {types[3]}) -> ({results}) {{
      %x, %info = topt.tridiagonal_solve %l, %d, %u, %b {option}
          : ({", ".join(types)}) -> ({results})
      return %x, %info : {results}
    }}"""


def backward_error(system, x):
    """The worst |b - A x| / (|A| |x| + |b|) of a system, in roundings."""
    below, main, above, b = (array.astype(np.complex128) for array in system)
    below[..., 0] = above[..., -1] = 0
    product = sum(
        diagonal[..., None] * np.roll(x, shift, axis=-2)
        for diagonal, shift in ((below, 1), (main, 0), (above, -1))
    )
    norm = (abs(below) + abs(main) + abs(above)).max(-1)[..., None]
    scale = norm * abs(x).max(-2) + abs(b).max(-2)
    return (abs(b - product).max(-2) / scale).max() / np.finfo(x.dtype).eps


def assert_solves(system, optimize, option=""):
    x, info = run(program(system, option), *system, optimize=optimize)
    assert not info.any()
    assert backward_error(system, x) < 4


@pytest.mark.parametrize("shape", EACH_SYSTEM + EACH_COLUMN + PARTITIONED, ids=str)
def test_solves_dominant_and_other_systems(shape, optimize):
    for dominant in True, False:
        assert_solves(draw(*shape, dominant=dominant), optimize)


@pytest.mark.parametrize("shape", ONE_OF_EACH, ids=str)
@pytest.mark.parametrize("dtype", [np.float64, np.complex64, np.complex128])
def test_element_types(shape, dtype, optimize):
    for dominant in True, False:
        assert_solves(draw(*shape, dtype, dominant), optimize)


@pytest.mark.parametrize("shape", ONE_OF_EACH, ids=str)
def test_thomas_on_request(shape, optimize):
    system = draw(*shape)
    assert_solves(system, optimize, "no_pivoting")
    system[1][1, 0] = 0
    x, info = run(program(system, "no_pivoting"), *system, optimize=optimize)
    assert np.flatnonzero(info).tolist() == [1] and info[1] == 1
    assert np.isnan(x[1]).all() and np.isfinite(x[0]).all()


@pytest.mark.parametrize("shape", [((9,), 6, 1), ((), 6, 9), ((), 2048, 1)], ids=str)
def test_a_zero_main_diagonal_is_fine(shape, optimize):
    below, main, above, b = draw(*shape)
    assert_solves([np.sign(below), 0 * main, np.sign(above), b], optimize)


@pytest.mark.parametrize("shape", ONE_OF_EACH, ids=str)
@pytest.mark.parametrize("row", [0, 7, -1])
def test_a_singular_system_is_nan_alone(shape, row, optimize):
    system = draw(*shape)
    for diagonal in system[:3]:
        diagonal[1, row] = 0
    below, main, above, b = (array[1] for array in system)
    *_, expected = scipy.linalg.lapack.sgtsv(below[1:], main, above[:-1], b)
    x, info = run(program(system), *system, optimize=optimize)
    assert np.flatnonzero(info).tolist() == [1] and info[1] == expected
    assert np.isnan(x[1]).all()
    assert backward_error([array[::2] for array in system], x[::2]) < 4


def test_long_laplacians(optimize):
    """They are only just dominant, and singular unless one end is fixed."""
    side, b = np.full(4099, -1.0), draw((), 4099, 1, np.float64)[3]
    for first, last in (2, 2), (2, 1), (1, 2):
        assert_solves([side, np.r_[first, -2 * side[2:], last], side, b], optimize)
    free = [side, np.r_[1, -2 * side[2:], 1], side, b]
    check_text(program(free), free, [np.full_like(b, np.nan), np.int32(4099)])


@pytest.mark.parametrize("shape", ONE_OF_EACH, ids=str)
@pytest.mark.parametrize("scale", [2.0**-128, 2.0**120])
def test_extreme_scales(shape, scale):
    system = draw(*shape)
    scaled = [array * np.float32(scale) for array in system]
    text = program(system)
    assert_close(run(text, *scaled)[0], run(text, *system)[0], atol=1e-4)


@pytest.mark.parametrize("dominant", [True, False])
@pytest.mark.parametrize("column", [0, 1])
def test_a_nan_stays_in_its_column(dominant, column, optimize):
    system = draw((), 2051, 2, dominant=dominant)
    system[3][1000, column] = np.nan
    x, info = run(program(system), *system, optimize=optimize)
    assert info == 0 and np.isnan(x[:, column]).all()
    other = [1 - column]
    assert backward_error([*system[:3], system[3][:, other]], x[:, other]) < 4


@pytest.mark.parametrize("dominant", [True, False])
def test_a_nan_stays_in_its_long_system(dominant):
    solve = tensor_opt.compile(program(draw((2,), 2051, 1)))
    for operand, row in (0, 1), (1, 2050), (2, 700), (3, 2049):
        system = draw((2,), 2051, 1, dominant=dominant)
        system[operand][0, row] = np.nan
        x, _ = solve(*system)
        assert np.isnan(x[0]).all()
        assert backward_error([array[1] for array in system], x[1]) < 4


def test_an_infinite_main_element_pins_its_unknown():
    system = draw((), 2051, 1, np.float64, dominant=False)
    system[1][5] = np.inf
    x, _ = run(program(system), *system)
    assert x[5] == 0 and np.isfinite(x).all()


@pytest.mark.parametrize("shape", [((2,), 0, 3), ((0,), 4, 3), ((2,), 4, 0)], ids=str)
def test_empty(shape):
    system = draw(*shape)
    check_text(program(system), system, [system[3], np.zeros(shape[0], np.int32)])


@pytest.mark.parametrize("shape", [((200,), 300, 1), ((), 300, 200), ((), 70001, 1)], ids=str)
def test_threads_do_not_change_the_bits(shape):
    system = draw(*shape)
    one, several = (run(program(system), *system, threads=n)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, several)


@pytest.mark.parametrize("batch", [1, 12])
@pytest.mark.parametrize("rows", [4, 8])
@pytest.mark.parametrize("columns", [1, 12])
def test_classic(batch, rows, columns, optimize):
    def relative_residual(below, main, above, rhs):
        x = tridiagonal_solve(below, main, above, rhs)
        zero = jnp.zeros_like(x[:, :1])
        product = (
            jnp.concatenate([zero, below[:, 1:, None] * x[:, :-1]], axis=1)
            + main[..., None] * x
            + jnp.concatenate([above[:, :-1, None] * x[:, 1:], zero], axis=1)
        )
        return abs(rhs - product) / abs(rhs), x

    def draw_classic(seed):
        below, main, above, rhs = draw((batch,), rows, columns, dominant=False, seed=seed)
        return below, 1 + np.float32(0.05) * main, above, rhs

    system = draw_classic(0)
    solve = tensor_opt.compile(lower(relative_residual, *system), optimize=optimize)
    assert solve(*system)[0].max() < 5e-3
    # A tiny element of rhs fails that bound in some draws, for LAPACK too.
    for seed in range(1, 20):
        system = draw_classic(seed)
        assert backward_error(system, solve(*system)[1]) < 4


def test_gradient():
    def loss(*system):
        return (tridiagonal_solve(*system) ** 2).sum()

    system = [np.nan_to_num(array) for array in draw((3,), 9, 2, np.float64)]
    check_jax(jax.grad(loss, argnums=(0, 1, 2, 3)), *system)


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_perturbed_pivots(dtype):
    def solve(*system):
        return tridiagonal_solve(*system, perturb_singular=True)

    check_jax(solve, *(np.nan_to_num(array) for array in draw((3,), 9, 2, dtype)))
    # Inverse iteration: the result points along the null vector.
    side = np.full(5, -1, dtype)
    singular = side, np.array([1, 2, 2, 2, 1], dtype), side, np.ones((5, 1), dtype)
    (x,) = run(lower(solve, *singular), *singular)
    assert_close(x / x[0], singular[3], atol=1e-4)


@pytest.mark.parametrize("batch, columns", [((64,), 1), ((), 64), ((), 1)])
def test_code_does_not_grow_with_the_rows(batch, columns):
    def count_lines(rows):
        result = run_tool("tensor-opt", "--emit=llvm", stdin=program(draw(batch, rows, columns)))
        assert result.returncode == 0, result.stderr
        return result.stdout.count("\n")

    assert count_lines(1 << 17) < 1.2 * count_lines(1 << 14)
