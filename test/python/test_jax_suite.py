"""The runner of JAX's own tests, on a checkout of our making."""

import subprocess
import sys

import jax
import pytest

from harness import ROOT

# Both sides are XLA. Ours is told apart by the spelling of its platform.
TESTS = """
import os, signal, time, unittest
import jax
from jax._src import test_util

OURS = os.environ["JAX_PLATFORMS"] != "cpu"
test_util.request_cpu_devices(2)

class Test(unittest.TestCase):
    def setUp(self):
        with open(__file__ + ".log", "a") as log:
            print(OURS, self._testMethodName, file=log)

    def test_crash(self):
        if OURS:
            os.kill(os.getpid(), signal.SIGKILL)

    def test_hang(self):
        time.sleep(1000 * OURS)

    def test_one_cpu(self):
        assert test_util.test_device_matches(["cpu"]) and jax.device_count() == 1

    def test_size(self):
        assert not OURS, "f.mlir:3:4: too large: 12\\nand more"

    def test_size_in_subtest(self):
        with self.subTest():
            assert not OURS, "g.mlir:5:6: too large: 345"

    def test_skip(self):
        if OURS:
            self.skipTest("not here")

    def test_wrong_on_cpu(self):
        assert OURS
"""


@pytest.mark.full
def test_a_run_and_a_rerun(tmp_path):
    pytest.importorskip("absl", reason="./dev jax-tests installs it")
    for name, text in {
        "jax/version.py": f'\n_version = "{jax.__version__}"\n',
        "tests/small_test.py": TESTS,
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    log = tmp_path / "tests/small_test.py.log"

    def run(*flags):
        command = [sys.executable, ROOT / "test/jax_suite/run.py", tmp_path, "--files=small"]
        command += ["--platform=cpu,cpu", "--timeout=5", f"--results={tmp_path}", *flags]
        log.write_text("")
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    done = run()
    assert done.returncode == 1, done.stderr
    for line in (
        "2  AssertionError: too large: N\n",
        "1  Crashed: Killed\n          small::Test.test_crash\n",
        "1  Timed out\n          small::Test.test_hang\n",
        "1  Skipped: not here\n",
        "| total | 7 | 6 | 1 | 16.67% |",
    ):
        assert line in done.stdout

    assert "| total | 2 | 2 | 1 | 50.00% |" in run("--failed", "--match=skip|one_cpu").stdout
    assert log.read_text() == "True test_skip\n"
    assert "| total | 3 |" in run("--report", "--sample=3").stdout
    assert log.read_text() == ""
