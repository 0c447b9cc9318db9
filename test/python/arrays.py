"""Test inputs, and small programs of one `topt` op."""

import ml_dtypes
import numpy as np

from conformance import DTYPES

ALL_TYPES = [np.dtype(dtype) for dtype in DTYPES.values()]
FLOAT_TYPES = [np.dtype(t) for t in (np.float16, ml_dtypes.bfloat16, np.float32, np.float64)]
ELEMENT_NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def random(shape, dtype=np.float32, seed=0):
    """Integers over their whole range, or normal floats."""
    generator, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(generator.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    values = generator.normal(size=shape)
    if dtype.kind == "c":
        values = values + 1j * generator.normal(size=shape)
    return np.asarray(values).astype(dtype)


def small_integers(shape, dtype=np.float32, seed=0):
    """Values whose sums and products are exact in any order, with many ties."""
    return np.random.default_rng(seed).integers(-4, 5, shape).astype(dtype)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{ELEMENT_NAMES[array.dtype]}>"


def one_op(text, arguments, result):
    """A program of the op `text`, whose operands are %0, %1 and so on."""
    types = [type_of(argument) for argument in arguments]
    parameters = ", ".join(f"%{i}: {type_}" for i, type_ in enumerate(types))
    return f"""func.func @main({parameters}) -> {type_of(result)} {{
      %result = {text} : ({", ".join(types)}) -> {type_of(result)}
      return %result : {type_of(result)}
    }}"""
