//===- Instructions.cpp - Better spellings of simple float ops ------------===//

#include "Target/CPU/Math/Instructions.h"

#include "Math/Integer.h"
#include "Math/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::topt {

using namespace scalar;

static Value stripBroadcast(Value value) {
  auto broadcast = value.getDefiningOp<vector::BroadcastOp>();
  return broadcast ? broadcast.getSource() : value;
}

/// The number in every lane of `value`, if that is a known float.
static std::optional<double> getUniformConstant(Value value) {
  APFloat number(0.0);
  if (!matchPattern(stripBroadcast(value), m_ConstantFloat(&number)))
    return std::nullopt;
  return number.convertToDouble();
}

/// From f64 to an f32 whose last bit is set if anything was lost. A second
/// rounding, to fewer bits, then gives what a direct one would.
static Scalar roundToOdd(Scalar x) {
  Scalar nearest = resize(x, x.emitter().getF32Type());
  Scalar back = x.emitter().emit<arith::ExtFOp>(x.getType(), nearest);
  Scalar bits = toBits(nearest);
  Scalar truncated = select(abs(back) > abs(x), bits - 1, bits);
  return fromBits(select(ne(back, x), truncated | 1, bits), nearest.getType());
}

static Scalar extendBF16(Scalar x) {
  Scalar bits = resize(toBits(x), 32, Signedness::Unsigned);
  return fromBits(bits << 16, withElement(x, x.emitter().getF32Type()));
}

static Scalar getHighHalf(Scalar bits) {
  return fromBits(resize(bits >> 16, 16, Signedness::Unsigned),
                  withElement(bits, bits.emitter().getBF16Type()));
}

static Scalar roundToBF16(Scalar x) {
  // Rounding a NaN could carry it into an infinity or a zero.
  constexpr int64_t quietBit = 1 << 22;
  Scalar bits = toBits(x);
  return getHighHalf(select(isNan(x), bits | quietBit, roundOffBits(bits, 16)));
}

/// Extends or rounds, once, to the float type `element`.
static Scalar convertThroughF32(Scalar x, Type element) {
  Emitter &e = x.emitter();
  Type from = getElementTypeOrSelf(x);
  if (from.isBF16())
    x = extendBF16(x);
  else
    x = from.isF64() ? roundToOdd(x) : resize(x, e.getF32Type());
  return element.isBF16() ? roundToBF16(x) : resize(x, element);
}

std::optional<double> getFixedExponent(Operation *op) {
  auto power = dyn_cast<math::PowFOp>(op);
  return power && bitEnumContainsAll(power.getFastmath(),
                                     arith::FastMathFlags::afn)
             ? getUniformConstant(power.getRhs())
             : std::nullopt;
}

bool isSlowConversion(Operation *op) {
  if (!isa<arith::ExtFOp, arith::TruncFOp, arith::SIToFPOp, arith::UIToFPOp>(
          op))
    return false;
  Type from = getElementTypeOrSelf(op->getOperand(0));
  Type to = getElementTypeOrSelf(op->getResult(0));
  return from.isBF16() || to.isBF16() || (to.isF16() && !from.isF32());
}

/// At most so many bits of a signed integer differ from its sign.
static uint64_t countSignedBits(Value x) {
  if (auto extension = x.getDefiningOp<arith::ExtSIOp>())
    return countSignedBits(extension.getIn());
  uint64_t bits = getElementTypeOrSelf(x).getIntOrFloatBitWidth() - 1;
  APInt amount;
  if (auto shift = x.getDefiningOp<arith::ShRSIOp>();
      shift &&
      matchPattern(stripBroadcast(shift.getRhs()), m_ConstantInt(&amount)))
    bits -= amount.getLimitedValue(bits);
  return bits;
}

/// The conversion that made `real` of an integer, if nothing was lost on the
/// way. Otherwise null.
static Operation *findExactConversion(Value real) {
  auto rounding = real.getDefiningOp<arith::TruncFOp>();
  Operation *op = (rounding ? rounding.getIn() : real).getDefiningOp();
  if (!isa_and_present<arith::SIToFPOp, arith::UIToFPOp>(op))
    return nullptr;
  Value x = op->getOperand(0);
  uint64_t bits = isa<arith::SIToFPOp>(op)
                      ? countSignedBits(x)
                      : getElementTypeOrSelf(x).getIntOrFloatBitWidth();
  auto type = cast<FloatType>(getElementTypeOrSelf(real));
  return bits <= type.getFPMantissaWidth() ? op : nullptr;
}

static Scalar convertAgain(Emitter &e, Operation *conversion, Type type) {
  Operation *copy = e.clone(*conversion);
  copy->getResult(0).setType(type);
  return e.wrap(copy->getResult(0));
}

void skipExactConversions(Operation *function) {
  function->walk([](arith::ExtFOp extension) {
    Operation *first = findExactConversion(extension.getIn());
    if (!first)
      return;
    Emitter e(extension.getLoc(), extension);
    extension.replaceAllUsesWith(
        Value(convertAgain(e, first, extension.getType())));
    extension.erase();
  });
}

Scalar lowerConversion(Operation *op, Scalar x) {
  using enum scalar::Signedness;
  Type to = getElementTypeOrSelf(op->getResult(0));
  Emitter &e = x.emitter();
  if (Operation *exact = findExactConversion(op->getResult(0));
      exact && to.isBF16())
    return getHighHalf(
        toBits(convertAgain(e, exact, withElement(x, e.getF32Type()))));
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    x = scalar::toWideFloat(x, isa<arith::SIToFPOp>(op) ? Signed : Unsigned,
                            to);
  return convertThroughF32(x, to);
}

Scalar emitX86Extreme(Extreme extreme, Scalar x, Scalar y) {
  bool isMaximum = extreme == Extreme::Maximum;
  auto instruction = [&](Scalar a, Scalar b) {
    return select(isMaximum ? a > b : a < b, a, b);
  };

  if (getUniformConstant(x))
    std::swap(x, y);
  std::optional<double> bound = getUniformConstant(y);
  if (bound && !std::isnan(*bound)) {
    bool winsTies = *bound == 0 && std::signbit(*bound) != isMaximum;
    return winsTies ? select(isMaximum ? x <= y : x >= y, y, x)
                    : instruction(y, x);
  }

  // The two orders differ only for zeros of opposite signs, and for a NaN,
  // which stays one whatever other bits are set.
  Scalar forward = toBits(instruction(x, y));
  Scalar backward = toBits(instruction(y, x));
  if (!isMaximum)
    return fromBits(forward | backward, x.getType());
  Scalar isUnordered =
      x.emitter().emit<arith::CmpFOp>(arith::CmpFPredicate::UNO, x, y);
  Scalar allOnes = fromBits(constantLike(forward, -1), x.getType());
  return select(isUnordered, allOnes,
                fromBits(forward & backward, x.getType()));
}

} // namespace mlir::topt
