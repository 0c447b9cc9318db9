"""A softmax and its mask are recognised by what they compute, and stay exact."""

import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.nn import dot_product_attention, log_softmax, logsumexp, softmax

import tensor_opt
from harness import assert_close, leaves, lower, run_tool
from structured import SPECIAL

f32 = np.float32
LOW, LOWEST = f32(-1e9), np.finfo(f32).min


def top(x, **options):
    return x.max(-1, keepdims=True, **options)


def total(x):
    return x.sum(-1, keepdims=True)


def shifted(x):
    return jnp.exp(x - top(x))


def normalize(weights):
    return weights / total(weights)


def bias(mask, low=LOW):
    return jnp.where(mask, f32(0), f32(low))


SOFTMAXES = {
    "library": softmax,
    "keepdims": lambda x: normalize(shifted(x)),
    "new axis": lambda x: (e := jnp.exp(x - x.max(-1)[..., None])) / e.sum(-1)[..., None],
    "reciprocal": lambda x: jnp.reciprocal(total(shifted(x))) * shifted(x),
    "negated maximum": lambda x: normalize(jnp.exp(-top(x) + x)),
    "negated gap": lambda x: normalize(jnp.exp(-(top(x) - x))),
    "temperature before": lambda x: softmax(x / f32(3)),
    "temperature after": lambda x: normalize(jnp.exp((x - top(x)) / f32(3))),
    "negative factor": lambda x: normalize(jnp.exp(f32(-0.7) * (top(x) - x))),
    "base two": lambda x: normalize(jnp.exp2(x - top(x))),
    "initial": lambda x: normalize(jnp.exp(x - top(x, initial=0))),
    "log_softmax": lambda x: jnp.exp(log_softmax(x)),
    "logsumexp": lambda x: jnp.exp(x - logsumexp(x, -1, keepdims=True)),
    "unnormalized": shifted,
}
HIDINGS = {
    "selected": lambda s, m: jnp.where(m, s, LOW),
    "added": lambda s, m: s + bias(m),
    "added infinity": lambda s, m: bias(m, -np.inf) + s,
    "inverted": lambda s, m: jnp.where(m.astype(f32) == 0, LOWEST, s),
    "complement": lambda s, m: s - f32(1e4) * (1 - m.astype(f32)),
    "logarithm": lambda s, m: s + jnp.log(m.astype(f32)),
    "scaled": lambda s, m: (s + bias(m, -np.inf)) * f32(0.3),
    "converted": lambda s, m: (s.astype(jnp.bfloat16) + bias(m).astype(jnp.bfloat16)).astype(f32),
    "clamped": lambda s, m: jnp.maximum(s + bias(m, LOWEST), LOWEST),
    "minimum": lambda s, m: jnp.minimum(s, jnp.where(m, f32(np.inf), LOW)),
}
MASKS = {
    "window": lambda i, j: (i >= j) & (i - j < 9),
    "flipped": lambda i, j: ~((j > i) | (j + 9 <= i)),
    "floats": lambda i, j: i.astype(f32) >= j.astype(f32),
    "triangle": lambda i, j: jnp.tril(jnp.ones((len(j), len(j)), f32)) > 0,
    "strided": lambda i, j: abs(3 * j - 3 * i + 1) <= 20,
    "reversed": lambda i, j: i[::-1] <= j[::-1],
}
# Their masked scores count.
LOOK_ALIKES = {
    "rising": lambda x: jnp.exp((top(x) - x) / f32(1e9)),
    "hot": lambda x: jnp.exp((x - top(x)) / f32(1e9)),
    "hot before": lambda x: softmax(x / f32(1e9)),
    "maximum added": lambda x: jnp.exp((x + top(x)) / f32(1e9)),
    "lesser shift": lambda x: jnp.exp(jnp.minimum(x - jnp.minimum(top(x), LOW), 1)),
    "shift of the column": lambda x: jnp.exp(jnp.minimum(x - top(x).mT, 0)),
    "used besides": lambda x: shifted(x) + (x - top(x)) / f32(1e9),
}


def attention(weigh=softmax, hide=HIDINGS["added"], mask=MASKS["window"]):
    def attend(q, k, v):
        j = jnp.arange(q.shape[-2], dtype=np.int32)
        return weigh(hide(q @ k.mT / 4, mask(j[:, None], j))) @ v

    return attend


def with_one_head(**options):
    return lambda *x: dot_product_attention(*(each[:, :, None] for each in x), **options)


ATTENTIONS = {
    **{f"{name}, added": attention(weigh) for name, weigh in SOFTMAXES.items()},
    **{f"{name}, selected": attention(w, HIDINGS["selected"]) for name, w in SOFTMAXES.items()},
    **{name: attention(hide=hide) for name, hide in HIDINGS.items()},
    **{name: attention(mask=mask) for name, mask in MASKS.items()},
    "dot_product_attention": with_one_head(is_causal=True),
}


def compare(function):
    """With integers, so that the scores are exact: small, as large as a mask, and not finite."""
    shape = jax.ShapeDtypeStruct((2, 83, 8), f32)
    text = lower(function, shape, shape, shape)
    fast, plain = tensor_opt.compile(text), tensor_opt.compile(text, optimize=False)
    for seed, (scale, planted) in enumerate([(1, 0), (2**30, 0), (1, 1), (1, 2), (1, 3), (1, 4)]):
        random = np.random.default_rng(seed)
        arguments = random.integers(-2, 3, (3, *shape.shape)).astype(f32)
        arguments[0] *= scale
        arguments.flat[random.integers(arguments.size, size=planted)] = random.choice(
            SPECIAL, planted
        )
        (got,), (want,) = leaves(fast(*arguments)), leaves(plain(*arguments))
        assert_close(got, want, atol=1e-4 * abs(want[np.isfinite(want)]).max(initial=0))


@pytest.mark.parametrize("name", ATTENTIONS)
def test_only_the_band_is_computed(name):
    n = 1031
    shape = jax.ShapeDtypeStruct((2, n, 8), f32)
    said = run_tool("tensor-run", "-", "--explain", stdin=lower(ATTENTIONS[name], *[shape] * 3))
    text = " ".join(said.stdout.split())
    for finding in ("part of this product that is read", "what is reduced is", "factor is"):
        assert finding in text, said.stderr
    assert int(re.search(r"arena: ([\d,]+)", text)[1].replace(",", "")) < n * n


@pytest.mark.sample(3)
@pytest.mark.parametrize("name", ATTENTIONS)
def test_attention_is_exact(name):
    compare(ATTENTIONS[name])


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_what_only_looks_like_a_softmax_keeps_its_meaning(name):
    compare(attention(LOOK_ALIKES[name]))
