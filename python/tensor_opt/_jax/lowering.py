"""A `jax.jit` that TensorOpt compiles, known by its name.

JAX's transformations turn a jit into other jits of the same name, and nothing of ours takes part
in that. Only when such a jit is lowered inside a program of XLA's does it become a custom call.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
from jax.extend.core.primitives import jit_p
from jax.interpreters import mlir

import tensor_opt

from .. import _native
from . import ffi, private

_options_by_name: dict[str, Mapping[str, Any]] = {}


class Compiled(NamedTuple):
    function: _native.Function
    #: The positions of the arguments that it takes.
    used: list[int]


def name_for(options: Mapping[str, Any]) -> str:
    """The name of a function whose jit is compiled with these options."""
    name = f"tensor_opt({', '.join(f'{key}={value!r}' for key, value in options.items())})"
    _options_by_name[name] = options
    return name


def compile_function(
    function: Callable[..., Any], types: Sequence[Any], options: Mapping[str, Any]
) -> Compiled:
    """`function` only binds jits that are traced already. What JAX caches for it ends with it."""
    # The types are final, even if the caller has since turned x64 off.
    with jax.enable_x64(True):
        traced = jax.jit(function).trace(*types)
    token = ffi.lowering_for_tensor_opt.set(True)
    try:
        lowered = private.lower_with_constants(traced)
    finally:
        ffi.lowering_for_tensor_opt.reset(token)
    used = private.find_used_arguments(lowered)
    try:
        return Compiled(tensor_opt.compile(lowered.as_text(), **options), used)
    except tensor_opt.CompileError:
        pass
    # Places in the Python source take time to print and parse, and only errors need them.
    return Compiled(tensor_opt.compile(lowered.as_text(debug_info=True), **options), used)


@private.weakref_lru_cache
def _compile_jit(jaxpr: Any, /, **parameters: Any) -> Compiled:
    call = functools.partial(jit_p.bind, jaxpr=jaxpr, **parameters)
    return compile_function(call, jaxpr.in_avals, _options_by_name[parameters["name"]])


def _lower_jit(
    jax_rule: Callable[..., Any],
    context: mlir.LoweringRuleContext,
    *operands: Any,
    **parameters: Any,
) -> Any:
    if parameters["name"] not in _options_by_name or ffi.lowering_for_tensor_opt.get():
        return jax_rule(context, *operands, **parameters)
    platforms = tuple(context.platforms or context.module_context.platforms)
    if platforms != ("cpu",):
        raise NotImplementedError(
            "tensor_opt.jit takes JAX arrays only on JAX's CPU backend, "
            f"but is lowered for {', '.join(platforms)}"
        )
    if jax.sharding.get_abstract_mesh().manual_axes:
        raise NotImplementedError("tensor_opt.jit cannot be called inside shard_map or pmap")
    function, used = _compile_jit(parameters.pop("jaxpr"), **parameters)
    offer = _native.Offer(function, [jax.core.ShapedArray(*shape) for shape in function._arguments])
    context = context.replace(avals_in=[context.avals_in[i] for i in used])
    return ffi.emit_call(context, *(operands[i] for i in used), offer=offer)


private.wrap_jit_lowering(_lower_jit)
