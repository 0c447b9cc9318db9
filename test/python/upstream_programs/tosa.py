"""TOSA, which upstream's passes lower to linalg."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from .writing import case, whole

ZERO = '%z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>\n'
ZEROS = "tensor<1xf32>, tensor<1xf32>"


def shape(name, *sizes):
    values = f"dense<{list(sizes)}> : tensor<{len(sizes)}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{len(sizes)}>\n"


@case
def tosa_broadcast_and_sum():
    a, b = whole(5, 9), whole(1, 9)
    body = """%s = tosa.add %a, %b : (!a, !b) -> tensor<*xf32>
      %r = tosa.reduce_sum %s {axis = 0 : i32} : (tensor<*xf32>) -> !r"""
    return body, [a, b], (a + b).sum(0, keepdims=True)


@case
def tosa_product_of_open_sizes():
    a, b = whole(2, 7, 30), whole(2, 30, 9)
    text = f"""module {{ func.func @main(%a: tensor<?x?x30xf32>, %b: tensor<?x30x9xf32>) -> tensor<?x9xf32> {{
      {ZERO}{shape("flat", -1, 9)}
      %p = tosa.matmul %a, %b, %z, %z : (tensor<?x?x30xf32>, tensor<?x30x9xf32>, {ZEROS}) -> tensor<?x?x9xf32>
      %r = tosa.reshape %p, %flat : (tensor<?x?x9xf32>, !tosa.shape<2>) -> tensor<?x9xf32>
      return %r : tensor<?x9xf32> }} }}"""
    return text, [a, b], (a @ b).reshape(-1, 9)


@case
def tosa_convolution_and_pooling():
    a, b, c = whole(2, 8, 8, 3), whole(6, 3, 3, 3), whole(6)
    body = f"""{ZERO}%y = tosa.conv2d %a, %b, %c, %z, %z {{acc_type = f32, dilation = array<i64: 1, 1>,
        pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}} : (!a, !b, !c, {ZEROS}) -> tensor<2x8x8x6xf32>
      %r = tosa.max_pool2d %y {{kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>,
        stride = array<i64: 2, 2>}} : (tensor<2x8x8x6xf32>) -> !r"""
    padded = np.pad(a, [(0, 0), (1, 1), (1, 1), (0, 0)])
    y = np.einsum("nhwcij,fijc->nhwf", windows(padded, (3, 3), (1, 2)), b) + c
    return body, [a, b, c], y.reshape(2, 4, 2, 4, 2, 6).max((2, 4))


@case
def tosa_gather_out_of_range():
    a, b = whole(1, 5, 4), np.int32([[3, -7, 2**30]])
    return "%r = tosa.gather %a, %b : (!a, !b) -> !r", [a, b], a[:, [3, 0, 4]]


@case
def tosa_loop():
    a, b = whole(40), np.int32(3)
    body = """%one = "tosa.const"() {values = dense<1> : !b} : () -> !b
      %w:2 = tosa.while_loop (%v = %a, %n = %b) : (!a, !b) -> (!a, !b) {
        %more = tosa.greater_equal %n, %one : (!b, !b) -> tensor<i1>
        tosa.yield %more : tensor<i1>
      } do {
      ^bb0(%u: !a, %m: !b):
        %twice = tosa.add %u, %u : (!a, !a) -> !a
        %less = tosa.sub %m, %one : (!b, !b) -> !b
        tosa.yield %twice, %less : !a, !b
      }
      %r = tosa.negate %w#0, %z, %z : (!a, tensor<1xf32>, tensor<1xf32>) -> !r"""
    return ZERO + body, [a, b], -8 * a


@case
def tosa_rescale_of_unsigned_bytes():
    a = np.uint8([0, 10, 128, 255])
    constants = {"m": (2**30, "i32"), "s": (30, "i8"), "i": (-128, "i8"), "o": (0, "i8")}
    body = "".join(
        f'%{name} = "tosa.const"() {{values = dense<{value}> : tensor<1x{t}>}} : () -> tensor<1x{t}>\n'
        for name, (value, t) in constants.items()
    )
    body += """%r = tosa.rescale %a, %m, %s, %i, %o {scale32 = true, rounding_mode = SINGLE_ROUND,
        per_channel = false, input_unsigned = true, output_unsigned = false}
      : (!a, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> !r"""
    return body, [a], np.int8([-128, -118, 0, 127])


@case
def tosa_fourier_transform():
    a = whole(1, 4, 8)
    want = np.fft.rfft2(a)
    body = """%p, %q = tosa.rfft2d %a : (!a) -> (!r, !r)
      %r = tosa.add %p, %q : (!r, !r) -> !r"""
    return body, [a], np.float32(want.real + want.imag)
