//===- Band.cpp - A range of diagonals ------------------------------------===//

#include "Structure/Band.h"

#include "TensorOpt/Dialect/Ops.h"

#include "llvm/Support/FormatVariadic.h"

namespace mlir::topt::structure {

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

llvm::iota_range<int64_t> Band::getOffsets(ArrayRef<int64_t> shape) const {
  int64_t first = std::max(low, 1 - shape[row]);
  return llvm::seq(first, std::max(first, std::min(high + 1, shape[column])));
}

int64_t Band::countElements(ArrayRef<int64_t> shape) const {
  // A triangle, less the corners that stick out of the rectangle.
  auto countBelow = [&](int64_t offset) {
    auto triangle = [](int64_t n) { return n > 0 ? n * (n + 1) / 2 : 0; };
    int64_t side = offset + shape[row] - 1;
    return triangle(side) - triangle(side - shape[row]) -
           triangle(side - shape[column]) +
           triangle(side - shape[row] - shape[column]);
  };
  return low > high ? 0 : countBelow(high + 1) - countBelow(low);
}

double Band::getDensity(ArrayRef<int64_t> shape) const {
  return std::ldexp(static_cast<double>(countElements(shape)) /
                        static_cast<double>(shape[row] * shape[column]),
                    -static_cast<int>(limits.size()));
}

bool Band::isNarrow(ArrayRef<int64_t> shape) const {
  // Each diagonal takes code of its own, which only a huge matrix repays.
  constexpr int64_t kHugeElements = int64_t{1} << 26;
  size_t most = shape[row] * shape[column] < kHugeElements ? 7 : 33;
  return getOffsets(shape).size() <= most;
}

bool Band::isWorthSkipping(Value tensor) const {
  constexpr int64_t kLeastSkippingSide = 64;
  ArrayRef<int64_t> shape = shapeOf(tensor);
  // The conversion changes unsigned types under the ops that hold a band.
  return std::min(shape[row], shape[column]) >= kLeastSkippingSide &&
         getDensity(shape) <= 0.8 && !elementOf(tensor).isUnsignedInteger();
}

std::string Band::describe(ArrayRef<int64_t> shape) const {
  if (!limits.empty())
    return "banded, with limits known at run time";
  auto offsets = getOffsets(shape);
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

bool hasPlainShapes(Operation *op) {
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && llvm::all_of(tensor.getShape(), [](int64_t size) {
             return size > 0 && size <= kMostSide;
           });
  };
  return llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

std::optional<int64_t> toOperandDimension(Operation *op, int64_t dimension) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getPermutation()[dimension];
  ArrayRef<int64_t> from = shapeOf(op->getOperand(0));
  ArrayRef<int64_t> to = shapeOf(op->getResult(0));
  auto broadcast = dyn_cast<BroadcastOp>(op);
  for (auto [source, size] : llvm::enumerate(from))
    if (size == to[dimension] &&
        (broadcast ? broadcast.getDimensions()[source] == dimension
                   : ShapedType::getNumElements(from.take_front(source)) ==
                         ShapedType::getNumElements(to.take_front(dimension))))
      return source;
  return std::nullopt;
}

std::optional<int64_t> toResultDimension(Operation *op, int64_t dimension) {
  for (int64_t candidate : llvm::seq(rankOf(op->getResult(0))))
    if (toOperandDimension(op, candidate) == dimension)
      return candidate;
  return std::nullopt;
}

} // namespace mlir::topt::structure
