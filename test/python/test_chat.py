"""A real model with narrow weights: it answers, and is little worse than in f32."""

import os
import re
import subprocess
import sys

import pytest

from harness import ROOT


def run_example(*flags):
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / "chat.py", *flags],
        env=os.environ | {"PYTHONPATH": str(ROOT / "build" / "python"), "JAX_ENABLE_X64": "0"},
        capture_output=True,
        text=True,
    )
    if problem := re.search("^cannot fetch .*", done.stderr, re.MULTILINE):
        pytest.skip(problem[0])
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.full
def test_it_answers():
    assert "Paris" in run_example("What is the capital of France?", "--room=64")


@pytest.mark.full
def test_int8_keeps_the_perplexity():
    exact, narrow = (
        float(run_example(f"--width={width}", f"--perplexity={ROOT / 'README.md'}").split()[-1])
        for width in ("f32", "int8")
    )
    assert narrow < 1.05 * exact < 100
