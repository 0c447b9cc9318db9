//===- BaseTwo.cpp - Complex powers and logarithms in base 2 --------------===//

#include "Math/Complex.h"
#include "Math/Real.h"

#include <numbers>

namespace mlir::topt::scalar {

using std::numbers::ln2;
using std::numbers::log2e;

Complex exp2(Complex z) {
  // The whole part of the exponent goes in three exact factors, since the
  // result can be finite when its length is not.
  int limit = 3 * (FloatFormat(z.re.getType()).maxExponent - 2);
  Scalar hasLength = isFinite(z.re);
  Scalar bounded = minimum(maximum(z.re, -limit), limit);
  Scalar whole = select(hasLength, roundEven(bounded), 0);
  Scalar fraction = select(hasLength, bounded - whole, z.re);

  // A long angle needs the rounding errors of ln(2) and of the product.
  Scalar angle = fma(z.im, ln2, -0.0);
  double restOfLn2 = isDouble(angle) ? 0x1.abc9e3b39803fp-56 : -0x1.05c61p-29;
  Scalar lost = fma(z.im, restOfLn2, fma(z.im, ln2, -angle));
  Complex power = exp(Complex{fraction * ln2, angle});
  Complex turned = multiply(power, {cos(lost), sin(lost)});
  power = choose(hasLength & (abs(lost) > 0), turned, power);

  Scalar third = roundEven(whole / 3), factor = exp2(third);
  Scalar last = exp2(whole - (third + third));
  return {power.re * factor * factor * last, power.im * factor * factor * last};
}

Complex log2(Complex z) {
  Complex natural = log(z);
  Scalar x = abs(z.re), y = abs(z.im);
  // On an axis, powers of two stay exact.
  Scalar onAxis = log2(x + y);
  Scalar re = natural.re * log2e;
  return {select(eq(minimum(x, y), 0), onAxis, re), natural.im * log2e};
}

} // namespace mlir::topt::scalar
