"""Every op as a function, for programs that a `Builder` makes."""

from ._native.ops import *  # noqa: F403
