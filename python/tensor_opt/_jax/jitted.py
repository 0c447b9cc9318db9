"""What `tensor_opt.jit` makes of a function.

A call with a JAX array, or inside a transformation, goes through `jax.jit`, as a program of one
custom call. Any other goes straight to the compiled code.
"""

import copy
import functools
import sys
import types
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import jax
import numpy as np
from jax.extend.backend import register_backend_cache
from jax.extend.core import jaxpr_as_fun
from jax.tree_util import default_registry

from .. import _compile, _native
from . import foreign, lowering
from .private import debug_infs, debug_nans, trace_context, trace_state_clean
from .statics import Statics

if TYPE_CHECKING:
    from .bound import Bound

_NUMBERS = frozenset((bool, int, float, complex))
# Those of `compile` that mean something for a JAX function.
_OPTIONS = {
    "target",
    "optimize",
    "structure",
    "assume_finite",
    "threads",
    "cache_dir",
    "cpu",
    "schedules",
    "line_tables",
}
# Those that `jax.jit` takes as they are.
_DONATION = {"donate_argnums", "donate_argnames"}
_MAX_CACHED_CALLS = 4096

_Direct = Callable[[list[Any]], Any]


class _DirectCalls:
    """For each kind of arguments, the call under each of JAX's settings. None leaves it to JAX."""

    def __init__(self) -> None:
        # Comparing the settings is quicker than hashing them.
        self.entries: dict[Hashable, list[tuple[object, _Direct | None]]] = {}
        register_backend_cache(self, "tensor_opt.jit")

    def add(self, key: Hashable, settings: object, direct: _Direct | None) -> None:
        if len(self.entries) >= _MAX_CACHED_CALLS:
            self.entries.pop(next(iter(self.entries.copy())), None)
        self.entries.setdefault(key, []).append((settings, direct))

    def cache_clear(self) -> None:
        """What `jax.clear_caches` calls."""
        self.entries.clear()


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
        if unknown := options.keys() - _OPTIONS - _DONATION:
            raise TypeError(f"tensor_opt.jit takes no argument {min(unknown)!r}")
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._options = options
        self._compile_options = {key: options[key] for key in options if key in _OPTIONS}
        self._target = options.get("target", "cpu")
        donation = {key: options[key] for key in options if key in _DONATION}
        self._direct_kinds = foreign.NUMPY + (
            () if self._target == "cpu" else (_native.DeviceArray,)
        )
        self._statics = statics = Statics(function, static_argnums, static_argnames)
        self._has_statics = bool(statics.positions or statics.names)
        self._direct = _DirectCalls()

        def jit(callee: Callable[..., Any], name: str | None = None) -> Any:
            # JAX keys its caches by the function, so they end with this one.
            @functools.wraps(function, updated=())
            def call(*args: Any, **kwargs: Any) -> Any:
                return callee(*args, **kwargs)

            call.__name__ = name or call.__name__
            return jax.jit(
                call, static_argnums=statics.positions, static_argnames=statics.names, **donation
            )

        # XLA compiles the outermost jit itself, so ours lies inside another.
        self._through_jax = jit(jit(function, lowering.name_for(self._compile_options)))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # A small call takes JAX a few microseconds, so what decides for it comes first.
        if args and type(args[0]) is not np.ndarray and isinstance(args[0], jax.Array):
            return self._call_through_jax(args, kwargs)
        static, dynamic = (
            self._statics.split(args, kwargs) if self._has_statics else ((), (args, kwargs))
        )
        leaves, tree = default_registry.flatten(dynamic)
        key = [tree, static]
        for leaf in leaves:
            kind: Any = type(leaf)
            if kind is np.ndarray or issubclass(kind, self._direct_kinds):
                key += kind, leaf.shape, leaf.dtype  # JAX refuses some kinds, such as masked ones.
            elif kind in _NUMBERS:
                key.append(kind)
            elif foreign.is_foreign(kind):
                return self._call_converted(args, kwargs, self._target)
            else:
                return self._call_through_jax(args, kwargs)

        if not trace_state_clean():
            return self._call_through_jax(args, kwargs)
        try:
            entries = self._direct.entries.get(tuple(key), ())
        except TypeError:
            # JAX names the static argument that has no hash.
            return self._through_jax(*args, **kwargs)
        settings = trace_context()
        for known, direct in entries:  # noqa: B007
            if known == settings:
                break
        else:
            direct = self._prepare(args, kwargs, leaves)
            self._direct.add(tuple(key), settings, direct)
        if direct is None:
            return self._call_through_jax(args, kwargs)
        if not (debug_nans.value or debug_infs.value):
            return direct(leaves)
        if _native.DeviceArray in map(type, leaves):
            return self._call_converted(args, kwargs, "cpu")
        results = direct(list(map(copy.copy, leaves)))  # A donation would spoil the second run.
        if not _are_finite(results):
            self._through_jax(*args, **kwargs)  # JAX finds the op at fault, and raises.
        return results

    def _call_through_jax(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if self._target == "cuda" and self._suits_xla_gpu(args, kwargs):
            results = self._call_converted(args, kwargs, "cuda")
            return jax.tree.map(foreign.give_to_jax, results)
        try:
            return self._through_jax(*args, **kwargs)
        except TypeError:
            # JAX refuses a foreign array before it traces anything.
            leaves = jax.tree.leaves(self._statics.split(args, kwargs)[1])
            if not any(map(foreign.is_foreign, map(type, leaves))):
                raise
        return self._call_converted(args, kwargs, "cpu")

    def _suits_xla_gpu(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        leaves = jax.tree.leaves(self._statics.split(args, kwargs)[1])
        return trace_state_clean() and any(map(foreign.is_on_xla_gpu, leaves))

    def _call_converted(self, args: tuple[Any, ...], kwargs: dict[str, Any], target: str) -> Any:
        args, kwargs = self._map_dynamic(lambda leaf: foreign.bring(leaf, target), args, kwargs)
        return self(*args, **kwargs)

    def _map_dynamic(
        self, function: Callable[[Any], Any], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments, with `function` of each leaf that is not static."""

        def convert(place: int | str, tree: Any) -> Any:
            if place in self._statics.names or place in self._statics.positions_among(len(args)):
                return tree
            return jax.tree.map(function, tree)

        return (
            tuple(convert(i, x) for i, x in enumerate(args)),
            {name: convert(name, x) for name, x in kwargs.items()},
        )

    def _prepare(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], leaves: list[Any]
    ) -> _Direct | None:
        """A function of the leaves, unless the call needs what only JAX has."""
        if jax.config.jax_disable_jit:  # type: ignore[attr-defined]
            return None
        traced = self._trace(args, kwargs)
        jaxpr = traced.jaxpr
        # Random keys and float0 have no numpy form.
        is_plain = all(
            isinstance(value.dtype, np.dtype) and value.dtype != jax.float0
            for value in (*jaxpr.in_avals, *jaxpr.out_avals)
        )
        # A tracer that the function closes over is another argument.
        if not is_plain or jaxpr.effects or len(jaxpr.in_avals) != len(leaves):
            return None
        return _call_directly(self._compile_traced(traced), leaves, jaxpr.in_avals, traced.out_tree)

    def _trace(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        args, kwargs = self._map_dynamic(foreign.describe, args, kwargs)
        return self._through_jax.trace(*args, **kwargs)

    def _compile_traced(
        self, traced: Any, report: _compile.Report | None = None, bound: list[Any] | None = None
    ) -> lowering.Compiled:
        types = traced.jaxpr.in_avals
        donated = [leaf.donated for leaf in jax.tree.leaves(traced.args_info)]
        function = jaxpr_as_fun(traced.jaxpr)
        options = self._compile_options
        return lowering.compile_function(function, types, donated, options, report, bound)

    def bind(self, /, *args: Any) -> "Bound":
        """A function of the later arguments, which does once what follows from these alone."""
        from .bound import Bound

        return Bound(self, args)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """The kernels for these arguments, with the Python lines of each, and the memory plan."""
        traced = self._trace(args, kwargs)
        return self._compile_traced(traced, "explain").function._report()

    def profile(self, /, *args: Any, **kwargs: Any) -> str:
        """As `explain`, with each kernel's time over half a second of calls. Nothing is donated."""
        compiled = self._compile_traced(self._trace(args, kwargs), "profile")
        return self._measure(compiled, args, kwargs)

    def _measure(
        self, compiled: lowering.Compiled, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> str:
        function, used, tokens = compiled
        leaves = jax.tree.leaves(self._statics.split(args, kwargs)[1])
        arrays = [*[np.empty(0, bool)] * tokens, *(_as_plain_array(leaves[i]) for i in used)]
        typed = zip(arrays, function._arguments, strict=True)
        return _compile.measure(function, [np.asarray(x, dtype) for x, (_, dtype) in typed])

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


def _as_plain_array(leaf: Any) -> Any:
    is_key = isinstance(leaf, jax.Array) and jax.numpy.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    return jax.random.key_data(leaf) if is_key else leaf


def _are_finite(results: Any) -> bool:
    return all(np.isfinite(x).all() for x in jax.tree.leaves(results))


def _call_directly(
    compiled: lowering.Compiled, leaves: list[Any], types: list[Any], result_tree: Any
) -> _Direct:
    function, used, _ = compiled
    uses_all = len(used) == len(leaves)
    taken = set(used)
    is_single = result_tree.num_leaves == 1
    # Unless x64 is on, JAX narrows 64-bit arguments.
    narrowed = [
        (i, expected.dtype)
        for i, (leaf, expected) in enumerate(zip(leaves, types, strict=True))
        if i in taken and getattr(leaf, "dtype", expected.dtype) != expected.dtype
    ]

    def call(leaves: list[Any]) -> Any:
        for i, dtype in narrowed:
            leaves[i] = foreign.narrow(leaves[i], dtype, function._recipe.target)
        results = function(*(leaves if uses_all else map(leaves.__getitem__, used)))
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
