"""XLA packs elements of 2 and 4 bits, where compiled code gives each a byte."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.interpreters import mlir

_BITS = {
    np.dtype(dtype): np.dtype(bits)
    for bits, dtypes in [
        (jnp.uint2, [jnp.int2, jnp.uint2]),
        (jnp.uint4, [jnp.int4, jnp.uint4, jnp.float4_e2m1fn]),
    ]
    for dtype in dtypes
}


def _as_bytes(aval: Any) -> Any:
    is_packed = isinstance(aval, jax.core.ShapedArray) and aval.dtype in _BITS
    return aval.update(dtype=np.dtype(np.uint8)) if is_packed else aval


def _recast(context: mlir.LoweringRuleContext, value: Any, source: Any, target: Any) -> Any:
    def recast(x: Any) -> Any:
        if source.dtype in _BITS:
            return jax.lax.bitcast_convert_type(x, _BITS[source.dtype]).astype(np.uint8)
        return jax.lax.bitcast_convert_type(x.astype(_BITS[target.dtype]), target.dtype)

    if source is target:
        return value
    context = context.replace(avals_in=[source], avals_out=[target], primitive=None)
    return mlir.lower_fun(recast, multiple_results=False)(context, value)[0]


def on_bytes(rule: Callable[..., Any]) -> Callable[..., Any]:
    """The lowering `rule`, with a byte for each element of its operands and results."""

    def lower(context: mlir.LoweringRuleContext, *operands: Any, **parameters: Any) -> Any:
        inner = context.replace(
            avals_in=[_as_bytes(aval) for aval in context.avals_in],
            avals_out=[_as_bytes(aval) for aval in context.avals_out],
        )
        given = zip(operands, context.avals_in, inner.avals_in, strict=True)
        results = rule(inner, *(_recast(context, *each) for each in given), **parameters)
        taken = zip(results, inner.avals_out, context.avals_out, strict=True)
        return [_recast(context, *each) for each in taken]

    return lower
