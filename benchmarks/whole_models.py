"""The sections on whole models. Their peers are large, and are imported only when they run."""

from __future__ import annotations

import itertools
import logging
import math
import re
import runpy
import shutil
import statistics
import tempfile
import time
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from measuring import read_time, seconds_per_call
from page import Table, digits, duration, speed_up

if TYPE_CHECKING:
    from sections import Run

CHAT = Path(__file__).resolve().parents[1] / "examples" / "chat.py"
TEXT = Path("/usr/share/common-licenses/GPL-3")
TOKENS, ROOM, ROUNDS = 128, 1024, 3
THREADS = 8, 16, 64


def models(run: Run) -> Table:
    from models import networks, sides

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    table = Table("Model", "Plugin", "`bind`", "XLA", "PyTorch", "ONNX Runtime", "Over the best")
    ratios = []
    for name, model in networks.choose(run.match).items():
        times = seconds_per_call(*sides.make_sides(model, run.seed).values())
        ratios.append(min(times[2:]) / times[0])
        table.add(name, *map(duration, times), speed_up(ratios[-1]))
    if ratios:
        table.add("Geometric mean", *[""] * 5, speed_up(statistics.geometric_mean(ratios)))
    return table


def _count_busy(profile: str, threads: int) -> float:
    """The time on one thread, over that of each kernel's longest share of tasks."""
    whole = shared = 0.0
    kernels: dict[str, int] = {}
    for step in re.split(r"\n(?= +\d+  )", profile.partition("\nMemory")[0])[1:]:
        if "time:" not in step:
            continue
        name = step.split()[1].partition("(")[0]
        counts = re.findall(r"(?:tasks:|up to) (\d+)", step)
        tasks = kernels.setdefault(name, max(map(int, counts), default=1))
        seconds = read_time("time", step)
        whole += seconds
        shared += seconds * math.ceil(tasks / threads) / tasks
    return whole / shared


def threads(run: Run) -> Table:
    from models import networks, sides

    table = Table("Model", "On one thread", *(f"Busy of {count}" for count in THREADS))
    for name, model in networks.choose(run.match).items():
        profile = sides.profile_alone(model, run.seed)
        busy = (digits(_count_busy(profile, count)) for count in THREADS)
        table.add(name, duration(read_time("Time", profile.replace("Time\n ", "Time:"))), *busy)
    return table


def _measure_tokens(model: Any) -> float:
    tokens = model.generate([0])
    next(tokens), next(tokens)
    start = time.perf_counter()
    return len(list(itertools.islice(tokens, TOKENS))) / (time.perf_counter() - start)


def generation(run: Run) -> Table:
    import tokenizers

    from models import llama_cpp

    chat = runpy.run_path(str(CHAT))
    folder = chat["find_model"](chat["MODEL"])
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    text = tokenizer.encode(TEXT.read_text()).ids
    table = Table("Weights", "Perplexity", "Tokens a second", "llama.cpp's", "Over llama.cpp")
    for width in filter(re.compile(run.match).search, ("f32", "int8", "int4")):
        model = chat["Model"](folder, width, ROOM)
        perplexity = f"{model.measure_perplexity(text):.2f}"
        if width not in llama_cpp.KINDS or not shutil.which("llama-bench"):
            table.add(width, perplexity, digits(_measure_tokens(model)), "", "")
            continue
        with tempfile.NamedTemporaryFile() as file:
            llama_cpp.convert(folder, width, path := Path(file.name))
            rounds = [
                (_measure_tokens(model), llama_cpp.measure(path, TOKENS)) for _ in range(ROUNDS)
            ]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        table.add(width, perplexity, digits(ours), digits(theirs), speed_up(ours / theirs))
    return table
