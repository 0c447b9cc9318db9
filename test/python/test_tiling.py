"""Upstream's transforms tile and fuse `topt` ops, and the results stay the same."""

import numpy as np
import pytest

from harness import ROOT, assert_close, run, run_tool
from single_ops import Case, combiner, convolution, reduce_window, region
from test_stock_tools import build_with_stock_tools, call_stock

LESS = region("comparator", "f32", "i32", body="compare lt %a0, %b0", type="i1")
SELECT = region("select", "f32", body="compare ge %a0, %b0", type="i1") + region("scatter", "f32")
SQUARES = "6x8x8xf32"

# Each with the loops that cannot be cut.
CASES = [
    (Case("sub %0, %1", "6x8xf32 6x8xf32", "6x8xf32"), []),
    (Case("compare lt %0, %1", "6x8xui8 6x8xui8", "6x8xi1"), []),
    (Case("convert %0", "6x8xi32", "6x8xui16"), []),
    (Case("bitcast %0", "6x8xf64", "6x8x2xi32"), [2]),
    (Case("iota dimension = 1", "", "6x8xf16"), []),
    (Case("broadcast %0 dimensions = [2, 0]", "8x1xf32", "6x6x8xf32"), []),
    (Case("transpose %0 permutation = [2, 0, 1]", "6x8x2xf32", "2x6x8xf32"), []),
    (Case("reverse %0 dimensions = [1]", "6x8xf32", "6x8xf32"), []),
    (Case("reshape %0", "18x2x4xf32", "6x3x8xf32"), [1, 2]),
    (Case("slice %0 [1:7, 2:24:3]", "9x25xf32", "6x8xf32"), []),
    (
        Case("pad %0, %1 low = [7, -1] high = [-2, 3] interior = [0, 2]", "9x5xi8 i8", "14x15xi8"),
        [],
    ),
    (
        Case("pad %0, %1 low = [-1, 3] high = [0, 4] interior = [0, 0]", "9x1xf32 f32", "8x8xf32"),
        [],
    ),
    (Case("concatenate %0, %1, %2 dimension = 1", "6x7xf32 6x1xf32 6x6xf32", "6x14xf32"), []),
    (Case("concatenate %0, %1 dimension = 0", "0x8xf32 6x8xf32", "6x8xf32"), []),
    (Case("dynamic_slice %0[%1, %2] sizes = [6, 8]", "9x20xf32 i32 ui8", "6x8xf32"), []),
    (Case("dynamic_update_slice %0, %1[%2, %3]", "6x8xf32 6x3xf32 i32 i32", "6x8xf32"), [1]),
    (
        Case(
            "gather %0[%1] offset_dims = [1] batching_dims = [1] x [0] start_index_map = [0] "
            "index_vector_dim = 2 slice_sizes = [8, 1]",
            "12x6xf32 6x6x1xi32",
            "6x8x6xf32",
        ),
        [],
    ),
    (
        Case(
            "scatter %0[%1], %2 update_window_dims = [1] inserted_window_dims = [1] "
            "batching_dims = [0] x [1] scatter_dims_to_operand_dims = [1] index_vector_dim = 2",
            "6x4x8xf32 5x6x1xi32 5x8x6xf32",
            "6x4x8xf32",
            combiner(),
        ),
        [1],
    ),
    (Case("reduce %0 inits(%1) dimensions = [1]", "6x4x8xf32 f32", "6x8xf32", combiner()), [2]),
    (Case("scan %0 inits(%1) dimension = 0", "6x8xf32 f32", "6x8xf32", combiner()), [0]),
    (Case("sort %0, %1 dimension = 1 stable", "6x8xf32 6x8xi32", "6x8xf32 6x8xi32", LESS), [1]),
    (Case("top_k %0 k = 4", "6x8xf32", "6x4xf32 6x4xi32"), [1]),
    (
        Case(
            "dot_general %0, %1 batching = [1] x [2] contracting = [2] x [0]",
            "8x6x4xf32 4x6x6xf32",
            "6x8x6xf32",
        ),
        [3],
    ),
    (
        convolution(
            "nhwc hwcf nfhw",
            "6x13x4x3xf32 3x2x3x8xf32",
            "6x8x6x8xf32",
            strides=[2, 1],
            low=[3, -1],
            high=[-1, 3],
            lhs_dilation=[1, 2],
            rhs_dilation=[2, 1],
            reversal=[True, False],
        ),
        [4, 5, 6],
    ),
    (convolution("nwc wcf nwf", "2x8x20xi32 3x2x10xi32", "2x6x10xi32", "feature_groups = 10"), [3]),
    (convolution("nwc wcf nwf", "2x8x4xi32 3x2x6xi32", "2x6x6xi32", "feature_groups = 2"), [2]),
    (convolution("nwc wcf nwf", "8x8x2xi32 3x2x6xi32", "4x6x6xi32", "batch_groups = 2"), [0, 2]),
    (
        reduce_window(
            "6x9xf32",
            "6x8xf32",
            [3, 2],
            strides=[1, 3],
            base_dilations=[1, 2],
            low=[1, 6],
            high=[1, 0],
        ),
        [],
    ),
    (
        Case(
            "select_and_scatter %0, %1 init(%2) window = [1, 2] strides = [1, 2] "
            "low = [0, 0] high = [0, 0]",
            "6x8xf32 6x4xf32 f32",
            "6x8xf32",
            SELECT,
        ),
        [1],
    ),
    (Case("fft rfft %0 lengths = [8]", "6x8xf32", "6x5xcomplex<f32>"), [1]),
    (Case("band_part %0, %1, %2", f"{SQUARES} i32 i32", SQUARES), [1, 2]),
    (Case("diag %0 batch_dims = 1", "6x8xf32", SQUARES), [1, 2]),
    (Case("diag_part %0 batch_dims = 1", SQUARES, "6x8xf32"), [1]),
    (Case("cholesky %0 lower", SQUARES, f"{SQUARES} 6xi32"), [1, 2]),
    (Case("lu %0", "6x8x4xf64", "6x8x4xf64 6x4xi32 6xi32"), [1, 2]),
    (
        Case(
            "triangular_solve %0, %1 left_side lower transpose_a = none",
            f"{SQUARES} 6x8x6xf32",
            "6x8x6xf32",
        ),
        [1],
    ),
    (
        Case("tridiagonal_solve %0, %1, %2, %3", "6x8xf64 " * 3 + "6x8x4xf64", "6x8x4xf64 6xi32"),
        [1, 2],
    ),
]
each_case = pytest.mark.parametrize(("case", "whole"), CASES, ids=[case.name for case, _ in CASES])

ANY = "!transform.any_op"
# A fusion leaves its producers behind, dead but for their sizes.
CLEAN_UP = "--resolve-ranked-shaped-type-result-dims"


def match(value, name):
    return f'%{value} = transform.structured.match ops{{["topt.{name}"]}} in %root : ({ANY}) -> {ANY}\n'


def tile(how, sizes, clause="tile_sizes"):
    """Tiles %op, and gives its loops as %made#1 and so on."""
    count = 2 if how == "tile_using_forall" else 1 + sum(map(bool, sizes))
    handles = ", ".join([ANY] * count)
    return f"%made:{count} = transform.structured.{how} %op {clause} {sizes} : ({ANY}) -> ({handles})\n"


def transform(tmp_path, text, script):
    library = tmp_path / "script.mlir"
    library.write_text(
        f"""module attributes {{transform.with_named_sequence}} {{
        transform.named_sequence @__transform_main(%root: {ANY} {{transform.readonly}}) {{
        {script} transform.yield }} }}"""
    )
    preload = f"--transform-preload-library=transform-library-paths={library}"
    return run_tool("tensor-opt", preload, "--transform-interpreter", CLEAN_UP, stdin=text)


def check(tmp_path, text, script, arguments):
    """Gives the transformed program, which has the results of `text`."""
    done = transform(tmp_path, text, script)
    assert done.returncode == 0, done.stderr
    for got, want in zip(run(done.stdout, *arguments), run(text, *arguments), strict=True):
        assert_close(got, want, label=done.stdout)
    return done.stdout


def choose_sizes(case, whole, size):
    return [0 if loop in whole else size for loop in range(len(case.shape))]


def before_loops(text):
    return text.partition("scf.for")[0]


@each_case
@pytest.mark.parametrize(
    ("how", "size"),
    [("tile_using_for", 2), ("tile_using_for", 5), ("tile_using_forall", 5)],
)
def test_tiles(tmp_path, case, whole, how, size):
    sizes = choose_sizes(case, whole, size)
    script = match("op", case.name) + tile(how, sizes)
    tiled = check(tmp_path, case.text(), script, case.arguments())
    assert "scf.for" in tiled
    assert f"topt.{case.name}" not in before_loops(tiled)


@each_case
@pytest.mark.parametrize("size", [2, 5])
def test_fuses_into_a_consumer(tmp_path, case, whole, size):
    script = match("op", "max") + tile("fuse", choose_sizes(case, whole, size))
    fused = check(tmp_path, case.text(then="max"), script, case.arguments())
    # Its other results still come from the op outside the loops.
    if len(case.results.split()) == 1:
        assert f"topt.{case.name}" not in before_loops(fused)


@each_case
def test_says_why_a_loop_cannot_be_cut(tmp_path, case, whole):
    for loop in whole:
        script = match("op", case.name) + tile("tile_using_for", [0] * loop + [1])
        done = transform(tmp_path, case.text(), script)
        assert done.returncode == 1
        assert f"'topt.{case.name}' op cannot be tiled along loop {loop}: " in done.stderr


@pytest.mark.full
def test_stock_tools_finish_ragged_tiles(tmp_path):
    # Upstream's loops and slices would keep their unsigned types, behind casts.
    cases = [(case, whole) for case, whole in CASES if "ui" not in case.text()]
    text = ""
    for i, (case, whole) in enumerate(cases):
        script = match("op", case.name) + tile("tile_using_for", choose_sizes(case, whole, 5))
        tiled = transform(tmp_path, case.text(f"f{i}"), script).stdout
        text += (
            run_tool("tensor-opt", "--mlir-print-local-scope", stdin=tiled)
            .stdout.strip()
            .removeprefix("module {")
            .removesuffix("}")
        )
    linalg = run_tool("tensor-opt", "--topt-to-linalg", stdin=text)
    assert linalg.returncode == 0, linalg.stderr
    library = build_with_stock_tools(linalg.stdout, tmp_path)
    for i, (case, _) in enumerate(cases):
        expected = run(case.text(), *case.arguments())
        results = call_stock(library, f"f{i}", case.arguments(), expected)
        for got, want in zip(results, expected, strict=True):
            assert_close(got, want, label=case.op)


LAYER = """func.func @main(%x: tensor<{n}x8xf32>, %w: tensor<8x6xf32>) -> tensor<{n}x6xf32> {{
  %r = topt.reverse %x dimensions = [0] : (tensor<{n}x8xf32>) -> tensor<{n}x8xf32>
  %p = topt.dot_general %r, %w contracting = [1] x [0]
      : (tensor<{n}x8xf32>, tensor<8x6xf32>) -> tensor<{n}x6xf32>
  %y = topt.abs %p : tensor<{n}x6xf32>
  return %y : tensor<{n}x6xf32>
}}"""


def fuse_into_loop(name, loop):
    return match(name, name) + (
        f"%in_{name}:2 = transform.structured.fuse_into_containing_op %{name} into {loop}"
        f" : ({ANY}, {ANY}) -> ({ANY}, {ANY})\n"
    )


@pytest.mark.parametrize("rows", ["9", "?"])
@pytest.mark.parametrize(
    "tiling",
    [tile("tile_using_forall", [4, 3]), tile("tile_using_forall", [4, 2], "num_threads")],
    ids=["sizes", "threads"],
)
def test_fuses_a_chain_into_a_loop(tmp_path, rows, tiling):
    """With four threads for nine rows, the last tile is empty."""
    script = match("op", "abs") + tiling
    script += fuse_into_loop("dot_general", "%made#1") + fuse_into_loop(
        "reverse", "%in_dot_general#1"
    )
    fused = check(
        tmp_path, LAYER.format(n=rows), script, Case("dot", "9x8xf32 8x6xf32", "").arguments()
    )
    assert "topt." not in before_loops(fused)


@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_the_pipelines_take_ragged_tiles(tmp_path, target):
    case = Case("broadcast %0 dimensions = [1]", "8xf32", "6x8xf32")
    tiled = transform(tmp_path, case.text(then="mul"), match("op", "mul") + tile("fuse", [4, 5]))
    done = run_tool("tensor-opt", f"--topt-{target}-pipeline", stdin=tiled.stdout)
    assert done.returncode == 0, done.stderr
    assert "tensor.extract_slice" not in done.stdout


def test_tiles_of_tiles(tmp_path):
    case = Case("pad %0, %1 low = [4] high = [9] interior = [1]", "9xf32 f32", "30xf32")
    script = match("first", "max") + tile("fuse", [13]).replace("%op", "%first").replace(
        "%made", "%outer"
    )
    script += match("op", "max") + tile("fuse", [4])
    assert check(tmp_path, case.text(then="max"), script, case.arguments()).count("scf.for") == 2


def test_a_fusion_leaves_out_what_it_would_cut(tmp_path):
    case = Case("scan %0 inits(%1) dimension = 0", "6x8xf32 f32", "6x8xf32", combiner())
    text, script = case.text(then="max"), match("op", "max") + tile("fuse", [2, 2])
    assert "topt.scan" in before_loops(check(tmp_path, text, script, case.arguments()))
    assert "is not fused along dimension 0" in transform(tmp_path, text, script).stderr


def test_a_ragged_tile_of_groups_is_refused(tmp_path):
    case = convolution("nwc wcf nwf", "2x8x6xf32 3x1x6xf32", "2x6x6xf32", "feature_groups = 6")
    done = transform(
        tmp_path, case.text(), match("op", case.name) + tile("tile_using_for", [0, 0, 4])
    )
    assert "the size of a tile must divide" in done.stderr


def test_the_example():
    folder = ROOT / "examples/schedules"
    script = f"--transform-preload-library=transform-library-paths={folder / 'tile_and_fuse.mlir'}"
    passes = "--topt-import", script, "--transform-interpreter", "--canonicalize"
    tiled = run_tool("tensor-opt", folder / "layer.mlir", *passes, check=True).stdout
    assert "topt." not in before_loops(tiled)
    x, w = Case("dot_general", "256x128xf32 128x192xf32", "").arguments()
    np.testing.assert_array_equal(run(tiled, x, w)[0], abs(x @ w))
