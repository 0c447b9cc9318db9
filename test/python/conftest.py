"""What every test shares. The ways to run and compare programs are in harness.py."""

import os

import pytest

os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("JAX_ENABLE_X64", "1")
# The compiler then verifies the IR after every pass.
os.environ.setdefault("TOPT_VERIFY", "1")

pytest.register_assert_rewrite("harness")


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="run the long suites whole")


def pytest_configure(config):
    import jax  # It reads the environment, so not before that is set.

    # JAX 0.12 would leave large constants out of the text. Other processes keep its default.
    jax.config.update("jax_embedded_constants_max_bytes", -1)
    config.addinivalue_line("markers", "full: runs only under --full")
    config.addinivalue_line("markers", "gpu: runs on the GPU under test, and in the GPU bundle")
    config.addinivalue_line("markers", "sample(n): without --full, every nth case runs")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--full"):
        return
    kept, dropped, seen = [], [], {}
    for item in items:
        keep = item.get_closest_marker("full") is None
        if sample := item.get_closest_marker("sample"):
            test = item.nodeid.partition("[")[0]
            seen[test] = seen.get(test, -1) + 1
            keep &= seen[test] % sample.args[0] == 0
        (kept if keep else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


@pytest.fixture(scope="session")
def full(request):
    """Whether --full was given."""
    return request.config.getoption("--full")


@pytest.fixture(params=[True, False], ids=["optimized", "O0"])
def optimize(request):
    """Runs a test once optimised and once on the plain path."""
    return request.param
