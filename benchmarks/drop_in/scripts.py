"""JAX as people write it, knowing nothing of TensorOpt. Each script returns what to compare."""

import contextlib
import io
import os
import tempfile

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

rng = np.random.default_rng(0)


def within(tolerance):
    """For samplers and training, whose paths part after a rounding."""

    def mark(script):
        script.tolerance = tolerance
        return script

    return mark


def raises(action, words):
    try:
        jax.block_until_ready(action())
    except Exception as error:
        return words in str(error)
    return False


def jax_eager_notebook():
    x = jax.random.normal(jax.random.key(0), (200, 8))
    results = []
    for rows in 50, 120, 200:
        y = x[:rows] - x[:rows].mean(0)
        kept = y[y[:, 0] > 0]
        results += [
            jnp.cov(kept.T),
            jnp.median(kept, 0),
            jnp.histogram(y, jnp.arange(-4.0, 5))[0],
            jnp.argsort(y[:, 1]),
        ]
        results += [
            jnp.unique(jnp.round(y)),
            jnp.polyfit(y[:, 0], y[:, 1], 2),
            jax.grad(lambda y: jnp.std(y))(y),
        ]
    return results


def jax_linear_algebra():
    a = jnp.asarray(rng.standard_normal((12, 12)), jnp.float32)
    spd, la = a @ a.T + jnp.eye(12), jnp.linalg
    spectra = la.eigvalsh(spd), la.svdvals(a), jnp.sort(abs(la.eigvals(a))), abs(la.qr(a)[1])
    return (
        spectra,
        la.cholesky(spd),
        la.lstsq(spd, a)[0],
        jax.scipy.linalg.expm(a / 9),
        jnp.fft.rfft2(a),
    )


def jax_double_precision():
    jax.config.update("jax_enable_x64", True)
    return (
        (jnp.ones(3) + 1e-12 - 1) * 1e12,
        jnp.arange(3) + 2**40,
        jax.scipy.special.gammaln(jnp.arange(1.0, 9)),
    )


def jax_printing_in_order():
    def step(total, x):
        lax.cond(
            x % 3 == 0, lambda: jax.debug.print("at {}: {}", x, total, ordered=True), lambda: None
        )
        return total + x, None

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        total = jax.jit(lambda xs: lax.scan(step, 0, xs)[0])(jnp.arange(10))
        jax.effects_barrier()
    return total, printed.getvalue()


def jax_callbacks():
    from jax.experimental import io_callback

    seen = []

    def record(x):
        seen.append(np.array(x))
        return np.int32(len(seen))

    def refuse(x):
        raise ValueError("no such row")

    def program(x):
        y = jax.vmap(lambda row: jax.pure_callback(np.sort, row, row, vmap_method="sequential"))(x)
        return y, [io_callback(record, jnp.int32(0), y.T * k, ordered=True) for k in (1, 2)]

    x = jnp.asarray(rng.standard_normal((3, 5)), jnp.float32)
    failed = raises(lambda: jax.jit(lambda x: jax.pure_callback(refuse, x, x))(x), "no such row")
    return failed, jax.block_until_ready(jax.jit(program)(x)), seen


def jax_checks():
    from jax.experimental import checkify

    error, _ = jax.jit(checkify.checkify(lambda x, i: jnp.log(x)[i], checkify.all_checks))(
        jnp.ones(3), 5
    )
    with jax.debug_nans():
        return "out-of-bounds" in error.get(), raises(
            lambda: jax.jit(jnp.sqrt)(-jnp.ones(2)), "nan"
        )


def jax_donation():
    append = jax.jit(lambda buffer, i: buffer.at[i].set(i + 1.0), donate_argnums=0)
    buffer, other = jnp.zeros((1000, 256)), jnp.zeros((1000, 256))
    first, address = buffer, buffer.unsafe_buffer_pointer()
    for i in range(20):
        buffer = append(buffer, i)
    untouched = jax.jit(lambda buffer: buffer.at[0].set(9))(other)
    return (
        first.is_deleted(),
        buffer.unsafe_buffer_pointer() == address,
        buffer[:21, 0],
        other[0, 0],
        untouched[0, 0],
    )


def jax_mutable_references():
    counts = jax.new_ref(jnp.zeros(4, jnp.int32))

    @jax.jit
    def count(i):
        counts[i] += 1

    for i in 1, 3, 1:
        count(i)
    return counts[...]


def jax_narrow_types():
    x = jnp.linspace(-6, 6, 25)
    narrow = [
        x.astype(t)
        for t in (jnp.int4, jnp.float8_e4m3fn, jnp.float8_e5m2, jnp.float4_e2m1fn, jnp.bfloat16)
    ]
    return [jax.jit(lambda n: n.astype(jnp.float32) * 2)(n) for n in narrow], [
        np.asarray(n).astype(float) for n in narrow
    ]


def jax_sparse_matrices():
    from jax.experimental import sparse

    dense = np.float32(np.eye(30) * 4 + (rng.random((30, 30)) < 0.1))
    csr, b = sparse.BCSR.fromdense(dense), jnp.arange(30.0)
    return (
        csr @ b,
        sparse.BCOO.fromdense(dense) @ dense,
        sparse.linalg.spsolve(csr.data, csr.indices, csr.indptr, b),
    )


def jax_ahead_of_time_and_export():
    x = jnp.arange(6.0)
    compiled = jax.jit(jnp.cumsum).lower(x).compile()
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), jnp.float32)
    stored = jax.export.export(jax.jit(jax.nn.softmax))(shape).serialize()
    return (
        compiled(x),
        compiled.memory_analysis().output_size_in_bytes,
        jax.export.deserialize(stored).call(x),
    )


def jax_persistent_cache():
    with tempfile.TemporaryDirectory() as folder:
        jax.config.update("jax_compilation_cache_dir", folder)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
        jax.config.update("jax_persistent_cache_min_entry_size_bytes", -1)
        events = []
        jax.monitoring.register_event_listener(lambda event, **_: events.append(event))
        for _ in range(2):
            jax.clear_caches()
            result = np.asarray(jax.jit(lambda x: jnp.tanh(x) @ x)(np.eye(4, dtype=np.float32)))
        return result, bool(os.listdir(folder)), any("cache_hits" in event for event in events)


@within(1e-3)
def library_diffrax():
    import diffrax

    def end(rate, steps=4096):
        term, controller = (
            diffrax.ODETerm(lambda t, y, k: -k * y * y),
            diffrax.PIDController(1e-4, 1e-4),
        )
        options = {
            "stepsize_controller": controller,
            "max_steps": steps,
            "progress_meter": diffrax.TextProgressMeter(),
        }
        return diffrax.diffeqsolve(
            term, diffrax.Kvaerno5(), 0, 5, 0.01, jnp.ones(2), rate, **options
        ).ys.sum()

    return jax.value_and_grad(end)(2.0), raises(lambda: end(2.0, steps=2), "maximum number")


@within(1e-3)
def library_optimistix_and_lineax():
    import lineax
    import optimistix

    def residuals(y, _):
        return 10 * (y[1:] - y[:-1] ** 2), 1 - y[:-1]

    def norm(b):
        return (
            lineax.linear_solve(lineax.MatrixLinearOperator(jnp.eye(3) + 0.2), b).value ** 2
        ).sum()

    fit = optimistix.least_squares(
        residuals, optimistix.LevenbergMarquardt(1e-6, 1e-6), jnp.zeros(5)
    )
    return fit.value, jax.hessian(norm)(jnp.ones(3))


@within(0.05)
def library_numpyro():
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import MCMC, NUTS, Predictive

    def model(x, y=None):
        w = numpyro.sample("w", dist.Normal().expand([3]).to_event(1))
        numpyro.sample(
            "y", dist.StudentT(5, x @ w, numpyro.sample("noise", dist.Exponential())), obs=y
        )

    x = rng.standard_normal((400, 3))
    sampler = MCMC(
        NUTS(model), num_warmup=300, num_samples=600, num_chains=2, chain_method="vectorized"
    )
    sampler.run(jax.random.key(0), x, x @ [1, -2, 0.5] + rng.standard_normal(400) / 3)
    samples = sampler.get_samples()
    return jax.tree.map(lambda s: s.mean(0), samples), Predictive(model, samples)(
        jax.random.key(1), x
    )["y"].mean()


@within(0.02)
def library_flax_training():
    import optax
    from flax import nnx

    class Classifier(nnx.Module):
        def __init__(self, rngs):
            self.conv, self.norm = nnx.Conv(1, 8, (3, 3), rngs=rngs), nnx.BatchNorm(8, rngs=rngs)
            self.drop, self.out = nnx.Dropout(0.1, rngs=rngs), nnx.Linear(8 * 36, 4, rngs=rngs)

        def __call__(self, x):
            x = nnx.max_pool(nnx.gelu(self.norm(self.conv(x))), (2, 2), (2, 2))
            return self.out(self.drop(x.reshape(len(x), -1)))

    @nnx.jit
    def step(model, optimizer, x, y):
        loss, grads = nnx.value_and_grad(
            lambda m: optax.softmax_cross_entropy_with_integer_labels(m(x), y).mean()
        )(model)
        optimizer.update(model, grads)
        return loss

    model = Classifier(nnx.Rngs(0))
    optimizer = nnx.Optimizer(model, optax.sgd(0.01, 0.9), wrt=nnx.Param)
    x, y = rng.standard_normal((32, 12, 12, 1), np.float32), rng.integers(4, size=32)
    return [step(model, optimizer, x, y) for _ in range(20)]


def library_torch_shares_memory():
    import torch

    x = jnp.arange(64.0) + 1
    shared = torch.from_dlpack(x)
    return shared.data_ptr() == x.unsafe_buffer_pointer(), jnp.from_dlpack(shared * 2) + 1
