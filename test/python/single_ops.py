"""Programs of one `topt` op, written briefly."""

import dataclasses
import re

import numpy as np

import conformance

SCALAR = re.compile(r"((?:[\d?]+x)*)(.+)")


def tensors(types):
    return ", ".join(f"tensor<{type}>" for type in types)


def region(name, *elements, body="add %a0, %b0", type=None):
    """A combiner of one op, or with `type` a comparator."""
    pairs = [(f"%a{i}: tensor<{e}>", f"%b{i}: tensor<{e}>") for i, e in enumerate(elements)]
    scalar, result = f"tensor<{elements[0]}>", f"tensor<{type or elements[0]}>"
    return f"""{name}({", ".join(a for pair in pairs for a in pair)}) {{
      %c = topt.{body} : ({scalar}, {scalar}) -> {result}
      topt.yield %c : {result} }}"""


def combiner(element="f32", op="add"):
    return region("combiner", element, body=f"{op} %a0, %b0")


@dataclasses.dataclass
class Case:
    """`op` names its operands %0, %1 and so on. Types are as "2x3xf32 f32"."""

    op: str
    operands: str
    results: str
    regions: str = ""

    @property
    def name(self):
        return self.op.split()[0]

    @property
    def shape(self):
        return shape_of(self.results.split()[0])

    def text(self, function="main", then=""):
        """`then` is a binary op, which takes the first result twice."""
        operands, results = self.operands.split(), self.results.split()
        arguments = ", ".join(f"%{i}: tensor<{type}>" for i, type in enumerate(operands))
        types = f"({tensors(operands)}) -> ({tensors(results)})" if operands else tensors(results)
        values = [f"%r#{i}" for i in range(len(results))]
        last = ""
        if then:
            last = f"%last = topt.{then} %r#0, %r#0 : tensor<{results[0]}>"
            values[0] = "%last"
        return f"""func.func @{function}({arguments}) -> ({tensors(results)}) {{
  %r:{len(results)} = topt.{self.op} : {types} {self.regions}
  {last}
  return {", ".join(values)} : {tensors(results)}
}}
"""

    def arguments(self, open_size=7):
        """Whole numbers, so that sums are exact. Square matrices are positive definite."""
        random = np.random.default_rng(0)
        values = []
        for type in self.operands.split():
            shape = [open_size if size is None else size for size in shape_of(type)]
            element = SCALAR.fullmatch(type)[2]
            value = random.integers(-4, 9, shape)
            if self.name in ("cholesky", "triangular_solve") and shape[-1] == shape[-2]:
                value = value @ value.swapaxes(-1, -2) + 9 * np.eye(shape[-1])
            value = value > 3 if element == "i1" else value
            values.append(np.asarray(value).astype(conformance.DTYPES[element]))
        return values


def shape_of(type):
    sizes = SCALAR.fullmatch(type)[1].split("x")[:-1]
    return [None if size == "?" else int(size) for size in sizes]


def convolution(layouts, operands, results, groups="", **given):
    """`layouts` is as "nhwc hwcf nhwf". Each list of the op may be given, by its name."""
    names = layouts.split()
    spatial = [letter for letter in names[0] if letter not in "nc"]
    orders = [
        [name.index(letter) for letter in [*first, *spatial]]
        for name, first in zip(names, ("nc", "fc", "nf"), strict=True)
    ]
    ones, zeros = [1] * len(spatial), [0] * len(spatial)
    lists = dict(zip(("input", "kernel", "output"), orders, strict=True))
    lists |= {"strides": ones, "low": zeros, "high": zeros, "lhs_dilation": ones}
    lists |= {"rhs_dilation": ones, "reversal": [False] * len(spatial)} | given
    attributes = " ".join(f"{name} = {value}".lower() for name, value in lists.items())
    return Case(f"convolution %0, %1 {attributes} {groups}", operands, results)


def reduce_window(operand, result, window, op="add", **given):
    ones, zeros = [1] * len(window), [0] * len(window)
    lists = {"window": window, "strides": ones, "base_dilations": ones, "window_dilations": ones}
    lists |= {"low": zeros, "high": zeros} | given
    attributes = " ".join(f"{name} = {value}" for name, value in lists.items())
    element = SCALAR.fullmatch(operand)[2]
    return Case(
        f"reduce_window %0 inits(%1) {attributes}",
        f"{operand} {element}",
        result,
        combiner(element, op),
    )
