"""jax.lax."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sweep.table import NEWEST, NO_PROGRAM, OLDEST, Table
from sweep.values import (
    CUBE,
    INDICES,
    KEY,
    MASK,
    POSITIVE,
    POSITIVE2,
    SIGNED_UNIT,
    SPECIAL,
    SQUARE,
    UNIT,
    M,
    N,
    V,
    X,
    Y,
    Z,
    i32,
    normal,
)  # fmt: skip

table = Table(lax)
add = table.add
table.only_in(OLDEST, "precv psend")
table.only_in(
    NEWEST,
    "acospi asinpi atan2pi atanpi block_slice block_update cospi dot_general_ext exp2m1 fma fmuladd "
    "log2 log2p1 nd_loop one_minus_square polynomial psum_scatter_start sinpi tanpi",
)

# Elementwise.
add("abs asinh atan bessel_i0e bessel_i1e cbrt ceil cos cosh erf erfc exp exp2 expm1 floor", X)
add("logistic neg reciprocal round sign sin sinh square tan tanh", X)
add("atanpi cospi exp2m1 one_minus_square sinpi", X)
add("tanpi", UNIT * 0.45)
add("acos acospi asin asinpi atanh erf_inv", SIGNED_UNIT)
add("acosh", POSITIVE + 1)
add("digamma lgamma log log1p log2 log2p1 rsqrt sqrt", POSITIVE)
add("is_finite", SPECIAL)
add("conj imag real", Z)
add("add atan2 atan2pi complex div max min mul rem sub", X, Y)
add("fma fmuladd", X, Y, UNIT)
add("polynomial", X, list(V[:4]))
add("nextafter", X, Y, gained="grad")
add("eq ge gt le lt ne", X.round(), Y.round())
add("pow", POSITIVE, Y)
add("integer_pow", X, -3)
add("igamma igammac", POSITIVE, POSITIVE2)
add("igamma_grad_a random_gamma_grad", POSITIVE, POSITIVE2, without="grad")
add("betainc", UNIT, via=lambda f, x: f(POSITIVE, POSITIVE2, x))
add("polygamma", POSITIVE, via=lambda f, x: f(N.astype(x.dtype), x))
add("zeta", POSITIVE + 1.5, POSITIVE2, without="grad")
add("bitwise_not clz population_count", M)
add("bitwise_and bitwise_or bitwise_xor div rem shift_left shift_right_arithmetic", M, N)
add("shift_right_logical", M, N)
add("mulhi", M << 24, N << 20)
add("clamp", -UNIT, X, POSITIVE)
add("select", MASK, X, Y)
add("select_n", N % 3, X, Y, UNIT)
add("bitcast_convert_type", X, jnp.uint8)
add("convert_element_type", X, jnp.bfloat16)
add("reduce_precision", X, 5, 10)
add("optimization_barrier stage stop_gradient", X)

# Moving data.
add("broadcast", X, (2,))
add("broadcast_in_dim", X, (4, 2, 11), (0, 2))
add("broadcast_like", V, X)
add("broadcast_to_rank", X, 4)
add("collapse", CUBE, 1)
add("concatenate", [X, Y], 1)
add("stack", [X, Y])
add("unstack", X)
add("split", X, (1, 3))
add("expand_dims rev", X, (1,))
add("squeeze", X[:1], (0,))
add("reshape", X, (2, 22), (1, 0))
add("transpose", CUBE, (2, 0, 1))
add("tile", X, (2, 3))
add("pad", X, V[0], ((1, -1, 0), (-2, 3, 2)))
add("slice", X, (1, 2), (4, 11), (2, 3))
add("slice_in_dim", X, 1, 3)
add("index_in_dim", X, 2)
add("dynamic_index_in_dim", X, np.int32(2))
add("dynamic_slice", X, i32(1, 9), (2, 4))
add("dynamic_slice", V[0], (), ())
add("dynamic_slice_in_dim", X, np.int32(1), 2)
add("dynamic_update_slice", X, Y[:2, :4], i32(1, 9))
add("dynamic_update_slice", V[0], V[1], ())
add("dynamic_update_index_in_dim dynamic_update_slice_in_dim", X, Y[:1], np.int32(2), 0)
add("block_slice", X, (2, 3), list(i32(1, 2)))
add("block_update", X, Y[:2, :3], list(i32(1, 2)))
add("index_take", X, [INDICES], (1,))
add("gather", X, INDICES[:, None], lax.GatherDimensionNumbers((1,), (0,), (0,)), (1, 5))
ROWS = lax.ScatterDimensionNumbers((1,), (0,), (0,))
add("scatter scatter_add scatter_max scatter_min scatter_sub", X, INDICES[:, None], Y[:3], ROWS)
add("scatter_mul", X, INDICES[:, None], Y[:3], ROWS, unique_indices=True)
add("scatter_apply", X, INDICES[:, None], jnp.sin, ROWS, update_shape=(3, 11), without="grad")

# Making arrays.
add("iota", jnp.float32, 11)
add("broadcasted_iota", jnp.int32, (4, 11), 1)
add("empty", (4, 11), jnp.float32, via=lambda f, *args: f(*args).at[:].set(1))
add("full", (4, 11), V[0])
add("full_like", X, V[0])
add("shape_as_value", (4, 11))
add("rng_bit_generator", np.tile(KEY, 2), (4, 11))
# Its stream is the implementation's choice, so only the range can be compared.
add("rng_uniform", via=lambda f: jnp.floor(f(2.0, 3.0, (4, 11))))

# Reductions, scans and sorts.
add("argmax argmin", X, 1, jnp.int32)
add("reduce_max reduce_min reduce_prod reduce_sum", X, (1,))
add("reduce_and reduce_or reduce_xor", M, (0,))
add("reduce", X, 0.0, jnp.hypot, (1,))
add("reduce_window", X, -np.inf, lax.max, (2, 3), (1, 2), "SAME")
add("reduce_window", X, 0.0, lax.add, (2, 3), (1, 2), "VALID", (1, 2), (2, 1))
add("cumlogsumexp cummax cummin cumprod cumsum", X, 1)
add("associative_scan", jnp.add, X, axis=1)
add("sort", X)
add("sort_key_val", N, X)
add("approx_max_k approx_min_k top_k", X, 3)

# Products.
IMAGE, KERNEL = normal(2, 4, 6, 11), normal(4, 4, 3, 2)
add("dot", X, Y.T)
add("batch_matmul", CUBE, CUBE.mT)
add("dot_general", CUBE, CUBE, (((1,), (1,)), ((0,), (0,))))
add("scaled_dot", *(x.astype(jnp.bfloat16) for x in (X, Y.T)), without="grad")
add("ragged_dot", X.T, CUBE, i32(4, 7))
RAGGED = lax.RaggedDotDimensionNumbers((((1,), (1,)), ((), ())), (0,), (0,))
add("ragged_dot_general", X.T, CUBE, i32(4, 7), RAGGED)
add("conv", IMAGE, KERNEL, (1, 2), "SAME")
add("conv_general_dilated", IMAGE, KERNEL[:, :2], (2, 1), "SAME", feature_group_count=2)
add("conv_with_general_padding", IMAGE, KERNEL, (1, 1), ((2, -1), (0, 1)), (2, 1), (1, 2))
add("conv_transpose", IMAGE, normal(3, 2, 11, 4), (2, 2), "SAME")
add("conv_general_dilated_patches", IMAGE, (3, 2), (1, 2), "VALID")
add("conv_general_dilated_local", IMAGE, normal(3, 24, 4, 10), (1, 1), "VALID", (3, 2))
add("fft", Z, lax.FftType.FFT, (11,))

# Control flow.
add("cond", np.True_, jnp.sin, jnp.exp, X)
add("switch", np.int32(1), [jnp.sin, jnp.exp, jnp.tanh], X)
add("fori_loop", 0, 20, lambda i, x: jnp.sin(x) + i, X)
add("nd_loop", (3, 4), lambda i, j, x: jnp.sin(x) * i + j, X, without="grad")
add("while_loop", lambda x: x.sum() < 900, lambda x: x * 1.03, POSITIVE, without="grad")
add("scan", lambda carry, x: (jnp.tanh(carry + x), carry * x), X[:, 0], Y.T)
add("map", jnp.cumsum, X)
add("platform_dependent", X, cpu=jnp.sin, default=jnp.cos)
add("composite", X, via=lambda f, x: f(jnp.sin, "my.sine")(x), without="vmap grad")
add(
    "custom_linear_solve",
    SQUARE,
    V[:5],
    via=lambda f, a, b: f(
        lambda x: a @ x,
        b,
        lambda _, b: jnp.linalg.solve(a, b),
        lambda _, b: jnp.linalg.solve(a.T, b),
    ),
)
add(
    "custom_root",
    POSITIVE,
    via=lambda f, a: f(lambda x: x * x - a, a, lambda *_: jnp.sqrt(a), lambda g, y: y / g(a**0)),
)
add("create_token", X, via=lambda f, x: (f(), x)[1])
add("after_all", X, via=lambda f, x: (f(lax.create_token()), x)[1])
add("dce_sink", X, via=lambda f, x: (f(x * x), x)[1])


def on_one_device(function, x):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "i")
    return function(x, jax.NamedSharding(mesh, jax.P("i")))


def over_vmap_axis(function, x, *args, **kwargs):
    return jax.vmap(lambda row: function(row, "i", *args, **kwargs), axis_name="i")(x)


add("with_sharding_constraint", X, via=on_one_device)

# Over an axis of vmap, a collective is ordinary arithmetic.
add("all_gather pmean psum", X, via=over_vmap_axis)
add("pmax pmin", X, via=over_vmap_axis, without="grad")
add("psum_scatter", X[:, :4], via=over_vmap_axis)
add("all_to_all", X[:, :4], 0, 0, via=over_vmap_axis)
add("pswapaxes", X[:, :4], 0, via=over_vmap_axis)
add("ppermute", X, [(0, 1), (1, 2), (2, 3), (3, 0)], via=over_vmap_axis)
add("pshuffle", X, [2, 0, 3, 1], via=over_vmap_axis)
add("axis_index axis_size", X, via=lambda f, x: over_vmap_axis(lambda row, i: row * f(i), x))

table.leave_out(
    "Supported on a mesh of one device, and tested there",
    "pcast psum_scatter_start ragged_all_to_all",
)
table.leave_out("JAX lowers them only for a GPU", "pbroadcast precv psend")
table.leave_out(
    "Supported, but tested against numpy, since XLA:CPU cannot run it", "dot_general_ext"
)
table.leave_out(
    NO_PROGRAM,
    "broadcast_shapes conv_dimension_numbers conv_general_permutations conv_general_shape_tuple "
    "conv_shape_tuple conv_transpose_shape_tuple dtype padtype_to_pads reduce_window_shape_tuple",
)
