"""A `jax.jit` that TensorOpt compiles, known by its name.

JAX's transformations turn a jit into other jits of the same name, and nothing of ours takes part
in that. Only when such a jit is lowered inside a program of XLA's does it become a custom call.
"""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jax.extend.core.primitives import jit_p
from jax.interpreters import mlir

from .. import _compile, _native
from .._errors import CompileError
from . import callbacks, ffi, plugin, private

_options_by_name: dict[str, Mapping[str, Any]] = {}


class Compiled(NamedTuple):
    function: _native.Function
    #: The positions of the arguments that it takes.
    used: list[int]
    #: How many come before those arguments, and before its results.
    tokens: int


def name_for(options: Mapping[str, Any]) -> str:
    """The name of a function whose jit is compiled with these options."""
    name = f"tensor_opt({', '.join(f'{key}={value!r}' for key, value in options.items())})"
    _options_by_name[name] = options
    return name


def compile_function(
    function: Callable[..., Any],
    types: Sequence[Any],
    donated: Sequence[bool],
    options: Mapping[str, Any],
    report: _compile.Report | None = None,
    bound: Sequence[np.ndarray[Any, Any]] | None = None,
) -> Compiled:
    """`function` only binds jits that are traced already. What JAX caches for it ends with it.

    `bound` has the values of its first arguments, which the result then does not take.
    """
    # The types are final, even if the caller has since turned x64 off.
    with jax.enable_x64(True):
        traced = jax.jit(function).trace(*types)
    token = ffi.lowering_for_tensor_opt.set(True)
    try:
        lowered = private.lower_with_constants(traced)
    finally:
        ffi.lowering_for_tensor_opt.reset(token)
    used, tokens = private.find_used_arguments(lowered), private.count_tokens(lowered)
    served = private.find_callbacks(lowered)
    donors = [tokens + i for i, position in enumerate(used) if donated[position]]
    values = None
    if bound is not None:
        values = {
            tokens + i: bound[position] for i, position in enumerate(used) if position < len(bound)
        }
        used = used[len(values) :]

    def compile_text(debug_info: bool) -> Compiled:
        # As bytes, or the text of large constants would be held twice.
        text = lowered.as_text(debug_info=debug_info).encode(errors="surrogateescape")
        recipe = _compile.Recipe(text, donate_argnums=tuple(donors), bound=values, **options)
        function = recipe.compile(report, lambda _, *call: callbacks.resolve(served, *call))
        return Compiled(function, used, tokens)

    # Places in the Python source take time to print and parse, and most compiles need none.
    if report is None and not options.get("line_tables"):
        with contextlib.suppress(CompileError):
            return compile_text(debug_info=False)
    return compile_text(debug_info=True)


@private.weakref_lru_cache
def _compile_jit(jaxpr: Any, /, **parameters: Any) -> Compiled:
    call = functools.partial(jit_p.bind, jaxpr=jaxpr, **parameters)
    return compile_function(
        call, jaxpr.in_avals, parameters["donated_invars"], _options_by_name[parameters["name"]]
    )


def _lower_jit(
    jax_rule: Callable[..., Any],
    context: mlir.LoweringRuleContext,
    *operands: Any,
    **parameters: Any,
) -> Any:
    if parameters["name"] not in _options_by_name or ffi.lowering_for_tensor_opt.get():
        return jax_rule(context, *operands, **parameters)
    backend = context.module_context.get_backend(optional=True)
    target = plugin.TARGETS.get(backend.platform) if backend else None
    if target and _options_by_name[parameters["name"]] in ({}, {"target": target}):
        return jax_rule(context, *operands, **parameters)
    platforms = tuple(context.platforms or context.module_context.platforms)
    if platforms != ("cpu",):
        raise NotImplementedError(
            "tensor_opt.jit takes JAX arrays only on JAX's CPU backend, "
            f"but is lowered for {', '.join(platforms)}"
        )
    if jax.sharding.get_abstract_mesh().manual_axes:
        raise NotImplementedError("tensor_opt.jit cannot be called inside shard_map or pmap")
    jaxpr = parameters.pop("jaxpr")
    function, used, count = _compile_jit(jaxpr, **parameters)
    offer = _native.Offer(function, [jax.core.ShapedArray(*shape) for shape in function._arguments])
    effects = list(context.tokens_in.effects())[:count]
    tokens = [private.abstract_token] * count
    results = ffi.emit_call(
        context.replace(
            avals_in=[*tokens, *(context.avals_in[i] for i in used)],
            avals_out=[*tokens, *context.avals_out],
        ),
        *map(context.tokens_in.get, effects),
        *(operands[i] for i in used),
        offer=offer,
        has_side_effect=bool(jaxpr.effects),
    )
    results = list(results)
    given_back = mlir.TokenSet(dict(zip(effects, results, strict=False)))
    context.set_tokens_out(context.tokens_in.update_tokens(given_back))
    return results[count:]


private.wrap_jit_lowering(_lower_jit)
