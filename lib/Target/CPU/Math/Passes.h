//===- Passes.h - Complex numbers as pairs of reals -----------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_PASSES_H
#define TENSOROPT_TARGET_CPU_MATH_PASSES_H

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

/// Turns each complex value into a pair of reals.
void addComplexExpansion(OpPassManager &pm);

void registerComplexExpansionPass();

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_PASSES_H
