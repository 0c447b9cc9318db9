"""The manual's links lead somewhere, its Python runs, and its IR is real."""

import re

import pytest

from harness import GPU, ROOT, run_python, run_tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read_prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def list_anchors(page):
    headings = re.findall(r"^#+ (.*)", read_prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"`[^`\n]*`", "", read_prose(page))
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in list_anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    ("page", "last", "printed"),
    [
        ("README.md", "print(softmax(x)[0, 0] * 1024)", "1.0"),
        ("docs/python.md", "print(gradients['w'][0])", "[6. 6. 6.]"),
        ("docs/python-builder.md", "", "[0 3 6 9]"),
        ("docs/models.md", "", "257.0"),
        ("docs/sizes.md", "", "False True"),
        ("docs/running-on-a-gpu.md", "print(result[0])", "2.0"),
    ],
)
def test_python_examples(page, last, printed):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    script = "".join(blocks).replace('"cuda"', repr(GPU))
    script = script.replace("to_device(x)", f"to_device(x, target={GPU!r})")
    assert run_python("-c", script + last).splitlines()[-1] == printed


WALKTHROUGH = (ROOT / "docs/walkthrough.md").read_text()
STEPS = re.findall(r"`([\w=-]+)`:\n\n```\w+\n(.*?)```", WALKTHROUGH, re.S)


def test_the_walkthrough_shows_the_real_ir():
    program = re.search(r"```mlir\n(.*?)```", WALKTHROUGH, re.S)[1]
    assert len(STEPS) == WALKTHROUGH.count("\n## ")
    for step, shown in STEPS:
        flags = ["--target-triple=x86_64-linux-gnu", "--target-cpu=x86-64-v3"]
        is_pass = not step.startswith("--")
        flags += ["--topt-cpu-pipeline", f"--mlir-print-ir-after={step}"] if is_pass else [step]
        done = run_tool("tensor-opt", *flags, stdin=program, check=True)
        rest = " ".join((done.stderr if is_pass else done.stdout).split())
        for piece in filter(None, (" ".join(part.split()) for part in shown.split("..."))):
            assert piece in rest, step
            rest = rest.partition(piece)[2]
