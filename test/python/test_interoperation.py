"""The Python package beside other libraries and processes: DLPack, pickle, fork and Dask."""

import gc
import pickle
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import ROOT, lower, run_python
from programs_for_tools import ELEMENT_TYPES, add, identity

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


class Lender:
    """An array of another library, which offers nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


class OldLender(Lender):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("name", ELEMENT_TYPES)
def test_every_type_is_lent(name):
    x = np.array([1, 0, 3]).astype(ELEMENT_TYPES[name])
    function = tensor_opt.compile(identity(f"3x{name}"))
    for lent in Lender(jnp.asarray(x)), jnp.asarray(x):
        np.testing.assert_array_equal(function(lent), x, strict=True)


@pytest.mark.parametrize(
    "x",
    [
        np.asfortranarray(MATRIX),
        np.repeat(MATRIX, 2, axis=1)[:, 1::2],
        MATRIX[::-1, ::-1],
        np.broadcast_to(MATRIX[1], (2, 3)),
        np.frombuffer(MATRIX.tobytes(), np.float32).reshape(2, 3),
        np.frombuffer(b"x" + MATRIX.tobytes(), np.float32, offset=1).reshape(2, 3),
        MATRIX[:0],
    ],
    ids="fortran strided reversed broadcast read-only unaligned empty".split(),
)
def test_any_layout_is_lent(x):
    np.testing.assert_array_equal(tensor_opt.compile(add("?x3xf32"))(Lender(x), x), 2 * x)


def test_a_loan_is_returned():
    x = MATRIX.copy()
    alive = weakref.ref(x)
    np.testing.assert_array_equal(tensor_opt.compile(identity("2x3xf32"))(OldLender(x)), MATRIX)
    del x
    gc.collect()
    assert alive() is None


def test_jit_takes_loans():
    function = tensor_opt.jit(lambda tree, y: tree["x"] * y)
    for y in Lender(MATRIX), jnp.asarray(MATRIX):
        np.testing.assert_array_equal(function({"x": Lender(MATRIX)}, y=y), MATRIX**2)


def test_a_wrong_loan():
    function = tensor_opt.compile(identity("2x3xf32"))
    with pytest.raises(TypeError, match="expected 2x3xf32, but received 2x3xf64"):
        function(Lender(MATRIX.astype(float)))
    with pytest.raises(BufferError, match="byte order"):
        function(Lender(MATRIX.astype(">f4")))
    with pytest.raises(TypeError, match="expected 2x3xf32, but received 2x3xf8E4M3FN"):
        function(Lender(jnp.zeros((2, 3), jnp.float8_e4m3fn)))


def test_pytorch():
    torch = pytest.importorskip("torch", reason="PyTorch is too large to install for one test")
    x = torch.from_numpy(MATRIX)
    double = tensor_opt.compile(add("?x?xf32"))
    for tensor in x, x.T, x[:, 1::2], x[:1].expand(4, 3), x[:0], (x * 1j).conj().imag:
        np.testing.assert_array_equal(double(tensor, tensor), (2 * tensor).numpy())
    halves = tensor_opt.compile(identity("2x3xbf16"))(x.bfloat16())
    np.testing.assert_array_equal(halves.astype(np.float32), MATRIX)
    assert torch.equal(torch.from_dlpack(tensor_opt.jit(jnp.square)(x)), x * x)
    with pytest.raises(BufferError, match="detach"):
        double(x, x.clone().requires_grad_())


def test_a_function_pickles_with_its_options():
    text = add("?xi32", "first") + add("2x3xf32", "second")
    saved = pickle.dumps(tensor_opt.compile(text, function="second", threads=1))
    assert pickle.loads(saved) is pickle.loads(saved)
    script = f"""
import pickle, sys, numpy as np
x = np.ones((2, 3), np.float32)
print(pickle.loads({saved!r})(x, x).sum(), "jax" in sys.modules)
"""
    assert run_python("-c", script) == "12.0 False\n"


def test_a_fork_while_another_thread_compiles():
    script = f"""
import os, signal, threading, numpy as np, tensor_opt
function = tensor_opt.compile({add("?xf64")!r})
def compile_many():
    for size in range(1, 30):
        function(np.ones(size), np.ones(size))
thread = threading.Thread(target=compile_many)
thread.start()
while thread.is_alive():
    if os.fork() == 0:
        signal.alarm(30)
        os._exit(int(function(np.ones(50), np.ones(50)).sum() != 100))
    assert os.wait()[1] == 0
print("done")
"""
    assert run_python("-c", script) == "done\n"


def test_a_jitted_function_works_in_a_pool():
    script = """
import multiprocessing, numpy as np, tensor_opt
@tensor_opt.jit
def total(x):
    return x.cumsum()[-1]
total(np.ones(3))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map(total, [np.ones(3), np.ones(4)]))
"""
    assert run_python("-c", script) == "3.0 4.0\n"


def test_the_dask_example_runs():
    summary, residual = run_python(ROOT / "examples" / "dask_solver.py").splitlines()
    assert summary == "2 workers solved 10000 systems in 7 blocks."
    assert float(residual.split()[-1]) < 1e-9


@pytest.mark.parametrize("options", [{}, {"optimize": False}, {"target": "gpu-sim"}], ids=str)
def test_any_byte_but_zero_is_true(options):
    """Pillow's masks hold 255. JAX prints `view` as it does `astype`, so both give 1."""

    def read(a, b):
        numbers = a.astype(np.uint8), a.view(np.int8), a.sum(), a.cumsum(), a.argmax(), a * 2.5
        truths = a & b, a ^ b, a == b, ~a, a.all(), a[::-1], jnp.sort(a), jnp.where(a, b, True)
        return *numbers, *truths, jax.lax.cond(a[1], lambda: 1, lambda: 2)

    raw = np.resize(np.uint8([1, 24, 0, 255, 128, 2, 0]), 70)
    odd, plain = (raw.view(bool), raw[::-1].copy().view(bool)), (raw != 0, raw[::-1] != 0)
    results = tensor_opt.compile(lower(read, *plain), **options)(*odd)
    for got, want in zip(results, jax.jit(read)(*plain), strict=True):
        assert got.tolist() == want.tolist()
