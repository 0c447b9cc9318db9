"""Programs that only a GPU needs: far larger than its cache, or for its tensor cores."""

import jax
import jax.numpy as jnp
from jax import lax

from programs import attend, layer_norm, tridiagonal_system
from workload import Workload, workload


def large(data, rows=8192, columns=8192):
    return data.normal(data.n(rows), data.n(columns))


def streaming(name, function, *shape):
    return Workload(name, "memory", jnp.float32, lambda data: (function, large(data, *shape)))


# Memory: each reads its arguments once and writes its results once, at the least.
MEMORY = [
    streaming("scale", lambda x: 2 * x + 1),
    streaming("gelu", jax.nn.gelu),
    streaming("shifted_difference", lambda x: x[:, 1:] - x[:, :-1]),
    streaming("pad", lambda x: jnp.pad(x, 1)),
    streaming("large_transpose", jnp.transpose),
    streaming("total", jnp.sum),
    streaming("row_sums", lambda x: x.sum(1)),
    streaming("short_row_sums", lambda x: x.sum(1), 1 << 20, 64),
    streaming("column_sums", lambda x: x.sum(0)),
    streaming("row_argmax", lambda x: x.argmax(1)),
    streaming("large_softmax", jax.nn.softmax, 16384, 4096),
    streaming("large_layer_norm", layer_norm, 65536, 1024),
    streaming("row_cumsum", lambda x: x.cumsum(1)),
    streaming("column_cumsum", lambda x: x.cumsum(0)),
]


def batch_of_systems(count, rows):
    def build(data):
        system = tridiagonal_system(data, [data.n(count)], data.n(rows), 1)
        return lax.linalg.tridiagonal_solve, *system

    return Workload(f"systems_{count}_of_{rows}", "tridiagonal", jnp.float32, build)


TRIDIAGONAL = [
    batch_of_systems(*shape) for shape in [(1 << 19, 32), (65536, 256), (16384, 1024), (512, 32768)]
]


@workload("tensor-cores", jnp.bfloat16)
def bf16_matmul(data):
    m, k, n = (data.n(4096) for _ in "mkn")
    return jnp.matmul, data.normal(m, k), data.normal(k, n)


@workload("tensor-cores", jnp.bfloat16)
def bf16_layer(data):
    def layer(x, w, bias):
        return jax.nn.relu(x @ w + bias)

    k, n = data.n(128), data.n(512)
    return layer, data.normal(data.n(16384), k), data.normal(k, n), data.normal(n)


@workload("tensor-cores", jnp.bfloat16)
def bf16_convolution(data):
    def convolve(x, w):
        return lax.conv_general_dilated(x, w, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))

    n = data.n(56)
    return convolve, data.normal(16, n, n, 64), data.normal(3, 3, 64, 128)


@workload("tensor-cores", jnp.bfloat16)
def bf16_attention(data):
    def causal(q, k, v):
        return attend(q, k, v, jnp.tri(n, dtype=bool))

    n = data.n(2048)
    return causal, *(data.normal(16, n, 64) for _ in "qkv")


WORKLOADS = [*MEMORY, *TRIDIAGONAL, bf16_matmul, bf16_layer, bf16_convolution, bf16_attention]
