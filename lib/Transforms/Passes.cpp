//===- Passes.cpp - Passes from topt to topt ------------------------------===//

#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
namespace {
#define GEN_PASS_REGISTRATION
#include "Transforms/Passes.h.inc"
} // namespace

void addGraphOptimization(OpPassManager &pm, bool optimize) {
  pm.addPass(createInlineCallsPass());
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createFormScansPass());
  if (!optimize)
    return;
  functions.addPass(createSimplifyPass());
  functions.addPass(createNarrowUpdatesPass());
  functions.addPass(createHoistInvariantsPass());
  functions.addPass(createUnrollLoopsPass());
  functions.addPass(createSimplifyPass());
  functions.addPass(createOrderUpdatesPass());
  functions.addPass(createMarkContractionsPass());
  functions.addPass(createMarkComparedSumsPass());
  functions.addPass(createSinkCheapOpsPass());
}

void registerTransformsPasses() {
  registerGraphPasses();
  PassPipelineRegistration<>(
      "topt-optimize-graph", "Internal: every pass from topt to topt, in order",
      [](OpPassManager &pm) { addGraphOptimization(pm, /*optimize=*/true); });
}

} // namespace mlir::topt
