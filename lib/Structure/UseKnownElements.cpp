//===- UseKnownElements.cpp - Applies the forward analysis ----------------===//

#include "Dialect/Marks.h"
#include "Structure/Attention/Attention.h"
#include "Structure/Passes.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_USEKNOWNELEMENTSPASS
#include "Structure/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::structure;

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
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](ScatterOp op) { return respellScatter(b, op); })
        .Case([&](ReshapeOp op) { return respellFlatScatter(b, op); })
        .Case([&](DynamicUpdateSliceOp op) { return respellUpdate(b, op); })
        .Case([&](DiagPartOp op) { return rewriteDiagPart(b, op); })
        .Case([&](SliceOp op) { return rewriteFlatDiagonal(b, op); })
        .Case([&](ShearOp op) { return rewritePacking(b, op); })
        .Case(
            [&](TriangularSolveOp op) { return rewriteTriangularSolve(b, op); })
        .Case([&](GatherOp op) {
          Value result = respellGather(b, op);
          return result ? result : rewriteTransposedSolve(b, op);
        })
        .Case([&](RemOp op) { return rewriteDeterminant(b, op); })
        .Case([&](CholeskyOp op) {
          rewriteCholesky(b, op);
          return Value();
        })
        .Case([&](MulOp op) {
          Value result = guardMaskedProduct(b, op);
          return result ? result : rewriteDeterminant(b, op);
        })
        .Case([&](DotGeneralOp op) {
          Value result = respellOuterProduct(b, op);
          return result ? result : rewriteProduct(b, op);
        })
        .Case([&](ReduceOp op) {
          guardSoftmax(b, op);
          Value result = rewriteReduction(b, op);
          return result ? result : rewriteDeterminant(b, op);
        })
        .Case<CaseOp, WhileOp>([&](auto op) {
          if (Operation *wider =
                  widened.contains(op) ? nullptr : carryBands(b, op)) {
            widened.insert(wider);
            emptied.push_back(op);
          }
          return Value();
        })
        .Default(Value());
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
