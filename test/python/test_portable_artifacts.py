"""StableHLO's portable artifacts (VHLO), which jaxlib writes here for each version."""

import re
import struct

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax
from jax.interpreters.mlir import make_ir_context
from jax.sharding import AbstractMesh, AxisType, NamedSharding, PartitionSpec
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

import tensor_opt
from harness import ROOT, assert_close, check_text, lower, run, run_tool

NEWEST = stablehlo.get_current_version()
MINOR = int(NEWEST.split(".")[1])
VERSIONS = [f"0.{minor}.0" for minor in (9, 12, 14, 15, 19)]
VERSIONS += [f"1.{minor}.0" for minor in range(MINOR + 1)] + [NEWEST]
MAGIC = b"ML\xefR"


def serialize(text, version=NEWEST):
    with make_ir_context():
        return stablehlo.serialize_portable_artifact(ir.Module.parse(text), version, True)


def assert_same_program(tmp_path, artifact):
    """What tensor-opt prints is, to StableHLO, the program that StableHLO itself reads."""
    path = tmp_path / "program.mlirbc"
    path.write_bytes(artifact)
    done = run_tool("tensor-opt", path, "--mlir-print-op-generic")
    assert (done.returncode, done.stderr) == (0, "")
    with make_ir_context() as context:
        # A round trip settles which default attributes are spelt out.
        ours, theirs = (
            str(stablehlo.deserialize_portable_artifact(context, serialize(text)))
            for text in (
                done.stdout,
                str(stablehlo.deserialize_portable_artifact(context, artifact)),
            )
        )
    assert ours == theirs


def many_ops(x, i):
    image = x.reshape(1, 4, 6, 1)
    kernel = jnp.arange(4.0, dtype=x.dtype).reshape(2, 2, 1, 1)
    layouts = "NHWC", "HWIO", "NHWC"
    return (
        jnp.exp(x) + jnp.sqrt(jnp.abs(x)) * jnp.tanh(x),
        jnp.dot(x, x.T, precision="highest"),
        lax.conv_general_dilated(image, kernel, (2, 1), "SAME", None, (1, 2), layouts),
        lax.reduce_window(x, -np.inf, lax.max, (2, 2), (1, 2), "SAME"),
        jax.grad(lambda x: lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 2), "VALID").sum())(
            x
        ),
        x[i],
        x.at[i, 1].add(2.5),
        jnp.sort(x, 0),
        jnp.argmax(x, 1),
        lax.pad(x[1::2, ::-1], x[0, 0], [(1, -1, 2), (0, 3, 0)]),
        lax.dynamic_slice(x, (i[0], i[1]), (2, 2)),
        lax.fori_loop(0, 3, lambda _, y: lax.cond(y[0, 0] > 0, jnp.sin, jnp.cos, y), x),
        jnp.fft.rfft(x),
        jnp.linalg.solve(x @ x.T, x),
        lax.reduce_precision(x, 5, 3),
    )


X = np.random.default_rng(0).standard_normal((4, 6), np.float32)
INDICES = np.array([3, 0, 3], np.int32)


@pytest.fixture(scope="module")
def many_ops_text():
    return lower(many_ops, X, INDICES)


@pytest.mark.parametrize("version", VERSIONS)
def test_each_version_gives_the_program_of_the_text(many_ops_text, tmp_path, version):
    assert_same_program(tmp_path, serialize(many_ops_text, version))


@pytest.mark.parametrize("version", ["0.9.0", "1.0.0", NEWEST])
def test_results_are_those_of_the_text(many_ops_text, version):
    got, want = (run(p, X, INDICES) for p in (serialize(many_ops_text, version), many_ops_text))
    for one, other in zip(got, want, strict=True):
        assert_close(one, other, rtol=0)


def test_the_newest_version_is_not_behind_jaxlib():
    header = (ROOT / "lib/Import/Bytecode/Vhlo/Versions.h").read_text()
    assert int(re.search(r"newestVersion = \{1, (\d+),", header)[1]) >= MINOR


def test_types_and_attributes(tmp_path):
    narrow = "i2 ui2 i4 ui4 f4E2M1FN f6E2M3FN f6E3M2FN f8E3M4 f8E4M3 f8E4M3FN f8E4M3FNUZ"
    narrow += " f8E4M3B11FNUZ f8E5M2 f8E5M2FNUZ f8E8M0FNU"
    elements = (narrow + " i8 ui8 i16 ui16 i32 ui32 i64 ui64 bf16 f16 f32 f64").split()
    constants = "\n".join(
        f"stablehlo.constant dense<{'[1.0, 2.0]' if 'f' in element else '[1, 0]'}>"
        f" : tensor<2x{element}>"
        for element in elements
    )
    text = f"""
    module @named attributes {{mhlo.num_replicas = 1 : i32, user.list = array<i64: 1, 2>}} {{
      func.func private @declared(tensor<*xf32>, tuple<tensor<i1>, tuple<>>, !stablehlo.token,
          tensor<?x2xcomplex<f64>, #stablehlo.bounds<3, ?>>, memref<2xf32>,
          !stablehlo.future<tensor<f32>, tensor<i8>>)
      func.func @main(%x: tensor<2x3xf32> {{tf.aliasing_output = 0 : i32, mhlo.memory_kind = "a"}},
                      %y: tensor<3xf32> {{jax.buffer_donor = true}})
          -> (tensor<2x3xf32> {{mhlo.layout_mode = "default"}}) {{
        {constants}
        stablehlo.constant dense<[-2, 1]> : tensor<2xi4>
        stablehlo.constant dense<(1.0, -0.0)> : tensor<9xcomplex<f32>>
        stablehlo.constant dense<> : tensor<0x2xf32>
        stablehlo.exponential %y {{result_accuracy = #stablehlo.result_accuracy<atol = 1.0e-7,
            rtol = 0.1, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>}}
            : tensor<3xf32>
        stablehlo.dot_general %x, %y, contracting_dims = [1] x [0], algorithm = <
            lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32,
            lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3,
            allow_imprecise_accumulation = false>
            : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2xf32>
        "stablehlo.collective_permute"(%y) {{source_target_pairs = dense<0> : tensor<1x2xi64>,
            channel_handle = #stablehlo.channel_handle<handle = 3, type = 0>}}
            : (tensor<3xf32>) -> tensor<3xf32>
        %r = stablehlo.custom_call @target(%x) {{
            api_version = 4 : i32, has_side_effect = true, called_computations = [@declared],
            backend_config = {{index = 18446744073709551615 : ui64, on = false, text = "a\\00b"}},
            mhlo.backend_config = {{scale = -0.5 : f32, mode = 200 : ui8, unit}},
            operand_layouts = [dense<[0, 1]> : tensor<2xindex>],
            result_layouts = [dense<[1, 0]> : tensor<2xindex>],
            output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [],
                operand_index = 0, operand_tuple_indices = []>]}}
            : (tensor<2x3xf32>) -> tensor<2x3xf32>
        return %r : tensor<2x3xf32>
      }}
    }}"""
    assert_same_program(tmp_path, serialize(text))


@pytest.mark.parametrize("size", [0, 1, 2, 8, 9, 200])
@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_boolean_constants(size, share):
    mask = np.random.default_rng(size).random(size) < share
    artifact = serialize(lower(lambda x: x ^ mask, mask))
    assert_close(run(artifact, np.zeros(size, bool))[0], mask)


def test_resources():
    text = """func.func @main() -> tensor<2xf32> {
      %c = stablehlo.constant dense_resource<weights> : tensor<2xf32>
      return %c : tensor<2xf32>
    }
    {-# dialect_resources: { builtin: { weights: "0x400000000000803F00000040" } } #-}"""
    check_text(serialize(text), [], np.array([1, 2], np.float32))


@pytest.mark.skipif(MINOR < 26, reason="this StableHLO has no scales of blocks")
def test_ops_of_the_latest_versions(tmp_path):
    text = """
    func.func @main(%a: tensor<5x16xi8>, %b: tensor<4x3xi8>, %s: tensor<5x4xf32>) {
      stablehlo.dot_general %a, %b, [%s, %b], contracting_dims = [1] x [0] {
          block_scaling_config =
              #stablehlo.block_scaling_config<lhs = <scale_idx = 2, block_sizes = [1, 4]>>,
          sparsity_config = #stablehlo.sparsity_config<
              rhs = <num_non_zero = 1, block_size = 4, dimension = 0, stride = 1, idx = 3>>}
          : (tensor<5x16xi8>, tensor<4x3xi8>, tensor<5x4xf32>, tensor<4x3xi8>) -> tensor<5x3xf32>
      %e = stablehlo.exp2 %s : tensor<5x4xf32>
      %l = stablehlo.log2 %s : tensor<5x4xf32>
      stablehlo.fma %s, %e, %l : tensor<5x4xf32>
      return
    }"""
    assert_same_program(tmp_path, serialize(text))


def special_functions(x):
    return jnp.sinh(x), jax.scipy.special.erf(x), lax.top_k(x, 2), jnp.linalg.cholesky(x @ x.T)


def test_an_export_with_symbolic_sizes():
    shape = jax.ShapeDtypeStruct(export.symbolic_shape("n, 6"), np.float32)
    artifact = export.export(jax.jit(special_functions))(shape).mlir_module_serialized
    check_text(artifact, [X], special_functions(X))


def wrap_as_export(artifact):
    """A FlatBuffer as `Exported.serialize()` gives, which needs a package that we lack."""
    offsets = struct.pack("<16H", 32, 8, *[0] * 13, 4)
    return struct.pack("<I", 36) + offsets + struct.pack("<iII", 32, 4, len(artifact)) + artifact


def test_a_whole_serialised_export():
    artifact = export.export(jax.jit(jnp.negative))(X).mlir_module_serialized
    check_text(wrap_as_export(artifact), [X], -X)


def export_sharded(devices):
    mesh = AbstractMesh((devices,), ("i",), (AxisType.Auto,))
    rows = PartitionSpec("i")

    def function(x):
        x = lax.with_sharding_constraint(x, NamedSharding(mesh, rows))
        return jax.shard_map(
            lambda y: y - y.max(1, keepdims=True), mesh=mesh, out_specs=rows, in_specs=rows
        )(x)

    shape = jax.ShapeDtypeStruct(X.shape, X.dtype, sharding=NamedSharding(mesh, rows))
    return export.export(jax.jit(function))(shape).mlir_module_serialized


def test_a_mesh_of_one_device():
    check_text(export_sharded(1), [X], X - X.max(1, keepdims=True))


def test_a_mesh_of_several_devices_is_read_and_refused(tmp_path):
    artifact = export_sharded(2)
    assert_same_program(tmp_path, artifact)
    with pytest.raises(tensor_opt.CompileError, match="devices, but a program runs on one"):
        tensor_opt.compile(artifact)


def test_shardy_around_every_kind_of_type(tmp_path):
    types = "tensor<2xf8E4M3FN>, tensor<?xui8, #stablehlo.bounds<4>>, !stablehlo.token"
    text = f"""
    sdy.mesh @mesh = <["a"=4, "b"=2], device_ids=[7, 6, 5, 4, 3, 2, 1, 0]>
    func.func @main(%x: tensor<2xf8E4M3FN>, %y: tensor<?xui8, #stablehlo.bounds<4>>,
                    %t: !stablehlo.token, %z: tensor<8x8xf32> {{sdy.sharding =
        #sdy.sharding<@mesh, [{{"a":(1)2, ?}}p1, {{?}}], replicated={{"b"}}>}}) -> ({types}) {{
      %r:3 = sdy.named_computation<"f">(%x, %y, %t) (%a: tensor<2xf8E4M3FN>,
          %b: tensor<?xui8, #stablehlo.bounds<4>>, %c: !stablehlo.token) {{
        sdy.return %a, %b, %c : {types}
      }} : ({types}) -> ({types})
      return %r#0, %r#1, %r#2 : {types}
    }}"""
    assert_same_program(tmp_path, serialize(text))


def test_tools_run_an_artifact_without_a_warning(tmp_path):
    path = tmp_path / "program.mlirbc"
    path.write_bytes(serialize(lower(lambda x: x + x, np.ones(2, np.float32))))
    done = run_tool("tensor-run", path, "--input=2xf32=1 2", "--expected-output=2xf32=2 4")
    assert (done.returncode, done.stderr) == (0, "")
    assert "topt.add" in run_tool("tensor-opt", path, "--topt-import", check=True).stdout


def test_an_error_names_the_line_of_python():
    def function(x):
        return jax.ffi.ffi_call("absent", jax.ShapeDtypeStruct(x.shape, x.dtype))(x)

    artifact = serialize(jax.jit(function).lower(X).as_text(debug_info=True))
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(
        tensor_opt.CompileError, match=rf"artifacts\.py:{line}:\d+: error: .*absent"
    ):
        tensor_opt.compile(artifact)


def test_a_newer_version():
    artifact = serialize(lower(jnp.floor, X), "1.0.0").replace(b"_v1.0.0", b"_v1.99.0")
    check_text(artifact, [X], np.floor(X))
    with pytest.raises(tensor_opt.CompileError, match=r"'vhlo\.floor_v9' .* StableHLO 1\.99\.0"):
        tensor_opt.compile(artifact.replace(b"floor_v1", b"floor_v9"))


def test_ops_of_unstable_dialects_are_named():
    text = """func.func @main(%x: tensor<4xf32>) {
      chlo.top_k(%x, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
      return
    }"""
    with pytest.raises(tensor_opt.CompileError, match=r"'chlo\.top_k' cannot be read from a port"):
        tensor_opt.compile(serialize(text))


def test_what_nests_too_deep_or_doubles_is_refused():
    def serialize_attribute(levels, copies):
        with make_ir_context(), ir.Location.unknown():
            module, attribute = ir.Module.create(), ir.UnitAttr.get()
            for _ in range(levels):
                attribute = ir.ArrayAttr.get([attribute] * copies)
            module.operation.attributes["user.nest"] = attribute
            return stablehlo.serialize_portable_artifact(module, NEWEST, True)

    with pytest.raises(tensor_opt.CompileError, match="nest more than 1000 deep"):
        tensor_opt.compile(serialize_attribute(1100, 1))
    with pytest.raises(tensor_opt.CompileError, match="far larger than the file"):
        tensor_opt.compile(serialize_attribute(20, 2))


def test_every_cut_is_an_error():
    artifact = serialize(lower(jnp.sort, X))
    for length in range(len(b"ML.R.StableHLO_v"), len(artifact), 3):
        with pytest.raises(tensor_opt.CompileError, match="damaged or cut short"):
            tensor_opt.compile(artifact[:length])


def test_damage_is_an_error_or_another_program(full):
    artifact = export_sharded(1)
    random, errors, rounds = np.random.default_rng(0), 0, 5000 if full else 400
    for _ in range(rounds):
        damaged = bytearray(artifact)
        damaged[random.integers(len(MAGIC), len(damaged))] ^= 1 << random.integers(8)
        try:
            tensor_opt.compile(bytes(damaged), optimize=False)
        except tensor_opt.CompileError:
            errors += 1
    assert errors > rounds / 8
