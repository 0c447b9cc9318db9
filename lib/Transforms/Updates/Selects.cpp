//===- Selects.cpp - Choices between versions of one tensor ---------------===//
//
// `select(p, update(x), x)` passes over all of `x`, and needs a copy of it. JAX
// writes this for every carry of a batched loop, and for a batched `cond`.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Updates/Chain.h"
#include "Transforms/Updates/Motion.h"
#include "Transforms/Updates/Narrow.h"

namespace mlir::topt {
namespace {

/// Where a select takes one of its sides.
struct Guard {
  BroadcastOp predicate;
  bool isTrueSide;

  OpOperand &getTaken(SelectOp op) const {
    return isTrueSide ? op.getOnTrueMutable() : op.getOnFalseMutable();
  }
  Value getOther(SelectOp op) const {
    return isTrueSide ? op.getOnFalse() : op.getOnTrue();
  }

  /// Applies `update` to `tensor`, but only there. `tensor` must equal the base
  /// of the update there.
  Value apply(GraphBuilder &b, Update update, Value tensor) const;

private:
  Value choose(GraphBuilder &b, Value holds, Value taken, Value other) const {
    return isTrueSide ? b.make<SelectOp>(holds, taken, other)
                      : b.make<SelectOp>(holds, other, taken);
  }
  Value guardIndices(GraphBuilder &b, ScatterOp op) const;
};

} // namespace

/// The indices of `op`, out of range where it is not to write. Null if the
/// predicate varies by more than the batch.
Value Guard::guardIndices(GraphBuilder &b, ScatterOp op) const {
  Value indices = op.getScatterIndices();
  if (!hasSign(elementOf(indices)))
    return nullptr;
  BroadcastOp broadcast = predicate;
  Value source = broadcast.getOperand();
  Sizes varying = getLongDimensions(source), places;
  for (int64_t d : entriesAt(broadcast.getDimensions(), varying)) {
    if (!llvm::is_contained(op.getInputBatchingDims(), d))
      return nullptr;
    places.push_back(op.getScatterIndicesBatchingDims()[positionIn(
        op.getInputBatchingDims(), d)]);
  }
  Value holds =
      b.broadcast(b.reshape(source, entriesAt(shapeOf(source), varying)),
                  shapeOf(indices), places);
  return choose(b, holds, indices, b.splat(indices, -1));
}

Value Guard::apply(GraphBuilder &b, Update update, Value tensor) const {
  Value values = update.getValues();
  auto scatter = dyn_cast<ScatterOp>(update.getOp());
  if (Value indices = scatter ? guardIndices(b, scatter) : nullptr) {
    auto guarded = update.repeat(b, tensor, values).getDefiningOp<ScatterOp>();
    guarded.getScatterIndicesMutable().set(indices);
    guarded.setIndicesAreSorted(false);
    return guarded.getResult(0);
  }
  Value holds = update.read(b, predicate->getResult(0));
  if (update.adds())
    return update.repeat(
        b, tensor,
        choose(b, holds, values, b.splat(values, getNeutralTerm(values))));
  if (!update.replaces())
    values = update.read(b, update.getResult());
  return update.write(b, tensor,
                      choose(b, holds, values, update.read(b, tensor)));
}

/// If one side is the other after updates that nothing else sees, guards each
/// where it stands, which may be in a loop or a branch.
static Value guardChain(RewriterBase &rewriter, SelectOp op, Guard guard) {
  OpOperand &changed = guard.getTaken(op);
  std::optional<UpdateChain> chain =
      UpdateChain::between(guard.getOther(op), changed);
  if (!chain || !isSmallPart(chain->countTouched(), op))
    return nullptr;
  Operation *first = op;
  for (const Update &update : chain->updates) {
    Operation *outer = op->getBlock()->findAncestorOpInBlock(*update.getOp());
    if (!outer)
      return nullptr;
    if (outer->isBeforeInBlock(first))
      first = outer;
  }
  if (!hoistBefore(guard.predicate, first))
    return nullptr;

  for (const Update &update : chain->updates) {
    auto uses =
        llvm::to_vector(llvm::make_pointer_range(update.getResult().getUses()));
    rewriter.setInsertionPointAfter(update.getOp());
    GraphBuilder b(rewriter, update.getOp()->getLoc());
    Value guarded = guard.apply(b, update, update.getBase());
    for (OpOperand *use : uses)
      use->set(guarded);
    eraseIfUnused(update.getResult());
  }
  return changed.get();
}

/// `tensor`, then the base of its update, and so on within `block`.
static SmallVector<Value> getVersions(Value tensor, Block *block) {
  constexpr size_t kMostVersions = 64;
  SmallVector<Value> versions{tensor};
  while (versions.size() < kMostVersions &&
         versions.back().getParentBlock() == block) {
    std::optional<Update> update = Update::of(versions.back());
    if (!update)
      break;
    versions.push_back(update->getBase());
  }
  return versions;
}

/// Makes the updates of both sides again, guarded, from the last version that
/// they share. Those that other ops read stay, for `topt-order-updates` to
/// undo.
static Value replayUpdates(RewriterBase &rewriter, SelectOp op,
                           BroadcastOp predicate) {
  std::array sides{getVersions(op.getOnFalse(), op->getBlock()),
                   getVersions(op.getOnTrue(), op->getBlock())};
  auto *shared = std::ranges::find_first_of(sides[0], sides[1]);
  if (shared == sides[0].end())
    return nullptr;
  Value tensor = *shared;
  int64_t touched = 0;
  for (SmallVector<Value> &versions : sides) {
    versions.erase(llvm::find(versions, tensor), versions.end());
    for (Value version : versions)
      touched += countOf(Update::of(version)->getValues());
  }
  if (!isSmallPart(touched, op))
    return nullptr;

  rewriter.setInsertionPoint(op);
  GraphBuilder b(rewriter, op.getLoc());
  for (bool side : {false, true})
    for (Value version : llvm::reverse(sides[side]))
      tensor = Guard{predicate, side}.apply(b, *Update::of(version), tensor);
  return tensor;
}

/// What `tensor` is a reshape or an update of, or starts as in a loop; or null.
static Value getEarlierVersion(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  if (onlyReshapes(op) || Update::of(op))
    return op->getOperand(0);
  return isa_and_present<WhileOp>(op)
             ? op->getOperand(cast<OpResult>(tensor).getResultNumber())
             : nullptr;
}

/// With one predicate for all elements, the ops that change the tensor can go
/// into a branch, whatever they read.
static Value branchAround(RewriterBase &rewriter, SelectOp op, Guard guard) {
  Value flag = guard.predicate.getOperand(), kept = guard.getOther(op);
  OpOperand &changed = guard.getTaken(op);
  if (countOf(flag) != 1 || !isState(kept) ||
      !getEarlierVersion(changed.get()) || !op->getParentOfType<WhileOp>())
    return nullptr;
  SmallVector<Operation *> ops = findPrivateOps(changed);
  for (Value version = changed.get(); version != kept;
       version = getEarlierVersion(version))
    if (!version || !llvm::is_contained(ops, version.getDefiningOp()))
      return nullptr;

  rewriter.setInsertionPoint(op);
  GraphBuilder b(rewriter, op.getLoc());
  flag = b.reshape(flag, {});
  if (!guard.isTrueSide)
    flag = b.make<NotOp>(flag);
  return branchOn(b, b.make<ConvertOp>(flag, rewriter.getI32Type()), kept, [&] {
    Block *branch = rewriter.getInsertionBlock();
    for (Operation *moved : ops)
      moved->moveBefore(branch, branch->end());
    return changed.get();
  });
}

Value narrowVersions(RewriterBase &rewriter, SelectOp op) {
  auto predicate = op.getPredicate().getDefiningOp<BroadcastOp>();
  if (!predicate || !hasKnownSizes(predicate))
    return nullptr;
  auto onEitherSide = [&](auto rewrite) {
    Value narrow = rewrite(rewriter, op, Guard{predicate, true});
    return narrow ? narrow : rewrite(rewriter, op, Guard{predicate, false});
  };
  if (Value narrow = onEitherSide(guardChain))
    return narrow;
  if (Value narrow = replayUpdates(rewriter, op, predicate))
    return narrow;
  return onEitherSide(branchAround);
}

} // namespace mlir::topt
