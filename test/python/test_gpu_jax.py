"""JAX on the GPU under test: the plugin, and `tensor_opt.jit` with arrays that are there."""

import jax.numpy as jnp
import numpy as np
import pytest

import tensor_opt
from arrays import random
from harness import GPU, assert_close, run_python
from test_plugin import output_of

pytestmark = pytest.mark.gpu

PLATFORM = "tensor_opt_" + GPU.replace("-", "_")


def there(array):
    return tensor_opt.to_device(array, target=GPU)


def test_the_plugin_runs_programs_with_donation_and_callbacks():
    script = """
import numpy as np
x = jnp.asarray(np.arange(6000, dtype=np.float32).reshape(100, 60).T)
print(x.device.platform, x[3, 2], np.asarray(x)[3, 2])

address = x.unsafe_buffer_pointer()
y = jax.jit(lambda x: x.at[0].add(1), donate_argnums=0)(x)
print(x.is_deleted(), y.unsafe_buffer_pointer() == address, y[0, 1])

@jax.jit
def loop(y):
    def step(i, y):
        jax.debug.print("step {}", i, ordered=True)
        return jax.pure_callback(lambda y: 2 * y, y, y + 1)
    return jax.lax.fori_loop(0, 2, step, y)
print(loop(y)[0, 1].block_until_ready())

z = jax.device_put(y, jax.devices("cpu")[0]) + 1
print(z.device.platform, jax.device_put(z, y.device)[0, 1], y.copy()[0, 1])
print(y.device.memory_stats()["bytes_in_use"] // y.nbytes, y.__dlpack_device__()[0].name)
"""
    assert output_of(script, platforms=PLATFORM)[0].splitlines() == [
        f"{PLATFORM} 123.0 123.0",
        "True True 61.0",
        "step 0",
        "step 1",
        "250.0",
        "tensor_opt 62.0 61.0",
        f"1 {'kDLCUDA' if GPU == 'cuda' else 'kDLCPU'}",
    ]


@pytest.mark.parametrize("others", ["cpu", "tensor_opt"])
def test_the_plugin_shares_a_process(others):
    script = f"""
x = jnp.arange(3.0)
y = jax.device_put(x, jax.devices("{others}")[0]) + 1
print(x.device.platform, y.device.platform, jax.device_put(y, x.device) * x)"""
    output = output_of(script, platforms=f"{PLATFORM},{others}")[0]
    assert output == f"{PLATFORM} {others} [0. 2. 6.]"


def test_the_plugin_stores_its_programs(tmp_path):
    script = """
events = []
jax.monitoring.register_event_listener(lambda name, **_: events.append(name))
y = jax.jit(lambda x: jnp.cos(x) @ jnp.arange(3000.0))(jnp.zeros(3000))
print(int(y), "/jax/compilation_cache/cache_hits" in events)"""
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    for is_stored in False, True:
        assert output_of(script, platforms=PLATFORM, **settings) == (f"4498500 {is_stored}", "")


def test_jit_leaves_arrays_on_the_device():
    step = tensor_opt.jit(lambda s, scale: {"x": s["x"] * scale, "n": s["n"] + 1}, target=GPU)
    x = random(5000)
    state = {"x": there(x), "n": np.int32(0)}
    for _ in range(3):
        state = step(state, 2.0)
        assert {type(leaf) for leaf in state.values()} == {tensor_opt.DeviceArray}
    assert_close(state["x"], 8 * x, rtol=0)
    assert int(state["n"]) == 3 and "Steps" in step.explain(state, 2.0)


def test_jit_donates_and_binds_on_the_device():
    x = random(5000)
    given = there(x)
    assert_close(tensor_opt.jit(jnp.negative, target=GPU, donate_argnums=0)(given), -x, rtol=0)
    with pytest.raises(ValueError, match="donated"):
        np.asarray(given)
    product = tensor_opt.jit(jnp.multiply, target=GPU).bind(x)(there(x))
    assert isinstance(product, tensor_opt.DeviceArray)
    assert_close(product, x * x, rtol=0)


def test_jit_narrows_on_the_device():
    script = f"""if True:
        import jax, numpy as np, tensor_opt
        jax.config.update("jax_enable_x64", False)
        x = tensor_opt.to_device(np.arange(3), target="{GPU}")
        print(tensor_opt.jit(lambda x: x + 1, target="{GPU}")(x))"""
    assert run_python("-c", script) == "<tensor_opt.DeviceArray 3xi32>\n"


def test_jit_for_the_cpu_takes_an_array_from_the_device():
    assert_close(tensor_opt.jit(jnp.negative)(there(np.float32([1, 2]))), np.float32([-1, -2]))
