"""The ops that torch-mlir writes beside linalg, in the text that it gives them."""

import numpy as np
import pytest

import tensor_opt
from harness import check_text

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-3, 4, (4, 6)).astype(np.float32)


def function(operands, results, op):
    arguments = ", ".join(f"%{name}: tensor<{type}>" for name, type in operands.items())
    types = ", ".join(f"tensor<{type}>" for type in results)
    return f"""func.func @main({arguments}) -> ({types}) {{
  %r:{len(results)} = tm_tensor.{op} -> {types}
  return {", ".join(f"%r#{i}" for i in range(len(results)))} : {types}
}}"""


def typed(operands, names):
    types = ", ".join(f"tensor<{operands[name]}>" for name in names)
    return f"({', '.join(f'%{name}' for name in names)} : {types})"


def write(op, ins, outs, body=""):
    """`ins` and `outs` give the type of each argument."""
    operands = ins | outs
    clauses = (f"ins{typed(operands, ins)} " if ins else "") + f"outs{typed(operands, outs)}"
    return function(operands, outs.values(), f"{op} {clauses} {body}")


def step(op, more="", type="f32"):
    return f"""{{ ^bb0(%a: f32, %b: f32{more}):
      %c = arith.{op} %a, %b : f32
      tm_tensor.yield %c : {type} }}"""


def scan(op="addf", rows="4", clauses="dimension(1) inclusive(true)"):
    outs = {"y": f"{rows}x6xf32", "last": f"{rows}xf32"}
    return write(f"scan {clauses}", {"x": f"{rows}x6xf32"}, outs, step(op))


@pytest.mark.parametrize("rows", ["4", "?"])
@pytest.mark.parametrize(
    ("op", "ufunc"), [("addf", np.add), ("mulf", np.multiply), ("maximumf", np.maximum)]
)
def test_scan(op, ufunc, rows):
    scanned = ufunc.accumulate(X, axis=1)
    check_text(scan(op, rows), [X, X, X[:, 0]], [scanned, scanned[:, -1]])


@pytest.mark.parametrize(("predicate", "sign"), [("ole", 1), ("oge", -1)])
def test_sort_is_stable_with_nan_the_largest(predicate, sign):
    x = np.where(X == 3, np.nan, X * np.sign(X[::-1] + 0.5))
    indices = np.broadcast_to(np.arange(6), x.shape)
    body = step(f"cmpf {predicate},", ", %m: i64, %n: i64", "i1")
    text = write("sort dimension(1)", {}, {"x": "?x6xf32", "i": "?x6xi64"}, body)
    order = np.argsort(sign * np.nan_to_num(x, nan=9), axis=1, kind="stable")
    check_text(text, [x, indices], [np.take_along_axis(x, order, 1), order])


@pytest.mark.parametrize("rows", ["4", "?"])
def test_topk(rows):
    outs = {"best": f"{rows}x2xf32", "i": f"{rows}x2xi32"}
    text = write("topk dimension(1)", {"x": f"{rows}x6xf32"}, outs, step("cmpf olt,", type="i1"))
    order = np.argsort(X, axis=1, kind="stable")[:, :2].astype(np.int32)
    start = [np.full((4, 2), np.inf, np.float32), np.full((4, 2), 2**31 - 1, np.int32)]
    check_text(text, [X, *start], [np.take_along_axis(X, order, 1), order])


def scatter(updates, indices, dimensions, body):
    op = f"scatter {{dimension_map = array<i64: {dimensions}>}} unique_indices(false)"
    return write(op, {"u": updates, "i": indices}, {"x": "4x6xf32"}, body)


def test_scatter_of_rows():
    rows, want = np.int64([[1], [3], [1]]), X.copy()
    np.add.at(want, rows[:, 0], X[:3])
    check_text(scatter("3x1x6xf32", "3x1xi64", "0", step("addf")), [X[:3, None], rows, X], want)


def test_scatter_takes_the_update_first():
    want = X.copy()
    want[[0, 2], [5, 1]] = [10, 20] - want[[0, 2], [5, 1]]
    arguments = [np.float32([10, 20]), np.int32([[0, 5], [2, 1]]), X]
    check_text(scatter("2xf32", "2x2xi32", "0, 1", step("subf")), arguments, want)


@pytest.mark.parametrize("batch", ["2", "?"])
@pytest.mark.parametrize("mask_type", [None, "f32", "i1"])
def test_attention(mask_type, batch):
    q, k, v = (RANDOM.normal(size=s).astype(np.float32) for s in [(2, 4, 8), (2, 5, 8), (2, 5, 3)])
    ins = {"q": f"{batch}x4x8xf32", "k": f"{batch}x5x8xf32", "v": f"{batch}x5x3xf32"}
    seen, masks = np.ones((2, 4, 5), bool), []
    if mask_type:
        seen = np.tril(seen, -1)
        ins["mask"] = f"{batch}x4x5x{mask_type}"
        masks = [seen if mask_type == "i1" else np.where(seen, 0, -np.inf).astype(np.float32)]
    weights = np.exp(q @ k.swapaxes(1, 2) / 8**0.5) * seen
    want = weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30) @ v
    text = write("attention", ins, {"out": f"{batch}x4x3xf32"})
    check_text(text, [q, k, v, *masks, want], want)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (scan(clauses="dimension(2) inclusive(true)"), "needs a dimension below 2"),
        (scan(clauses="dimension(1) inclusive(false)"), "must be an inclusive sum"),
        (scan(clauses="dimension(1) inclusive(true) reverse(true)"), "unknown attribute"),
        (scan("subf"), "must be an inclusive sum"),
        (scatter("2xf32", "2x2xi32", "0, 1", step("remf")), "combine elements with 'arith.remf'"),
        (scatter("2xf32", "2x2xi32", "0, 1", ""), "needs a region"),
        (scatter("2xf32", "2x2xi32", "0, 7", step("addf")), "scatter"),
        (
            write("sort dimension(0)", {}, {"x": "4xf32"}, step("cmpf une,", type="i1")),
            "one comparison",
        ),
        (write("attention", {"q": "4xf32"}, {"x": "4xf32"}), "wrong number of operands"),
        (write("fft", {}, {"x": "4xf32"}), "is not supported"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(text)
