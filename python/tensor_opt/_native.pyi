from collections.abc import Callable
from typing import Any, final

from numpy.typing import ArrayLike

__version__: str
MAX_THREADS: int

@final
class Function:
    """A compiled program. Any number of threads may call it at once."""

    def __call__(self, *arguments: ArrayLike) -> Any:
        """Gives a new array for a single result, and otherwise a tuple of them."""

def compile(
    source: bytes, function: str, optimize: bool, threads: int, target: int, /
) -> Function: ...
def count_launches(work: Callable[[], object], /) -> str:
    """A line of JSON for each launch that `work` makes on gpu-sim."""
