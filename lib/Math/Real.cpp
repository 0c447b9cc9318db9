//===- Real.cpp - Functions of floats -------------------------------------===//

#include "Math/Real.h"

#include "Math/Integer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::topt::scalar {

FloatFormat::FloatFormat(Type type) {
  auto element = cast<FloatType>(getElementTypeOrSelf(type));
  width = static_cast<int>(element.getWidth());
  mantissaBits = static_cast<int>(element.getFPMantissaWidth()) - 1;
  maxExponent = APFloat::semanticsMaxExponent(element.getFloatSemantics());
}

Scalar evaluate(const Polynomial &polynomial, Scalar v, Steps steps) {
  auto step = [&](Scalar a, Scalar b, Scalar c) {
    return steps == Steps::Fused ? fma(a, b, c) : a * b + c;
  };
  if (polynomial.center != 0)
    v = v - polynomial.center;
  ArrayRef<double> coefficients = isDouble(v) ? polynomial.f64 : polynomial.f32;
  Scalars terms = llvm::map_to_vector<4>(
      coefficients.drop_front(), [&](double c) { return constantLike(v, c); });
  for (Scalar power = v; terms.size() > 1;) {
    Scalars pairs;
    for (size_t i = 0; i < terms.size(); i += 2)
      pairs.push_back(i + 1 < terms.size() ? step(terms[i + 1], power, terms[i])
                                           : terms[i]);
    terms = std::move(pairs);
    if (terms.size() > 1)
      power = power * power;
  }
  // Rounding matters most in the constant term, which therefore comes last.
  return step(terms.front(), v, constantLike(v, coefficients.front()));
}

bool isDouble(Scalar x) { return getElementTypeOrSelf(x).isF64(); }

Type withElement(Scalar x, Type element) {
  auto vector = dyn_cast<VectorType>(x.getType());
  return vector ? vector.clone(element) : element;
}

Scalar constantLike(Scalar x, Term number) {
  return x.emitter().constant(x.getType(), number);
}

Scalar toBits(Scalar x) {
  Type integer = x.emitter().getIntegerType(getWidth(x));
  return x.emitter().emit<arith::BitcastOp>(withElement(x, integer), x);
}

Scalar fromBits(Scalar bits, Type floatType) {
  return bits.emitter().emit<arith::BitcastOp>(floatType, bits);
}

Scalar resize(Scalar x, Type element) {
  if (getElementTypeOrSelf(x) == element)
    return x;
  Emitter &e = x.emitter();
  Type type = withElement(x, element);
  int width = FloatFormat(element).width;
  if (getWidth(x) < width)
    return e.emit<arith::ExtFOp>(type, x);
  // f32 holds both f16 and bf16 exactly.
  if (getWidth(x) == width)
    x = resize(x, e.getF32Type());
  return e.emit<arith::TruncFOp>(type, x);
}

Scalar totalOrderKey(Scalar x) {
  Scalar bits = toBits(x);
  return select(bits < 0, bits ^ llvm::maxIntN(getWidth(x)), bits);
}

/// x + y, with its last bit set if anything was lost. A second rounding, to
/// fewer bits, then gives what a direct one would.
static Scalar addRoundingToOdd(Scalar x, Scalar y) {
  // Knuth's two-sum. What is lost is NaN if the sum is not finite.
  Scalar sum = x + y, partOfY = sum - x;
  Scalar lostOfX = x - (sum - partOfY);
  Scalar lost = lostOfX + (y - partOfY);
  Scalar bits = toBits(sum);
  Scalar truncated = select((bits ^ toBits(lost)) < 0, bits - 1, bits);
  return fromBits(select(abs(lost) > 0, truncated | 1, bits), sum.getType());
}

Scalar fusedMultiplyAdd(Scalar a, Scalar b, Scalar c) {
  if (getWidth(a) >= 32)
    return fma(a, b, c);
  // The narrowest type in which every product is exact.
  Type narrow = getElementTypeOrSelf(a);
  Type wide =
      narrow.isF16() ? a.emitter().getF32Type() : a.emitter().getF64Type();
  a = resize(a, wide);
  Scalar product = a * resize(b, wide);
  return resize(addRoundingToOdd(product, resize(c, wide)), narrow);
}

Scalar nextAfter(Scalar from, Scalar toward) {
  Type compared = isDouble(from) ? from.emitter().getF64Type()
                                 : from.emitter().getF32Type();
  Scalar x = resize(from, compared), y = resize(toward, compared);
  Scalar bits = toBits(from), target = toBits(toward);
  Scalar next = select((x < y) ^ (x < 0), bits + 1, bits - 1);
  Scalar smallest = (target & llvm::minIntN(getWidth(from))) | 1;
  next = select(eq(x, y) | isNan(y), target, select(eq(x, 0), smallest, next));
  return fromBits(select(isNan(x), bits, next), from.getType());
}

Scalar reducePrecision(Scalar x, int64_t exponentBits, int64_t mantissaBits) {
  FloatFormat format(x.getType());
  auto fromExponent = [&](int64_t exponent) {
    return (exponent + format.maxExponent) << format.mantissaBits;
  };
  int64_t infinityBits = fromExponent(format.maxExponent + 1);
  Scalar bits = toBits(x);
  Scalar magnitude = bits & llvm::maxIntN(format.width);

  Scalar reduced = magnitude;
  if (mantissaBits < format.mantissaBits)
    reduced = roundOffBits(reduced, format.mantissaBits -
                                        static_cast<int>(mantissaBits));
  if (exponentBits < format.width - format.mantissaBits - 1) {
    // The narrow type has no subnormals.
    int64_t maxExponent = llvm::maxIntN(exponentBits);
    reduced =
        select(reduced >= fromExponent(maxExponent + 1), infinityBits,
               select(reduced < fromExponent(1 - maxExponent), 0, reduced));
  }
  Scalar withSign = reduced | (bits ^ magnitude);
  return fromBits(select(magnitude > infinityBits, bits, withSign),
                  x.getType());
}

Scalar pow(Scalar base, Scalar exponent) {
  return base.emitter().emit<math::PowFOp>(base, exponent);
}

Scalar atan2(Scalar y, Scalar x) {
  // Upstream folds atan2(0, 0) to NaN. The angle is that of (1, 0) or (-1, 0).
  x = select(eq(x, 0) & eq(y, 0), copySign(1, x), x);
  return y.emitter().emit<math::Atan2Op>(y, x);
}

Scalar copySign(Term magnitude, Scalar sign) {
  return sign.emitter().emit<math::CopySignOp>(constantLike(sign, magnitude),
                                               sign);
}

Scalar fma(Scalar a, Term b, Term c) {
  Scalar factor = constantLike(a, b);
  return a.emitter().emit<math::FmaOp>(a, factor, constantLike(a, c));
}

Scalar isNan(Scalar x) { return ne(x, x); }
Scalar isInfinite(Scalar x) { return eq(abs(x), infinity); }
Scalar isFinite(Scalar x) { return abs(x) < infinity; }

Scalar sign(Scalar x) { return select(abs(x) > 0, copySign(1, x), x); }

Scalar logistic(Scalar x) {
  // Unlike exp(-x), this does not overflow while the result is still subnormal.
  Scalar decay = exp(-abs(x));
  return select(x < 0, decay, 1) / (1 + decay);
}

} // namespace mlir::topt::scalar
