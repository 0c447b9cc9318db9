//===- HostFunctions.h - Calls back to whoever runs the program -----------===//

#ifndef TENSOROPT_RUNTIME_HOSTFUNCTIONS_H
#define TENSOROPT_RUNTIME_HOSTFUNCTIONS_H

#include "Runtime/Context.h"

#include <cstddef>

namespace tensor_opt::runtime {

class HostFunctions {
public:
  /// Fails `context` if the function does.
  virtual void call(Context &context, size_t position,
                    void *const *buffers) = 0;

protected:
  ~HostFunctions() = default;
};

/// The library function that calls one, unless the call has failed already: its
/// operands would then be unset.
inline void callHost(ToptContext *given, void *const *buffers,
                     const int64_t *parameters) {
  Context &context = Context::from(given);
  if (!__atomic_load_n(context.stop, __ATOMIC_RELAXED))
    context.hostFunctions->call(context, parameters[0], buffers);
}

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_HOSTFUNCTIONS_H
