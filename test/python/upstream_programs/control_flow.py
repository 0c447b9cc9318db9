"""Loops, branches and calls."""

import math

import numpy as np

from .writing import by_index, case, whole


@case
def loop_of_products():
    a, b = whole(6, 6), whole(6)
    body = """%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%v = %b) -> !r {
        %next = linalg.matvec ins(%a, %v : !a, !r) outs(%zeros : !r) -> !r
        scf.yield %next : !r
      }"""
    return body, [a, b], a @ a @ a @ b


@case
def tiled_loop():
    a = whole(32, 50)
    body = """%end = arith.constant 32 : index
      %r = scf.for %i = %c0 to %end step %c8 iter_args(%v = %empty) -> !r {
        %tile = tensor.extract_slice %a[%i, 0] [8, 50] [1, 1] : !a to tensor<8x50xf32>
        %n = arith.negf %tile : tensor<8x50xf32>
        %next = tensor.insert_slice %n into %v[%i, 0] [8, 50] [1, 1] : tensor<8x50xf32> into !r
        scf.yield %next : !r
      }"""
    return body, [a], -a


@case
def loop_over_integers_that_swaps():
    a, b = whole(300), whole(300, seed=1)
    body = """%begin = arith.constant -3 : i32
      %end = arith.constant 10 : i32
      %step = arith.constant 3 : i32
      %r:2 = scf.for %i = %begin to %end step %step iter_args(%u = %a, %v = %b) -> (!a, !b) : i32 {
        %w = arith.addf %u, %v : !a
        scf.yield %v, %w : !a, !b
      }"""
    return body, [a, b], (3 * a + 5 * b, 5 * a + 8 * b)


@case
def while_whose_regions_differ():
    a = abs(whole(3000)) + 1
    body = """%limit = arith.constant 100.0 : f32
      %w:2 = scf.while (%v = %a) : (!a) -> (f32, !a) {
        %twice = arith.addf %v, %v : !a
        %x = tensor.extract %twice[%c0] : !a
        %more = arith.cmpf olt, %x, %limit : f32
        scf.condition(%more) %x, %twice : f32, !a
      } do {
      ^bb0(%first: f32, %u: !a):
        scf.yield %u : !a
      }
      %r = scf.execute_region -> !r {
        scf.yield %w#1 : !a
      }"""
    return body, [a], a * 2 ** math.ceil(math.log2(100 / a[0]))


@case
def switch_and_branch():
    a, b = whole(40), np.int32(7)
    body = """%n = tensor.extract %b[] : !b
      %k = arith.index_cast %n : i32 to index
      %r = scf.index_switch %k -> !r
      case 2 {
        scf.yield %a : !a
      }
      case 7 {
        %odd = arith.trunci %n : i32 to i1
        %minus = arith.negf %a : !a
        %s = arith.select %odd, %minus, %a : !a
        scf.yield %s : !a
      }
      default {
        scf.yield %zeros : !r
      }"""
    return body, [a, b], -a


@case
def loop_in_a_body():
    scalar = """%step = arith.addi %j, %c1 : index
      %v = scf.for %k = %c0 to %c8 step %step iter_args(%sum = %zero) -> f32 {
        %e = tensor.extract %a[%i, %k] : !a
        %next = arith.addf %sum, %e : f32
        scf.yield %next : f32
      }"""
    a = whole(30, 8)
    return by_index(scalar, "ij"), [a], np.stack([a[:, :: j + 1].sum(1) for j in range(20)], 1)


@case
def call_of_tensors():
    a = whole(20, 30)
    body = """%r = func.call @sums(%a) : (!a) -> !r
      // then
      func.func private @sums(%a: !a) -> !r {
        %start = arith.constant dense<0.0> : !r
        %r = linalg.reduce { arith.addf } ins(%a : !a) outs(%start : !r) dimensions = [0]
        return %r : !r
      }"""
    return body, [a], a.sum(0)


@case
def parallel_loop_over_tiles():
    a = whole(32, 6)
    body = """%r = scf.forall (%i, %j) = (0, 0) to (32, 6) step (8, 3) shared_outs(%v = %empty) -> !r {
        %tile = tensor.extract_slice %a[%i, %j] [8, 3] [1, 1] : !a to tensor<8x3xf32>
        %n = arith.negf %tile : tensor<8x3xf32>
        scf.forall.in_parallel {
          tensor.parallel_insert_slice %n into %v[%i, %j] [8, 3] [1, 1] : tensor<8x3xf32> into !r
        }
      }"""
    return body, [a], -a


@case
def parallel_sum():
    a = whole(8, 5)
    body = """%sum = scf.parallel (%i, %j) = (%c0, %c0) to (%c8, %c5) step (%c1, %c1) init (%zero) -> f32 {
        %x = tensor.extract %a[%i, %j] : !a
        scf.reduce(%x : f32) {
        ^bb0(%p: f32, %q: f32):
          %s = arith.addf %p, %q : f32
          scf.reduce.return %s : f32
        }
      }
      %r = tensor.from_elements %sum : !r"""
    return body, [a], a.sum()


@case
def step_of_zero():
    body = """%n = tensor.extract %a[] : !a
      %step = arith.index_cast %n : i32 to index
      %r = scf.for %i = %c0 to %c3 step %step iter_args(%v = %b) -> !r {
        %next = arith.addf %v, %v : !r
        scf.yield %next : !r
      }"""
    return body, [np.int32(0), whole(40)], 8 * whole(40)


@case
def call_of_scalars():
    scalar = """%x = tensor.extract %a[%i] : !a
      %v = func.call @square(%x) : (f32) -> f32"""
    callee = """// then
      func.func private @square(%x: f32) -> f32 {
        %y = arith.mulf %x, %x : f32
        return %y : f32
      }"""
    return by_index(scalar) + callee, [whole(40)], whole(40) ** 2
