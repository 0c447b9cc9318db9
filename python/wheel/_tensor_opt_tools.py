"""Starts the wheel's tools. It stands outside the package, whose import takes far longer."""

import os
import signal
import sys


def _become(tool: str) -> None:
    # Python ignores it, and the tool would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    path = os.path.join(os.path.dirname(__file__), "tensor_opt", "bin", tool)
    os.execv(path, [tool, *sys.argv[1:]])


def tensor_opt() -> None:
    _become("tensor-opt")


def tensor_run() -> None:
    _become("tensor-run")
