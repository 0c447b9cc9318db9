"""A compiled `Function` as a custom call in a program of XLA's."""

import contextvars
import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_batching import sequential_vmap
from jax.extend.core import Primitive
from jax.interpreters import ad, mlir

from .. import _native
from .._errors import CompileError
from . import packing, private

_TARGET = "tensor_opt"

lowering_for_tensor_opt = contextvars.ContextVar("lowering_for_tensor_opt", default=False)


@functools.cache
def _register() -> None:
    # The handlers need their type first, and JAX would not keep that order if it held them back.
    private.accept_cpu_handlers()
    jax.ffi.register_ffi_type(_TARGET, _native.FFI_STATE)
    jax.ffi.register_ffi_target(_TARGET, _native.FFI_HANDLERS)


def emit_call(
    context: mlir.LoweringRuleContext,
    *operands: Any,
    offer: _native.Offer,
    has_side_effect: bool = False,
) -> Any:
    if lowering_for_tensor_opt.get():
        raise CompileError(
            "a compiled Function cannot be called inside tensor_opt.jit; call it inside jax.jit, "
            "or call the JAX function that it was made from"
        )
    _register()
    context.module_context.add_keepalive(offer)
    rule = jax.ffi.ffi_lowering(
        _TARGET, operand_output_aliases=offer.aliases, has_side_effect=has_side_effect
    )
    return packing.on_bytes(rule)(context, *operands, offer=np.int64(offer.number))


@private.weak_in_caches
class _Call:
    """The primitive's parameter. The code lives for as long as a jaxpr has it."""

    def __init__(self, offer: _native.Offer) -> None:
        self.offer = offer

    def bind(self, *arguments: Any) -> Any:
        return function_p.bind(*arguments, call=self)

    @functools.cached_property
    def jitted(self) -> Any:
        # Another call, or this one would keep its own entry in JAX's caches alive.
        return jax.jit(_Call(self.offer).bind)


def _describe_results(*_: Any, call: _Call) -> list[jax.core.ShapedArray]:
    return [jax.core.ShapedArray(sizes, dtype) for sizes, dtype in call.offer.results]


def _run(*arguments: Any, call: _Call) -> Any:
    with jax.disable_jit(False):
        return call.jitted(*arguments)


def _lower(context: mlir.LoweringRuleContext, *operands: Any, call: _Call) -> Any:
    return emit_call(context, *operands, offer=call.offer)


def _refuse_derivative(*_: Any, call: _Call) -> Any:
    raise TypeError(
        "a compiled Function cannot be differentiated; use tensor_opt.jit, or jax.custom_vjp"
    )


function_p = Primitive("tensor_opt_function")
function_p.multiple_results = True
function_p.def_abstract_eval(_describe_results)
function_p.def_impl(_run)
mlir.register_lowering(function_p, _lower, platform="cpu")
ad.primitive_jvps[function_p] = _refuse_derivative


def _as_argument(value: Any, dtype: np.dtype[Any]) -> jax.Array:
    """As in a direct call, only what began as a Python number changes its type."""
    if not isinstance(value, (jax.Array, int, float, complex)):
        value = _native.to_numpy(value)
    if jax.typeof(value).weak_type and jnp.result_type(value, dtype) == dtype:
        return jnp.asarray(value, dtype)
    return jnp.asarray(value)


def stage(function: _native.Function, values: Sequence[Any]) -> Any:
    """What a call of `function` does when JAX is tracing some of its arguments."""
    dtypes = (dtype for _, dtype in function._arguments)
    # Offer has the message for a wrong number of arguments.
    arguments = [_as_argument(x, next(dtypes, np.dtype(np.float32))) for x in values]
    call = sequential_vmap(_Call(_native.Offer(function, arguments)).bind)
    # JAX would cache the loop of an eager vmap, but drops that of a jit along with the lambda.
    results = jax.jit(lambda *xs: call(*xs))(*arguments)
    return results[0] if len(results) == 1 else tuple(results)
