"""Programs in upstream's dialects, as other front ends make them, each with its right results.

Every case is a function that gives a body, its arguments and its results. The body computes %r
(or %r#0, %r#1, ...) from %a, %b, ..., whose types are !a, !b, ...; the results' are !r and !s.
"""

import math

import ml_dtypes
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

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


# Loops and indexing maps.


@case
def column_sum():
    a = whole(33, 33)
    return generic("Ij", ["i, j", "j"], "%a : !a", SUM), [a], a.sum(0)


@case
def permuted_output():
    a = whole(17, 17, 17)
    body = generic("ijk", ["i, j, k", "k, i, j"], "%a : !a", "%v = arith.negf %x : f32")
    return body, [a], -a.transpose(2, 0, 1)


@case
def reduction_in_the_middle():
    a, b = whole(90, 40), whole(40, 70)
    return generic("iKj", ["i, k", "k, j", "j, i"], "%a, %b : !a, !b", DOT), [a, b], (a @ b).T


@case
def sum_that_keeps_its_dimension():
    a = whole(20, 50)
    return generic("iJ", ["i, j", "i, 0"], "%a : !a", SUM), [a], a.sum(1, keepdims=True)


@case
def reduction_iterator_that_indexes_the_result():
    a = whole(20, 50)
    return generic("IJ", ["i, j", "j"], "%a : !a", SUM), [a], a.sum(0)


@case
def window_by_map():
    a, b = whole(150), whole(25)
    body = generic("iK", ["2 * i + 24 - k", "k", "i"], "%a, %b : !a, !b", DOT)
    return body, [a, b], windows(a, 25)[::2] @ b[::-1]


@case
def maps_that_divide():
    a, i = whole(12, 7, 13), np.arange(80)
    maps = ["i floordiv 7, (i + 3) mod 7, i ceildiv 7", "i"]
    body = generic("i", maps, "%a : !a", "%v = arith.negf %x : f32")
    return body, [a], -a[i // 7, (i + 3) % 7, -(-i // 7)]


@case
def trace():
    a = whole(40, 40)
    return generic("I", ["i, i", ""], "%a : !a", SUM), [a], np.trace(a)


@case
def scalar_input():
    a, b = whole(40), np.float32(3)
    body = generic("i", ["i", "", "i"], "%a, %s : !a, f32", DOT)
    return "%s = tensor.extract %b[] : !b\n" + body, [a, b], a * b


@case
def indices_of_moved_loops():
    scalar = """%i = linalg.index 0 : index
                %j = linalg.index 1 : index
                %p = arith.muli %i, %j : index
                %n = arith.index_cast %p : index to i32
                %m = arith.muli %n, %x : i32
                %v = arith.addi %m, %out : i32"""
    a = whole(30, 20, dtype=np.int32)
    want = (a * np.outer(range(30), range(20))).sum(0, dtype=np.int32)
    return generic("Ij", ["i, j", "j"], "%a : !a", scalar, block="i32"), [a], want


@case
def no_terms():
    a, b, c = whole(20, 0), whole(0, 30), whole(20, 30)
    return "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !r", [a, b, c], c


@case
def no_elements():
    a = whole(0, 30)
    return generic("iJ", ["i, j", "i"], "%a : !a", SUM), [a], a.sum(1)


# Inits and combiners.


@case
def product_into_an_argument():
    a, b, c = whole(38, 30), whole(30, 39), whole(38, 39)
    return "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%c : !c) -> !r", [a, b, c], a @ b + c


@case
def map_that_reads_its_init():
    a, b = whole(30, 20), whole(20, 30)
    body = generic("ij", ["i, j", "j, i"], "%a : !a", "%v = arith.subf %out, %x : f32", "%b : !b")
    return body, [a, b], b - a.T


@case
def init_counts_once():
    a = whole(3, 300_000)
    body = "%sevens = arith.constant dense<7.0> : !r\n"
    return body + generic("iJ", ["i, j", "i"], "%a : !a", SUM, "%sevens : !r"), [a], a.sum(1) + 7


@case
def terms_in_order():
    a = whole(40, 3, 90, dtype=np.int32)
    want = hashed(a.transpose(0, 2, 1).reshape(-1, 3), np.zeros(3, np.int32))
    return generic("IjK", ["i, j, k", "j"], "%a : !a", HASH, block="i32"), [a], want


@case
def terms_in_order_down_long_columns():
    a = whole(300, 500, dtype=np.int32)
    want = hashed(a, np.zeros(500, np.int32))
    return generic("Ij", ["i, j", "j"], "%a : !a", HASH, block="i32"), [a], want


@case
def terms_in_order_against_memory():
    a = whole(70, 90, dtype=np.int32)
    want = hashed(a.T.ravel(), np.int32(0))
    return generic("IJ", ["j, i", ""], "%a : !a", HASH, block="i32"), [a], want


@case
def last_term_wins():
    a = whole(20, 50)
    scalar = "%v = arith.negf %x : f32"
    return generic("iJ", ["i, j", "i"], "%a : !a", scalar, "%empty : !r"), [a], -a[:, -1]


@case
def difference_is_no_sum():
    a = whole(5, 2000)
    want = a[:, 1::2].sum(1) - a[:, ::2].sum(1)
    return generic("iJ", ["i, j", "i"], "%a : !a", "%v = arith.subf %x, %out : f32"), [a], want


@case
def argmax_of_columns():
    a = whole(50, 40)
    scalar = """%i = linalg.index 0 : index
                %n = arith.index_cast %i : index to i64
                %wins = arith.cmpf ogt, %x, %most : f32
                %m = arith.select %wins, %x, %most : f32
                %p = arith.select %wins, %n, %at : i64
                linalg.yield %m, %p : f32, i64"""
    body = "%low = arith.constant dense<-99.0> : !r\n%first = arith.constant dense<0> : !s\n"
    outs, block = "%low, %first : !r, !s", "%x: f32, %most: f32, %at: i64"
    body += generic("Ij", ["i, j", "j", "j"], "%a : !a", scalar, outs, block, "%r:2")
    return body, [a], (a.max(0), a.argmax(0))


@case
def map_with_two_results():
    a = whole(70, 90)
    scalar = (
        "%n = arith.negf %x : f32\n%p = arith.mulf %x, %x : f32\nlinalg.yield %n, %p : f32, f32"
    )
    outs, block = "%empty, %empty : !r, !s", "%x: f32, %o: f32, %q: f32"
    body = generic("ij", ["i, j", "j, i", "j, i"], "%a : !a", scalar, outs, block, "%r:2")
    return body, [a], (-a.T, (a * a).T)


@case
def init_that_is_a_second_result():
    a = whole(20, 30)
    body = "%one = arith.constant 1.0 : f32\n%two = arith.constant 2.0 : f32\n"
    scalar, outs = "linalg.yield %one, %two : f32, f32", "%empty, %empty : !r, !r"
    body += generic("i", ["i", "i"], "", scalar, outs, "%o: f32, %q: f32", "%f:2")
    return body + generic("iJ", ["i, j", "i"], "%a : !a", SUM, "%f#1 : !r"), [a], a.sum(1) + 2


# Named ops.


@case
def convolution():
    a, b = whole(2, 11, 11, 3), whole(3, 3, 3, 8)
    body = """%r = linalg.conv_2d_nhwc_hwcf
      {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r"""
    return body, [a, b], np.einsum("nhwcij,ijcf->nhwf", windows(a, (3, 3), (1, 2))[:, ::2, ::2], b)


@case
def pooling():
    a = whole(1, 4, 8, 8)
    body = """%window = tensor.empty() : tensor<2x2xf32>
      %r = linalg.pooling_nchw_max {strides = dense<2> : tensor<2xi64>}
        ins(%a, %window : !a, tensor<2x2xf32>) outs(%zeros : !r) -> !r"""
    return body, [a], a.reshape(1, 4, 4, 2, 4, 2).max((3, 5), initial=0)


@case
def product_of_bytes():
    a, b = whole(3, 20, 70, dtype=np.int8), whole(3, 70, 18, dtype=np.int8)
    body = "%r = linalg.batch_matmul ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r"
    return body, [a, b], a.astype(np.int32) @ b


@case
def product_of_halves():
    a, b = whole(32, 16, dtype=np.float16), whole(16, 48, dtype=np.float16)
    return "%r = linalg.matmul ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r", [a, b], a @ b


@case
def product_of_complex_numbers():
    a, b = whole(20, 30) + 1j * whole(20, 30, seed=1), whole(30) - 2j
    return "%r = linalg.matvec ins(%a, %b : !a, !b) outs(%zeros : !r) -> !r", [a, b], a @ b


@case
def transpose_broadcast_map_and_reduce():
    a, b = whole(6, 7, 8), whole(7)
    body = """%e = tensor.empty() : !t
      %t = linalg.transpose ins(%a : !a) outs(%e : !t) permutation = [2, 0, 1]
      %w = linalg.broadcast ins(%b : !b) outs(%e : !t) dimensions = [0, 1]
      %p = linalg.map { arith.mulf } ins(%t, %w : !t, !t) outs(%e : !t)
      %r = linalg.reduce { arith.addf } ins(%p : !t) outs(%zeros : !r) dimensions = [0, 2]"""
    return body.replace("!t", "tensor<8x6x7xf32>"), [a, b], (a * b[:, None]).sum((1, 2))


@case
def softmax_down_columns():
    a = whole(24, 24)
    body = "%r = linalg.softmax dimension(0) ins(%a : !a) outs(%empty : !r) -> !r"
    return body, [a], np.exp(a) / np.exp(a).sum(0)


@case
def pack_with_padding():
    a = whole(14, 12)
    body = """%r = linalg.pack %a padding_value(%zero : f32) outer_dims_perm = [1, 0]
      inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %empty : !a -> !r"""
    return body, [a], np.pad(a, ((0, 2), (0, 0))).reshape(2, 8, 3, 4).transpose(2, 0, 1, 3)


@case
def unpack():
    a = whole(2, 3, 8, 4)
    body = (
        "%r = linalg.unpack %a inner_dims_pos = [0, 1] inner_tiles = [8, 4] into %empty : !a -> !r"
    )
    return body, [a], a.swapaxes(1, 2).reshape(16, 12)[:14]


# The tensor dialect.


def updated(array, index, part):
    array = array.copy()
    array[index] = part
    return array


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


# Indices.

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


# Control flow.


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


# Arithmetic.


def add_elementwise(name, scalar, reference, dtypes, positive=False):
    def build(dtype):
        a, b = whole(70, dtype=dtype), whole(70, dtype=dtype, seed=1)
        if positive:
            a = abs(a) + dtype(1)
        b[b == 0] = 1
        element = NAMES[np.dtype(dtype)]
        maps = ["i", "i", "i"]
        body = generic("i", maps, "%a, %b : !a, !b", scalar, "%empty : !r", element)
        wide = int if np.dtype(dtype).kind == "i" else float
        want = np.array([reference(wide(x), wide(y)) for x, y in zip(a, b, strict=True)])
        return body.replace("!e", element), [a, b], want.astype(dtype)

    for dtype in dtypes:
        CASES[f"{name}_{np.dtype(dtype).name}"] = lambda dtype=dtype: build(dtype)


FLOATS = np.float16, ml_dtypes.bfloat16, np.float32
INTEGERS = np.int8, np.int64
for name in "exp2 log2 log10 tanh cbrt".split():
    reference = lambda x, _, name=name: getattr(np, name)(x)  # noqa: E731
    add_elementwise(name, f"%v = math.{name} %x : !e", reference, FLOATS, positive=True)
for name, reference in {
    "arith.divf": lambda x, y: x / y,
    "arith.remf": math.fmod,
    "arith.maxnumf": max,
    "math.atan2": math.atan2,
}.items():
    add_elementwise(name.partition(".")[2], f"%v = {name} %x, %y : !e", reference, FLOATS)
for name, reference in {
    "ceildivsi": lambda x, y: -(-x // y),
    "floordivsi": lambda x, y: x // y,
}.items():
    add_elementwise(name, f"%v = arith.{name} %x, %y : !e", reference, INTEGERS)
add_elementwise("absi", "%v = math.absi %x : !e", lambda x, _: abs(x), INTEGERS)
add_elementwise("cttz", "%v = math.cttz %y : !e", lambda _, y: (y & -y).bit_length() - 1, INTEGERS)
add_elementwise(
    "fpowi",
    "%n = arith.fptosi %x : !e to i32\n%v = math.fpowi %y, %n : !e, i32",
    lambda x, y: y**x,
    [np.float32, np.float64],
)
add_elementwise(
    "sincos",
    "%s, %c = math.sincos %x : !e\n%v = math.clampf %y to [%s, %s] : !e",
    lambda x, _: math.sin(x),
    FLOATS,
)
add_elementwise(
    "isfinite",
    "%q = arith.divf %y, %x : !e\n%f = math.isfinite %q : !e\n%v = arith.select %f, %x, %y : !e",
    lambda x, y: x or y,
    FLOATS,
)
for bits in 4, 48, 128:
    there, back = ("trunci", "extsi") if bits < 32 else ("extsi", "trunci")
    add_elementwise(
        f"through_{bits}_bits",
        f"""%p = arith.{there} %x : !e to i{bits}
            %q = arith.{there} %y : !e to i{bits}
            %m = arith.muli %p, %q : i{bits}
            %v = arith.{back} %m : i{bits} to !e""",
        lambda x, y, half=2 ** (bits - 1): (x * y + half) % (2 * half) - half,
        [np.int32],
    )


def random_generic(seed):
    """One linalg.generic with loops in any order and any affine maps, and its plain loops' result."""
    rng = np.random.default_rng(seed)
    rank = rng.integers(1, 5)
    sizes = [1, 2, 3, 5, 8, 17, 40, 130][: {1: 8, 2: 8, 3: 7, 4: 5}[rank]]
    loops = dict(zip("ijkl", rng.choice(sizes, rank).tolist(), strict=False))
    names = list(loops)
    grid = dict(zip(names, np.indices(tuple(loops.values())), strict=True))
    kept = list(rng.permutation(names)[: rng.integers(rank + 1)])

    def random_index():
        x, y, n = rng.choice(names), rng.choice(names), rng.integers(2, 4)
        forms = [x, x, "0", f"{x} + {y}", f"{n} * {x} + {y} + 1", f"{x} floordiv {n}"]
        return rng.choice([*forms, f"({x} + {y}) mod {n}", f"{loops[x] - 1} - {x}"])

    def locate(indices):
        python = (i.replace("floordiv", "//").replace("mod", "%") for i in indices)
        return tuple(eval(index, dict(grid)) + 0 * grid["i"] for index in python)

    # Linalg takes each loop's extent from an operand that it indexes plainly.
    plain = list(rng.permutation(names))
    mixed = [random_index() for _ in range(rng.integers(4))]
    a = whole(*(loops[n] for n in plain), dtype=np.int32)
    shape = [
        loops.get(text, 1 + max(int(index.max()), 0))
        for text, index in zip(mixed, locate(mixed), strict=True)
    ]
    b = whole(*shape, dtype=np.int32, seed=1)
    c = whole(*(loops[n] for n in kept), dtype=np.int32, seed=2)

    terms = (a[locate(plain)] * b[locate(mixed)]).transpose(
        [names.index(n) for n in [*(n for n in names if n not in kept), *kept]]
    )
    terms = terms.reshape(-1, *c.shape)
    outs, start = [("%zeros : !r", 0 * c), ("%c : !c", c)][rng.integers(2)]
    scalar, want = [
        ("%v = arith.addi %out, %t : i32", start + terms.sum(0, dtype=np.int32)),
        ("%v = arith.maxsi %t, %out : i32", np.maximum(start, terms.max(0))),
        (HASH.replace("%x", "%t"), hashed(terms, start)),
    ][rng.integers(3)]
    iterators = "".join(n if n in kept else n.upper() for n in names)
    maps = [", ".join(indices) for indices in (plain, mixed, kept)]
    scalar = "%t = arith.muli %x, %y : i32\n" + scalar
    return generic(iterators, maps, "%a, %b : !a, !b", scalar, outs, "i32"), [a, b, c], want
