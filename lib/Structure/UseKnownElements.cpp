//===- UseKnownElements.cpp - Applies the forward analysis ----------------===//

#include "Dialect/Marks.h"
#include "Structure/Attention/Attention.h"
#include "Structure/Passes.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
#define GEN_PASS_DEF_USEKNOWNELEMENTSPASS
#include "Structure/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::structure;

/// What the first of `rewrites` that takes `op` and has a result gives.
template <typename... Ops>
static Value applyFirst(BandBuilder &b, Operation *op,
                        Value (*...rewrites)(BandBuilder &, Ops)) {
  Value result;
  ((result = !result && isa<Ops>(op) ? rewrites(b, cast<Ops>(op)) : result),
   ...);
  return result;
}

namespace {

/// Walks over a function. What it replaces stays behind, unused.
class Walk : public RewriterBase::Listener {
public:
  Walk(MLIRContext *context, bool assumeFinite)
      : rewriter(context, this), known(assumeFinite) {}

  /// Last first, so that a slice of a slice reaches the product.
  void rewriteSlices(func::FuncOp function) {
    SmallVector<Operation *> slices;
    function.walk([&](Operation *op) {
      if (isa<DynamicSliceOp, SliceOp>(op) && hasPlainShapes(op))
        slices.push_back(op);
    });
    for (Operation *op : llvm::reverse(slices)) {
      BandBuilder b(rewriter, op, known, made);
      replace(op, rewriteSlice(b, op));
    }
  }

  /// Also visits the ops that a rewrite puts further on.
  void rewrite(Block &block) {
    for (Operation &each : block) {
      Operation *op = &each;
      if (op->use_empty() && op->getNumRegions() == 0)
        continue;
      BandBuilder b(rewriter, op, known, made);
      if (hasPlainShapes(op) && op->getNumResults() != 0)
        replace(op, rewrite(b, op));
      if (isa<CaseOp, WhileOp>(op) ||
          !isa_and_present<ToptDialect>(op->getDialect()))
        for (Region &region : op->getRegions())
          for (Block &inner : region)
            rewrite(inner);
      // A known product has been rounded, so every reader must see it so.
      for (Value result : op->getResults())
        if (known.lookup(result))
          marks::contractible.take(op);
    }
  }

  /// Ends the walk, and gives whether it changed anything.
  bool finish(func::FuncOp function) {
    for (Operation *op : emptied)
      op->erase();
    readRunsOfLiveOps(function, rewriter, known, made);
    return changed;
  }

private:
  Value rewrite(BandBuilder &b, Operation *op) {
    if (Operation *wider = widened.contains(op) ? nullptr : carryBands(b, op)) {
      widened.insert(wider);
      emptied.push_back(op);
    } else if (auto cholesky = dyn_cast<CholeskyOp>(op)) {
      rewriteCholesky(b, cholesky);
    } else if (auto maximum = dyn_cast<ReduceOp>(op)) {
      guardSoftmax(b, maximum);
    }
    Value result = applyFirst(
        b, op, respellScatter, respellFlatScatter, respellUpdate, respellGather,
        respellOuterProduct, guardMaskedProduct, rewriteDiagPart,
        rewriteFlatDiagonal, rewritePacking, rewriteProduct, multiplyOneHot,
        multiplyKronecker, rewriteReduction, rewriteTriangularSolve,
        rewriteTransposedSolve);
    return result ? result : rewriteDeterminant(b, op);
  }

  static void replace(Operation *op, Value result) {
    if (result)
      op->getResult(0).replaceAllUsesWith(result);
  }

  void notifyOperationInserted(Operation *, OpBuilder::InsertPoint) override {
    changed = true;
  }

  IRRewriter rewriter;
  KnownElements known;
  Derivatives made;
  /// The loops and cases that carry bands, and those that they replace.
  DenseSet<Operation *> widened;
  SmallVector<Operation *> emptied;
  bool changed = false;
};

struct UseKnownElements
    : topt::impl::UseKnownElementsPassBase<UseKnownElements> {
  using Base::Base;

  LogicalResult cleanUp(Walk &walk) {
    if (!walk.finish(getOperation()))
      return success();
    OpPassManager pm(func::FuncOp::getOperationName());
    pm.addPass(createSimplifyPass());
    return runPipeline(pm, getOperation());
  }

  void runOnOperation() override {
    Walk slices(&getContext(), assumeFinite), rest(&getContext(), assumeFinite);
    slices.rewriteSlices(getOperation());
    if (failed(cleanUp(slices)))
      return signalPassFailure();
    for (Block &block : getOperation())
      rest.rewrite(block);
    if (failed(cleanUp(rest)))
      signalPassFailure();
  }
};

} // namespace
