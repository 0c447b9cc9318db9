"""Many updates of few elements are cut into pieces, which threads share."""

import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from harness import lower

UFUNCS = {"add": np.add, "max": np.maximum, "min": np.minimum}


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
@pytest.mark.parametrize("name", UFUNCS)
@pytest.mark.parametrize(
    ("shape", "window"), [((70_001,), ()), ((3, 20_000), ()), ((999, 21), (3,)), ((4099,), (20,))]
)
def test_against_numpy(shape, window, name, dtype):
    random = np.random.default_rng(0)
    x = random.integers(-9, 9, (50, *window)).astype(dtype)
    indices = random.integers(0, 55, shape, np.int32)
    updates = random.integers(-999, 999, shape + window).astype(dtype)
    text = lower(lambda x, i, u: getattr(x.at[i], name)(u, mode="drop"), x, indices, updates)
    function, want = tensor_opt.compile(text), x.copy()
    UFUNCS[name].at(want, indices[indices < 50], updates[indices < 50])
    np.testing.assert_array_equal(function(x, indices, updates), want)


def test_threads_share_it_and_change_no_bit():
    random = np.random.default_rng(0)
    indices, weights = random.integers(0, 99, 300_000, np.int32), random.random(300_000, np.float32)
    text = lower(lambda i, w: jnp.full(100, -0.0).at[i].add(w), indices, weights)
    one, two = (tensor_opt.compile(text, threads=n) for n in (1, 2))
    assert "procedure 16" in two.explain()
    assert one(indices, weights).tobytes() == two(indices, weights).tobytes()
    assert np.signbit(one(indices, weights)[99])
