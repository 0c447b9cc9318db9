//===- Passes.cpp - From linalg to kernels on planned buffers -------------===//

#include "Kernels/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_REGISTRATION
#include "Kernels/Passes.h.inc"

void addFusion(OpPassManager &functions, bool optimize, bool hasFma) {
  functions.addPass(createFormStages());
  functions.addPass(createFixRoundings({.hasFma = hasFma}));
  if (optimize)
    functions.addPass(createUnrollSmallStages({.hasFma = hasFma}));
  functions.addPass(createFuseProducers({.fuse = optimize}));
}

void registerKernelPasses() { registerKernelFormationPasses(); }

} // namespace mlir::topt
