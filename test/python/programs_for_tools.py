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


# The size of the state chooses the generator's counter, so no code serves every size.
OPEN_STATE = """func.func @main(%state: tensor<?xui64>) -> tensor<4xui32> {
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = PHILOX
      : (tensor<?xui64>) -> (tensor<?xui64>, tensor<4xui32>)
  return %bits : tensor<4xui32>
}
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

# It doubles its argument for as long as that is positive.
ENDLESS = """func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.while(%c = %x) : tensor<f32> cond {
    %more = stablehlo.compare GT, %c, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %c, %c : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  return %y : tensor<f32>
}
"""

TOO_LARGE = """func.func @main() -> tensor<1000000x1000000x100xf32> {
  %x = stablehlo.iota dim = 0 : tensor<1000000x1000000x100xf32>
  return %x : tensor<1000000x1000000x100xf32>
}
"""
