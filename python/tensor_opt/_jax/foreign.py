"""Arguments that JAX does not take: other libraries' arrays, and those on our GPU."""

import functools
from typing import Any

import jax
import numpy as np

from .. import _compile, _native
from .._native import DeviceArray
from . import lowering

NUMPY = np.ndarray, np.generic


@functools.cache
def is_foreign(kind: Any) -> bool:
    known = jax.Array, jax.core.Tracer, *NUMPY
    return hasattr(kind, "__dlpack__") and not issubclass(kind, known)


def is_on_xla_gpu(leaf: Any) -> bool:
    is_concrete = isinstance(leaf, jax.Array) and not isinstance(leaf, jax.core.Tracer)
    is_plain = is_concrete and isinstance(leaf.dtype, np.dtype)
    return is_plain and [device.platform for device in leaf.devices()] == ["gpu"]


def bring(leaf: Any, target: str) -> Any:
    """A foreign array as one on the GPU of `target` if it is there, or else as numpy's."""
    if not (is_foreign(leaf.__class__) or (target == "cuda" and is_on_xla_gpu(leaf))):
        return leaf
    if target != "cpu":
        there = _native.borrow_on_device(leaf, _compile.TARGETS.index(target))
        if there is not None:
            return there
    return np.asarray(leaf) if type(leaf) is DeviceArray else _native.to_numpy(leaf)


def give_to_jax(result: Any) -> Any:
    return jax.dlpack.from_dlpack(result) if type(result) is DeviceArray else result


def describe(leaf: Any) -> Any:
    """What JAX can trace in the place of `leaf`."""
    if type(leaf) is not DeviceArray:
        return leaf
    return jax.ShapeDtypeStruct(leaf.shape, jax.dtypes.canonicalize_dtype(leaf.dtype))


def narrow(leaf: Any, dtype: np.dtype[Any], target: str) -> Any:
    if type(leaf) is not DeviceArray:
        return leaf.astype(dtype)
    return _compile_conversion(leaf.shape, leaf.dtype, dtype, target)(leaf)


@functools.lru_cache(maxsize=256)
def _compile_conversion(
    shape: tuple[int, ...], wide: np.dtype[Any], dtype: np.dtype[Any], target: str
) -> _native.Function:
    types, options = [jax.core.ShapedArray(shape, wide)], {"target": target}
    return lowering.compile_function(lambda x: x.astype(dtype), types, [False], options).function
