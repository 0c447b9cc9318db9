"""Generate text with distilgpt2, compiled by TensorOpt, and time it beside XLA.

The whole generation is one program: a pass over the prompt, then a loop that takes one token at a
time and updates a key-value cache. The first run downloads the model (350 MB) from Hugging Face.
"""

import argparse
import functools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
import safetensors.numpy
import tokenizers

import tensor_opt

MODEL = "distilbert/distilgpt2"
PROMPT = "The best way to make a program run faster is"

Config = dict[str, Any]
Weights = dict[str, Any]
#: The keys and the values of each layer, both [heads, positions, size of a head].
Cache = list[tuple[jax.Array, jax.Array]]


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    files = "config.json", "tokenizer.json", "model.safetensors"
    try:
        paths = [huggingface_hub.hf_hub_download(name, file) for file in files]
    except Exception as error:  # The client passes on whatever its transport raises.
        sys.exit(f"cannot fetch {name}: {error}")
    return Path(paths[0]).parent


def load_weights(path: Path) -> Weights:
    """Leaves out the causal masks that checkpoints store."""
    return {
        name.removeprefix("transformer."): array
        for name, array in safetensors.numpy.load_file(path).items()
        if not name.endswith((".attn.bias", ".attn.masked_bias"))
    }


def forward(
    config: Config, weights: Weights, cache: Cache, tokens: jax.Array, start: jax.Array | int
) -> tuple[Cache, jax.Array]:
    """Reads `tokens`, which stand from position `start` on, and gives the likeliest next one."""

    def linear(name: str, x: jax.Array) -> jax.Array:
        return jnp.add(x @ weights[f"{name}.weight"], weights[f"{name}.bias"])

    def normalize(name: str, x: jax.Array) -> jax.Array:
        x = x - x.mean(-1, keepdims=True)
        x = x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + config["layer_norm_epsilon"])
        return jnp.add(x * weights[f"{name}.weight"], weights[f"{name}.bias"])

    positions = start + jnp.arange(len(tokens))
    x = jnp.take(weights["wte.weight"], tokens, axis=0)
    x += jnp.take(weights["wpe.weight"], positions, axis=0)
    updated = []
    for layer, (keys, values) in enumerate(cache):
        projected = linear(f"h.{layer}.attn.c_attn", normalize(f"h.{layer}.ln_1", x))
        q, k, v = projected.reshape(len(tokens), 3, config["n_head"], -1).transpose(1, 2, 0, 3)
        keys = jax.lax.dynamic_update_slice_in_dim(keys, k, start, axis=1)
        values = jax.lax.dynamic_update_slice_in_dim(values, v, start, axis=1)
        updated.append((keys, values))

        scores = q @ keys.mT / q.shape[-1] ** 0.5
        visible = jnp.arange(keys.shape[1]) <= positions[:, None]
        attended = jax.nn.softmax(jnp.where(visible, scores, -jnp.inf)) @ values
        x += linear(f"h.{layer}.attn.c_proj", attended.transpose(1, 0, 2).reshape(x.shape))
        hidden = linear(f"h.{layer}.mlp.c_fc", normalize(f"h.{layer}.ln_2", x))
        x += linear(f"h.{layer}.mlp.c_proj", jax.nn.gelu(hidden))
    logits = jnp.dot(weights["wte.weight"], normalize("ln_f", x[-1]))
    return updated, logits.argmax().astype(tokens.dtype)


def generate(config: Config, count: int, weights: Weights, prompt: jax.Array) -> jax.Array:
    """The `count` tokens that follow `prompt`, each the likeliest."""

    def step(
        state: tuple[Cache, jax.Array], position: jax.Array
    ) -> tuple[tuple[Cache, jax.Array], jax.Array]:
        cache, token = state
        return forward(config, weights, cache, token[None], position), token

    heads, end = config["n_head"], len(prompt) + count - 1
    empty = jnp.zeros((heads, end, config["n_embd"] // heads), weights["wte.weight"].dtype)
    state = forward(config, weights, [(empty, empty)] * config["n_layer"], prompt, 0)
    (_, last), tokens = jax.lax.scan(step, state, jnp.arange(len(prompt), end))
    return jnp.append(tokens, last)


def measure(name: str, compile: Callable[[], Any], *arguments: Any) -> npt.NDArray[np.int32]:
    """Compiles and runs the generation, and prints the speed of the best of three runs."""
    start = time.perf_counter()
    compiled = compile()
    compile_seconds, runs = time.perf_counter() - start, []
    for _ in range(3):
        start = time.perf_counter()
        tokens = np.asarray(compiled(*arguments))
        runs.append(time.perf_counter() - start)
    speed = len(tokens) / min(runs)
    print(f"{name}: compiled in {compile_seconds:.2f} s, {speed:.1f} tokens a second")
    return tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default=PROMPT)
    parser.add_argument("--tokens", type=int, default=48, help="how many to generate")
    parser.add_argument("--model", default=MODEL, help="a GPT-2 model's name, or its folder")
    parser.add_argument(
        "--weights",
        choices=["arguments", "constants"],
        default="arguments",
        help="how TensorOpt gets them; XLA always takes arguments",
    )
    options = parser.parse_args()

    folder = find_model(options.model)
    config = json.loads((folder / "config.json").read_text())
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    prompt = np.array(tokenizer.encode(options.prompt).ids or [config["bos_token_id"]], np.int32)
    room = config["n_positions"] - len(prompt)
    if not 0 < options.tokens <= room:
        parser.error(f"the prompt leaves room for 1 to {room} tokens, not {options.tokens}")
    weights = jax.device_put(load_weights(folder / "model.safetensors"))

    function = functools.partial(generate, config, options.tokens)
    lowered = jax.jit(function, keep_unused=True).lower(weights, prompt)
    if options.weights == "constants":
        # Or JAX 0.12 would leave them out of the text.
        jax.config.update("jax_embedded_constants_max_bytes", -1)
        text = jax.jit(functools.partial(function, weights)).lower(prompt).as_text()
        arguments = [prompt]
    else:
        text, arguments = lowered.as_text(), jax.tree.leaves((weights, prompt))
    ours = measure("TensorOpt", lambda: tensor_opt.compile(text), *arguments)
    theirs = measure("XLA", lowered.compile, weights, prompt)

    print(f"\n{options.prompt}{tokenizer.decode(ours.tolist())}\n")
    if not np.array_equal(ours, theirs):
        sys.exit(f"XLA's text differs: {tokenizer.decode(theirs.tolist())}")
    print(f"All {len(ours)} tokens equal XLA's.")


if __name__ == "__main__":
    main()
