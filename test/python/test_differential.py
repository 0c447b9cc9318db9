"""Random programs give the same optimised, on the simulated GPU and in XLA as at -O0."""

import re
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest

from differential.compare import differences, find_fault
from differential.control import loop
from differential.elementwise import function as math_function
from differential.elementwise import random_bits
from differential.generate import generate
from differential.identities import identities
from differential.movement import dynamic_slice, pad, take_slice
from differential.program import walk
from differential.roundings import cancellation, same_bits
from differential.shrink import shrink
from differential.solves import lu
from differential.spellings import respelt
from differential.worker import Worker
from harness import ROOT, check_jax, lower, run_tool


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.stop()


@pytest.mark.sample(15)
@pytest.mark.parametrize("seed", range(600))
def test_random_program(worker, seed):
    program = generate(seed)
    runners = ["cpu"] + ["gpu-sim"] * (seed % 3 == 0) + ["xla"] * (seed % 4 == 0)
    assert find_fault(worker, program, runners) is None


@pytest.mark.parametrize(
    "step", [identities, loop, take_slice, dynamic_slice, same_bits, cancellation]
)
def test_programs_of_one_step(worker, step):
    """A wrong rewrite of these shows in one of some hundred mixed programs, but one of ten here."""
    for seed in range(1, 60, 2):
        assert find_fault(worker, generate(seed, [(step, 1)]), ["cpu"]) is None, seed


@pytest.mark.sample(15)
@pytest.mark.parametrize("seed", range(600, 900))
def test_random_program_with_every_argument_donated(worker, seed):
    runners = ["donated cpu"] + ["donated gpu-sim"] * (seed % 2 == 0)
    assert find_fault(worker, generate(seed), runners) is None


def test_most_programs_with_open_sizes_run_general_code(worker, full):
    codes = []
    for seed in range(900, 1100 if full else 924):
        assert find_fault(worker, replace(generate(seed), is_open=True), ["cpu"]) is None, seed
        codes.append(worker.codes["cpu"])
    assert codes.count("general") > len(codes) / 2, codes


def test_roundings_on_a_gpu(worker):
    for seed in range(1, 24, 2):
        assert find_fault(worker, generate(seed, [(same_bits, 1)]), ["gpu-sim"]) is None, seed


def test_every_op_and_type_is_generated():
    sample = [generate(seed) for seed in range(400)]
    sample += [generate(seed, [(math_function, 1)]) for seed in range(80)]
    sample += [generate(seed, [(step, 1)]) for seed, step in [(1, lu), (4, pad), (4, random_bits)]]
    programs = "// -----\n".join(respelt(program).text() for program in sample)
    flags = "--split-input-file", "--topt-import", "--mlir-print-op-generic"
    imported = "".join(
        run_tool("tensor-opt", *flags, *more, stdin=programs, check=True).stdout
        for more in ([], ["--topt-import-open-sizes"])
    )
    documented = re.findall(
        r"^### `(topt\.\w+)`", (ROOT / "docs/reference/ops.md").read_text(), re.M
    )
    assert set(re.findall(r'"(topt\.\w+)"\(', imported)) == set(documented)
    stored = (ROOT / "test/python/Inputs/stored/version1.mlir").read_text()
    elements = re.compile(r"tensor<[\d?x]*(complex<\w+>|\w+)>")
    assert set(elements.findall(imported)) == set(elements.findall(stored))
    assert "tuple<" in programs and "tensor<?" in programs


def test_a_padded_row_of_wide_elements_is_not_read_past_its_end(worker):
    def function(x, y):
        padded = jnp.pad(x, ((0, 6), (3, 3)), constant_values=1).astype(np.float32)
        return jnp.clip(padded, -4, 4) @ jnp.floor(y)

    arguments = [np.full((17, 17), 2, np.uint64), np.ones((23, 1), np.float32)]
    results = worker.run("cpu", lower(function, *arguments), arguments)
    assert not isinstance(results, str), results
    assert results[0].ravel().tolist() == [40] * 17 + [23] * 6


@pytest.mark.parametrize("runner", ["cpu", "gpu-sim"])
def test_the_sign_of_a_bf16_that_is_used_as_a_number_and_as_bits(worker, runner):
    arguments = [np.zeros(3, jnp.bfloat16), np.array([-1.5, 2, -0.0], jnp.bfloat16)]
    (result,) = worker.run(runner, lower(jnp.nextafter, *arguments), arguments)
    assert result.view(np.uint16).tolist() == [0x8001, 1, 0x8000]


def test_scores_whose_own_factor_is_a_triangle():
    def function(x, y):
        return jnp.tril(x @ jnp.tril(y)) @ jnp.tril(x)

    random = np.random.default_rng(0)
    x, y = (random.integers(-3, 4, shape, np.int32) for shape in [(513, 64), (64, 513)])
    check_jax(function, x, y, expected=np.tril(x @ np.tril(y)) @ np.tril(x))


def test_the_comparison_sees_the_sign_of_zero_but_not_of_nan():
    got, want = np.array([0.0, -np.nan, np.nan, 1]), np.array([-0.0, np.nan, 2, 1])
    assert differences(got, want, signed_zeros=True).tolist() == [True, False, True, False]


def test_shrinking_leaves_a_small_valid_program(worker):
    def count(program, name=""):
        return sum(op.name.endswith(name) for op in walk(program.body))

    program = next(p for p in map(generate, range(100)) if count(p, "sort") and count(p) > 40)
    small = shrink(program, lambda variant: count(variant, "sort"))
    assert count(small, "sort") == 1
    assert count(small) < 12
    assert find_fault(worker, small, ["cpu"]) is None
