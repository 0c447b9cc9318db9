"""Programs that are written twice: in linalg, and in JAX, which gives StableHLO."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

Shape = tuple[int, ...]


def _tensor(shape: Shape) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


@dataclasses.dataclass(frozen=True)
class Twins:
    """`body` computes %r of the type !r from %a, %b, ... of the types !a, !b, ...

    It may use %zero, and the tensors %empty and %zeros of the result's type.
    """

    shapes: list[Shape]
    function: Callable[..., jax.Array]
    body: str

    def make_arguments(self) -> list[np.ndarray]:
        rng = np.random.default_rng(0)
        return [rng.standard_normal(shape, np.float32) for shape in self.shapes]

    def write(self) -> tuple[str, str]:
        """The text in linalg, and that in StableHLO."""
        lowered = jax.jit(self.function).lower(
            *(jax.ShapeDtypeStruct(shape, np.float32) for shape in self.shapes)
        )
        names = "abc"[: len(self.shapes)]
        shapes = zip(f"{names}r", [*self.shapes, lowered.out_info.shape], strict=True)
        aliases = "".join(f"!{name} = {_tensor(shape)}\n" for name, shape in shapes)
        text = f"""{aliases}func.func @main({", ".join(f"%{n}: !{n}" for n in names)}) -> !r {{
          %zero = arith.constant 0.0 : f32
          %empty = tensor.empty() : !r
          %zeros = linalg.fill ins(%zero : f32) outs(%empty : !r) -> !r
          {self.body}
          return %r : !r
        }}"""
        return text, lowered.as_text()


def _convolution(op: str, layouts: tuple[str, str, str], image: Shape, kernel: Shape) -> Twins:
    """With a window of 3 by 3, and a row of zeros on each side."""
    edges = [int(role in "HW") for role in layouts[0]]
    padded = _tensor(tuple(size + 2 * edge for size, edge in zip(image, edges, strict=True)))
    return Twins(
        [image, kernel],
        lambda x, w: jax.lax.conv_general_dilated(x, w, (1, 1), "SAME", None, None, layouts),
        f"""%p = tensor.pad %a low{edges} high{edges} {{
        ^bb0(%i: index, %j: index, %k: index, %l: index):
          tensor.yield %zero : f32
        }} : !a to {padded}
        %r = linalg.{op} ins(%p, %b : {padded}, !b) outs(%zeros : !r) -> !r""",
    )


def _softmax(shape: Shape, axis: int) -> Twins:
    return Twins(
        [shape],
        lambda x: jax.nn.softmax(x, axis),
        f"%r = linalg.softmax dimension({axis}) ins(%a : !a) outs(%empty : !r) -> !r",
    )


TWINS = {
    "matmul": Twins(
        [(512, 512), (512, 512)],
        jnp.matmul,
        "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r",
    ),
    "matmul into a bias, then tanh": Twins(
        [(256, 512), (512, 384), (384,)],
        lambda x, w, b: jnp.tanh(b + x @ w),
        """%bias = linalg.broadcast ins(%c : !c) outs(%empty : !r) dimensions = [0]
        %y = linalg.matmul ins(%a, %b : !a, !b) outs(%bias : !r) -> !r
        %r = math.tanh %y : !r""",
    ),
    "product as a generic": Twins(
        [(8, 128, 96), (8, 160, 96)],
        lambda x, y: jnp.einsum("bik,bjk->bij", x, y),
        """%r = linalg.generic {indexing_maps = [affine_map<(k, j, b, i) -> (b, i, k)>,
            affine_map<(k, j, b, i) -> (b, j, k)>, affine_map<(k, j, b, i) -> (b, i, j)>],
            iterator_types = ["reduction", "parallel", "parallel", "parallel"]}
            ins(%a, %b : !a, !b) outs(%zeros : !r) {
        ^bb0(%x: f32, %y: f32, %out: f32):
          %p = arith.mulf %x, %y : f32
          %s = arith.addf %out, %p : f32
          linalg.yield %s : f32
        } -> !r""",
    ),
    "convolution, NHWC": _convolution(
        "conv_2d_nhwc_hwcf", ("NHWC", "HWIO", "NHWC"), (4, 56, 56, 32), (3, 3, 32, 64)
    ),
    "convolution, NCHW": _convolution(
        "conv_2d_nchw_fchw", ("NCHW", "OIHW", "NCHW"), (4, 32, 56, 56), (64, 32, 3, 3)
    ),
    "softmax of rows": _softmax((1024, 1000), 1),
    "softmax of columns": _softmax((1024, 1000), 0),
    "attention": Twins(
        [(8, 512, 64), (8, 64, 512), (8, 512, 64)],
        lambda q, k, v: jax.nn.softmax(q @ k) @ v,
        """%none = arith.constant dense<0.0> : tensor<8x512x512xf32>
        %s = linalg.batch_matmul ins(%a, %b : !a, !b) outs(%none : tensor<8x512x512xf32>)
            -> tensor<8x512x512xf32>
        %p = linalg.softmax dimension(2) ins(%s : tensor<8x512x512xf32>)
            outs(%none : tensor<8x512x512xf32>) -> tensor<8x512x512xf32>
        %r = linalg.batch_matmul ins(%p, %c : tensor<8x512x512xf32>, !c) outs(%zeros : !r) -> !r""",
    ),
}
