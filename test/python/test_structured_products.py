"""Products with one-hot matrices and Kronecker products give what the dense ones give."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import assert_close, lower, run, run_tool

CLASSES = 70
RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def labels(*shape):
    """Some name no class."""
    return RANDOM.integers(-3, CLASSES + 3, shape, np.int32)


def hot(x, dtype=np.float32):
    return jax.nn.one_hot(x, CLASSES, dtype=dtype)


def check(function, *arguments, finds, target="cpu", **tolerances):
    text = lower(function, *arguments)
    said = run_tool("tensor-opt", "--topt-to-linalg", "--remarks-filter=.*", stdin=text).stderr
    assert finds in said if finds else "remark" not in said
    dense = run(text, *arguments, optimize=False)
    assert_close(run(text, *arguments, target=target), dense, **tolerances)


ONE_HOT = {
    "embedding": (lambda i, e: hot(i) @ e, (3, 11), (CLASSES, 9), "picked"),
    "of a vector": (lambda i, e: hot(i) @ e, (40,), (CLASSES,), "picked"),
    "on the right": (lambda i, e: e @ hot(i).T, (40,), (5, CLASSES), "picked"),
    "two batches": (
        lambda i, e: jnp.einsum("banv,acvb->abnc", hot(i), e),
        (2, 3, 20),
        (3, 4, CLASSES, 2),
        "picked",
    ),
    "written out": (lambda i, e: (jnp.arange(CLASSES) == i[:, None]) @ e, (40,), (70, 3), "picked"),
    "totals": (lambda i, x: hot(i).T @ x, (40,), (40, 9), "added by class"),
    "totals on the right": (lambda i, x: x @ hot(i), (40,), (9, 40), "added by class"),
    "totals of a batch": (
        lambda i, x: jnp.einsum("nbmv,mcbn->vbc", hot(i), x),
        (6, 2, 5),
        (5, 3, 2, 6),
        "added by class",
    ),
    "gradient": (
        lambda i, x: jax.grad(lambda e: (hot(i) @ e * x).sum())(jnp.ones((CLASSES, 4))),
        (3, 11),
        (3, 11, 4),
        "added by class",
    ),
}


@pytest.mark.parametrize("special", [0, np.inf, np.nan])
@pytest.mark.parametrize("name", ONE_HOT)
def test_one_hot(name, special):
    function, label_shape, shape, finds = ONE_HOT[name]
    x = normal(*shape)
    x.flat[RANDOM.integers(x.size, size=2)] = special
    check(function, labels(*label_shape), x, finds=finds)


@pytest.mark.parametrize("name", ["two batches", "totals of a batch"])
def test_one_hot_on_the_gpu(name):
    function, label_shape, shape, finds = ONE_HOT[name]
    check(function, labels(*label_shape), normal(*shape), finds=finds, target="gpu-sim")


@pytest.mark.parametrize("dtype", [jnp.bfloat16, np.int8])
def test_totals_in_other_types(dtype):
    x = RANDOM.integers(-100, 100, (3000, 5)).astype(dtype)
    check(lambda i, x: hot(i, dtype).T @ x, labels(3000), x, finds="added", rtol=0, atol=0)


def test_labels_that_differ_along_the_classes_are_not_one_hot():
    def product(i, e):
        return (jnp.broadcast_to(i, (40, CLASSES)) == jnp.arange(CLASSES)) @ e

    check(product, np.arange(CLASSES, dtype=np.int32) // 2 * 2, normal(CLASSES, 3), finds="")


KRONECKER = {
    "of a vector": (lambda a, b, x: jnp.kron(a, b) @ x, (13 * 9,)),
    "of a matrix": (lambda a, b, x: jnp.kron(a, b) @ x, (13 * 9, 5)),
    "on the right": (lambda a, b, x: x @ jnp.kron(a, b), (2, 3, 7 * 11)),
    "transposed": (lambda a, b, x: jnp.kron(a, b).T @ x, (7 * 11, 4)),
    "three": (lambda a, b, x: jnp.kron(jnp.kron(a[:3, :4], b), a) @ x, (4 * 9 * 13,)),
    "identity": (lambda a, b, x: jnp.kron(jnp.eye(8), b) @ x, (8 * 9, 2)),
}


@pytest.mark.parametrize("special", [0, np.inf, np.nan])
@pytest.mark.parametrize("name", KRONECKER)
def test_kronecker(name, special):
    function, shape = KRONECKER[name]
    x = normal(*shape)
    x.flat[5] = special
    check(function, normal(7, 13), normal(11, 9), x, finds="Kronecker", atol=1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
@pytest.mark.parametrize("sizes", [(1e-30, 1e30, 1e10), (1e30, 1e-30, 1e-20), (1, 0, 1)])
def test_kronecker_factors_of_opposite_magnitudes(sizes, dtype):
    a, b, x = (np.full(s, size, dtype) for s, size in zip([(8, 8), (8, 8), 64], sizes, strict=True))
    check(lambda a, b, x: jnp.kron(a, b) @ x, a, b, x, finds="Kronecker", rtol=1e-5, atol=0)
