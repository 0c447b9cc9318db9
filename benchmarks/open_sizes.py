"""One object file for a transformer layer of any batch and length, called from C."""

from __future__ import annotations

import itertools
import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

import iree_peer
from measuring import TENSOR_RUN, check, leaves
from page import Table, duration, speed_up

if TYPE_CHECKING:
    from sections import Run

WIDTH, HEADS, HIDDEN = 256, 4, 1024
BATCHES, LENGTHS = (1, 2, 3, 5, 8), (7, 16, 29, 48, 64, 100, 128, 197, 256, 384)
ESTIMATE = 4, 128
THREADS = len(os.sched_getaffinity(0))
RUNTIME = TENSOR_RUN.parents[1] / "lib" / "libTensorOptRuntime.a"


def make_layer() -> Callable[[jax.Array], jax.Array]:
    """Causal attention and a perceptron, each after a layer norm. The weights are constants.

    The heads are a dimension of the weights, since IREE cannot reshape an array with open sizes.
    """
    random = np.random.default_rng(0)

    def draw(terms: int, *shape: int) -> np.ndarray:
        return random.standard_normal(shape, np.float32) / terms**0.5

    wq, wk, wv = draw(WIDTH, 3, WIDTH, HEADS, WIDTH // HEADS)
    wo = draw(WIDTH, HEADS, WIDTH // HEADS, WIDTH)
    up, down = draw(WIDTH, WIDTH, HIDDEN), draw(HIDDEN, HIDDEN, WIDTH)

    def layer(x: jax.Array) -> jax.Array:
        length = x.shape[1]
        normal = jax.nn.standardize(x)
        q, k, v = (jnp.einsum("blw,whd->blhd", normal, w) for w in (wq, wk, wv))
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / (WIDTH // HEADS) ** 0.5
        causal = jnp.arange(length)[:, None] >= jnp.arange(length)
        weights = jax.nn.softmax(jnp.where(causal, scores, -1e9))
        x += jnp.einsum("blhd,hdw->blw", jnp.einsum("bhqk,bkhd->bqhd", weights, v), wo)
        return x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down

    return layer


def export(layer: Callable[[jax.Array], jax.Array]) -> str:
    shape = jax.export.symbolic_shape(f"batch, length, {WIDTH}")
    with jax.enable_x64(False):
        exported = jax.export.export(jax.jit(layer))(jax.ShapeDtypeStruct(shape, np.float32))
    return exported.mlir_module()


def execute(folder: Path, *command: object, given: bytes = b"") -> bytes:
    done = subprocess.run(list(map(str, command)), cwd=folder, input=given, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stderr.decode().strip())
    return done.stdout


def emit(folder: Path, name: str, sizes: tuple[int, int], *flags: str) -> None:
    flags += f"--entry-name={name}", f"--header={name}.h", f"--threads={THREADS}"
    flags += "--emit=object", f"--estimates={sizes[0]}x{sizes[1]}x{WIDTH}"
    execute(folder, TENSOR_RUN.with_name("tensor-opt"), "layer.mlir", "-o", f"{name}.o", *flags)


def race(folder: Path, x: np.ndarray, check_results: iree_peer.Check) -> list[float]:
    """The seconds of a call of general.o, and of code that is specialised to `x`."""
    batch, length, _ = x.shape
    emit(folder, "fixed", (batch, length), "--specialize")
    files = Path(__file__).with_suffix(".c").resolve(), "general.o", "fixed.o", RUNTIME
    execute(folder, "cc", "-O2", "-I.", *files, "-lm", "-o", "race")
    output = execute(folder, "./race", batch, length, given=x.tobytes())
    for result in np.frombuffer(output, x.dtype, 2 * x.size).reshape(2, *x.shape):
        check_results([result])
    return np.median(np.frombuffer(output[2 * x.nbytes :]).reshape(2, -1), axis=1).tolist()


def make_check(layer: Callable[[jax.Array], jax.Array], x: np.ndarray) -> iree_peer.Check:
    with jax.enable_x64(True):
        xla, exact = (leaves(jax.jit(layer)(value)) for value in (x, x.astype(float)))
    return lambda results: check(results, xla, exact)


def open_sizes(run: Run) -> Table:
    layer = make_layer()
    text = export(layer)
    modules = iree_peer.compile_dynamic(text) if run.with_iree else []
    columns = "Time over specialised", "Over IREE"
    rows = Table("Batch x length", "General", "Specialised", "IREE", *columns)
    costs, gains = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "layer.mlir").write_text(text)
        emit(folder, "general", ESTIMATE)
        for batch, length in itertools.product(BATCHES, LENGTHS):
            if not re.search(run.match, label := f"{batch}x{length}"):
                continue
            x = np.random.default_rng(1).standard_normal((batch, length, WIDTH), np.float32)
            check_results = make_check(layer, x)
            general, fixed = race(folder, x, check_results)
            costs.append(general / fixed)
            iree = iree_peer.measure_from_c(modules, x, THREADS, check_results)
            if isinstance(iree, float):
                gains.append(iree / general)
            peer = (duration(iree), speed_up(gains[-1])) if isinstance(iree, float) else (iree, "")
            rows.add(
                label, duration(general), duration(fixed), peer[0], f"{costs[-1]:.2f}", peer[1]
            )

    table = Table("General code", "Sizes", "Geometric mean", "Least", "Most")
    for title, ratios, show in zip(
        columns, (costs, gains), ("{:.2f}".format, speed_up), strict=True
    ):
        if ratios:
            figures = statistics.geometric_mean(ratios), min(ratios), max(ratios)
            table.add(title, str(len(ratios)), *map(show, figures))
    return table
