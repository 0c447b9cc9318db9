//===- Hooks.h - What the client's language may add -----------------------===//

#ifndef TENSOROPT_PJRT_HOOKS_H
#define TENSOROPT_PJRT_HOOKS_H

#include "Import/HostCalls.h"

namespace tensor_opt::pjrt {

/// Set before the first client is made. The plugin works without any.
struct Hooks {
  static Hooks &get();

  /// `key` is the compile option `tensor_opt_callbacks`, or 0.
  std::function<llvm::Expected<mlir::topt::HostFunction>(
      int64_t key, const mlir::topt::HostCallSite &)>
      resolveCall = [](int64_t, const mlir::topt::HostCallSite &) {
        return mlir::topt::HostFunction();
      };

  /// Runs work that may be long, with a flag that stops it, or null.
  using Work = llvm::function_ref<void(const volatile int32_t *stop)>;
  void (*runStoppably)(Work) = [](Work work) { work(nullptr); };
};

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_HOOKS_H
