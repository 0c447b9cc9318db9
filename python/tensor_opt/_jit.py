"""The decorator. What needs JAX is in `_jax`, which is imported on first use."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, overload

R = TypeVar("R")


@overload
def jit(
    function: Callable[..., R],
    /,
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **options: Any,
) -> Callable[..., R]: ...


@overload
def jit(
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **options: Any,
) -> Callable[[Callable[..., R]], Callable[..., R]]: ...


def jit(
    function: Callable[..., Any] | None = None,
    /,
    *,
    static_argnums: int | Iterable[int] | None = None,
    static_argnames: str | Iterable[str] | None = None,
    **options: Any,
) -> Callable[..., Any]:
    """Compile a JAX function with TensorOpt, as `jax.jit` does with XLA.

    The results are JAX arrays if any argument is one, and otherwise numpy arrays.

    Args:
        function: Its arguments and results are pytrees of arrays and numbers.
        static_argnums: The positions of arguments that are hashable, and fixed while tracing.
        static_argnames: The names of such arguments.
        **options: `donate_argnums` and `donate_argnames` as for `jax.jit`, and the others as for
            `compile`, but for `function`, `custom_calls` and `estimates`.
    """
    if function is None:
        return functools.partial(
            jit, static_argnums=static_argnums, static_argnames=static_argnames, **options
        )
    try:
        from ._jax.jitted import Jitted
    except ModuleNotFoundError as error:
        if error.name != "jax":
            raise
        raise ModuleNotFoundError("tensor_opt.jit needs JAX: pip install jax", name="jax") from None
    return Jitted(function, static_argnums, static_argnames, options)
