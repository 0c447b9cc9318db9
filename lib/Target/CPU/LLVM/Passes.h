//===- Passes.h - From loops over buffers to the LLVM dialect -------------===//

#ifndef TENSOROPT_TARGET_CPU_LLVM_PASSES_H
#define TENSOROPT_TARGET_CPU_LLVM_PASSES_H

#include "Target/CPU/Model.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

/// The symbol of the `ToptEntry` for the public function called `name`.
std::string getEntrySymbol(StringRef name);

/// Gives public functions their symbols. It runs before anything declares a
/// function of the C library, since a program may be called `exp`.
std::unique_ptr<Pass> createNameEntriesPass();

/// From vectorised loops over memrefs to functions with the runtime's ABI.
void addLoweringToPointers(OpPassManager &pm);

std::unique_ptr<Pass> createConvertToLLVMPass(const CpuModel &target = {});

void registerLoweringToLLVMPasses();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_LLVM_PASSES_H
