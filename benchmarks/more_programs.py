"""More programs of the same kinds as programs.py, in other layouts and spellings."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental.ode import odeint

from workload import workload

NHWC = ("NHWC", "HWIO", "NHWC")


def convolve(x, w, stride=1, **options):
    return lax.conv_general_dilated(
        x, w, (stride, stride), "SAME", dimension_numbers=NHWC, **options
    )


def rms_norm(x):
    return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)


def gradient_of_square(function, *arguments):
    numbers = tuple(range(len(arguments)))
    return jax.grad(lambda *values: (function(*values) ** 2).sum(), numbers), *arguments


# Core.


@workload("core", np.float64)
def quantize(data):
    return lambda x: jnp.floor(x * 16 + 0.5) / 16, data.normal(data.n(700), data.n(700))


@workload("core")
def crop_and_flip(data):
    return lambda x: x[:, 9:-9, ::-1], data.normal(8, data.n(224), data.n(224), 3)


@workload("core")
def slice_rows(data):
    n = data.n(1024)
    x = data.normal(2 * n, data.n(1024))
    return lambda x, i: lax.dynamic_slice_in_dim(x, i, n), x, np.int32(77)


@workload("core")
def pad_images(data):
    x = data.normal(8, data.n(224), data.n(224), 3)
    return lambda x: jnp.pad(x, ((0, 0), (3, 3), (3, 3), (0, 0))), x


@workload("core")
def join_columns(data):
    x = data.normal(data.n(2048), data.n(32))
    return lambda x: jnp.concatenate([x * i for i in range(16)], 1), x


@workload("core")
def one_channel(data):
    return lambda x: x[..., 2], data.normal(data.n(512), data.n(512), 8)


@workload("core", np.float64)
def small_triangles(data):
    return jnp.triu, data.normal(data.n(8192), 6, 6)


@workload("core")
def small_diagonals(data):
    return lambda x: jnp.diagonal(x, 0, 1, 2), data.normal(data.n(65536), 4, 4)


# Dense.


@workload("dense")
def gram_matrix(data):
    return lambda x: x.T @ x, data.normal(data.n(4096), data.n(256))


@workload("dense", np.float64)
def product_by_transpose(data):
    k = data.n(512)
    return lambda a, b: a @ b.T, data.normal(data.n(512), k), data.normal(data.n(512), k)


@workload("dense")
def complex_product(data):
    n = data.n(256)
    return lambda a, b: abs((a + 1j * b) @ (b + 1j * a)), data.normal(n, n), data.normal(n, n)


@workload("dense")
def dropout_after_gelu(data):
    def layer(x, seed):
        return jax.nn.gelu(x) * jax.random.bernoulli(jax.random.key(seed), np.float32(0.9), x.shape)

    return layer, data.normal(data.n(512), data.n(1024)), np.int32(7)


@workload("dense")
def few_rows(data):
    k = data.n(2048)
    return jnp.matmul, data.normal(data.n(16), k), data.normal(k, data.n(2048))


@workload("dense", np.float64)
def normal_equations_step(data):
    n = data.n(1024)
    return lambda a, x: a.T @ (a @ x), data.normal(data.n(1024), n), data.normal(n)


@workload("dense")
def batched_products(data):
    n = data.n(96)
    return jnp.matmul, data.normal(64, n, n), data.normal(64, n, n)


@workload("dense")
def tucker_contraction(data):
    n, r = data.n(96), data.n(24)
    factors = (data.normal(n, r) for _ in "abc")
    return lambda *x: jnp.einsum("ijk,ia,jb,kc->abc", *x), data.normal(n, n, n), *factors


@workload("dense")
def heads_in_the_middle(data):
    qkv = (data.normal(2, n, 8, 64) for n in [data.n(256)] * 3)
    return jax.nn.dot_product_attention, *qkv


@workload("dense")
def attention_gradient(data):
    def attend(q, k, v):
        return jax.nn.softmax(q @ k.swapaxes(1, 2) / 8) @ v

    n = data.n(256)
    return gradient_of_square(attend, *(data.normal(8, n, 64) for _ in "qkv"))


@workload("dense")
def decode_step(data):
    def step(q, k, v):
        return jnp.einsum("hn,hnd->hd", jax.nn.softmax(jnp.einsum("hd,hnd->hn", q, k) / 8), v)

    n = data.n(2048)
    return step, data.normal(12, 64), data.normal(12, n, 64), data.normal(12, n, 64)


@workload("dense")
def gated_feed_forward(data):
    def layer(x, gate, up, down):
        return x + (jax.nn.silu(rms_norm(x) @ gate) * (rms_norm(x) @ up)) @ down

    d, h = data.n(512), data.n(1376)
    weights = (data.normal(*shape) / 24 for shape in [(d, h), (d, h), (h, d)])
    return layer, data.normal(data.n(64), d), *weights


@workload("dense")
def layer_norm_gradient(data):
    d = data.n(768)
    arguments = data.normal(data.n(1024), d), data.normal(d), data.normal(d)
    return gradient_of_square(lambda x, g, b: jax.nn.standardize(x) * g + b, *arguments)


@workload("dense")
def cross_entropy(data):
    def loss(logits, labels):
        return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(labels, v, dtype=logits.dtype)).sum()

    n, v = data.n(128), data.n(8192)
    return jax.value_and_grad(loss), data.normal(n, v), data.integers(v, n)


@workload("dense")
def adam_update(data):
    def update(w, g, m, v):
        m, v = 0.9 * m + 0.1 * g, 0.99 * abs(v) + 0.01 * g * g
        return w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), m, v

    n = data.n(1 << 19)
    return update, *(data.normal(n) for _ in "wgmv")


@workload("dense")
def strided_convolution_gradient(data):
    n = data.n(32)
    x, w = data.normal(8, n, n, 32), data.normal(3, 3, 32, 64) / 16
    return gradient_of_square(lambda x, w: convolve(x, w, 2), x, w)


@workload("dense")
def upsampling_convolution(data):
    def upsample(x, w):
        return lax.conv_transpose(x, w, (2, 2), "SAME")

    n = data.n(32)
    return upsample, data.normal(2, n, n, 64), data.normal(4, 4, 64, 32)


@workload("dense")
def channels_first_convolution(data):
    n = data.n(28)
    x, w = data.normal(4, 64, n, n), data.normal(64, 64, 3, 3)
    return lambda x, w: lax.conv(x, w, (1, 1), "SAME"), x, w


@workload("dense")
def channels_first_gradient(data):
    n = data.n(16)
    x, w = data.normal(4, 32, n, n), data.normal(48, 32, 3, 3)
    return gradient_of_square(lambda x, w: lax.conv(x, w, (1, 1), "SAME"), x, w)


@workload("dense")
def convolution_to_colours(data):
    n = data.n(128)
    return convolve, data.normal(1, n, n, 32), data.normal(3, 3, 32, 3)


@workload("dense")
def separable_convolution(data):
    def block(x, depthwise, pointwise):
        return convolve(jax.nn.relu6(convolve(x, depthwise, feature_group_count=96)), pointwise)

    n = data.n(56)
    return block, data.normal(1, n, n, 96), data.normal(3, 3, 1, 96), data.normal(1, 1, 96, 24)


@workload("dense")
def small_network_gradient(data):
    def network(w1, w2, w3, x):
        for w in w1, w2:
            x = jnp.tanh(convolve(x, w))
            x = lax.reduce_window(x, 0.0, lax.add, (1, 2, 2, 1), (1, 2, 2, 1), "VALID") / 4
        return (x.reshape(len(x), -1) @ w3).var()

    weights = (data.normal(*s) / 8 for s in [(3, 3, 1, 16), (3, 3, 16, 32), (49 * 32, 10)])
    return jax.grad(network, (0, 1, 2)), *weights, data.normal(data.n(32), 28, 28, 1)


@workload("dense")
def pooling_gradient(data):
    def pool(x):
        return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")

    n = data.n(56)
    return gradient_of_square(pool, data.normal(4, n, n, 32))


@workload("dense")
def moving_average(data):
    def smooth(x):
        return lax.reduce_window(x, 0.0, lax.add, (1, 64), (1, 1), "VALID")

    return smooth, data.normal(16, data.n(8192))


@workload("dense")
def resize_image(data):
    n = data.n(256)
    return lambda x: jax.image.resize(x, (2 * n, 2 * n, 3), "linear"), data.normal(n, n, 3)


@workload("dense")
def patches(data):
    n = data.n(14)
    x = data.normal(8, n, 16, n, 16, 3)
    return lambda x: x.transpose(0, 1, 3, 2, 4, 5).reshape(8, n * n, -1), x


@workload("dense", np.float64)
def reverse_axes(data):
    return jnp.transpose, data.normal(data.n(96), data.n(96), data.n(96))


@workload("dense")
def rotary_embedding(data):
    def rotate(x, angle):
        even, odd, c, s = x[..., ::2], x[..., 1::2], jnp.cos(angle), jnp.sin(angle)
        return jnp.stack([even * c - odd * s, even * s + odd * c], -1).reshape(x.shape)

    n = data.n(1024)
    return rotate, data.normal(16, n, 64), data.normal(n, 32)


@workload("dense", np.float64)
def gaussian_process(data):
    def likelihood(x, y):
        kernel = jnp.exp(-((x[:, None] - x) ** 2).sum(-1)) + jnp.eye(len(x))
        factor = jnp.linalg.cholesky(kernel)
        solved = jax.scipy.linalg.solve_triangular(factor, y, lower=True)
        return solved @ solved + 2 * jnp.log(jnp.diag(factor)).sum()

    n = data.n(512)
    return likelihood, data.normal(n, 4), data.normal(n)


@workload("dense")
def nearest_neighbours(data):
    def nearest(queries, points):
        return lax.top_k(2 * queries @ points.T - (points**2).sum(1), 8)[0]

    return nearest, data.normal(data.n(256), 32), data.normal(data.n(4096), 32)


@workload("dense")
def median_of_columns(data):
    return lambda x: jnp.median(x, 0), data.normal(data.n(101), data.n(1024))


@workload("dense")
def interpolate(data):
    def lookup(x, table):
        return jnp.interp(x, jnp.linspace(-4, 4, len(table), dtype=x.dtype), table)

    return lookup, data.normal(data.n(1 << 17)), data.normal(data.n(256))


@workload("dense")
def sparse_product(data):
    def multiply(values, rows, columns, x):
        return jnp.zeros_like(x).at[rows].add(values * x[columns])

    n, entries = data.n(16384), data.n(1 << 18)
    places = (data.integers(n, entries) for _ in "rc")
    return multiply, data.normal(entries), *places, data.normal(n)


@workload("dense")
def embedding_gradient(data):
    def loss(table, tokens):
        return jnp.tanh(table[tokens].mean(1)).sum()

    v = data.n(4096)
    return jax.grad(loss), data.normal(v, 128), data.integers(v, data.n(256), 32)


@workload("dense")
def pick_columns(data):
    n = data.n(1024)
    return lambda x, i: x[:, i], data.normal(data.n(512), n), data.integers(n, n)


@workload("dense")
def linear_recurrence(data):
    def run(a, b):
        def compose(first, second):
            return first[0] * second[0], second[0] * first[1] + second[1]

        return lax.associative_scan(compose, (jax.nn.sigmoid(a), b))[1]

    shape = data.n(1024), data.n(256)
    return run, data.normal(*shape), data.normal(*shape)


@workload("dense")
def power_spectrum(data):
    return lambda x: abs(jnp.fft.rfft(x)) ** 2, data.normal(data.n(256), 1024)


@workload("dense", np.float64)
def lennard_jones(data):
    def energy(x):
        squares = ((x[:, None] - x) ** 2).sum(-1) + 1
        return (squares**-6 - squares**-3).sum()

    return jax.grad(energy), data.normal(data.n(512), 3)


@workload("dense", np.float64)
def mixture_likelihood(data):
    def likelihood(x, means, scales):
        densities = jax.scipy.stats.norm.logpdf(x[:, None], means, jnp.exp(scales))
        return jax.nn.logsumexp(densities.sum(-1), 1).mean()

    return likelihood, data.normal(data.n(8192), 8), data.normal(10, 8), data.normal(10, 8)


@workload("dense")
def small_solves(data):
    def solve(a, b):
        return jnp.linalg.solve(a + 8 * jnp.eye(5, dtype=a.dtype), b)

    n = data.n(4096)
    return solve, data.normal(n, 5, 5), data.normal(n, 5, 1)


@workload("dense")
def trigonometry(data):
    def features(x, y):
        return jnp.arctan2(y, x) + jnp.sin(x) * abs(y) ** x.clip(-1, 1) + jax.nn.softplus(x)

    n = data.n(1 << 18)
    return features, data.normal(n), data.normal(n)


# Loops.


@workload("loops")
def recurrent_network(data):
    def run(w, inputs):
        return lax.scan(lambda h, x: (jnp.tanh(w @ h + x),) * 2, inputs[0], inputs)[1]

    n = data.n(256)
    return run, data.normal(n, n) / 32, data.normal(data.n(500), n)


@workload("loops")
def transposed_weights(data):
    n = data.n(128)
    w = data.normal(n, n) / 24
    return (
        lambda x, w: lax.fori_loop(0, 200, lambda _, x: jnp.tanh(x @ w.T + 1), x),
        data.normal(8, n),
        w,
    )


@workload("loops", np.float64)
def lorenz_96(data):
    def step(_, x):
        return x + 0.01 * ((jnp.roll(x, -1) - jnp.roll(x, 2)) * jnp.roll(x, 1) - x + 0.3)

    return lambda x: lax.fori_loop(0, 5000, step, x), data.normal(data.n(12))


@workload("loops")
def stacked_layers(data):
    def run(x, weights):
        return lax.scan(lambda x, w: (x + jax.nn.relu(rms_norm(x) @ w), None), x, weights)[0]

    n = data.n(256)
    return run, data.normal(32, n), data.normal(12, n, n) / 16


@workload("loops")
def train_small_network(data):
    def train(w1, w2, x, y):
        def step(_, w):
            slopes = jax.grad(lambda w: ((jnp.tanh(x @ w[0]) @ w[1] - y) ** 2).mean())(w)
            return [value - 0.05 * slope for value, slope in zip(w, slopes, strict=True)]

        return lax.fori_loop(0, 100, step, [w1, w2])

    n, h = data.n(64), data.n(32)
    return train, data.normal(8, h), data.normal(h, 1), data.normal(n, 8), data.normal(n, 1)


@workload("loops", np.float64)
def riccati_recursion(data):
    def run(a, b):
        def step(p, _):
            gain = jnp.linalg.solve(jnp.eye(4) + b.T @ p @ b, b.T @ p @ a)
            return jnp.eye(12) + a.T @ p @ (a - b @ gain), gain

        return lax.scan(step, jnp.eye(12), length=steps)[1]

    steps = data.n(300)
    return run, data.normal(12, 12) / 6, data.normal(12, 4)


@workload("loops", np.float64)
def moving_moments(data):
    def step(state, x):
        mean = 0.99 * state[0] + 0.01 * x
        variance = 0.98 * state[1] + 0.02 * (x - mean) ** 2
        return (mean, variance), jnp.log(variance)

    return lambda x: lax.scan(step, (x[0], x[0] ** 2 + 1), x)[1], data.normal(data.n(50000))


@workload("loops", np.float64)
def adaptive_oscillator(data):
    def slope(y, _):
        return jnp.array([y[1], (1 - y[0] ** 2) * y[1] - y[0]])

    times = jnp.linspace(0, 50, data.n(100), dtype=np.float32)
    return lambda y: odeint(slope, y, times.astype(y.dtype)), data.normal(2)


@workload("loops", np.float64)
def pendulum_gradient(data):
    def cost(torques):
        def step(y, torque):
            speed = y[1] + 0.01 * (torque - jnp.sin(y[0]))
            return jnp.stack([y[0] + 0.01 * speed, speed]), y @ y

        return lax.scan(step, jnp.ones(2), torques)[1].sum()

    return jax.grad(cost), data.normal(data.n(2000))


@workload("loops")
def many_oscillators(data):
    def step(_, state):
        speed = state[1] - 0.01 * (state[0] + state[0] ** 3)
        return state[0] + 0.01 * speed, speed

    n = data.n(1024)
    return lambda *state: lax.fori_loop(0, 1000, step, state), data.normal(n), data.normal(n)


@workload("loops")
def reaction_diffusion(data):
    def spread(u):
        return sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in (0, 1)) - 4 * u

    def step(_, state):
        u, v = state
        return u + 0.1 * (spread(u) + u - u**3 - v), v + 0.05 * (spread(v) + u - v)

    shape = (data.n(128),) * 2
    return lambda *s: lax.fori_loop(0, 100, step, s), *(data.normal(*shape) / 4 for _ in "uv")


@workload("loops")
def value_iteration(data):
    def run(logits, rewards):
        moves = jax.nn.softmax(logits)
        return lax.fori_loop(0, 200, lambda _, v: (rewards + 0.9 * moves @ v).max(1), rewards[:, 0])

    n = data.n(128)
    return run, data.normal(n, 4, n), data.normal(n, 4)


@workload("loops", np.float64)
def gram_schmidt(data):
    def step(i, q):
        v = q[:, i] - q @ jnp.where(jnp.arange(n) < i, q.T @ q[:, i], 0)
        return q.at[:, i].set(v / jnp.linalg.norm(v))

    n = data.n(64)
    return lambda a: lax.fori_loop(0, n, step, a), data.normal(data.n(256), n)


@workload("loops")
def k_means(data):
    def run(x):
        def step(_, centres):
            nearest = ((x[:, None] - centres) ** 2).sum(-1).argmin(1)
            counts = jnp.bincount(nearest, length=8)[:, None]
            return jax.ops.segment_sum(x, nearest, 8) / jnp.maximum(counts, 1).astype(x.dtype)

        return lax.fori_loop(0, 10, step, x[:8])

    return run, data.normal(data.n(2048), 4)


@workload("loops")
def knapsack(data):
    def step(best, item):
        taken = jnp.where(jnp.arange(n) >= item[0], jnp.roll(best, item[0]) + item[1], 0)
        return jnp.maximum(best, taken), None

    n, items = data.n(1024), data.n(500)
    weights, values = data.integers(50, items), data.normal(items)
    return lambda w, v: lax.scan(step, jnp.zeros(n, v.dtype), (w, v))[0], weights, values


@workload("loops", np.float64)
def burgers_equation(data):
    def step(_, u):
        flux = u**2 / 2
        inner = (u[2:] + u[:-2]) / 2 - 0.05 * (flux[2:] - flux[:-2])
        return jnp.concatenate([inner[-1:], inner, inner[:1]])

    return lambda u: lax.fori_loop(0, 2000, step, u), data.normal(data.n(200))


# Latency.


@workload("latency")
def rotate_by_quaternion(data):
    def rotate(q, v):
        q = q / jnp.linalg.norm(q)
        return v + 2 * jnp.cross(q[1:], jnp.cross(q[1:], v) + q[0] * v)

    return rotate, data.normal(4), data.normal(3)


@workload("latency", np.float64)
def newton_step(data):
    def step(x):
        def rosenbrock(x):
            return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()

        return x - jnp.linalg.solve(jax.hessian(rosenbrock)(x), jax.grad(rosenbrock)(x))

    return step, data.normal(6)
