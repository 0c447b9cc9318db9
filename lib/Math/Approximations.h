//===- Approximations.h - Inline code for the common math functions -------===//
//
// A call spills every live vector register, and a vector library leaves its
// fast path for inputs as ordinary as exp(-inf). Each function here takes f32
// or f64, or a vector of either, and needs a fused multiply-add to be fast.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_MATH_APPROXIMATIONS_H
#define TENSOROPT_MATH_APPROXIMATIONS_H

#include "Support/Emitter.h"

namespace mlir::topt::approximate {

Scalar exp(Scalar x);
/// Exact at integers.
Scalar exp2(Scalar x);
Scalar log(Scalar x);
/// Exact at powers of two.
Scalar log2(Scalar x);
Scalar log1p(Scalar x);
Scalar tanh(Scalar x);
Scalar erf(Scalar x);
Scalar erfc(Scalar x);

/// A result that is right except in the lanes where `isHard` holds.
struct Partial {
  Scalar value, isHard;
};

Partial sin(Scalar x);
Partial cos(Scalar x);
/// Exact.
Partial fmod(Scalar x, Scalar y);

/// Null unless a square root, products and quotients are accurate enough.
Scalar pow(Scalar base, double exponent);

} // namespace mlir::topt::approximate

#endif // TENSOROPT_MATH_APPROXIMATIONS_H
