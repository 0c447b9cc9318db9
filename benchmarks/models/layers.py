"""The same layers in JAX and in PyTorch, each in its own idiom, so that a model is written once.

Images are NHWC. A precision is f32, bf16, w8 (int8 weights) or int8 (activations too).
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F
from jax import lax

#: An array of JAX or a tensor of PyTorch.
Tensor = Any


@dataclasses.dataclass(frozen=True)
class Model:
    """`forward(layers, *inputs)`, and the shapes of its inputs as a function of a `Data`."""

    forward: Callable
    precision: str
    shapes: Callable


def quantised(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = abs(matrix).max(0) / 127
    return np.round(matrix / scale).astype(np.int8), scale


class Layers:
    """Each layer takes the next of `weights`."""

    def __init__(self, weights: list, precision: str) -> None:
        self._weights, self.precision = iter(weights), precision

    def take(self, *shape: int) -> Tensor:
        return next(self._weights)

    def bias(self, x: Tensor) -> Tensor:
        return x + self.take(x.shape[-1])

    def batch_norm(self, x: Tensor) -> Tensor:
        return self.bias(x * (1 + self.take(x.shape[-1])))


class Jax(Layers):
    relu, silu = staticmethod(jax.nn.relu), staticmethod(jax.nn.silu)

    @staticmethod
    def prepare(weight: np.ndarray, precision: str) -> Any:
        if weight.ndim == 2 and precision in ("w8", "int8"):
            return quantised(weight)
        return weight.astype(jnp.bfloat16) if precision == "bf16" else weight

    def gelu(self, x: Tensor) -> Tensor:
        return jax.nn.gelu(x, approximate=False)

    def linear(self, x: Tensor, width: int) -> Tensor:
        weight = self.take(x.shape[-1], width)
        if self.precision == "w8":
            return self.bias(x @ weight[0].astype(x.dtype) * weight[1])
        if self.precision == "int8":
            scale = abs(x).max(-1, keepdims=True) / 127
            product = jnp.matmul(
                jnp.round(x / scale).astype(jnp.int8), weight[0], preferred_element_type=jnp.int32
            )
            return self.bias(product * scale * weight[1])
        return self.bias(x @ weight)

    def norm(self, x: Tensor) -> Tensor:
        return self.batch_norm(
            jax.nn.standardize(x.astype(jnp.float32), epsilon=1e-5).astype(x.dtype)
        )

    def attention(self, q: Tensor, k: Tensor, v: Tensor, causal: bool = False) -> Tensor:
        return jax.nn.dot_product_attention(q, k, v, is_causal=causal)

    def conv(self, x: Tensor, width: int, size: int, stride: int = 1, groups: int = 1) -> Tensor:
        weight, pad = (
            self.take(size, size, x.shape[-1] // groups, width),
            (size - 1) // 2 * (size != stride),
        )
        layout = "NHWC", "HWIO", "NHWC"
        return lax.conv_general_dilated(
            x, weight, (stride,) * 2, [(pad, pad)] * 2, None, None, layout, groups
        )

    def max_pool(self, x: Tensor) -> Tensor:
        return lax.reduce_window(x, -np.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID")


class Torch(Layers):
    relu, silu, gelu = staticmethod(F.relu), staticmethod(F.silu), staticmethod(F.gelu)

    @staticmethod
    def prepare(weight: np.ndarray, precision: str) -> Any:
        if weight.ndim == 2 and precision == "int8":
            return tuple(map(torch.from_numpy, quantised(weight)))
        if weight.ndim == 2 and precision == "w8":
            values, scale = map(torch.from_numpy, quantised(weight))
            return values.T.contiguous(), scale.bfloat16()
        tensor = torch.from_numpy(weight).to(
            torch.bfloat16 if precision == "bf16" else torch.float32
        )
        if weight.ndim == 4:
            return tensor.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        return tensor.T.contiguous().T if weight.ndim == 2 and precision == "bf16" else tensor

    def linear(self, x: Tensor, width: int) -> Tensor:
        weight, rows = self.take(x.shape[-1], width), x.reshape(-1, x.shape[-1])
        if self.precision == "w8":
            product = torch._weight_int8pack_mm(rows.bfloat16(), *weight).float()
        elif self.precision == "int8":
            scale = rows.abs().amax(-1, keepdim=True) / 127
            product = (
                torch._int_mm((rows / scale).round().to(torch.int8), weight[0]) * scale * weight[1]
            )
        else:
            return self.bias(x @ weight)
        return self.bias(product.reshape(*x.shape[:-1], width))

    def norm(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[-1:], 1 + self.take(x.shape[-1]), self.take(x.shape[-1]))

    def attention(self, q: Tensor, k: Tensor, v: Tensor, causal: bool = False) -> Tensor:
        heads_first = (t.transpose(1, 2) for t in (q, k, v))
        grouped = q.shape[2] != k.shape[2]
        return F.scaled_dot_product_attention(
            *heads_first, is_causal=causal, enable_gqa=grouped
        ).transpose(1, 2)

    def conv(self, x: Tensor, width: int, size: int, stride: int = 1, groups: int = 1) -> Tensor:
        weight, pad = (
            self.take(size, size, x.shape[-1] // groups, width),
            (size - 1) // 2 * (size != stride),
        )
        return F.conv2d(x.permute(0, 3, 1, 2), weight, None, stride, pad, 1, groups).permute(
            0, 2, 3, 1
        )

    def max_pool(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x.permute(0, 3, 1, 2), 2).permute(0, 2, 3, 1)


class Initialiser(Torch):
    """Runs a model in f32, drawing each weight when it is first asked for."""

    def __init__(self) -> None:
        super().__init__([], "f32")
        self.drawn, self._rng = [], np.random.default_rng(0)

    def take(self, *shape: int) -> Tensor:
        spread = np.prod(shape[:-1]) ** -0.5 if len(shape) > 1 else 0.1
        self.drawn.append(self._rng.standard_normal(shape, np.float32) * np.float32(spread))
        return self.prepare(self.drawn[-1], "f32")
