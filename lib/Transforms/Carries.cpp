//===- Carries.cpp - Values that loops and branches need not pass on ------===//

#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Simplify.h"

namespace mlir::topt {

static Operation *getYield(Region &region) { return &region.front().back(); }

/// The forms of one carry: in the condition, in the body and after the loop.
static std::array<Value, 3> getForms(WhileOp loop, unsigned carry) {
  return {loop.getCond().getArgument(carry), loop.getBody().getArgument(carry),
          loop.getResult(carry)};
}

static bool forwardCarriesOf(WhileOp loop) {
  bool changed = false;
  // Carries are equal if they start alike, and take one value or one step.
  DenseMap<std::tuple<Value, Value, Attribute>, unsigned> seen;
  for (auto [carry, init] : llvm::enumerate(loop.getInits())) {
    std::array<Value, 3> forms = getForms(loop, carry), equal{init, init, init};
    Value next = getYield(loop.getBody())->getOperand(carry);
    if (next != forms[1] && next != init) {
      Attribute step = getCarryStep(loop, carry);
      std::tuple key(init, step ? Value() : next, step);
      equal = getForms(loop, seen.try_emplace(key, carry).first->second);
    }
    for (auto [from, to] : llvm::zip(forms, equal))
      if (from != to && from.getType() == to.getType() && !from.use_empty()) {
        from.replaceAllUsesWith(to);
        changed = true;
      }
  }
  return changed;
}

bool forwardCarries(Operation *function) {
  bool changed = false;
  // Inner loops first: a carry that one passes through unchanged may then turn
  // out not to change in the outer loop either.
  function->walk([&](WhileOp loop) { changed |= forwardCarriesOf(loop); });
  return changed;
}

namespace {
/// What the effects and results of a function depend on. Each carry, and each
/// result of a case, counts by itself.
class Liveness {
public:
  explicit Liveness(Operation *function) {
    liveOps.insert(function);
    function->walk([&](Operation *op) {
      if (!isa<WhileOp, CaseOp, YieldOp>(op) && !wouldOpBeTriviallyDead(op))
        mark(op);
    });
    while (!pending.empty())
      visit(pending.pop_back_val());
  }

  bool isLive(Operation *op) const { return liveOps.contains(op); }
  bool isLive(Value value) const { return liveValues.contains(value); }

private:
  void mark(ValueRange values) {
    for (Value value : values)
      if (liveValues.insert(value).second)
        pending.push_back(value);
  }

  void mark(Operation *op) {
    if (!liveOps.insert(op).second)
      return;
    mark(op->getParentOp());
    if (auto loop = dyn_cast<WhileOp>(op))
      return mark(getYield(loop.getCond())->getOperands());
    mark(op->getOperands());
    if (!isa<CaseOp>(op))
      for (Region &region : op->getRegions())
        for (YieldOp yield : region.getOps<YieldOp>())
          mark(yield.getValues());
  }

  void visit(Value value) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      if (auto loop = dyn_cast<WhileOp>(argument.getOwner()->getParentOp()))
        mark(loop.getResult(argument.getArgNumber()));
      return;
    }
    Operation *op = value.getDefiningOp();
    unsigned i = cast<OpResult>(value).getResultNumber();
    mark(op);
    if (auto loop = dyn_cast<WhileOp>(op))
      mark({loop.getInits()[i], getYield(loop.getBody())->getOperand(i)});
    else if (isa<CaseOp>(op))
      for (Region &branch : op->getRegions())
        mark(getYield(branch)->getOperand(i));
  }

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveValues;
  SmallVector<Value> pending;
};
} // namespace

/// Replaces a while or a case with one that lacks the `dead` results.
static void dropResults(Operation *op, const BitVector &dead) {
  if (auto loop = dyn_cast<WhileOp>(op)) {
    loop->eraseOperands(dead);
    getYield(loop.getBody())->eraseOperands(dead);
    for (Region &region : loop->getRegions())
      region.front().eraseArguments(dead);
  } else {
    for (Region &branch : op->getRegions())
      getYield(branch)->eraseOperands(dead);
  }
  for (unsigned i : dead.set_bits())
    op->getResult(i).dropAllUses();
  IRRewriter(op).eraseOpResults(op, dead);
}

bool removeDeadValues(Operation *function) {
  Liveness liveness(function);
  // Decide first: an op made later could take the address of a live one.
  SmallVector<std::pair<Operation *, BitVector>> trimmed;
  SmallVector<Operation *> deadOps;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!liveness.isLive(op) && !isa<YieldOp>(op)) {
      deadOps.push_back(op);
      return WalkResult::skip();
    }
    if (isa<WhileOp, CaseOp>(op)) {
      BitVector dead;
      for (Value result : op->getResults())
        dead.push_back(!liveness.isLive(result));
      if (dead.any())
        trimmed.emplace_back(op, dead);
    }
    return WalkResult::advance();
  });

  for (Operation *op : deadOps) {
    op->dropAllUses();
    op->erase();
  }
  // Inner loops first, as their inits may be carries of an outer one.
  for (auto &[op, dead] : llvm::reverse(trimmed))
    dropResults(op, dead);
  return !trimmed.empty() || !deadOps.empty();
}

} // namespace mlir::topt
