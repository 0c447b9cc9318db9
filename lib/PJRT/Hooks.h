//===- Hooks.h - What the client's language may add -----------------------===//

#ifndef TENSOROPT_PJRT_HOOKS_H
#define TENSOROPT_PJRT_HOOKS_H

#include "Import/HostCalls.h"

namespace tensor_opt::pjrt {

/// Set before the first client is made. The plugin works without any.
struct Hooks {
  static Hooks &get();

  /// `key` is the compile option `tensor_opt_callbacks`, or 0. A client may
  /// compile on a thread of its own, so nothing else says whose program it is.
  std::function<mlir::topt::HostCallResolver(int64_t key)> getResolver =
      [](int64_t) {
        return [](const mlir::topt::HostCallSite &) {
          return mlir::topt::HostFunction();
        };
      };

  /// Runs work that may be long, with a flag that stops it, or null.
  using Work = llvm::function_ref<void(const volatile int32_t *stop)>;
  void (*runStoppably)(Work) = [](Work work) { work(nullptr); };
};

} // namespace tensor_opt::pjrt

#endif // TENSOROPT_PJRT_HOOKS_H
