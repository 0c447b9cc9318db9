//===- ArithmeticRules.cpp - Cheaper arithmetic ---------------------------===//

#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Simplify.h"

namespace mlir::topt {

//===----------------------------------------------------------------------===//
// Powers
//===----------------------------------------------------------------------===//

/// `x` to a power from 0 to 4.
static Value multiplyOut(GraphBuilder &b, Value x, int64_t exponent) {
  if (exponent <= 1)
    return exponent == 0 ? b.splat(x, 1) : x;
  Value square = b.make<MulOp>(x, x);
  if (exponent == 2)
    return square;
  return b.make<MulOp>(square, exponent == 3 ? x : square);
}

/// `x` to the power of 0.5, 1.5 or their negatives.
static Value raiseByRoot(GraphBuilder &b, Value x, double exponent) {
  // pow reads -0 as +0 and -Inf as +Inf here, where sqrt does not.
  auto infinity = [&](double sign) {
    return b.splat(x, FloatAttr::get(elementOf(x), sign * HUGE_VAL));
  };
  Value isLowest = b.make<CompareOp>(Comparison::EQ, x, infinity(-1));
  Value zeroMadePositive = b.make<AddOp>(x, b.splat(x, 0));
  Value base = b.make<SelectOp>(isLowest, infinity(1), zeroMadePositive);
  if (exponent == -0.5)
    return b.make<RsqrtOp>(base);
  if (exponent < 0)
    base = b.make<DivOp>(b.splat(x, 1), base);
  Value root = b.make<SqrtOp>(base);
  return exponent == 0.5 ? root : b.make<MulOp>(base, root);
}

/// Small constant powers by arithmetic, within 3.5 ULP. A negative power takes
/// the reciprocal first: x * x overflows while x^-2 is still a subnormal.
static Value expandPower(GraphBuilder &b, PowOp op) {
  Value x = op.getLhs();
  if (std::optional<int64_t> exponent = getSplatInteger(op.getRhs()))
    return *exponent >= 0 && *exponent <= 4 ? multiplyOut(b, x, *exponent)
                                            : nullptr;
  auto constant = dyn_cast_if_present<FloatAttr>(getSplatElement(op.getRhs()));
  if (!constant)
    return nullptr;
  double exponent = constant.getValueAsDouble();
  // Narrow floats cannot spare the bits for more than one rounding.
  if (elementOf(x).getIntOrFloatBitWidth() < 32 &&
      !llvm::is_contained({-1.0, 0.0, 0.5, 1.0, 2.0}, exponent))
    return nullptr;
  if (llvm::is_contained({0.0, 1.0, 2.0, 3.0, 4.0}, exponent))
    return multiplyOut(b, x, int64_t(exponent));
  if (llvm::is_contained({-1.0, -2.0}, exponent))
    return multiplyOut(b, b.make<DivOp>(b.splat(x, 1), x), int64_t(-exponent));
  if (llvm::is_contained({0.5, 1.5}, std::abs(exponent)))
    return raiseByRoot(b, x, exponent);
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Known ranges
//===----------------------------------------------------------------------===//

static bool hasIntegers(Value value) {
  return isa<IntegerType>(elementOf(value));
}

/// Settles tests such as `index < 0`, which JAX puts before most indexing.
static Value decideComparison(GraphBuilder &b, CompareOp op) {
  if (!hasIntegers(op.getLhs()))
    return nullptr;
  std::optional<bool> answer =
      (getRange(op.getLhs()) - getRange(op.getRhs())).decide([&](int sign) {
        return holds(op.getDirection(), sign <=> 0);
      });
  return answer ? b.splat(op, *answer) : nullptr;
}

/// An integer op that can give only one value is a constant.
static Value foldOnlyValue(GraphBuilder &b, Operation *op) {
  Value result = op->getResult(0);
  if (!hasIntegers(result))
    return nullptr;
  WideInterval values = getRange(result);
  return values.low == values.high ? b.splat(result, int64_t(values.low))
                                   : nullptr;
}

static bool isNeverAbove(Value x, Value y) {
  return hasIntegers(x) && getRange(x).high <= getRange(y).low;
}

/// The larger or smaller of two integers whose order is known.
static Value pickExtreme(GraphBuilder &, Operation *op) {
  Value low = op->getOperand(0), high = op->getOperand(1);
  if (isNeverAbove(high, low))
    std::swap(low, high);
  else if (!isNeverAbove(low, high))
    return nullptr;
  return isa<MaxOp>(op) ? high : low;
}

static Value skipClamp(GraphBuilder &, ClampOp op) {
  Value x = op.getOperand();
  return isNeverAbove(op.getMin(), x) && isNeverAbove(x, op.getMax()) ? x
                                                                      : nullptr;
}

/// An iota converted to integers counts in those directly, unless it wraps.
static Value convertIota(GraphBuilder &b, ConvertOp op) {
  auto iota = op.getOperand().getDefiningOp<IotaOp>();
  if (!iota || !hasIntegers(iota) || !isTensorOf(op.getType(), IntegerKind))
    return nullptr;
  WideInterval indices{0, shapeOf(iota)[iota.getDimension()] - 1};
  if (!indices.isWithin(getRange(elementOf(iota))) ||
      !indices.isWithin(getRange(elementOf(op))))
    return nullptr;
  return b.make<IotaOp>(op.getType(), iota.getDimension());
}

void addArithmeticRules(Rules &rules) {
  rules.addOpen(expandPower);
  rules.addOpen(decideComparison);
  rules.add<DivOp, ShiftRightLogicalOp>(foldOnlyValue);
  rules.addOpen<MaxOp, MinOp>(pickExtreme);
  rules.addOpen(skipClamp);
  rules.add(convertIota);
}

} // namespace mlir::topt
