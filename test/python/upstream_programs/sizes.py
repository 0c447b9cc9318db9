"""Sizes that are written as `?`, and that follow from those of the arguments."""

import numpy as np

from .writing import case, generic, whole

ALIASES = "!v = tensor<?xf32>\n!m = tensor<?x?xf32>\n"


def of_open_sizes(signature, result, body):
    return f"""{ALIASES}func.func @main({signature}) -> {result} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      {body}
      return %r : {result} }}"""


OPEN_PRODUCT = of_open_sizes(
    "%a: !m, %b: !m",
    "!m",
    """%m = tensor.dim %a, %c0 : !m
      %n = tensor.dim %b, %c1 : !m
      %e = tensor.empty(%m, %n) : !m
      %z = linalg.fill ins(%zero : f32) outs(%e : !m) -> !m
      %r = linalg.matmul ins(%a, %b : !m, !m) outs(%z : !m) -> !m""",
)


@case
def open_product():
    a, b = whole(13, 10), whole(10, 4)
    return OPEN_PRODUCT, [a, b], a @ b


@case
def open_slices_and_reshapes():
    a = whole(6, 4)
    body = """%flat = tensor.collapse_shape %a [[0, 1]] : !m into !v
      %n = tensor.dim %flat, %c0 : !v
      %half = affine.apply affine_map<()[n] -> (n floordiv 2)>()[%n]
      %tail = tensor.extract_slice %flat[%half] [%half] [1] : !v to !v
      %wide = tensor.pad %tail low[%half] high[0] {
      ^bb0(%i: index):
        tensor.yield %zero : f32
      } : !v to !v
      %both = tensor.concat dim(0) %wide, %flat : (!v, !v) -> !v
      %over = tensor.insert_slice %tail into %both[0] [%half] [1] : !v into !v
      %r = tensor.expand_shape %over [[0, 1]] output_shape [%half, 4] : !v into tensor<?x4xf32>"""
    want = np.concatenate([a[3:], a[3:], a])
    return of_open_sizes("%a: !m", "tensor<?x4xf32>", body), [a], want


@case
def open_carries():
    a = whole(50)
    body = """%first = tensor.extract %a[%c0] : !v
      %n = tensor.dim %a, %c0 : !v
      %r = scf.for %i = %c0 to %n step %c1 iter_args(%v = %a) -> !v {
        %x = tensor.extract %a[%i] : !v
        %adds = arith.cmpf ogt, %x, %first : f32
        %next = scf.if %adds -> !v {
          %sum = arith.addf %v, %a : !v
          scf.yield %sum : !v
        } else {
          scf.yield %v : !v
        }
        scf.yield %next : !v
      }"""
    return of_open_sizes("%a: !v", "!v", body), [a], a * np.float32(1 + (a > a[0]).sum())


@case
def sizes_by_the_shape_dialect():
    a, b = whole(3, 1), whole(1, 5)
    made = generic("ij", ["i, 0", "0, j", "i, j"], "%a, %b : !m, !m", "%v = arith.mulf %x, %y : f32",
                   "%e : !m", to="%p")  # fmt: skip
    body = f"""%sa = shape.shape_of %a : !m -> tensor<?xindex>
      %sb = shape.shape_of %b : !m -> !shape.shape
      %fits = shape.cstr_broadcastable %sa, %sb : tensor<?xindex>, !shape.shape
      %r = shape.assuming %fits -> !v {{
        %s = shape.broadcast %sa, %sb : tensor<?xindex>, !shape.shape -> !shape.shape
        %list = shape.to_extent_tensor %s : !shape.shape -> tensor<2xindex>
        %m = tensor.extract %list[%c0] : tensor<2xindex>
        %n = shape.get_extent %list, %c1 : tensor<2xindex>, index -> index
        %e = tensor.empty(%m, %n) : !m
        {made}
        %size = shape.num_elements %s : !shape.shape -> !shape.size
        %count = shape.size_to_index %size : !shape.size
        %to = tensor.from_elements %count : tensor<1xindex>
        %flat = tensor.reshape %p(%to) : (!m, tensor<1xindex>) -> !v
        shape.assuming_yield %flat : !v
      }}"""
    return of_open_sizes("%a: !m, %b: !m", "!v", body), [a, b], (a * b).ravel()


@case
def sizes_forgotten_and_found_again():
    a = whole(7)
    body = """%open = tensor.cast %a : !a to tensor<?xf32>
      %n = func.call @negate(%open) : (tensor<?xf32>) -> tensor<?xf32>
      %r = tensor.cast %n : tensor<?xf32> to !r
      // then
      func.func private @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
        %y = arith.negf %x : tensor<?xf32>
        return %y : tensor<?xf32>
      }"""
    return body, [a], -a


@case
def stablehlo_with_shapes_of_indices():
    a, b = whole(6, 4), whole(4)
    body = """%s = shape.shape_of %a : !m -> tensor<2xindex>
      %rows = stablehlo.dynamic_broadcast_in_dim %b, %s, dims = [1] : (!v, tensor<2xindex>) -> !m
      %sum = stablehlo.add %a, %rows : !m
      %n = shape.num_elements %s : tensor<2xindex> -> index
      %to = tensor.from_elements %n : tensor<1xindex>
      %r = stablehlo.dynamic_reshape %sum, %to : (!m, tensor<1xindex>) -> !v"""
    return of_open_sizes("%a: !m, %b: !v", "!v", body), [a, b], (a + b).ravel()
