//===- MovingOps.cpp - Ops that move data ---------------------------------===//

#include "Client/Making.h"

namespace tensor_opt::client {

Op broadcast(Op operand, const Dims &leadingSizes) {
  Shape shape = shapeOf(operand);
  return broadcastInDim(operand, joined(leadingSizes, shape.sizes),
                        sequence(shape.rank(), std::ssize(leadingSizes)));
}

Op broadcastInDim(Op operand, const Dims &sizes, const Dims &dimensions) {
  std::vector<Size> all(sizes.begin(), sizes.end());
  for (auto [d, size] : llvm::enumerate(sizes)) {
    if (size != Shape::kDynamic)
      continue;
    int64_t own = llvm::find(dimensions, int64_t(d)) - dimensions.begin();
    if (own >= std::min(std::ssize(dimensions), shapeOf(operand).rank()))
      return reportError(operand.builder(),
                         "broadcast(" + shapeOf(operand).str() +
                             "): the operand does not say the size of the new "
                             "dimension " +
                             std::to_string(d) + "; use a dynamic broadcast");
    all[d] = sizeOf(operand, own);
  }
  return dynamicBroadcastInDim(operand, all, dimensions);
}

/// The product of the sizes that are known. It saturates where no op takes it.
static int64_t multiplyKnown(const Dims &sizes) {
  uint64_t product = 1;
  for (int64_t size : sizes)
    if (size >= 0)
      product = llvm::SaturatingMultiply<uint64_t>(product, size);
  return int64_t(std::min<uint64_t>(product, INT64_MAX));
}

Op reshape(Op operand, const Dims &sizes) {
  std::vector<Size> all(sizes.begin(), sizes.end());
  auto open = llvm::find(sizes, Shape::kDynamic);
  if (open == sizes.end() || !operand.builder())
    return dynamicReshape(operand, all);

  Shape shape = shapeOf(operand);
  int64_t others = multiplyKnown(sizes), known = multiplyKnown(shape.sizes);
  if (others == 0 || llvm::count(sizes, Shape::kDynamic) > 1)
    return reportError(
        operand.builder(),
        "reshape(" + shape.str() + "): the sizes " + formatDims(sizes) +
            " leave more than one choice; use a dynamic reshape");
  Size &rest = all[open - sizes.begin()] = known / others;
  if (llvm::is_contained(shape.sizes, Shape::kDynamic)) {
    Op count = constant<int64_t>(operand.builder(), known);
    for (int64_t d : llvm::seq(shape.rank()))
      if (shape.sizes[d] == Shape::kDynamic)
        count = count * getDimensionSize(operand, d);
    rest = count / constant<int64_t>(operand.builder(), others);
  }
  return dynamicReshape(operand, all);
}

Op transpose(Op operand, const Dims &permutation) {
  return make({"transpose", {operand}, {{"permutation", permutation}}});
}

Op reverse(Op operand, const Dims &dimensions) {
  return make({"reverse", {operand}, {{"dimensions", dimensions}}});
}

Op concatInDim(Builder *builder, const Ops &operands, int64_t dimension) {
  return makeAll(builder, 1,
                 {"concatenate", operands, {{"dimension", dimension}}})[0];
}

Op pad(Op operand, Op value, const Dims &low, const Dims &high,
       const Dims &interior) {
  return make({"pad",
               {operand, value},
               {{"low", low},
                {"high", high},
                {"interior", orAll(interior, low.size(), 0)}}});
}

/// The limits of the `slice` op are numbers, but a negative padding crops a
/// dimension of any size.
static Op sliceToEnd(Op operand, const Dims &start, const Dims &limit,
                     const Dims &strides) {
  Shape shape = shapeOf(operand);
  bool fits = std::ssize(start) == shape.rank() &&
              limit.size() == start.size() &&
              (strides.empty() || strides == Dims(start.size(), 1));
  Dims low, high;
  for (auto [first, end, size] : llvm::zip(start, limit, shape.sizes)) {
    fits =
        fits && first >= 0 &&
        (size == Shape::kDynamic ? end == size : first <= end && end <= size);
    low.push_back(fits ? -first : 0);
    high.push_back(fits ? end - size : 0);
  }
  if (!fits)
    return reportError(operand.builder(),
                       "slice(" + shape.str() + "): cannot take " +
                           formatDims(start) + " to " + formatDims(limit) +
                           "; it needs strides of 1, a limit of -1 for every "
                           "dynamic dimension, and 0 <= start <= limit <= "
                           "size for the others");
  return pad(operand, scalarLike(operand, 0), low, high);
}

Op slice(Op operand, const Dims &start, const Dims &limit,
         const Dims &strides) {
  if (llvm::is_contained(limit, Shape::kDynamic) &&
      llvm::is_contained(shapeOf(operand).sizes, Shape::kDynamic))
    return sliceToEnd(operand, start, limit, strides);
  return make({"slice",
               {operand},
               {{"start", start},
                {"limit", limit},
                {"stride", orAll(strides, start.size(), 1)}}});
}

Op sliceInMinorDims(Op operand, const Dims &start, const Dims &limit) {
  Shape shape = shapeOf(operand);
  if (start.size() != limit.size() || std::ssize(start) > shape.rank())
    return reportError(operand.builder(),
                       "sliceInMinorDims(" + shape.str() +
                           "): needs as many starts as limits, and no more "
                           "than the rank, but has " +
                           std::to_string(start.size()) + " and " +
                           std::to_string(limit.size()));
  Dims major(shape.sizes.begin(), shape.sizes.end() - std::ssize(start));
  return slice(operand, joined(Dims(major.size()), start),
               joined(major, limit));
}

Op dynamicSlice(Op operand, const Ops &start, const Dims &sizes) {
  return make(
      {"dynamic_slice", joined({operand}, start), {{"slice_sizes", sizes}}});
}

Op dynamicUpdateSlice(Op operand, Op update, const Ops &start) {
  return make({"dynamic_update_slice", joined({operand, update}, start)});
}

Op gather(Op operand, Op startIndices, const GatherDimensions &dimensions,
          const Dims &sliceSizes, bool indicesAreSorted) {
  OpDescription op = describeGather(operand, startIndices, dimensions);
  op.attributes.emplace_back("slice_sizes", sliceSizes);
  op.attributes.emplace_back("indices_are_sorted", indicesAreSorted);
  return make(op);
}

} // namespace tensor_opt::client
