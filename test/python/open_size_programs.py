"""JAX functions to export with symbolic shapes, for tests of code that serves every size."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

# The values of the symbols n and m at which each program is run.
SIZES = [(5, 7), (1, 1), (2, 3), (17, 2), (3, 60)]


def attention(q, k):
    causal = jnp.arange(q.shape[-2])[:, None] >= jnp.arange(k.shape[-2])
    return jax.nn.softmax(jnp.where(causal, q @ k.mT, -1e9)) @ k


def transformer_layer(x, qkv, out, up, down):
    def normalize(x):
        x = x - x.mean(-1, keepdims=True)
        return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    batch, length, width = x.shape
    q, k, v = (normalize(x) @ qkv).reshape(batch, length, 3, 2, -1).transpose(2, 0, 3, 1, 4)
    causal = jnp.tril(jnp.ones((length, length), bool))
    weights = jax.nn.softmax(jnp.where(causal, q @ k.mT / 4, -1e9))
    x = x + (weights @ v).transpose(0, 2, 1, 3).reshape(batch, length, width) @ out
    return x + jax.nn.gelu(normalize(x) @ up) @ down


def recurrence(xs, w):
    return lax.scan(lambda h, x: (jnp.tanh(h @ w + x),) * 2, jnp.zeros_like(w[0]), xs)[1]


def max_pool(x):
    return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 2), (1, 2, 2), "SAME")


def convolve(x, w, strides=(2,), padding="SAME", **options):
    return lax.conv_general_dilated(x, w, strides, padding, **options)


def gradient(function, *argnums):
    return jax.grad(lambda *x: jnp.sin(function(*x)).sum(), argnums or 0)


def indices_of(x, count):
    """Integers below `count`, and a few outside."""
    return (x * 1000).astype(jnp.int32) % (count + 2) - 1


def positive_definite(a):
    return a @ a.mT + 4 * jnp.eye(a.shape[-2], dtype=a.dtype)


def window(x, size, stride=1, padding=(0, 0)):
    return lax.reduce_window(x, 0.0, lax.add, (size, 1), (stride, 1), (padding, (0, 0)))


def random_bits(algorithm, dtype):
    state = np.uint32([5, 0, 2**32 - 3, 2**32 - 1])
    return lambda x: lax.rng_bit_generator(state, x.shape, dtype, algorithm)


def eigh(a):
    values, vectors = jnp.linalg.eigh(a + a.mT)
    return values, vectors * values[..., None, :] @ vectors.mT


def svd(a):
    u, s, vt = jnp.linalg.svd(a, full_matrices=False)
    return s, u * s @ vt


def tridiagonal_solve(d, b):
    return lax.linalg.tridiagonal_solve(d.at[..., 0].set(0), d + 9, d.at[..., -1].set(0), b)


def newton(x):
    return lax.while_loop(
        lambda y: jnp.abs(y * y - x * x - 1).max() > 1e-3,
        lambda y: (y + (x * x + 1) / y) / 2,
        x + 9,
    )


# A function, and the shape of each of its f32 arguments in the symbols n and m.
PROGRAMS = {
    # Networks.
    "dense_layer": (lambda x, w: jax.nn.gelu(x @ w), "n, 64", "64, 32"),
    "softmax": (jax.nn.softmax, "n, m"),
    "attention": (attention, "n, 16", "m, 16"),
    "attention_gradient": (gradient(attention, 0, 1), "2, n, 8", "2, m, 8"),
    "transformer_layer": (transformer_layer, "n, m, 16", "16, 48", "16, 16", "16, 32", "32, 16"),
    "cross_entropy": (lambda x: -jax.nn.log_softmax(x)[:, 0].mean(), "n, m"),
    "recurrence": (recurrence, "n, 8", "8, 8"),
    "recurrence_gradient": (gradient(recurrence, 0, 1), "n, 4", "4, 4"),
    # Elementwise ops and reductions.
    "centre_columns": (lambda x: x - x.mean(0), "n, 12"),
    "variance": (lambda x: (x.var(), x.std(1), jnp.linalg.norm(x, axis=0)), "n, m"),
    "powers": (lambda x: (x**2.0, jnp.abs(x) ** 1.5, x / 4, jnp.clip(x, -0.2, 0.3)), "n, m"),
    "special": (lambda x: (jax.scipy.special.erf(x), lax.lgamma(x * x + 3), jnp.isinf(x)), "n"),
    "argmax": (lambda x: (x.argmax(0), x.argmin(1), x.argmax()), "n, m"),
    "own_combiner": (lambda x: lax.reduce(x, np.float32(0.5), jnp.hypot, (0, 1)), "n, m, 2"),
    "empty_sums": (
        lambda x: (x[1:].sum(0), lax.reduce(x[1:], np.float32(2), jnp.hypot, (0,))),
        "n, 3",
    ),
    "complex_product": (lambda x: (x + 1j) @ (x.T * 1j), "n, m"),
    "float16": (lambda x: x.astype(jnp.float16).max(0).astype(jnp.float32), "n, m"),
    "narrow_types": (lambda x: x.astype(jnp.float8_e4m3fn).T.astype(jnp.float32), "n, m"),
    "bitcast": (lambda x: lax.bitcast_convert_type(x, jnp.uint8), "n, m"),
    "size_as_data": (lambda x: (x / x.shape[0], jnp.uint32(x.size) * 2654435761 % 7), "n, m"),
    # Moves.
    "shift_and_join": (lambda x, y: jnp.concatenate([x[1:], y, x[::-1]]), "n", "m"),
    "strided": (lambda x: (x[::2], x[1::3, 1:], x[::-2], x[-1], x[:, :-1]), "n, m"),
    "open_stride": (lambda x: lax.slice(x, (0, 1), x.shape, (2, x.shape[0])), "n, m + 1"),
    "reshapes": (lambda x: (x.reshape(-1, 3), x.reshape(2, -1).T, x[..., None]), "n, m, 6"),
    "split_heads": (lambda x: x.reshape(-1, 2, x.shape[1] // 2).sum(1), "n, 2 * m"),
    "tile": (lambda x: (jnp.tile(x, (2, 1)), jnp.repeat(x, 3, 1), jnp.roll(x, 1, 0)), "n, m"),
    "pad": (lambda x: lax.pad(x, np.float32(1), ((x.shape[1], -1, 1), (0, 1, x.shape[0]))), "n, m"),
    "pad_to_multiple": (lambda x: jnp.pad(x, (0, -x.shape[0] % 4)), "n"),
    "band": (lambda x: (jnp.tril(x, 2), jnp.triu(x), jnp.eye(*x.shape, dtype=x.dtype)), "n, m"),
    "diagonals": (lambda x: (jnp.diag(x[0]), jnp.diagonal(x), jnp.trace(x)), "n, n"),
    "dynamic_slice": (
        lambda x: lax.dynamic_slice(x, (x[:, 0].argmax(), -1), (x.shape[0] - 1, 1)),
        "n, m",
    ),
    "dynamic_update": (
        lambda x, y: lax.dynamic_update_slice(x, y, (x[:, 0].argmax(), 0)),
        "n + m, 3",
        "m, 3",
    ),
    # Gathers and scatters.
    "embedding": (lambda table, x: table[indices_of(x, 10)], "10, 4", "n, m"),
    "open_table": (lambda table, x: table[indices_of(x, table.shape[0])], "n, m", "m"),
    "embedding_gradient": (gradient(lambda t, x: t[indices_of(x, 3)]), "n, 4", "m"),
    "take_along_axis": (lambda x: jnp.take_along_axis(x, x.argsort(1)[:, :1], 1), "n, m"),
    "scatter_add": (lambda x, y: x.at[indices_of(y[:, 0], x.shape[0])].add(y), "n, 3", "m, 3"),
    "update_slices": (lambda x: x.at[1:].add(x[:-1]).at[:, 0].set(1), "n, m"),
    # Windows.
    "convolution": (lambda x, w: convolve(x, w, (1, 1)), "n, 3, m, 9", "4, 3, 3, 3"),
    "strided_convolution": (convolve, "n, 3, m", "4, 3, 3"),
    "convolution_gradient": (
        gradient(lambda x, w: convolve(x, w, (2,), ((1, 1),)), 0, 1),
        "n, 3, 2 * m",
        "4, 3, 3",
    ),
    "grouped_convolution": (
        lambda x, w: convolve(x, w, (1,), feature_group_count=2),
        "2, 2 * n, m",
        "2 * m, n, 2",
    ),
    "transposed_convolution": (
        lambda x, w: convolve(x, w, (1,), ((2, 1),), lhs_dilation=(2,)),
        "n, 3, m",
        "4, 3, 3",
    ),
    "pooling": (max_pool, "n, m, 6"),
    "pooling_gradient": (gradient(max_pool), "n, m, 6"),
    "open_window": (
        lambda x: (window(x, x.shape[1], 2, (1, x.shape[1])), window(x, 2, x.shape[1], (1, 0))),
        "n, m",
    ),
    # Scans and sorts.
    "running_sum": (lambda x: x.reshape(-1).cumsum(), "n, 3"),
    "scans": (
        lambda x: (lax.cummax(x, 0), lax.cumsum(x, 1, reverse=True), x.cumprod(0)),
        "n, m",
    ),
    "pooled_running_sum": (lambda x: max_pool(x).cumsum(1), "n, m, 6"),
    "running_count": (lambda x: (x > 0).cumsum(1), "n, m"),
    "sort": (jnp.sort, "4, n"),
    "argsort": (lambda x: (x.argsort(0), x.argsort(1), jnp.sort(x[1:], 0)), "n, m"),
    "top_k": (lambda x: (lax.top_k(x, 2), lax.top_k(x, x.shape[1] - 1)), "n, m + 1"),
    "large_top_k": (lambda x: lax.top_k(x, 130), "2, 20 * m + 130"),
    "approx_top_k": (
        lambda x: (lax.approx_max_k(x, x.shape[1] - 1), lax.approx_min_k(x, 2)),
        "n, m + 1",
    ),
    # Random numbers.
    "dropout": (lambda x: x * jax.random.bernoulli(jax.random.key(1), 0.5, x.shape), "n, m"),
    "philox": (random_bits(lax.RandomAlgorithm.RNG_PHILOX, jnp.uint32), "n, m"),
    "threefry": (random_bits(lax.RandomAlgorithm.RNG_THREE_FRY, jnp.uint32), "n, 3, m"),
    # Control flow.
    "counted_loop": (
        lambda x: lax.fori_loop(0, x.shape[0], lambda i, y: y.at[i].mul(2), x),
        "n, m",
    ),
    "while_loop": (newton, "n"),
    "cond": (lambda x: lax.cond(x.sum() > 0, jnp.sin, lambda x: x[::-1], x), "n, m"),
    # Linear algebra.
    "fft": (lambda x: (jnp.fft.fft(x), jnp.fft.irfft(jnp.fft.rfft(x[1:]))), "n, m, 8"),
    "cholesky": (lambda a: jnp.linalg.cholesky(positive_definite(a)), "2, n, m"),
    "small_cholesky": (lambda a: jnp.linalg.cholesky(positive_definite(a)), "n, m, 3, 3"),
    "solve": (lambda a: jnp.linalg.solve(positive_definite(a), a), "n, m"),
    "empty_cholesky": (lambda a: jnp.linalg.cholesky(positive_definite(a[1:])), "n, m"),
    "small_solve": (lambda a: jnp.linalg.solve(positive_definite(a), a), "n, 3, m"),
    "determinant": (lambda a: jnp.linalg.slogdet(positive_definite(a)), "n, m"),
    "qr": (lambda a: jnp.matmul(*jnp.linalg.qr(a)), "n + m, m"),
    "eigh": (eigh, "2, n, n"),
    "svd": (svd, "n + m, m"),
    "tridiagonal_solve": (tridiagonal_solve, "n, m", "n, m, 2"),
    "tridiagonal_columns": (tridiagonal_solve, "n + 1", "n + 1, m"),
}


def export_text(name):
    """The StableHLO of a program, with `?` for each size that has a symbol."""
    function, *shapes = PROGRAMS[name]
    scope = jax.export.SymbolicScope()
    specs = [
        jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape, scope=scope), jnp.float32)
        for shape in shapes
    ]
    return jax.export.export(jax.jit(function, keep_unused=True))(*specs).mlir_module()


def make_arguments(name, n, m):
    random = np.random.default_rng(0)
    shapes = [eval(shape, {"n": n, "m": m}) for shape in PROGRAMS[name][1:]]
    return [random.standard_normal(shape, np.float32) / 2 for shape in shapes]
