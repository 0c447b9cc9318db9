//===- Scratch.h - Where a function's temporaries live --------------------===//

#ifndef TENSOROPT_TARGET_CPU_LLVM_SCRATCH_H
#define TENSOROPT_TARGET_CPU_LLVM_SCRATCH_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::topt {

/// Tells a call that the scratch from `offset` on is free, and returns how many
/// bytes the callee takes.
using ScratchForCall = function_ref<int64_t(func::CallOp, int64_t offset)>;

/// Moves the small `llvm.alloca`s of `function` to its entry, and replaces the
/// others with pieces of `scratch`, which is used as a stack. Returns the bytes
/// of it that the function and its callees need.
int64_t placeTemporaries(func::FuncOp function, Value scratch,
                         ScratchForCall scratchForCall);

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_LLVM_SCRATCH_H
