//===- ApplyBands.cpp - Puts bands into maps and reductions ---------------===//

#include "Conversion/Lowering.h"
#include "Conversion/Passes.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Structure/Band.h"
#include "Dialect/Structure/StructureOps.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"

namespace mlir::topt {

#define GEN_PASS_DEF_APPLYBANDS
#include "Conversion/Passes.h.inc"

using structure::NeededOp;
using structure::TermsOp;

/// Limits `generic` to the points at which `map` leads into `band`, and gives
/// whether the current one does.
template <typename BandOp>
static Scalar emitBounds(Emitter &e, linalg::GenericOp generic, AffineMap map,
                         BandOp band) {
  e.setInsertionPointToStart(generic.getBody());
  auto getIndex = [&](int64_t dimension) {
    return e.wrap(linalg::IndexOp::create(e, map.getDimPosition(dimension)));
  };
  Scalar offset = getIndex(band.getColumn());
  if (band.getRow() != structure::kNoRow)
    offset = offset - getIndex(band.getRow());
  Scalar isInside = e.constant(e.getI1Type(), true);
  auto limit = [&](bool isUpper, Scalar edge) {
    kernel::NeededIfOp::create(e, isUpper ? edge - offset : offset - edge);
    // Vectors of indices would be twice as long.
    auto narrow = [&](Scalar x) {
      return e.emit<arith::IndexCastOp>(e.getI32Type(), x);
    };
    Scalar at = narrow(offset), end = narrow(edge);
    isInside = isInside & (isUpper ? at <= end : at >= end);
  };
  for (bool isUpper : {false, true}) {
    int64_t edge = isUpper ? band.getHigh() : band.getLow();
    if (edge != (isUpper ? structure::kFar : -structure::kFar))
      limit(isUpper, e.index(edge));
    for (Value scalar : isUpper ? band.getHighs() : band.getLows())
      limit(isUpper,
            e.emit<arith::IndexCastOp>(e.getIndexType(), e.read(scalar, {})));
  }
  return isInside;
}

/// The generic that computes `tensor` and nothing else, for one user.
static linalg::GenericOp getSoleProducer(Value tensor) {
  auto generic = tensor.getDefiningOp<linalg::GenericOp>();
  return generic && generic->hasOneUse() && generic.getNumResults() == 1
             ? generic
             : nullptr;
}

static void apply(NeededOp op) {
  auto limit = [&](linalg::GenericOp generic) {
    Emitter e(op.getLoc(), op);
    emitBounds(e, generic, generic.getIndexingMapsArray().back(), op);
    eraseDeadCode(*generic.getBody());
  };
  linalg::GenericOp generic = getSoleProducer(op.getInput());
  if (!generic)
    return;
  limit(generic);
  // A product of narrow floats has become wide sums, and a map that rounds.
  if (generic.getNumDpsInputs() != 1 || generic.getNumReductionLoops() != 0 ||
      !generic.getIndexingMapsArray()[0].isIdentity())
    return;
  linalg::GenericOp sums = getSoleProducer(generic.getInputs()[0]);
  if (sums && sums.getNumReductionLoops() != 0 &&
      llvm::all_of(op->getOperands().drop_front(), [&](Value limit) {
        return DominanceInfo().properlyDominates(limit, sums);
      }))
    limit(sums);
}

static LogicalResult apply(TermsOp op) {
  for (OpOperand &use : op->getUses()) {
    auto generic = dyn_cast<linalg::GenericOp>(use.getOwner());
    if (!generic || generic.getNumReductionLoops() == 0)
      return op.emitOpError("may be used only by products and reductions");
    Emitter e(op.getLoc(), op);
    Value term = generic.getMatchingBlockArgument(&use);
    Scalar isInside =
        emitBounds(e, generic, generic.getMatchingIndexingMap(&use), op);
    Scalar neutral = emitConstantElement(e, op.getNeutral());
    auto kept = arith::SelectOp::create(e, isInside, term, neutral);
    term.replaceAllUsesExcept(kept, kept);
  }
  return success();
}

namespace {
struct ApplyBands : impl::ApplyBandsBase<ApplyBands> {
  void runOnOperation() override {
    getOperation().walk([&](Operation *op) {
      if (auto needed = dyn_cast<NeededOp>(op))
        apply(needed);
      else if (!isa<TermsOp>(op))
        return;
      else if (failed(apply(cast<TermsOp>(op))))
        return signalPassFailure();
      op->getResult(0).replaceAllUsesWith(op->getOperand(0));
      op->erase();
    });
  }
};
} // namespace

} // namespace mlir::topt
