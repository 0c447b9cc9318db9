"""The tensor dialect, and constants."""

import numpy as np

from .writing import by_index, case, updated, whole


@case
def strided_insert():
    a, b = whole(4, 3), whole(8, 9)
    body = "%r = tensor.insert_slice %a into %b[1, 0] [4, 3] [2, 3] : !a into !b"
    return body, [a, b], updated(b, np.s_[1::2, ::3], a)


@case
def strided_insert_of_most_elements():
    a, b = whole(3, 40), whole(5, 40)
    body = "%r = tensor.insert_slice %a into %b[0, 0] [3, 40] [2, 1] : !a into !b"
    return body, [a, b], updated(b, np.s_[::2], a)


@case
def reversing_insert():
    a, b = whole(40), whole(40, seed=1)
    return "%r = tensor.insert_slice %a into %b[39] [40] [-1] : !a into !b", [a, b], a[::-1]


@case
def slices_that_drop_dimensions():
    a, b = whole(5, 9, 1, 30), whole(4, 3, 10)
    body = """%s = tensor.extract_slice %a[%c3, 1, 0, 2] [1, 4, 1, 10] [1, 2, 1, 3]
        : !a to tensor<4x10xf32>
      %r = tensor.insert_slice %s into %b[0, 2, 0] [4, 1, 10] [1, 1, 1] : tensor<4x10xf32> into !b"""
    return body, [a, b], updated(b, np.s_[:, 2], a[3, 1::2, 0, 2::3])


@case
def shift_within_one_tensor():
    a = whole(400)
    body = """%n = arith.negf %a : !a
      %s = tensor.extract_slice %n[0] [150] [1] : !a to tensor<150xf32>
      %r = tensor.insert_slice %s into %n[3] [150] [1] : tensor<150xf32> into !a"""
    return body, [a], -updated(a, np.s_[3:153], a[:150])


@case
def pad_by_position():
    a = whole(3, 4, dtype=np.int32)
    body = """%r = tensor.pad %a low[1, 0] high[1, 2] {
      ^bb0(%i: index, %j: index):
        %d = arith.subi %i, %j : index
        %v = arith.index_cast %d : index to i32
        tensor.yield %v : i32
      } : !a to !r"""
    return body, [a], updated(np.int32(np.subtract.outer(range(5), range(6))), np.s_[1:4, :4], a)


@case
def concat_splat_insert_and_dim():
    a, b = whole(30), np.float32(5)
    body = """%x = tensor.extract %b[] : !b
      %s = tensor.splat %x : tensor<8xf32>
      %n = tensor.dim %s, %c0 : tensor<8xf32>
      %i = tensor.insert %zero into %a[%n] : !a
      %r = tensor.concat dim(0) %i, %s, %a : (!a, tensor<8xf32>, !a) -> !r"""
    return body, [a, b], np.concatenate([updated(a, 8, 0), np.full(8, b), a])


@case
def concat_of_nothing():
    a, b = whole(30), whole(0)
    return "%r = tensor.concat dim(0) %b, %a, %b : (!b, !a, !b) -> !r", [a, b], a


@case
def classes_of_floats():
    a = np.float16([0, 6e-5, 6.104e-5, -65504, np.inf, -np.inf, np.nan] * 9)
    body = """%infinite = math.isinf %a : !a
      %normal = math.isnormal %a : !a
      %r = tensor.concat dim(0) %infinite, %normal : (tensor<63xi1>, tensor<63xi1>) -> !r"""
    return body, [a], np.concatenate([np.isinf(a), np.bool_([0, 0, 1, 1, 0, 0, 0] * 9)])


@case
def index_times_128_bits():
    scalar = f"""%w = arith.index_cast %i : index to i128
      %k = arith.constant {2**70 + 3} : i128
      %p = arith.muli %w, %k : i128
      %s = arith.constant 69 : i128
      %h = arith.shrui %p, %s : i128
      %v = arith.trunci %h : i128 to i64"""
    return by_index(scalar, element="i64"), [], 2 * np.arange(80)


@case
def generate_from_a_table():
    body = """%r = tensor.generate {
      ^bb0(%i: index):
        %table = arith.constant dense<[3.0, 5.0, 8.0]> : tensor<3xf32>
        %k = arith.remui %i, %c3 : index
        %v = tensor.extract %table[%k] : tensor<3xf32>
        tensor.yield %v : f32
      } : !r"""
    return body, [], np.resize(np.float32([3, 5, 8]), 50)


@case
def arithmetic_on_tensors():
    a, b = whole(70), whole(70, seed=1)
    body = """%less = arith.cmpf olt, %a, %b : !a
      %t = math.tanh %b : !b
      %r = arith.select %less, %a, %t : tensor<70xi1>, !r"""
    return body, [a, b], np.where(a < b, a, np.tanh(b))


@case
def resources():
    a = whole(2)
    body = """%w = arith.constant dense_resource<weights> : !a
      %m = arith.constant dense_resource<mask> : tensor<2xi1>
      %r = arith.select %m, %a, %w : tensor<2xi1>, !a
      // then
      {-# dialect_resources: { builtin: {
        weights: "0x040000000000004000004040", mask: "0x010000000100" } } #-}"""
    return body, [a], np.float32([a[0], 3])


@case
def sparse_constant():
    a = whole(3, 20)
    body = """%w = arith.constant sparse<[[0, 1], [2, 19]], [5.0, 6.0]> : !a
      %r = arith.addf %a, %w : !a"""
    return body, [a], a + updated(np.zeros_like(a), ([0, 2], [1, 19]), [5, 6])


@case
def resource_for_a_topt_op():
    a = whole(2)
    body = """%w = arith.constant dense_resource<weights> : !a
      %r = topt.mul %a, %w : !a
      // then
      {-# dialect_resources: { builtin: { weights: "0x040000000000004000004040" } } #-}"""
    return body, [a], a * np.float32([2, 3])
