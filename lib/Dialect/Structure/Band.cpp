//===- Band.cpp - A range of diagonals ------------------------------------===//

#include "Dialect/Structure/Band.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::topt::structure {

/// The constant that `scalar` is, unless a guard has made it `open`.
static std::optional<int64_t> findGuardedValue(Value scalar, int64_t open) {
  constexpr int kMostGuards = 8;
  for (int guards = 0; guards < kMostGuards; ++guards) {
    auto choice = scalar.getDefiningOp<SelectOp>();
    if (!choice)
      break;
    bool opensIfTrue = getSplatInteger(choice.getOnTrue()) == open;
    if (!opensIfTrue && getSplatInteger(choice.getOnFalse()) != open)
      break;
    scalar = opensIfTrue ? choice.getOnFalse() : choice.getOnTrue();
  }
  std::optional<int64_t> value = getSplatInteger(scalar);
  return value >= -kFar && value <= kFar ? value : std::nullopt;
}

std::optional<int64_t> Limit::getGuardedEdge() const {
  if (sign == 0 || leastScalar != -kFar)
    return std::nullopt;
  std::optional<int64_t> value =
      findGuardedValue(scalar, sign * (isUpper ? kFar : -kFar));
  if (!value)
    return std::nullopt;
  return sign * *value + shift;
}

Band Band::along(int64_t dimension) const {
  if (dimension == column)
    return *this;
  return {column, row, -high, -low,
          llvm::map_to_vector<0>(limits, std::mem_fn(&Limit::transposed))};
}

bool Band::isLimited(bool above) const {
  return (above ? high < kFar : low > -kFar) ||
         llvm::any_of(limits, [&](const Limit &limit) {
           return limit.isUpper == above;
         });
}

Band Band::getUsual() const {
  Band usual{row, column, low, high};
  for (const Limit &limit : limits) {
    std::optional<int64_t> edge = limit.getGuardedEdge();
    if (!edge)
      usual.limits.push_back(limit);
    else if (limit.isUpper)
      usual.high = std::min(usual.high, *edge);
    else
      usual.low = std::max(usual.low, *edge);
  }
  return usual;
}

llvm::iota_range<int64_t> Band::getOffsets(ArrayRef<int64_t> shape) const {
  int64_t first = std::max(low, 1 - shape[row]);
  return llvm::seq(first, std::max(first, std::min(high + 1, shape[column])));
}

/// In one matrix, run-time limits aside.
static int64_t countElements(const Band &band, ArrayRef<int64_t> shape) {
  int64_t rows = shape[band.row], columns = shape[band.column];
  // A triangle, less the corners that stick out of the rectangle.
  auto countBelow = [&](int64_t offset) {
    auto triangle = [](int64_t n) { return n > 0 ? n * (n + 1) / 2 : 0; };
    int64_t side = offset + rows - 1;
    return triangle(side) - triangle(side - rows) - triangle(side - columns) +
           triangle(side - rows - columns);
  };
  return band.low > band.high
             ? 0
             : countBelow(band.high + 1) - countBelow(band.low);
}

double Band::getDensity(ArrayRef<int64_t> shape) const {
  Band usual = getUsual();
  return std::ldexp(static_cast<double>(countElements(usual, shape)) /
                        static_cast<double>(shape[row] * shape[column]),
                    -static_cast<int>(usual.limits.size()));
}

bool Band::isSlim(ArrayRef<int64_t> shape) const {
  constexpr int64_t kLeastSaving = 4;
  return kLeastSaving * std::ssize(getOffsets(shape)) <=
         std::min(shape[row], shape[column]);
}

bool Band::isWorthSkipping(Value tensor) const {
  constexpr int64_t kLeastSkippingSide = 64;
  ArrayRef<int64_t> shape = shapeOf(tensor);
  // The conversion changes unsigned types under the ops that hold a band.
  return std::min(shape[row], shape[column]) >= kLeastSkippingSide &&
         getDensity(shape) <= 0.8 && !elementOf(tensor).isUnsignedInteger();
}

std::string Band::describe(ArrayRef<int64_t> shape) const {
  Band usual = getUsual();
  if (!usual.limits.empty())
    return "banded, with limits known at run time";
  auto offsets = usual.getOffsets(shape);
  if (offsets.empty())
    return "wholly masked";
  int64_t first = *offsets.begin(), last = *offsets.rbegin();
  if (first == -last && last <= 1)
    return last == 0 ? "diagonal" : "tridiagonal";
  if (first == 1 - shape[row] && last == 0)
    return "lower triangular";
  if (first == 0 && last == shape[column] - 1)
    return "upper triangular";
  return llvm::formatv("banded, from diagonal {0} to {1}", first, last);
}

std::string Band::describeWithCount(ArrayRef<int64_t> shape) const {
  Band usual = getUsual().along(std::max(row, column));
  return llvm::formatv("{0}: {1}{2} of its {3} elements", usual.describe(shape),
                       usual.limits.empty() ? "" : "at most ",
                       countElements(usual, shape), shape[row] * shape[column]);
}

Band getBand(BandPartOp op) {
  Band band{rankOf(op) - 2, rankOf(op) - 1};
  for (bool above : {false, true}) {
    Value bound = above ? op.getNumUpper() : op.getNumLower();
    std::optional<int64_t> width = getSplatInteger(bound);
    int64_t sign = above ? 1 : -1;
    if (!width)
      band.limits.push_back(
          {above, bound, sign, /*shift=*/0, /*leastScalar=*/0});
    else if (*width >= 0)
      (above ? band.high : band.low) = sign * std::min(*width, kFar);
  }
  return band;
}

Band intersect(Band first, const Band &second) {
  Band other = second.along(first.column);
  first.low = std::max(first.low, other.low);
  first.high = std::min(first.high, other.high);
  for (const Limit &limit : other.limits)
    if (!llvm::is_contained(first.limits, limit))
      first.limits.push_back(limit);
  return first;
}

Band enclose(Band first, const Band &second) {
  Band other = second.along(first.column);
  first.low = std::min(first.low, other.low);
  first.high = std::max(first.high, other.high);
  llvm::erase_if(first.limits, [&](const Limit &limit) {
    return !llvm::is_contained(other.limits, limit);
  });
  return first;
}

} // namespace mlir::topt::structure
