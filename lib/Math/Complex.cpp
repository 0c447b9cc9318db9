//===- Complex.cpp - Functions of complex numbers, on their parts ---------===//
//
// The formulas for tanh and the inverse functions are from Kahan, "Branch cuts
// for complex elementary functions".
//
//===----------------------------------------------------------------------===//

#include "Math/Complex.h"

#include "Math/Real.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

#include <cmath>
#include <numbers>
#include <tuple>

namespace mlir::topt::scalar {

using std::numbers::ln2;
using std::numbers::log2e;
using std::numbers::pi;

Complex split(Scalar z) {
  Type part = cast<ComplexType>(z.getType()).getElementType();
  Scalar re = z.emitter().emit<complex::ReOp>(part, z);
  return {re, z.emitter().emit<complex::ImOp>(part, z)};
}

Scalar join(Complex z) {
  return z.re.emitter().emit<complex::CreateOp>(
      ComplexType::get(z.re.getType()), z.re, z.im);
}

Complex choose(Scalar condition, Complex onTrue, Complex onFalse) {
  return {select(condition, onTrue.re, onFalse.re),
          select(condition, onTrue.im, onFalse.im)};
}

static Complex constantLike(Complex z, double re, double im = 0) {
  return {constantLike(z.re, re), constantLike(z.re, im)};
}

static Scalar isZero(Complex z) { return eq(z.re, 0) & eq(z.im, 0); }
static Scalar isInfinite(Complex z) {
  return isInfinite(z.re) | isInfinite(z.im);
}
static Complex scale(Complex z, Scalar by) { return {z.re * by, z.im * by}; }
static Complex timesI(Complex z) { return {-z.im, z.re}; }
static Complex overI(Complex z) { return {z.im, -z.re}; }

static Complex resize(Complex z, Type part) {
  return {resize(z.re, part), resize(z.im, part)};
}

/// Evaluates in f64 a formula whose roundings pile up, and rounds once.
template <typename... Operands>
static Complex inDoublePrecision(Complex (*formula)(Complex, Operands...),
                                 Complex z, Operands... others) {
  Type f64 = z.re.emitter().getF64Type();
  // Braces, unlike parentheses, fix the order in which ops are emitted.
  std::tuple widened{resize(z, f64), resize(others, f64)...};
  return resize(std::apply(formula, widened), z.re.getType());
}

/// A product in which a zero wins over an infinity or a NaN.
static Scalar times(Scalar a, Scalar b) {
  return select(eq(b, 0), copySign(0, a), a) *
         select(eq(a, 0), copySign(0, b), b);
}

/// The larger magnitude of the two parts, or else that of one that is not NaN.
static Scalar largerPart(Complex z) {
  Scalar x = abs(z.re), y = abs(z.im);
  return select((x > y) | isNan(y), x, y);
}

/// Magnitudes between 2^-this and 2^this can be squared with room to spare.
static int getSafeExponent(Scalar x) {
  return (FloatFormat(x.getType()).maxExponent + 1) * 3 / 8;
}

namespace {
/// A number, scaled by a power of two so that its parts can be squared.
class Balanced {
public:
  explicit Balanced(Complex z) : value(z), exponent(2 * getSafeExponent(z.re)) {
    Scalar size = largerPart(z);
    isHuge = size > std::ldexp(1, exponent / 2);
    isTiny = size < std::ldexp(1, -exponent / 2);
    value = scale(z, restorer(-1));
  }

  /// What restores the `degree`th root of the scaled number.
  Scalar restorer(int degree = 1) const {
    return pick(std::ldexp(1, exponent / degree),
                std::ldexp(1, -exponent / degree), 1);
  }
  Scalar logRestorer() const {
    return pick(exponent * ln2, -exponent * ln2, 0);
  }
  /// Of the scaled number.
  Scalar modulus() const {
    return select(isInfinite(value), infinity,
                  sqrt(value.re * value.re + value.im * value.im));
  }

  Complex value;

private:
  Scalar pick(double ifHuge, double ifTiny, double otherwise) const {
    return select(isHuge, ifHuge,
                  select(isTiny, ifTiny, constantLike(value.re, otherwise)));
  }

  int exponent;
  Scalar isHuge, isTiny;
};
} // namespace

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

Complex add(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
Complex subtract(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
Complex negate(Complex z) { return {-z.re, -z.im}; }
Complex conjugate(Complex z) { return {z.re, -z.im}; }

Complex multiply(Complex a, Complex b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/// A power of two that keeps a sum of the parts of `z` finite and normal.
static Scalar headroom(Complex z) {
  FloatFormat format(z.re.getType());
  int margin = 2 * format.mantissaBits;
  Scalar size = largerPart(z);
  return select(size >= std::ldexp(1, format.maxExponent), 0.5,
                select(size < std::ldexp(1, margin - format.maxExponent),
                       std::ldexp(1, margin), constantLike(size, 1)));
}

Complex divide(Complex a, Complex b) {
  Scalar scaleOfA = headroom(a), scaleOfB = headroom(b);
  a = scale(a, scaleOfA);
  b = scale(b, scaleOfB);

  // Smith's method, with both numbers turned so that b is nearer the real axis.
  Scalar turns = abs(b.re) < abs(b.im);
  a = choose(turns, overI(a), a);
  b = choose(turns, overI(b), b);
  Scalar isOnAxis = eq(b.im, 0) | isInfinite(b.re);
  Scalar slope = select(isOnAxis, 0, b.im / b.re);
  auto sloped = [&](Scalar x) { return select(isOnAxis, 0, x * slope); };
  Scalar denominator = b.re + sloped(b.im);
  return scale({(a.re + sloped(a.im)) / denominator,
                (a.im - sloped(a.re)) / denominator},
               scaleOfB / scaleOfA);
}

Scalar modulus(Complex z) {
  Balanced balanced(z);
  return balanced.modulus() * balanced.restorer();
}

Complex sign(Complex z) {
  Balanced balanced(z);
  Scalar length = balanced.modulus();
  return choose(isZero(z), z,
                {balanced.value.re / length, balanced.value.im / length});
}

//===----------------------------------------------------------------------===//
// Roots, exponentials and logarithms
//===----------------------------------------------------------------------===//

Complex sqrt(Complex z) {
  Balanced balanced(z);
  Scalar larger = sqrt((abs(balanced.value.re) + balanced.modulus()) * 0.5) *
                  balanced.restorer(2);
  Scalar smaller = select(isZero(z), 0, abs(z.im) / (larger + larger));
  Complex root = choose(z.re < 0, {smaller, larger}, {larger, smaller});
  root = choose(isInfinite(z.im), constantLike(z, infinity, infinity), root);
  return {root.re, copySign(root.im, z.im)};
}

Complex rsqrt(Complex z) {
  Complex inverse = divide(constantLike(z, 1), sqrt(z));
  inverse = choose(isInfinite(z), constantLike(z, 0), inverse);
  return {abs(inverse.re), copySign(inverse.im, -z.im)};
}

static Complex fromPolar(Scalar length, Scalar angle) {
  return {times(length, cos(angle)), times(length, sin(angle))};
}

Complex cbrt(Complex z) {
  Balanced balanced(z);
  return fromPolar(cbrt(balanced.modulus()) * balanced.restorer(3),
                   atan2(z.im, z.re) / 3);
}

namespace {
/// exp(x) in three factors, since its product with a sine can be finite for an
/// x of over twice that at which it overflows.
class Exponential {
public:
  explicit Exponential(Scalar x) {
    double step = std::floor(FloatFormat(x.getType()).maxExponent * ln2);
    Scalar factor = constantLike(x, std::exp(step));
    isSteep = x > step;
    Scalar isSteeper = x > 2 * step;
    first = select(isSteep, factor, 1);
    second = select(isSteeper, factor, 1);
    rest = exp(select(isSteeper, x - 2 * step, select(isSteep, x - step, x)));
  }

  /// Multiplies by `share` of exp(x).
  Scalar grow(Scalar value, double share = 1) const {
    return value * (first * share) * second * rest;
  }

  Scalar isSteep;

private:
  Scalar first, second, rest;
};
} // namespace

/// The cosine of the imaginary part, or 1 where an infinite real part makes
/// the result infinite whatever the direction.
static Scalar cosineBeside(Complex z) {
  return select(isInfinite(z.re) & ~isFinite(z.im), 1, cos(z.im));
}

Complex exp(Complex z) {
  Exponential length(z.re);
  Scalar im = length.grow(sin(z.im));
  im = select(eq(z.re, -infinity) & ~isFinite(z.im), 0, im);
  return {length.grow(cosineBeside(z)), select(eq(z.im, 0), z.im, im)};
}

Complex expm1(Complex z) {
  Complex whole = exp(z);
  Scalar halfSine = sin(z.im * 0.5);
  Scalar near = expm1(z.re) * cos(z.im) - 2 * halfSine * halfSine;
  // C defines exp where the angle is not finite, but has no expm1. JAX has NaN.
  return choose(isInfinite(z.re) & ~isFinite(z.im),
                constantLike(z, notANumber, notANumber),
                {select(abs(z.re) < 1, near, whole.re - 1), whole.im});
}

static Scalar logModulus(Complex z) {
  // Near the unit circle, |z|^2 - 1 needs the rounding errors of the squares.
  // These are fused with a zero so that they fuse with nothing else.
  Scalar x = largerPart(z);
  Scalar y = select(abs(z.re) > abs(z.im), z.im, z.re);
  Scalar xx = fma(x, x, 0), yy = fma(y, y, 0);
  Scalar excess = ((xx - 1) + yy) + (fma(x, x, -xx) + fma(y, y, -yy));
  Balanced balanced(z);
  Scalar length = balanced.modulus();
  return select((x > 0.5) & (x < 2) & ~isNan(length), 0.5 * log1p(excess),
                log(length) + balanced.logRestorer());
}

Complex log(Complex z) { return {logModulus(z), atan2(z.im, z.re)}; }

Complex log1p(Complex z) {
  Complex whole = log(Complex{1 + z.re, z.im});
  Scalar near = 0.5 * log1p(2 * z.re + (z.re * z.re + z.im * z.im));
  return {select(largerPart(z) < 0.5, near, whole.re), whole.im};
}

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

static Complex powFormula(Complex base, Complex exponent) {
  Complex logarithm = log(base);
  Scalar angle =
      times(exponent.re, logarithm.im) + times(exponent.im, logarithm.re);
  // A real power keeps 2^3 exact.
  Scalar size = modulus(base);
  Scalar length = select(
      eq(exponent.im, 0) & isFinite(size), pow(size, exponent.re),
      exp(times(exponent.re, logarithm.re) - times(exponent.im, logarithm.im)));
  return fromPolar(length, angle);
}

Complex pow(Complex base, Complex exponent) {
  return inDoublePrecision(powFormula, base, exponent);
}

Complex logistic(Complex z) {
  Scalar isLeft = z.re < 0;
  Complex left = choose(isLeft, z, negate(z));
  Complex decay = exp(left);
  // The real part of 1 + decay, as terms that cannot cancel near a pole.
  Scalar halfCosine = cos(left.im * 0.5);
  Scalar sum =
      2 * times(exp(left.re), halfCosine * halfCosine) - expm1(left.re);
  return divide(choose(isLeft, decay, constantLike(z, 1)), {sum, decay.im});
}

//===----------------------------------------------------------------------===//
// Hyperbolic and circular functions
//===----------------------------------------------------------------------===//

/// {sinh(x) a, cosh(x) b}, which can be finite when sinh(x) is not.
static std::pair<Scalar, Scalar> timesHyperbolic(Scalar x, Scalar a, Scalar b) {
  Exponential length(abs(x));
  auto halfGrown = [&](Scalar value) {
    return select(eq(value, 0), value, length.grow(value, 0.5));
  };
  return {
      select(length.isSteep, halfGrown(a) * copySign(1, x), times(sinh(x), a)),
      select(length.isSteep, halfGrown(b), times(cosh(x), b))};
}

Complex sinh(Complex z) {
  auto [re, im] = timesHyperbolic(z.re, cosineBeside(z), sin(z.im));
  return {re, im};
}

Complex cosh(Complex z) {
  auto [im, re] = timesHyperbolic(z.re, sin(z.im), cosineBeside(z));
  return {re, im};
}

Complex tanh(Complex z) {
  Scalar t = tan(z.im), s = sinh(z.re);
  Scalar secantSquared = 1 + t * t;
  Scalar denominator = 1 + secantSquared * s * s;
  Complex near = {secantSquared * sqrt(1 + s * s) * s / denominator,
                  t / denominator};
  near = {select(eq(z.re, 0), z.re, near.re),
          select(eq(z.im, 0), z.im, near.im)};

  Scalar decay = exp(-2 * abs(z.re));
  Scalar wave = 4 * t / secantSquared;
  Complex far = {
      select(isFinite(z.im) | isInfinite(z.re), copySign(1, z.re), notANumber),
      select(isInfinite(z.re), times(decay, wave), decay * wave)};
  return choose(abs(z.re) > 20, far, near);
}

Complex sin(Complex z) { return overI(sinh(timesI(z))); }
Complex cos(Complex z) { return cosh(timesI(z)); }
Complex tan(Complex z) { return overI(tanh(timesI(z))); }

//===----------------------------------------------------------------------===//
// Their inverses
//===----------------------------------------------------------------------===//

/// Whether 1 is negligible beside `z`.
static Scalar isFar(Complex z) {
  return largerPart(z) > std::ldexp(1, getSafeExponent(z.re));
}

namespace {
/// What asin and acos share.
struct Arc {
  explicit Arc(Complex z)
      : far(isFar(z)), below(sqrt(Complex{1 - z.re, -z.im})),
        above(sqrt(Complex{1 + z.re, z.im})) {
    Balanced balanced(z);
    Scalar distant = log(balanced.modulus()) + (balanced.logRestorer() + ln2);
    Scalar near = asinh(below.re * above.im - below.im * above.re);
    height = copySign(select(far, distant, near), z.im);
  }

  Scalar far;
  /// sqrt(1 - z) and sqrt(1 + z).
  Complex below, above;
  /// The imaginary part of asin(z).
  Scalar height;
};
} // namespace

static Complex asinFormula(Complex z) {
  Arc arc(z);
  Scalar cosine = arc.below.re * arc.above.re - arc.below.im * arc.above.im;
  Scalar angle = atan2(z.re, select(arc.far, abs(z.im), cosine));
  return {select(eq(z.re, 0), z.re, angle), arc.height};
}

static Complex acosFormula(Complex z) {
  Arc arc(z);
  Complex ray =
      choose(arc.far, {z.re, abs(z.im)}, {arc.above.re, arc.below.re});
  Scalar angle = atan2(ray.im, ray.re);
  angle = select(arc.far, angle, angle + angle);
  return {select(eq(z.re, 0), pi / 2, angle), -arc.height};
}

Complex asin(Complex z) { return inDoublePrecision(asinFormula, z); }
Complex acos(Complex z) { return inDoublePrecision(acosFormula, z); }
Complex asinh(Complex z) { return overI(asin(timesI(z))); }

Complex acosh(Complex z) {
  Complex arc = acos(z);
  return {abs(arc.im), copySign(arc.re, z.im)};
}

Complex atanh(Complex z) {
  Scalar x = abs(z.re), y = z.im;
  Scalar re = 0.25 * log1p(4 * x / ((1 - x) * (1 - x) + y * y));
  Scalar im = 0.5 * atan2(y + y, (1 - x) * (1 + x) - y * y);
  Scalar isByPole = eq(x, 1) & (abs(y) < std::ldexp(1, -getSafeExponent(x)));
  re = select(isByPole, 0.5 * (ln2 - log(abs(y))), re);

  // Far out, the real part is that of 1 / z.
  Balanced balanced(z);
  Scalar length = balanced.modulus();
  Scalar distant = balanced.value.re / length / length * balanced.restorer(-1);
  Scalar far = isFar(z);
  re = select(isInfinite(z) | eq(x, 0), 0, select(far, distant, re));
  im = select(far & ~isNan(length) & ~isNan(y), copySign(pi / 2, y), im);
  return {copySign(re, z.re), im};
}

Complex atan(Complex z) { return overI(atanh(timesI(z))); }

Complex atan2(Complex y, Complex x) {
  Complex radius = sqrt(add(multiply(x, x), multiply(y, y)));
  return overI(log(divide(add(x, timesI(y)), radius)));
}

} // namespace mlir::topt::scalar
