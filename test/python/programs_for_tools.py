"""Small programs for the tests of the tools and of the Python package."""

import conformance

ELEMENT_TYPES = conformance.DTYPES


def identity(*types):
    parameters = ", ".join(f"%a{i}: tensor<{type}>" for i, type in enumerate(types))
    results = ", ".join(f"tensor<{type}>" for type in types)
    values = ", ".join(f"%a{i}" for i in range(len(types)))
    returned = f"{values} : {results}" if types else ""
    return f"func.func @main({parameters}) -> ({results}) {{\n  return {returned}\n}}\n"


def add(type, name="main"):
    return f"""func.func @{name}(%x: tensor<{type}>, %y: tensor<{type}>) -> tensor<{type}> {{
  %z = stablehlo.add %x, %y : tensor<{type}>
  return %z : tensor<{type}>
}}
"""


UNSUPPORTED = """func.func @unsupported(%x: tensor<f32>) -> tensor<f32> {
  %y = "stablehlo.no_such_op"(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
"""

CHECK_EQUAL = """func.func @main(%x: tensor<f32>, %y: tensor<f32>) -> tensor<f32> {
  stablehlo.custom_call @check.expect_eq(%x, %y) {has_side_effect = true} : (tensor<f32>, tensor<f32>) -> ()
  return %x : tensor<f32>
}
"""

# It never ends if its argument is true.
ENDLESS = """func.func @main(%x: tensor<i1>) -> tensor<i1> {
  %y = stablehlo.while(%c = %x) : tensor<i1>
  cond { stablehlo.return %c : tensor<i1> } do { stablehlo.return %c : tensor<i1> }
  return %y : tensor<i1>
}
"""

TOO_LARGE = """func.func @main() -> tensor<1000000x1000000x100xf32> {
  %x = stablehlo.iota dim = 0 : tensor<1000000x1000000x100xf32>
  return %x : tensor<1000000x1000000x100xf32>
}
"""
