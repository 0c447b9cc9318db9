//===- UseKnownElements.cpp - Applies the forward analysis ----------------===//

#include "Structure/Passes.h"
#include "Structure/Rewrites.h"
#include "Transforms/Passes.h"

#include "mlir/Pass/PassManager.h"

namespace mlir::topt {
#define GEN_PASS_DEF_USEKNOWNELEMENTSPASS
#include "Structure/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::structure;

namespace {

/// One walk over a function. What it replaces stays behind, unused.
class Round : public RewriterBase::Listener {
public:
  Round(func::FuncOp function, bool assumeFinite)
      : rewriter(function.getContext(), this), known(assumeFinite) {
    function.walk([&](Operation *op) {
      if (op->getNumResults() != 0 && hasPlainShapes(op))
        ops.push_back(op);
    });
  }

  void rewriteSlices() {
    for (Operation *op : llvm::reverse(ops))
      if (auto slice = dyn_cast<SliceOp>(op)) {
        BandBuilder b(rewriter, op, known, runs);
        replace(op, rewriteSlice(b, slice));
      }
  }

  /// With `mayPause`, stops after a solve and gives true: its result has a
  /// structure that shows only once it is simplified.
  bool rewrite(bool mayPause) {
    bool hasSolved = false;
    for (Operation *op : ops) {
      if (op->use_empty())
        continue;
      BandBuilder b(rewriter, op, known, runs);
      if (auto lu = dyn_cast<LuOp>(op))
        hasSolved |= rewriteFactorization(b, lu);
      else if (!(mayPause && hasSolved))
        replace(op, rewrite(b, op));
      known.lookup(op->getResult(0));
    }
    changed |= hasSolved;
    return mayPause && hasSolved;
  }

  bool changed = false;

private:
  Value rewrite(BandBuilder &b, Operation *op) {
    return llvm::TypeSwitch<Operation *, Value>(op)
        .Case([&](DiagPartOp part) { return rewriteDiagPart(b, part); })
        .Case([&](ScatterOp scatter) { return rewriteScatter(b, scatter); })
        .Case([&](MulOp mul) { return guardMaskedProduct(b, mul); })
        .Case([&](DotGeneralOp dot) { return rewriteProduct(b, dot); })
        .Case([&](TriangularSolveOp solve) {
          return rewriteTriangularSolve(b, solve);
        })
        .Case([&](ReduceOp reduce) {
          guardSoftmax(b, reduce);
          return rewriteReduction(b, reduce);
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
  RunCache runs;
  SmallVector<Operation *> ops;
};

struct UseKnownElements
    : topt::impl::UseKnownElementsPassBase<UseKnownElements> {
  using Base::Base;

  LogicalResult cleanUp(const Round &round) {
    if (!round.changed)
      return success();
    OpPassManager pm(func::FuncOp::getOperationName());
    pm.addPass(createSimplifyPass());
    return runPipeline(pm, getOperation());
  }

  void runOnOperation() override {
    constexpr int kMostRounds = 3;
    Round slices(getOperation(), assumeFinite);
    slices.rewriteSlices();
    if (failed(cleanUp(slices)))
      return signalPassFailure();
    bool isPaused = true;
    for (int number = 1; isPaused; ++number) {
      Round round(getOperation(), assumeFinite);
      isPaused = round.rewrite(/*mayPause=*/number < kMostRounds);
      if (failed(cleanUp(round)))
        return signalPassFailure();
    }
  }
};

} // namespace
