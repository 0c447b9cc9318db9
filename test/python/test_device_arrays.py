"""Arrays that stay on the GPU under test between calls."""

import operator

import ml_dtypes
import numpy as np
import pytest

import tensor_opt
from arrays import random
from harness import GPU, lower

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("dtype", [np.float32, np.bool_, np.complex128, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7)])
def test_round_trip(shape, dtype):
    x = random(shape, dtype).T
    there = tensor_opt.to_device(x, target=GPU)
    assert (there.shape, there.dtype) == (x.shape, x.dtype)
    np.testing.assert_array_equal(np.asarray(there), x)


def test_truth_and_numbers_are_those_of_the_elements():
    def there(value):
        return tensor_opt.to_device(np.asarray(value), target=GPU)

    assert [bool(there(x)) for x in (0.0, 2.5, False, [0])] == [False, True, False, False]
    assert (int(there(2.5)), float(there(2.5)), complex(there(1j))) == (2, 2.5, 1j)
    assert "abc"[there(1)] == "b"
    with pytest.raises(ValueError, match="ambiguous"):
        bool(there([1, 2]))
    with pytest.raises(TypeError, match="unhashable"):
        hash(there(1))


@pytest.mark.parametrize("name", ["eq", "ne", "lt", "le", "gt", "ge"])
def test_comparisons_are_by_element(name):
    compare, x, y = getattr(operator, name), np.float32([1, 2, 3, np.nan]), np.float32([2] * 4)
    a, b = (tensor_opt.to_device(array, target=GPU) for array in (x, y))
    for got in compare(a, b), compare(a, y), compare(x, b), compare(a, 2):
        assert got.tolist() == compare(x, y).tolist()
    assert compare(a, a).tolist() == compare(x, x).tolist()


def test_results_are_where_the_arguments_are():
    x = np.arange(5000, dtype=np.float32)
    step = tensor_opt.compile(lower(lambda x, y: (x + y, x), x, x), target=GPU)
    first, _ = step(tensor_opt.to_device(x, target=GPU), x)
    second, _ = step(first, first)
    assert isinstance(second.block_until_ready(), tensor_opt.DeviceArray)
    np.testing.assert_array_equal([np.asarray(first), np.asarray(second)], [2 * x, 4 * x])
    assert isinstance(step(x, x)[0], np.ndarray)
    with pytest.raises(ValueError, match="argument 0"):
        step(tensor_opt.to_device(x[1:], target=GPU), x)


@pytest.mark.parametrize(("version", "name"), [(None, "dltensor"), ((1, 0), "dltensor_versioned")])
def test_dlpack_gives_the_version_that_is_asked_for(version, name):
    capsule = tensor_opt.to_device(random(3), target=GPU).__dlpack__(max_version=version)
    assert f'"{name}"' in repr(capsule)
