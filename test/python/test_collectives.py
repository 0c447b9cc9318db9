"""Collectives on a mesh of one device."""

import jax
import numpy as np
import pytest
from jax import lax
from jax._src.lax import parallel
from jaxlib.mlir.dialects import stablehlo

import tensor_opt
from harness import GPU, check_jax, check_text, lower

X = np.arange(1, 13, dtype=np.float32).reshape(6, 2)
T = "tensor<6x2xf32>"


def on_mesh(function):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "i")
    return jax.shard_map(function, mesh=mesh, in_specs=jax.P(), out_specs=jax.P(), check_vma=False)


CASES = {
    "psum": (lambda x: lax.psum(x, "i"), X),
    "pmax of two": (lambda x: lax.pmax((x, x[0] * 2), "i"), (X, X[0] * 2)),
    "pmean": (lambda x: lax.pmean(x, "i"), X),
    "all_gather": (lambda x: lax.all_gather(x, "i", axis=1), X[:, None]),
    "psum_scatter": (lambda x: lax.psum_scatter(x[:1], "i"), X[0]),
    "all_to_all": (lambda x: lax.all_to_all(x, "i", 0, 1, tiled=True), X),
    "ppermute": (lambda x: lax.ppermute(x, "i", [(0, 0)]), X),
    "ppermute to nobody": (lambda x: lax.ppermute(x, "i", []), 0 * X),
    "pcast": (lambda x: lax.pcast(x, "i", to="varying"), X),
    "axis_index": (lambda x: x + lax.axis_index("i"), X),
    "gradient": (jax.grad(lambda x: lax.psum((x * x).sum(), "i")), 2 * X),
    "psum_scatter_start": (lambda x: parallel.psum_scatter_start(x, "i", tiled=True).done(), X),
    "all_gather_start": (lambda x: parallel.all_gather_start(x, "i").done(), X[None]),
    "all_to_all_start": (lambda x: parallel.all_to_all_start(x, "i", 0, 1, tiled=True).done(), X),
    "ppermute_start": (lambda x: parallel.ppermute_start(x, "i", [(0, 0)]).done(), X),
}


@pytest.mark.parametrize(("function", "expected"), CASES.values(), ids=CASES)
def test_in_shard_map(function, expected):
    check_jax(on_mesh(function), X, expected=expected, rtol=0)
    # As the plugin gets it.
    module = jax.jit(on_mesh(function)).lower(X).compiler_ir()
    artifact = stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version(), True)
    check_text(artifact, [X], expected, rtol=0)


def test_in_pmap():
    function = jax.pmap(lambda x: x / lax.psum(x.sum(), "i"), "i")
    check_text(function.lower(X[None]).as_text(), [X[None]], X[None] / X.sum())


@pytest.mark.parametrize("target", ["cpu", GPU])
def test_ragged_all_to_all(target):
    sources, sizes, places = np.int32([[4, 0, 3], [2, 1, 0], [0, 4, 2]])
    arguments = X, -X[:5], sources, sizes, places, sizes
    text = lower(on_mesh(lambda *a: lax.ragged_all_to_all(*a, axis_name="i")), *arguments)
    check_text(text, arguments, np.stack([X[4], X[5], -X[2], -X[3], X[0]]), target, rtol=0)


SUM = """({^bb0(%a: tensor<f64>, %b: tensor<f64>):
  %s = stablehlo.add %a, %b : tensor<f64>
  stablehlo.return %s : tensor<f64>})"""


def program(op, attributes, region="", result=T, devices=1, operands="%x", types=T):
    return f"""module attributes {{mhlo.num_partitions = {devices} : i32}} {{
      func.func @main(%x: {T}) -> {result} {{
        %root = stablehlo.constant dense<0> : tensor<1xi32>
        %y = "stablehlo.{op}"({operands}) {region} {{{attributes}}} : ({types}) -> {result}
        return %y : {result}
      }} }}"""


ALONE = "replica_groups = dense<0> : tensor<1x1xi64>"
ROOTED = {"operands": "%x, %root", "types": f"{T}, tensor<1xi32>"}


def test_what_jax_does_not_emit_for_a_cpu():
    everyone = "replica_groups = dense<> : tensor<0x0xi64>"
    for text in (
        program("collective_broadcast", ALONE),
        program("collective_broadcast", ALONE + ", has_dynamic_root = true", **ROOTED),
        program("cross-replica-sum", everyone),
    ):
        check_text(text, [X], X, rtol=0)
    for op in "all_reduce", "collective_reduce":
        check_text(program(op, everyone, SUM, "tensor<6x2xf64>"), [X], X.astype("d"), rtol=0)


@pytest.mark.parametrize(
    "text",
    [
        program("collective_broadcast", "replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>"),
        program("collective_broadcast", "replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>"),
        program("collective_broadcast", ALONE, devices=2),
        program("all_gather", "replica_groups = #stablehlo.replica_group_mesh_axes<mesh = @m>"),
        program("collective_permute", "source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>"),
        program(
            "custom_call",
            r"""call_target_name = "all-reduce-start", mhlo.frontend_attributes =
                {async_collective_config = "{\"replica_groups\": [[0, 1]]}"}""",
        ),
    ],
    ids=range(6),
)
def test_several_devices_are_refused(text):
    with pytest.raises(tensor_opt.CompileError, match="over several devices") as raised:
        tensor_opt.compile(text)
    assert raised.value.line == 4
