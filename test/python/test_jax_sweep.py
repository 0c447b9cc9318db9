"""Every public function of JAX's numerical modules against XLA: plain, under vmap and under grad."""

import jax
import ml_dtypes
import numpy as np
import pytest

from harness import assert_close, lower, run
from sweep import TABLES, page
from sweep.table import OLDEST, RELEASE, is_inexact
from sweep.values import CUBE, UNIT

# XLA's compile time is most of the cost of the sweep.
QUICK_XLA = {"xla_backend_optimization_level": 0}
if RELEASE == OLDEST:
    QUICK_XLA["xla_cpu_use_fusion_emitters"] = False

CALLS = [
    pytest.param(call, id=f"{table.module.__name__}.{name}" + (f"-{index}" if index else ""))
    for table in TABLES
    for name, calls in table.calls.items()
    for index, call in enumerate(calls)
    if table.is_installed(name)
]


@pytest.fixture(autouse=True)
def default_types():
    with jax.enable_x64(False):
        yield


def tolerance(want, roundings):
    if not is_inexact(want):
        return 0
    largest = np.abs(want[np.isfinite(want)]).max(initial=0)
    return roundings * float(ml_dtypes.finfo(want.dtype).eps) * float(largest)


@pytest.mark.sample(12)
@pytest.mark.parametrize("call", CALLS)
def test_function(call):
    inputs = call.inputs()
    for mode in call.refused_modes:
        with pytest.raises((NotImplementedError, TypeError, ValueError)):
            jax.jit(getattr(call, mode)).trace(inputs.pop(mode))

    # One program holds all three forms, each with arguments of its own so that they share nothing.
    def forms(inputs):
        return {mode: getattr(call, mode)(arrays) for mode, arrays in inputs.items()}

    lowered = jax.jit(forms, keep_unused=True).lower(inputs)
    expected = jax.tree.leaves_with_path(lowered.compile(QUICK_XLA)(inputs))
    for got, (path, want) in zip(run(lowered.as_text(), inputs), expected, strict=True):
        atol = tolerance(np.asarray(want), call.roundings)
        assert_close(got, want, atol=atol, label=jax.tree_util.keystr(path))


@pytest.mark.skipif(RELEASE == OLDEST, reason="this JAX lacks the function")
def test_dot_general_ext():
    def product(a, b, scales):
        scaling = jax.lax.BlockScaling(scales)
        return jax.lax.dot_general_ext(a, b, (((1,), (0,)), ((), ())), lhs_block_scaling=scaling)

    a, b, scales = CUBE[0], CUBE[1].T, UNIT[:, :2]
    (got,) = run(lower(product, a, b, scales), a, b, scales)
    want = a * scales.repeat(3, axis=1) @ b
    assert_close(got, want, atol=tolerance(want, 8))


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.module.__name__)
def test_every_function_has_a_call_or_a_reason(table):
    named = filter(table.is_installed, [*table.calls, *table.reasons])
    assert sorted(named) == sorted(table.public_functions())


def test_the_support_page_is_current():
    assert page.PATH.read_text() == page.render(), "run ./dev reference"
