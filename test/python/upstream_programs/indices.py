"""Indices that are computed, large or out of range."""

import numpy as np

from .writing import by_index, case, updated, whole

GATHER = """%n = tensor.extract %b[%i] : !b
            %k = arith.index_cast %n : i64 to index
            %v = tensor.extract %a[%k] : !a"""


@case
def gather_stays_in_its_tensor():
    a, b = whole(20), np.int64([3, -1, 20, 1 << 40, -(1 << 62), 19, 0] * 6)
    return by_index(GATHER), [a, b], a[b.clip(0, 19)]


@case
def slice_stays_in_its_tensor():
    a, b, c = whole(10), whole(50), np.int32(1 << 30)
    body = """%n = tensor.extract %c[] : !c
      %k = arith.index_cast %n : i32 to index
      %r = tensor.insert_slice %a into %b[%k] [10] [2] : !a into !b"""
    return body, [a, b, c], updated(b, np.s_[31::2], a)


@case
def guarded_read():
    scalar = """%k = arith.subi %i, %c2 : index
      %inside = arith.cmpi sge, %i, %c2 : index
      %v = scf.if %inside -> f32 {
        %e = tensor.extract %a[%k] : !a
        scf.yield %e : f32
      } else {
        scf.yield %zero : f32
      }"""
    a = whole(50)
    return by_index(scalar), [a], np.pad(a, (2, 0))


@case
def indices_beyond_32_bits():
    scalar = """%k = arith.constant 100003 : index
      %p = arith.muli %i, %k : index
      %q = arith.muli %p, %p : index
      %m = arith.remui %q, %c7 : index
      %v = arith.index_cast %m : index to i32"""
    return by_index(scalar, element="i32"), [], np.int32((np.arange(90) * 100003) ** 2 % 7)


@case
def tensor_of_indices():
    a = whole(300, 40, dtype=np.int32)
    body = """%i = arith.index_cast %a : !a to tensor<300x40xindex>
      %z = arith.constant dense<1> : tensor<40xindex>
      %s = linalg.reduce { arith.addi } ins(%i : tensor<300x40xindex>) outs(%z : tensor<40xindex>)
        dimensions = [0]
      %r = arith.index_cast %s : tensor<40xindex> to !r"""
    return body, [a], a.sum(0, dtype=np.int64) + 1


@case
def affine_arithmetic():
    scalar = """%k = affine.apply affine_map<(i)[n] -> ((i * n - 9) mod 5 + i floordiv n)>(%i)[%n]
      %v = arith.index_cast %k : index to i32"""
    body = """%m = tensor.extract %a[] : !a
      %o = arith.index_cast %m : i32 to index
      %n = affine.apply affine_map<(d) -> (d + 1)>(%o)\n"""
    i = np.arange(50, dtype=np.int32)
    return body + by_index(scalar, element="i32"), [np.int32(2)], (i * 3 - 9) % 5 + i // 3


@case
def map_that_divides_by_a_variable():
    a = whole(8)
    scalar = """%n = tensor.extract %b[] : !b
      %d = arith.index_cast %n : i32 to index
      %q = affine.apply affine_map<(i)[d] -> (i floordiv d)>(%i)[%d]
      %at = affine.min affine_map<(q) -> (q, 5)>(%q)
      %next = index.add %at, %c1
      %v = tensor.extract %a[%next] : !a"""
    return by_index(scalar), [a, np.int32(0)], a[[1, 2, 3, 4, 5, 6, 6, 6]]


@case
def gather_of_rows():
    a, b = whole(6, 5), np.int32([[4], [0], [99]])
    return "%r = tensor.gather %a[%b] gather_dims([0]) : (!a, !b) -> !r", [a, b], a[[4, 0, 5]]


@case
def scatter_of_columns():
    a, b, c = whole(2, 2, 6), whole(6, 5), np.int32([[[3], [0]], [[99], [1]]])
    body = "%r = tensor.scatter %a into %b[%c] scatter_dims([1]) unique : (!a, !b, !c) -> !r"
    return body, [a, b, c], updated(b, np.s_[:, [3, 0, 4, 1]], a.reshape(4, 6).T)


@case
def stride_that_is_data():
    a = whole(3, 8)
    body = """%n = tensor.extract %b[] : !b
      %stride = arith.index_cast %n : i32 to index
      %r = tensor.extract_slice %a[2, 1] [1, 4] [1, %stride] : !a to !r"""
    return body, [a, np.int32(3)], a[2, [1, 4, 7, 7]]


@case
def step_that_would_wrap_around():
    a = whole(8)
    body = """%n = tensor.extract %b[] : !b
      %step = arith.index_cast %n : i64 to index
      %sum = scf.for %i = %c5 to %c8 step %step iter_args(%s = %zero) -> f32 {
        %x = tensor.extract %a[%i] : !a
        %next = arith.addf %s, %x : f32
        scf.yield %next : f32
      }
      %r = tensor.from_elements %sum : !r"""
    return body, [a, np.int64(2**63 - 1)], a[5]
