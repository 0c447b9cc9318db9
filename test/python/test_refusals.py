"""What docs/jax-support.md says is refused is refused by name, as JAX prints it."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import io_callback

import tensor_opt
from harness import lower

X = np.ones(8, np.float32)
RESULT = jax.ShapeDtypeStruct(X.shape, X.dtype)

NARROW_TYPES = {
    jnp.int2: "i2",
    jnp.int4: "i4",
    jnp.uint4: "ui4",
    jnp.float4_e2m1fn: "f4E2M1FN",
    jnp.float8_e4m3fn: "f8E4M3FN",
    jnp.float8_e5m2: "f8E5M2",
    jnp.float8_e8m0fnu: "f8E8M0FNU",
}


def assert_refused(name, function, *arguments):
    with pytest.raises(tensor_opt.CompileError, match=name) as raised:
        tensor_opt.compile(lower(function, *arguments))
    assert "supported" in str(raised.value)
    assert raised.value.line


@pytest.mark.parametrize(("dtype", "name"), NARROW_TYPES.items(), ids=NARROW_TYPES.values())
def test_a_narrow_type(dtype, name):
    narrow = X.astype(dtype)
    assert_refused(name, lambda x: x, narrow)
    assert_refused(name, lambda x, unused: x, X, narrow)
    assert_refused(name, lambda x: x.astype(dtype), X)
    assert_refused(name, lambda x: x.astype(dtype).astype(x.dtype), X)
    assert_refused(name, lambda x: x + jnp.asarray(narrow).astype(x.dtype), X)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: jax.debug.print("{}", x),
        lambda x: jax.pure_callback(np.sin, RESULT, x),
        lambda x: io_callback(np.sin, RESULT, x),
    ],
)
def test_a_call_back_to_python(function):
    assert_refused("callback", function, X)


def test_a_custom_call_with_no_handler():
    assert_refused("my_kernel", jax.ffi.ffi_call("my_kernel", RESULT), X)
