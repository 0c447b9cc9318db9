"""Lists or runs the tests of one of JAX's test files, on the platform that JAX_PLATFORMS names.

    worker.py FILE LOG [SECONDS]

Without SECONDS it writes the name of each test to LOG. With it, it runs the tests that standard
input names, and writes a line of JSON before each and after each.
"""

import faulthandler
import importlib.util
import json
import sys
import time
import traceback
import unittest
from pathlib import Path

import jax
from absl import flags
from jax._src import test_util


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def load_tests(path):
    # The tests skip, and choose their types and tolerances, as for a CPU with one device.
    jax.config.update("jax_test_dut", "cpu")
    test_util.request_cpu_devices = lambda count: None
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    flags.FLAGS.mark_as_parsed()
    suite = unittest.TestLoader().loadTestsFromModule(module)
    return {f"{type(test).__name__}.{test._testMethodName}": test for test in flatten(suite)}


class Outcome(unittest.TestResult):
    """The first thing that kept a test, or one of its subtests, from passing."""

    cause = detail = None

    def addError(self, test, error):
        if not self.cause:
            lines = str(error[1]).strip().splitlines()
            self.cause = ": ".join([error[0].__name__, *lines[:1]])
            self.detail = "".join(traceback.format_exception(*error))[-4000:]

    addFailure = addError

    def addSubTest(self, test, subtest, error):
        if error:
            self.addError(test, error)

    def addSkip(self, test, reason):
        self.cause = self.cause or f"Skipped: {reason}"

    def addUnexpectedSuccess(self, test):
        self.cause = "Passed, but is expected to fail"


def run(tests, limit, log):
    # Tests replace sys.stderr.
    errors = sys.stderr
    faulthandler.enable(errors)
    for name in sys.stdin.read().splitlines():
        print(json.dumps({"name": name}), file=log, flush=True)
        # Its thread needs no GIL, so it also ends a hang in native code.
        faulthandler.dump_traceback_later(limit, exit=True, file=errors)
        outcome, start = Outcome(), time.monotonic()
        unittest.TestSuite([tests[name]]).run(outcome)
        result = {"cause": outcome.cause, "detail": outcome.detail}
        result["seconds"] = round(time.monotonic() - start, 3)
        print(json.dumps({"name": name, **result}), file=log, flush=True)


if __name__ == "__main__":
    path, log_path, *limit = sys.argv[1:]
    # The test file reads flags from it.
    del sys.argv[1:]
    with open(log_path, "w") as log:
        tests = load_tests(Path(path))
        if limit:
            run(tests, float(limit[0]), log)
        else:
            log.write("".join(f"{name}\n" for name in tests))
