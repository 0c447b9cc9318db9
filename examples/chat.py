"""Answer a question with SmolLM2 or another Llama model, streaming the tokens as they come.

The weights are mapped from their file, rounded to int8 or int4, and bound once. The key-value cache
is donated, so a step updates it in place, and no length compiles again. The first run downloads the
model (270 MB) from Hugging Face.
"""

import argparse
import functools
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import huggingface_hub
import jax
import jax.numpy as jnp
import numpy as np
import numpy.typing as npt
import tokenizers

import tensor_opt

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = "Why is the sky blue?"
#: A prompt is read so many tokens at a time.
CHUNK = 32
#: So many terms of an int4 matrix share a scale. An int8 matrix has one for each column.
GROUP = 32

Config = dict[str, Any]
Weights = dict[str, Any]
#: The keys and the values of each layer, both [heads, positions, size of a head].
Cache = list[tuple[Any, Any]]


def find_model(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    files = "config.json", "tokenizer.json", "model.safetensors"
    try:
        paths = [huggingface_hub.hf_hub_download(name, file) for file in files]
    except Exception as error:  # The client passes on whatever its transport raises.
        sys.exit(f"cannot fetch {name}: {error}")
    return Path(paths[0]).parent


def quantise(stored: npt.NDArray[Any], width: str) -> Any:
    """A matrix of [terms, columns] with its scales, from one of [columns, terms]."""
    matrix = np.ascontiguousarray(stored.astype(np.float32).T)
    if width == "f32":
        return matrix, np.ones((1, matrix.shape[1]), np.float32)
    most, terms = (127, len(matrix)) if width == "int8" else (7, GROUP)
    groups = matrix.reshape(-1, terms, matrix.shape[1])
    scales = np.maximum(abs(groups).max(1, keepdims=True), 1e-30) / most
    steps = np.round(groups / scales).reshape(matrix.shape).astype(np.int8)
    return steps.astype(width), scales[:, 0]


def load_weights(path: Path, width: str) -> Weights:
    stored = {k.removeprefix("model."): v for k, v in tensor_opt.load_safetensors(path).items()}
    table = stored.pop("embed_tokens.weight")
    # Matrices with the same input are read faster as one.
    for joined, parts in ("qkv", "qkv"), ("gate_up", ("gate", "up")):
        for first in [name for name in stored if name.endswith(f".{parts[0]}_proj.weight")]:
            block = first.rsplit(".", 2)[0]
            matrices = [stored.pop(f"{block}.{part}_proj.weight") for part in parts]
            stored[f"{block}.{joined}_proj.weight"] = np.concatenate(matrices)
    # The choice of a token suffers most from rounding.
    head = quantise(stored.pop("lm_head.weight", table), "int8" if width == "int4" else width)
    return {"table": table, "lm_head.weight": head} | {
        name: quantise(array, width) if array.ndim == 2 else array.astype(np.float32)
        for name, array in stored.items()
    }


def rotate(x: jax.Array, angles: jax.Array) -> jax.Array:
    first, second = jnp.split(x, 2, -1)
    cos, sin = jnp.cos(angles), jnp.sin(angles)
    return jnp.concatenate([first * cos - second * sin, second * cos + first * sin], -1)


def linear(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    matrix, scales = weights[f"{name}.weight"]
    wide = matrix.astype(x.dtype)
    if len(scales) == 1:
        return jnp.multiply(x @ wide, scales[0])
    return jnp.matmul(x, wide * jnp.repeat(scales, GROUP, 0))


def transform(
    config: Config, weights: Weights, cache: Cache, tokens: jax.Array, start: jax.Array
) -> tuple[Cache, jax.Array]:
    """Reads `tokens`, which stand from position `start` on, and gives a state for each."""

    def normalize(name: str, x: jax.Array) -> jax.Array:
        scale = jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"])
        return jnp.multiply(x * scale, weights[f"{name}.weight"])

    heads, room, size = cache[0][0].shape
    positions = start + jnp.arange(len(tokens))
    angles = positions[:, None] * config["rope_theta"] ** (-jnp.arange(0, size, 2) / size)
    visible = jnp.arange(room) <= positions[:, None]
    x = jnp.take(weights["table"], tokens, axis=0).astype(jnp.float32)
    updated = []
    for layer, (keys, values) in enumerate(cache):
        attention, network = f"layers.{layer}.self_attn", f"layers.{layer}.mlp"
        h = normalize(f"layers.{layer}.input_layernorm", x)
        qkv = linear(weights, f"{attention}.qkv_proj", h).reshape(len(x), -1, size).swapaxes(0, 1)
        q, k, v = qkv[: -2 * heads], qkv[-2 * heads : -heads], qkv[-heads:]
        keys = jax.lax.dynamic_update_slice_in_dim(keys, rotate(k, angles), start, axis=1)
        values = jax.lax.dynamic_update_slice_in_dim(values, v, start, axis=1)
        updated.append((keys, values))

        q = rotate(q, angles).reshape(heads, -1, len(x), size)
        scores = jnp.einsum("hgqd,hkd->hgqk", q, keys) / size**0.5
        shares = jax.nn.softmax(jnp.where(visible, scores, -jnp.inf))
        # Values that have no weight are not read, provided that they cannot be NaN.
        filled = jnp.where(visible[-1, :, None], values, 0)
        attended = jnp.einsum("hgqk,hkd->qhgd", shares, filled).reshape(len(x), -1)
        x += linear(weights, f"{attention}.o_proj", attended)
        h = normalize(f"layers.{layer}.post_attention_layernorm", x)
        gate, up = jnp.split(linear(weights, f"{network}.gate_up_proj", h), 2, -1)
        x += linear(weights, f"{network}.down_proj", jax.nn.silu(gate) * up)
    return updated, normalize("norm", x)


class Model:
    def __init__(self, folder: Path, width: str, room: int) -> None:
        self.config = config = json.loads((folder / "config.json").read_text())
        self.room = room
        weights = load_weights(folder / "model.safetensors", width)

        def choose(weights: Weights, cache: Cache, tokens: Any, start: Any, last: Any) -> Any:
            cache, states = transform(config, weights, cache, tokens, start)
            return cache, linear(weights, "lm_head", states[last]).argmax()

        def judge(weights: Weights, cache: Cache, tokens: Any, start: Any, following: Any) -> Any:
            cache, states = transform(config, weights, cache, tokens, start)
            chances = jax.nn.log_softmax(linear(weights, "lm_head", states))
            return cache, chances[jnp.arange(len(tokens)), following]

        jit: Any = functools.partial(tensor_opt.jit, donate_argnums=1)
        self._choose, self._judge = jit(choose).bind(weights), jit(judge).bind(weights)

    def _make_cache(self) -> Cache:
        config = self.config
        size = config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"]
        shape = config["num_key_value_heads"], self.room, size
        return [
            (np.zeros(shape, np.float32), np.zeros(shape, np.float32))
            for _ in range(config["num_hidden_layers"])
        ]

    def generate(self, prompt: list[int]) -> Iterator[int]:
        """The likeliest tokens after `prompt`, until the cache is full."""
        cache = self._make_cache()
        for start in range(0, len(prompt), CHUNK):
            part = prompt[start : start + CHUNK]
            cache, token = self._choose(cache, np.resize(part, CHUNK), start, len(part) - 1)
        for position in range(len(prompt), self.room):
            yield int(token)
            cache, token = self._choose(cache, token.reshape(1), position, 0)

    def measure_perplexity(self, text: list[int]) -> float:
        """Of the whole chunks of `text` that the cache has room for."""
        cache, chances = self._make_cache(), []
        for start in range(0, min(len(text) - 1, self.room) - CHUNK + 1, CHUNK):
            tokens = np.array(text[start : start + CHUNK + 1])
            cache, some = self._judge(cache, tokens[:-1], start, tokens[1:])
            chances.append(some)
        return float(np.exp(-np.mean(chances)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("question", nargs="?", default=QUESTION)
    parser.add_argument("--model", default=MODEL, help="a Llama model's name, or its folder")
    parser.add_argument("--width", choices=["int8", "int4", "f32"], default="int8")
    parser.add_argument("--room", type=int, default=1024, help="the most tokens, question included")
    parser.add_argument("--perplexity", type=Path, metavar="FILE", help="judge this text instead")
    options = parser.parse_args()

    folder = find_model(options.model)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    room = -(-options.room // CHUNK) * CHUNK
    if options.perplexity:
        text = tokenizer.encode(options.perplexity.read_text()).ids
        if len(text) <= CHUNK:
            parser.error(f"{options.perplexity} needs more than {CHUNK} tokens")
        print(f"Perplexity: {Model(folder, options.width, room).measure_perplexity(text):.3f}")
        return

    turns = f"<|im_start|>user\n{options.question}<|im_end|>\n<|im_start|>assistant\n"
    prompt = tokenizer.encode(turns).ids
    if len(prompt) >= room:
        parser.error(f"the question has {len(prompt)} tokens, so it needs more --room")
    model = Model(folder, options.width, room)
    answer, times, shown = [], [], 0
    for token in model.generate(prompt):
        if token == model.config["eos_token_id"]:
            break
        answer.append(token)
        times.append(time.perf_counter())
        # A character may need the next token too.
        whole = tokenizer.decode(answer).rstrip("\N{REPLACEMENT CHARACTER}")
        print(whole[shown:], end="", flush=True)
        shown = len(whole)
    # The first steps also compile.
    if len(times) > 2:
        print(f"\n\n{(len(times) - 2) / (times[-1] - times[1]):.1f} tokens a second")


if __name__ == "__main__":
    main()
