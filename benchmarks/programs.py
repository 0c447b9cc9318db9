"""JAX programs, written the way their users write them.

Each takes a `Data` and returns a function followed by its arguments.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workload import workload


def band_part(a, lower, upper):
    offset = jnp.arange(a.shape[-1]) - jnp.arange(a.shape[-2])[:, None]
    keep = ((lower < 0) | (-offset <= lower)) & ((upper < 0) | (offset <= upper))
    return jnp.where(keep, a, 0)


def tridiagonal_system(data, batch, n, columns):
    lower, upper = data.normal(*batch, n), data.normal(*batch, n)
    lower[..., 0] = upper[..., -1] = 0
    return lower, 1 + abs(lower) + abs(upper), upper, data.normal(*batch, n, columns)


def layer_norm(x):
    return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)


def attend(q, k, v, mask):
    scores = q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5
    return jax.nn.softmax(jnp.where(mask, scores, -jnp.inf)) @ v


# Core: rounding, slices, bands, diagonals and tridiagonal systems.


@workload("core")
def floor_and_ceil(data):
    n = data.n(1 << 20)
    return lambda x, y: jnp.floor(x) + jnp.ceil(y), data.normal(n), data.normal(n)


@workload("core")
def strided_slice(data):
    return lambda x: x[7:-5:2, 3::3], data.normal(data.n(2048), data.n(2048))


@workload("core")
def runtime_band(data):
    return band_part, data.normal(8, data.n(512), data.n(512)), np.int32(16), np.int32(3)


@workload("core")
def batched_diag(data):
    return jax.vmap(jnp.diag), data.normal(32, data.n(256))


@workload("core")
def batched_diag_part(data):
    n = data.n(256)
    return jax.vmap(jnp.diag), data.normal(64, n, n)


@workload("core")
def tridiagonal_many(data):
    return lax.linalg.tridiagonal_solve, *tridiagonal_system(data, [data.n(2048)], data.n(256), 1)


@workload("core")
def tridiagonal_many_rhs(data):
    return lax.linalg.tridiagonal_solve, *tridiagonal_system(data, [], data.n(512), data.n(1024))


@workload("core")
def tridiagonal_long(data):
    return lax.linalg.tridiagonal_solve, *tridiagonal_system(data, [], data.n(1 << 19), 1)


# Structure: most of the dense arithmetic is on known zeros, or is thrown away.


@workload("structure")
def diagonal_scaling(data):
    n = data.n(1024)
    return (
        lambda v, a: jnp.diag(v) @ a @ jnp.diag(1 / v),
        1 + abs(data.normal(n)),
        data.normal(n, n),
    )


@workload("structure")
def trace_of_product(data):
    n = data.n(1024)
    return lambda a, b: jnp.trace(a @ b), abs(data.normal(n, n)), abs(data.normal(n, n))


@workload("structure")
def predictive_variance(data):
    n = data.n(2048)
    return lambda k, v: jnp.diag(k - v.T @ v), data.normal(n, n), data.normal(data.n(256), n)


@workload("structure")
def weighted_normal_matrix(data):
    n = data.n(2048)
    return lambda x, w: x.T @ jnp.diag(w) @ x, data.normal(n, data.n(64)), abs(data.normal(n))


@workload("structure")
def triangular_product(data):
    n = data.n(1024)
    return lambda a, b: jnp.tril(a) @ jnp.tril(b), data.normal(n, n), data.normal(n, n)


@workload("structure")
def banded_product(data):
    n = data.n(1024)
    return lambda a, b: jnp.triu(jnp.tril(a, 8), -8) @ b, data.normal(n, n), data.normal(n, n)


@workload("structure")
def difference_operator(data):
    def apply(lower, main, upper, x):
        return (jnp.diag(lower, -1) + jnp.diag(main) + jnp.diag(upper, 1)) @ x

    n = data.n(2048)
    return apply, data.normal(n - 1), data.normal(n), data.normal(n - 1), data.normal(n, 16)


@workload("structure")
def causal_attention(data):
    n = data.n(1024)
    qkv = (data.normal(8, n, 64) for _ in "qkv")
    return lambda q, k, v: attend(q, k, v, jnp.tril(jnp.ones((n, n), bool))), *qkv


@workload("structure")
def sliding_window_attention(data):
    def apply(q, k, v):
        distance = jnp.arange(n)[:, None] - jnp.arange(n)
        return attend(q, k, v, (distance >= 0) & (distance < 128))

    n = data.n(2048)
    return apply, *(data.normal(4, n, 64) for _ in "qkv")


# Dense: nothing to skip; fusion, tiling, vectors and threads decide.


@workload("dense")
def matmul(data):
    m, k, n = (data.n(1024) for _ in "mkn")
    return jnp.matmul, data.normal(m, k), data.normal(k, n)


@workload("dense", np.float64)
def matmul_f64(data):
    m, k, n = (data.n(768) for _ in "mkn")
    return jnp.matmul, data.normal(m, k), data.normal(k, n)


@workload("dense")
def small_matmuls(data):
    n = data.n(16)
    return jnp.matmul, data.normal(2048, n, n), data.normal(2048, n, n)


@workload("dense")
def transpose(data):
    return jnp.transpose, data.normal(data.n(2048), data.n(1024))


@workload("dense")
def softmax(data):
    return jax.nn.softmax, data.normal(data.n(1024), data.n(1024))


@workload("dense")
def standardize_columns(data):
    return lambda x: (x - x.mean(0)) / x.std(0), data.normal(data.n(8192), data.n(128))


@workload("dense")
def transformer_block(data):
    def block(x, qkv, out, up, down):
        q, k, v = (layer_norm(x) @ qkv).reshape(n, 3, 12, 64).transpose(1, 2, 0, 3)
        x += attend(q, k, v, True).transpose(1, 0, 2).reshape(n, 768) @ out
        return x + jax.nn.gelu(layer_norm(x) @ up) @ down

    n, shapes = data.n(128), [(768, 2304), (768, 768), (768, 3072), (3072, 768)]
    return block, data.normal(n, 768), *(data.normal(*shape) / 32 for shape in shapes)


@workload("dense")
def mlp_gradient(data):
    def loss(w1, w2, w3, x, labels):
        logits = jnp.tanh(jnp.tanh(x @ w1) @ w2) @ w3
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    n, h = data.n(128), data.n(256)
    weights = (data.normal(*shape) / 16 for shape in [(784, h), (h, h), (h, 10)])
    return jax.grad(loss, (0, 1, 2)), *weights, data.normal(n, 784), data.integers(10, n)


@workload("dense")
def residual_convolution(data):
    def convolve(x, w):
        return lax.conv_general_dilated(x, w, (1, 1), "SAME", None, None, ("NHWC", "HWIO", "NHWC"))

    def block(x, w1, w2):
        return jax.nn.relu(x + convolve(jax.nn.relu(convolve(x, w1)), w2))

    n = data.n(56)
    return block, data.normal(1, n, n, 64), *(data.normal(3, 3, 64, 64) / 24 for _ in "12")


@workload("dense")
def n_body(data):
    def accelerations(position, mass):
        apart = position[None] - position[:, None]
        return (apart * (mass * ((apart**2).sum(-1) + 0.01) ** -1.5)[..., None]).sum(1)

    n = data.n(1024)
    return accelerations, data.normal(n, 3), abs(data.normal(n))


@workload("dense", np.float64)
def option_prices(data):
    def price(spot, strike, years):
        spread = 0.3 * jnp.sqrt(years)
        d = (jnp.log(spot / strike) + 0.065 * years) / spread
        cdf = jax.scipy.stats.norm.cdf
        return spot * cdf(d) - strike * jnp.exp(-0.02 * years) * cdf(d - spread)

    n = data.n(1 << 18)
    return price, *(1 + abs(data.normal(n)) for _ in "sky")


@workload("dense")
def gather_and_scatter(data):
    def pass_messages(features, source, target):
        return jax.ops.segment_sum(features[source], target, nodes)

    nodes, edges = data.n(8192), data.n(65536)
    return pass_messages, data.normal(nodes, 32), *(data.integers(nodes, edges) for _ in "st")


@workload("dense")
def running_sum(data):
    return lambda x: jnp.cumsum(x, 1), data.normal(data.n(256), data.n(4096))


@workload("dense")
def sort_rows(data):
    return jnp.sort, data.normal(data.n(64), data.n(2048))


@workload("dense")
def random_normal(data):
    n = data.n(1 << 20)
    return lambda seed: jax.random.normal(jax.random.key(seed), (n,), jnp.float32), np.int32(7)


# Loops: many small steps, each depending on the last.


@workload("loops", np.float64)
def runge_kutta(data):
    def slope(y):
        return jnp.stack([y[1], -jnp.sin(y[0]) - 0.1 * y[1]])

    def step(y, _):
        k1 = slope(y)
        k2 = slope(y + 0.005 * k1)
        k3 = slope(y + 0.005 * k2)
        y += 0.01 / 6 * (k1 + 2 * k2 + 2 * k3 + slope(y + 0.01 * k3))
        return y, y

    steps = data.n(10000)
    return lambda y: lax.scan(step, y, length=steps)[1], data.normal(2)


@workload("loops", np.float64)
def kalman_filter(data):
    def run(transition, observation, measurements):
        def step(state, measured):
            mean, cov = transition @ state[0], transition @ state[1] @ transition.T + jnp.eye(6)
            innovation = observation @ cov @ observation.T + jnp.eye(3)
            gain = jnp.linalg.solve(innovation, observation @ cov).T
            mean += gain @ (measured - observation @ mean)
            return (mean, cov - gain @ innovation @ gain.T), mean

        return lax.scan(step, (jnp.zeros(6), jnp.eye(6)), measurements)[1]

    return run, data.normal(6, 6) / 4, data.normal(3, 6), data.normal(data.n(2000), 3)


@workload("loops")
def implicit_heat_equation(data):
    def half_step(_, u):
        side = jnp.full(n, -0.4, u.dtype)
        padded = jnp.pad(u, ((0, 0), (1, 1)))
        rhs = 0.2 * u + 0.4 * (padded[:, 2:] + padded[:, :-2])
        return lax.linalg.tridiagonal_solve(
            side.at[0].set(0), 1 - 2 * side, side.at[-1].set(0), rhs
        ).T

    n = data.n(256)
    return lambda u: lax.fori_loop(0, 20, half_step, u), data.normal(n, n)


@workload("loops")
def explicit_heat_equation(data):
    def step(_, u):
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u.at[1:-1, 1:-1].add(0.2 * (around - 4 * u[1:-1, 1:-1]))

    return lambda u: lax.fori_loop(0, 100, step, u), data.normal(data.n(256), data.n(256))


@workload("loops", np.float64)
def conjugate_gradient(data):
    def operator(x):
        return 4.1 * x - sum(jnp.roll(x, shift, axis) for shift in (1, -1) for axis in (0, 1))

    def solve(b):
        return jax.scipy.sparse.linalg.cg(operator, b, tol=1e-13)[0]

    return solve, data.normal(data.n(64), data.n(64))


@workload("loops")
def gated_recurrent_unit(data):
    def run(w, u, inputs):
        def step(h, x):
            (xr, xz, xn), (hr, hz, hn) = jnp.split(x @ w, 3, -1), jnp.split(h @ u, 3, -1)
            z = jax.nn.sigmoid(xz + hz)
            h = z * h + (1 - z) * jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn)
            return h, h

        return lax.scan(step, jnp.zeros((4, n), w.dtype), inputs)[1]

    n = data.n(64)
    return run, data.normal(32, 3 * n) / 8, data.normal(n, 3 * n) / 8, data.normal(1000, 4, 32)


@workload("loops")
def hidden_markov_forward(data):
    def run(transition, emissions):
        def step(alpha, emitted):
            return jax.nn.logsumexp(alpha[:, None] + transition, 0) + emitted, None

        return lax.scan(step, emissions[0], emissions[1:])[0]

    n = data.n(32)
    return run, data.normal(n, n), data.normal(data.n(2000), n)


# Latency: the call itself is most of the cost.


@workload("latency")
def tiny_axpy(data):
    return lambda x, y: 2 * x + y, data.normal(8), data.normal(8)


@workload("latency")
def control_policy(data):
    def act(x, w1, w2, w3):
        return jnp.tanh(jnp.tanh(x @ w1) @ w2) @ w3

    return act, data.normal(32), *(data.normal(*s) / 8 for s in [(32, 64), (64, 64), (64, 8)])


@workload("latency", np.float64)
def arm_jacobian(data):
    def tip(angles):
        pose = jnp.eye(3)
        for angle in angles:
            c, s = jnp.cos(angle), jnp.sin(angle)
            pose = pose @ jnp.array([[c, -s, 0.3 * c], [s, c, 0.3 * s], [0, 0, 1]])
        return pose[:2, 2]

    return jax.jacfwd(tip), data.normal(7)


# The work of a program grows as this power of its sizes. Those left out follow no one power.
GROWTH = {
    **dict.fromkeys(
        """floor_and_ceil tridiagonal_long difference_operator sliding_window_attention
        option_prices gather_and_scatter random_normal runge_kutta kalman_filter""".split(),
        1,
    ),
    **dict.fromkeys(
        """strided_slice runtime_band batched_diag tridiagonal_many tridiagonal_many_rhs
        diagonal_scaling trace_of_product predictive_variance banded_product causal_attention
        transpose softmax standardize_columns residual_convolution n_body running_sum sort_rows
        implicit_heat_equation explicit_heat_equation""".split(),
        2,
    ),
    **dict.fromkeys(
        """weighted_normal_matrix triangular_product matmul matmul_f64 small_matmuls
        hidden_markov_forward""".split(),
        3,
    ),
}

# An m by k matrix times a k by n one: the element type, m, k and n.
PRODUCTS = [
    *((np.float32, n, n, n) for n in (64, 256, 1001, 2048)),
    *((np.float64, n, n, n) for n in (256, 1001, 1536)),
    (np.float32, 16, 2048, 2048),
    (np.float32, 4096, 512, 16),
    (np.float32, 2048, 32, 2048),
    (np.float32, 2048, 2048, 1),
]

# Signals and their length, how many of the two dimensions are transformed, and what that shows.
TRANSFORMS = [
    ((4096, 64), 1, "a power of two"),
    ((256, 1024), 1, "a power of two"),
    ((1, 4096), 1, "a power of two"),
    ((1, 524288), 1, "a power of two"),
    ((128, 128), 2, "in two dimensions"),
    ((64, 1000), 1, "small factors"),
    ((1, 100000), 1, "small factors"),
    ((64, 2205), 1, "small odd factors"),
    ((16, 4097), 1, "17 times 241"),
    ((64, 1009), 1, "a prime"),
    ((1, 65537), 1, "a prime"),
]
