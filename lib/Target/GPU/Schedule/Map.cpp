//===- Map.cpp - The schedules of maps and procedures ---------------------===//

#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::simt {

/// Computes `count` points in a row, if the last of them exists.
static void emitPoints(BlockEmitter &b, const Chain &chain, const Box &box,
                       const IndexExpr &first, int64_t count) {
  b.when(b.exists(box, first + count - 1), [&] {
    chain.complete(b, count, [&](int64_t offset) {
      b.moveTo(box, first + offset);
      return b.evaluate(chain.getLeader().getBody(), b.point);
    });
  });
}

static int64_t chooseWidth(const Site &site) {
  const auto &[chain, box, threads, ownsGrid] = site;
  constexpr int64_t kMostOps = 1024;
  // Idle threads cost more than narrow accesses.
  int64_t most =
      std::min(box.size() / threads,
               kMostOps / std::max<int64_t>(
                              static_cast<int64_t>(chain.getOpCount()), 1));
  for (const StageInfo &stage : chain.getStages())
    for (Value result : stage.getOp()->getResults())
      if (chain.isStored(result))
        most =
            std::min(most, kWidestAccess / getElementBytes(result.getType()));
  most = std::min(most, box.getAlignment(computeSuffixProduct(
                            chain.getLeader().getShape())));
  return box.getWidth(chain.getAccesses(), most);
}

/// Memory is at its fastest only with enough loads under way.
GpuMapAttr chooseMap(const Site &site) {
  constexpr int64_t kThreadBytes = 32, kMostTurns = 8, kMostOps = 512;
  const Chain &chain = site.chain;
  int64_t width = chooseWidth(site), bytes = 1;
  for (Type type : chain.getStages().back().getOp()->getResultTypes())
    bytes = std::max(bytes, getElementBytes(type));
  int64_t turns = roundDownToPower(std::min(
      {kThreadBytes / (width * bytes), kMostTurns,
       site.box.size() / (width * site.countWantedThreads()),
       kMostOps / (width * static_cast<int64_t>(chain.getOpCount() + 1))}));
  return GpuMapAttr::get(chain.getContext(), width, turns);
}

const char *findLack(GpuMapAttr plan, const Site &site) {
  if (site.chain.isReduction())
    return "a map or a procedure";
  if (!isPowerWithin(plan.getWidth(), 1, 16) ||
      !isPowerWithin(plan.getTurns(), 1, 64))
    return "powers of two: a width up to 16, and up to 64 turns";
  if (isa<kernel::ProcedureOp>(site.chain.getLeader().getOp()) &&
      plan.getWidth() * plan.getTurns() != 1)
    return "one turn of width 1, for a procedure";
  if (site.box.isRagged() && site.box.getGrain() % plan.getWidth() != 0)
    return "a width that divides every tile, even the last";
  return nullptr;
}

void emitBox(BlockEmitter &b, GpuMapAttr plan, const Chain &chain,
             const Box &box) {
  int64_t scratchBytes = 0;
  chain.getLeader().getBody().walk([&](memref::AllocaOp scratch) {
    Size bytes = countBytes(scratch.getType());
    if (!isSharedMemory(scratch) &&
        (bytes.isOpen() || bytes.getKnown() > kMostPrivateBytes))
      scratchBytes += bytes.getUsual();
  });
  // Threads without an instance need no scratch.
  b.workers = Size::min(b.threads, box.countPoints());
  int64_t width = plan.getWidth(), turns = plan.getTurns();
  Size groups = box.countPoints().floorDiv(width);
  Size leftOver = box.countPoints() - groups * width;
  auto emitPiece = [&](const IndexExpr &piece) {
    auto getItem = [&](const IndexExpr &turn) {
      return (piece * turns + turn) * b.threads + b.thread;
    };
    auto takeTurn = [&](const IndexExpr &turn) {
      IndexExpr item = getItem(turn);
      emitPoints(b, chain, box, item * width, width);
      if (leftOver != 0)
        b.when(~b.isBelow(item, groups), [&] {
          emitPoints(b, chain, box, item + groups * (width - 1), 1);
        });
    };
    if (turns == 1)
      return takeTurn(0);
    Scalar hasAll = b.constant(b.getI1Type(), 1);
    for (int64_t turn : llvm::seq(box.isRagged() ? 0 : turns - 1, turns))
      hasAll = hasAll & b.exists(box, getItem(turn) * width + width - 1);
    b.when(hasAll, [&] {
      chain.complete(b, turns * width, [&](int64_t number) {
        b.moveTo(box, getItem(number / width) * width + number % width);
        return b.evaluate(chain.getLeader().getBody(), b.point);
      });
    });
    b.when(~hasAll, [&] { b.loopIndex(0, turns, turns, takeTurn); });
  };
  b.forPieces((groups + leftOver).ceilDiv(turns * b.threads), emitPiece,
              scratchBytes * b.workers.getUsual());
}

} // namespace mlir::topt::simt
