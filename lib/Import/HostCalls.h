//===- HostCalls.h - Custom calls that whoever compiles will serve --------===//

#ifndef TENSOROPT_IMPORT_HOSTCALLS_H
#define TENSOROPT_IMPORT_HOSTCALLS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::topt {

/// A custom call with static types. A token is a `tensor<0xi1>`.
struct HostCallSite {
  StringRef target;
  /// Null unless the call is one of XLA's typed FFI.
  DictionaryAttr attributes;
  TypeRange operands, results;
};

/// Takes the buffers of the operands and then of the results, in the layouts
/// that the call asks for.
using HostFunction = std::function<llvm::Error(void *const *buffers)>;

/// Gives an empty function for a target that it does not know.
using HostCallResolver =
    std::function<llvm::Expected<HostFunction>(const HostCallSite &)>;

/// The library function that calls one. Its parameter is that one's position.
inline constexpr StringLiteral kHostCallee = "topt_call_host";

/// Before the import: offers `resolve` each custom call that has no handler,
/// and appends what it gives to `functions`. Tokens become empty tensors, so
/// that they stay in signatures, where they get the attribute `jax.token`.
LogicalResult bindHostCalls(ModuleOp module, const HostCallResolver &resolve,
                            std::vector<HostFunction> &functions);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HOSTCALLS_H
