//===- Evaluate.cpp - Elementwise ops on constant elements ----------------===//

#include "Dialect/Topt/Constants.h"
#include "Dialect/Topt/Queries.h"

#include "llvm/ADT/APSInt.h"

#include <cmath>

namespace mlir::topt {

using llvm::APSInt;

static constexpr auto Nearest = APFloat::rmNearestTiesToEven;

/// The ops that integers and floats spell alike.
template <typename Number>
static std::optional<Number> computeArithmetic(Operation *op, const Number &x,
                                               const Number &y) {
  if (isa<AddOp>(op))
    return x + y;
  if (isa<SubOp>(op))
    return x - y;
  if (isa<MulOp>(op))
    return x * y;
  if (isa<DivOp>(op))
    return x / y;
  if (isa<NegOp>(op))
    return -x;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Integers and booleans
//===----------------------------------------------------------------------===//

static APSInt readInteger(Attribute element) {
  auto integer = cast<IntegerAttr>(element);
  return APSInt(integer.getValue(), !hasSign(integer.getType()));
}

static APInt raise(const APSInt &base, const APSInt &exponent) {
  APInt power(base.getBitWidth(), 1);
  if (exponent.isNegative() && !base.isOne() && !base.isAllOnes())
    return APInt::getZero(base.getBitWidth());
  for (unsigned bit : llvm::reverse(llvm::seq(exponent.getBitWidth()))) {
    power *= power;
    if (exponent[bit])
      power *= base;
  }
  return power;
}

/// For an op of one operand, `y` is `x`.
static std::optional<APInt> computeInteger(Operation *op, const APSInt &x,
                                           const APSInt &y) {
  unsigned width = x.getBitWidth();
  unsigned shift = y.getLimitedValue(width);
  if (isa<OrOp>(op) || (isa<AddOp>(op) && width == 1))
    return x | y;
  if (isa<DivOp>(op) && y.isZero())
    return APInt::getAllOnes(width);
  if (isa<RemOp>(op))
    return y.isZero() ? x : x % y;
  if (isa<PowOp>(op))
    return raise(x, y);
  if (isa<MaxOp>(op))
    return std::max(x, y);
  if (isa<MinOp>(op))
    return std::min(x, y);
  if (isa<AbsOp>(op))
    return x.isNegative() ? -x : x;
  if (isa<SignOp>(op))
    return x.isNegative() ? APInt::getAllOnes(width) : APInt(width, x != 0);
  if (isa<AndOp>(op))
    return x & y;
  if (isa<XorOp>(op))
    return x ^ y;
  if (isa<NotOp>(op))
    return ~x;
  if (isa<ShiftLeftOp>(op))
    return x.shl(shift);
  if (isa<ShiftRightLogicalOp>(op))
    return x.lshr(shift);
  if (isa<ShiftRightArithmeticOp>(op))
    return x.ashr(shift);
  if (isa<PopcntOp>(op))
    return APInt(width, x.popcount());
  if (isa<ClzOp>(op))
    return APInt(width, x.countl_zero());
  return computeArithmetic(op, x, y);
}

static Attribute convertInteger(const APSInt &x, Type to) {
  if (to.isInteger(1))
    return makeElement(to, !x.isZero());
  if (auto integer = dyn_cast<IntegerType>(to))
    return IntegerAttr::get(to, APInt(x.extOrTrunc(integer.getWidth())));
  APFloat converted(cast<FloatType>(to).getFloatSemantics());
  converted.convertFromAPInt(x, x.isSigned(), Nearest);
  return FloatAttr::get(to, converted);
}

static Attribute evaluateOnIntegers(Operation *op, const APSInt &x,
                                    const APSInt &y, Type result) {
  if (auto compare = dyn_cast<CompareOp>(op))
    return makeElement(result, holds(compare.getDirection(),
                                     APSInt::compareValues(x, y) <=> 0));
  if (isa<ConvertOp>(op))
    return convertInteger(x, result);
  std::optional<APInt> value = computeInteger(op, x, y);
  return value ? IntegerAttr::get(result, *value) : nullptr;
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

static APFloat roundTo(const llvm::fltSemantics &semantics, APFloat x) {
  bool isInexact;
  x.convert(semantics, Nearest, &isInexact);
  return x;
}

static std::optional<APFloat> computeFloat(Operation *op, APFloat x,
                                           const APFloat &y) {
  if (isa<MaxOp>(op))
    return llvm::maximum(x, y);
  if (isa<MinOp>(op))
    return llvm::minimum(x, y);
  if (isa<AbsOp>(op))
    return llvm::abs(x);
  // A double has enough bits that rounding a root twice does no harm.
  if (isa<SqrtOp>(op))
    return roundTo(x.getSemantics(), APFloat(std::sqrt(x.convertToDouble())));

  if (isa<FloorOp>(op))
    x.roundToIntegral(APFloat::rmTowardNegative);
  else if (isa<CeilOp>(op))
    x.roundToIntegral(APFloat::rmTowardPositive);
  else if (isa<RoundOp>(op))
    x.roundToIntegral(APFloat::rmNearestTiesToAway);
  else if (isa<RoundEvenOp>(op))
    x.roundToIntegral(Nearest);
  else
    return computeArithmetic(op, x, y);
  return x;
}

static Attribute convertFloat(const APFloat &x, Type to) {
  if (to.isInteger(1))
    return makeElement(to, !x.isZero());
  if (auto real = dyn_cast<FloatType>(to))
    return FloatAttr::get(to, roundTo(real.getFloatSemantics(), x));
  // APFloat saturates, and takes NaN to 0, as `convert` does.
  APSInt converted(to.getIntOrFloatBitWidth(), !hasSign(to));
  bool isExact;
  x.convertToInteger(converted, APFloat::rmTowardZero, &isExact);
  return IntegerAttr::get(to, APInt(converted));
}

/// An integer that is ordered as `x` is in the total order.
static int64_t getTotalOrderKey(const APFloat &x) {
  int64_t bits = x.bitcastToAPInt().getSExtValue();
  return bits < 0 ? bits ^ INT64_MAX : bits;
}

static Attribute evaluateOnFloats(Operation *op, const APFloat &x,
                                  const APFloat &y, Type result) {
  if (auto compare = dyn_cast<CompareOp>(op)) {
    std::partial_ordering order = x.convertToDouble() <=> y.convertToDouble();
    if (compare.getTotalOrder())
      order = getTotalOrderKey(x) <=> getTotalOrderKey(y);
    return makeElement(result, holds(compare.getDirection(), order));
  }
  if (isa<IsFiniteOp>(op))
    return makeElement(result, x.isFinite());
  if (isa<ConvertOp>(op))
    return convertFloat(x, result);
  std::optional<APFloat> value = computeFloat(op, x, y);
  return value ? FloatAttr::get(result, *value) : nullptr;
}

//===----------------------------------------------------------------------===//
// Any element
//===----------------------------------------------------------------------===//

static Attribute reinterpret(Attribute element, Type to) {
  APInt bits = isa<FloatAttr>(element)
                   ? cast<FloatAttr>(element).getValue().bitcastToAPInt()
                   : cast<IntegerAttr>(element).getValue();
  if (auto real = dyn_cast<FloatType>(to))
    return FloatAttr::get(to, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(to, bits);
}

Attribute evaluateElement(Operation *op, ArrayRef<Attribute> operands) {
  Type result = elementOf(op->getResult(0));
  Attribute x = operands.front(), y = operands.back();
  if (isa<SelectOp>(op))
    return operands[*toInteger(x) ? 1 : 2];
  if (isa<ComplexOp>(op))
    return ArrayAttr::get(op->getContext(), operands);
  if (auto parts = dyn_cast<ArrayAttr>(x))
    return isa<RealOp, ImagOp>(op) ? parts[isa<ImagOp>(op)] : nullptr;
  if (isa<ComplexType>(result))
    return nullptr;
  if (isa<BitcastOp>(op))
    return reinterpret(x, result);
  if (isa<FmaOp>(op)) {
    APFloat fused = cast<FloatAttr>(x).getValue();
    fused.fusedMultiplyAdd(cast<FloatAttr>(operands[1]).getValue(),
                           cast<FloatAttr>(y).getValue(), Nearest);
    return FloatAttr::get(result, fused);
  }
  if (auto real = dyn_cast<FloatAttr>(x))
    return evaluateOnFloats(op, real.getValue(), cast<FloatAttr>(y).getValue(),
                            result);
  if (isa<ClampOp>(op))
    return IntegerAttr::get(
        result,
        APInt(std::min(std::max(readInteger(operands[1]), readInteger(x)),
                       readInteger(y))));
  return evaluateOnIntegers(op, readInteger(x), readInteger(y), result);
}

} // namespace mlir::topt
