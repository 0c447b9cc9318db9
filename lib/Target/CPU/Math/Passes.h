//===- Passes.h - Complex numbers and math functions on a CPU -------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_PASSES_H
#define TENSOROPT_TARGET_CPU_MATH_PASSES_H

#include "Target/CPU/Model.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

/// Turns each complex value into a pair of reals.
void addComplexExpansion(OpPassManager &pm);

/// Leaves no op on scalars or 1-D vectors that LLVM would do wrongly or slowly,
/// and lets products fuse into sums.
void addMathLowering(OpPassManager &pm, const CpuModel &target);

void registerComplexExpansionPass();
void registerMathLoweringPass();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_PASSES_H
