"""TensorOpt compiles tensor programs, such as the StableHLO that JAX prints, for this machine.

text = jax.jit(f).lower(x).as_text()
y = tensor_opt.compile(text)(x)
"""

import ctypes
import functools
import operator
import os
from collections.abc import Mapping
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

# So that messages and `help` show their public names.
for _class in Builder, Computation, DeviceArray, Function, Op:
    _class.__module__ = __name__

# In the order of the C++ enum.
_TARGETS = ("cpu", "cuda", "gpu-sim")

# Kept for ever, since XLA may run compiled code after its Function has gone.
_callees: dict[int, object] = {}


def compile(
    program: str | bytes | Computation,
    /,
    *,
    function: str | None = None,
    target: str = "cpu",
    optimize: bool = True,
    structure: bool = True,
    assume_finite: bool = False,
    threads: int | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    custom_calls: Mapping[str, Any] | None = None,
    cpu: str | None = None,
) -> Function:
    """Compile a program into a function of numpy arrays.

    Args:
        program: StableHLO or topt, as text or the contents of a file, or what a `Builder` built.
        function: What to compile. The default is `main`, or else the only public function.
        target: "cpu", "cuda", or "gpu-sim", which simulates and checks the GPU's kernels.
        optimize: False takes the plain path: no fusion, scalar loops and one thread.
        structure: False computes masked and banded matrices densely.
        assume_finite: True drops the check for a NaN or an infinity that meets a skipped zero.
        threads: The most threads to use. The default is one for each CPU.
        cache_dir: A directory that keeps the CPU's compiled code for later processes.
        custom_calls: The ctypes function behind each `topt.custom_call`, by name.
        cpu: An older CPU to compile for, such as "x86-64-v3". The default is this one.

    Raises:
        CompileError: The program is wrong, or is not supported.
        ExecutionError: The target is "cuda", and there is no driver or no device.
    """
    if isinstance(program, Computation):
        program = program.bytecode()
    if not isinstance(program, (str, bytes)):
        raise TypeError(
            f"expected a program as str or bytes, but received {type(program).__name__}; "
            "for a JAX function f, pass jax.jit(f).lower(*arguments).as_text()"
        )
    if threads is not None and not 1 <= operator.index(threads) <= _native.MAX_THREADS:
        raise ValueError(f"threads must be from 1 to {_native.MAX_THREADS}, but is {threads}")
    if target not in _TARGETS:
        raise ValueError(f"target must be one of {_TARGETS}, but is {target!r}")
    source = program.encode(errors="surrogateescape") if isinstance(program, str) else program
    cache = b"" if cache_dir is None else os.fsencode(cache_dir) or b"."
    callees = tuple(dict(custom_calls or {}).items())
    compiled = _native.compile(
        source,
        function or "",
        bool(optimize),
        bool(structure),
        bool(assume_finite),
        threads or 0,
        _TARGETS.index(target),
        cache,
        {name: _address_of(name, callee) for name, callee in callees},
        cpu or "",
    )
    options = {
        "function": function,
        "target": target,
        "optimize": optimize,
        "structure": structure,
        "assume_finite": assume_finite,
        "threads": threads,
        "cache_dir": cache_dir,
        "custom_calls": callees,
        "cpu": cpu,
    }
    compiled._recipe = _compile_again, (program, tuple(options.items()))
    return compiled


def _address_of(name: str, callee: Any) -> int:
    is_function = isinstance(callee, ctypes._CFuncPtr)  # type: ignore[attr-defined]
    address = ctypes.cast(callee, ctypes.c_void_p).value if is_function else None
    if not address:
        raise TypeError(f"the custom call {name!r} needs a ctypes function, but is {callee!r}")
    _callees[address] = callee
    return address


def to_device(array: Any, *, target: str = "cuda") -> DeviceArray:
    """Copy an array to a GPU. A compiled function that is given one leaves its results there."""
    if target not in _TARGETS[1:]:
        raise ValueError(f"target must be one of {_TARGETS[1:]}, but is {target!r}")
    return _native.to_device(array, _TARGETS.index(target))


# Machine code suits one CPU, so a pickle holds the program. A worker of Dask or multiprocessing
# may be sent the same one with every task.
@functools.lru_cache(maxsize=8)
def _compile_again(program: str | bytes, options: tuple[tuple[str, Any], ...]) -> Function:
    return compile(program, **dict(options))
