"""The route from PyTorch. Its packages are too large for CI, so this runs only where they are."""

import os
import subprocess

import pytest

from harness import ROOT

PYTHON = os.environ.get("TOPT_TORCH_PYTHON")


@pytest.mark.skipif(not PYTHON, reason="TOPT_TORCH_PYTHON names no Python with torch-mlir")
@pytest.mark.parametrize("dialect", ["linalg-on-tensors", "stablehlo"])
def test_the_example(dialect):
    command = [PYTHON, ROOT / "examples/pytorch_model.py", f"--dialect={dialect}"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build/python")}
    printed = subprocess.check_output(command, env=environment, text=True)
    assert printed.count("PyTorch agrees with the general code") == 3
