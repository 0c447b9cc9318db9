//===- Elementwise.cpp - Canonical forms of elementwise ops ---------------===//

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// f(broadcast(x), broadcast(y)) -> broadcast(f(x, y)), so that each distinct
/// element is computed once.
static Value computeBeforeBroadcast(GraphBuilder &b, Operation *op) {
  ArrayRef<int64_t> whole = shapeOf(op->getResult(0));
  // Along each dimension, the largest size in an operand; 0 if none has it.
  Sizes largest(whole.size(), 0);
  bool hasBroadcast = false;
  for (Value operand : op->getOperands()) {
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    if (!broadcast) {
      if (!getSplatElement(operand))
        return nullptr;
      continue;
    }
    hasBroadcast = true;
    for (auto [d, size] :
         llvm::zip(broadcast.getDimensions(), shapeOf(broadcast.getOperand())))
      largest[d] = std::max(largest[d], size);
  }
  if (!hasBroadcast || ArrayRef(largest) == whole)
    return nullptr;

  Sizes kept = llvm::filter_to_vector(llvm::seq<int64_t>(whole.size()),
                                      [&](int64_t d) { return largest[d]; });
  Sizes shape = entriesAt(largest, kept);
  auto shrink = [&](Value operand) -> Value {
    auto broadcast = operand.getDefiningOp<BroadcastOp>();
    if (!broadcast)
      return b.make<ConstantOp>(
          getDenseConstant(operand).resizeSplat(typeOf(operand).clone(shape)));
    return b.broadcast(
        broadcast.getOperand(), shape,
        llvm::map_to_vector(broadcast.getDimensions(),
                            [&](int64_t d) { return positionIn(kept, d); }));
  };
  return b.broadcast(
      b.repeat(op, llvm::map_to_vector(op->getOperands(), shrink)), whole,
      kept);
}

/// Whether `to` holds every value of `from`.
static bool isWidening(Type from, Type to) {
  if (from.isInteger(1))
    return !isa<ComplexType>(to);
  if (isa<ComplexType>(from) || isa<ComplexType>(to) ||
      from.getIntOrFloatBitWidth() >= to.getIntOrFloatBitWidth())
    return false;
  if (isa<FloatType>(from))
    return isa<FloatType>(to);
  if (auto real = dyn_cast<FloatType>(to))
    return from.getIntOrFloatBitWidth() <= real.getFPMantissaWidth();
  return hasSign(to) || !hasSign(from);
}

/// convert(convert(x)) -> convert(x), where the first loses nothing.
static Value skipWidening(GraphBuilder &b, ConvertOp op) {
  auto first = op.getOperand().getDefiningOp<ConvertOp>();
  if (!first)
    return nullptr;
  Type from = elementOf(first.getOperand()), through = elementOf(first),
       to = elementOf(op);
  // Out of range, an integer wraps around where a float would saturate.
  bool mayDiffer = isa<IntegerType>(from) && isa<FloatType>(through) &&
                   isa<IntegerType>(to) && from != to && !isWidening(from, to);
  if (!isWidening(from, through) || mayDiffer)
    return nullptr;
  return b.make<ConvertOp>(first.getOperand(), to);
}

/// x / 2^k -> x * 2^-k, which rounds the same number.
static Value multiplyByExactInverse(GraphBuilder &b, DivOp op) {
  auto divisor = dyn_cast_if_present<FloatAttr>(getSplatElement(op.getRhs()));
  APFloat inverse(0.0);
  if (!divisor || !divisor.getValue().getExactInverse(&inverse))
    return nullptr;
  return b.make<MulOp>(op.getLhs(),
                       b.splat(op, FloatAttr::get(elementOf(op), inverse)));
}

/// x - c -> x + -c, for integers.
static Value addNegatedConstant(GraphBuilder &b, SubOp op) {
  if (!getSplatInteger(op.getRhs()))
    return nullptr;
  return b.make<AddOp>(op.getLhs(), b.make<NegOp>(op.getRhs()));
}

/// (x + c) + d -> x + (c + d), for integers.
static Value joinAddedConstants(GraphBuilder &b, AddOp op) {
  auto inner = op.getLhs().getDefiningOp<AddOp>();
  if (!inner || !getSplatInteger(op.getRhs()) ||
      !getSplatInteger(inner.getRhs()) || getDenseConstant(inner.getLhs()))
    return nullptr;
  return b.make<AddOp>(inner.getLhs(),
                       b.make<AddOp>(inner.getRhs(), op.getRhs()));
}

static Comparison mirror(Comparison direction) {
  switch (direction) {
  case Comparison::LT:
    return Comparison::GT;
  case Comparison::LE:
    return Comparison::GE;
  case Comparison::GT:
    return Comparison::LT;
  case Comparison::GE:
    return Comparison::LE;
  default:
    return direction;
  }
}

/// c < x -> x > c
static Value moveConstantRight(GraphBuilder &b, CompareOp op) {
  if (!getDenseConstant(op.getLhs()) || getDenseConstant(op.getRhs()))
    return nullptr;
  return b.make<CompareOp>(mirror(op.getDirection()), op.getRhs(), op.getLhs(),
                           op.getTotalOrder());
}

/// select(not p, x, y) -> select(p, y, x)
static Value swapChoices(GraphBuilder &b, SelectOp op) {
  auto negation = op.getPredicate().getDefiningOp<NotOp>();
  if (!negation)
    return nullptr;
  return b.make<SelectOp>(negation.getOperand(), op.getOnFalse(),
                          op.getOnTrue());
}

/// select(p, select(p, x, _), select(p, _, y)) -> select(p, x, y)
static Value skipRepeatedChoice(GraphBuilder &b, SelectOp op) {
  auto look = [&](Value choice, bool side) -> Value {
    auto inner = choice.getDefiningOp<SelectOp>();
    if (!inner || inner.getPredicate() != op.getPredicate())
      return choice;
    return side ? inner.getOnTrue() : inner.getOnFalse();
  };
  Value onTrue = look(op.getOnTrue(), true),
        onFalse = look(op.getOnFalse(), false);
  if (onTrue == op.getOnTrue() && onFalse == op.getOnFalse())
    return nullptr;
  return b.make<SelectOp>(op.getPredicate(), onTrue, onFalse);
}

void addElementwiseForms(Rules &rules) {
  rules.addForElementwise(computeBeforeBroadcast);
  rules.addOpen(skipWidening);
  rules.addOpen(multiplyByExactInverse);
  rules.add(addNegatedConstant);
  rules.add(joinAddedConstants);
  rules.add(moveConstantRight);
  rules.addOpen(swapChoices);
  rules.addOpen(skipRepeatedChoice);
}

} // namespace mlir::topt
