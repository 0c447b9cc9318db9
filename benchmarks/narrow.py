"""Products with narrow weights, beside the limits of the machine."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

import peak
import tensor_opt
from measuring import seconds_per_call
from page import Table, digits, duration
from workload import Data

if TYPE_CHECKING:
    from sections import Run

#: The layers of a decoder, which no cache holds.
LAYERS, WIDTH, GROUP = 16, 4096, 32
BATCHES = 1, 2, 8, 32


def _draw(dtype: str, *shape: int) -> np.ndarray:
    """Small integers, which every type holds and whose sums are exact."""
    return np.random.default_rng(0).integers(-7, 8, shape, np.int8).astype(dtype)


def narrow_products(run: Run) -> Table:
    table = Table("Product", "Gop/s", "With bound weights", "Peak", "Of peak", "Bound")
    for dtype, wide in ("bfloat16", jnp.float32), ("int8", jnp.int32):
        for n in map(Data(np.float32, run.seed).n, (1024, 2048)):
            if not re.search(run.match, name := f"{dtype} {n}x{n} by {n}x{n}"):
                continue
            a, w, at_peak = _draw(dtype, n, n), _draw(dtype, n, n), peak.make_multiplier(dtype)
            f = tensor_opt.jit(
                lambda w, a, wide=wide: jnp.matmul(a, w, preferred_element_type=wide)
            )
            calls = functools.partial(f, w, a), functools.partial(f.bind(w), a)
            want = a.astype(np.float32) @ w.astype(np.float32)
            for call in calls:
                np.testing.assert_array_equal(call(), want)
            *times, fastest = seconds_per_call(*calls, at_peak, pause=0.1)
            rates, limit = [2 * n**3 / time for time in times], at_peak() / fastest
            shares = (f"{rate / limit:.0%}" for rate in rates)
            table.add(name, *(digits(rate / 1e9) for rate in (*rates, limit)), *shares)
    return table


def _decode(weights: list[tuple[jax.Array, jax.Array]], x: jax.Array) -> jax.Array:
    for matrix, scales in weights:
        wide = matrix.astype(x.dtype)
        x = x @ wide * scales if len(scales) == 1 else x @ (wide * jnp.repeat(scales, GROUP, 0))
    return x


def decoding(run: Run) -> Table:
    table = Table("Weights", "Of bandwidth", *(f"Batch {batch}" for batch in BATCHES))
    width = GROUP * Data(np.float32, run.seed).n(WIDTH // GROUP)
    kinds = [(dtype, 1) for dtype in ("bfloat16", "int8", "float8_e4m3fn", "int4")]
    kinds.append(("int4", width // GROUP))
    for dtype, groups in kinds:
        if not re.search(run.match, name := dtype + f", in groups of {GROUP}" * (groups > 1)):
            continue
        layer = _draw(dtype, width, width), np.full((groups, width), 2**-8, np.float32)
        weights = [jax.tree.map(np.copy, layer) for _ in range(LAYERS)]
        model, x = tensor_opt.jit(_decode).bind(weights), _draw("float32", max(BATCHES), width)
        want = functools.reduce(np.matmul, [layer[0].astype(np.float32) / 256] * LAYERS, x)
        calls = [functools.partial(model, x[:batch]) for batch in BATCHES]
        for call, batch in zip(calls, BATCHES, strict=True):
            np.testing.assert_allclose(call(), want[:batch], atol=1e-4 * abs(want).max())
        count = LAYERS * (width**2 * jax.dtypes.itemsize_bits(dtype) // 8 + layer[1].nbytes)
        *times, reading = seconds_per_call(*calls, peak.make_reader(count))
        table.add(
            name,
            f"{reading / times[0]:.0%} of {count / reading / 1e9:.0f} GB/s",
            *map(duration, times),
        )
    return table
