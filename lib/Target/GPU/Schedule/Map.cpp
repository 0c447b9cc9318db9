//===- Map.cpp - The schedules of maps and procedures ---------------------===//

#include "Kernels/GpuPolicy.h"
#include "Kernels/Storage.h"
#include "Target/GPU/Schedule/Schedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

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

void emitInstances(BlockEmitter &b, const Chain &chain, const Box &box) {
  int64_t scratchBytes = 0;
  chain.getLeader().getBody().walk([&](memref::AllocaOp scratch) {
    int64_t bytes = getByteSize(scratch.getType());
    if (!isSharedMemory(scratch) && bytes > BlockEmitter::kMostPrivateBytes)
      scratchBytes += bytes;
  });
  // Threads without an instance need no scratch.
  b.workers = std::min(b.threads, box.size());
  b.forPieces(
      divideUp(box.size(), b.threads),
      [&](const IndexExpr &piece) {
        emitPoints(b, chain, box, piece * b.threads + b.thread, 1);
      },
      scratchBytes * b.workers);
}

static int64_t chooseWidth(BlockEmitter &b, const Chain &chain,
                           const Box &box) {
  constexpr int64_t kMostOps = 1024;
  // Idle threads cost more than narrow accesses.
  int64_t most =
      std::min(box.size() / b.threads,
               kMostOps / std::max<int64_t>(
                              static_cast<int64_t>(chain.getOpCount()), 1));
  for (const StageInfo &stage : chain.getStages())
    for (Value result : stage.getOp()->getResults())
      if (chain.isStored(result))
        most =
            std::min(most, kWidestAccess / getElementBytes(result.getType()));
  return box.getWidth(chain.getAccesses(), most);
}

void emitMap(BlockEmitter &b, const Chain &chain, const Box &box) {
  int64_t width = chooseWidth(b, chain, box);
  int64_t groups = box.size() / width, leftOver = box.size() % width;
  b.forPieces(divideUp(groups + leftOver, b.threads),
              [&](const IndexExpr &piece) {
                IndexExpr item = piece * b.threads + b.thread;
                emitPoints(b, chain, box, item * width, width);
                if (leftOver != 0)
                  b.when(~b.isBelow(item, groups), [&] {
                    emitPoints(b, chain, box, item + groups * (width - 1), 1);
                  });
              });
}

} // namespace mlir::topt::simt
