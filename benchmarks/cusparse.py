"""cuSPARSE's solver of batched tridiagonal systems in f32, with no framework around it."""

import ctypes
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp


def require(status: int) -> None:
    if status:
        raise RuntimeError(f"cuSPARSE or the driver gave status {status}")


def bind_solver(system: Sequence[jax.Array]) -> tuple[Callable[[], object], Callable[[], object]]:
    """A function that queues a solve, and one that waits. It overwrites a copy of the right side.

    JAX has loaded the library by the time that it has compiled such a solve itself.
    """
    library, driver = ctypes.CDLL("libcusparse.so.12"), ctypes.CDLL("libcuda.so.1")
    arrays = jax.block_until_ready([jnp.copy(array) for array in system])
    count, rows = arrays[0].shape
    handle, size = ctypes.c_void_p(), ctypes.c_size_t()
    require(library.cusparseCreate(ctypes.byref(handle)))

    def call(function: Callable[..., int], last: object) -> None:
        addresses = (ctypes.c_void_p(array.unsafe_buffer_pointer()) for array in arrays)
        require(function(handle, rows, *addresses, count, rows, last))

    call(library.cusparseSgtsv2StridedBatch_bufferSizeExt, ctypes.byref(size))
    workspace = jnp.empty(size.value + 1, jnp.uint8).block_until_ready()
    return (
        lambda: call(
            library.cusparseSgtsv2StridedBatch, ctypes.c_void_p(workspace.unsafe_buffer_pointer())
        ),
        lambda: require(driver.cuCtxSynchronize()),
    )
