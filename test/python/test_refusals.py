"""What docs/jax-support.md says is refused is refused by name, as JAX prints it."""

import jax
import numpy as np
import pytest
from jax.experimental import io_callback

import tensor_opt
from harness import lower

X = np.ones(8, np.float32)
RESULT = jax.ShapeDtypeStruct(X.shape, X.dtype)


def assert_refused(name, function, *arguments):
    with pytest.raises(tensor_opt.CompileError, match=name) as raised:
        tensor_opt.compile(lower(function, *arguments))
    assert "supported" in str(raised.value)
    assert raised.value.line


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
