"""Linalg's named ops."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from .writing import case, whole


@case
def convolution():
    a, b = whole(2, 11, 11, 3), whole(3, 3, 3, 8)
    body = """%r = linalg.conv_2d_nhwc_hwcf
      {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r"""
    return body, [a, b], np.einsum("nhwcij,ijcf->nhwf", windows(a, (3, 3), (1, 2))[:, ::2, ::2], b)


@case
def pooling():
    a = whole(1, 4, 8, 8)
    body = """%window = tensor.empty() : tensor<2x2xf32>
      %r = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
        ins(%a, %window : !a, tensor<2x2xf32>) outs(%zeros : !r) -> !r"""
    return body, [a], a.reshape(1, 4, 4, 2, 4, 2).max((3, 5), initial=0)


@case
def product_of_bytes():
    a, b = whole(3, 20, 70, dtype=np.int8), whole(3, 70, 18, dtype=np.int8)
    body = "%r = linalg.batch_matmul ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r"
    return body, [a, b], a.astype(np.int32) @ b


@case
def product_of_halves():
    a, b = whole(32, 16, dtype=np.float16), whole(16, 48, dtype=np.float16)
    return "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r", [a, b], a @ b


@case
def product_of_complex_numbers():
    a, b = whole(20, 30) + 1j * whole(20, 30, seed=1), whole(30) - 2j
    return "%r = linalg.matvec ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r", [a, b], a @ b


@case
def transpose_broadcast_map_and_reduce():
    a, b = whole(6, 7, 8), whole(7)
    body = """%e = tensor.empty() : !t
      %t = linalg.transpose ins(%a : !a) outs(%e : !t) permutation = [2, 0, 1]
      %w = linalg.broadcast ins(%b : !b) outs(%e : !t) dimensions = [0, 1]
      %p = linalg.map { arith.mulf } ins(%t, %w : !t, !t) outs(%e : !t)
      %r = linalg.reduce { arith.addf } ins(%p : !t) outs(%zeros : !r) dimensions = [0, 2]"""
    return body.replace("!t", "tensor<8x6x7xf32>"), [a, b], (a * b[:, None]).sum((1, 2))


@case
def softmax_down_columns():
    a = whole(24, 24)
    body = "%r = linalg.softmax dimension(0) ins(%a : !a) outs(%empty : !r) -> !r"
    return body, [a], np.exp(a) / np.exp(a).sum(0)


@case
def pack_with_padding():
    a = whole(14, 12)
    body = """%r = linalg.pack %a padding_value(%zero : f32) outer_dims_perm = [1, 0]
      inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %empty : !a -> !r"""
    return body, [a], np.pad(a, ((0, 2), (0, 0))).reshape(2, 8, 3, 4).transpose(2, 0, 1, 3)


@case
def unpack():
    a = whole(2, 3, 8, 4)
    body = (
        "%r = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %empty : !a -> !r"
    )
    return body, [a], a.swapaxes(1, 2).reshape(16, 12)[:14]
