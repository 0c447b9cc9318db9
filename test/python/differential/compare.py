"""Finds where a way of running a program departs from -O0."""

import re
from typing import NamedTuple

import numpy as np

from .spellings import respelt, with_barriers

# But for the state of a random generator, and for sizes that fit only if one is 0.
FAILED_IN_GENERAL = re.compile("no general code: (?!.*(rng_bit_generator' needs|make 0 elements))")


class Fault(NamedTuple):
    runner: str
    # Starts with its kind: "wrong:", "error:", "crash:", "hang:" or "specialised:".
    message: str

    @property
    def kind(self):
        return self.runner, self.message.partition(":")[0]


def differences(got, want, signed_zeros, roundings=0):
    if roundings:
        tolerance = roundings * np.finfo(want.dtype).eps
        return ~np.isclose(got, want, tolerance, tolerance, equal_nan=True)
    if want.dtype.kind in "biu":
        return got != want
    if want.dtype.kind == "c":
        parts = (got.real, want.real), (got.imag, want.imag)
        return np.logical_or(*(differences(*part, signed_zeros) for part in parts))
    with np.errstate(invalid="ignore"):  # A signalling NaN.
        got, want = got.astype(np.float64), want.astype(np.float64)
    different = (got != want) | (signed_zeros & (np.signbit(got) != np.signbit(want)))
    return different & ~(np.isnan(got) & np.isnan(want))


def find_fault(worker, program, runners):
    arguments = program.arguments()
    expected = worker.run("O0", program.text(), arguments)
    if isinstance(expected, str):
        return Fault("O0", expected)
    for runner in runners:
        spelt = with_barriers(program) if runner == "xla" else respelt(program)
        results = worker.run(runner, spelt.text(), arguments)
        if isinstance(results, str):
            # XLA can trap on x % 0, and its own rewrites can break a chain of bitcasts.
            if runner == "xla" and (results.startswith("crash") or "[hlo verifier]" in results):
                continue
            return Fault(runner, results)
        # Specialising hides whatever went wrong in the general code's compilation.
        if FAILED_IN_GENERAL.search(worker.codes[runner] or ""):
            return Fault(runner, f"specialised: {worker.codes[runner]}")
        for index, (got, want) in enumerate(zip(results, expected, strict=True)):
            roundings = program.body.results[index].roundings
            wrong = differences(got, want, runner != "xla", roundings)
            # A structure rewrite may change the sign of a zero, and nothing else may.
            only_signs = wrong.any() and not differences(got, want, False, roundings).any()
            if only_signs and not runner.startswith("dense"):
                if fault := find_fault(worker, program, [f"dense {runner}"]):
                    return fault
            elif wrong.any():
                at = tuple(map(int, np.argwhere(wrong)[0])) if wrong.ndim else ()
                message = f"wrong: {wrong.sum()} of {wrong.size} elements of result {index}"
                return Fault(runner, f"{message}; at {at} {got[at]}, but -O0 gives {want[at]}")
    return None
