"""Every use of a name that JAX keeps private. The tests run on the oldest and the newest release."""

import ctypes
import os
from collections.abc import Callable
from typing import Any, TypeVar

import jax
from jax.extend.core.primitives import jit_p
from jax.interpreters import mlir

__all__ = [
    "debug_infs",
    "debug_nans",
    "find_used_arguments",
    "lower_with_constants",
    "trace_context",
    "trace_state_clean",
    "weak_in_caches",
    "weakref_lru_cache",
    "wrap_jit_lowering",
]

T = TypeVar("T")

try:
    # The context holds the settings that tracing depends on, such as x64. The two flags are not
    # among them, and their public names take twice as long to read.
    from jax._src.config import debug_infs, debug_nans, trace_context
    from jax._src.core import trace_state_clean
    from jax._src.interpreters import mlir as lowering

    # The cache's entries end with their first argument, or at `jax.clear_caches()`.
    from jax._src.util import weakref_cache_key_types, weakref_lru_cache

    _lower_jit = lowering._lowerings[jit_p].rule
    _ThreadPool = type(lowering.global_thread_pool)
    _EMBED_CONSTANTS = mlir.LoweringParameters(hoist_constants_as_args=False)
except (AttributeError, ImportError, KeyError, TypeError) as error:
    raise ImportError(
        f"tensor_opt.jit cannot serve JAX {jax.__version__}; it is tested with 0.10.2 and 0.12.2"
    ) from error


def _replace_thread_pool() -> None:
    """In the child of a fork, lowering would wait for threads that only the parent has."""
    # Destroying the old pool would wait for them too.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(lowering.global_thread_pool))
    lowering.global_thread_pool = _ThreadPool()
    # JAX 0.12 uses an MLIR context again, and with it the old pool.
    if reused := getattr(lowering, "_thread_local_context", None):
        reused.set_local(None)


os.register_at_fork(after_in_child=_replace_thread_pool)


def weak_in_caches(kind: type[T]) -> type[T]:
    """JAX's caches then keep no parameter of this class alive."""
    weakref_cache_key_types.add(kind)
    return kind


def wrap_jit_lowering(rule: Callable[..., Any]) -> None:
    """Lowers each nested `jax.jit` by `rule(jax_rule, context, *operands, **parameters)`."""

    def lower(*arguments: Any, **parameters: Any) -> Any:
        return rule(_lower_jit, *arguments, **parameters)

    # A rule for one platform would put a branch around every call in an export for several.
    mlir.register_lowering(jit_p, lower, cacheable=False)


def lower_with_constants(traced: jax.stages.Traced) -> Any:
    """For a CPU, and with large constants in the text: JAX would make arguments of them."""
    return traced.lower(lowering_platforms=("cpu",), _private_parameters=_EMBED_CONSTANTS)


def find_used_arguments(lowered: jax.stages.Lowered) -> list[int]:
    """Those that the text has. With `keep_unused`, JAX 0.12 would never free the function."""
    return sorted(lowered._lowering.compile_args["kept_var_idx"])
