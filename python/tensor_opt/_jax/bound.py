"""What `bind` makes of a jitted function. Its calls go straight to the compiled code."""

from typing import Any

import jax
import numpy as np
from jax.tree_util import default_registry

from .. import _compile, _native, _weights
from . import foreign, lowering
from .jitted import Jitted, _as_plain_array, _call_directly, _Direct, _DirectCalls
from .private import debug_infs, debug_nans, trace_context, trace_state_clean


class Bound:
    def __init__(self, jitted: Jitted, args: tuple[Any, ...]) -> None:
        static = jitted._statics.positions
        # A later argument may change which positions count from the end.
        if any(position < 0 for position in static):
            raise ValueError("bind needs static_argnums that count from 0")
        self._jitted = jitted
        self._args = tuple(
            x if i in static else jax.tree.map(_freeze, x) for i, x in enumerate(args)
        )
        self._leaves = jax.tree.leaves([x for i, x in enumerate(self._args) if i not in static])
        self._direct = _DirectCalls()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        args = self._args + args
        if not trace_state_clean() or debug_nans.value or debug_infs.value:
            return self._jitted(*args, **kwargs)
        static, dynamic = self._jitted._statics.split(args, kwargs)
        leaves, tree = default_registry.flatten(dynamic)
        free = leaves[len(self._leaves) :]
        kinds, target = self._jitted._direct_kinds, self._jitted._target
        if any(foreign.is_foreign(leaf.__class__) and type(leaf) not in kinds for leaf in free):
            args, kwargs = jax.tree.map(lambda leaf: foreign.bring(leaf, target), (args, kwargs))
            return self(*args[len(self._args) :], **kwargs)

        key, settings = (tree, static, *map(_describe, free)), trace_context()
        for known, direct in self._direct.entries.get(key, ()):  # noqa: B007
            if known == settings:
                break
        else:
            direct = self._prepare(args, kwargs, leaves)
            self._direct.add(key, settings, direct)
        if direct is None:
            return self._jitted(*args, **kwargs)
        return direct([*self._leaves, *map(_to_host, free)])

    def _compile(self, traced: Any, report: _compile.Report | None = None) -> lowering.Compiled:
        if _needs_jax(traced):
            return self._jitted._compile_traced(traced, report)
        values = [
            np.asarray(_as_plain_array(leaf), None if _is_key(kind) else kind.dtype)
            for leaf, kind in zip(self._leaves, traced.jaxpr.in_avals, strict=False)
        ]
        return self._jitted._compile_traced(traced, report, values)

    def _prepare(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], leaves: list[Any]
    ) -> _Direct | None:
        traced = self._jitted._trace(args, kwargs)
        if _needs_jax(traced):
            return None
        call = _call_directly(self._compile(traced), leaves, traced.jaxpr.in_avals, traced.out_tree)
        kinds, tree = traced.jaxpr.out_avals, traced.out_tree
        if not any(map(_is_key, kinds)):
            return call
        return lambda given: tree.unflatten(
            jax.random.wrap_key_data(x, dtype=kind.dtype) if _is_key(kind) else x
            for x, kind in zip(tree.flatten_up_to(call(given)), kinds, strict=True)
        )

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        return self._compile(
            self._jitted._trace(self._args + args, kwargs), "explain"
        ).function._report()

    def profile(self, /, *args: Any, **kwargs: Any) -> str:
        args = self._args + args
        return self._jitted._measure(
            self._compile(self._jitted._trace(args, kwargs), "profile"), args, kwargs
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Bound, (self._jitted, self._args)


def _needs_jax(traced: Any) -> bool:
    """JAX orders effects among its own programs, and float0 has no numpy form."""
    jaxpr = traced.jaxpr
    return bool(
        jax.config.jax_disable_jit  # type: ignore[attr-defined]
        or jaxpr.effects
        or any(kind.dtype == jax.float0 for kind in (*jaxpr.in_avals, *jaxpr.out_avals))
    )


def _is_key(typed: Any) -> bool:
    return bool(jax.numpy.issubdtype(typed.dtype, jax.dtypes.prng_key))


def _describe(leaf: Any) -> Any:
    is_plain = type(leaf) in (np.ndarray, _native.DeviceArray)
    return (leaf.shape, leaf.dtype) if is_plain else jax.typeof(leaf)


def _to_host(leaf: Any) -> Any:
    return np.asarray(_as_plain_array(leaf)) if isinstance(leaf, jax.Array) else leaf


def _freeze(leaf: Any) -> Any:
    """Keys and weak types would mean something else in numpy."""
    if isinstance(leaf, jax.Array) and (_is_key(leaf) or leaf.weak_type):
        return leaf.copy()
    if isinstance(leaf, (bool, int, float, complex)):
        return leaf
    return _weights.freeze(_native.to_numpy(leaf))
