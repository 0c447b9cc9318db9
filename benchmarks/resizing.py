"""The calls with which the tests cover JAX's functions, at other sizes."""

import dataclasses
from typing import Any

import jax
import numpy as np

from sweep.table import Call, is_traced

generator = np.random.default_rng(0)


@dataclasses.dataclass(frozen=True)
class Sizes:
    """The tests' arrays have 4 rows and 11 columns, and their matrices the order 5."""

    rows: int
    columns: int
    order: int

    def replace(self, size: int) -> int:
        sizes = {4: self.rows, 11: self.columns, 10: self.columns - 1, 5: self.order}
        return (sizes | {7: self.order * 7 // 5}).get(size, size)


def resize_square(matrix: np.ndarray, order: int) -> np.ndarray:
    """Well conditioned, and as definite or triangular as `matrix` is."""
    random = generator.standard_normal((order, order)) / np.sqrt(order)
    definite = random @ random.T + np.eye(order)
    if np.allclose(matrix, matrix.T):
        return definite
    if not np.triu(matrix, 1).any():
        return np.linalg.cholesky(definite)
    if not np.tril(matrix, -1).any():
        return np.linalg.cholesky(definite).T
    return random + 3 * np.eye(order)[::-1]


def resize_array(array: np.ndarray, sizes: Sizes) -> np.ndarray:
    """Its elements stay in their range, and in order if they were."""
    shape = tuple(map(sizes.replace, array.shape))
    if shape == array.shape:
        return array
    if array.shape == (5, 5):
        return np.ascontiguousarray(resize_square(array, sizes.order), array.dtype)
    resized = generator.choice(array.ravel(), shape)
    if array.dtype.kind == "f" and np.isfinite(array).all() and (array != array.round()).any():
        ranks = generator.random(shape) * (array.size - 1)
        resized = np.interp(ranks, np.arange(array.size), np.sort(array, None)).astype(array.dtype)
    return np.sort(resized) if array.ndim == 1 and (array[:-1] <= array[1:]).all() else resized


def resize(call: Call, sizes: Sizes) -> Call:
    """JAX may refuse it, if some size in `call` is not of the kind that it seems."""

    def is_shape(argument: object) -> bool:
        return isinstance(argument, tuple) and all(type(size) is int for size in argument)

    def change(argument: Any) -> Any:
        if is_traced(argument):
            return resize_array(np.asarray(argument), sizes)
        if is_shape(argument) and 11 in argument:
            return tuple(map(sizes.replace, argument))
        return sizes.columns if type(argument) is int and argument == 11 else argument

    arguments = jax.tree.map(change, call.arguments, is_leaf=is_shape)
    return dataclasses.replace(call, arguments=arguments)
