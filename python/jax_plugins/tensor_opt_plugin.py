"""Offers JAX the platforms of TensorOpt. JAX imports this as it starts."""

import functools
from typing import Any

import jax
from jax.extend.backend import register_backend_factory


def _create_client(platform: str) -> Any:
    # Without a list JAX starts every platform, but a process that has not asked loads nothing.
    if not jax.config.jax_platforms:  # type: ignore[attr-defined]
        raise RuntimeError(f"name it among the platforms, as in JAX_PLATFORMS=cpu,{platform}")
    from tensor_opt._jax.plugin import create_client

    return create_client(platform)


def initialize() -> None:
    for platform in "tensor_opt", "tensor_opt_cuda", "tensor_opt_gpu_sim":
        create = functools.partial(_create_client, platform)
        register_backend_factory(platform, create, fail_quietly=True)
