//===- Ffi.h - Compiled code inside a program of XLA's --------------------===//

#ifndef TENSOROPT_PYTHON_FFI_H
#define TENSOROPT_PYTHON_FFI_H

#include <nanobind/nanobind.h>

#include "Import/HostCalls.h"

namespace tensor_opt::python {

/// Of the custom call that runs a compiled function.
inline constexpr llvm::StringLiteral kOfferTarget = "tensor_opt";

/// For such a call in a program that we compile ourselves.
llvm::Expected<mlir::topt::HostFunction>
bindOffer(const mlir::topt::HostCallSite &site);

/// Adds what `_jax/ffi.py` registers with JAX. It links nothing of XLA's.
void defineFfi(nanobind::module_ &module);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FFI_H
