"""A linalg.generic for each seed."""

import numpy as np

from .writing import HASH, generic, hashed, whole


def random_generic(seed):
    """One linalg.generic with loops in any order and any affine maps, and its plain loops' result."""
    rng = np.random.default_rng(seed)
    rank = rng.integers(1, 5)
    sizes = [1, 2, 3, 5, 8, 17, 40, 130][: {1: 8, 2: 8, 3: 7, 4: 5}[rank]]
    loops = dict(zip("ijkl", rng.choice(sizes, rank).tolist(), strict=False))
    names = list(loops)
    grid = dict(zip(names, np.indices(tuple(loops.values())), strict=True))
    kept = list(rng.permutation(names)[: rng.integers(rank + 1)])

    def random_index():
        x, y, n = rng.choice(names), rng.choice(names), rng.integers(2, 4)
        forms = [x, x, "0", f"{x} + {y}", f"{n} * {x} + {y} + 1", f"{x} floordiv {n}"]
        return rng.choice([*forms, f"({x} + {y}) mod {n}", f"{loops[x] - 1} - {x}"])

    def locate(indices):
        python = (i.replace("floordiv", "//").replace("mod", "%") for i in indices)
        return tuple(eval(index, dict(grid)) + 0 * grid["i"] for index in python)

    # Linalg takes each loop's extent from an operand that it indexes plainly.
    plain = list(rng.permutation(names))
    mixed = [random_index() for _ in range(rng.integers(4))]
    a = whole(*(loops[n] for n in plain), dtype=np.int32)
    shape = [
        loops.get(text, 1 + max(int(index.max()), 0))
        for text, index in zip(mixed, locate(mixed), strict=True)
    ]
    b = whole(*shape, dtype=np.int32, seed=1)
    c = whole(*(loops[n] for n in kept), dtype=np.int32, seed=2)

    terms = (a[locate(plain)] * b[locate(mixed)]).transpose(
        [names.index(n) for n in [*(n for n in names if n not in kept), *kept]]
    )
    terms = terms.reshape(-1, *c.shape)
    outs, start = [("%zeros : !r", 0 * c), ("%c : !c", c)][rng.integers(2)]
    scalar, want = [
        ("%v = arith.addi %out, %t : i32", start + terms.sum(0, dtype=np.int32)),
        ("%v = arith.maxsi %t, %out : i32", np.maximum(start, terms.max(0))),
        (HASH.replace("%x", "%t"), hashed(terms, start)),
    ][rng.integers(3)]
    iterators = "".join(n if n in kept else n.upper() for n in names)
    maps = [", ".join(indices) for indices in (plain, mixed, kept)]
    scalar = "%t = arith.muli %x, %y : i32\n" + scalar
    return generic(iterators, maps, "%a, %b : !a, !b", scalar, outs, "i32"), [a, b, c], want
