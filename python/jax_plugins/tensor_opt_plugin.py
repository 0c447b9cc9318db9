"""Offers JAX the platform `tensor_opt`. JAX imports this as it starts."""

from typing import Any

import jax
from jax.extend.backend import register_backend_factory


def _create_client() -> Any:
    # Without a list JAX starts every platform, but a process that has not asked loads nothing.
    if not jax.config.jax_platforms:  # type: ignore[attr-defined]
        raise RuntimeError("name it among the platforms, as in JAX_PLATFORMS=cpu,tensor_opt")
    from tensor_opt._jax.plugin import create_client

    return create_client()


def initialize() -> None:
    register_backend_factory("tensor_opt", _create_client, fail_quietly=True)
