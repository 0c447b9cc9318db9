from collections.abc import Callable, Iterable
from typing import Any, Protocol, final

import numpy as np
from numpy.typing import ArrayLike, NDArray

__version__: str
MAX_THREADS: int
FFI_STATE: Any
FFI_HANDLERS: dict[str, Any]

@final
class Function:
    """A compiled program. Any number of threads may call it at once."""

    _recipe: object
    @property
    def _arguments(self) -> list[tuple[tuple[int | None, ...], np.dtype[Any]]]: ...
    def __call__(self, *arguments: ArrayLike | _SupportsDLPack) -> Any:
        """Gives a new array for a single result, and otherwise a tuple of them."""

class _SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...

class Offer:
    """The code for arguments of these shapes, which XLA can load while this lives."""

    def __init__(self, function: Function, arguments: Iterable[Any], /) -> None: ...
    @property
    def number(self) -> int: ...
    @property
    def results(self) -> list[tuple[tuple[int, ...], np.dtype[Any]]]: ...

def to_numpy(value: object, /) -> NDArray[Any]: ...
def compile(
    source: bytes, function: str, optimize: bool, threads: int, target: int, cache_dir: bytes, /
) -> Function: ...
def count_launches(work: Callable[[], object], /) -> str:
    """A line of JSON for each launch that `work` makes on gpu-sim."""
