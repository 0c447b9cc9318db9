"""Loops whose steps each touch a small part of a large state.

Each takes the state `x`, and `rows` and `picks` with one entry for each step. Some picks repeat,
and some are out of range.
"""

import random

import jax
import jax.numpy as jnp
from jax import lax

LENGTH, WIDTH, STEPS, BATCH = 211, 6, 12, 3


def loop(step):
    """Scans `step(x, row, i)`, which gives the next state, and may give an output with it."""

    def body(x, now):
        result = step(x, *now)
        return result if isinstance(result, tuple) else (result, None)

    return lambda x, rows, picks: lax.scan(body, x, (rows, picks))


def batched(program, own_picks=True):
    """Runs `program` on a few states at once, each with its own conditions."""

    def run(x, rows, picks):
        def turn(array):
            return jnp.stack([jnp.roll(array, shift, 0) for shift in range(BATCH)])

        mapped = jax.vmap(program, (0, 0, 0 if own_picks else None))
        return mapped(turn(x), turn(rows), turn(picks) if own_picks else picks)

    return run


def until(step):
    """As `loop`, for a number of steps that depends on the data."""

    def run(x, rows, picks):
        def body(state):
            k, x, total = state
            result = step(x, rows[k], picks[k])
            x, output = result if isinstance(result, tuple) else (result, 0)
            return k + 1, x, total + output

        count = 5 + rows[0, 1].astype(int)
        return lax.while_loop(lambda state: state[0] < count, body, (0, x, jnp.zeros_like(x[0])))

    return run


def gradient(read):
    """Of the sum of `read(x, row, i) * row` over the steps."""

    def run(x, rows, picks):
        def total(x):
            def body(total, now):
                return total + (read(x, *now) * now[0]).sum(), None

            return lax.scan(body, jnp.zeros((), x.dtype), (rows, picks))[0]

        return jax.grad(total)(x)

    return run


def pullback(program):
    """Takes `x` as the cotangent of the last state too, so that it has zeros of both signs."""

    def run(x, rows, picks):
        return jax.vjp(lambda x, rows: program(x, rows, picks)[0], x, rows)[1](x)

    return run


def several(i):
    return jnp.stack([i, i + 1, i, 3 * i])


def put(x, row, i):
    return lax.dynamic_update_slice(x, jnp.stack([row, -row]), (i, 0 * i))


def fill(x, row, i):
    return lax.fori_loop(0, i % 4, lambda k, x: x.at[i + k].add(row), x)


def swap(x, _, i):
    return x.at[i].set(x[i // 2]).at[i // 2].set(x[i])


def maybe_set(x, row, i):
    return lax.cond(row[1] > 0, lambda: x.at[i].set(row), lambda: x)


UPDATES = {
    "set": lambda x, row, i: x.at[i].set(row),
    "add": lambda x, row, i: x.at[i].add(row),
    "element": lambda x, row, i: x.at[i, i % WIDTH].multiply(row[1]),
    "clamped": put,
    "set_several": lambda x, row, i: x.at[several(i)].set(row),
    "add_several": lambda x, row, i: x.at[several(i)].add(row),
    "max_several": lambda x, row, i: x.at[several(i)].max(row),
    "unsigned": lambda x, row, i: x.at[several(i).astype(jnp.uint32)].set(row),
    "chain": lambda x, row, i: x.at[i].add(row).at[i // 2].add(row).at[0].set(row),
    "read_between": lambda x, row, i: (y := x.at[i].set(row)).at[i // 2].set(y[i % 5] + 1),
    "swap": swap,
    "inner_loop": fill,
    "inner_branch": maybe_set,
}

# Only a condition for the whole state can guard these.
WHOLE_UPDATES = {
    "flat": lambda x, row, i: x.reshape(-1).at[i].add(row[1]).reshape(x.shape),
    "inner_reads": lambda x, row, i: lax.fori_loop(
        0, i % 4, lambda k, x: x.at[k + 1].set(x[k] + row), x
    ),
}


def guarded(update):
    return lambda x, row, i: jnp.where(row[0] > 0, update(x, row, i), x)


def unless(update):
    return lambda x, row, i: jnp.where(row[0] > 0, x, update(x, row, i))


def branched(update):
    return lambda x, row, i: lax.cond(row[0] > 0, lambda: update(x, row, i), lambda: x)


def either(x, row, i):
    return jnp.where(row[0] > 0, x.at[i].set(row), x.at[i // 2].add(row))


def nested(x, row, i):
    inner = jnp.where(row[1] > 0, x.at[i].set(row), x)
    return jnp.where(row[0] > 0, jnp.where(row[2] > 0, inner.at[0].add(row), inner), x)


def switch(x, row, i):
    branches = [lambda: x.at[i].set(row), lambda: x, lambda: swap(x, row, i)]
    return lax.switch(i % 3, branches)


def metropolis(x, row, i):
    proposal = x.at[i].add(row)
    return jnp.where(proposal[several(i // 2)].sum() > x[several(i)].sum(), proposal, x)


def look_ahead(x, row, i):
    chosen = x.at[i].set(row)
    first, second = x.at[i // 2].add(row)[i % 5], x.at[several(i)].max(row)[i // 2]
    return chosen, first + second


def read_late(update):
    return lambda x, row, i: (update(x, row, i), x[i // 2] + x[several(i)].sum(0))


def read_around(update):
    def step(x, row, i):
        old, y = (2 * x)[i // 2], update(x, row, i)
        return y, old + y[i % 5]

    return step


def one_hot_element(x, row, i):
    down, across = jnp.indices(x.shape)
    return jnp.where((i == down) & (across == i % 7) & (row[0] > 0), x + 1, x)


def read_in_both_branches(x, row, i):
    return lax.cond(
        row[0] > 0,
        lambda: (x.at[i].set(row + x[i // 2]), x[i // 2]),
        lambda: (x.at[i // 2].add(row), x[i]),
    )


def search_old_state(x, row, i):
    y = x.at[i].set(row)
    return y, lax.while_loop(lambda k: (x[k, 0] > 0) & (k > 0), lambda k: k // 2, i % LENGTH)


def table(x, rows, _):
    def fill_row(i, x):
        def fill_cell(j, x):
            return x.at[i, j].set(x[i - 1, j] - x[i, j - 1] + rows[i, j])

        return lax.fori_loop(1, WIDTH, fill_cell, x)

    return lax.fori_loop(1, STEPS, fill_row, x), None


def alternate(x, rows, picks):
    def step(state, now):
        return (state[1].at[now[1]].set(state[0][now[1]] + now[0]), state[0]), None

    return lax.scan(step, (x, -x), (rows, picks))


def queue(x, rows, picks):
    def step(state, now):
        (x, head, tail), (row, i) = state, now

        def push():
            return x.at[tail % LENGTH].set(row), head, tail + 1, row

        def pop():
            return x.at[head % LENGTH].set(0), head + 1, tail, x[head % LENGTH]

        *state, output = lax.cond((i % 3 > 0) | (head == tail), push, pop)
        return tuple(state), output

    return lax.scan(step, (x, 0, 0), (rows, picks))


def replay(x, row, i):
    x = maybe_set(x, row, i)
    return x, x[several(i)].sum(0)


def sift(x, row, i):
    def rises(state):
        x, k = state
        return (k > 0) & (x[k, 0] > x[k // 2, 0])

    start = x.at[i % LENGTH].set(row), i % LENGTH
    return lax.while_loop(rises, lambda s: (swap(s[0], row, s[1]), s[1] // 2), start)[0]


def inner_sum(x, row, i):
    return lax.scan(lambda total, k: (total + x[i + k], None), row, jnp.arange(20))[0]


def add_sparse(update):
    return lambda x, row, i: x + update(jnp.zeros_like(x), row, i)


def recurrence(x, row, i):
    return x.at[i].set(x[i // 2] * row + x[i % 5])


READS = {
    "row": lambda x, _, i: x[i],
    "element": lambda x, _, i: x[i, 2],
    "window": lambda x, _, i: lax.dynamic_slice_in_dim(x, i, 3),
    "several": lambda x, _, i: x[several(i)],
    "fixed": lambda x, _, i: x[4] * x[:3],
    "terms": lambda x, _, i: x[i] * x[i // 2] + x[0] + x[several(i)],
    "flat": lambda x, _, i: x.reshape(-1)[i],
    "chosen": lambda x, row, i: jnp.where(row[0] > 0, x[i], x[i // 2]),
    "branch": lambda x, row, i: lax.cond(row[0] > 0, lambda: x[i], lambda: row),
    "inner_loop": inner_sum,
    "transposed": lambda x, _, i: x.T[:, i],
    "sliced": lambda x, _, i: x[2:-1][i],
    "scaled": lambda x, _, i: (-2 * x)[i],
    "filled": lambda x, _, i: jnp.take(x, several(i), 0, fill_value=0),
    "recomputed": jax.checkpoint(lambda x, _, i: x[i] ** 2),
}

STEPS_OF_STATE = {
    **{f"guarded_{name}": guarded(update) for name, update in UPDATES.items()},
    **{f"unless_{name}": unless(UPDATES[name]) for name in ("set", "add_several", "inner_loop")},
    **{f"branched_{name}": branched(UPDATES[name]) for name in ("add", "swap", "inner_loop")},
    **{
        f"{read.__name__}_{name}": read(UPDATES[name])
        for read in (read_late, read_around)
        for name in ("set", "add_several", "inner_loop", "inner_branch")
    },
    **{step.__name__: step for step in (either, nested, switch, metropolis, look_ahead, replay)},
    **{
        f"{guard.__name__}_{name}": guard(update)
        for guard in (guarded, unless)
        for name, update in WHOLE_UPDATES.items()
    },
    "one_hot": lambda x, row, i: jnp.where((jnp.arange(LENGTH) == i)[:, None], row, x),
    "one_hot_element": one_hot_element,
    "descent": lambda x, row, i: x - 0.5 * jax.grad(lambda x: (x[several(i)] * row).sum())(x),
    "ascent": lambda x, row, i: x + jnp.zeros_like(x).at[several(i)].set(row) / 4,
    "subtract_window": lambda x, row, i: x - put(jnp.zeros_like(x), row, i),
    "read_in_both_branches": read_in_both_branches,
    "search_old_state": search_old_state,
    "by_column": lambda x, row, i: jnp.where(row > 0, x.at[several(i)].add(row), x),
}

IN_PLACE = {
    **{name: loop(step) for name, step in STEPS_OF_STATE.items()},
    **{f"batched_while_{name}": batched(until(update)) for name, update in UPDATES.items()},
    "batched_while_replay": batched(until(replay)),
    **{
        f"batched_{name}{'' if own else '_at_shared_picks'}": batched(
            loop(STEPS_OF_STATE[name]), own
        )
        for name in ("guarded_max_several", "branched_swap", "either", "switch", "metropolis")
        for own in (True, False)
    },
    "queue": queue,
    "batched_queue": batched(queue),
    "heap": loop(sift),
    "batched_heap": batched(loop(sift)),
    "table": table,
    "alternate": alternate,
    "twice_batched_while": batched(batched(until(switch))),
    "gradient_of_unique_indices": pullback(
        loop(lambda x, row, i: x.at[i % 9 + jnp.arange(4)].set(row, unique_indices=True))
    ),
    "written_back": loop(lambda x, row, i: ((y := put(x, row, i)).at[i].set(x[i]), y[i // 2])),
    "gradient_of_table": pullback(table),
    **{f"gradient_{name}": gradient(read) for name, read in READS.items()},
    "batched_gradient": batched(gradient(READS["terms"])),
    **{
        f"add_sparse_{name}": loop(add_sparse(UPDATES[name]))
        for name in ("set", "clamped", "set_several", "add_several", "chain", "inner_loop")
    },
    "gradient_of_recurrence": pullback(loop(recurrence)),
    "gradient_of_guarded": pullback(loop(guarded(UPDATES["set"]))),
    "gradient_of_branched": pullback(loop(branched(recurrence))),
}


def scale_window(x, row, i):
    return lax.fori_loop(0, i % 4, lambda k, x: x.at[k].set(2 * x[k] + row), x)


def count_while_filling(x, row, i):
    def body(k, state):
        y = state[0].at[k].add(row)
        return y, state[1] + y[0]

    y, total = lax.fori_loop(0, i % 4, body, (x, row))
    return jnp.where(row[0] > 0, y, x), total


def reset_or_add(x, row, i):
    def body(k, y):
        return y.at[k % 2].set(jnp.where(row[k] > 0, y[k % 2], row) + y[k % 2])

    return lax.fori_loop(0, i % 6, body, x)


def two_states(x, rows, picks):
    def step(state, now):
        return (state[0].at[now[1]].set(now[0]), state[0]), state[1][0]

    return lax.scan(step, (x, -x), (rows, picks))


# These look like the others, but a careless rewrite would change their results.
LOOKALIKES = {
    "other_base": loop(lambda x, row, i: jnp.where(row[0] > 0, (-x).at[i].set(row), x)),
    "inner_loop_reads": loop(count_while_filling),
    "inner_loop_scales": loop(add_sparse(scale_window)),
    "inner_loop_resets": loop(add_sparse(reset_or_add)),
    "maximum_with_zeros": loop(add_sparse(UPDATES["max_several"])),
    "ones_for_zeros": loop(lambda x, row, i: x + jnp.ones_like(x).at[i].set(row)),
    "new_negative_zeros": loop(
        lambda x, row, i: put(x + put(0 * jnp.ones_like(x), row, i), 0 * row, i + 2)
    ),
    "old_at_new_index": loop(lambda x, row, i: (y := put(x, row, i), x[y[0, 0].astype(int)])),
    "infinite_scale": loop(lambda x, row, i: x - jnp.inf * put(jnp.zeros_like(x), row, i)),
    "wrapping_iota": loop(
        lambda x, row, i: jnp.where(
            lax.broadcasted_iota(jnp.int8, x.shape, 0) == i.astype(jnp.int8) - 99, row, x
        )
    ),
    "batched_inner_reads": batched(until(sift)),
    "two_states": two_states,
}


def draw_step(choose, depth):
    """Updates, choices and sums, nested at random. A step also gives a row that it has read."""
    if depth == 0:
        update = choose([*UPDATES.values(), *WHOLE_UPDATES.values(), lambda x, *_: x])
        return lambda x, row, i: (update(x, row, i), row)
    first, second = draw_step(choose, depth - 1), draw_step(choose, choose(range(depth)))
    kind, column, read = choose(range(8)), choose(range(WIDTH)), choose(range(5))

    def step(x, row, i):
        holds, zeros = row[column] > 0, jnp.zeros_like(x)
        if kind == 0:
            return lax.cond(holds, first, second, x, row, i)
        y, seen = first(zeros if kind in (1, 2) else x, row, i)
        z, more = second(y if kind in (3, 4) else x, -row, i // 2)
        if kind in (1, 2):
            result = z + y if kind == 1 else z - 2 * y
        else:
            chosen = row > 0 if kind == 5 else holds
            result = z if kind == 3 else jnp.where(chosen, z, y if kind > 5 else x)
        return result, seen + more + (x[i], y[i], z[i], 0, 0)[read]

    return step


def draw_program(seed):
    choose = random.Random(seed).choice
    step = draw_step(choose, choose([1, 2, 3]))
    return choose([loop(step), loop(step), batched(until(step)), batched(loop(step), False)])
