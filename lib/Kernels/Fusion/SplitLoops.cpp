//===- SplitLoops.cpp - Splits the loops whose index a stage divides ------===//

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Passes.h"
#include "Kernels/Rebuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_SPLITLOOPS
#include "Kernels/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using kernel::StageOp;

/// A divisor of `extent` by which the body divides `index`.
static std::optional<Size> findDivisor(Value index, const Size &extent) {
  for (Operation *user : index.getUsers()) {
    if (!isa<arith::DivUIOp>(user))
      continue;
    std::optional<Size> divisor = getSize(user->getOperand(1));
    if (divisor && *divisor != 1 && *divisor != extent &&
        extent.divideExactly(*divisor))
      return divisor;
  }
  return std::nullopt;
}

/// The stages of masked attention must keep the same outer loops, although only
/// its products divide the index of a head that is repeated.
static bool isBatchOfBands(StageOp stage, size_t loop) {
  LoopSet bounded = StageInfo(stage).getBoundedLoops();
  return bounded != 0 && loop < size_t(llvm::countr_zero(bounded));
}

/// Splits one loop. Gives the new stage, or null if there is none to split.
static StageOp splitOneLoop(StageOp stage) {
  Extents loops = stage.getLoops();
  for (auto [loop, index] : llvm::enumerate(stage.getIndices())) {
    std::optional<Size> inner = findDivisor(index, loops[loop]);
    if (!inner || isBatchOfBands(stage, loop))
      continue;
    loops[loop] = *loops[loop].divideExactly(*inner);
    loops.insert(loops.begin() + loop + 1, *inner);
    size_t rank = stage.getShape().size() + (loop < stage.getShape().size());

    Rebuilder r(stage);
    auto split = StageOp::create(
        r, stage.getResultTypes(), ArrayRef(loops).take_front(rank),
        ArrayRef(loops).drop_front(rank), stage.getInits());
    r.setInsertionPointToStart(split.getBody());
    Point point = r.declareLoops(split.getIndices(), loops);
    point[loop + 1] += point[loop] * *inner;
    point.erase(point.begin() + loop);
    r.copyBounds(*stage.getBody(), point);
    kernel::YieldOp::create(
        r, toValues(r.evaluate(*stage.getBody(), point,
                               r.wrapAll(split.getAccumulators()))));
    return split;
  }
  return {};
}

namespace {
struct SplitLoops : topt::impl::SplitLoopsBase<SplitLoops> {
  void runOnOperation() override {
    getOperation().walk([](StageOp stage) {
      while (StageOp split = splitOneLoop(stage)) {
        eraseDeadCode(*split.getBody());
        stage.replaceAllUsesWith(split);
        stage.erase();
        stage = split;
      }
    });
  }
};
} // namespace
