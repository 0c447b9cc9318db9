"""Compile a JAX function with TensorOpt, and time it beside XLA.

The function takes implicit steps of the heat equation on many rods at once.
"""

import time
import timeit
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

import tensor_opt

RODS, POINTS, STEPS = 64, 101, 100


def diffuse(temperature: jax.Array, conductivity: jax.Array) -> jax.Array:
    """Both ends of each rod are held at zero."""
    beside = jnp.broadcast_to(-conductivity[:, None], temperature.shape)
    lower, diagonal, upper = beside.at[:, 0].set(0), 1 - 2 * beside, beside.at[:, -1].set(0)

    def step(_: int, state: jax.Array) -> jax.Array:
        return jax.lax.linalg.tridiagonal_solve(lower, diagonal, upper, state[..., None])[..., 0]

    result: jax.Array = jax.lax.fori_loop(0, STEPS, step, temperature)
    return result


def milliseconds_per_call(call: Callable[[], object]) -> float:
    return 1000 * min(timeit.repeat(call, number=1, repeat=20))


def main() -> None:
    temperature = np.zeros((RODS, POINTS), np.float32)
    temperature[:, POINTS // 2] = 100
    conductivity = np.linspace(0.1, 2, RODS, dtype=np.float32)
    lowered = jax.jit(diffuse).lower(temperature, conductivity)

    start = time.perf_counter()
    compiled = tensor_opt.compile(lowered.as_text())
    print(f"Compiled {compiled} in {1000 * (time.perf_counter() - start):.0f} ms")

    result = compiled(temperature, conductivity)
    print(f"After {STEPS} steps, the middle of every 16th rod is at {result[::16, POINTS // 2]}")

    xla, on_device = lowered.compile(), jax.device_put((temperature, conductivity))
    np.testing.assert_allclose(result, xla(*on_device), rtol=1e-4, atol=1e-4)
    ours = milliseconds_per_call(lambda: compiled(temperature, conductivity))
    theirs = milliseconds_per_call(lambda: xla(*on_device).block_until_ready())
    print(f"A call takes {ours:.2f} ms. XLA agrees on the result, and takes {theirs:.2f} ms.")


if __name__ == "__main__":
    main()
