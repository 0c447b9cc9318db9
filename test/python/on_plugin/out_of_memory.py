"""A call whose results do not fit."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest


def test_the_donated_argument_survives():
    step = jax.jit(lambda x: (x + 1, jnp.broadcast_to(x[0], (2**23, 2**23))), donate_argnums=0)
    x = jnp.arange(4.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match="not enough memory"):
        step(x)
    assert not x.is_deleted()
    np.testing.assert_array_equal(x, [0, 1, 2, 3])
