"""What only a real device can show: cuBLAS, other libraries' arrays, and its limits."""

import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import random, small_integers
from harness import GPU, assert_close, lower, run, run_tool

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
    explained = run_tool("tensor-run", "-", "--target=cuda", "--explain", stdin=text)
    assert "left to cuBLAS" in explained.stdout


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
