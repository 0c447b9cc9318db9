//===- Special.cpp - The gamma family, erf_inv and a Bessel function ------===//
//
// Each range of a function is computed for every input and the right one is
// selected, so that the code vectorises.
//
//===----------------------------------------------------------------------===//

#include "Math/Polynomials.h"
#include "Math/Real.h"

#include <cmath>
#include <numbers>

namespace mlir::topt::scalar {

using std::numbers::pi;

Scalar erfInv(Scalar x) {
  // The change of variable is from Giles, "Approximating the erfinv function".
  Scalar w = -log((1 - x) * (1 + x));
  Scalar root = sqrt(w);
  Scalar tail = evaluate(polynomials::erfInvTail, root);
  if (isDouble(x))
    tail = select(w < 16, tail, evaluate(polynomials::erfInvFarTail, root));
  Scalar ratio = select(w < 6.25, evaluate(polynomials::erfInvCenter, w), tail);
  return x * select(eq(abs(x), 1), infinity, ratio);
}

/// sin(pi x) / pi, for x in [-1/2, 1/2].
static Scalar sinPiOverPi(Scalar x) {
  return x * evaluate(polynomials::sinPi, x * x);
}

/// For x > -1/2.
static Scalar lgammaUnreflected(Scalar x) {
  // Below 4.5, gamma(x) is gamma(2 + t) times or over at most two factors.
  Scalar t = x - roundEven(x);
  Scalar isLarge = x >= 4.5;
  Scalar nearest = x - t;
  Scalar divisor = select(nearest < 1, abs(x * x + x), x);
  Scalar factor = select(nearest < 3, 1, x - 1) * select(nearest < 4, 1, x - 2);
  Scalar logarithm = log(select((nearest < 2) | isLarge, divisor, factor));
  Scalar small = t * evaluate(polynomials::lgammaNearTwo, t) +
                 select(nearest < 2, -logarithm, logarithm);

  Scalar inverse = 1 / x;
  Scalar rest = inverse * evaluate(polynomials::lgammaLarge, inverse * inverse);
  Scalar large =
      (x - 0.5) * (logarithm - 1) + (rest + (std::log(2 * pi) - 1) / 2);
  return select(isLarge, large, small);
}

Scalar lgamma(Scalar x) {
  // gamma(x) gamma(-x) = -pi / (x sin(pi x))
  Scalar reflects = x <= -0.5;
  Scalar direct = lgammaUnreflected(select(reflects, -x, x));
  Scalar sine = sinPiOverPi(x - roundEven(x));
  Scalar reflected = -log(abs(x * sine)) - direct;
  Scalar isPole = (x <= 0) & eq(x, roundEven(x));
  return select(isPole, infinity, select(reflects, reflected, direct));
}

/// For x > 0.
static Scalar digammaUnreflected(Scalar x) {
  // The root, in two parts of which the first is exact in f32.
  constexpr double rootHigh = 1.46163213253021240234375;
  constexpr double rootLow = 1.2438149938918909542325721e-8;

  // Below 4, step to [1, 2] by digamma(x + 1) = digamma(x) + 1 / x.
  Scalar shift = 1 - floor(x);
  Scalar near = x + shift;
  Scalar small = (near - rootHigh - rootLow) *
                 evaluate(polynomials::digammaNearRoot, near) / near;
  Scalar inverse = 1 / x;
  Scalar twoSteps = (2 * x - 3) / ((x - 1) * (x - 2));
  small = small + select(x < 2, select(x < 1, -inverse, 0),
                         select(x < 3, 1 / near, twoSteps));

  Scalar rest = evaluate(polynomials::digammaLarge, inverse * inverse);
  return select(x < 4, small, log(x) - inverse * (0.5 + inverse * rest));
}

Scalar digamma(Scalar x) {
  // digamma(x) = digamma(1 - x) - pi cot(pi x)
  Scalar direct = digammaUnreflected(select(x < 0, 1 - x, x));
  Scalar t = x - roundEven(x);
  Scalar cotangent = sinPiOverPi(0.5 - abs(t)) * pi / sinPiOverPi(t);
  Scalar reflected = select(eq(t, 0), notANumber, direct - cotangent);
  return select(x > 0, direct, reflected);
}

Scalar besselI1e(Scalar x) {
  Scalar a = abs(x);
  Scalar small = a * evaluate(polynomials::besselI1Small, a * a) * exp(-a);
  Scalar large = evaluate(polynomials::besselI1Large, 1 / a) / sqrt(a);
  return copySign(select(a < 8, small, large), x);
}

/// (a + b)^power, in which the power does not amplify the sum's rounding error.
static Scalar powerOfSum(Scalar a, Scalar b, Scalar power) {
  Scalar sum = a + b;
  Scalar lost = select(a > b, b - (sum - a), a - (sum - b));
  Scalar excess = power * lost / sum;
  return pow(sum, power) * select(abs(excess) < 1, 1 + excess, 1);
}

/// For q > 0, by the Euler-Maclaurin formula after the first few terms.
static Scalar zetaOfPositive(Scalar s, Scalar q) {
  constexpr int leadingTerms = 9;
  // B(2), B(4), ...
  constexpr double bernoulli[] = {
      1.0 / 6,       -1.0 / 30, 1.0 / 42,      -1.0 / 30,     5.0 / 66,
      -691.0 / 2730, 7.0 / 6,   -3617.0 / 510, 43867.0 / 798, -174611.0 / 330};

  Scalar a = q + leadingTerms;
  Scalar inverse = 1 / a, inverseSquare = inverse * inverse;
  Scalar series = constantLike(s, 0);
  for (int j = std::size(bernoulli); j > 0; --j) {
    Scalar growth = (s + (2 * j - 1)) * (s + 2 * j) * inverseSquare;
    series = bernoulli[j - 1] / std::tgamma(2 * j + 1) + growth * series;
  }
  Scalar scale = powerOfSum(q, constantLike(q, leadingTerms), 1 - s);
  Scalar tail = scale * (1 / (s - 1) + inverse * (0.5 + s * inverse * series));
  // For a huge s the series overflows where it no longer matters.
  tail = select(eq(scale, 0), 0, tail);

  // From the smallest term to the largest.
  Scalars carried = {tail, constantLike(q, leadingTerms - 1)};
  return s.emitter().foldAll(
      0, leadingTerms, carried, [&](Scalar, const Scalars &sumAndIndex) {
        Scalar sum = sumAndIndex[0], k = sumAndIndex[1];
        return Scalars{sum + powerOfSum(q, k, -s), k - 1};
      })[0];
}

static Scalar isInteger(Scalar x) { return eq(x, floor(x)); }

Scalar zeta(Scalar s, Scalar q) {
  Emitter &e = s.emitter();
  // Raising q + k to the power s multiplies its rounding error by s.
  if (!isDouble(s))
    return resize(zeta(resize(s, e.getF64Type()), resize(q, e.getF64Type())),
                  s.getType());

  Scalar fraction = q - floor(q);
  Scalar isEven = isInteger(s * 0.5);
  Scalar sum = zetaOfPositive(s, select(q > 0, q, fraction));
  auto addNegativeTerms = [&] {
    Scalar terms =
        zetaOfPositive(s, floor(q) + 1 - q) - zetaOfPositive(s, 1 - q);
    Scalar atPole = select(isEven, constantLike(s, infinity), notANumber);
    Scalar total =
        select(isInteger(q), atPole, sum + select(isEven, terms, -terms));
    return select(isInteger(s), total, notANumber);
  };
  sum = e.choose(q <= 0, addNegativeTerms, [&] { return sum; });
  return select(s > 1, sum,
                select(eq(s, 1), constantLike(s, infinity), notANumber));
}

/// For an integer n in f64.
static Scalar factorial(Scalar n) {
  constexpr double firstInfinite = 171;
  return n.emitter().loopWhile(
      {constantLike(n, 1), minimum(n, firstInfinite)},
      [](const Scalars &productAndNext) { return productAndNext[1] > 1; },
      [](const Scalars &productAndNext) {
        Scalar product = productAndNext[0], next = productAndNext[1];
        return Scalars{product * next, next - 1};
      })[0];
}

Scalar polygamma(Scalar n, Scalar x) {
  Type f64 = n.emitter().getF64Type();
  // n! can overflow f32 where the result does not.
  if (!isDouble(n))
    return resize(polygamma(resize(n, f64), resize(x, f64)), n.getType());

  auto byZeta = [&] {
    Scalar magnitude = factorial(n) * zeta(n + 1, x);
    return select(isInteger(n) & (n > 0),
                  select(isInteger(n * 0.5), -magnitude, magnitude),
                  notANumber);
  };
  return n.emitter().choose(eq(n, 0), [&] { return digamma(x); }, byZeta);
}

} // namespace mlir::topt::scalar
