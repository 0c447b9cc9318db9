"""A CPU schedule that is edited at random is refused, or gives the right results.

All numbers are small integers, so that no order of a sum changes it.
"""

import ctypes
import functools
import math
import mmap
import random
import re
import shutil
import subprocess

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from harness import leaves, lower, run_tool

WEIGHTS = np.random.default_rng(0).integers(-3, 4, (40, 52)).astype(np.float32)


def convolve(layout, groups=1):
    return lambda x, w: jax.lax.conv_general_dilated(
        x, w, (1, 1), "SAME", dimension_numbers=layout, feature_group_count=groups
    )


PROGRAMS = {
    "product": (jnp.matmul, (29, 70), (70, 45)),
    "transposed": (lambda a, b: a.T @ b.T, (33, 21), (38, 33)),
    "batched": (lambda a, b: jnp.maximum((a + 1) @ b, 0), (3, 14, 20), (3, 20, 32)),
    "weights": (lambda a: a @ WEIGHTS, (19, 40)),
    "triangle": (lambda a, b: jnp.tril(a @ jnp.triu(b)), (130, 130), (130, 130)),
    "features_last": (convolve(("NHWC", "HWIO", "NHWC")), (2, 7, 9, 5), (3, 3, 5, 18)),
    "features_first": (convolve(("NCHW", "OIHW", "NCHW")), (2, 5, 7, 9), (10, 5, 3, 3)),
    "depthwise": (convolve(("NHWC", "HWIO", "NHWC"), 18), (2, 7, 9, 18), (3, 3, 1, 18)),
    "sums": (lambda a: (a.sum(0), a.max(2), a.sum((0, 2))), (21, 5, 37)),
    "long_sum": (lambda a, b: a @ b, (3, 2500), (2500,)),
    "argmax": (lambda a: a.argmax(1), (19, 43)),
    "centred": (lambda a: a - a.sum(1, keepdims=True), (23, 50)),
    "maps": (lambda a, b: jnp.pad(a.T + b, ((1, 0), (2, 3))), (35, 18), (18, 35)),
    "procedure": (lambda a: jnp.cumsum(a, 1), (21, 30)),
}

PASSES = (
    "choose-schedules name-entries schedule expand-complex vectorize lower-math tidy count-trips "
    "outline-tasks lower-buffers bind-runtime convert-to-llvm"
)

# Backwards, so that a task which needs an earlier one gives itself away.
RUNTIME = """
void topt_parallel_for(void *context, void (*task)(void *, long, long), void *closure, long count) {
  while (count--) task(closure, count, 0);
}
long topt_thread_count(void *context) { return 24; }
"""


@functools.cache
def prepare(name):
    """The program's kernels with their chosen schedules, its arguments and its results."""
    function, *shapes = PROGRAMS[name]
    generator = np.random.default_rng(1)
    arguments = [generator.integers(-3, 4, shape).astype(np.float32) for shape in shapes]
    # The single passes assume AVX2, and would refuse the register tiles of a wider machine.
    flags = ["--topt-cpu-pipeline=target-cpu=x86-64-v3", "--mlir-print-ir-after=topt-plan-buffers"]
    chosen = run_tool("tensor-opt", *flags, stdin=lower(function, *arguments))
    assert chosen.returncode == 0, chosen.stderr
    return chosen.stderr, arguments, leaves(jax.jit(function)(*arguments))


def spell(kind, fields):
    given = (
        f"{name} = {str(value).lower()}" for name, value in fields.items() if value is not None
    )
    return f"#topt_kernel.{kind}<{', '.join(given)}>"


def make_stage_schedule(r, kind, shape, terms):
    def sizes(count, *choices):
        return [r.choice(choices) for _ in range(count)]

    def sometimes(value):
        return value if r.random() < 0.4 else None

    fields = {"skipBlocks": sometimes(sizes(len(shape), 1, 7, 16, 48))}
    if kind == "product" and r.random() < 0.85:
        registers = [r.randint(1, 8), r.choice([1, 3, 8, 11, 16, 16, 24])]
        fields["registers"] = registers
        fields["block"] = [size * r.choice([1, 2, 3, 100]) for size in registers]
        fields["depth"] = sizes(len(terms), 1, 2, 3, 16, 1000)
        fields["copyLanes"] = sometimes(r.choice([1, 3, 8]))
        for flag in "packsRows", "packsColumns", "prefetchesRows":
            fields[flag] = r.random() < 0.5
        return spell(kind, fields)
    if loops := len(shape) + len(terms):
        fields |= {"laneLoop": r.randrange(loops), "lanes": r.choice([1, 3, 4, 8, 24, 32])}
    if kind == "map":
        fields["transposedLoop"] = sometimes(r.randrange(loops + 1))
        fields["borders"] = sometimes(sorted(r.sample(range(1, 18), 2)))
        return spell(kind, fields)
    fields["sideBySide"] = sometimes(sizes(len(shape), 1, 2, 5))
    fields["lanesOutermost"] = sometimes(True)
    fields["streamedRows"] = sometimes(r.choice([1, 3, 8]))
    return spell("reduction", fields)


def edit_kernel(r, kernel):
    """Gives it other tiles, and other schedules for its stages or none."""
    loops = re.findall(r"topt_kernel\.(?:stage|procedure) (\[.*?\])(?: reduce (\[.*?\]))?", kernel)
    loops = [[[*map(int, re.findall(r"\d+", text))] for text in pair] for pair in loops]
    kinds = re.findall(r"#topt_kernel\.(map|reduction|product)<", kernel)
    shared = int(re.search(r"shared_loops = (\d+)", kernel)[1])
    splits = len(loops) == 1 and bool(loops[0][1]) and r.random() < 0.25
    extents = loops[0][1] if splits else loops[0][0][:shared]
    granules = [r.choice([1, 2, 5, 8, 16, 48]) for _ in extents]
    pieces = [
        min(r.choice([1, 1, 2, 3]), math.ceil(extent / granule))
        for extent, granule in zip(extents, granules, strict=True)
    ]
    fields = {"pieces": pieces, "granules": granules, "splitsTerms": splits}
    fields["tilesPerTask"] = 1 if splits else r.choice([1, 2, 100])
    if extents and not splits and fields["tilesPerTask"] == 1:
        fields["halvings"] = r.choices(range(len(extents)), k=r.randint(1, 4))
    schedule = spell("schedule", fields)
    if r.random() < 0.85:
        stages = (make_stage_schedule(r, k, *own) for k, own in zip(kinds, loops, strict=True))
        schedule = f"{schedule[:-1]}, stages = [{', '.join(stages)}]>"
    return re.sub(r"#topt_kernel\.schedule<.*>\]>", schedule, kernel, count=1)


def compile_edited(r, text):
    """Edits one kernel until the edit is taken. Gives its schedule and the program's assembly."""
    parts = re.split(r"(?=topt_kernel\.kernel )", text)
    number = r.randrange(1, len(parts))
    for _ in range(200):
        edited = [*parts[:number], edit_kernel(r, parts[number]), *parts[number + 1 :]]
        assert edited != parts
        flags = [f"--topt-cpu-{name}" for name in PASSES.split()]
        done = run_tool("tensor-opt", *flags, "--emit=asm", stdin="".join(edited))
        schedule = edited[number].splitlines()[0]
        if done.returncode == 0:
            return schedule, done.stdout
        assert done.returncode == 1, f"{schedule}\n{done.stderr}"
        assert "cannot follow its schedule: " in done.stderr, f"{schedule}\n{done.stderr}"
    raise AssertionError("every edit was refused")


def before_guard(values):
    """A copy that ends where a page begins that cannot be touched."""
    size = math.ceil(values.nbytes / mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    guard = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(guard, mmap.PAGESIZE, 0) == 0
    copy = memory[size - values.nbytes : size].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


@pytest.mark.skipif(not shutil.which("clang-22"), reason="needs clang-22")
@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.full) for n in range(2, 30))]
)
def test_edited_schedule(name, seed, tmp_path):
    text, arguments, expected = prepare(name)
    schedule, assembly = compile_edited(random.Random(f"{name}{seed}"), text)
    (tmp_path / "program.s").write_text(assembly)
    (tmp_path / "runtime.c").write_text(RUNTIME)
    command = ["clang-22", "-shared", "-fPIC", "program.s", "runtime.c", "-o", "program.so"]
    subprocess.run(command, cwd=tmp_path, check=True)

    results = [before_guard(np.full_like(want, -77)) for want in expected]
    buffers = [*map(before_guard, arguments), *results]
    pointers = np.array([buffer.ctypes.data for buffer in buffers])
    workspace = before_guard(np.full(1 << 20, np.nan, np.float32))
    entry = ctypes.CDLL(str(tmp_path / "program.so")).topt_entry_main
    entry(None, *(ctypes.c_void_p(array.ctypes.data) for array in (pointers, workspace)))
    for got, want in zip(results, expected, strict=True):
        np.testing.assert_array_equal(got, want, schedule)
