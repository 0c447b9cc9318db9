//===- Passes.cpp - From kernels to LLVM for a CPU ------------------------===//

#include "Target/CPU/Passes.h"

#include "Target/CPU/LLVM/Passes.h"
#include "Target/CPU/Math/Passes.h"
#include "Target/CPU/Schedule/Passes.h"
#include "Target/CPU/Vectorize/Passes.h"

using namespace mlir;

topt::KernelOptions topt::getKernelOptions(const CpuOptions &options) {
  KernelOptions kernels{.optimize = options.optimize,
                        .hasFma = options.target.hasFma};
  if (options.optimize)
    kernels.addStagePasses = [target = options.target](OpPassManager &pm) {
      pm.addPass(
          createPackWeights({target.vectorBits, target.vectorRegisters}));
    };
  return kernels;
}

void topt::addCpuCodegen(OpPassManager &pm, const CpuOptions &options) {
  pm.addPass(createNameEntriesPass());

  // Loops, tasks and lanes.
  pm.addPass(createScheduleKernels({options.optimize, options.target.vectorBits,
                                    options.target.vectorRegisters,
                                    options.target.hasMaskedAccess}));

  // Complex numbers.
  addComplexExpansion(pm);

  // Vectors.
  addVectorization(pm, options.target);

  // Math functions.
  addMathLowering(pm, options.target);

  // Pointers and the runtime's ABI.
  addLoweringToPointers(pm);
}

void topt::registerCpuPasses() {
  registerCpuSchedulePasses();
  registerComplexExpansionPass();
  registerVectorizationPasses();
  registerMathLoweringPass();
  registerLoweringToLLVMPasses();
}
