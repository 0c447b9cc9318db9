//===- Passes.cpp - Rewrites that follow from matrix structure ------------===//

#include "Structure/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
namespace {
#define GEN_PASS_REGISTRATION
#include "Structure/Passes.h.inc"
} // namespace

void addStructureRewrites(OpPassManager &pm,
                          const UseKnownElementsPassOptions &options,
                          const SkipUnreadElementsPassOptions &skipping) {
  OpPassManager &functions = pm.nest<func::FuncOp>();
  functions.addPass(createUseKnownElementsPass(options));
  functions.addPass(createSkipUnreadElementsPass(skipping));
  functions.addPass(createSkipUnfilledCachePass({options.assumeFinite}));
}

void registerStructurePasses() { registerBandPasses(); }

} // namespace mlir::topt
