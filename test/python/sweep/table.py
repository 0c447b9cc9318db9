"""How the calls of the sweep are declared, and what each becomes under vmap and grad."""

import dataclasses
import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

#: The releases of JAX that the tables describe, and which of them is installed.
OLDEST, NEWEST = "0.10.2", "0.12.2"
RELEASE = NEWEST if jax.__version_info__ >= (0, 12) else OLDEST


def is_traced(leaf):
    return isinstance(leaf, np.ndarray | np.generic)


def is_inexact(array):
    return jnp.issubdtype(array.dtype, jnp.inexact)


def is_key(array):
    return jnp.issubdtype(array.dtype, jax.dtypes.prng_key)


def neighbour(array):
    """Another argument that is as valid: still sorted, positive definite or in range."""
    if is_inexact(array):
        return (array * 0.9375).astype(array.dtype)
    return np.roll(array, 1, axis=0) if array.ndim else array


@dataclasses.dataclass(frozen=True)
class Call:
    """The numpy values among `arguments`, at any depth, are traced. The rest is static."""

    function: Callable
    arguments: tuple
    #: Roundings of the largest element by which a result may differ from XLA's.
    roundings: int
    #: The transformations, of "vmap" and "grad", that JAX itself refuses for this call.
    without: tuple[str, ...]
    #: Those that only the oldest release refuses.
    gained: tuple[str, ...]

    @property
    def refused_modes(self):
        return self.without + (self.gained if RELEASE == OLDEST else ())

    @property
    def arrays(self):
        return [np.asarray(leaf) for leaf in jax.tree.leaves(self.arguments) if is_traced(leaf)]

    def plain(self, arrays):
        leaves, tree = jax.tree.flatten(self.arguments)
        given = iter(arrays)
        args, kwargs = tree.unflatten([next(given) if is_traced(x) else x for x in leaves])
        results = map(jnp.asarray, jax.tree.leaves(self.function(*args, **kwargs)))
        return [jax.random.key_data(x) if is_key(x) else x for x in results]

    def vmap(self, arrays):
        return jax.vmap(self.plain, axis_size=3)(arrays)

    def grad(self, arrays):
        def loss(arrays):
            # Uneven weights, since the plain sum of a softmax or a permutation hides mistakes.
            total = 0.0
            for result in filter(is_inexact, self.plain(arrays)):
                weights = 0.5 + np.cos(np.arange(result.size, dtype=np.float32))
                total += jnp.sum(weights.reshape(result.shape) * (result.real + result.imag / 2))
            return total

        gradients = jax.grad(loss, allow_int=True)(arrays)
        return [g for g, array in zip(gradients, arrays, strict=True) if is_inexact(array)]

    def inputs(self):
        """The arguments of each of the methods `plain`, `vmap` and `grad` that applies."""
        arrays = self.arrays
        batches = [np.stack([x, neighbour(x), neighbour(neighbour(x))]) for x in arrays]
        inputs = {"plain": arrays, "vmap": batches}
        if any(map(is_inexact, arrays)):
            inputs["grad"] = arrays
        return inputs


class Table:
    """Accounts for the functions of one module. `names` are separated by spaces."""

    def __init__(self, module):
        self.module = module
        self.calls: dict[str, list[Call]] = {}
        self.reasons: dict[str, str] = {}
        #: The release of each function that the other lacks or deprecates.
        self.releases: dict[str, str] = {}

    def only_in(self, release, names):
        """Comes before the calls of these functions."""
        self.releases |= dict.fromkeys(names.split(), release)

    def is_installed(self, name):
        return self.releases.get(name, RELEASE) == RELEASE

    def add(self, names, *args, via=None, roundings=64, without="", gained="", **kwargs):
        """Calls each function `f` as `f(*args, **kwargs)`, or as `via(f, *args, **kwargs)`."""
        for name in names.split():
            function = getattr(self.module, name) if self.is_installed(name) else None
            function = functools.partial(via, function) if via else function
            modes = tuple(without.split()), tuple(gained.split())
            call = Call(function, (args, kwargs), roundings, *modes)
            self.calls.setdefault(name, []).append(call)

    def leave_out(self, reason, names):
        self.reasons |= dict.fromkeys(names.split(), reason)

    def public_functions(self):
        return {
            name
            for name, value in vars(self.module).items()
            if callable(value)
            and not isinstance(value, type)
            and not name.startswith("_")
            # An alias of a type can be called too.
            and type(value).__module__ not in ("types", "typing")
        }


NO_PROGRAM = "Run in Python, and put nothing in a program"
NOT_UNDER_JIT = "JAX cannot trace them"
