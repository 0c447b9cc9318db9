"""A real model: the example generates the text that XLA does."""

import re

import pytest

from harness import run_example


@pytest.mark.full
@pytest.mark.parametrize("weights", ["arguments", "constants"])
def test_greedy_tokens_equal_xlas(weights):
    printed = run_example("distilgpt2.py", f"--weights={weights}", "--tokens=24")
    assert "All 24 tokens equal XLA's." in printed
    assert re.findall(r"(\w+): .* tokens a second", printed) == ["TensorOpt", "XLA"]
