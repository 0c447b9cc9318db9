"""JAX on the platform tensor_opt. Each case runs in a process where that is the only platform."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from harness import ROOT

CASES = Path(__file__).parent / "on_plugin"


def run(*arguments, platforms="tensor_opt", **variables):
    environment = os.environ | {
        "PYTHONPATH": str(ROOT / "build/python"),
        "JAX_ENABLE_X64": "0",
        **variables,
    }
    environment.pop("JAX_PLATFORMS", None)
    if platforms:
        environment["JAX_PLATFORMS"] = platforms
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=900
    )


def output_of(script, **settings):
    done = run("-c", f"import jax, jax.numpy as jnp\n{script}", **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("*.py")))
def test_cases(name):
    done = run("-m", "pytest", "--quiet", "-p", "no:cacheprovider", CASES / name)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("platforms", [None, "cpu"])
def test_a_process_that_does_not_ask_loads_nothing(platforms):
    script = "import sys; print(jnp.ones(2).device.platform, 'tensor_opt' in sys.modules)"
    assert output_of(script, platforms=platforms) == ("cpu False", "")


def test_asking_for_the_device_alone_says_what_to_set():
    done = run("-c", "import jax; jax.devices('tensor_opt')", platforms=None)
    assert "JAX_PLATFORMS=cpu,tensor_opt" in done.stderr


def test_both_platforms_share_a_process():
    script = """
x = jnp.arange(3.0)
y = jax.device_put(x, jax.devices("cpu")[0]) + 1
z = jax.jit(lambda y: jax.pure_callback(lambda y: y * 2, y, y))(jax.device_put(y, x.device))
print(x.device.platform, y.device.platform, z.device.platform, z)"""
    assert (
        output_of(script, platforms="tensor_opt,cpu")[0] == "tensor_opt cpu tensor_opt [2. 4. 6.]"
    )


@pytest.mark.parametrize(("limit", "packs"), [(3_000_000, False), (5_000_000, True)])
def test_packed_weights_keep_within_their_limit(limit, packs):
    script = """
w, x, product = jnp.ones((1000, 1000)), jnp.ones((40, 1000)), jax.jit(jnp.matmul)
for _ in range(500):
    assert product(x, w)[3, 4] == 1000
print(w.device.memory_stats()["bytes_in_use"] > 2 * w.nbytes)"""
    assert output_of(script, TOPT_BIND_BYTES=str(limit))[0] == str(packs)


def test_an_unknown_jax_is_named():
    script = (
        "import jax, jax._src.compiler as c; del c.backend_compile_and_load; print(jax.devices())"
    )
    assert "TensorOpt cannot serve JAX" in run("-c", script).stderr


MODEL = """
def model(x):
    return jnp.tanh(x @ x)
for _ in range(3):
    jax.jit(model)(jnp.ones((64, 64)))"""


def test_a_variable_explains_each_program_by_its_python_lines():
    report = output_of(MODEL, TOPT_EXPLAIN="1")[1].partition("== jit_model ==")[2]
    assert "dot_general" in report and "from: <string>:4" in report


def test_a_variable_profiles_each_program_at_exit():
    report = output_of(MODEL, TOPT_PROFILE="1")[1].partition("== jit_model ==")[2]
    assert "GFLOP/s" in report and "the mean of 3" in report


def test_the_persistent_cache_serves_another_process(tmp_path):
    script = """
hits = []
jax.monitoring.register_event_listener(lambda event, **_: hits.append("cache_hits" in event))
add = jax.jit(lambda x: x.at[1].add(2.0), donate_argnums=0)
x = jax.device_put(jnp.zeros(3) + 1)
address = x.unsafe_buffer_pointer()
y = add(x)
print(any(hits), y.unsafe_buffer_pointer() == address, y)"""
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    assert output_of(script, **settings) == ("False True [1. 3. 1.]", "")
    assert output_of(script, **settings) == ("True True [1. 3. 1.]", "")


def test_a_cached_program_gets_this_process_s_callbacks(tmp_path):
    script = "print(jax.jit(lambda x: jax.pure_callback(lambda x: x + {}, x, x))(1.0))"
    settings = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "JAX_RAISE_PERSISTENT_CACHE_ERRORS": "1",
    }
    assert [output_of(script.format(i), **settings)[0] for i in (1, 2)] == ["2.0", "3.0"]


def test_ctrl_c_in_a_callback_is_no_ordinary_error():
    script = """
import signal
try:
    try:
        jax.jit(lambda: jax.debug.callback(lambda: signal.raise_signal(signal.SIGINT)))()
    except Exception:
        print("swallowed")
except KeyboardInterrupt:
    print("interrupted")"""
    assert output_of(script)[0] == "interrupted"


def test_a_program_may_end_right_after_a_callback():
    for _ in range(4):
        assert output_of("jax.jit(lambda: jax.debug.print('last'))()")[0] == "last"


def test_the_benchmark_runs():
    done = run(ROOT / "benchmarks/bench.py", "plugin", "--match=tiny_axpy", platforms=None)
    assert done.returncode == 0 and "| latency |" in done.stdout, done.stdout + done.stderr


def test_ctrl_c_stops_an_endless_loop():
    script = """
import os, signal, threading
spin = jax.jit(lambda x: jax.lax.while_loop(lambda x: x > 0, lambda x: x + 1, x))
spin(0.0)
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    try:
        spin(1.0)
    finally:
        print("stopped", end=" ")
except KeyboardInterrupt:
    print("by Ctrl-C")"""
    assert output_of(script)[0].endswith("by Ctrl-C")
