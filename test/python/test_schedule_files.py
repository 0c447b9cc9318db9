"""Files of schedules: from a transform script, from `--tune`, and damaged."""

import ctypes
import re

import jax
import numpy as np
import pytest

import tensor_opt
from harness import GPU, ROOT, lower, run, run_tool
from test_plugin import output_of

EXAMPLE = ROOT / "examples/schedules"
LAYER = (EXAMPLE / "layer.mlir").read_text()
# Small integers, so that no order of a sum changes it.
X, W = (
    np.random.default_rng(0).integers(-3, 4, shape).astype(np.float32)
    for shape in ((256, 128), (128, 192))
)
EXPECTED = abs(X @ W)
RETILED = "tiles: 8 of 64x96", "product: 4x16 in registers, 64 terms at a time"


def succeed(tool, *flags, text=LAYER):
    done = run_tool(tool, "-", *flags, stdin=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


def explain(path, *flags, text=LAYER):
    return succeed("tensor-run", "--explain", f"--schedules={path}", *flags, text=text)


@pytest.fixture(scope="module")
def retiled(tmp_path_factory):
    path = tmp_path_factory.mktemp("schedules") / "layer.schedules"
    script = f"--transform-preload-library=transform-library-paths={EXAMPLE / 'retile.mlir'}"
    passes = "--topt-cpu-form-kernels", script, "--transform-interpreter"
    succeed("tensor-opt", *passes, "--emit=schedules", "-o", path)
    return path


def test_the_example_changes_the_schedule_and_not_the_result(retiled):
    report = explain(retiled)
    assert all(line in report for line in RETILED)
    assert RETILED[0] not in succeed("tensor-run", "--explain")
    np.testing.assert_array_equal(run(LAYER, X, W, schedules=retiled)[0], EXPECTED)


def test_jit_takes_them(retiled):
    layer = tensor_opt.jit(lambda x, w: abs(x @ w), schedules=retiled)
    np.testing.assert_array_equal(layer(X, W), EXPECTED)
    assert RETILED[0] in layer.explain(X, W)


def test_the_plugin_takes_them(retiled):
    script = """x, w = jnp.ones((256, 128)), jnp.ones((128, 192))
jax.jit(lambda x, w: abs(x @ w), compiler_options={})(x, w)"""
    given = script.format({"tensor_opt_schedules": str(retiled)})
    assert RETILED[0] in output_of(given, TOPT_EXPLAIN="1")[1]
    assert RETILED[0] in output_of(script.format({}), TOPT_EXPLAIN="1", TOPT_SCHEDULES=retiled)[1]


def test_pipelines_and_objects_take_them(retiled, tmp_path):
    formed = succeed("tensor-opt", f"--topt-cpu-form-kernels=schedules={retiled}")
    assert "registers = [4, 16]" in formed
    tuned, default = tmp_path / "tuned/layer.so", tmp_path / "default/layer.so"
    for path, flags in (tuned, [f"--schedules={retiled}"]), (default, []):
        path.parent.mkdir()
        succeed("tensor-opt", "--emit=shared", "--entry-name=layer", "-o", path, *flags)
    assert tuned.read_bytes() != default.read_bytes()
    result, memory = np.empty_like(EXPECTED), np.empty(1 << 21, np.uint8)
    workspace = memory[-memory.ctypes.data % 64 :]
    layer = ctypes.CDLL(str(tuned)).layer
    assert not layer(*(ctypes.c_void_p(a.ctypes.data) for a in (X, W, result, workspace)))
    np.testing.assert_array_equal(result, EXPECTED)


def test_an_entry_follows_its_kernel_and_not_its_name(retiled):
    later = lower(lambda y, x, w: (jax.numpy.sort(y), abs(x @ w)), X[0], X, W)
    report = explain(retiled, text=later)
    assert "kernel0 has no schedule" in report and RETILED[0] in report


def test_a_kernel_that_was_printed_keeps_its_entry(tmp_path):
    program, path = lower(lambda x: x.cumsum(1), X), tmp_path / "scan.schedules"
    kernels = succeed("tensor-opt", "--topt-cpu-form-kernels", text=program)
    succeed("tensor-opt", "--emit=schedules", "--mlir-print-debuginfo", "-o", path, text=kernels)
    report = explain(path, text=program)
    assert "has its schedule" in report and "has no schedule" not in report


def test_stale_entries_are_passed_over(retiled, tmp_path):
    other_model = tmp_path / "other.schedules"
    other_model.write_text(re.sub(r"^\S+(?= \w{32} )", "generic", retiled.read_text(), flags=re.M))
    for report in explain(retiled, text=LAYER.replace("128", "127")), explain(other_model):
        assert "kernel0 has no schedule" in report and RETILED[0] not in report
    np.testing.assert_array_equal(run(LAYER, X, W, schedules=retiled, optimize=False)[0], EXPECTED)


def test_the_cache_follows_the_contents(retiled, tmp_path):
    path, cache = tmp_path / "layer.schedules", tmp_path / "cache"
    text = retiled.read_text()
    versions = [text, text + "// No other code.\n", text.replace("depth = [64]", "depth = [32]")]
    run(LAYER, X, W, cache_dir=cache)
    for version, entries in zip(versions, [2, 2, 3], strict=True):
        path.write_text(version)
        result = run(LAYER, X, W, schedules=path, cache_dir=cache)[0]
        np.testing.assert_array_equal(result, EXPECTED)
        assert len(list(cache.iterdir())) == entries


def test_the_file_is_read_when_compile_is_called(retiled, tmp_path):
    path = tmp_path / "layer.schedules"
    path.write_text(retiled.read_text())
    function = tensor_opt.compile(LAYER.replace("256", "?"), schedules=path)
    path.unlink()
    np.testing.assert_array_equal(function(X, W), EXPECTED)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("schedules 1", "schedules 2", "its first line must be"),
        (">]>", ">", "line 4 of .* is damaged"),
        ("[4, 2]", "[" * 9999 + "]" * 9999, "line 4 of .* is damaged"),
        (" #topt_kernel.schedule", "0 #topt_kernel.schedule", "line 4 of .* is damaged"),
        ("pieces", "peaces", r"schedules:4:1: error: this is no schedule for kernel0"),
        ("[4, 2]", "[400, 2]", r"schedules:4:1: .*cannot cut a loop of 256 into 400"),
        ("[4, 16], block = [4,", "[64, 16], block = [64,", "needs more registers"),
    ],
    ids=["heading", "cut", "deep", "key", "field", "pieces", "registers"],
)
def test_damage_is_an_error(retiled, tmp_path, capfd, old, new, message):
    path = tmp_path / "damaged.schedules"
    path.write_text(retiled.read_text().replace(old, new))
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(LAYER, schedules=path)
    assert capfd.readouterr().err == ""


def test_kernels_are_not_run_as_a_program():
    kernels = succeed("tensor-opt", "--topt-cpu-form-kernels")
    done = run_tool("tensor-run", "-", stdin=kernels)
    assert done.returncode == 1 and "--emit=schedules" in done.stderr


def test_an_edited_gpu_schedule_runs(tmp_path):
    kernels = succeed("tensor-opt", "--topt-gpu-form-kernels")
    product = "gpu_product<rows = 64, columns = 16, depth = 16>"
    edited = re.sub(r"gpu_product<.*?>", product, kernels)
    assert edited != kernels
    path = tmp_path / "gpu.schedules"
    succeed("tensor-opt", "--target=cuda", "--emit=schedules", "-o", path, text=edited)
    assert product.removeprefix("gpu_") in explain(path, f"--target={GPU}")
    np.testing.assert_array_equal(run(LAYER, X, W, schedules=path, target=GPU)[0], EXPECTED)


def test_tuning_gives_a_file_that_a_later_compilation_follows(retiled, tmp_path):
    """Which schedule wins depends on the clock, so nothing here does."""
    path = tmp_path / "tuned.schedules"
    inputs = "--input=32x128xf32=1", f"--schedules={retiled}"
    program = LAYER.replace("256", "?")
    done = run_tool("tensor-opt", "--tune", "--tune-seconds=1", *inputs, "-o", path, stdin=program)
    assert done.returncode == 0, done.stderr
    assert re.search(r"kernel0: .*; tried [1-9]\d* schedules?\n", done.stderr)
    assert "kernel0 has its schedule" in explain(path, text=LAYER.replace("256", "32"))
    np.testing.assert_array_equal(run(program, X[:32], W, schedules=path)[0], EXPECTED[:32])
    # What it started from is kept.
    assert RETILED[0] in explain(path)


def test_tuning_drops_a_schedule_that_changes_the_results(tmp_path):
    """The terms cancel, so what is left of their sums is all rounding."""
    half = np.random.default_rng(0).normal(size=(8, 500)).astype(np.float32)
    terms = np.concatenate([half, -half[:, ::-1]], axis=1)
    np.save(tmp_path / "terms.npy", terms)
    program, path = lower(lambda x: x.sum(1), terms), tmp_path / "tuned.schedules"
    flags = "--tune", f"--input=@{tmp_path / 'terms.npy'}", "-o", path
    done = run_tool("tensor-opt", *flags, stdin=program)
    assert done.returncode == 0 and "gave other results" in done.stderr, done.stderr
    tuned, default = run(program, terms, schedules=path), run(program, terms)
    np.testing.assert_array_equal(tuned[0], default[0])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tune", "--emit=asm"], "takes neither --emit nor passes"),
        (["--tune", "--topt-import"], "takes neither --emit nor passes"),
        (["--tune", "--target=cuda"], "this machine's CPU"),
        (["--tune", "--tune-seconds=-1"], "--tune-seconds must be"),
        (["--tune", "--input=3xf32"], "expected 256x128xf32"),
        (["--tune-seconds=1"], "needs --tune"),
        (["--topt-cpu-pipeline", "--emit=schedules"], "have been lowered"),
        (["--emit=asm", "--schedules=absent"], "cannot read the schedules in absent"),
    ],
)
def test_refusals(flags, message):
    done = run_tool("tensor-opt", *flags, stdin=LAYER)
    assert done.returncode == 1 and message in done.stderr
