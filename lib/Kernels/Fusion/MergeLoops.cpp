//===- MergeLoops.cpp - Joins open loops to those around them -------------===//

#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"
#include "Support/DeadCode.h"

namespace mlir::topt {
#define GEN_PASS_DEF_MERGELOOPS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::StageOp;

/// Whether `op` does the same if the loop `inner` runs on past its end, in
/// place of a step of the loop before it.
static bool canMerge(Operation *op, size_t inner) {
  StageInfo stage(op);
  const Size &extent = stage.getExtents()[inner];
  return isa<StageOp>(op) && extent.isOpen() &&
         !(stage.getExposedLoops() & (loopBit(inner) | loopBit(inner - 1))) &&
         llvm::all_of(stage.getAccesses(), [&](const Access &access) {
           return access.exactStrides[inner - 1] ==
                  access.exactStrides[inner] * extent;
         });
}

static void merge(StageOp stage, size_t inner) {
  Extents loops = stage.getLoops();
  loops[inner] *= loops[inner - 1];
  loops.erase(loops.begin() + inner - 1);
  size_t rank = stage.getShape().size() - (inner < stage.getShape().size());
  Rebuilder r(stage);
  auto merged = StageOp::create(
      r, stage.getResultTypes(), ArrayRef(loops).take_front(rank),
      ArrayRef(loops).drop_front(rank), stage.getInits());
  merged.setPanelWidth(stage.getPanelWidth());
  r.setInsertionPointToStart(merged.getBody());
  Point point = r.declareLoops(merged.getIndices(), loops);
  point.insert(point.begin() + inner - 1, 0);
  kernel::YieldOp::create(
      r, toValues(r.evaluate(*stage.getBody(), point,
                             r.wrapAll(merged.getAccumulators()))));
  eraseDeadCode(*merged.getBody());
  stage.replaceAllUsesWith(merged);
  stage.erase();
}

namespace {
struct MergeLoops : topt::impl::MergeLoopsBase<MergeLoops> {
  void runOnOperation() override {
    KernelOp kernel = getOperation();
    if (!kernel.hasOpenSizes())
      return;
    // Only the loops that a schedule may cut: the shared ones, and the terms.
    for (size_t inner = kernel.getSharedLoops(); inner-- > 1;) {
      if (!llvm::all_of(kernel.getStages(),
                        [&](Operation *op) { return canMerge(op, inner); }))
        continue;
      for (Operation *op : kernel.getStages())
        merge(cast<StageOp>(op), inner);
      kernel.setSharedLoops(kernel.getSharedLoops() - 1);
    }
    auto getFirst = [&] { return dyn_cast<StageOp>(kernel.getStages()[0]); };
    if (!getFirst() || StageInfo(getFirst()).sumsInOrder())
      return;
    size_t rank = getFirst().getShape().size();
    for (size_t inner = getFirst().getLoops().size(); inner-- > rank + 1;)
      if (canMerge(getFirst(), inner))
        merge(getFirst(), inner);
  }
};
} // namespace
