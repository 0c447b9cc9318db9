"""TensorOpt compiles tensor programs, such as the StableHLO that JAX prints, for this machine.

text = jax.jit(f).lower(x).as_text()
y = tensor_opt.compile(text)(x)
"""

import functools
import operator
import os
from typing import Any

from . import _native, ops
from ._errors import CompileError, ExecutionError
from ._jit import jit
from ._native import Builder, Computation, DeviceArray, Function, Op, __version__

__all__ = [
    "Builder",
    "CompileError",
    "Computation",
    "DeviceArray",
    "ExecutionError",
    "Function",
    "Op",
    "__version__",
    "compile",
    "jit",
    "ops",
    "to_device",
]

# In the order of the C++ enum.
_TARGETS = ("cpu", "cuda", "gpu-sim")


def compile(
    text: str | bytes | Computation,
    *,
    function: str | None = None,
    target: str = "cpu",
    optimize: bool = True,
    structure: bool = True,
    assume_finite: bool = False,
    threads: int | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
) -> Function:
    """Compile a program into a function of numpy arrays.

    Args:
        text: StableHLO or topt, as text or as the contents of a file, or what a `Builder` built.
        function: What to compile. The default is `main`, or else the only public function.
        target: "cpu", "cuda", or "gpu-sim", which simulates and checks the GPU's kernels.
        optimize: False takes the plain path: no fusion, scalar loops and one thread.
        structure: False computes masked and banded matrices densely.
        assume_finite: True drops the check for a NaN or an infinity that meets a skipped zero.
        threads: The most threads to use. The default is one for each CPU.
        cache_dir: A directory that keeps the CPU's compiled code for later processes.

    Raises:
        CompileError: The program is wrong, or is not supported.
        ExecutionError: The target is "cuda", and there is no driver or no device.
    """
    if isinstance(text, Computation):
        text = text.bytecode()
    parameters = tuple(locals().items())
    if not isinstance(text, (str, bytes)):
        raise TypeError(
            f"expected a program as str or bytes, but received {type(text).__name__}; "
            "for a JAX function f, pass jax.jit(f).lower(*arguments).as_text()"
        )
    if threads is not None and not 1 <= operator.index(threads) <= _native.MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {_native.MAX_THREADS}, but is {threads}")
    if target not in _TARGETS:
        raise ValueError(f"target must be one of {_TARGETS}, but is {target!r}")
    source = text.encode(errors="surrogateescape") if isinstance(text, str) else text
    # Sizes may be specialised later, in another working directory.
    cache = b"" if cache_dir is None else os.fsencode(os.path.abspath(cache_dir))
    compiled = _native.compile(
        source,
        function or "",
        bool(optimize),
        bool(structure),
        bool(assume_finite),
        threads or 0,
        _TARGETS.index(target),
        cache,
    )
    compiled._recipe = _compile_again, (parameters,)
    return compiled


def to_device(array: Any, *, target: str = "cuda") -> DeviceArray:
    """Copy an array to a GPU. A compiled function that is given one leaves its results there."""
    if target not in _TARGETS[1:]:
        raise ValueError(f"target must be one of {_TARGETS[1:]}, but is {target!r}")
    return _native.to_device(array, _TARGETS.index(target))


# Machine code suits one CPU, so a pickle holds the program. A worker of Dask or multiprocessing
# may be sent the same one with every task.
@functools.lru_cache(maxsize=8)
def _compile_again(parameters: tuple[tuple[str, Any], ...]) -> Function:
    return compile(**dict(parameters))
