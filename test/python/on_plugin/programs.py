"""Compiling: JAX's stages, options, exports, and a mesh of one device."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import serialize_executable
from jax.sharding import PartitionSpec as P

import tensor_opt

X = np.arange(6, dtype=np.float32)


def test_what_a_compiled_program_tells():
    compiled = jax.jit(lambda x: jnp.outer(x, x)).lower(X).compile()
    assert np.array_equal(compiled(X), np.outer(X, X))
    assert "multiply" in compiled.as_text()
    memory = compiled.memory_analysis()
    assert (memory.argument_size_in_bytes, memory.output_size_in_bytes) == (24, 144)
    assert memory.generated_code_size_in_bytes > 0


def test_a_serialised_program_loads_and_damage_is_refused():
    stored, *trees = serialize_executable.serialize(jax.jit(jnp.cumsum).lower(X).compile())
    assert serialize_executable.deserialize_and_load(stored, *trees)(X)[-1] == 15
    at = stored.index(b"TensorOpt executable") + 100
    damaged = stored[:at] + bytes([stored[at] ^ 1]) + stored[at + 1 :]
    with pytest.raises(RuntimeError, match="damaged"):
        serialize_executable.deserialize_and_load(damaged, *trees)


def test_compiler_options():
    def run(**options):
        return jax.jit(lambda v, m: jnp.diag(v) @ m, compiler_options=options)(
            np.ones(64, np.float32), jnp.full((64, 64), np.inf, np.float32)
        )

    assert np.isnan(run(xla_cpu_enable_fast_math=False, tensor_opt_optimize=False)[1, 0])
    assert np.isinf(run(tensor_opt_assume_finite=True, tensor_opt_threads=1)[1, 0])
    with pytest.raises(RuntimeError, match="No such compile option: 'tensor_opt_fast'"):
        run(tensor_opt_fast=True)
    with pytest.raises(RuntimeError, match="must be an integer"):
        run(tensor_opt_threads="two")
    with pytest.raises(RuntimeError, match="must be a string"):
        run(tensor_opt_schedules=True)
    with pytest.raises(RuntimeError, match="cannot read the schedules in /absent"):
        run(tensor_opt_schedules="/absent")


def test_line_tables_are_stored_with_the_code():
    def store(**options):
        compiled = jax.jit(lambda x: x / 3, compiler_options=options).lower(X).compile()
        return serialize_executable.serialize(compiled)[0]

    assert b".debug_line" in store(tensor_opt_line_tables=True)
    assert b".debug_line" not in store()


def test_rules_for_a_cpu_apply():
    matrix = np.diag(X) + 1
    assert np.allclose(jnp.linalg.eigvalsh(matrix), np.linalg.eigvalsh(matrix), atol=1e-5)
    assert jax.lax.platform_dependent(cpu=lambda: 1, default=lambda: 2) == 1


def test_an_export_is_for_any_cpu():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    exported = jax.export.export(jax.jit(jnp.sum))(shape)
    assert exported.platforms == ("cpu",)
    assert exported.call(X) == 15


def test_a_mesh_of_one_device():
    def centre(x):
        return x - jax.lax.pmean(x.mean(), "i") + jax.lax.axis_index("i")

    mesh = jax.sharding.Mesh(jax.devices(), "i")
    mapped = jax.jit(jax.shard_map(centre, mesh=mesh, in_specs=P("i"), out_specs=P("i")))
    assert np.array_equal(mapped(X), X - 2.5)
    assert np.array_equal(jax.pmap(centre, "i")(X[None])[0], X - 2.5)


def test_an_error_names_the_python_line():
    def unknown(x):
        return jax.ffi.ffi_call("nobody_has_this", x)(x)

    line = unknown.__code__.co_firstlineno + 1
    with pytest.raises(RuntimeError, match=rf"programs.py:{line}.*'nobody_has_this'"):
        jax.jit(unknown)(jnp.ones(2))


@pytest.mark.parametrize("options", [{}, {"optimize": False}])
def test_our_own_jit_and_functions_run_here_too(options):
    double = tensor_opt.jit(lambda x: x * 2, **options)
    compiled = tensor_opt.compile(jax.jit(jnp.negative).lower(X).as_text())
    assert np.array_equal(jax.jit(lambda x: compiled(double(x)))(jnp.asarray(X)), -2 * X)
    assert double(jnp.asarray([-3, 2], jnp.int4)).tolist() == [-6, 4]
