//===- Compare.cpp - Whether a result is as expected ----------------------===//

#include "Client/Compare.h"

#include "Client/Text.h"
#include "Compiler/Failure.h"

#include "llvm/ADT/StringExtras.h"

using namespace tensor_opt;

static double getDistance(double actual, double expected) {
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
  const ElementType &type = actual.getElementType();
  if (!type.isInexact()) {
    uint64_t a = actual.getInteger(index), b = expected.getInteger(index);
    bool less =
        type.kind == ElementKind::Signed ? int64_t(a) < int64_t(b) : a < b;
    return double(less ? b - a : a - b);
  }
  std::complex<double> a = actual.getNumber(index);
  std::complex<double> b = expected.getNumber(index);
  double distance = std::hypot(getDistance(a.real(), b.real()),
                               getDistance(a.imag(), b.imag()));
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

llvm::Error tensor_opt::compare(const Literal &actual, const Literal &expected,
                                Tolerance tolerance) {
  if (actual.getShape() != expected.getShape())
    return fail("expected {0}, but it is {1}", expected.getShape().str(),
                actual.getShape().str());

  size_t wrong = 0, worst = 0;
  double worstExcess = 0;
  for (size_t i = 0, count = actual.size(); i < count; ++i) {
    double excess = getExcess(actual, expected, i, tolerance);
    wrong += excess > 0;
    if (excess > worstExcess) {
      worst = i;
      worstExcess = excess;
    }
  }
  if (wrong == 0)
    return llvm::Error::success();
  return fail("{0} of {1} wrong; the worst, at {2}, is {3} where {4} was "
              "expected",
              wrong, countOf(actual.size(), "element"),
              formatIndex(actual.getShape(), worst),
              formatElement(actual, worst), formatElement(expected, worst));
}
