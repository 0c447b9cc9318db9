"""The launches and the traffic of the GPU schedules, as the simulator counts them."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import gpu_programs
import programs
import tensor_opt
from arrays import random
from harness import count_launches, lower
from test_gpu_schedules import check, layer_norm, recurrence, system_with_a_nan, window_attention
from workload import Data


def count(function, *arguments):
    return count_launches(lower(function, *arguments), *arguments)


def assert_coalesced(launch, request_bytes):
    """Warps move `request_bytes` at a time, and use all of each 32-byte sector."""
    for kind in "load", "store":
        assert launch[f"{kind}_bytes"] >= 0.95 * 32 * launch[f"{kind}_transactions"] > 0
        assert launch[f"{kind}_bytes"] >= 0.9 * request_bytes * launch[f"{kind}_requests"]


@pytest.mark.parametrize("shape", [(37, 1001), (500, 64), (6, 20000), (8, 50257)])
@pytest.mark.parametrize("function", [jax.nn.softmax, layer_norm])
def test_rows_are_one_launch(function, shape):
    [launch] = count(function, random(shape))
    assert launch["blocks"] > 1


def test_very_long_rows_fill_the_gpu():
    launches = count(jax.nn.softmax, random((8, 150_001)))
    assert all(launch["blocks"] >= 8 for launch in launches if launch["load_bytes"] > 1 << 20)


def test_rows_of_odd_length_are_coalesced():
    """A warp that starts inside a sector touches five, not four."""
    [launch] = count(jax.nn.softmax, random((130, 4099)))
    for kind in "load", "store":
        assert launch[f"{kind}_bytes"] >= 0.79 * 32 * launch[f"{kind}_transactions"]


def test_loop_of_small_steps_is_one_launch():
    assert len(count(recurrence, random((40, 40)), random((20, 9, 40)))) == 1


def solve_rows(x):
    return lax.linalg.tridiagonal_solve(x / 8, x * x + 1, x / 8, x[..., None])[..., 0]


def solve_columns(x):
    return lax.linalg.tridiagonal_solve(x[0] / 8, x[1] ** 2 + 1, x[2] / 8, x).T


@pytest.mark.parametrize(
    ("step", "shape"),
    [
        (lambda x: x.cumsum(0) / 8, (32, 8)),
        (lambda x: x - x.argmax(0).astype(x.dtype), (40, 4)),
        (lambda x: jnp.sort(jnp.sin(x)), (64,)),
        (solve_rows, (16, 8)),
        (solve_columns, (32, 32)),
    ],
)
def test_loop_of_small_procedures_is_one_launch(step, shape):
    def repeat(x):
        return lax.fori_loop(0, 5, lambda _, x: step(x), x)

    assert len(count(repeat, random(shape))) == 1
    check(repeat, random(shape), atol=1e-4, rtol=1e-4)


def test_solver_loop_is_one_launch():
    def solve(b):
        def operator(x):
            return 4.1 * x - sum(jnp.roll(x, shift, axis) for shift in (1, -1) for axis in (0, 1))

        return jax.scipy.sparse.linalg.cg(operator, b, maxiter=5)[0]

    # JAX 0.12 first rescales the system, which is a reduction and a map of its own.
    before = 2 if jax.__version_info__ >= (0, 12) else 0
    assert len(count(solve, random((60, 60), np.float64))) == before + 1


def test_scalars_of_a_kernel_need_no_launch():
    assert len(count(lambda x, s: x * jnp.exp(s), random(300_000), np.float32(2))) == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.float64])
def test_elementwise_is_coalesced(dtype):
    x = random((101, 303), dtype)
    [launch] = count(lambda x, y: jnp.floor(x) + y, x, x)
    assert_coalesced(launch, 32 * 16)


@pytest.mark.parametrize("shape", [(320, 160), (4096, 8)])
def test_transposition_is_coalesced(shape):
    [launch] = count(jnp.transpose, random(shape))
    assert_coalesced(launch, 32 * 4)


@pytest.mark.parametrize("axis", [0, 1])
def test_reduction_reads_whole_sectors(axis):
    for launch in count(lambda x: x.sum(axis), random((512, 512))):
        assert launch["load_bytes"] == 32 * launch["load_transactions"]


@pytest.mark.parametrize("columns", [1, 3])
@pytest.mark.parametrize("dominant", [True, False])
def test_batched_tridiagonal_is_coalesced(columns, dominant):
    side, main = random((128, 128)) / 8, np.full((128, 128), 4 if dominant else 0.1, np.float32)
    rhs = random((128, 128, columns))
    by_teams, pivoting = count(lax.linalg.tridiagonal_solve, side, main, side, rhs)
    # Besides the solutions, each warp stores whether they are safe.
    by_teams["store_requests"] -= by_teams["blocks"] * by_teams["threads"] // 32
    assert_coalesced(by_teams, 32 * 4)
    if dominant:
        assert pivoting["load_bytes"] == 128
    else:
        assert_coalesced(pivoting, 32 * 4)


@pytest.mark.parametrize("planted", range(4))
def test_long_tridiagonal_is_coalesced_even_with_a_nan(planted):
    down, _, up, pivoting = count(lax.linalg.tridiagonal_solve, *system_with_a_nan(planted))
    assert down["load_bytes"] >= 0.95 * 32 * down["load_transactions"]
    assert_coalesced(up, 32 * 3.5)
    assert pivoting["load_bytes"] == 1


def traffic(function, *arguments, **options):
    launches = count_launches(lower(function, *arguments), *arguments, **options)
    return sum(launch["load_bytes"] + launch["store_bytes"] for launch in launches)


def test_attention_in_a_window_grows_with_the_length():
    short, long = (traffic(window_attention, *[random((n, 16))] * 3) for n in (2048, 4096))
    assert long < 2.1 * short


@pytest.mark.parametrize(
    "function", [lambda a, b: jnp.tril(a) @ jnp.tril(b), lambda a, b: jnp.tril(a @ b)]
)
def test_tiles_outside_a_band_are_skipped(function):
    a = random((384, 384))
    dense = traffic(function, a, a, structure=False)
    assert traffic(function, a, a, assume_finite=True) < 0.65 * dense


def test_product_reuses_its_operands():
    a = random((256, 256))
    [launch] = count(lambda a, b: jnp.tanh(a @ b + 1), a, a)
    assert launch["load_bytes"] <= 2 * a.nbytes * 256 / 32


def test_scan_across_rows_is_coalesced():
    [launch] = count(lambda x: x.cumsum(0), random((256, 96)))
    assert_coalesced(launch, 32 * 4)


def estimate(function, *arguments):
    """The microseconds, launches and transactions of the roofline, and what it leaves out."""
    report = tensor_opt.compile(lower(function, *arguments), target="gpu-sim").explain()
    pattern = (
        r"estimate for an H100 not a measurement: (\S+) us; launches: (\d+); "
        r"transactions of 32 bytes: (\d+)(?:\. Left out: (.*))? Steps"
    )
    *numbers, rest = re.search(pattern, " ".join(report.replace(",", "").split())).groups()
    return *map(float, numbers), rest


STREAMING = [
    *gpu_programs.MEMORY,
    *(getattr(programs, name) for name in ["floor_and_ceil", "strided_slice", "batched_diag_part"]),
    *(getattr(programs, name) for name in ["trace_of_product", "standardize_columns"]),
]


@pytest.mark.parametrize("workload", STREAMING, ids=lambda workload: workload.name)
def test_streaming_kernels_move_little_more_than_the_estimate(workload):
    program = workload.build(Data(workload.dtype, 0, 1 / 16))
    launches = count(*program)
    _, estimated_launches, transactions, _ = estimate(*program)
    assert len(launches) == estimated_launches
    sectors = sum(launch["load_sectors"] + launch["store_sectors"] for launch in launches)
    assert sectors <= 1.2 * transactions


def test_the_estimate_takes_the_lower_roof():
    x = np.zeros((4096, 4096), np.float32)
    assert estimate(jnp.negative, x) == (42.1, 1, 2 * x.nbytes / 32, None)
    assert estimate(jnp.matmul, x, x)[0] == pytest.approx(2 + 2 * 4096**3 / 67e6, abs=0.1)
    narrow = x.astype(jnp.bfloat16)
    assert estimate(jnp.matmul, narrow, narrow)[0] == pytest.approx(141, abs=1)


def test_the_estimate_counts_steps_and_says_what_it_cannot():
    def repeat(x, steps=50):
        return lax.fori_loop(0, steps, lambda _, x: jnp.tanh(x), x)

    x = np.zeros(1 << 20, np.float32)
    assert 50 <= estimate(repeat, x)[1] <= 51
    assert "loop of unknown length" in estimate(repeat, x, np.int32(50))[3]
