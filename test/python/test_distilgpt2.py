"""A real model: the example generates the text that XLA does."""

import os
import re
import subprocess
import sys

import pytest

from harness import ROOT


@pytest.mark.full
@pytest.mark.parametrize("weights", ["arguments", "constants"])
def test_greedy_tokens_equal_xlas(weights):
    example = ROOT / "examples" / "distilgpt2.py"
    done = subprocess.run(
        [sys.executable, example, f"--weights={weights}", "--tokens=24"],
        env=os.environ | {"PYTHONPATH": str(ROOT / "build" / "python"), "JAX_ENABLE_X64": "0"},
        capture_output=True,
        text=True,
    )
    if problem := re.search("^cannot fetch .*", done.stderr, re.MULTILINE):
        pytest.skip(problem[0])
    assert done.returncode == 0, done.stderr
    assert "All 24 tokens equal XLA's." in done.stdout
    assert re.findall(r"(\w+): .* tokens a second", done.stdout) == ["TensorOpt", "XLA"]
