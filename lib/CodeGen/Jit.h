//===- Jit.h - Machine code in this process -------------------------------===//

#ifndef TENSOROPT_CODEGEN_JIT_H
#define TENSOROPT_CODEGEN_JIT_H

#include "CodeGen/Constants.h"
#include "TensorOpt/Runtime/ABI.h"

#include "llvm/Support/MemoryBuffer.h"

namespace llvm::orc {
class JITDylib;
} // namespace llvm::orc

namespace mlir::topt {

/// Linked object files and their constants, which are freed with it. Any
/// number of threads may load and free code at once.
class LoadedCode {
public:
  /// With `isAnnounced`, gdb and perf are told of the code. It then keeps its
  /// addresses until the process ends, as ORC cannot take that back.
  static llvm::Expected<std::unique_ptr<LoadedCode>>
  load(std::vector<std::unique_ptr<llvm::MemoryBuffer>> objects,
       BoundConstants constants, StringRef entrySymbol,
       StringRef sizesSymbol = {}, StringRef preparationSymbol = {},
       bool isAnnounced = false);

  LoadedCode(const LoadedCode &) = delete;
  LoadedCode &operator=(const LoadedCode &) = delete;
  ~LoadedCode();

  ToptEntry getEntry() const { return entry; }
  /// Null unless it was loaded with a `sizesSymbol`.
  ToptSizes getSizes() const { return sizes; }
  /// The same for a `preparationSymbol`.
  ToptEntry getPreparation() const { return preparation; }

private:
  explicit LoadedCode(BoundConstants constants);

  BoundConstants constants;
  llvm::orc::JITDylib &library;
  ToptEntry entry = nullptr, preparation = nullptr;
  ToptSizes sizes = nullptr;
  bool isAnnounced = false;
};

} // namespace mlir::topt

#endif // TENSOROPT_CODEGEN_JIT_H
