"""Every use of a name that JAX keeps private. The tests run on the oldest and the newest release."""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import Any, TypeVar

import jax
from jax.extend import source_info_util
from jax.extend.core.primitives import jit_p
from jax.interpreters import mlir

__all__ = [
    "DLDeviceType",
    "abstract_token",
    "debug_infs",
    "debug_nans",
    "trace_context",
    "trace_state_clean",
    "weakref_lru_cache",
]

T = TypeVar("T")

try:
    from jax._src import array, compilation_cache, compiler, xla_bridge

    # The context holds the settings that tracing depends on, such as x64. The two flags are not
    # among them, and their public names take twice as long to read.
    from jax._src.config import debug_infs, debug_nans, trace_context
    from jax._src.core import abstract_token, trace_state_clean
    from jax._src.export import _export
    from jax._src.interpreters import mlir as lowering
    from jax._src.numpy import array_constructors
    from jax._src.typing import DLDeviceType

    # The cache's entries end with their first argument, or at `jax.clear_caches()`.
    from jax._src.util import weakref_cache_key_types, weakref_lru_cache
    from jaxlib import _jax, xla_client

    _lower_jit = lowering._lowerings[jit_p].rule
    _ThreadPool = type(lowering.global_thread_pool)
    _EMBED_CONSTANTS = mlir.LoweringParameters(hoist_constants_as_args=False)
    # The functions that go by a platform's name, each with what holds it.
    _PLATFORM_CHECKS = {
        role: (holder, name, getattr(holder, name))
        for role, holder, name in [
            ("lower", lowering, "lower_jaxpr_to_module"),
            ("lowering_backend", lowering.ModuleContext, "get_backend"),
            ("export_platform", _export, "default_export_platform"),
            ("array_platform", array_constructors, "_get_platform"),
            ("compile", compiler, "backend_compile_and_load"),
            ("load", compilation_cache, "get_executable_and_time"),
            ("is_cache_used", compilation_cache, "is_cache_used"),
            ("dlpack_device", array.ArrayImpl, "__dlpack_device__"),
            ("to_dlpack", _jax, "buffer_to_dlpack_managed_tensor"),
        ]
    }
    load_plugin = xla_client.load_pjrt_plugin_with_c_api
    make_client = xla_bridge.make_pjrt_c_api_client
except (AttributeError, ImportError, KeyError, TypeError) as error:
    raise ImportError(
        f"TensorOpt cannot serve JAX {jax.__version__}; it is tested with 0.10.2 and 0.12.2"
    ) from error


# So that errors and reports name the lines of our callers.
source_info_util.register_exclusion(os.path.dirname(__file__))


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


def find_callbacks(lowered: jax.stages.Lowered) -> list[Callable[..., Any]]:
    return list(lowered._lowering.compile_args["host_callbacks"])


def count_tokens(lowered: jax.stages.Lowered) -> int:
    """They come before the arguments, and before the results."""
    return len(lowered._lowering.compile_args["ordered_effects"])


def wrap_platform_checks(**wrappers: Callable[..., Any]) -> None:
    """Each takes JAX's function, and then that function's arguments."""

    def wrap(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(theirs)(lambda *args, **kwargs: ours(theirs, *args, **kwargs))

    for role, (holder, name, theirs) in _PLATFORM_CHECKS.items():
        setattr(holder, name, wrap(theirs, wrappers[role]))


def add_backend(name: str, client: Any) -> None:
    """Only while JAX is starting its backends."""
    xla_bridge._backends[name] = client


def accept_cpu_handlers() -> None:
    """JAX holds back what is registered for a CPU until XLA's client for it starts."""
    xla_client.register_custom_type_handler("cpu", _jax.register_custom_type)
    xla_client.register_custom_call_handler("cpu", _jax.register_custom_call_target)


def list_cpu_handlers() -> dict[str, Any]:
    accept_cpu_handlers()
    return dict(_jax.custom_call_targets("Host"))
