"""Map a compiled solver over the blocks of a dask array, on a cluster of two worker processes.

Only this process needs JAX. The workers receive the program, and each compiles it once.
"""

import dask.array as da
import jax
import jax.numpy as jnp
import numpy as np
from dask.distributed import Client

import tensor_opt

RODS, POINTS, RODS_PER_BLOCK = 10_000, 200, 1_500


def steady_temperature(heat: jax.Array) -> jax.Array:
    """Solves -u'' = heat along each row, with u = 0 beyond both ends."""
    beside = jnp.full_like(heat, -1)
    lower, upper = beside.at[:, 0].set(0), beside.at[:, -1].set(0)
    solution: jax.Array = jax.lax.linalg.tridiagonal_solve(
        lower, -2 * beside, upper, heat[..., None]
    )
    return solution[..., 0]


def compile_solver() -> tensor_opt.Function:
    # The last block is shorter, so the number of rows is left open.
    blocks = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"rows, {POINTS}"), np.float64)
    with jax.enable_x64():
        program = jax.export.export(jax.jit(steady_temperature))(blocks).mlir_module()
    # Dask already keeps each core busy.
    return tensor_opt.compile(program, threads=1)


def main() -> None:
    heat = da.random.default_rng(0).random((RODS, POINTS), chunks=(RODS_PER_BLOCK, POINTS))
    # `meta` saves Dask from trying the solver on an empty array.
    temperature = heat.map_blocks(compile_solver(), meta=np.empty((0, 0)))
    residual = da.diff(temperature, 2, axis=1) + heat[:, 1:-1]

    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        worst = abs(residual).max().compute()
        workers = len(client.nthreads())
    print(f"{workers} workers solved {RODS} systems in {heat.numblocks[0]} blocks.")
    print(f"The largest residual is {worst:.1e}")


if __name__ == "__main__":
    main()
