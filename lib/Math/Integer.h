//===- Integer.h - Functions of integers, defined on every input ----------===//

#ifndef TENSOROPT_MATH_INTEGER_H
#define TENSOROPT_MATH_INTEGER_H

#include "Support/Emitter.h"

namespace mlir::topt::scalar {

enum class Signedness : uint8_t { Signed, Unsigned };

/// The bits in an integer or a float, or in an element of a vector.
int getWidth(Scalar x);
/// Extends or truncates.
Scalar resize(Scalar x, int width, Signedness signedness);
/// Clears the `count` lowest bits, rounding to the nearest and ties to even.
Scalar roundOffBits(Scalar x, int count);

Scalar larger(Scalar x, Scalar y, Signedness signedness);
Scalar smaller(Scalar x, Scalar y, Signedness signedness);
/// The lowest signed integer gives itself.
Scalar magnitude(Scalar x, Signedness signedness);
/// -1, 0 or 1.
Scalar signum(Scalar x, Signedness signedness);
/// The upper half of the product at twice the width.
Scalar highProduct(Scalar x, Scalar y, Signedness signedness);

/// By zero, all ones. The one signed quotient that overflows wraps around.
Scalar quotient(Scalar x, Scalar y, Signedness signedness);
/// By zero, `x`.
Scalar remainder(Scalar x, Scalar y, Signedness signedness);
/// Wraps around. For a negative exponent, truncates 1 / base^-exponent.
Scalar power(Scalar base, Scalar exponent, Signedness signedness);

// The amount is unsigned, and one that is too large shifts every bit out.
Scalar shiftLeft(Scalar x, Scalar amount);
Scalar shiftRightLogical(Scalar x, Scalar amount);
Scalar shiftRightArithmetic(Scalar x, Scalar amount);

/// An f32 or f64 that rounds to `floatType` as `x` itself would.
Scalar toWideFloat(Scalar x, Signedness signedness, Type floatType);
/// Truncates and saturates an f32 or f64. NaN gives 0.
Scalar toInteger(Scalar x, int width, Signedness signedness);

} // namespace mlir::topt::scalar

#endif // TENSOROPT_MATH_INTEGER_H
