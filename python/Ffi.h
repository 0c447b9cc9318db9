//===- Ffi.h - Compiled code inside a program of XLA's --------------------===//

#ifndef TENSOROPT_PYTHON_FFI_H
#define TENSOROPT_PYTHON_FFI_H

#include <nanobind/nanobind.h>

namespace tensor_opt::python {

/// Adds what `_jax/ffi.py` registers with JAX. It links nothing of XLA's.
void defineFfi(nanobind::module_ &module);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FFI_H
