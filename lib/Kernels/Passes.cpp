//===- Passes.cpp - From linalg to kernels on planned buffers -------------===//

#include "Kernels/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

void addFusion(OpPassManager &functions, bool optimize, bool hasFma) {
  functions.addPass(createFormStages());
  functions.addPass(createFixRoundings({.hasFma = hasFma}));
  if (optimize)
    functions.addPass(createUnrollSmallStages({.hasFma = hasFma}));
  functions.addPass(createFuseProducers({.fuse = optimize}));
}

} // namespace mlir::topt
