"""StableHLO's public test vectors, if they are at hand, and our own edge cases."""

import os
import platform
from pathlib import Path

import pytest

import conformance
from harness import ROOT, run, run_tool, tool_path

VECTORS = Path(os.environ.get("TOPT_VECTORS", ROOT.parent / "shared" / "conformance" / "cases"))
EDGE_CASES = Path(__file__).parent / "Inputs" / "edge-cases"


def for_each_case(folder):
    paths = sorted(folder.glob("*.mlir"))
    return pytest.mark.parametrize("path", paths, ids=[path.stem for path in paths])


@pytest.mark.sample(5)
@for_each_case(VECTORS)
def test_vector(path):
    case = conformance.load_case(path)
    for optimize in True, False:
        problem = conformance.judge(case, run(case.program, *case.inputs, optimize=optimize))
        assert problem is None, f"optimize={optimize}: {problem}"


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 CPUs")
@pytest.mark.sample(11)
@for_each_case(VECTORS)
def test_vector_on_older_cpus(path):
    case = conformance.load_case(path)
    for cpu in "x86-64-v2", "x86-64-v3":
        problem = conformance.judge(case, run(case.program, *case.inputs, cpu=cpu))
        assert problem is None, f"{cpu}: {problem}"


@pytest.mark.sample(4)
@for_each_case(EDGE_CASES)
def test_edge_case_through_the_tool(path):
    assert conformance.run_case([tool_path("tensor-run")], path) is None
    unchanged = run_tool("tensor-run", path)
    assert unchanged.returncode == 0, unchanged.stderr
