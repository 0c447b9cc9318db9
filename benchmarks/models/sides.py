"""One network as a call of each contender, all with the same weights.

ONNX Runtime runs bf16 models in f32, and both 8-bit kinds by its dynamic quantisation.
"""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic

import tensor_opt
from workload import Data

from .layers import Initialiser, Jax, Model, Torch


def _to_jax(model: Model, weights: list, inputs: list) -> tuple[Callable, list, list]:
    def forward(weights: list, *inputs: jax.Array) -> jax.Array:
        return model.forward(Jax(weights, model.precision), *inputs).astype(jnp.float32)

    inputs = [x.astype(jnp.bfloat16) if model.precision == "bf16" else x for x in inputs]
    return forward, [Jax.prepare(weight, model.precision) for weight in weights], inputs


def on_jax(model: Model, weights: list, inputs: list, platform: str | None) -> Callable:
    """On a platform of JAX's; without one, through tensor_opt.jit with bound weights."""
    forward, prepared, inputs = _to_jax(model, weights, inputs)
    if not platform:
        return functools.partial(tensor_opt.jit(forward).bind(prepared), *inputs)
    placed, jitted = jax.device_put([prepared, *inputs], jax.devices(platform)[0]), jax.jit(forward)
    return lambda: jitted(*placed).block_until_ready()


def on_torch(model: Model, weights: list, inputs: list) -> Callable:
    prepared = [Torch.prepare(weight, model.precision) for weight in weights]
    tensors = [
        torch.from_numpy(x).to(torch.bfloat16 if model.precision == "bf16" else torch.float32)
        for x in inputs
    ]
    return torch.inference_mode()(
        lambda: model.forward(Torch(prepared, model.precision), *tensors).float()
    )


def on_onnx_runtime(model: Model, weights: list, inputs: list) -> Callable:
    class Module(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.weights = torch.nn.ParameterList(
                Torch.prepare(weight, "f32").contiguous() for weight in weights
            )

        def forward(self, *inputs):
            return model.forward(Torch(self.weights, "f32"), *inputs)

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    settings.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # Or it spins through others' turns.
    with tempfile.TemporaryDirectory() as scratch:
        path = f"{scratch}/model.onnx"
        torch.onnx.export(
            Module().eval(), tuple(map(torch.from_numpy, inputs)), path, verbose=False
        )
        if model.precision in ("w8", "int8"):
            quantize_dynamic(path, path := f"{scratch}/int8.onnx", per_channel=True)
        session = onnxruntime.InferenceSession(path, settings)
    feed = {given.name: x for given, x in zip(session.get_inputs(), inputs, strict=True)}
    return lambda: session.run(None, feed)[0]


def _draw(model: Model, seed: int) -> tuple[list, list, np.ndarray]:
    """The weights, the inputs, and the result in f32."""
    data, initialiser = Data(np.float32, seed), Initialiser()
    inputs = [data.normal(*shape) for shape in model.shapes(data)]
    want = model.forward(initialiser, *map(torch.from_numpy, inputs)).numpy()
    return initialiser.drawn, inputs, want


def profile_alone(model: Model, seed: int) -> str:
    forward, weights, inputs = _to_jax(model, *_draw(model, seed)[:2])
    return tensor_opt.jit(forward, threads=1).bind(weights).profile(*inputs)


def make_sides(model: Model, seed: int) -> dict[str, Callable]:
    """Our result must be about as close to the f32 one as XLA's is."""
    weights, inputs, want = _draw(model, seed)
    given = model, weights, inputs
    sides = {
        "Plugin": on_jax(*given, "tensor_opt"),
        "bind": on_jax(*given, None),
        "XLA": on_jax(*given, "cpu"),
        "PyTorch": on_torch(*given),
        "ONNX Runtime": on_onnx_runtime(*given),
    }
    errors = {
        side: np.linalg.norm(np.asarray(call()) - want) / np.linalg.norm(want)
        for side, call in sides.items()
    }
    ours = np.maximum(errors["Plugin"], errors["bind"])
    if not (ours <= 2 * errors["XLA"] + 1e-4 and max(errors.values()) < 0.2):
        raise ValueError(f"wrong result: relative errors {errors}")
    return sides
