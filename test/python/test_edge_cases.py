"""Small programs on which other compilers have gone wrong. Each file says what it is about."""

from pathlib import Path

import pytest

import conformance
from harness import run

CASES = sorted((Path(__file__).parent / "Inputs" / "edge-cases").glob("*.mlir"))
each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)


@each_case
def test_with_arguments(path, optimize):
    case = conformance.load_case(path)
    assert conformance.judge(case, run(case.program, *case.inputs, optimize=optimize)) is None


@each_case
def test_with_constants(path):
    """The file as it stands, so that constant folding meets the same values."""
    assert conformance.judge(conformance.load_case(path), run(path.read_text())) is None
