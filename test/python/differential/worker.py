"""Runs programs in another process, which may crash or hang without ending the search."""

import ctypes
import mmap
import multiprocessing
import os
import re
import tempfile
from unittest import mock

import numpy as np

import tensor_opt

OPTIONS = {
    "O0": {"optimize": False},
    "cpu": {"threads": 3},
    "gpu-sim": {"target": "gpu-sim"},
}
OPTIONS |= {f"donated {name}": OPTIONS[name] | {"donates": True} for name in ("cpu", "gpu-sim")}
OPTIONS |= {f"dense {name}": options | {"structure": False} for name, options in OPTIONS.items()}


def guarded(array, at_end):
    """A read-only copy between two pages that cannot be read, touching one of them."""
    page = mmap.PAGESIZE
    length = -(-array.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, length + 2 * page), np.uint8)
    start = page + (length - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    mprotect = ctypes.CDLL(None).mprotect
    mprotect.argtypes = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int
    assert mprotect(memory.ctypes.data, memory.size, 0) == 0
    assert mprotect(memory.ctypes.data + page, length, mmap.PROT_READ) == 0
    copy.flags.writeable = False
    return copy


def describe_code(function, arguments):
    """For a program with open sizes: "general", or why it was specialised."""
    if function.is_general(*arguments):
        return "general"
    reason = re.search(r"since (.*?)\n\S", function.explain(*arguments), re.S)[1]
    return re.sub(r"<program>:\S+ ", "", " ".join(reason.split()))


def run_tensor_opt(text, arguments, donates=False, **options):
    """The results, and what `describe_code` gives or else None."""
    donated = range(len(arguments)) if donates else ()
    # Half the programs are scheduled for their true sizes, and half for a guess.
    estimates = arguments if len(text) % 2 and all(a.size for a in arguments) else ()
    function = tensor_opt.compile(text, donate_argnums=donated, estimates=estimates, **options)
    # A second call has each buffer at the other guard page.
    for at_end in False, True:
        results = function(*(guarded(array, at_end) for array in arguments))
    if donates:
        results = function(*map(np.array, arguments))
    is_open = any(None in sizes for sizes, _ in function._arguments)
    code = describe_code(function, arguments) if is_open else None
    return results if isinstance(results, tuple) else [results], code


def run_xla(text, arguments):
    import jax
    import jax.extend

    backend = jax.extend.backend.get_backend("cpu")
    options = jax.extend.backend.get_compile_options(1, 1)
    executable = backend.compile_and_load(text, backend.devices()[:1], options)
    return executable.execute([jax.device_put(array) for array in arguments])


def serve(connection, log):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    while True:
        try:
            runner, text, arguments = connection.recv()
        except EOFError:
            return
        try:
            if runner == "xla":
                results, code = run_xla(text, arguments), None
            else:
                results, code = run_tensor_opt(text, arguments, **OPTIONS[runner])
            connection.send(([np.array(result) for result in results], code))
        except Exception as error:
            connection.send((f"error: {error}", None))


class Worker:
    ENVIRONMENT = {  # noqa: RUF012
        "TOPT_VERIFY": "1",
        "TOPT_GUARD_PAGES": "1",
        "JAX_ENABLE_X64": "1",
        "XLA_FLAGS": "--xla_allow_excess_precision=false",
    }

    def __init__(self, patience=120):
        self.patience = patience
        self.process = None
        # For each runner, the kind of code that its last program ran, if that had open sizes.
        self.codes = {}

    def start(self):
        self.log = tempfile.NamedTemporaryFile("r", errors="replace")  # noqa: SIM115
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=serve, args=(theirs, self.log.name), daemon=True)
        with mock.patch.dict(os.environ, self.ENVIRONMENT):
            self.process.start()
        theirs.close()

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.join()
            self.log.close()
        self.process = None

    def run(self, runner, text, arguments):
        """The list of results, or a string that says what went wrong."""
        if not self.process:
            self.start()
        self.log.read()
        self.codes[runner] = None
        try:
            self.connection.send((runner, text, arguments))
            if self.connection.poll(self.patience):
                results, self.codes[runner] = self.connection.recv()
                return results
            failure = f"hang: no answer in {self.patience} s"
        except (EOFError, ConnectionError):
            self.process.join()
            failure = f"crash: status {self.process.exitcode}: {self.log.read()[:600]}"
        self.stop()
        return failure
