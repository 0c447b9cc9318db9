"""What `tensor_opt.jit` makes of a function.

A call with a JAX array or tracer goes through `jax.jit`, as a program of one custom call. Any
other goes straight to the compiled code.
"""

import functools
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import jax
import numpy as np

# The settings that tracing depends on, such as x64. JAX has no public name for them.
from jax._src.config import trace_context
from jax.tree_util import default_registry

from .. import _native
from .program import Program, close, program_p
from .statics import Statics

_NUMPY = np.ndarray, np.generic
_NUMBERS = frozenset((bool, int, float, complex))
# Those of `compile` that mean something for a JAX function.
_OPTIONS = {"target", "optimize", "structure", "assume_finite", "threads", "cache_dir"}
_MAX_CACHED_CALLS = 4096


class Jitted:
    __qualname__: str

    def __init__(
        self,
        function: Callable[..., Any],
        static_argnums: int | Iterable[int] | None,
        static_argnames: str | Iterable[str] | None,
        options: Mapping[str, Any],
    ) -> None:
        if not callable(function):
            raise TypeError(f"expected a function, but received {type(function).__name__}")
        if unknown := options.keys() - _OPTIONS:
            raise TypeError(f"tensor_opt.jit takes no argument {min(unknown)!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._statics = statics = Statics(function, static_argnums, static_argnames)
        self._has_statics = bool(statics.positions or statics.names)
        self._direct: dict[Hashable, Callable[[list[Any]], Any] | None] = {}

        @functools.wraps(function, updated=())
        def bind(*args: Any, **kwargs: Any) -> Any:
            if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
                return function(*args, **kwargs)
            program, captured, result_tree = self._trace(args, kwargs)
            leaves = jax.tree.leaves(statics.split(args, kwargs)[1])
            return result_tree.unflatten(program_p.bind(*captured, *leaves, program=program))

        self._through_jax = jax.jit(
            bind, static_argnums=statics.positions, static_argnames=statics.names
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # A small call takes JAX a few microseconds, so what decides for it comes first.
        if args and isinstance(args[0], jax.Array):
            return self._call_through_jax(args, kwargs)
        static, dynamic = (
            self._statics.split(args, kwargs) if self._has_statics else ((), (args, kwargs))
        )
        leaves, tree = default_registry.flatten(dynamic)
        key = [tree, static]
        for leaf in leaves:
            kind: Any = type(leaf)
            if kind is np.ndarray or issubclass(kind, _NUMPY):
                key += kind, leaf.shape, leaf.dtype  # JAX refuses some kinds, such as masked ones.
            elif kind in _NUMBERS:
                key.append(kind)
            elif _is_foreign(kind):
                return self._call_converted(args, kwargs)
            else:
                return self._call_through_jax(args, kwargs)
        key.append(trace_context())

        try:
            direct = self._direct[tuple(key)]
        except KeyError:
            direct = self._prepare(tuple(key), args, kwargs, leaves)
        except TypeError:
            direct = None  # JAX names the static argument that has no hash.
        return direct(leaves) if direct else self._through_jax(*args, **kwargs)

    def _call_through_jax(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        try:
            return self._through_jax(*args, **kwargs)
        except TypeError:
            # JAX refuses a foreign array before it traces anything.
            leaves = jax.tree.leaves(self._statics.split(args, kwargs)[1])
            if not any(map(_is_foreign, map(type, leaves))):
                raise
        return self._call_converted(args, kwargs)

    def _call_converted(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """With numpy's view of each foreign array."""

        def convert(place: int | str, tree: Any) -> Any:
            if place in self._statics.names or place in self._statics.positions_among(len(args)):
                return tree
            return jax.tree.map(
                lambda x: _native.to_numpy(x) if _is_foreign(x.__class__) else x, tree
            )

        return self(
            *(convert(i, x) for i, x in enumerate(args)),
            **{name: convert(name, x) for name, x in kwargs.items()},
        )

    def _trace(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Program, list[Any], Any]:
        """The program, the tracers that it takes before the arguments, and its results' tree."""
        fixed = {name: x for name, x in kwargs.items() if name in self._statics.names}
        jaxpr, results = jax.make_jaxpr(
            functools.partial(self._function, **fixed) if fixed else self._function,
            static_argnums=self._statics.positions_among(len(args)),
            return_shape=True,
        )(*args, **{name: x for name, x in kwargs.items() if name not in fixed})
        jaxpr, captured = close(jaxpr)
        return Program(jaxpr, self._options), captured, jax.tree.structure(results)

    def _prepare(
        self, key: Hashable, args: tuple[Any, ...], kwargs: dict[str, Any], leaves: list[Any]
    ) -> Callable[[list[Any]], Any] | None:
        """A function of the leaves, unless the call needs what only JAX has."""
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            return None
        program, captured, result_tree = self._trace(args, kwargs)
        # Random keys and float0 have no numpy form.
        is_plain = all(
            isinstance(value.dtype, np.dtype) and value.dtype != jax.float0
            for value in (*program.jaxpr.in_avals, *program.jaxpr.out_avals)
        )
        direct = _call_directly(program, leaves, result_tree) if is_plain and not captured else None
        if len(self._direct) >= _MAX_CACHED_CALLS:
            self._direct.pop(next(iter(self._direct.copy())), None)
        self._direct[key] = direct
        return direct

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., Any]:
        return self if instance is None else types.MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<tensor_opt.jit of {self._function!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle saves a function by its name, and a decorator has taken that over.
        if _find_by_name(self._function) is self:
            self._function.__qualname__ = f"{self.__qualname__}.__wrapped__"
        statics = self._statics
        return _restore, (self._function, statics.positions, statics.names, self._options)


@functools.cache
def _is_foreign(kind: Any) -> bool:
    """Whether it is an array that JAX does not take."""
    known = jax.Array, jax.core.Tracer, *_NUMPY
    return hasattr(kind, "__dlpack__") and not issubclass(kind, known)


def _call_directly(
    program: Program, leaves: list[Any], result_tree: Any
) -> Callable[[list[Any]], Any]:
    compiled = program.compiled
    is_single = result_tree.num_leaves == 1
    # Unless x64 is on, JAX narrows 64-bit arguments.
    narrowed = [
        (i, expected.dtype)
        for i, (leaf, expected) in enumerate(zip(leaves, program.jaxpr.in_avals, strict=True))
        if getattr(leaf, "dtype", expected.dtype) != expected.dtype
    ]

    def call(leaves: list[Any]) -> Any:
        for i, dtype in narrowed:
            leaves[i] = leaves[i].astype(dtype)
        results = compiled(*leaves)
        return result_tree.unflatten((results,) if is_single else results)

    return call


def _find_by_name(function: Callable[..., Any]) -> object:
    """What stands under the name that `function` was defined with."""
    found: object = sys.modules.get(getattr(function, "__module__", ""))
    for name in getattr(function, "__qualname__", "").removesuffix(".__wrapped__").split("."):
        found = getattr(found, name, None)
    return found


def _restore(
    function: Callable[..., Any],
    positions: tuple[int, ...],
    names: tuple[str, ...],
    options: Mapping[str, Any],
) -> Jitted:
    found = _find_by_name(function)
    if isinstance(found, Jitted) and found.__reduce__()[1] == (function, positions, names, options):
        return found
    return Jitted(function, positions, names, options)
