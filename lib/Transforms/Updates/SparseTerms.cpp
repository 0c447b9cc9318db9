//===- SparseTerms.cpp - Terms of a sum that are mostly zeros -------------===//

#include "Transforms/Updates/SparseTerms.h"

#include "Transforms/Updates/Chain.h"

namespace mlir::topt {

/// Sums of 16-bit floats keep their order: a large total would swallow terms.
static bool mayReorder(Value sum) {
  auto real = dyn_cast<FloatType>(elementOf(sum));
  return !real || real.getWidth() >= 32;
}

Value findParted(Value lhs, Value rhs) {
  auto first = lhs ? lhs.getDefiningOp<SelectOp>() : nullptr;
  auto second = rhs.getDefiningOp<SelectOp>();
  if (!first || !second || first.getPredicate() != second.getPredicate())
    return nullptr;
  if (isAllZeros(first.getOnTrue()))
    std::swap(first, second);
  bool isParted = first.getOnTrue() == second.getOnFalse() &&
                  first.getOnFalse() == second.getOnTrue() &&
                  isAllZeros(first.getOnFalse());
  return isParted ? first.getOnTrue() : nullptr;
}

DynamicSliceOp findMovableAugend(Update update) {
  auto op = dyn_cast<DynamicUpdateSliceOp>(update.getOp());
  return op && mayReorder(op) ? findAugend(op) : nullptr;
}

std::optional<ScaledUpdate> ScaledUpdate::of(Value term) {
  constexpr size_t kMostOps = 8;
  Block *block = term.getParentBlock();
  auto isPrivate = [&] {
    return term.hasOneUse() && term.getParentBlock() == block;
  };
  SmallVector<Operation *> ops;
  while (isa_and_present<DivOp, MulOp, NegOp>(term.getDefiningOp()) &&
         isPrivate() && ops.size() < kMostOps) {
    Operation *op = *ops.insert(ops.begin(), term.getDefiningOp());
    term = getSplatElement(op->getOperand(0)) ? op->getOperands().back()
                                              : op->getOperand(0);
  }
  std::optional<Update> update = Update::of(term);
  if (ops.empty() || !update || !isPrivate() ||
      !isAllZeros(update->getBase()) || !(update->adds() || update->replaces()))
    return std::nullopt;

  Attribute background = getSplatElement(update->getBase());
  for (Operation *op : ops) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return operand == term ? background : getSplatElement(operand);
    });
    if (llvm::is_contained(operands, nullptr))
      return std::nullopt;
    background = evaluateElement(op, operands);
    term = op->getResult(0);
  }
  if (!isZero(background))
    return std::nullopt;
  return ScaledUpdate{*update, ops, background};
}

namespace {
/// Finds out whether a term is sparse.
class SparseSearch {
public:
  /// The other part of `whole`, if that is given, counts as zeros. `augend` may
  /// read the term besides its user.
  bool visit(Value term, Block *block, Value whole = nullptr,
             Operation *augend = nullptr);

  /// The elements in the windows so far.
  int64_t touched = 0;

private:
  bool visitUpdate(Update update, Value whole);

  int budget = 256;
};
} // namespace

bool SparseSearch::visitUpdate(Update update, Value whole) {
  touched += countOf(update.getValues());
  Value base = update.getBase();
  Block *block = update.getOp()->getBlock();
  if (auto scatter = dyn_cast<ScatterOp>(update.getOp())) {
    bool keepsOrder = scatter.getUniqueIndices() && isAllZeros(base);
    return (update.replaces() ||
            (update.adds() && (keepsOrder || mayReorder(base)))) &&
           visit(base, block, whole);
  }
  return visit(base, block, whole, findMovableAugend(update));
}

bool SparseSearch::visit(Value term, Block *block, Value whole,
                         Operation *augend) {
  if (!typeOf(term).hasStaticShape())
    return false;
  if (isAllZeros(term) || findParted(whole, term))
    return true;
  Operation *op = term.getDefiningOp();
  if (!op || op->getBlock() != block || !term.hasNUses(augend ? 2 : 1) ||
      --budget < 0)
    return false;
  if (std::optional<Update> update = Update::of(op))
    return visitUpdate(*update, whole);
  if (auto pad = dyn_cast<PadOp>(op)) {
    if (!onlySurrounds(pad) || !isAllZeros(pad.getPaddingValue()))
      return false;
    touched += countOf(pad.getOperand());
    return true;
  }
  if (std::optional<ScaledUpdate> scaled = ScaledUpdate::of(term)) {
    touched += countOf(scaled->update.getValues());
    return true;
  }
  if (onlyReshapes(op))
    return visit(op->getOperand(0), block);
  unsigned number = cast<OpResult>(term).getResultNumber();
  if (isa<CaseOp>(op))
    return llvm::all_of(op->getRegions(), [&](Region &branch) {
      return visit(getYieldedUse(branch, number).get(), &branch.front());
    });
  if (!mayReorder(term))
    return false;
  if (auto sum = dyn_cast<AddOp>(op))
    return visit(sum.getLhs(), block) && visit(sum.getRhs(), block);
  auto loop = dyn_cast<WhileOp>(op);
  std::optional<UpdateChain> chain =
      loop ? UpdateChain::accumulating(loop, number) : std::nullopt;
  if (chain)
    touched += chain->countTouched();
  return chain && visit(loop.getInits()[number], block);
}

/// Whether `term` is a sum that counts as part of the one that reads it.
static bool isPartialSum(Value term) {
  if (!term.getDefiningOp<AddOp>() || !term.hasOneUse() || !mayReorder(term))
    return false;
  Operation *user = *term.user_begin();
  return isa<AddOp>(user) && user->getBlock() == term.getParentBlock();
}

static SmallVector<Value> getTerms(AddOp op) {
  SmallVector<Value> terms, pending{op.getRhs(), op.getLhs()};
  while (!pending.empty()) {
    Value term = pending.pop_back_val();
    if (isPartialSum(term))
      llvm::append_range(pending,
                         llvm::reverse(term.getDefiningOp()->getOperands()));
    else
      terms.push_back(term);
  }
  return terms;
}

SmallVector<Value> findSparseTerms(AddOp op) {
  if (isPartialSum(op))
    return {};
  SmallVector<Value> dense, sparse;
  int64_t touched = 0;
  auto isSparse = [&](Value term, Value whole) {
    SparseSearch search;
    bool found = search.visit(term, op->getBlock(), whole);
    touched += found ? search.touched : 0;
    return found;
  };
  for (Value term : getTerms(op))
    (isSparse(term, nullptr) ? sparse : dense).push_back(term);

  bool updatesState = dense.size() == 1 && isState(dense[0]);
  if (dense.size() == 2) {
    if (!dense[0].getDefiningOp<SelectOp>())
      std::swap(dense[0], dense[1]);
    updatesState = isSparse(dense[1], dense[0]);
  }
  if (!updatesState || !isSmallPart(touched, op))
    return {};
  dense.append(sparse);
  return dense;
}

} // namespace mlir::topt
