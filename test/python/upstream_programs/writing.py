"""Short ways to write a case's text and its arrays."""

import numpy as np

from conformance import DTYPES

NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}
CASES = {}
SUM = "%v = arith.addf %x, %out : f32"
DOT = "%p = arith.mulf %x, %y : f32\n%v = arith.addf %p, %out : f32"
# Neither associative nor commutative, and exact.
HASH = """%k = arith.constant 31 : i32
          %p = arith.muli %out, %k : i32
          %v = arith.addi %p, %x : i32"""


def case(function):
    CASES[function.__name__] = function
    return function


def whole(*shape, dtype=np.float32, seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng([seed, *shape]).integers(-9, 10, shape).astype(dtype)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{NAMES[array.dtype]}>"


def text_of(body, arguments, results):
    body, _, trailer = body.partition("// then")
    names = "abcdef"[: len(arguments)]
    lines = [f"!{n} = {type_of(array)}" for n, array in zip(names, arguments, strict=True)]
    lines += [f"!{n} = {type_of(array)}" for n, array in zip("rs", results, strict=False)]
    types = ", ".join(["!r", "!s"][: len(results)])
    lines += [f"func.func @main({', '.join(f'%{n}: !{n}' for n in names)}) -> ({types}) {{"]
    lines += [f"%c{i} = arith.constant {i} : index" for i in range(9) if f"%c{i}" in body]
    if "%zero" in body:
        lines += ["%zero = arith.constant 0.0 : f32"]
    if "%empty" in body:
        lines += ["%empty = tensor.empty() : !r"]
    if "%zeros" in body:
        zero = {"f": "0.0", "V": "0.0", "c": "(0.0, 0.0)"}.get(results[0].dtype.kind, "0")
        lines += [f"%zeros = arith.constant dense<{zero}> : !r"]
    returned = "%r#0, %r#1" if len(results) > 1 else "%r"
    return "\n".join([*lines, body, f"return {returned} : {types}", "}", trailer])


def generic(loops, maps, ins, scalar, outs="%zeros : !r", block="f32", to="%r"):
    """In `loops`, a capital is a reduction. `scalar` makes %v of %x, %y and %out.

    `block` is the type of all of those, or the arguments themselves. Then `scalar` yields.
    """
    kinds = ", ".join('"reduction"' if loop.isupper() else '"parallel"' for loop in loops)
    affine = ", ".join(f"affine_map<({', '.join(loops.lower())}) -> ({m})>" for m in maps)
    if ":" not in block:
        scalar += f"\nlinalg.yield %v : {block}"
        block = ", ".join(f"%{name}: {block}" for name in [*"xyz"[: len(maps) - 1], "out"])
    return f"""{to} = linalg.generic {{indexing_maps = [{affine}], iterator_types = [{kinds}]}}
      {f"ins({ins})" if ins else ""} outs({outs}) {{
      ^bb0({block}):
      {scalar}
    }} -> ({outs.partition(":")[2]})\n"""


def by_index(scalar, loops="i", element="f32"):
    """A map whose `scalar` makes %v of the indices %i and %j."""
    indices = "".join(f"%{n} = linalg.index {d} : index\n" for d, n in enumerate(loops))
    return generic(loops, [", ".join(loops)], "", indices + scalar, "%empty : !r", element)


def hashed(terms, start):
    with np.errstate(over="ignore"):
        for term in terms:
            start = start * np.int32(31) + term
    return start


def updated(array, index, part):
    array = array.copy()
    array[index] = part
    return array
