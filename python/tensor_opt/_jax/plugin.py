"""The platforms `tensor_opt`, `tensor_opt_cuda` and `tensor_opt_gpu_sim`.

JAX knows its platforms by name. Each of ours is lowered for as "cpu". Then every rule that JAX or
a library has for a CPU applies: LAPACK, callbacks, donation and handlers. Its rules for a GPU
would call kernels that only XLA has.
"""

import functools
import inspect
import itertools
import types
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from .. import _compile, _native
from . import callbacks, private

NAME = "tensor_opt"
TARGETS = {NAME: "cpu", "tensor_opt_cuda": "cuda", "tensor_opt_gpu_sim": "gpu-sim"}

#: Those of the programs that are compiling or loading. An option carries the key to the plugin.
_callbacks_by_key: dict[int, callbacks.Callbacks] = {}
_keys = itertools.count(1)
_read_signature = functools.cache(inspect.signature)


def create_client(platform: str) -> Any:
    _install()
    client = private.make_client(NAME, {"target": TARGETS[platform]})
    platforms = jax.config.jax_platforms.split(",")  # type: ignore[attr-defined]
    # Callbacks, DLPack and many programs ask for a CPU by that name.
    if "cpu" not in platforms and (platform == NAME or NAME not in platforms):
        private.add_backend("cpu", client if platform == NAME else private.make_client(NAME))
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
    return "cpu" if platform in TARGETS else platform


def _lower(theirs: Callable[..., Any], *args: Any, platforms: Sequence[str], **kwargs: Any) -> Any:
    return theirs(*args, platforms=tuple(map(_as_cpu, platforms)), **kwargs)


def _lowering_backend(theirs: Callable[..., Any], context: Any, *args: Any, **kwargs: Any) -> Any:
    """JAX would refuse a backend whose name is not that of the platform."""
    if (
        context.backend
        and context.backend.platform in TARGETS
        and tuple(context.platforms) == ("cpu",)
    ):
        return context.backend
    return theirs(context, *args, **kwargs)


def _offer_callbacks(theirs: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """jaxlib hands callbacks only to XLA's own platforms."""
    arguments = _read_signature(theirs).bind(*args, **kwargs).arguments
    if arguments["backend"].platform not in TARGETS or not arguments.get("host_callbacks"):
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
    if backend.platform in TARGETS:
        backend = types.SimpleNamespace(platform="cpu", runtime_type=backend.runtime_type)
    return theirs(backend)


def _find_target(array: Any) -> str | None:
    """None for an array of another platform."""
    return TARGETS.get(next(iter(array.sharding.device_set)).platform)


def _dlpack_device(theirs: Callable[[jax.Array], Any], array: jax.Array) -> Any:
    if (target := _find_target(array)) is None:
        return theirs(array)
    return private.DLDeviceType.kDLCUDA if target == "cuda" else private.DLDeviceType.kDLCPU, 0


def _to_dlpack(theirs: Callable[..., Any], array: jax.Array, *args: Any, **kwargs: Any) -> Any:
    if (target := _find_target(array)) is None:
        return theirs(array, *args, **kwargs)
    if target == "cpu":
        return _native.lend_view(np.asarray(array))
    # JAX gives no way to keep the elements from a donation, so the borrower gets a copy.
    number = _compile.TARGETS.index(target)
    return _native.copy_on_device(array.unsafe_buffer_pointer(), array, number).__dlpack__()
