//===- Compare.cpp - Whether a result is as expected ----------------------===//

#include "Formats/Compare.h"

#include "Formats/Text.h"
#include "Support/Failure.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace tensor_opt;

static double getDistance(double actual, double expected, bool signedZeros) {
  if (signedZeros && actual == 0 && expected == 0 &&
      std::signbit(actual) != std::signbit(expected))
    return std::numeric_limits<double>::denorm_min();
  if (actual == expected || (std::isnan(actual) && std::isnan(expected)))
    return 0;
  double distance = std::abs(actual - expected);
  return std::isnan(distance) ? INFINITY : distance;
}

static double finiteOrZero(double value) {
  return std::isfinite(value) ? value : 0;
}

/// How far an element lies beyond the tolerance: above 0 if it is wrong.
static double getExcess(const Literal &actual, const Literal &expected,
                        size_t index, Tolerance tolerance) {
  const ElementInfo &type = infoOf(actual);
  if (!type.isInexact()) {
    uint64_t a = getInteger(actual, index), b = getInteger(expected, index);
    bool less =
        type.kind == ElementKind::Signed ? int64_t(a) < int64_t(b) : a < b;
    return double(less ? b - a : a - b);
  }
  std::complex<double> a = getNumber(actual, index);
  std::complex<double> b = getNumber(expected, index);
  double distance =
      std::hypot(getDistance(a.real(), b.real(), tolerance.signedZeros),
                 getDistance(a.imag(), b.imag(), tolerance.signedZeros));
  if (std::isinf(distance))
    return distance;
  double size = std::hypot(finiteOrZero(b.real()), finiteOrZero(b.imag()));
  return distance - (tolerance.absolute + tolerance.relative * size);
}

static std::string formatIndex(const Shape &shape, size_t flat) {
  std::vector<std::string> index;
  for (int64_t size : llvm::reverse(shape.sizes))
    index.push_back(std::to_string(std::exchange(flat, flat / size) % size));
  return "[" + llvm::join(llvm::reverse(index), ", ") + "]";
}

llvm::Error tensor_opt::checkClose(const Literal &actual,
                                   const Literal &expected, Tolerance tolerance,
                                   size_t shown) {
  if (actual.shape() != expected.shape())
    return fail("expected {0}, but it is {1}", expected.shape().str(),
                actual.shape().str());

  size_t wrong = 0;
  // By excess, the largest first.
  std::multimap<double, size_t, std::greater<>> worst;
  for (size_t i = 0, count = actual.size(); i < count; ++i) {
    double excess = getExcess(actual, expected, i, tolerance);
    if (!(excess > 0))
      continue;
    worst.emplace(excess, i);
    if (++wrong > shown)
      worst.erase(std::prev(worst.end()));
  }
  if (wrong == 0)
    return llvm::Error::success();

  std::string text;
  for (size_t i : llvm::make_second_range(worst))
    text += llvm::formatv("{0}, at {1}, is {2} where {3} was expected",
                          text.empty() ? "the worst" : "\n  the next",
                          formatIndex(actual.shape(), i),
                          formatElement(actual, i), formatElement(expected, i));
  return fail("{0} of {1} wrong; {2}", wrong, countOf(actual.size(), "element"),
              text);
}
