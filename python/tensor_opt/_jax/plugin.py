"""The platform `tensor_opt`.

JAX knows its platforms by name. Ours is a CPU, so it is lowered for as "cpu". Then every rule
that JAX or a library has for a CPU applies: LAPACK, callbacks, donation and handlers.
"""

import functools
import inspect
import itertools
import types
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from .. import _native
from . import callbacks, private

NAME = "tensor_opt"

#: Those of the programs that are compiling or loading. An option carries the key to the plugin.
_callbacks_by_key: dict[int, callbacks.Callbacks] = {}
_keys = itertools.count(1)
_read_signature = functools.cache(inspect.signature)


def create_client() -> Any:
    _install()
    client = private.make_client(NAME)
    if "cpu" not in jax.config.jax_platforms.split(","):  # type: ignore[attr-defined]
        # Callbacks, DLPack and many programs ask for a CPU by that name.
        private.add_backend("cpu", client)
    return client


@functools.cache
def _install() -> None:
    api = _native.open_plugin(
        lambda key, *call: callbacks.resolve(_callbacks_by_key.get(key, ()), *call)
    )
    private.load_plugin(NAME, api)
    private.wrap_platform_checks(
        lower=_lower,
        lowering_backend=_lowering_backend,
        export_platform=lambda theirs: _as_cpu(theirs()),
        array_platform=lambda theirs, device: _as_cpu(theirs(device)),
        compile=_offer_callbacks,
        load=_offer_callbacks,
        is_cache_used=_is_cache_used,
        dlpack_device=_dlpack_device,
        to_dlpack=_to_dlpack,
    )


def _as_cpu(platform: str) -> str:
    return "cpu" if platform == NAME else platform


def _lower(theirs: Callable[..., Any], *args: Any, platforms: Sequence[str], **kwargs: Any) -> Any:
    return theirs(*args, platforms=tuple(map(_as_cpu, platforms)), **kwargs)


def _lowering_backend(theirs: Callable[..., Any], context: Any, *args: Any, **kwargs: Any) -> Any:
    """JAX would refuse a backend whose name is not that of the platform."""
    if (
        context.backend
        and context.backend.platform == NAME
        and tuple(context.platforms) == ("cpu",)
    ):
        return context.backend
    return theirs(context, *args, **kwargs)


def _offer_callbacks(theirs: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """jaxlib hands callbacks only to XLA's own platforms."""
    arguments = _read_signature(theirs).bind(*args, **kwargs).arguments
    if arguments["backend"].platform != NAME or not arguments.get("host_callbacks"):
        return theirs(*args, **kwargs)
    options = arguments.get("options") or arguments["compile_options"]
    key, overrides = next(_keys), options.env_option_overrides
    _callbacks_by_key[key] = arguments["host_callbacks"]
    options.env_option_overrides = [*overrides, ("tensor_opt_callbacks", key)]
    try:
        return theirs(*args, **kwargs)
    finally:
        options.env_option_overrides = overrides
        del _callbacks_by_key[key]


def _is_cache_used(theirs: Callable[[Any], bool], backend: Any) -> bool:
    if backend.platform == NAME:
        backend = types.SimpleNamespace(platform="cpu", runtime_type=backend.runtime_type)
    return theirs(backend)


def _is_ours(array: Any) -> bool:
    return all(device.platform == NAME for device in array.sharding.device_set)


def _dlpack_device(theirs: Callable[[jax.Array], Any], array: jax.Array) -> Any:
    return (private.DLDeviceType.kDLCPU, 0) if _is_ours(array) else theirs(array)


def _to_dlpack(theirs: Callable[..., Any], array: jax.Array, *args: Any, **kwargs: Any) -> Any:
    if _is_ours(array):
        return _native.lend_view(np.asarray(array))
    return theirs(array, *args, **kwargs)
