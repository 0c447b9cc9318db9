//===- Indexing.cpp - Ops at indices known at run time --------------------===//

#include "Conversion/Lowering.h"
#include "Conversion/Scatter.h"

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

namespace {

/// How a point of a gather's result, or of a scatter's updates, names an
/// element of the operand.
struct WindowMap {
  Value indices;
  int64_t vectorDimension;
  /// The dimensions of the point that run within a window, and those of the
  /// operand along which they run.
  ArrayRef<int64_t> windowDimensions;
  SmallVector<int64_t> windowedDimensions;
  ArrayRef<int64_t> operandBatching, indicesBatching;
  /// The dimension of the operand for each entry of an index vector.
  ArrayRef<int64_t> indexedDimensions;

  /// `toStart` makes an index of an entry of an index vector.
  Scalars
  locate(Lowering &l, int64_t operandRank, const Scalars &point,
         function_ref<Scalar(Scalar entry, int64_t dimension)> toStart) const {
    Scalars vector =
        pick(point, otherDimensions(std::ssize(point), windowDimensions));
    bool hasVectors = vectorDimension < rankOf(indices);
    if (hasVectors)
      vector = insertAt(vector, vectorDimension, Scalar());

    Scalars located(operandRank, l.index(0));
    for (auto [to, from] :
         llvm::zip_equal(windowedDimensions, windowDimensions))
      located[to] = point[from];
    for (auto [to, from] : llvm::zip_equal(operandBatching, indicesBatching))
      located[to] = vector[from];
    for (auto [entry, to] : llvm::enumerate(indexedDimensions)) {
      if (hasVectors)
        vector[vectorDimension] = l.index(entry);
      located[to] = toStart(l.at(indices, vector), to) + located[to];
    }
    return located;
  }
};

} // namespace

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

static WindowMap getWindowMap(ScatterOp op) {
  return {op.getScatterIndices(),
          op.getIndexVectorDim(),
          op.getUpdateWindowDims(),
          otherDimensions(rankOf(op.getInputs()[0]), op.getInsertedWindowDims(),
                          op.getInputBatchingDims()),
          op.getInputBatchingDims(),
          op.getScatterIndicesBatchingDims(),
          op.getScatterDimsToOperandDims()};
}

/// The dimensions of the updates along which no two can meet in the result.
static SmallVector<int64_t> getIndependentDimensions(ScatterOp op) {
  WindowMap windows = getWindowMap(op);
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  SmallVector<bool> isIndependent(shape.size(), true);
  auto isLong = [](int64_t size) {
    return size > 1 || ShapedType::isDynamic(size);
  };
  bool windowsMayOverlap = false;
  for (auto [i, dimension] : llvm::enumerate(
           otherDimensions(std::ssize(shape), windows.windowDimensions))) {
    auto inIndices = static_cast<int64_t>(i);
    inIndices += inIndices >= windows.vectorDimension;
    if (isLong(shape[dimension]) && !op.getUniqueIndices() &&
        !llvm::is_contained(windows.indicesBatching, inIndices)) {
      isIndependent[dimension] = false;
      windowsMayOverlap = true;
    }
  }
  for (auto [dimension, inOperand] :
       llvm::zip_equal(windows.windowDimensions, windows.windowedDimensions))
    if (windowsMayOverlap &&
        llvm::is_contained(windows.indexedDimensions, inOperand))
      isIndependent[dimension] = false;
  return llvm::filter_to_vector(
      llvm::seq(std::ssize(shape)), [&](int64_t dimension) {
        return isIndependent[dimension] && isLong(shape[dimension]);
      });
}

int64_t countMeetingUpdates(ScatterOp op) {
  ArrayRef<int64_t> shape = shapeOf(op.getUpdates()[0]);
  return ShapedType::getNumElements(pick(
      shape, otherDimensions(std::ssize(shape), getIndependentDimensions(op))));
}

void whereUpdateLands(Lowering &l, ScatterOp op, const Scalars &point,
                      function_ref<void(const Scalars &)> update) {
  WindowMap windows = getWindowMap(op);
  MixedShape shape = l.sizes(op.getInputs()[0]);
  Type type = getElementTypeOrSelf(windows.indices);
  Scalars corner(shape.size());
  auto toStart = [&](Scalar start, int64_t dimension) {
    return corner[dimension] =
               type.isUnsignedInteger()
                   ? l.clampToIndex(start, type, shape[dimension])
                   : l.toIndex(start);
  };
  Scalars target = windows.locate(l, std::ssize(shape), point, toStart);

  // What has to fit is the whole window, or else this element alone.
  MixedShape extents(Sizes(shape.size(), 1));
  if (op.getWholeWindows())
    for (auto [to, from] :
         llvm::zip_equal(windows.windowedDimensions, windows.windowDimensions))
      extents[to] = l.size(op.getUpdates()[0], from);
  const Scalars &first = op.getWholeWindows() ? corner : target;
  Scalars conditions;
  for (int64_t d : windows.indexedDimensions)
    conditions.append({first[d] >= 0, first[d] < shape[d] - extents[d] + 1});
  for (int64_t d : op.getInsertedWindowDims())
    if (!shape[d].isKnown() &&
        !llvm::is_contained(windows.indexedDimensions, d))
      conditions.push_back(shape[d] > 0);
  l.when(l.all(conditions), [&] { update(target); });
}

static void scatterPoint(Lowering &l, ScatterOp op, const Scalars &point,
                         ValueRange outputs) {
  whereUpdateLands(l, op, point, [&](const Scalars &target) {
    Scalars arguments = l.readAll(outputs, target);
    arguments.append(l.atAll(op.getUpdates(), point));
    l.writeAll(outputs, target, l.call(op.getCombiner(), arguments));
  });
}

static Values lowerScatter(Lowering &l, ScatterOp op) {
  MixedShape shape = l.sizes(op.getUpdates()[0]);
  if (llvm::is_contained(shape, 0))
    return l.getAll(op.getInputs());
  SmallVector<int64_t> independent = getIndependentDimensions(op);
  Sizes ordered = otherDimensions(std::ssize(shape), independent);
  auto body = [&](const Scalars &instance, ValueRange outputs) {
    l.loopNest(pick(shape, ordered), [&](const Scalars &step) {
      Scalars point = step;
      for (auto [dimension, i] : llvm::zip_equal(independent, instance))
        point = insertAt(point, dimension, i);
      scatterPoint(l, op, point, outputs);
    });
  };
  return l.procedure(pick(shape, independent), op.getInputs(), body);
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
