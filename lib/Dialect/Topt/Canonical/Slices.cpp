//===- Slices.cpp - Canonical forms of slices -----------------------------===//

#include "Dialect/Topt/Canonical/Rules.h"

namespace mlir::topt {

/// The last index that `op` reads along dimension `d`.
static int64_t getLastIndex(SliceOp op, int64_t d) {
  return op.getStart()[d] + (shapeOf(op)[d] - 1) * op.getStride()[d];
}

static Value joinSlices(GraphBuilder &b, SliceOp op) {
  auto inner = op.getOperand().getDefiningOp<SliceOp>();
  if (!inner)
    return nullptr;
  Sizes start, strides;
  for (auto [d, size] : llvm::enumerate(shapeOf(op))) {
    int64_t stride = inner.getStride()[d];
    start.push_back(inner.getStart()[d] + op.getStart()[d] * stride);
    strides.push_back(size == 1 ? 1 : op.getStride()[d] * stride);
  }
  return b.slice(inner.getOperand(), start, shapeOf(op), strides);
}

/// slice(broadcast(x)) -> broadcast(slice(x))
static Value sliceBeforeBroadcast(GraphBuilder &b, SliceOp op) {
  auto broadcast = op.getOperand().getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return nullptr;
  Value x = broadcast.getOperand();
  ArrayRef<int64_t> dimensions = broadcast.getDimensions();
  Sizes start = entriesAt(op.getStart(), dimensions),
        sizes = entriesAt(shapeOf(op), dimensions);
  for (auto [d, size] : llvm::enumerate(shapeOf(x)))
    if (size == 1) {
      start[d] = 0;
      sizes[d] = 1;
    }
  return b.broadcast(
      b.slice(x, start, sizes, entriesAt(op.getStride(), dimensions)),
      shapeOf(op), dimensions);
}

/// A slice that lies within one input of a concatenation reads that input.
static Value sliceOneInput(GraphBuilder &b, SliceOp op) {
  auto concatenation = op.getOperand().getDefiningOp<ConcatenateOp>();
  if (!concatenation)
    return nullptr;
  int64_t d = concatenation.getDimension(), last = getLastIndex(op, d);
  Sizes start(op.getStart());
  for (Value input : concatenation.getInputs()) {
    int64_t size = shapeOf(input)[d];
    if (ShapedType::isDynamic(size))
      break;
    if (start[d] < size)
      return last < size && typeOf(input).hasStaticShape()
                 ? b.slice(input, start, shapeOf(op), op.getStride())
                 : nullptr;
    start[d] -= size;
    last -= size;
  }
  return nullptr;
}

/// A slice that misses all padding reads what was padded.
static Value sliceInsidePadding(GraphBuilder &b, SliceOp op) {
  auto pad = op.getOperand().getDefiningOp<PadOp>();
  if (!pad || !isAll(pad.getInterior(), 0))
    return nullptr;
  Sizes start;
  for (auto [d, low] : llvm::enumerate(pad.getLow())) {
    start.push_back(op.getStart()[d] - low);
    if (start[d] < 0 ||
        getLastIndex(op, d) - low >= shapeOf(pad.getOperand())[d])
      return nullptr;
  }
  return b.slice(pad.getOperand(), start, shapeOf(op), op.getStride());
}

/// A pad that only removes elements is a slice.
static Value cropBySlice(GraphBuilder &b, PadOp op) {
  auto adds = [](int64_t padding) { return padding > 0; };
  if (!isAll(op.getInterior(), 0) || llvm::any_of(op.getLow(), adds) ||
      llvm::any_of(op.getHigh(), adds))
    return nullptr;
  return b.slice(op.getOperand(),
                 llvm::map_to_vector(op.getLow(), std::negate<int64_t>()),
                 shapeOf(op));
}

/// A dynamic slice whose clamped corner is known is a slice.
static Value fixCorner(GraphBuilder &b, DynamicSliceOp op) {
  Sizes start;
  for (auto [index, size, whole] :
       llvm::zip(op.getStartIndices(), shapeOf(op), shapeOf(op.getOperand()))) {
    std::optional<int64_t> known = getSplatInteger(index);
    if (!known && size != whole)
      return nullptr;
    start.push_back(std::clamp<int64_t>(known.value_or(0), 0, whole - size));
  }
  return b.slice(op.getOperand(), start, shapeOf(op));
}

/// The main diagonal of the square in a corner of a matrix is a diagonal of
/// the whole matrix.
static Value offsetDiagonal(GraphBuilder &b, DiagPartOp op) {
  auto slice = op.getInput().getDefiningOp<SliceOp>();
  if (!slice || op.getOffset() != 0 || !isAll(slice.getStride(), 1) ||
      rankOf(slice) != op.getBatchDims() + 2)
    return nullptr;
  ArrayRef<int64_t> whole = shapeOf(slice.getOperand());
  int64_t offset = slice.getStart().back() - slice.getStart().end()[-2];
  if (whole.drop_back(2) != shapeOf(slice).drop_back(2) ||
      !isAll(whole.take_back(2), shapeOf(op).back() + std::abs(offset)))
    return nullptr;
  return b.make<DiagPartOp>(slice.getOperand(), op.getBatchDims(), offset);
}

void addSliceForms(Rules &rules) {
  rules.add(joinSlices);
  rules.add(sliceBeforeBroadcast);
  rules.add(sliceOneInput);
  rules.add(sliceInsidePadding);
  rules.add(cropBySlice);
  rules.add(fixCorner);
  rules.add(offsetDiagonal);
}

} // namespace mlir::topt
