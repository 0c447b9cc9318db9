//===- Passes.cpp - From linalg to kernels on planned buffers -------------===//

#include "Kernels/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::topt {

#define GEN_PASS_REGISTRATION
#include "Kernels/Passes.h.inc"

void addKernelFormation(OpPassManager &pm, const KernelOptions &options) {
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createFormStages());
  functions.addPass(createFixRoundings({.hasFma = options.hasFma}));
  if (options.optimize)
    functions.addPass(createUnrollSmallStages({.hasFma = options.hasFma}));
  functions.addPass(createFuseProducers({.fuse = options.optimize}));
  if (options.optimize && options.forGpu)
    functions.addPass(createSplitReductions());
  if (options.optimize)
    functions.addPass(createSplitLoops());
  if (options.addStagePasses)
    options.addStagePasses(functions);
  pm.addPass(createOutlineKernels(
      {.group = options.optimize, .forGpu = options.forGpu}));
  pm.addPass(createPlanBuffers(
      {.reuse = options.optimize,
       .borrowResults = options.optimize && !options.forGpu}));
}

void registerKernelPasses() { registerKernelFormationPasses(); }

} // namespace mlir::topt
