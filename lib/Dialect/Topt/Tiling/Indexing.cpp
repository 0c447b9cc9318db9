//===- Indexing.cpp - Tiles of ops at indices known at run time -----------===//

#include "Dialect/Topt/Tiling/Plan.h"

namespace mlir::topt::tiling {

/// Narrows dimension `d` of `box` to what the tile's part of a window along
/// `loop` may read. The window keeps its room to move, so its start is clamped
/// as before.
static void narrowToWindow(Tiler &t, Box &box, int64_t d, int64_t loop,
                           int64_t stride = 1) {
  if (!t.isCut[loop])
    return;
  OpFoldResult window = t.getWholeResult(0).sizes[loop];
  box.offsets[d] = t.apply(t.s0 * stride, t.tile.offsets[loop]);
  box.sizes[d] = t.apply(t.s0 - (t.s1 - t.s2) * stride,
                         {box.sizes[d], window, t.tile.sizes[loop]});
}

static Plan planWindow(Operation *op, ValueRange starts, const Sizes &strides) {
  Plan plan(op);
  plan.emit = [=](Tiler &t) -> Operation * {
    Box box = t.getWhole(op->getOperand(0));
    for (auto [d, stride] : llvm::enumerate(strides))
      narrowToWindow(t, box, int64_t(d), int64_t(d), stride);
    Value part = t.take(op->getOperand(0), box);
    RankedTensorType type = t.getTileType();
    if (!type.hasStaticShape())
      return SizedSliceOp::create(t, type, part, starts, t.getOpenSizes(),
                                  strides);
    Sizes span;
    for (auto [size, stride] : llvm::zip_equal(type.getShape(), strides))
      span.push_back(std::max<int64_t>((size - 1) * stride + 1, 0));
    auto dense = DynamicSliceOp::create(t, part, starts, span);
    if (isAll(strides, 1))
      return dense;
    return SliceOp::create(t, dense, Sizes(span.size(), 0), span, strides);
  };
  return plan;
}

static Plan planDynamicSlice(DynamicSliceOp op) {
  return planWindow(op, op.getStartIndices(), Sizes(rankOf(op), 1));
}

static Plan planSizedSlice(SizedSliceOp op) {
  return planWindow(op, op.getStartIndices(), Sizes(op.getStrides()));
}

static Plan planDynamicUpdateSlice(DynamicUpdateSliceOp op) {
  Plan plan(op);
  for (auto [d, size] : llvm::enumerate(shapeOf(op.getUpdate())))
    if (ShapedType::isDynamic(size) || size != shapeOf(op.getOperand())[d])
      plan.forbid(int64_t(d), "the update may cover only a part of it");
  plan.alignAll();
  return plan;
}

template <typename Op>
static Plan planGather(Op op) {
  Plan plan(op);
  Sizes &operand = plan.operands[0], &indices = plan.operands[1];
  for (auto [d, loop] : llvm::zip_equal(
           otherDimensions(std::ssize(indices), op.getIndexVectorDim()),
           otherDimensions(rankOf(op), op.getOffsetDims())))
    indices[d] = loop;
  for (auto [d, paired] : llvm::zip_equal(op.getOperandBatchingDims(),
                                          op.getStartIndicesBatchingDims()))
    operand[d] = indices[paired];

  plan.emit = [op](Tiler &t) mutable -> Operation * {
    Box box = t.getOperandTile(0);
    RankedTensorType type = t.getTileType();
    Sizes window(box.sizes.size(), 1);
    for (auto [d, loop] : llvm::zip_equal(
             otherDimensions(std::ssize(window), op.getCollapsedSliceDims(),
                             op.getOperandBatchingDims()),
             op.getOffsetDims())) {
      narrowToWindow(t, box, d, loop);
      window[d] = type.getDimSize(loop);
    }
    Value part = t.take(op.getOperand(), box), starts = t.takeOperand(1);
    if (ShapedType::isDynamicShape(window))
      return DynamicGatherOp::create(
          t, type, part, starts, t.getOpenSizes(), op.getOffsetDims(),
          op.getCollapsedSliceDims(), op.getOperandBatchingDims(),
          op.getStartIndicesBatchingDims(), op.getStartIndexMap(),
          op.getIndexVectorDim());
    return GatherOp::create(
        t, type, part, starts, op.getOffsetDims(), op.getCollapsedSliceDims(),
        op.getOperandBatchingDims(), op.getStartIndicesBatchingDims(),
        op.getStartIndexMap(), op.getIndexVectorDim(), window);
  };
  return plan;
}

static Plan planScatter(ScatterOp op) {
  Plan plan(op);
  Value input = op.getInputs().front(), update = op.getUpdates().front();
  size_t count = op.getInputs().size();
  Sizes &indices = plan.operands[count], &updates = plan.operands[count + 1];
  for (auto [loop, d] : llvm::zip_equal(op.getInputBatchingDims(),
                                        op.getScatterIndicesBatchingDims()))
    indices[d] = loop;
  for (auto [d, paired] : llvm::zip_equal(
           otherDimensions(rankOf(update), op.getUpdateWindowDims()),
           otherDimensions(std::ssize(indices), op.getIndexVectorDim())))
    updates[d] = indices[paired];
  for (auto [d, loop] : llvm::zip_equal(
           op.getUpdateWindowDims(),
           otherDimensions(rankOf(input), op.getInsertedWindowDims(),
                           op.getInputBatchingDims())))
    if (int64_t size = shapeOf(update)[d];
        ShapedType::isStatic(size) && size == shapeOf(input)[loop] &&
        !llvm::is_contained(op.getScatterDimsToOperandDims(), loop))
      updates[d] = loop;

  plan.forbid(otherDimensions(rankOf(input), updates),
              "an update may fall anywhere along it");
  for (size_t i : llvm::seq(count)) {
    plan.align(i);
    plan.operands[count + 1 + i] = updates;
  }
  return plan;
}

void addIndexingPlanners(Planners &planners) {
  planners.add(planDynamicSlice);
  planners.add(planDynamicUpdateSlice);
  planners.add(planGather<DynamicGatherOp>);
  planners.add(planGather<GatherOp>);
  planners.add(planScatter);
  planners.add(planSizedSlice);
}

} // namespace mlir::topt::tiling
