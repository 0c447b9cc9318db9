//===- ImportOpenSizes.cpp - Inlines, and imports what waits --------------===//

#include "Import/Open/OpenSizes.h"
#include "Support/DeadCode.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
#define GEN_PASS_DEF_IMPORTOPENSIZESPASS
#include "Transforms/Passes.h.inc"

namespace {
struct ImportOpenSizes : impl::ImportOpenSizesPassBase<ImportOpenSizes> {
  using Base::Base;

  LogicalResult import(ModuleOp module) {
    OpPassManager before(ModuleOp::getOperationName()),
        after(ModuleOp::getOperationName());
    before.addPass(createInlineCallsPass());
    if (failed(prepareOpenSizes(module)) ||
        failed(runPipeline(before, module)) || failed(importOpenSizes(module)))
      return failure();
    // The lists of sizes are no longer read.
    eraseDeadCode(*module.getBody());
    if (!simplify)
      return success();
    after.addNestedPass<func::FuncOp>(createSimplifyOpenShapesPass());
    return runPipeline(after, module);
  }

  void runOnOperation() override {
    if (!hasOpenSizes(getOperation()))
      return markAllAnalysesPreserved();
    if (failed(import(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::topt
