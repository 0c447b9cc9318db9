"""`topt-to-linalg` gives named ops, slices and indexing maps, and the same results."""

import numpy as np
import pytest

from harness import assert_close, run, run_tool
from single_ops import Case, convolution, reduce_window
from test_stock_tools import build_with_stock_tools, call_stock


def dot(dimensions, operands, result):
    batching, _, contracting = dimensions.rpartition(";")
    batching = batching and f"batching = {batching}"
    return Case(f"dot_general %0, %1 {batching} contracting = {contracting}", operands, result)


def grouped(count, layouts, operands, result, **lists):
    return convolution(layouts, operands, result, f"feature_groups = {count}", **lists)


NHWC, NCHW, NWC = "nhwc hwcf nhwf", "nchw fchw nfhw", "nwc wcf nwf"
SAME = {"low": [1, 1], "high": [1, 1]}

# Each with what its lowering holds.
CASES = [
    ("linalg.matmul ins", dot("[1] x [0]", "3x4xf32 4x5xf32", "3x5xf32")),
    ("linalg.matmul ins", dot("[2] x [0]", "?x3x4xf32 4x5xf32", "?x3x5xf32")),
    ("linalg.matmul ins", dot("[1, 2] x [0, 1]", "3x2x4xbf16 2x4x5xbf16", "3x5xbf16")),
    ("linalg.matmul ins", dot("[1] x [0]", "3x4xui8 4x5xi8", "3x5xi32")),
    ("linalg.matmul ins", dot("[1] x [0]", "3x4xi1 4x5xi1", "3x5xi1")),
    ("linalg.matmul ins", dot("[1] x [0]", "3x4xcomplex<f32> 4x5xf32", "3x5xcomplex<f32>")),
    ("linalg.matmul indexing_maps", dot("[0] x [1]", "4x3xf32 5x4xf32", "3x5xf32")),
    (
        "linalg.batch_matmul ins",
        dot("[0, 1] x [0, 1]; [3] x [2]", "?x2x3x4xf32 ?x2x4x5xf32", "?x2x3x5xf32"),
    ),
    (
        "linalg.batch_matmul indexing_maps",
        dot("[0] x [0]; [2] x [2]", "2x3x4xf32 2x5x4xf32", "2x3x5xf32"),
    ),
    ("linalg.matvec", dot("[1] x [0]", "3x4xf32 4xf32", "3xf32")),
    ("linalg.matvec", dot("[0] x [1]", "4xf32 3x4xf32", "3xf32")),
    ("linalg.vecmat", dot("[0] x [0]", "4x3xf32 4xf32", "3xf32")),
    ("linalg.batch_matvec", dot("[0] x [0]; [2] x [1]", "2x3x4xf32 2x4xf32", "2x3xf32")),
    ("linalg.batch_vecmat", dot("[0] x [0]; [1] x [1]", "2x4xf32 2x4x3xf32", "2x3xf32")),
    ("linalg.dot", dot("[0] x [0]", "?xf32 ?xf32", "f32")),
    ("linalg.contract", dot("[1] x [2]; [2] x [0]", "3x2x4xf32 4x5x2xf32", "2x3x5xf32")),
    (
        "linalg.conv_1d_nwc_wcf",
        convolution(NWC, "2x6x3xf16 3x3x4xf16", "2x4x4xf16", reversal=[True]),
    ),
    (
        "linalg.conv_1d_nwc_wcf",
        convolution(NWC, "2x4x3xui8 3x3x4xui8", "2x6x4xi32", lhs_dilation=[2], low=[2], high=[-1]),
    ),
    (
        "linalg.conv_1d_ncw_fcw",
        convolution("ncw fcw nfw", "2x3x?xf32 4x3x3xf32", "2x4x?xf32", strides=[2]),
    ),
    (
        "linalg.conv_2d_nhwc_hwcf",
        convolution(NHWC, "?x5x6x3xf32 3x3x3x4xf32", "?x5x6x4xf32", **SAME),
    ),
    (
        "linalg.conv_2d_nhwc_fhwc",
        convolution(
            "nhwc fhwc nhwf",
            "2x5x6x3xf32 4x2x2x3xf32",
            "2x2x4x4xf32",
            strides=[2, 1],
            rhs_dilation=[1, 2],
        ),
    ),
    ("linalg.conv_2d_nchw_fchw", convolution(NCHW, "2x3x5x6xf32 4x3x3x3xf32", "2x4x3x4xf32")),
    (
        "linalg.conv_2d_nhwc",
        convolution("chwn hwfc hwnf", "3x5x6x2xf32 3x3x4x3xf32", "3x4x2x4xf32"),
    ),
    (
        "linalg.conv_3d_ndhwc_dhwcf",
        convolution("ndhwc dhwcf ndhwf", "1x3x4x5x2xf32 2x2x2x2x3xf32", "1x2x3x4x3xf32"),
    ),
    (
        "linalg.depthwise_conv_2d_nhwc_hwc ",
        grouped(3, NHWC, "?x5x6x3xf32 3x3x1x3xf32", "?x5x6x3xf32", **SAME),
    ),
    (
        "linalg.depthwise_conv_2d_nchw_chw",
        grouped(3, NCHW, "2x3x5x6xf32 3x1x3x3xf32", "2x3x3x4xf32"),
    ),
    (
        "linalg.depthwise_conv_2d_nhwc_hwcm",
        grouped(3, NHWC, "2x5x6x3xf32 3x3x1x6xf32", "2x3x4x6xf32"),
    ),
    ("linalg.conv_2d_nhwgc_gfhwc", grouped(2, NHWC, "2x5x6x4xf32 3x3x2x6xf32", "2x3x4x6xf32")),
    ("linalg.conv_2d_ngchw_gfchw", grouped(2, NCHW, "2x4x5x6xf32 6x2x3x3xf32", "2x6x3x4xf32")),
    (
        "linalg.conv_2d_n",
        convolution(NHWC, "4x5x6x3xf32 3x3x3x6xf32", "2x3x4x6xf32", "batch_groups = 2"),
    ),
    ("linalg.generic", grouped(2, NWC, "2x6x4xf32 3x2x6xf32", "2x3x6xf32", strides=[2], low=[1])),
    (
        "linalg.pooling_nhwc_max ",
        reduce_window(
            "?x6x6x3xf32",
            "?x3x3x3xf32",
            [1, 3, 3, 1],
            "max",
            strides=[1, 2, 2, 1],
            high=[0, 1, 1, 0],
        ),
    ),
    ("linalg.pooling_nchw_sum", reduce_window("2x3x6x6xbf16", "2x3x5x5xbf16", [1, 1, 2, 2])),
    (
        "linalg.pooling_nhwc_min_unsigned",
        reduce_window("6x6xui8", "5x4xui8", [2, 2], "min", window_dilations=[1, 2]),
    ),
    ("linalg.pooling_ndhwc_min", reduce_window("2x3x6x6xi32", "2x3x5x5xi32", [1, 1, 2, 2], "min")),
    ("linalg.pooling_nwc_sum", reduce_window("6xf32", "9xf32", [3], base_dilations=[2])),
    ("tensor.pad", reduce_window("6x4xi32", "4x4xi32", [2, 1], "xor", strides=[2, 1], low=[2, 0])),
    ("tensor.extract_slice", Case("slice %0 [1:7, 2:9:3]", "9x10xf32", "6x3xf32")),
    (
        "tensor.extract_slice",
        Case("dynamic_slice %0[%1, %2] sizes = [2, 3]", "?x5xf32 i32 ui8", "2x3xf32"),
    ),
    (
        "tensor.pad",
        Case("pad %0, %1 low = [1, -1] high = [2, 3] interior = [0, 0]", "?x3xui8 ui8", "?x5xui8"),
    ),
    (
        "tensor.insert_slice",
        Case("pad %0, %1 low = [1, -1] high = [-2, 3] interior = [1, 2]", "?x3xf32 f32", "?x9xf32"),
    ),
    ("tensor.concat", Case("concatenate %0, %1 dimension = 0", "?x3xf32 2x3xf32", "?x3xf32")),
    ("-d1 + 2", Case("reverse %0 dimensions = [1]", "?x3xf32", "?x3xf32")),
    ("(d0, d0 + 1)", Case("diag_part %0 offset = 1", "4x4xf32", "3xf32")),
    ("linalg.generic", Case("diag %0", "4xf32", "4x4xf32")),
    ("linalg.generic", Case("band_part %0, %1, %2", "?x4x4xf32 i32 i32", "?x4x4xf32")),
    ("linalg.generic", Case("bitcast %0", "3x2xi16", "3xi32")),
]
each_case = pytest.mark.parametrize("number", range(len(CASES)), ids=[form for form, _ in CASES])


def to_linalg(text, *flags):
    done = run_tool("tensor-opt", "--topt-to-linalg", *flags, stdin=text)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    text = "".join(case.text(f"f{i}") for i, (_, case) in enumerate(CASES))
    return build_with_stock_tools(to_linalg(text), tmp_path_factory.mktemp("stock"))


@each_case
def test_form_and_results(stock, number):
    form, case = CASES[number]
    linalg = to_linalg(case.text())
    assert form in linalg
    # Only a scalar is extracted.
    assert all("[]" in line for line in linalg.splitlines() if "tensor.extract " in line), linalg

    arguments = case.arguments()
    if case.name == "reduce_window" and arguments[0].dtype == np.float32:
        arguments[0].flat[3] = np.nan
    (want,) = run(case.text(), *arguments)
    assert_close(call_stock(stock, f"f{number}", arguments, [want])[0], want)
    if want.dtype.kind != "u" and all(a.dtype.kind != "u" for a in arguments):
        assert_close(run(linalg, *arguments)[0], want)


def test_a_hosts_own_generic_stays():
    text = """func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          outs(%x : tensor<4xf32>) {
      ^bb0(%out: f32):
        %i = linalg.index 0 : index
        %element = tensor.extract %x[%i] : tensor<4xf32>
        linalg.yield %element : f32
      } -> tensor<4xf32>
      %z = topt.neg %y : tensor<4xf32>
      return %z : tensor<4xf32>
    }"""
    assert "tensor.extract " in to_linalg(text)
