"""What only a real device can show: cuBLAS, other libraries' arrays, and its limits."""

import os

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random, small_integers
from harness import GPU, assert_close, lower, run
from test_plugin import output_of

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(GPU != "cuda", reason="there is no CUDA device")]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(("lhs_terms", "rhs_terms"), [(1, 1), (1, 2), (2, 1), (2, 2)])
def test_cublas(lhs_terms, rhs_terms, dtype):
    def product(lhs, rhs):
        return lax.dot_general(lhs, rhs, (([lhs_terms], [rhs_terms]), ([0], [0])))

    a, b = small_integers((2, 1001, 515), dtype), small_integers((2, 515, 777), dtype, 1)
    operands = a.swapaxes(2, lhs_terms), b.swapaxes(1, rhs_terms)
    [result] = run(lower(product, *operands), *operands, target=GPU)
    np.testing.assert_array_equal(result, (a.astype(float) @ b.astype(float)).astype(dtype))


def test_cublas_keeps_all_the_bits_of_f32():
    a = np.eye(1024, dtype=np.float32)
    text = lower(lambda a, b: a @ b, a, a)
    assert_close(run(text, a * (1 + 2**-20), a, target=GPU)[0], a * (1 + 2**-20), rtol=0)
    assert "left to cuBLAS" in tensor_opt.compile(text, target=GPU).explain()


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [(ml_dtypes.bfloat16, np.float32), (np.int8, np.int32), (ml_dtypes.float8_e4m3fn, np.float32)],
)
@pytest.mark.parametrize("form", ["mk,bkn->bmn", "mbk,kbn->bmn", "kmb,nbk->bmn", "km,bnk->mbn"])
def test_cublas_widens_and_takes_any_order(form, narrow, wide):
    sizes = {"b": 3, "m": 1028, "k": 772, "n": 900}
    a, b = (
        small_integers([sizes[letter] for letter in side], narrow, seed)
        for seed, side in enumerate(form[:-5].split(","))
    )
    text = lower(lambda a, b: jnp.einsum(form, a, b, preferred_element_type=wide), a, b)
    program = tensor_opt.compile(text, target=GPU)
    exact = np.einsum(form, a.astype(np.float32), b.astype(np.float32), optimize=True)
    np.testing.assert_array_equal(program(a, b), exact)
    assert "left to cuBLAS" in program.explain()


def test_graphs_follow_their_arguments():
    def walk(x, steps):
        return lax.fori_loop(0, steps, lambda i, x: jnp.roll(x, 1, 0).T + i, x)

    x = small_integers((700, 700))
    program, on_cpu = (tensor_opt.compile(lower(walk, x, 0), target=t) for t in (GPU, "cpu"))
    given = [(x + steps, steps) for steps in (300, 301, 5, 300, 5, 5)]
    results = [program(tensor_opt.to_device(x), steps) for x, steps in given]
    for result, arguments in zip(results, given, strict=True):
        np.testing.assert_array_equal(result, on_cpu(*arguments))


def test_jit_takes_the_arrays_of_other_libraries():
    torch = pytest.importorskip("torch")
    result = tensor_opt.jit(lambda x: x + 1, target=GPU)(torch.arange(3, device="cuda"))
    assert torch.from_dlpack(result).tolist() == [1, 2, 3]
    script = """import tensor_opt
y = tensor_opt.jit(lambda x: x + 1, target="cuda")(jnp.arange(3.0))
print(y.device.platform, y * 2)"""
    assert output_of(script, platforms="cuda,cpu")[0] == "gpu [2. 4. 6.]"
    script = "import torch; print(torch.from_dlpack(jnp.arange(3) + 1))"
    assert output_of(script, platforms="tensor_opt_cuda")[0].startswith("tensor([1, 2, 3], device")


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it takes most of the memory")
def test_other_libraries_get_the_memory_that_is_free():
    torch = pytest.importorskip("torch")
    size = torch.cuda.mem_get_info()[0] * 3 // 5
    text = lower(lambda x: jnp.full(size, x), np.int8(1))
    tensor_opt.compile(text, target=GPU)(tensor_opt.to_device(np.int8(1))).block_until_ready()
    assert torch.ones(size, dtype=torch.int8, device="cuda")[-1] == 1
    torch.cuda.empty_cache()


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="it takes most of the memory")
def test_queued_calls_reuse_the_memory_that_is_free():
    total = pytest.importorskip("torch").cuda.mem_get_info()[1]
    one = tensor_opt.to_device(np.int8(1))
    fills = [
        tensor_opt.compile(
            lower(lambda x, n=n: jnp.full(total * n // 10, x), np.int8(1)), target=GPU
        )
        for n in (4, 5, 6)
    ]
    for fill in fills * 2:
        fill(one)
    kept = fills[2](one)
    with pytest.raises(MemoryError, match="not enough memory on the GPU"):
        fills[2](one)
    assert kept.block_until_ready().shape == (total * 6 // 10,)


def test_arrays_of_pytorch_pass_both_ways():
    torch = pytest.importorskip("torch")
    x = random((3000, 3000))
    double = tensor_opt.compile(lower(lambda x: 2 * x, x), target=GPU)
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.from_numpy(x).cuda()
        for _ in range(20):
            theirs = torch.from_dlpack(double(theirs * 0.5 + 0))
        np.testing.assert_array_equal(theirs.cpu().numpy(), x)
    with pytest.raises(ValueError, match="dense and row-major"):
        double(theirs.T)


def test_running_out_of_memory_loses_nothing():
    huge = """func.func @main(%x: tensor<f32>) -> tensor<1000000000000xf32> {
      %0 = stablehlo.broadcast_in_dim %x, dims = [] : (tensor<f32>) -> tensor<1000000000000xf32>
      return %0 : tensor<1000000000000xf32>
    }"""
    one = tensor_opt.to_device(np.float32(1))
    with pytest.raises(MemoryError, match="not enough memory on the GPU"):
        tensor_opt.compile(huge, target=GPU)(one)
    assert np.asarray(one) == 1


def test_more_than_2_to_the_31_elements():
    def checksum(step):
        size = 2**31 + 12345
        marks = (lax.iota(np.int64, size) % step == 0).astype(np.int8)
        return lax.optimization_barrier(marks)[::-1].argmax(), marks.sum(dtype=np.int64)

    step, last = np.int64(1000), 2**31 + 12344
    assert run(lower(checksum, step), step, target=GPU) == [last % step, last // step + 1]
