"""./dev bench: that its sections run, and reach the page. No time is judged."""

import xml.etree.ElementTree as ElementTree

import jax
import pytest

import page
import programs
import sections
from harness import ROOT, run_python
from workload import Workload


@pytest.fixture
def run():
    yield sections.Run([programs.tiny_axpy], match="", seed=0, with_iree=False)
    jax.config.update("jax_enable_x64", True)


def test_a_section_replaces_its_own_tables_only(run, tmp_path, monkeypatch):
    before = page.PAGE.read_text()
    assert all(f"<!-- {name} -->" in before for name in sections.SECTIONS)
    monkeypatch.setattr(page, "PAGE", tmp_path / "page.md")
    page.PAGE.write_text(before)
    for _ in range(2):
        page.write_section("memory", sections.memory(run))
    head, tables, tail = page.PAGE.read_text().replace("/memory", "memory").split("<!-- memory -->")
    assert before.startswith(head) and before.endswith(tail)
    assert (
        tables.count("| latency | 0 | 0 | 0 | 0 | none |")
        == tables.count("./dev bench memory")
        == 1
    )


def test_a_broken_program_is_recorded_beside_the_rest(run, capsys):
    run.workloads.insert(0, Workload("broken", "latency", float, lambda data: 1 / 0))
    summary = sections.programs(run)
    assert run.failures == ["broken"]
    assert "| broken | FAILED: division by zero" in capsys.readouterr().out
    assert "| latency |" in summary.text and "| tiny_axpy, " in summary.text
    assert "tiny_axpy" in "".join(ElementTree.fromstring(run.chart).itertext())


def test_each_type_of_a_transform_is_raced(run):
    run.match = "^128x128"
    assert sections.fft(run).text.splitlines()[-1].count("s, ") == 4


def test_general_code_is_raced_from_c(run):
    run.match = "^2x29$"
    assert "| Time over specialised | 1 |" in sections.open_sizes(run).text


def test_a_group_names_its_worst_growth(run, monkeypatch):
    monkeypatch.setitem(programs.GROWTH, "tiny_axpy", 1)
    assert "| tiny_axpy, " in sections.scale(run).text


def test_growth_names_real_programs():
    assert all(isinstance(getattr(programs, name), Workload) for name in programs.GROWTH)


@pytest.mark.parametrize("flags", [["--sizes", "awkward"], ["--growth"]], ids=["race", "growth"])
def test_the_sweep_takes_each_mode_that_a_function_has(flags):
    script = ROOT / "benchmarks" / "functions.py"
    printed = run_python(script, "--match", r"numpy\.(invert|linalg\.cholesky) ", *flags)
    assert "7 cases, geomean" in printed and "1 more have no such size or mode" in printed
