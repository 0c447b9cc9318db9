//===- Complex.h - Functions of complex numbers, on their parts -----------===//
//
// Branch cuts, signed zeros and infinities follow Annex G of the C standard.
// Nothing overflows or underflows on the way to a result that does not.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_MATH_COMPLEX_H
#define TENSOROPT_MATH_COMPLEX_H

#include "Support/Emitter.h"

namespace mlir::topt::scalar {

/// Two f32 or f64 values, or two vectors of them.
struct Complex {
  Scalar re, im;
};

/// From and to a value of a complex type.
Complex split(Scalar z);
Scalar join(Complex z);

Complex choose(Scalar condition, Complex onTrue, Complex onFalse);
Complex add(Complex a, Complex b);
Complex subtract(Complex a, Complex b);
/// The schoolbook product, which can turn an infinity into NaN.
Complex multiply(Complex a, Complex b);
Complex divide(Complex a, Complex b);
Complex negate(Complex z);
Complex conjugate(Complex z);
Scalar modulus(Complex z);
Complex sign(Complex z);

Complex sqrt(Complex z);
Complex rsqrt(Complex z);
Complex cbrt(Complex z);
Complex exp(Complex z);
Complex expm1(Complex z);
Complex log(Complex z);
Complex log1p(Complex z);
Complex exp2(Complex z);
Complex log2(Complex z);
Complex pow(Complex base, Complex exponent);
Complex logistic(Complex z);

Complex sin(Complex z);
Complex cos(Complex z);
Complex tan(Complex z);
Complex sinh(Complex z);
Complex cosh(Complex z);
Complex tanh(Complex z);

Complex asin(Complex z);
Complex acos(Complex z);
Complex atan(Complex z);
Complex atan2(Complex y, Complex x);
Complex asinh(Complex z);
Complex acosh(Complex z);
Complex atanh(Complex z);

} // namespace mlir::topt::scalar

#endif // TENSOROPT_MATH_COMPLEX_H
