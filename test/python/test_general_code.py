"""One compilation for every size in the JIT, and code for one size where that is wanted."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import pytest

import tensor_opt
from harness import GPU, run_tool
from programs_for_tools import OPEN_STATE, add

LAYER = """
func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x48xf32>) -> (tensor<?x48xf32>, tensor<48xf32>) {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<?x64xf32>, tensor<64x48xf32>) -> tensor<?x48xf32>
  %z = stablehlo.abs %y : tensor<?x48xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%z init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<?x48xf32>, tensor<f32>) -> tensor<48xf32>
  return %z, %sums : tensor<?x48xf32>, tensor<48xf32>
}"""
# Small integers, so that no order of a sum changes it.
X, W = (
    np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)
    for shape in ((3000, 64), (64, 48))
)


def check_layer(function: tensor_opt.Function, rows: int) -> None:
    expected = abs(X[:rows] @ W)
    for got, want in zip(function(X[:rows], W), (expected, expected.sum(0)), strict=True):
        np.testing.assert_array_equal(got, want, strict=True)


def unwrap(report: str) -> str:
    return " ".join(report.split())


def run_layer(*flags: object) -> str:
    done = run_tool("tensor-run", "-", *flags, stdin=LAYER)
    return unwrap(done.stdout + done.stderr)


@pytest.mark.parametrize("estimates", [(), [(1, 64)], [X, W]], ids=["guessed", "few", "many"])
@pytest.mark.parametrize("target", ["cpu", pytest.param(GPU, marks=pytest.mark.gpu)])
def test_general_code_is_right_far_from_its_estimates(estimates: list[object], target: str) -> None:
    function = tensor_opt.compile(LAYER, estimates=estimates, target=target)
    for rows in 1, 2, 7, 64, 129, 3000 if target == "cpu" else 300:
        assert function.is_general((rows, 64), W)
        check_layer(function, rows)


def test_a_new_size_compiles_nothing(tmp_path: Path, optimize: bool) -> None:
    function = tensor_opt.compile(LAYER, cache_dir=tmp_path, optimize=optimize)
    [entry] = tmp_path.iterdir()
    for rows in range(1, 40):
        check_layer(function, rows)
    assert list(tmp_path.iterdir()) == [entry]


def test_the_cache_keeps_general_code_for_each_estimate(tmp_path: Path) -> None:
    for compiles, estimates in (True, "8x64"), (False, "8x64"), (True, "900x64"):
        flags = f"--cache-dir={tmp_path}", f"--estimates={estimates}", "--time-compiler"
        printed = run_layer(*flags, "--input=3x64xf32=1", "--input=1")
        assert "result[1]: 48xf32=192 192" in printed
        assert ("Generate machine code" in printed) == compiles


def test_code_for_one_size_is_made_on_request() -> None:
    function = tensor_opt.compile(LAYER)
    function.specialize((5, 64), W)
    function.specialize(jax.ShapeDtypeStruct((7, 64), np.float32), [64, 48])
    assert function.is_general()
    for rows in 5, 6, 7:
        assert function.is_general(X[:rows], W) == (rows == 6)
        check_layer(function, rows)
    assert "specialised to these sizes, since that was asked" in function.explain(X[:5], W)
    assert "general code for @main(?x64xf32" in function.explain(X[:6], W)
    assert pickle.loads(pickle.dumps(function)).is_general(X[:5], W)


def test_a_static_program_is_its_own_specialisation() -> None:
    function = tensor_opt.compile(add("3xf32"), estimates=[(3,), (3,)])
    function.specialize((3,), (3,))
    assert not function.is_general() and "Sizes" not in function.explain()


def test_sizes_that_the_general_code_refuses_are_specialised() -> None:
    function = tensor_opt.compile(LAYER)
    assert not function.is_general((0, 64), W)
    check_layer(function, 0)
    assert "since the general code refuses them: " in function.explain(X[:0], W)


def test_what_has_no_general_code_is_specialised_at_the_call() -> None:
    function = tensor_opt.compile(OPEN_STATE)
    assert not function.is_general()
    assert "no general code: <program>:2:" in unwrap(function.explain())
    for size in 2, 3:
        state, static = np.ones(size, np.uint64), OPEN_STATE.replace("?", str(size))
        np.testing.assert_array_equal(function(state), tensor_opt.compile(static)(state))


def test_wrong_sizes_get_a_message_with_their_values() -> None:
    function = tensor_opt.compile(add("?xf32"))
    assert function.is_general() and not function.is_general((3,), (4,))
    with pytest.raises(tensor_opt.CompileError, match=r":2:8: error: .*but have \[3\] and \[4\]"):
        function(X[0, :3], X[0, :4])


def test_a_fault_of_the_program_keeps_its_own_message() -> None:
    text = """func.func @main(%x: tensor<?xf32>) -> tensor<f32> {
  %y = topt.custom_call "absent"(%x) [] : (tensor<?xf32>) -> tensor<f32>
  return %y : tensor<f32>
}"""
    function = tensor_opt.compile(text)
    assert not function.is_general()
    assert re.search(
        r"no general code: <program>:2:8: there is no function 'absent'", unwrap(function.explain())
    )
    with pytest.raises(
        tensor_opt.CompileError, match="^<program>:2:8: error: there is no function"
    ):
        function(X[0])


@pytest.mark.parametrize(
    ("estimates", "message"),
    [
        ([(8, 64)] * 3, r"each argument with a \? \(1\) or for every argument \(2\), but are 3"),
        ([(8,)], "'8' for argument 0, a tensor<.x64xf32>, has another rank"),
        ([(8, 64), (64, 4)], "for argument 1, .* differs in a static size"),
        ([(0, 64)], "must be 1 or more"),
        ([(-1, 64)], "sizes must be from 0"),
        ([(2**62, 64)], "is too large"),
    ],
)
def test_wrong_estimates_are_refused_at_once(estimates: list[object], message: str) -> None:
    with pytest.raises(ValueError, match=message):
        tensor_opt.compile(LAYER, estimates=estimates)


@pytest.mark.parametrize("method", ["specialize", "is_general"])
def test_shapes_are_checked_as_arguments_are(method: str) -> None:
    call = getattr(tensor_opt.compile(LAYER), method)
    with pytest.raises(TypeError, match="expects 2 arguments, but received 1"):
        call((8, 64))
    with pytest.raises(ValueError, match=r"expected \?x64xf32, but received 8x63xf32"):
        call((8, 63), W)
    with pytest.raises(TypeError, match="integer"):
        call((None, 64), W)


def test_sizes_that_overflow_are_refused() -> None:
    function = tensor_opt.compile(LAYER)
    assert not function.is_general((2**62, 64), W)
    with pytest.raises(tensor_opt.CompileError, match="sizes multiply to more than"):
        function.specialize((2**62, 64), W)


def test_threads_share_general_code_while_one_specialises() -> None:
    function = tensor_opt.compile(LAYER)

    def work(task: int) -> None:
        if task % 100 == 50:
            function.specialize((task % 7, 64), W)
        check_layer(function, task % 7 if task % 3 else 7 * task)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(400)))


def test_general_code_works_in_place_of_a_donor() -> None:
    function = tensor_opt.compile(add("?x?xf32"), donate_argnums=0)
    for rows in 3, 100:
        x = X[:rows].copy()
        assert function.is_general(x, x) and np.shares_memory(function(x, X[:rows]), x)
        np.testing.assert_array_equal(x, 2 * X[:rows])
        x.flags.writeable = False
        np.testing.assert_array_equal(function(x, X[:rows]), 3 * X[:rows])


def test_reports_on_general_code() -> None:
    function = tensor_opt.compile(LAYER, estimates=[(32, 64)])
    assert "scheduled for the given estimates" in unwrap(function.explain())
    assert "for these arguments" not in function.explain()
    profile = function.profile(X, W)
    assert "time: " in profile and "bytes for these arguments" in profile


def test_the_flags_of_tensor_run() -> None:
    assert "general code for" in run_layer("--explain")
    assert "run time" in run_layer("--benchmark", "--estimates=5x64")
    assert "product 5x48" in run_layer("--explain", "--specialize", "--estimates=5x64")
    assert "estimates must be shapes such as" in run_layer("--estimates=5x64xf32")


def test_general_code_is_tuned_with_estimates(tmp_path: Path) -> None:
    path = tmp_path / "general.schedules"
    flags = "--tune", "--tune-seconds=0", "--estimates=200x64", "-o", path
    assert "tried 1 schedule" in run_tool("tensor-opt", *flags, stdin=LAYER, check=True).stderr
    function = tensor_opt.compile(LAYER, schedules=path, estimates=[(200, 64)])
    assert function.is_general() and "has its schedule" in function.explain()
    for rows in 3, 200, 3000:
        check_layer(function, rows)


def test_schedules_for_one_size_still_reach_it(tmp_path: Path) -> None:
    path = tmp_path / "sized.schedules"
    run_tool(
        "tensor-opt", "--emit=schedules", "-o", path, stdin=LAYER.replace("?", "200"), check=True
    )
    function = tensor_opt.compile(LAYER, schedules=path)
    assert "has no schedule for general code" in unwrap(function.explain())
    assert "has its schedule" in function.explain(X[:200], W)
    assert tensor_opt.compile(LAYER, schedules=path, estimates=[(200, 64)]).is_general()

    run_tool("tensor-opt", "--emit=schedules", "-o", path, stdin=LAYER, check=True)
    function = tensor_opt.compile(LAYER, schedules=path)
    assert function.is_general() and "has its schedule" in function.explain()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pieces", "peaces", "this is no schedule for kernel"),
        (
            r"registers = \[\d+, (\d+)\], block = \[\d+,",
            r"registers = [64, \1], block = [64,",
            "needs more registers",
        ),
    ],
)
def test_a_wrong_schedule_for_general_code_is_an_error(
    tmp_path: Path, old: str, new: str, message: str
) -> None:
    text = run_tool("tensor-opt", "--emit=schedules", stdin=LAYER, check=True).stdout
    path = tmp_path / "wrong.schedules"
    path.write_text(re.sub(old, new, text))
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(LAYER, schedules=path)
