//===- Errors.h - From errors to exceptions -------------------------------===//

#ifndef TENSOROPT_PYTHON_ERRORS_H
#define TENSOROPT_PYTHON_ERRORS_H

#include "llvm/Support/Error.h"

namespace tensor_opt::python {

/// Throws the Python exception that suits `error`. Needs the GIL.
[[noreturn]] void raise(llvm::Error error);

template <typename T>
T unwrap(llvm::Expected<T> value) {
  if (!value)
    raise(value.takeError());
  return std::move(*value);
}

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_ERRORS_H
