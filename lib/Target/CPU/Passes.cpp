//===- Passes.cpp - From kernels to LLVM for a CPU ------------------------===//

#include "Target/CPU/Passes.h"

#include "Target/CPU/Math/Passes.h"

using namespace mlir;

void topt::addCpuCodegen(OpPassManager &pm, const CpuOptions &options) {
  // Loops, tasks and lanes.

  // Complex numbers.
  addComplexExpansion(pm);

  // Vectors.

  // Math functions.
  addMathLowering(pm, options.target);

  // LLVM.
}

void topt::registerCpuPasses() {
  registerComplexExpansionPass();
  registerMathLoweringPass();
}
