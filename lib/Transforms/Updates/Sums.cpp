//===- Sums.cpp - Sums with terms that are mostly zeros -------------------===//
//
// The gradient of `x[i]` is a tensor of zeros with one window set, and a loop
// adds one to its total on each step. Here the window is added to the total.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Updates/Motion.h"
#include "Transforms/Updates/Narrow.h"
#include "Transforms/Updates/SparseTerms.h"

namespace mlir::topt {

namespace {

/// Adds sparse terms as updates. Each comes down to an addition of zeros.
class SparseAdder {
public:
  SparseAdder(RewriterBase &rewriter, Location location)
      : b(rewriter, location) {}

  Value add(Value sum, Value term);

  /// Those that added zeros, or gave up.
  SmallVector<AddOp> wholeSums;

private:
  Value addWhole(Value sum, Value term) {
    if (getSplatElement(term) == getNeutralTerm(term))
      return sum;
    return wholeSums.emplace_back(b.make<AddOp>(sum, term));
  }
  Value addWindow(Value old, Value values);
  Value addUpdate(Value sum, Update update);
  Value addScaled(Value sum, const ScaledUpdate &scaled);
  Value addPadded(Value sum, PadOp op);
  /// Has `use` take the sum in place of the term that it takes now.
  void addAt(OpOperand &use, Value sum);

  GraphBuilder b;
};

} // namespace

Value SparseAdder::addWindow(Value old, Value values) {
  // Fused into the sum, a product that underflows would turn +0 into -0.
  if (isInexact(elementOf(values)))
    values = b.make<OptimizationBarrierOp>(values).getResult(0);
  return b.make<AddOp>(old, values);
}

Value SparseAdder::addUpdate(Value sum, Update update) {
  if (update.adds())
    return update.repeat(b, add(sum, update.getBase()), update.getValues());
  if (DynamicSliceOp augend = findMovableAugend(update)) {
    // Without the old window, the values are what the op adds.
    OpBuilder::InsertPoint end = b.rewriter.saveInsertionPoint();
    b.rewriter.setInsertionPoint(augend);
    b.rewriter.replaceOp(augend, b.splat(augend, getNeutralTerm(augend)));
    b.rewriter.restoreInsertionPoint(end);
    sum = add(sum, update.getBase());
    return update.write(b, sum,
                        addWindow(update.read(b, sum), update.getValues()));
  }
  // The window hides the base, so it is read before that is added.
  Value window = addWindow(update.read(b, sum), update.getValues());
  return update.write(b, add(sum, update.getBase()), window);
}

Value SparseAdder::addScaled(Value sum, const ScaledUpdate &scaled) {
  const Update &update = scaled.update;
  Value old = update.read(b, sum), values = update.getValues();
  sum = addWhole(sum, b.splat(sum, scaled.background));
  if (update.adds()) {
    // Windows may meet, so they are added up first, in the memory of the sum.
    sum = update.write(b, sum,
                       b.splat(values, getSplatElement(update.getBase())));
    sum = update.repeat(b, sum, values);
    values = update.read(b, sum);
  }
  for (Operation *op : scaled.ops)
    values = b.repeat(op, llvm::map_to_vector(op->getOperands(), [&](Value x) {
                        Attribute constant = getSplatElement(x);
                        return constant ? b.splat(values, constant) : values;
                      }));
  return update.write(b, sum, addWindow(old, values));
}

Value SparseAdder::addPadded(Value sum, PadOp op) {
  auto corner = llvm::map_to_vector(
      op.getLow(), [&](int64_t low) { return makeIndex(b, low); });
  Value window = addWindow(b.slice(sum, op.getLow(), shapeOf(op.getOperand())),
                           op.getOperand());
  Value zeros = b.splat(sum, getSplatElement(op.getPaddingValue()));
  return b.make<DynamicUpdateSliceOp>(addWhole(sum, zeros), window, corner);
}

void SparseAdder::addAt(OpOperand &use, Value sum) {
  OpBuilder::InsertionGuard guard(b.rewriter);
  b.rewriter.setInsertionPoint(use.getOwner());
  Value term = use.get();
  use.set(add(sum, term));
  eraseIfUnused(term);
}

Value SparseAdder::add(Value sum, Value term) {
  if (isAllZeros(term))
    return addWhole(sum, term);
  if (Value parted = findParted(sum, term)) {
    auto select = term.getDefiningOp<SelectOp>();
    return addWhole(parted, select.getOnTrue() == parted ? select.getOnFalse()
                                                         : select.getOnTrue());
  }
  Operation *op = term.getDefiningOp();
  if (std::optional<Update> update = Update::of(op))
    return addUpdate(sum, *update);
  if (std::optional<ScaledUpdate> scaled = ScaledUpdate::of(term))
    return addScaled(sum, *scaled);
  if (auto pad = dyn_cast<PadOp>(op))
    return addPadded(sum, pad);
  if (auto pair = dyn_cast<AddOp>(op))
    return add(add(sum, pair.getLhs()), pair.getRhs());
  if (onlyReshapes(op)) {
    Value source = op->getOperand(0);
    return b.reshape(add(b.reshape(sum, shapeOf(source)), source),
                     shapeOf(sum));
  }
  // A loop or a branch, unless the sum depends on it.
  if (!hoistBefore(sum.getDefiningOp(), op))
    return addWhole(sum, term);
  unsigned number = cast<OpResult>(term).getResultNumber();
  if (isa<WhileOp>(op))
    addAt(op->getOpOperand(number), sum);
  else
    for (Region &branch : op->getRegions())
      addAt(getYieldedUse(branch, number), sum);
  return term;
}

void narrowSum(RewriterBase &rewriter, AddOp op) {
  SmallVector<Value> terms = findSparseTerms(op);
  if (terms.empty())
    return;
  rewriter.setInsertionPoint(op);
  SparseAdder adder(rewriter, op.getLoc());
  Value sum = terms[0];
  for (Value term : llvm::drop_begin(terms))
    sum = adder.add(sum, term);
  op.replaceAllUsesWith(sum);
  eraseIfUnused(op);
  llvm::for_each(adder.wholeSums, dropAddedZeros);
}

void narrowDifference(RewriterBase &rewriter, SubOp op) {
  if (!isState(op.getLhs()) || !op.getRhs().hasOneUse())
    return;
  // x - y is x + -y. While that is tried, the op must not count as a use of y.
  rewriter.setInsertionPoint(op);
  GraphBuilder b(rewriter, op.getLoc());
  Value lhs = op.getLhs(), rhs = op.getRhs();
  auto sum = b.make<AddOp>(lhs, b.make<NegOp>(rhs));
  op.getRhsMutable().set(lhs);
  if (findSparseTerms(sum).empty()) {
    op.getRhsMutable().set(rhs);
    eraseIfUnused(sum);
    return;
  }
  rewriter.replaceOp(op, sum);
  narrowSum(rewriter, sum);
}

} // namespace mlir::topt
