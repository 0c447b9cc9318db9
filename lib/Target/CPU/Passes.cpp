//===- Passes.cpp - From kernels to LLVM for a CPU ------------------------===//

#include "Target/CPU/Passes.h"

#include "Target/CPU/LLVM/Passes.h"
#include "Target/CPU/Math/Passes.h"
#include "Target/CPU/Vectorize/Passes.h"

using namespace mlir;

void topt::addCpuCodegen(OpPassManager &pm, const CpuOptions &options) {
  pm.addPass(createNameEntriesPass());

  // Loops, tasks and lanes.

  // Complex numbers.
  addComplexExpansion(pm);

  // Vectors.
  addVectorization(pm, options.target);

  // Math functions.
  addMathLowering(pm, options.target);

  // LLVM.
  addLoweringToLLVM(pm, options.target);
}

void topt::registerCpuPasses() {
  registerComplexExpansionPass();
  registerVectorizationPasses();
  registerMathLoweringPass();
  registerLoweringToLLVMPasses();
}
