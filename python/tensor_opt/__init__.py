"""TensorOpt compiles tensor programs, such as the StableHLO that JAX prints, for this machine.

text = jax.jit(f).lower(x).as_text()
y = tensor_opt.compile(text)(x)
"""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native, ops
from ._compile import TARGETS, Recipe, sizes_of
from ._errors import CompileError, ExecutionError
from ._jit import jit
from ._native import Builder, Computation, DeviceArray, Function, Op, __version__
from ._weights import map_safetensors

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
    "load_safetensors",
    "ops",
    "to_device",
]

# So that messages and `help` show their public names.
for _class in Builder, Computation, DeviceArray, Function, Op:
    _class.__module__ = __name__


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
    donate_argnums: int | Iterable[int] = (),
    schedules: str | os.PathLike[str] | None = None,
    estimates: Iterable[Any] = (),
    line_tables: bool = False,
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
        cache_dir: A directory that keeps the compiled code for later processes.
        custom_calls: The ctypes function behind each `topt.custom_call`, by name.
        cpu: An older CPU to compile for, such as "x86-64-v3". The default is this one.
        donate_argnums: The arguments that a call may overwrite, to make results of them.
        schedules: A file of schedules for the kernels, such as `tensor-opt --tune` writes.
        estimates: A typical array or tuple of sizes for each argument with a `?`, or for every
            argument. They steer the schedules of the general code, and are no limit.
        line_tables: Let gdb and perf name the source of the code, which is then never freed.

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
    donated = tuple(donate_argnums) if isinstance(donate_argnums, Iterable) else (donate_argnums,)
    callees = tuple(dict(custom_calls or {}).items())
    return Recipe(
        program,
        function,
        target,
        optimize,
        structure,
        assume_finite,
        threads,
        cache_dir,
        callees,
        cpu,
        donated,
        schedules,
        sizes_of(estimates),
        line_tables,
    ).compile()


def load_safetensors(path: str | os.PathLike[str]) -> dict[str, np.ndarray[Any, Any]]:
    """Read-only arrays on the file's own pages, by name. It must not change while they are in use.

    Raises:
        ValueError: The file cannot be read, or is damaged.
    """
    return map_safetensors(path)


def to_device(array: Any, *, target: str = "cuda") -> DeviceArray:
    """Copy an array to a GPU. A compiled function that is given one leaves its results there."""
    if target not in TARGETS[1:]:
        raise ValueError(f"target must be one of {TARGETS[1:]}, but is {target!r}")
    return _native.to_device(array, TARGETS.index(target))
