//===- Real.h - Functions of floats ---------------------------------------===//
//
// Unless it says otherwise, each takes f32 or f64, or a vector of either.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_MATH_REAL_H
#define TENSOROPT_MATH_REAL_H

#include "Support/Emitter.h"

#include "mlir/Dialect/Math/IR/Math.h"

#include <limits>

namespace mlir::topt::scalar {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

/// The layout of any IEEE binary type.
struct FloatFormat {
  explicit FloatFormat(Type type);

  int width;
  /// Without the leading one.
  int mantissaBits;
  /// That of the largest finite value, and also the bias.
  int maxExponent;
};

/// A polynomial in `v - center`, lowest power first, with as many terms as each
/// type needs.
struct Polynomial {
  double center;
  ArrayRef<double> f32, f64;
};

/// Whether a multiply-add is `math.fma`, or two ops that a target may fuse.
enum class Steps : uint8_t { Separate, Fused };

/// By Estrin's scheme, whose chain of dependent steps is short.
Scalar evaluate(const Polynomial &polynomial, Scalar v,
                Steps steps = Steps::Separate);

bool isDouble(Scalar x);
/// The type of `x`, scalar or vector, with another element type.
Type withElement(Scalar x, Type element);
/// `number` in the type of `x`.
Scalar constantLike(Scalar x, Term number);

// For every float type.

Scalar toBits(Scalar x);
Scalar fromBits(Scalar bits, Type floatType);
/// Extends or rounds to the float type `element`.
Scalar resize(Scalar x, Type element);
/// An integer whose signed order is IEEE 754's totalOrder.
Scalar totalOrderKey(Scalar x);
/// a * b + c, rounded once.
Scalar fusedMultiplyAdd(Scalar a, Scalar b, Scalar c);
Scalar nextAfter(Scalar from, Scalar toward);
Scalar reducePrecision(Scalar x, int64_t exponentBits, int64_t mantissaBits);

// One op of the math dialect each.

template <typename Op>
Scalar unary(Scalar x) {
  return x.emitter().emit<Op>(x);
}
inline Scalar sqrt(Scalar x) { return unary<math::SqrtOp>(x); }
inline Scalar cbrt(Scalar x) { return unary<math::CbrtOp>(x); }
inline Scalar exp(Scalar x) { return unary<math::ExpOp>(x); }
inline Scalar exp2(Scalar x) { return unary<math::Exp2Op>(x); }
inline Scalar expm1(Scalar x) { return unary<math::ExpM1Op>(x); }
inline Scalar log(Scalar x) { return unary<math::LogOp>(x); }
inline Scalar log2(Scalar x) { return unary<math::Log2Op>(x); }
inline Scalar log1p(Scalar x) { return unary<math::Log1pOp>(x); }
inline Scalar sin(Scalar x) { return unary<math::SinOp>(x); }
inline Scalar cos(Scalar x) { return unary<math::CosOp>(x); }
inline Scalar tan(Scalar x) { return unary<math::TanOp>(x); }
inline Scalar sinh(Scalar x) { return unary<math::SinhOp>(x); }
inline Scalar cosh(Scalar x) { return unary<math::CoshOp>(x); }
inline Scalar asinh(Scalar x) { return unary<math::AsinhOp>(x); }
inline Scalar floor(Scalar x) { return unary<math::FloorOp>(x); }
inline Scalar roundEven(Scalar x) { return unary<math::RoundEvenOp>(x); }
Scalar pow(Scalar base, Scalar exponent);
Scalar atan2(Scalar y, Scalar x);
Scalar copySign(Term magnitude, Scalar sign);
/// Always rounds once.
Scalar fma(Scalar a, Term b, Term c);

Scalar isNan(Scalar x);
Scalar isInfinite(Scalar x);
Scalar isFinite(Scalar x);
Scalar sign(Scalar x);
Scalar logistic(Scalar x);

// In Special.cpp.

Scalar erfInv(Scalar x);
Scalar lgamma(Scalar x);
Scalar digamma(Scalar x);
Scalar besselI1e(Scalar x);
/// Hurwitz's: the sum of (q + k)^-s over k >= 0. Not for vectors.
Scalar zeta(Scalar s, Scalar q);
/// Not for vectors.
Scalar polygamma(Scalar n, Scalar x);

} // namespace mlir::topt::scalar

#endif // TENSOROPT_MATH_REAL_H
