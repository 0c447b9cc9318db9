"""A step of a loop costs what it touches, and the report says where it cannot."""

import math
import re

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

import tensor_opt
from arrays import small_integers
from harness import GPU, assert_close, check_text, lower, run, run_tool
from stateful_loops import (
    IN_PLACE,
    LENGTH,
    LOOKALIKES,
    STEPS,
    UPDATES,
    WIDTH,
    draw_program,
    guarded,
    loop,
    until,
)


def make_arguments(dtype=np.float64):
    """Whole numbers, so that sums are exact in any order, and zeros of both signs."""
    picks = np.array([3, 3, 0, LENGTH - 1, LENGTH, -1, 7, 6, -LENGTH - 2, 14, 1, 3], np.int32)
    x, rows = (small_integers((size, WIDTH), dtype, size) for size in (LENGTH, STEPS))
    for array in x, rows:
        array[:, ::2] = -array[:, ::2]
    return x, rows, picks


def explain(text, *flags):
    done = run_tool("tensor-run", "-", "--explain", *flags, stdin=text)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def list_steps_in_loops(report):
    """The title and details of each step in a loop, and the titles of those around it."""
    around = []
    for indent, title, details in re.findall(r"^ *\d+  ( *)(.*)\n((?: {6,}\D.*\n)*)", report, re.M):
        around = [(depth, name) for depth, name in around if depth < len(indent)]
        if any(name.startswith("loop") for _, name in around):
            yield title, details, [name for _, name in around]
        around.append((len(indent), title))


def find_whole_passes(report):
    """The steps in loops that copy or compute half of the state, or more."""
    sizes = dict(re.findall(r"^ +(t\d+): (\d+)x", report, re.M))
    found = []
    for title, details, around in list_steps_in_loops(report):
        if copied := re.match(r"copy (\w+) -> (\w+)", title):
            counts = [int(sizes[name]) for name in copied.groups() if name in sizes] or [math.inf]
        else:
            if first := re.search(r"as in step (\d+)", details):
                details = re.split(rf"(?m)^ *{first[1]}  ", report)[1]
            stages = re.findall(r"stages: (.*)", details)[:1]
            nests = stages[0].split(", ") if stages else []
            counts = [math.prod(map(int, re.findall(r"\d+", nest))) for nest in nests]
        # The second branch of a pair may wait for the last -0 to go.
        waits = around[-1] == "or" and not copied and re.search(r"ops: (add|while):\d+\n", details)
        if max(counts, default=0) >= LENGTH * WIDTH // 2 and not waits:
            found.append(title + "\n" + details)
    return found


def check_against_plain(text, arguments, **options):
    expected = run(text, *arguments, optimize=False)
    for got, want in zip(run(text, *arguments, **options), expected, strict=True):
        assert_close(got, want, rtol=0)


@pytest.mark.parametrize("name", IN_PLACE)
def test_a_step_touches_only_its_windows(name):
    arguments = make_arguments()
    text = lower(IN_PLACE[name], *arguments)
    check_against_plain(text, arguments)
    assert find_whole_passes(explain(text)) == []


@pytest.mark.parametrize("name", LOOKALIKES)
def test_lookalikes_keep_their_results(name):
    arguments = make_arguments()
    text = lower(LOOKALIKES[name], *arguments)
    check_against_plain(text, arguments)
    assert find_whole_passes(explain(text))


@pytest.mark.sample(8)
@pytest.mark.parametrize("seed", range(160))
def test_random_steps(seed):
    arguments = make_arguments()
    check_against_plain(lower(draw_program(seed), *arguments), arguments)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["batched_while_chain", "metropolis", "gradient_of_guarded"])
def test_on_a_gpu(name):
    arguments = make_arguments()
    check_against_plain(lower(IN_PLACE[name], *arguments), arguments, target=GPU)


@pytest.mark.parametrize("dtype", [np.int32, ml_dtypes.bfloat16, np.complex64], ids=str)
@pytest.mark.parametrize("name", ["add_sparse_chain", "add_sparse_clamped"])
def test_other_element_types(name, dtype):
    arguments = make_arguments(dtype)
    check_against_plain(lower(IN_PLACE[name], *arguments), arguments)


@pytest.mark.parametrize("name", ["guarded_add_several", "metropolis", "gradient_of_recurrence"])
def test_nan_and_infinity_stay_where_they_are(name):
    x, rows, picks = make_arguments()
    x[3, 1], x[7, 2], rows[1, 3], rows[4:8, 4] = np.nan, np.inf, np.nan, -np.inf
    check_against_plain(lower(IN_PLACE[name], x, rows, picks), (x, rows, picks))


def test_a_product_that_underflows_leaves_no_negative_zero():
    def add_products(rows, picks):
        def step(x, row, i):
            return x + lax.dynamic_update_slice(jnp.zeros_like(x), row * -row, (i,))

        return loop(step)(jnp.zeros(LENGTH), rows, picks)[0]

    arguments = np.full((1, WIDTH), 1e-200).repeat(2, 0), np.array([0, 50])
    check_text(lower(add_products, *arguments), arguments, np.zeros(LENGTH), rtol=0)


def test_a_window_that_is_partly_outside():
    def step(x, row, i):
        numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
        updated = lax.scatter(x, jnp.stack([i, i + 20])[:, None], jnp.stack([row, row]), numbers)
        return jnp.where(jnp.arange(LENGTH) % 2 == (row[0] > 0), updated, x)

    x, rows, picks = make_arguments()
    arguments = x[:, 0].copy(), rows, picks
    check_text(lower(loop(step), *arguments), arguments, jax.jit(loop(step))(*arguments), rtol=0)


def test_open_sizes_are_right():
    x, rows, picks = make_arguments()
    state = jax.ShapeDtypeStruct(jax.export.symbolic_shape(f"n, {WIDTH}"), x.dtype)
    for name in "metropolis", "read_late_set", "gradient_row":
        exported = jax.export.export(jax.jit(IN_PLACE[name], keep_unused=True))(state, rows, picks)
        expected = run(lower(IN_PLACE[name], x, rows, picks), x, rows, picks, optimize=False)
        check_text(exported.mlir_module(), (x, rows, picks), expected, rtol=0)


def test_a_donated_argument_is_updated_where_it_lies():
    def step(x, row, i):
        return guarded(UPDATES["set"])(x, row, i), x[i // 2]

    x, rows, picks = make_arguments()
    report = tensor_opt.jit(step, donate_argnums=0).explain(x, rows[0], picks[0])
    assert "procedure" in report and not re.search(rf"copy|{LENGTH}x{WIDTH}\n", report)


def test_a_branch_that_replaces_the_state_is_the_one_to_copy():
    def step(x, row, i):
        return lax.cond(row[0] > 0, lambda: x.at[i].set(row), lambda: x[::-1])

    steps = list_steps_in_loops(explain(lower(loop(step), *make_arguments())))
    assert [around[-1] for title, _, around in steps if title.startswith("copy")] == ["branch"]


CAUSES = {
    "the old value is needed later": LOOKALIKES["old_at_new_index"],
    "the old value of the carry is needed while the new one is made": until(lambda x, *_: x[::-1]),
    "a carry takes the old value of another": lambda x, rows, picks: lax.while_loop(
        lambda s: s[0][0, 0] < s[1][0, 0], lambda s: (s[1], s[0]), (x, -x)
    ),
    "the value is from outside the loop, and must last": lambda x, rows, picks: lax.map(
        lambda i, y=-x: y.at[i].set(0).sum(), picks
    ),
    "an argument or a constant is never written": lambda x, rows, picks: lax.map(
        lambda i: x.at[i].set(0).sum(), picks
    ),
    "one value becomes two carries or results": loop(
        lambda x, row, i: sum(
            lax.while_loop(lambda s: s[0].sum() < i, lambda s: (s[0] + 1, s[1] - s[0]), (x, x))
        )
    ),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_the_report_says_why_a_loop_copies(cause):
    steps = list_steps_in_loops(explain(lower(CAUSES[cause], *make_arguments())))
    details = [details for title, details, _ in steps if title.startswith("copy")]
    assert all("why: " in text for text in details)
    assert any(re.search(rf"why: {cause}\n +ops: \w+:\d", text) for text in details), details
