//===- Constants.h - Weights that never pass through LLVM IR --------------===//

#ifndef TENSOROPT_CODEGEN_CONSTANTS_H
#define TENSOROPT_CODEGEN_CONSTANTS_H

#include "Runtime/Memory.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

#include <map>

namespace mlir::topt {

/// The data of constants, by the symbols that compiled code knows them by.
using BoundConstants = llvm::StringMap<std::shared_ptr<void>>;

/// Adds functions of the runtime, each with a `name` and an `address`.
template <typename Symbols>
void bindSymbols(const Symbols &symbols, BoundConstants &bound) {
  for (const auto &symbol : symbols)
    bound[symbol.name] = {std::shared_ptr<void>(), symbol.address};
}

/// Keeps one copy of each constant for all the specialisations of a program.
/// It serves one thread at a time.
class ConstantPool {
public:
  /// Moves the values of the large globals out of `module`, which is in the
  /// LLVM dialect, and leaves them as declarations.
  llvm::Expected<BoundConstants> extract(ModuleOp module);

  /// Null if there is not enough memory.
  std::shared_ptr<void> intern(ArrayRef<char> bytes, size_t repeats);

  /// All of a constant that this gave out.
  StringRef getBytes(const void *data) const {
    return {static_cast<const char *>(data), sizes.at(data)};
  }

private:
  DenseMap<const void *, size_t> sizes;
  /// By the hash of the bytes that repeat, and the size of the whole.
  std::map<std::pair<uint64_t, size_t>, std::weak_ptr<void>> known;
};

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_CONSTANTS_H
