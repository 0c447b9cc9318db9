"""What a `Function` is made from, and what is done by compiling that again."""

import ctypes
import functools
import operator
import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _native
from ._weights import freeze

# In the order of the C++ enum.
TARGETS = ("cpu", "cuda", "gpu-sim")
_PROFILE_SECONDS = 0.5

# Kept for ever, since XLA may run compiled code after its Function has gone.
_callees: dict[int, object] = {}

# pip may have put NVIDIA's wheels on any of the paths.
for _path in sys.path:
    _native.add_nvidia_folder(os.fsencode(os.path.abspath(os.path.join(_path, "nvidia"))))

Report = Literal["explain", "profile"]


class Recipe(NamedTuple):
    """The arguments of `tensor_opt.compile`, hashable unless some are `bound`."""

    program: str | bytes
    function: str | None = None
    target: str = "cpu"
    optimize: bool = True
    structure: bool = True
    assume_finite: bool = False
    threads: int | None = None
    cache_dir: str | os.PathLike[str] | None = None
    custom_calls: tuple[tuple[str, Any], ...] = ()
    cpu: str | None = None
    donate_argnums: tuple[int, ...] = ()
    schedules: str | os.PathLike[str] | None = None
    estimates: tuple[tuple[int, ...], ...] = ()
    line_tables: bool = False
    #: By the numbers that the program gives its arguments.
    bound: dict[int, np.ndarray[Any, Any]] | None = None

    def find_free(self, count: int) -> list[int]:
        """The program's numbers for the first `count` arguments of a call."""
        bound = self.bound or ()
        return [number for number in range(count + len(bound)) if number not in bound][:count]

    def compile(
        self, report: Report | None = None, resolve: Callable[..., Any] | None = None
    ) -> _native.Function:
        """`resolve` finds what serves a custom call that the importer does not know."""
        program, threads = self.program, self.threads
        if threads is not None and not 1 <= operator.index(threads) <= _native.MAX_THREADS:
            raise ValueError(f"threads must be from 1 to {_native.MAX_THREADS}, but is {threads}")
        if self.target not in TARGETS:
            raise ValueError(f"target must be one of {TARGETS}, but is {self.target!r}")
        donated = tuple(map(operator.index, self.donate_argnums))
        if any(not 0 <= number < 2**31 for number in donated):
            raise ValueError(f"donate_argnums must count from 0, but is {donated}")
        compiled = _native.compile(
            source=program.encode(errors="surrogateescape")
            if isinstance(program, str)
            else program,
            function=self.function or "",
            optimize=bool(self.optimize),
            structure=bool(self.structure),
            assume_finite=bool(self.assume_finite),
            threads=threads or 0,
            target=TARGETS.index(self.target),
            cache_dir=b"" if self.cache_dir is None else os.fsencode(self.cache_dir) or b".",
            custom_calls={name: _address_of(name, callee) for name, callee in self.custom_calls},
            cpu=self.cpu or "",
            donated=donated,
            schedules=b"" if self.schedules is None else os.fsencode(self.schedules),
            estimates=self.estimates,
            line_tables=self.line_tables,
            resolve=resolve,
            explain=report == "explain",
            profile=report == "profile",
            bound=self.bound,
        )
        compiled._recipe = self
        return compiled


def _shape_of(array: Any) -> Sequence[int]:
    return (array if hasattr(array, "shape") else _native.to_numpy(array)).shape


def sizes_of(values: Iterable[Any]) -> tuple[tuple[int, ...], ...]:
    """Each value is a tuple or a list of sizes, or else an array."""
    shapes = (value if isinstance(value, (tuple, list)) else _shape_of(value) for value in values)
    sizes = tuple(tuple(map(operator.index, shape)) for shape in shapes)
    if any(not 0 <= size < 2**63 for shape in sizes for size in shape):
        raise ValueError(f"sizes must be from 0 to 2**63 - 1, but are {sizes}")
    return sizes


def _address_of(name: str, callee: Any) -> int:
    is_function = isinstance(callee, ctypes._CFuncPtr)  # type: ignore[attr-defined]
    address = ctypes.cast(callee, ctypes.c_void_p).value if is_function else None
    if not address:
        raise TypeError(f"the custom call {name!r} needs a ctypes function, but is {callee!r}")
    _callees[address] = callee
    return address


# Machine code suits one CPU, so a pickle holds the program. A worker of Dask or multiprocessing
# may be sent the same one with every task.
@functools.lru_cache(maxsize=8)
def _compile_again(recipe: Recipe) -> _native.Function:
    return recipe.compile()


def measure(function: _native.Function, arguments: Sequence[Any]) -> str:
    """The report of a function that was compiled to profile. It writes none of `arguments`."""
    arguments = list(arguments)
    for i, number in enumerate(function._recipe.find_free(len(arguments))):
        if number in function._recipe.donate_argnums and hasattr(arguments[i], "shape"):
            arguments[i] = _native.to_numpy(arguments[i]).view()
            arguments[i].flags.writeable = False
    end = time.perf_counter() + _PROFILE_SECONDS
    while time.perf_counter() < end:
        function(*arguments)
    return function._report(*arguments)


def _compile_reporting(
    function: _native.Function, report: Report, arguments: Sequence[Any]
) -> _native.Function:
    """A copy that runs the same kind of code on `arguments` as `function` does."""
    copy = function._recipe.compile(report)
    if arguments and copy.is_general():
        sizes = [tuple(_shape_of(argument)) for argument in arguments]
        if copy._is_general(sizes) and not function._is_general(sizes):
            copy._specialize(sizes)
    return copy


def explain(self: _native.Function, /, *arguments: Any) -> str:
    """The kernels, their source ops and the memory plan, of the code that `arguments` run."""
    return _compile_reporting(self, "explain", arguments)._report(*arguments)


def profile(self: _native.Function, /, *arguments: Any) -> str:
    """As `explain`, with each kernel's time over half a second of calls. Nothing is donated."""
    return measure(_compile_reporting(self, "profile", arguments), arguments)


def specialize(self: _native.Function, /, *arguments: Any) -> None:
    """Compile code for just these arrays or shapes, which calls of those sizes then run."""
    self._specialize(sizes_of(arguments))


def is_general(self: _native.Function, /, *arguments: Any) -> bool:
    """Whether it has code for every size; given arrays or shapes, whether they run it."""
    return self._is_general(sizes_of(arguments))


def bind(self: _native.Function, /, *arguments: Any) -> _native.Function:
    """A function of the other arguments, with all that follows from these computed now.

    `...` leaves an argument free.
    """
    recipe = self._recipe
    bound = dict(recipe.bound or {})
    for i, number in enumerate(recipe.find_free(len(arguments))):
        if arguments[i] is not ...:
            bound[number] = freeze(self._convert(i, arguments[i]))
    return recipe._replace(bound=bound).compile()


def __reduce__(self: _native.Function) -> tuple[object, tuple[Recipe]]:
    # The cache would keep the weights alive.
    return _compile_again if self._recipe.bound is None else Recipe.compile, (self._recipe,)


for _method in explain, profile, specialize, is_general, bind, __reduce__:
    setattr(_native.Function, _method.__name__, _method)
