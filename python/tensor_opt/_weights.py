"""Arrays that nothing can change, so that what follows from them cannot go stale."""

import os
import weakref
from typing import Any

import numpy as np

from . import _native

Array = np.ndarray[Any, Any]

#: By their ids.
_mapped: weakref.WeakValueDictionary[int, Array] = weakref.WeakValueDictionary()


def _find_root(array: Array) -> Array:
    return _find_root(array.base) if isinstance(array.base, np.ndarray) else array


def map_safetensors(path: str | os.PathLike[str]) -> dict[str, Array]:
    arrays = _native.load_safetensors(os.fsencode(path))
    _mapped.update((id(root), root) for root in map(_find_root, arrays.values()))
    return arrays


def freeze(array: Array) -> Array:
    """A copy, unless it lies in a mapped file. A read-only array may have a view that is not."""
    if id(_find_root(array)) in _mapped:
        return array
    array = array.copy()
    array.flags.writeable = False
    return array
