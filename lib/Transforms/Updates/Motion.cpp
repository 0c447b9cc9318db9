//===- Motion.cpp - Moving and erasing the ops around an update -----------===//

#include "Transforms/Updates/Motion.h"

#include "Dialect/Topt/Queries.h"

#include "llvm/ADT/SetVector.h"

#include <set>

namespace mlir::topt {

/// Keeps the time linear.
constexpr size_t kMostMoved = 512;

/// Calls `visit` with the op of each value that `op` or an op within it takes.
static void forEachSource(Operation *op,
                          function_ref<void(Operation *)> visit) {
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      visit(operand.getDefiningOp());
  });
}

bool hoistBefore(Operation *op, Operation *point) {
  SetVector<Operation *> late;
  auto need = [&](Operation *needed) {
    if (needed && needed->getBlock() == point->getBlock() &&
        !needed->isBeforeInBlock(point))
      late.insert(needed);
  };
  need(op);
  for (size_t i = 0; i < late.size(); ++i) {
    Operation *next = late[i];
    // An op with a `?` may rely on an assertion that it would pass.
    if (next == point || i == kMostMoved || !hasKnownSizes(next) ||
        next->hasTrait<OpTrait::IsTerminator>() || !isMemoryEffectFree(next))
      return false;
    forEachSource(next, need);
  }
  SmallVector<Operation *> moved(late.getArrayRef());
  llvm::sort(moved, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *next : moved)
    next->moveBefore(point);
  return true;
}

SmallVector<Operation *> findPrivateOps(OpOperand &use) {
  Block *block = use.getOwner()->getBlock();
  // Taken from the end, so that the users of an op are settled before it.
  auto isBefore = [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  };
  std::set<Operation *, decltype(isBefore)> pending;
  auto offer = [&](Operation *op) {
    if (op && op->getBlock() == block)
      pending.insert(op);
  };
  SetVector<Operation *> found;
  auto isPrivate = [&](OpOperand &other) {
    return &other == &use ||
           found.contains(block->findAncestorOpInBlock(*other.getOwner()));
  };
  offer(use.get().getDefiningOp());
  while (!pending.empty() && found.size() < kMostMoved) {
    Operation *op = pending.extract(std::prev(pending.end())).value();
    if (isMemoryEffectFree(op) && llvm::all_of(op->getUses(), isPrivate)) {
      found.insert(op);
      forEachSource(op, offer);
    }
  }
  return llvm::to_vector(llvm::reverse(found));
}

void eraseIfUnused(Value value) {
  SetVector<Operation *> pending;
  for (pending.insert(value.getDefiningOp()); !pending.empty();) {
    Operation *op = pending.pop_back_val();
    if (!op || !isOpTriviallyDead(op))
      continue;
    for (Value operand : op->getOperands())
      pending.insert(operand.getDefiningOp());
    op->erase();
  }
}

} // namespace mlir::topt
