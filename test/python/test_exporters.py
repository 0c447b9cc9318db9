"""The custom calls and attributes of JAX's rarer features, of TensorFlow and of Reactant."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from jax import lax
from jax.experimental import sparse

import tensor_opt
from harness import GPU, assert_close, check_jax, check_text, lower, run, run_tool

X = np.arange(8, dtype=np.float32).reshape(4, 2)
NAMES = {"f": "f32", "d": "f64", "F": "complex<f32>", "D": "complex<f64>", "i": "i32"}


def random(dtype, *shape):
    real, imaginary = np.random.default_rng(len(shape)).normal(size=(2, *shape)) * 4
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{NAMES[array.dtype.char]}>"


def call(target, arguments, results, attributes=""):
    """As TensorFlow prints it: several results are one tuple."""
    names = [f"%a{i}" for i in range(len(arguments))]
    types = [type_of(argument) for argument in arguments]
    result = f"tuple<{', '.join(map(type_of, results))}>" if results[1:] else type_of(results[0])
    return f"""func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
      %r = stablehlo.custom_call @"{target}"({", ".join(names)}) {{{attributes}}}
          : ({", ".join(types)}) -> {result}
      return %r : {result}
    }}"""


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("shape", [(5, 3), (2, 4, 4), (2, 3, 5)])
def test_qr_and_its_reflectors(dtype, shape):
    a, k = random(dtype, *shape), min(shape[-2:])
    packed, taus = run(call("Qr", [a], [a, a[..., 0, :k]]), a)
    reflectors = packed[..., :k]
    text = call("ProductOfElementaryHouseholderReflectors", [reflectors, taus], [reflectors])
    q, r = np.linalg.qr(a)
    assert_close(np.triu(packed[..., :k, :]), r)
    check_text(text, [reflectors, taus], q)


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("triangle", "LU")
def test_eigh_reads_one_triangle(dtype, triangle):
    a = random(dtype, 2, 5, 5)
    values = np.linalg.eigvalsh(a[0], triangle)
    half = np.tril(a[0], -1) if triangle == "L" else np.triu(a[0], 1)
    whole = half + half.conj().T + np.diag(a[0].diagonal().real)
    a[1, 2, 2] = np.nan
    options = f'backend_config = "{int(triangle == "L")},1,100,0.000001"'
    v, w = run(call("Eigh", [a], [a, a[:, 0].real], options), a)
    assert_close(w[0], values)
    assert_close((v[0] * w[0]) @ v[0].conj().T, whole)
    assert np.isnan(w[1]).all()


@pytest.mark.parametrize("shape", [(5, 3), (2, 4, 4), (3, 20), (20, 20)])
def test_lu_decomposition(shape):
    a = random("d", *shape)
    expected = [np.asarray(part) for part in lax.linalg.lu(a)]
    assert_close(scipy.linalg.lu_factor(a)[1].astype("i"), expected[1])
    check_text(call("LuDecomposition", [a], expected), [a], expected)


def multiply_csr(entries, columns, starts, dense):
    shape = len(starts) - 1, len(dense)
    return sparse.BCSR((entries, columns, starts), shape=shape) @ dense


@pytest.mark.parametrize("target", ["cpu", GPU])
@pytest.mark.parametrize(
    ("dtype", "index", "columns"),
    [("f", "i", ()), ("d", "l", (3,)), ("F", "i", (2,)), ("i", "i", ())],
)
def test_a_sparse_product(dtype, index, columns, target):
    matrix = random(dtype, 9, 7) * (random("d", 1, 9, 7)[0] > 0)
    matrix[[0, 4, 5, 8]] = 0
    csr = scipy.sparse.csr_array(matrix)
    # JAX pads the entries, with columns that are out of range.
    entries = np.append(csr.data, np.full(2, 7 if dtype == "i" else np.nan, dtype))
    indices = np.append(csr.indices, [7, 7]).astype(index), csr.indptr.astype(index)
    dense = random(dtype, 7, *columns)
    text = lower(multiply_csr, entries, *indices, dense)
    assert "cpu_csr_sparse_dense_ffi" in text
    check_text(text, [entries, *indices, dense], matrix @ dense, target)


@pytest.mark.parametrize(("rows", "inner"), [(3, 2), (0, 2), (3, 0)])
def test_a_sparse_product_with_no_entries(rows, inner):
    arguments = [np.zeros(0, "f"), np.zeros(rows + 1, "i"), np.zeros(0, "i"), np.ones(inner, "f")]
    zeros = np.zeros(rows, "f")
    check_text(call("cpu_csr_sparse_dense_ffi", arguments, [zeros]), arguments, zeros)


@pytest.mark.parametrize(
    ("target", "arguments", "message"),
    [
        ("Eigh", [X[:2]], "backend_config"),
        ("cpu_csr_sparse_dense_ffi", [X[0], X[0], X[0], X], "needs vectors of the entries"),
        ("cpu_csr_sparse_dense_ffi", [X[0], *[X[0].astype("i")] * 2, X[None]], "dense vector"),
        ("all-gather-start", [X], "mhlo.frontend_attributes"),
    ],
)
def test_a_call_that_does_not_fit(target, arguments, message):
    with pytest.raises(tensor_opt.CompileError, match=message):
        tensor_opt.compile(call(target, arguments, [X]))


def test_values_that_are_only_kept_or_ordered():
    def function(x):
        lax.dce_sink(jnp.exp(x), prevent_mlir_dce=True)
        jax.ffi.ffi_call("control_dep", (), has_side_effect=True)(x + 1, x * 2)
        return x * 2

    assert "@dce_sink" in lower(function, X)
    check_jax(function, X, expected=X * 2)


def test_pinned_buffers():
    text = """
    func.func private @pass(%b: memref<4x2xf32>) -> memref<4x2xf32> { return %b : memref<4x2xf32> }
    func.func @main(%x: tensor<4x2xf32>) -> tensor<4x2xf32> {
      %unused = stablehlo.custom_call @CreateBuffer() : () -> memref<3xi32>
      %0 = stablehlo.custom_call @Pin(%x) : (tensor<4x2xf32>) -> memref<4x2xf32>
      %1 = call @pass(%0) : (memref<4x2xf32>) -> memref<4x2xf32>
      %2 = stablehlo.custom_call @Unpin(%1) : (memref<4x2xf32>) -> tensor<4x2xf32>
      return %2 : tensor<4x2xf32>
    }"""
    check_text(text, [X], X)


@pytest.mark.skipif(jax.__version_info__ < (0, 12), reason="no pinned refs")
def test_a_pinned_ref():
    def function(x):
        ref = jax.new_ref(x, pin=True)
        ref[0] += 1
        return jax.freeze(ref)

    check_jax(function, X, expected=X + np.float32([[1], [0], [0], [0]]))


def test_an_asynchronous_update():
    arguments = [X, -X[2:3], np.array(2, "i"), np.array(0, "i")]
    expected = X * np.float32([[1], [1], [-1], [1]])
    check_text(call("xla.async_dynamic_update_slice_start", arguments, [X]), arguments, expected)


@pytest.mark.parametrize(
    "target",
    [
        "xla.async_dynamic_update_slice_done",
        "xla.sdy.GlobalToLocalShape",
        "xla.sdy.LocalToGlobalShape",
        "xla.sdy.PropagationBarrier",
    ],
)
def test_a_call_that_gives_its_operand(target):
    check_text(call(target, [X], [X]), [X], X)


REACTANT = """
#activity = #enzyme<activity enzyme_dup>
module @reactant_twice... attributes {mhlo.num_replicas = 1 : i64, other.a = #other.b<"}", [1]>} {
  func.func @main(%x: tensor<4x2xf32> {enzymexla.memory_effects = [], enzyme.a = [#activity]})
      -> (tensor<4x2xf32> {enzyme.b = !enzyme.Cache<f32>})
      attributes {enzymexla.memory_effects = ["read"], enzyme.c = #enzyme.mode} {
    %0 = stablehlo.add %x, %x {enzymexla.no_nan = [#enzymexla<guaranteed NOTGUARANTEED>]}
        : tensor<4x2xf32>
    return {enzyme.d = #activity} %0 : tensor<4x2xf32>
  }
}"""


def test_attributes_of_dialects_that_we_do_not_know():
    check_text(REACTANT, [X], 2 * X)
    imported = run_tool("tensor-opt", "--topt-import", stdin=REACTANT)
    assert "topt.add" in imported.stdout, imported.stderr
    # They may be a host's own.
    assert "#enzyme.mode" in imported.stdout and "!enzyme.Cache" in imported.stdout
    for flags in ["--emit=asm"], ["--emit=ptx", "--target=cuda"]:
        run_tool("tensor-opt", *flags, stdin=REACTANT, check=True)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('func.func @main() { "enzyme.dump"() : () -> ()\n return }', "enzyme.dump"),
        ("func.func @main(%x: !enzyme.Cache<f32>) { return }", "enzyme.Cache"),
        ("func.func @main(%x: tensor<2x!enzyme.Cache>) { return }", "enzyme.Cache"),
    ],
)
def test_their_ops_and_types_are_refused(text, name):
    with pytest.raises(tensor_opt.CompileError, match=name):
        tensor_opt.compile(text)
