"""Programs in upstream's dialects, as other front ends make them, each with its right results.

Every case is a function that gives a body, its arguments and its results. The body computes %r
(or %r#0, %r#1, ...) from %a, %b, ..., whose types are !a, !b, ...; the results' are !r and !s.
"""

# Each adds its cases to CASES.
from . import arithmetic, control_flow, generics, indices, named_ops, sizes, tensors, tosa  # noqa: F401
from .random_generics import random_generic
from .writing import CASES, generic, text_of, whole

__all__ = ["CASES", "generic", "random_generic", "text_of", "whole"]
