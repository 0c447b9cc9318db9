"""JAX's symbolic exports compile once, and agree with code for each size."""

import functools

import pytest

import tensor_opt
from harness import GPU, assert_close, leaves
from open_size_programs import PROGRAMS, SIZES, export_text, make_arguments

WAYS = {
    "cpu": {},
    "plain": {"optimize": False},
    "gpu": pytest.param({"target": GPU}, marks=pytest.mark.gpu),
}
# Several tiles, tasks and blocks, with ragged ends.
LARGE = 67, 45


@functools.cache
def compile_plain(name):
    return tensor_opt.compile(export_text(name), optimize=False)


@functools.cache
def get_expected(name, sizes):
    function, arguments = compile_plain(name), make_arguments(name, *sizes)
    function.specialize(*arguments)
    return leaves(function(*arguments))


def check(name, function, all_sizes):
    for sizes in all_sizes:
        arguments = make_arguments(name, *sizes)
        assert function.is_general(*arguments), sizes
        for got, want in zip(leaves(function(*arguments)), get_expected(name, sizes), strict=True):
            assert_close(got, want, rtol=1e-3, atol=1e-3, label=str(sizes))


@pytest.mark.sample(4)
@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("name", PROGRAMS)
def test_exports(name, way):
    check(name, tensor_opt.compile(export_text(name), **way), [*SIZES, LARGE])


@pytest.mark.sample(8)
@pytest.mark.parametrize("name", PROGRAMS)
def test_estimates_are_no_limit(name):
    estimates = make_arguments(name, 2, 300)
    check(name, tensor_opt.compile(export_text(name), estimates=estimates), [*SIZES, LARGE])
