"""A traced JAX function as a primitive, which TensorOpt runs under every transformation.

Each rule applies JAX's own transformation to the function, and gives a call of the outcome.
"""

import functools
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr, Primitive, jaxpr_as_fun
from jax.interpreters import ad, batching, mlir

import tensor_opt

from .. import _native
from . import ffi


class Program:
    """A jaxpr that closes over no tracer, its machine code, and the programs derived from it."""

    def __init__(self, jaxpr: ClosedJaxpr, options: Mapping[str, Any]) -> None:
        self.jaxpr = jaxpr
        self.options = options
        self.evaluate: Callable[..., list[Any]] = jaxpr_as_fun(jaxpr)
        self._derived: dict[Hashable, tuple[Program, Any]] = {}

    def __repr__(self) -> str:
        return f"<{self.jaxpr.jaxpr.debug_info.func_name}>"

    @functools.cached_property
    def compiled(self) -> _native.Function:
        # A function of its own keeps this lowering out of JAX's caches.
        def main(*arguments: Any) -> list[Any]:
            return self.evaluate(*arguments)

        token = ffi.lowering_for_tensor_opt.set(True)
        try:
            traced = jax.jit(main, keep_unused=True).trace(*self.jaxpr.in_avals)
            lowered = traced.lower(lowering_platforms=("cpu",))
        finally:
            ffi.lowering_for_tensor_opt.reset(token)
        try:
            return tensor_opt.compile(lowered.as_text(), **self.options)
        except tensor_opt.CompileError:
            pass
        # Places in the Python source take time to print and parse, and only errors need them.
        return tensor_opt.compile(lowered.as_text(debug_info=True), **self.options)

    def call_derived(self, key: Hashable, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(*arguments)`, traced only once for each key and set of types."""
        leaves, tree = jax.tree.flatten(arguments)
        key = key, tree, tuple(map(jax.typeof, leaves))
        if key not in self._derived:
            jaxpr, results = jax.make_jaxpr(function, return_shape=True)(*arguments)
            self._derived[key] = Program(jaxpr, self.options), jax.tree.structure(results)
        program, result_tree = self._derived[key]
        return jax.tree.unflatten(result_tree, program_p.bind(*leaves, program=program))


def close(jaxpr: ClosedJaxpr) -> tuple[ClosedJaxpr, list[Any]]:
    """Makes leading arguments of the tracers that a function took from its surroundings."""
    traced = tuple(isinstance(x, jax.core.Tracer) for x in jaxpr.consts)
    if not any(traced):
        return jaxpr, []

    def evaluate(captured: list[Any], *arguments: Any) -> Any:
        constants = _merge(traced, captured, jaxpr.consts)
        return jax.core.eval_jaxpr(jaxpr.jaxpr, constants, *arguments)

    tracers = _pick(traced, jaxpr.consts)
    return jax.make_jaxpr(evaluate)(tracers, *jaxpr.in_avals), tracers


def _pick(mask: Sequence[bool], values: Sequence[Any]) -> list[Any]:
    return [x for chosen, x in zip(mask, values, strict=True) if chosen]


def _merge(mask: Sequence[bool], picked: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    """`others`, with `picked` in the places that `mask` chooses."""
    rest = iter(picked)
    return [next(rest) if chosen else x for chosen, x in zip(mask, others, strict=True)]


def _run(*arguments: Any, program: Program) -> Any:
    with jax.disable_jit(False):
        return _run_jitted(*arguments, program=program)


def _lower(context: mlir.LoweringRuleContext, *operands: Any, program: Program) -> Any:
    if ffi.lowering_for_tensor_opt.get():
        return mlir.lower_fun(program.evaluate)(context, *operands)
    arguments = [jax.core.ShapedArray(*shape) for shape in program.compiled._arguments]
    return ffi.emit_call(context, *operands, offer=_native.Offer(program.compiled, arguments))


def _batch(
    arguments: Sequence[Any], axes: Sequence[int | None], *, program: Program
) -> tuple[Any, list[int]]:
    axes = tuple(axes)
    results = program.call_derived(("vmap", axes), jax.vmap(program.evaluate, axes), *arguments)
    return results, [0] * len(results)


def _differentiate(
    primals: Sequence[Any], tangents: Sequence[Any], *, program: Program
) -> tuple[Any, Any]:
    """Two calls, so that reverse mode can run the first and transpose the second."""
    varying = tuple(not isinstance(t, ad.Zero) and _is_inexact(t) for t in tangents)
    inexact = [_is_inexact(result) for result in program.jaxpr.out_avals]

    def linearize(*primals: Any) -> Any:
        def evaluate(*changing: Any) -> tuple[list[Any], list[Any]]:
            results = program.evaluate(*_merge(varying, changing, primals))
            return _pick(inexact, results), results

        _, linear, results = jax.linearize(evaluate, *_pick(varying, primals), has_aux=True)
        return results, linear

    # `linear` is a pytree of the values that the derivative needs.
    results, linear = program.call_derived(("linearize", varying), linearize, *primals)
    changes = program.call_derived(
        ("jvp", varying), lambda linear, t: linear(*t), linear, _pick(varying, tangents)
    )
    zeros = [ad.Zero(result.to_tangent_aval()) for result in program.jaxpr.out_avals]
    return results, _merge(inexact, changes, zeros)


def _is_inexact(value: Any) -> bool:
    return bool(jnp.issubdtype(getattr(value, "dtype", type(value)), jnp.inexact))


def _transpose(cotangents: Sequence[Any], *arguments: Any, program: Program) -> list[Any]:
    linear = tuple(map(ad.is_undefined_primal, arguments))
    types = _pick(linear, program.jaxpr.in_avals)

    def transposed(known: list[Any], cotangents: list[Any]) -> Any:
        def evaluate(*unknown: Any) -> list[Any]:
            return program.evaluate(*_merge(linear, unknown, known))

        filled = [
            ad.zeros_like_aval(result.to_tangent_aval()) if c is None else c
            for c, result in zip(cotangents, program.jaxpr.out_avals, strict=True)
        ]
        return jax.linear_transpose(evaluate, *types)(filled)

    # None is an empty pytree, so it costs no argument.
    results = program.call_derived(
        "transpose",
        transposed,
        [None if unknown else x for unknown, x in zip(linear, arguments, strict=True)],
        [None if isinstance(c, ad.Zero) else c for c in cotangents],
    )
    return _merge(linear, results, [None] * len(arguments))


program_p = Primitive("tensor_opt")
program_p.multiple_results = True
program_p.def_effectful_abstract_eval(
    lambda *_, program: (program.jaxpr.out_avals, program.jaxpr.effects)
)
program_p.def_impl(_run)
_run_jitted = jax.jit(program_p.bind, static_argnames="program")
mlir.register_lowering(program_p, _lower, platform="cpu")
batching.primitive_batchers[program_p] = _batch
ad.primitive_jvps[program_p] = _differentiate
ad.primitive_transposes[program_p] = _transpose
