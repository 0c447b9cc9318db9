//===- Approximations.cpp - Inline code for the common math functions -----===//
//
// Products and sums here carry no `contract` flag, so each rounds as written.
//
//===----------------------------------------------------------------------===//

#include "Math/Approximations.h"

#include "Math/Polynomials.h"
#include "Math/Real.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace mlir::topt::approximate {

using namespace scalar;

/// Keeps a NaN, and is one instruction.
static Scalar atMost(Scalar x, double limit) {
  return select(x > limit, limit, x);
}

static Scalar evaluateFused(const Polynomial &polynomial, Scalar v) {
  return evaluate(polynomial, v, Steps::Fused);
}

namespace {
/// A constant as a sum of floats, the largest first.
struct SplitConstant {
  ArrayRef<double> f32, f64;
};

/// x = n period + rest, for the nearest integer n.
struct Reduced {
  /// Its low bits are those of `n + bias`.
  Scalar count;
  Scalar rest;
};
} // namespace

static constexpr double ln2F32[] = {0x1.62e43p-1, -0x1.05c61p-29};
static constexpr double ln2F64[] = {0x1.62e42fefa39efp-1,
                                    0x1.abc9e3b39803fp-56};
static constexpr SplitConstant ln2 = {ln2F32, ln2F64};

static constexpr double halfPiF32[] = {0x1.921fb6p0, -0x1.777a5cp-25,
                                       -0x1.ee59dap-50};
static constexpr double halfPiF64[] = {
    0x1.921fb54442d18p0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110};
static constexpr SplitConstant halfPi = {halfPiF32, halfPiF64};

/// A sum of this size has no fraction, so adding it to `x` rounds.
static double getShifter(Scalar x, int bias) {
  return std::ldexp(1.5, FloatFormat(x.getType()).mantissaBits) + bias;
}

static Reduced reduce(Scalar x, const SplitConstant &period, int bias = 0) {
  double shifter = getShifter(x, bias);
  Scalar shifted = fma(x, 1 / period.f64.front(), shifter);
  Scalar n = shifted - shifter;
  for (double part : isDouble(x) ? period.f64 : period.f32)
    x = fma(n, -part, x);
  return {toBits(shifted), x};
}

//===----------------------------------------------------------------------===//
// Exponentials
//===----------------------------------------------------------------------===//

/// The power of two, of the type of `like`, with this biased exponent.
static Scalar fromExponent(Scalar biased, Scalar like) {
  Type type = like.getType();
  return fromBits(biased << FloatFormat(type).mantissaBits, type);
}

/// For |r| <= ln(2) / 2.
static Scalar expm1OfReduced(Scalar r) {
  return fma(r * r, evaluateFused(polynomials::expRest, r), r);
}

/// 2^n exp(rest), or 0 where `vanishes` holds. The count is biased twice.
static Scalar expOfReduced(Reduced x, Scalar vanishes) {
  // 2^n goes in two factors, each normal even where the result is not.
  Scalar half = x.count >> 1;
  Scalar first = fromExponent(half, x.rest);
  // A product that underflows is slow on some CPUs, and one with zero is not.
  Scalar second = select(vanishes, 0, fromExponent(x.count - half, x.rest));
  return fma(expm1OfReduced(x.rest), first, first) * second;
}

/// exp(x + correction), for an x that is at most a little past overflow.
static Scalar expOfBounded(Scalar x, Scalar correction = {}) {
  double lowest = isDouble(x) ? -745.2 : -104.0;
  Reduced reduced = reduce(select(x < lowest, lowest, x), ln2,
                           2 * FloatFormat(x.getType()).maxExponent);
  if (correction)
    reduced.rest = reduced.rest + correction;
  return expOfReduced(reduced, x <= lowest);
}

Scalar exp(Scalar x) { return expOfBounded(atMost(x, isDouble(x) ? 710 : 89)); }

Scalar exp2(Scalar x) {
  FloatFormat format(x.getType());
  double lowest = -format.maxExponent - format.mantissaBits;
  x = atMost(select(x < lowest, lowest, x), format.maxExponent + 1);
  double shifter = getShifter(x, 2 * format.maxExponent);
  Scalar shifted = x + shifter;
  Scalar rest = (x - (shifted - shifter)) * std::numbers::ln2;
  return expOfReduced({toBits(shifted), rest}, x <= lowest);
}

Scalar tanh(Scalar x) {
  Scalar a = atMost(abs(x), isDouble(x) ? 20 : 10);
  auto [count, rest] = reduce(a + a, ln2, FloatFormat(x.getType()).maxExponent);
  Scalar scale = fromExponent(count, x);
  Scalar grown = fma(expm1OfReduced(rest), scale, scale - 1);
  return copySign(grown / (grown + 2), x);
}

//===----------------------------------------------------------------------===//
// Logarithms
//===----------------------------------------------------------------------===//

static int64_t getBits(double number, Scalar like) {
  return isDouble(like) ? std::bit_cast<int64_t>(number)
                        : std::bit_cast<int32_t>(static_cast<float>(number));
}

namespace {
enum class Base : uint8_t { E, Two };
} // namespace

/// Of a positive normal x, or of x / 2^mantissaBits where `isScaled` holds.
static Scalar logOfNormal(Scalar x, Base base, Scalar isScaled = {}) {
  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  Type type = x.getType();
  FloatFormat format(type);
  int64_t lowest = getBits(std::numbers::sqrt2 / 2, x);
  int64_t mantissaMask = (int64_t{1} << format.mantissaBits) - 1;
  Scalar bits = toBits(x) + (getBits(1, x) - lowest);
  Scalar f = fromBits((bits & mantissaMask) + lowest, type) - 1;

  // AVX2 cannot convert 64-bit integers, so n is planted in a mantissa.
  double carrier = std::ldexp(1, format.mantissaBits);
  Scalar offset = constantLike(x, carrier + format.maxExponent);
  if (isScaled)
    offset = select(isScaled, offset + format.mantissaBits, offset);
  Scalar n =
      fromBits((bits >> format.mantissaBits) | getBits(carrier, x), type) -
      offset;

  // log(1 + f) = 2 atanh(s), and 2 s = f - s f.
  Scalar s = f / (f + 2), square = s * s;
  Scalar bend = fma(square, evaluateFused(polynomials::logRest, square), -f);
  Scalar rest = fma(s, bend, f);
  return base == Base::E ? fma(n, std::numbers::ln2, rest)
                         : fma(rest, std::numbers::log2e, n);
}

/// `logarithm`, unless its argument `x` is zero or negative.
static Scalar ifPositive(Scalar x, Scalar logarithm) {
  Scalar pole = constantLike(x, -infinity);
  return select(x <= 0, select(x < 0, notANumber, pole), logarithm);
}

static Scalar logIn(Base base, Scalar x) {
  FloatFormat format(x.getType());
  Scalar isSubnormal = x < std::ldexp(1, 1 - format.maxExponent);
  Scalar normal =
      select(isSubnormal, x * std::ldexp(1, format.mantissaBits), x);
  return ifPositive(
      x, select(x < infinity, logOfNormal(normal, base, isSubnormal), x));
}

Scalar log(Scalar x) { return logIn(Base::E, x); }
Scalar log2(Scalar x) { return logIn(Base::Two, x); }

Scalar log1p(Scalar x) {
  Scalar sum = 1 + x;
  Scalar lost = x - (sum - 1);
  Scalar logarithm = logOfNormal(sum, Base::E) + lost / sum;
  return ifPositive(sum, select((x < infinity) & ne(x, 0), logarithm, x));
}

//===----------------------------------------------------------------------===//
// Error functions
//===----------------------------------------------------------------------===//

/// For a >= 0. The change of variable is from Shepherd and Laframboise,
/// "Chebyshev approximation of (1 + 2x) exp(x^2) erfc x".
static Scalar erfcOfPositive(Scalar a) {
  a = atMost(a, isDouble(a) ? 27.5 : 10.25);
  Scalar square = a * a;
  Scalar decay = expOfBounded(-square, fma(a, -a, square));
  // With v as a factor, erfc(0) is exactly 1.
  Scalar v = a / (a + 4);
  Scalar excess = v * evaluateFused(polynomials::erfcExcess, v);
  return fma(decay, excess, decay) / fma(a, 2, 1);
}

Scalar erfc(Scalar x) {
  Scalar tail = erfcOfPositive(abs(x));
  return select(x < 0, 2 - tail, tail);
}

Scalar erf(Scalar x) {
  Scalar a = abs(x);
  Scalar near = fma(a, evaluateFused(polynomials::erfNearZero, a * a), a);
  // In f64, an erfc of the same argument beside it then comes free.
  Scalar far;
  if (isDouble(x)) {
    far = 1 - erfcOfPositive(a);
  } else {
    Scalar root = evaluateFused(polynomials::erfcFourthRoot, atMost(a, 4));
    Scalar square = root * root;
    far = fma(square, -square, 1);
  }
  return copySign(select(a < 1, near, far), x);
}

//===----------------------------------------------------------------------===//
// Sine and cosine
//===----------------------------------------------------------------------===//

/// sin(x) if `Sine`, else cos(x). The two share all but the last few steps.
template <bool Sine>
static Partial wave(Scalar x) {
  FloatFormat format(x.getType());
  Scalar a = abs(x);
  auto [quadrant, r] = reduce(a, halfPi);
  Scalar square = r * r;
  Scalar sine = fma(r * square, evaluateFused(polynomials::sinRest, square), r);
  Scalar cosine = fma(square, evaluateFused(polynomials::cosRest, square), 1);

  Scalar isEven = eq(quadrant & 1, 0);
  Scalar value =
      Sine ? select(isEven, sine, cosine) : select(isEven, cosine, sine);
  Scalar sign = (Sine ? quadrant : quadrant + 1) << (format.width - 2);
  if (Sine)
    sign = sign ^ toBits(x);
  sign = sign & llvm::minIntN(format.width);
  // Further out, rounding 2 / pi misplaces the quadrant by too much.
  return {fromBits(toBits(value) ^ sign, x.getType()),
          a > std::ldexp(1, format.mantissaBits - 6)};
}

Partial sin(Scalar x) { return wave<true>(x); }
Partial cos(Scalar x) { return wave<false>(x); }

//===----------------------------------------------------------------------===//
// Remainders and powers
//===----------------------------------------------------------------------===//

Partial fmod(Scalar x, Scalar y) {
  Scalar a = abs(x), b = abs(y);
  // While it is small, the quotient is right or one too large.
  Scalar quotient = scalar::floor(a / b);
  Scalar rest = fma(-quotient, b, a);
  double limit = std::ldexp(1, FloatFormat(x.getType()).mantissaBits);
  return {copySign(select(rest < 0, rest + b, rest), x),
          (quotient >= limit) | eq(b, infinity)};
}

Scalar pow(Scalar base, double exponent) {
  // Each rounding can cost one ULP of the result.
  constexpr int maxRoundings = 3;
  double size = std::abs(exponent), whole = std::floor(size);
  bool takesRoot = size - whole == 0.5;
  double steps = takesRoot ? whole : whole - 1;
  if (size == 0 || (size != whole && !takesRoot) ||
      steps + takesRoot + (exponent < 0) > maxRoundings)
    return {};

  // Unlike sqrt, pow ignores the sign of a zero and of an infinity.
  if (takesRoot)
    base = select(eq(base, -infinity), infinity, base + 0.0);
  Scalar result = takesRoot ? scalar::sqrt(base) : base;
  // One factor at a time, so that nothing overflows before the result does.
  if (exponent < 0)
    result = 1 / result;
  for (int step = 0; step < steps; ++step)
    result = exponent < 0 ? result / base : result * base;
  return result;
}

} // namespace mlir::topt::approximate
