//===- ForeignApi.h - What a handler of XLA's FFI may ask of us -----------===//

#ifndef TENSOROPT_PYTHON_FOREIGNAPI_H
#define TENSOROPT_PYTHON_FOREIGNAPI_H

#include "llvm/Support/Error.h"

#include <xla/ffi/api/c_api.h>

#include <array>

struct XLA_FFI_ExecutionContext {
  /// What the handler has left at each stage. It cannot be freed, since only
  /// XLA has been told how.
  std::array<void *, XLA_FFI_ExecutionStage_EXECUTE + 1> states{};
  int64_t run = 0;
};

namespace tensor_opt::python {

/// Calls `handler`, and waits for its future if it gives one. `frame` lacks
/// only the API.
llvm::Error callHandler(XLA_FFI_Handler *handler, XLA_FFI_CallFrame frame);

} // namespace tensor_opt::python

#endif // TENSOROPT_PYTHON_FOREIGNAPI_H
