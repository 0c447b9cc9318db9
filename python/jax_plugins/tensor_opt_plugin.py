"""Offers JAX the platform `tensor_opt`. JAX imports this as it starts."""

from typing import Any

from jax.extend.backend import register_backend_factory


def _create_client() -> Any:
    from tensor_opt._jax.plugin import create_client

    return create_client()


def initialize() -> None:
    # Below the CPU's priority, and quiet unless JAX_PLATFORMS asks for it.
    register_backend_factory("tensor_opt", _create_client, priority=-100, fail_quietly=True)
