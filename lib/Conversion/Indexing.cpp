//===- Indexing.cpp - Ops at indices known at run time --------------------===//

#include "Conversion/Lowering.h"
#include "Conversion/Scatter.h"
#include "Conversion/WindowMap.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt {

/// The start along `dimension` at which `extent` elements fit in `operand`.
static Scalar clampStart(Lowering &l, Value start, Value operand,
                         int64_t dimension, MixedSize extent) {
  MixedSize limit = l.size(operand, dimension) - extent;
  Scalar size = l.findSizeArithmetic(start);
  if (size && elementOf(start).isInteger(64))
    return minimum(maximum(size, 0), limit);
  Scalar given = l.at(start);
  if (matchPattern(Value(given), m_Zero()))
    return l.index(0);
  return l.clampToIndex(given, elementOf(start), limit);
}

static Scalar sizedSliceElement(Lowering &l, SizedSliceOp op,
                                const Scalars &indices) {
  Scalars source = indices;
  for (auto [d, i, start, size, stride] : llvm::enumerate(
           source, op.getStartIndices(), l.resultSizes(op), op.getStrides()))
    i = i * stride + clampStart(l, start, op.getOperand(), d,
                                stride == 1 ? size : (size - 1) * stride + 1);
  return l.at(op.getOperand(), source);
}

static Scalar dynamicSliceElement(Lowering &l, DynamicSliceOp op,
                                  const Scalars &indices) {
  Scalars source = indices;
  for (auto [d, i, start, size] :
       llvm::enumerate(source, op.getStartIndices(), op.getSliceSizes()))
    i = i + clampStart(l, start, op.getOperand(), d, size);
  return l.at(op.getOperand(), source);
}

static Scalars getUpdateCorner(Lowering &l, DynamicUpdateSliceOp op) {
  Scalars corner;
  for (auto [d, start] : llvm::enumerate(op.getStartIndices()))
    corner.push_back(
        clampStart(l, start, op.getOperand(), d, l.size(op.getUpdate(), d)));
  return corner;
}

static Values lowerDynamicUpdateSlice(Lowering &l, DynamicUpdateSliceOp op) {
  Value operand = l.get(op.getOperand()), update = l.get(op.getUpdate());
  if (llvm::is_contained(shapeOf(update), 0))
    return {operand};
  if (update.getType() == operand.getType() && typeOf(update).hasStaticShape())
    return {update};
  SmallVector<OpFoldResult> offsets =
      getAsOpFoldResult(toValues(getUpdateCorner(l, op)));
  SmallVector<OpFoldResult> strides(offsets.size(), l.getIndexAttr(1));
  SmallVector<OpFoldResult> sizes;
  for (auto [known, size] : llvm::zip_equal(shapeOf(update), l.sizes(update)))
    sizes.push_back(ShapedType::isStatic(known)
                        ? OpFoldResult(l.getIndexAttr(known))
                        : Value(l.index(size)));
  return {tensor::InsertSliceOp::create(l, update, operand, offsets, sizes,
                                        strides)};
}

static Scalar dynamicUpdateSliceElement(Lowering &l, DynamicUpdateSliceOp op,
                                        const Scalars &indices) {
  Scalars within, conditions;
  for (auto [i, start, size] : llvm::zip_equal(indices, getUpdateCorner(l, op),
                                               shapeOf(op.getUpdate()))) {
    within.push_back(i - start);
    conditions.append({i >= start, within.back() < size});
  }
  return l.choose(
      l.all(conditions), [&] { return l.at(op.getUpdate(), within); },
      [&] { return l.at(op.getOperand(), indices); });
}

template <typename Gather>
static Scalar gatherElement(Lowering &l, Gather op, const Scalars &indices) {
  int64_t rank = rankOf(op.getOperand());
  WindowMap windows{op.getStartIndices(),
                    op.getIndexVectorDim(),
                    op.getOffsetDims(),
                    otherDimensions(rank, op.getCollapsedSliceDims(),
                                    op.getOperandBatchingDims()),
                    op.getOperandBatchingDims(),
                    op.getStartIndicesBatchingDims(),
                    op.getStartIndexMap()};
  MixedShape box(Sizes(rank, 1)), shape = l.resultSizes(op);
  for (auto [d, offset] :
       llvm::zip_equal(windows.windowedDimensions, windows.windowDimensions))
    box[d] = shape[offset];
  auto clamp = [&](Scalar start, int64_t dimension) {
    return l.clampToIndex(start, getElementTypeOrSelf(windows.indices),
                          l.size(op.getOperand(), dimension) - box[dimension]);
  };
  return l.at(op.getOperand(), windows.locate(l, rank, indices, clamp));
}

void addIndexingLowerings(LoweringTable &table) {
  table.add(lowerDynamicUpdateSlice, dynamicUpdateSliceElement);
  table.add(lowerScatter);
  table.addMap(dynamicSliceElement);
  table.addMap(gatherElement<DynamicGatherOp>);
  table.addMap(gatherElement<GatherOp>);
  table.addMap(sizedSliceElement);
}

} // namespace mlir::topt
