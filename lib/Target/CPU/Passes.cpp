//===- Passes.cpp - From kernels to LLVM for a CPU ------------------------===//

#include "Target/CPU/Passes.h"

using namespace mlir;

void topt::addCpuCodegen(OpPassManager &pm, const CpuOptions &options) {
  // Loops, tasks and lanes.

  // Complex numbers.

  // Vectors.

  // Math functions.

  // LLVM.
}

void topt::registerCpuPasses() {}
