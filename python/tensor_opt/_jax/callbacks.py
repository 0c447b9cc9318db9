"""Finds what serves a custom call: a callback of JAX's, or a handler of XLA's FFI."""

from collections.abc import Callable, Sequence
from typing import Any

from . import private

Callbacks = Sequence[Callable[..., Any]]

_CALLBACK_TARGETS = "xla_ffi_python_cpu_callback", "xla_ffi_partitioned_python_cpu_callback"


def resolve(callbacks: Callbacks, target: str, index: int | None) -> Any:
    """`callbacks` are those of the program's lowering. None leaves the call to the importer."""
    if target in _CALLBACK_TARGETS:
        return callbacks[index] if index is not None and index < len(callbacks) else None
    if target == "xla_buffer_python_cpu_callback":
        raise NotImplementedError("buffer_callback is not supported; use jax.pure_callback")
    handlers = private.list_cpu_handlers().get(target)
    # Anything else is of the untyped interface that came before the FFI.
    return handlers if isinstance(handlers, dict) else None
