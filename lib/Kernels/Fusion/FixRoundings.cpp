//===- FixRoundings.cpp - Settles what copies could round apart -----------===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Contraction.h"
#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {
#define GEN_PASS_DEF_FIXROUNDINGS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using arith::FastMathFlags;
using kernel::StageOp;

static bool isSum(Operation *op) {
  return isa<arith::AddFOp, arith::SubFOp>(op);
}

/// Whether a sum beside it is all that reads `value`.
static bool isOnlySummed(Value value) {
  return value.hasOneUse() && isSum(*value.user_begin()) &&
         value.user_begin()->getBlock() == value.getParentBlock();
}

/// Moves a product that may fuse from its own map into the body of its sum.
static void joinProduct(tensor::ExtractOp read) {
  auto map = read.getTensor().getDefiningOp<StageOp>();
  if (!map || map.isReduction() || map.getNumResults() != 1 ||
      !map->hasOneUse() || !isOnlySummed(read) ||
      map->getBlock() != read->getParentOp()->getBlock())
    return;
  auto product = map.getYielded()[0].getDefiningOp<arith::MulFOp>();
  if (!product || !mayContract(product))
    return;
  Rebuilder r(read);
  Point point = llvm::map_to_vector<4>(
      read.getIndices(), [&](Value index) { return r.algebra.of(index); });
  read.replaceAllUsesWith(Value(r.evaluate(*map.getBody(), point)[0]));
  read.erase();
  map.erase();
}

/// Pairs `sum` with a product that has no other reader, preferring one that is
/// marked. Gives whether there is one.
static bool pairWithProduct(Operation *sum) {
  arith::MulFOp chosen;
  for (Value term : llvm::reverse(sum->getOperands()))
    if (auto product = term.getDefiningOp<arith::MulFOp>();
        product && isOnlySummed(term) &&
        (term.getType().isF32() || term.getType().isF64()) &&
        (!chosen || mayContract(product) || !mayContract(chosen)))
      chosen = product;
  for (Value term : sum->getOperands())
    if (auto product = term.getDefiningOp<arith::MulFOp>())
      setMayContract(product, product == chosen);
  setMayContract(sum, bool(chosen));
  return bool(chosen);
}

/// Whether LLVM may be left to fuse `sum`, which it does with fewer negations.
/// Nothing copies a procedure, and the schedules look for a stage's combiner.
static bool isLeftToLLVM(Operation *sum) {
  if (sum->getParentOfType<kernel::ProcedureOp>())
    return true;
  auto stage = dyn_cast<StageOp>(sum->getParentOp());
  return stage && llvm::any_of(sum->getOperands(), [&](Value term) {
           return llvm::is_contained(stage.getAccumulators(), term);
         });
}

namespace {
struct FixRoundings : topt::impl::FixRoundingsBase<FixRoundings> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<tensor::ExtractOp> reads;
    getOperation().walk([&](tensor::ExtractOp read) {
      if (isOnlySummed(read))
        reads.push_back(read);
    });
    llvm::for_each(reads, joinProduct);

    getOperation().walk([&](Operation *op) {
      if (auto product = dyn_cast<arith::MulFOp>(op)) {
        if (!isOnlySummed(product))
          setMayContract(product, false);
      } else if (auto power = dyn_cast<math::PowFOp>(op)) {
        if (matchPattern(power.getRhs(), m_Constant()))
          power.setFastmath(power.getFastmath() | FastMathFlags::afn);
      } else if (isSum(op) && pairWithProduct(op) && !isLeftToLLVM(op)) {
        settleContraction(op, hasFma);
      }
    });
  }
};
} // namespace
