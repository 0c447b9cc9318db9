//===- Order.cpp - Reads a tensor before it is overwritten ----------------===//
//
// Buffers are planned in the order of the text. An update is in place only if
// nothing later needs the old value, so this puts it after all that do.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Marks.h"
#include "Transforms/Passes.h"
#include "Transforms/Updates/Chain.h"
#include "Transforms/Updates/Motion.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::topt {
#define GEN_PASS_DEF_ORDERUPDATESPASS
#include "Transforms/Passes.h.inc"

/// Whether the result of `op` is too large to store, if it can be fused.
static bool standsForOperand(Operation *op, Value tensor) {
  return (isElementwise(op) || isRearrangement(op) || isa<SliceOp>(op)) &&
         hasKnownSizes(op) && countOf(op->getResult(0)) > countOf(tensor) / 2;
}

/// Moves the ops that read `tensor`, or will once they are fused, before
/// `point`. Tells whether all are there.
static bool hoistReaders(Value tensor, Operation *point) {
  constexpr size_t kMostViews = 32;
  SetVector<Value> views;
  views.insert(tensor);
  bool areBefore = true;
  for (size_t i = 0; i < views.size(); ++i) {
    for (OpOperand &use : views[i].getUses()) {
      if (takesMemory(use))
        continue;
      Operation *user = use.getOwner();
      areBefore &=
          hoistBefore(point->getBlock()->findAncestorOpInBlock(*user), point);
      if (views.size() < kMostViews && standsForOperand(user, tensor))
        views.insert(user->getResult(0));
    }
  }
  return areBefore;
}

/// Lets the op of `use` be the last to need its tensor, in its own block and in
/// those of the branches around it.
static void readBeforeWriting(OpOperand &use) {
  Value tensor = use.get();
  if (onlyReshapes(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  for (Operation *point = use.getOwner();; point = point->getParentOp()) {
    hoistReaders(tensor, point);
    if (point->getBlock() == tensor.getParentBlock() ||
        !isa<CaseOp>(point->getParentOp()))
      return;
  }
}

/// The other op in the block of `update` that wants the memory of its base: the
/// next, or else the first.
static Operation *findRival(Update update) {
  Operation *op = update.getOp(), *next = nullptr, *first = nullptr;
  for (OpOperand &use : update.getBase().getUses()) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    if (!user || user == op || !takesMemory(use))
      continue;
    Operation *&earliest = op->isBeforeInBlock(user) ? next : first;
    if (!earliest || user->isBeforeInBlock(earliest))
      earliest = user;
  }
  return next ? next : first;
}

/// A *trial*: `first` and the updates that follow it, if their results are only
/// read. Otherwise it has none.
static UpdateChain findTrial(Update first) {
  constexpr size_t kMostUpdates = 64;
  UpdateChain trial{{first}};
  while (trial.updates.size() <= kMostUpdates) {
    auto takers = llvm::make_filter_range(
        trial.updates.back().getResult().getUses(), takesMemory);
    if (takers.empty())
      return trial;
    std::optional<Update> next = Update::of(takers.begin()->getOwner());
    if (!llvm::hasSingleElement(takers) || !next ||
        next->getOp()->getBlock() != first.getOp()->getBlock())
      break;
    trial.updates.push_back(*next);
  }
  return {};
}

/// Two versions of a tensor would need a copy. If one is a trial, it is made in
/// place, read, and undone before the other.
static void undoTrial(RewriterBase &rewriter, Update first) {
  Operation *rival = findRival(first);
  UpdateChain trial = rival ? findTrial(first) : UpdateChain();
  Value base = first.getBase();
  auto endsInTime = [&](const Update &update) {
    return hoistBefore(update.getOp(), rival) &&
           hoistReaders(update.getResult(), rival);
  };
  if (trial.updates.empty() || !isSmallPart(trial.countTouched(), base) ||
      !llvm::all_of(trial.updates, endsInTime))
    return;

  Value restored = trial.updates.back().getResult();
  for (const Update &update : llvm::reverse(trial.updates)) {
    GraphBuilder b(rewriter, update.getOp()->getLoc());
    rewriter.setInsertionPoint(update.getOp());
    Value old = update.read(b, update.getBase());
    rewriter.setInsertionPoint(rival);
    restored = update.write(b, restored, old);
  }
  base.replaceUsesWithIf(restored, [&](OpOperand &use) {
    Operation *user = rival->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && !user->isBeforeInBlock(rival);
  });
}

namespace {
struct OrderUpdates : impl::OrderUpdatesPassBase<OrderUpdates> {
  /// The uses that would overwrite state. Outside loops, it is the caller's.
  SmallVector<OpOperand *> findWrites() {
    bool hasDonors = marks::donated.get(getOperation()) != nullptr;
    SmallVector<OpOperand *> writes;
    getOperation().walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (op->hasTrait<OpTrait::IsTerminator>() &&
          !isa<CaseOp>(op->getParentOp()))
        return;
      for (OpOperand &use : op->getOpOperands())
        if (takesMemory(use) && typeOf(use.get()).hasStaticShape() &&
            isSmallPart(0, use.get()) && isState(use.get()) &&
            (hasDonors || op->getParentOfType<WhileOp>()))
          writes.push_back(&use);
    });
    return writes;
  }

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    // From the end, so that a trial within a trial is undone first.
    SmallVector<OpOperand *> writes = findWrites();
    for (OpOperand *use : llvm::reverse(writes))
      if (std::optional<Update> update = Update::of(use->getOwner()))
        undoTrial(rewriter, *update);
    for (OpOperand *use : findWrites())
      readBeforeWriting(*use);
  }
};
} // namespace

} // namespace mlir::topt
