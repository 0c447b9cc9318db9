//===- PlaceInvariants.cpp - Where values that a loop keeps are made ------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Shapes.h"
#include "Support/DeadCode.h"
#include "TensorOpt/Dialect/Ops.h"
#include "Transforms/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_HOISTINVARIANTSPASS
#define GEN_PASS_DEF_SINKCHEAPOPSPASS
#include "Transforms/Passes.h.inc"

/// No topt op traps, so one may run although the loop would not have.
static void hoistFrom(WhileOp loop) {
  moveLoopInvariantCode(
      {&loop.getCond(), &loop.getBody()},
      [&](Value value, Region *) {
        return !loop->isAncestor(value.getParentBlock()->getParentOp());
      },
      [](Operation *op, Region *) { return isPure(op); },
      [&](Operation *op, Region *) { op->moveBefore(loop); });
}

/// Whether the elements of `value` come from indices and repeated values by a
/// few simple ops, as those of a mask do.
static bool isGenerated(Value value, int depth = 0) {
  constexpr int MaxDepth = 3;
  Operation *op = value.getDefiningOp();
  if (getSplatElement(value) ||
      isa_and_present<BroadcastOp, DynamicBroadcastOp, DynamicIotaOp, IotaOp>(
          op))
    return true;
  return isa_and_present<AbsOp, AddOp, AndOp, CompareOp, ConvertOp, MulOp,
                         NotOp, OrOp, SelectOp, SubOp>(op) &&
         depth <= MaxDepth && rankOf(value) > 0 &&
         llvm::all_of(op->getOperands(), [&](Value operand) {
           return isGenerated(operand, depth + 1);
         });
}

/// Whether the user of a value is better off computing it than loading it.
static bool belongsWithUser(OpOperand &use) {
  if (getSplatElement(use.get()))
    return true;
  // These read a small part, so they must not depend on fusion to be cheap.
  if (use.getOperandNumber() == 0 &&
      isa<DynamicGatherOp, DynamicSliceOp, GatherOp, SizedSliceOp, SliceOp>(
          use.getOwner()))
    return false;
  return isGenerated(use.get());
}

/// The copy that a block has of a value from above.
using Copies = DenseMap<std::pair<Block *, Value>, Value>;

static void sinkOperands(Operation *user, Copies &copies) {
  Block *block = user->getBlock();
  for (OpOperand &use : user->getOpOperands()) {
    Value value = use.get();
    if (value.getParentBlock() == block ||
        !isa<RankedTensorType>(value.getType()) || !belongsWithUser(use))
      continue;
    Value copy = copies.lookup({block, value});
    if (!copy) {
      Operation *op = OpBuilder(user).clone(*value.getDefiningOp());
      // What a broadcast repeats is small, and is better computed once.
      if (!isa<BroadcastOp, DynamicBroadcastOp>(op))
        sinkOperands(op, copies);
      copy = copies[{block, value}] = op->getResult(0);
    }
    use.set(copy);
  }
}

namespace {
struct HoistInvariants : impl::HoistInvariantsPassBase<HoistInvariants> {
  void runOnOperation() override { getOperation().walk(hoistFrom); }
};

struct SinkCheapOps : impl::SinkCheapOpsPassBase<SinkCheapOps> {
  void runOnOperation() override {
    Copies copies;
    getOperation().walk([&](Operation *op) {
      // This reads one element, and may stand where no tensor can be made.
      if (!isa<tensor::ExtractOp>(op))
        sinkOperands(op, copies);
    });
    if (!copies.empty())
      for (Block &block : getOperation())
        eraseDeadCode(block);
  }
};
} // namespace

} // namespace mlir::topt
