"""A real model with narrow weights: it answers, and is little worse than in f32."""

import pytest

from harness import ROOT, run_example


@pytest.mark.full
def test_it_answers():
    assert "Paris" in run_example("chat.py", "What is the capital of France?", "--room=64")


@pytest.mark.full
def test_int8_keeps_the_perplexity():
    measure = f"--perplexity={ROOT / 'README.md'}"
    exact, narrow = (
        float(run_example("chat.py", f"--width={width}", measure).split()[-1])
        for width in ("f32", "int8")
    )
    assert narrow < 1.05 * exact < 100
