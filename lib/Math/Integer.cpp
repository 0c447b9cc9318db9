//===- Integer.cpp - Functions of integers, defined on every input --------===//

#include "Math/Integer.h"

#include "Math/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::topt::scalar {

int getWidth(Scalar x) {
  return static_cast<int>(getElementTypeOrSelf(x).getIntOrFloatBitWidth());
}

Scalar resize(Scalar x, int width, Signedness signedness) {
  if (width == getWidth(x))
    return x;
  Emitter &e = x.emitter();
  Type type = withElement(x, e.getIntegerType(width));
  if (width < getWidth(x))
    return e.emit<arith::TruncIOp>(type, x);
  if (signedness == Signedness::Signed)
    return e.emit<arith::ExtSIOp>(type, x);
  return e.emit<arith::ExtUIOp>(type, x);
}

Scalar roundOffBits(Scalar x, int count) {
  int64_t unit = int64_t{1} << count;
  return (x + (unit / 2 - 1) + ((x >> count) & 1)) & -unit;
}

Scalar larger(Scalar x, Scalar y, Signedness signedness) {
  if (getWidth(x) == 1)
    return x | y;
  return signedness == Signedness::Signed
             ? maximum(x, y)
             : x.emitter().emit<arith::MaxUIOp>(x, y);
}

Scalar smaller(Scalar x, Scalar y, Signedness signedness) {
  if (getWidth(x) == 1)
    return x & y;
  return signedness == Signedness::Signed
             ? minimum(x, y)
             : x.emitter().emit<arith::MinUIOp>(x, y);
}

Scalar magnitude(Scalar x, Signedness signedness) {
  return signedness == Signedness::Signed ? abs(x) : x;
}

Scalar signum(Scalar x, Signedness signedness) {
  Scalar atMostOne = smaller(x, constantLike(x, 1), signedness);
  return signedness == Signedness::Signed ? maximum(atMostOne, -1) : atMostOne;
}

Scalar highProduct(Scalar x, Scalar y, Signedness signedness) {
  Emitter &e = x.emitter();
  return e.wrap(signedness == Signedness::Signed
                    ? arith::MulSIExtendedOp::create(e, x, y).getHigh()
                    : arith::MulUIExtendedOp::create(e, x, y).getHigh());
}

/// 1 in place of a divisor that would trap. Dividing by it already gives the
/// right quotient and remainder on overflow.
static Scalar safeDivisor(Scalar x, Scalar y, Signedness signedness) {
  Scalar traps = eq(y, 0);
  if (signedness == Signedness::Signed)
    traps = traps | (eq(x, llvm::minIntN(getWidth(x))) & eq(y, -1));
  return select(traps, 1, y);
}

Scalar quotient(Scalar x, Scalar y, Signedness signedness) {
  Scalar divisor = safeDivisor(x, y, signedness);
  Scalar result = signedness == Signedness::Signed
                      ? x / divisor
                      : x.emitter().emit<arith::DivUIOp>(x, divisor);
  return select(eq(y, 0), -1, result);
}

Scalar remainder(Scalar x, Scalar y, Signedness signedness) {
  Scalar divisor = safeDivisor(x, y, signedness);
  Scalar result = signedness == Signedness::Signed
                      ? x % divisor
                      : x.emitter().emit<arith::RemUIOp>(x, divisor);
  return select(eq(y, 0), x, result);
}

Scalar power(Scalar base, Scalar exponent, Signedness signedness) {
  auto multiplyIfOdd = [](Scalar product, Scalar factor, Scalar bits) {
    return select(eq(bits & 1, 0), product, product * factor);
  };
  Scalar result = constantLike(base, 1);
  APInt known;
  if (matchPattern(Value(exponent), m_ConstantInt(&known))) {
    Scalar square = base;
    for (unsigned bit = 0; bit < known.getActiveBits(); ++bit) {
      if (bit > 0)
        square = square * square;
      if (known[bit])
        result = result * square;
    }
  } else {
    result = base.emitter().foldAll(
        0, getWidth(base), {result, base, exponent},
        [&](Scalar, const Scalars &carried) {
          Scalar square = carried[1], bits = carried[2];
          return Scalars{multiplyIfOdd(carried[0], square, bits),
                         square * square, bits >> 1};
        })[0];
  }
  if (signedness == Signedness::Unsigned)
    return result;
  // For 1 and -1, only the exponent's lowest bit has counted.
  return select((exponent < 0) & ne(abs(base), 1), 0, result);
}

static Scalar isValidShift(Scalar amount) {
  return amount.emitter().emit<arith::CmpIOp>(
      arith::CmpIPredicate::ult, amount,
      constantLike(amount, getWidth(amount)));
}

Scalar shiftLeft(Scalar x, Scalar amount) {
  return select(isValidShift(amount), x << (amount & (getWidth(x) - 1)), 0);
}

Scalar shiftRightLogical(Scalar x, Scalar amount) {
  return select(isValidShift(amount), x >> (amount & (getWidth(x) - 1)), 0);
}

Scalar shiftRightArithmetic(Scalar x, Scalar amount) {
  return x.emitter().emit<arith::ShRSIOp>(
      x, select(isValidShift(amount), amount, getWidth(x) - 1));
}

/// A 64-bit integer that f64 holds exactly, and that rounds to a narrower type
/// as `x` does: the bits that f64 may lack are gathered into one sticky bit.
static Scalar roundToOdd(Scalar x, Signedness signedness) {
  constexpr int64_t lowBits = (1 << 11) - 1;
  Scalar sticky = (x | ((x & lowBits) + lowBits)) & ~lowBits;
  return select(eq(magnitude(x, signedness) >> 53, 0), x, sticky);
}

Scalar toWideFloat(Scalar x, Signedness signedness, Type floatType) {
  Emitter &e = x.emitter();
  // The way to f16 is exact in f32 up to where f16 overflows.
  Type wide = floatType.isF64() ? floatType : e.getF32Type();
  if (floatType.isBF16() && getWidth(x) > 16) {
    wide = e.getF64Type();
    if (getWidth(x) == 64)
      x = roundToOdd(x, signedness);
  }
  wide = withElement(x, wide);
  return signedness == Signedness::Signed ? e.emit<arith::SIToFPOp>(wide, x)
                                          : e.emit<arith::UIToFPOp>(wide, x);
}

Scalar toInteger(Scalar x, int width, Signedness signedness) {
  Emitter &e = x.emitter();
  bool isSigned = signedness == Signedness::Signed;
  double end = std::ldexp(1, isSigned ? width - 1 : width);
  double begin = isSigned ? -end : 0;
  Scalar inRange = select(x < end, select(x > begin, x, begin), 0);
  Type type = withElement(x, e.getIntegerType(width));
  if (isSigned)
    return select(x >= end, llvm::maxIntN(width),
                  e.emit<arith::FPToSIOp>(type, inRange));
  return select(x >= end, -1, e.emit<arith::FPToUIOp>(type, inRange));
}

} // namespace mlir::topt::scalar
