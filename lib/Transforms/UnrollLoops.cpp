//===- UnrollLoops.cpp - Unrolls short loops of elementwise ops -----------===//

#include "Dialect/Topt/Shapes.h"
#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt {
#define GEN_PASS_DEF_UNROLLLOOPSPASS
#include "Transforms/Passes.h.inc"

/// Whether copies of `op` in a row fuse into one kernel that repeats no work.
/// Slices pass only on tables; on a large carry they would be a stencil.
static bool fusesFreely(Operation &op) {
  constexpr int64_t MaxTableSize = 16;
  if (isElementwise(&op) || isa<BroadcastOp, ConstantOp, DimensionSizeOp,
                                DynamicBroadcastOp, DynamicIotaOp, IotaOp>(op))
    return true;
  return isa<SliceOp, DynamicSliceOp, ReshapeOp>(op) &&
         typeOf(op.getOperand(0)).hasStaticShape() &&
         countOf(op.getOperand(0)) <= MaxTableSize;
}

static void unroll(WhileOp loop, int64_t trips) {
  Block &body = loop.getBody().front();
  OpBuilder builder(loop);
  SmallVector<Value> carries(loop.getInits());
  for (; trips > 0; --trips) {
    IRMapping mapping;
    mapping.map(body.getArguments(), carries);
    for (Operation &op : body.without_terminator())
      builder.clone(op, mapping);
    for (auto [carry, next] : llvm::zip(carries, body.back().getOperands()))
      carry = mapping.lookupOrDefault(next);
  }
  loop.replaceAllUsesWith(carries);
  loop.erase();
}

static bool hasOneTypeForEachCarry(WhileOp loop) {
  Block &body = loop.getBody().front();
  return llvm::all_equal({TypeRange(loop.getResultTypes()),
                          TypeRange(loop.getOperandTypes()),
                          TypeRange(body.getArgumentTypes()),
                          TypeRange(body.back().getOperandTypes())});
}

namespace {
struct UnrollLoops : impl::UnrollLoopsPassBase<UnrollLoops> {
  using Base::Base;

  bool isWorthUnrolling(Block &body, int64_t trips) const {
    return trips <= 1 ||
           (trips <= maxTrips &&
            trips * int64_t(body.getOperations().size()) <= maxOps &&
            llvm::all_of(body.without_terminator(), fusesFreely));
  }

  void runOnOperation() override {
    getOperation().walk([&](WhileOp loop) {
      std::optional<int64_t> trips = getTripCount(loop);
      auto hasNoEffect = [](Operation &op) { return isMemoryEffectFree(&op); };
      if (trips && isWorthUnrolling(loop.getBody().front(), *trips) &&
          llvm::all_of(loop.getCond().front(), hasNoEffect) &&
          hasOneTypeForEachCarry(loop))
        unroll(loop, *trips);
    });
  }
};
} // namespace

} // namespace mlir::topt
