"""linalg.generic, with every kind of loop, indexing map, init and combiner."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view as windows

from .writing import DOT, HASH, SUM, case, generic, hashed, whole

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


@case
def writes_a_diagonal():
    a, b = whole(4), whole(4, 4)
    body = generic("i", ["i", "i, i"], "%a : !a", SUM, "%b : !r")
    return body, [a, b], b + np.diag(a)


@case
def scatters_by_a_map():
    a, b = whole(50), whole(5)
    body = generic("ij", ["i", "j", "i + j"], "%a, %b : !a, !b", DOT)
    return body, [a, b], np.convolve(a, b)


@case
def results_with_maps_of_their_own():
    a = whole(30, 20)
    scalar = """%u = arith.addf %x, %rows : f32
      %v = arith.addf %x, %columns : f32
      linalg.yield %u, %v : f32, f32"""
    body = "%none = arith.constant dense<0.0> : !s\n" + generic(
        "ij", ["i, j", "i", "j"], "%a : !a", scalar, "%zeros, %none : !r, !s",
        "%x: f32, %rows: f32, %columns: f32", "%r:2",
    )  # fmt: skip
    return body, [a], (a.sum(1), a.sum(0))
