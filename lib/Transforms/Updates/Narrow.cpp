//===- Narrow.cpp - Makes a step cost what it changes ---------------------===//

#include "Transforms/Updates/Narrow.h"

#include "Transforms/Passes.h"
#include "Transforms/Updates/Motion.h"

namespace mlir::topt {
#define GEN_PASS_DEF_NARROWUPDATESPASS
#include "Transforms/Passes.h.inc"

static void narrowOp(RewriterBase &rewriter, Operation *op) {
  auto select = dyn_cast<SelectOp>(op);
  Value narrow = select ? narrowVersions(rewriter, select) : nullptr;
  // The rest would trade ops that fuse for an update, which pays only on a
  // carry.
  if (!narrow && op->getParentOfType<WhileOp>()) {
    if (auto sum = dyn_cast<AddOp>(op))
      return narrowSum(rewriter, sum);
    if (auto difference = dyn_cast<SubOp>(op))
      return narrowDifference(rewriter, difference);
    narrow =
        select ? narrowOneHot(rewriter, select) : narrowPlacement(rewriter, op);
  }
  if (narrow) {
    op->getResult(0).replaceAllUsesWith(narrow);
    eraseIfUnused(op->getResult(0));
  }
}

namespace {
struct NarrowUpdates : impl::NarrowUpdatesPassBase<NarrowUpdates> {
  void runOnOperation() override {
    // In this order, what feeds an op has become updates before its turn.
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa<AddOp, PadOp, SelectOp, SubOp, TransposeOp>(op) &&
          hasPlainShapes(op) && !op->use_empty() &&
          isSmallPart(0, op->getResult(0)))
        ops.push_back(op);
    });
    IRRewriter rewriter(&getContext());
    for (Operation *op : ops)
      narrowOp(rewriter, op);
    skipAddedZeros(rewriter, getOperation());
  }
};
} // namespace

} // namespace mlir::topt
