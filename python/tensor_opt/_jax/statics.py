"""Which arguments of a function are static, by the rules of `jax.jit`."""

import inspect
import operator
from collections.abc import Callable, Iterable
from typing import Any


class Statics:
    """Given only positions or only names, it finds the others in the function's signature."""

    def __init__(
        self,
        function: Callable[..., Any],
        positions: int | Iterable[int] | None,
        names: str | Iterable[str] | None,
    ) -> None:
        given = positions if isinstance(positions, Iterable) else [positions]
        self.positions = tuple(operator.index(i) for i in given if i is not None)
        self.names = (names,) if isinstance(names, str) else tuple(names or ())
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return
        either = {i: p.name for i, p in enumerate(parameters) if p.kind is p.POSITIONAL_OR_KEYWORD}
        if positions is None:
            self.positions = tuple(i for i, name in either.items() if name in self.names)
        elif names is None:
            self.names = tuple(name for i, name in either.items() if i in self.positions)

    def positions_among(self, count: int) -> list[int]:
        """Those of a call with that many positional arguments."""
        return [i % count for i in self.positions if -count <= i < count]

    def split(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], tuple[list[Any], dict[str, Any]]]:
        """A key for the static arguments, in which 1 is not 1.0, and the other arguments."""
        positional, named = list(args), dict(kwargs)
        key: list[Any] = []
        for i in self.positions_among(len(args)):
            key += type(args[i]), args[i]
            positional[i] = None
        for name in self.names:
            if name in named:
                key += name, type(named[name]), named.pop(name)
        return tuple(key), (positional, named)
