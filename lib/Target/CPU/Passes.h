//===- Passes.h - From kernels to LLVM ------------------------------------===//

#ifndef TENSOROPT_TARGET_CPU_PASSES_H
#define TENSOROPT_TARGET_CPU_PASSES_H

#include "CodeGen/Machines.h"

#include "Support/Size.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_DECL
#include "Target/CPU/Passes.h.inc"

/// The symbol of the `ToptEntry` for the public function called `name`.
std::string getEntrySymbol(StringRef name);

/// From vectorised loops over memrefs to functions with the runtime's ABI.
void addLoweringToPointers(OpPassManager &pm);

/// Tells a call that the scratch from `offset` on is free, and returns how many
/// bytes the callee takes.
using ScratchForCall = function_ref<Size(func::CallOp, const Size &offset)>;

/// Moves the small `llvm.alloca`s of `function` to its entry, and replaces the
/// others with pieces of `scratch`, which is used as a stack. Returns the bytes
/// of it that the function and its callees need.
Size placeTemporaries(func::FuncOp function, Value scratch,
                      ScratchForCall scratchForCall);

/// Lowers to `cf` each `scf.for` that `topt-cpu-count-trips` has marked, ahead
/// of upstream's pattern.
void populateCountedLoopLowering(RewritePatternSet &patterns);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_PASSES_H
