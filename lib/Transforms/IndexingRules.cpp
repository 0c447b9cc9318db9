//===- IndexingRules.cpp - Gathers and scatters without indices -----------===//

#include "Transforms/Analysis/IndexForms.h"
#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Simplify.h"

namespace mlir::topt {

//===----------------------------------------------------------------------===//
// One window
//===----------------------------------------------------------------------===//

/// Splits the only index vector into a scalar for each of `rank` dimensions.
static SmallVector<Value> getCorner(GraphBuilder &b, Value indices,
                                    ArrayRef<int64_t> indexMap, int64_t rank) {
  Value vector = b.reshape(indices, countOf(indices));
  SmallVector<Value> corner;
  for (int64_t d : llvm::seq(rank)) {
    int64_t entry = positionIn(indexMap, d);
    Value index = b.reshape(b.slice(vector, entry % indexMap.size(), 1), {});
    corner.push_back(llvm::is_contained(indexMap, d) ? index
                                                     : b.splat(index, 0));
  }
  return corner;
}

/// A gather of one window is a dynamic slice: both clamp.
static Value gatherOneWindow(GraphBuilder &b, GatherOp op) {
  Value x = op.getOperand(), indices = op.getStartIndices();
  if (countOf(indices) != int64_t(op.getStartIndexMap().size()))
    return nullptr;
  Value window = b.make<DynamicSliceOp>(
      x, getCorner(b, indices, op.getStartIndexMap(), rankOf(x)),
      op.getSliceSizes());
  return b.reshape(window, shapeOf(op));
}

/// Bounds one entry of the only index vector.
static WideInterval getEntryRange(Value indices, int64_t entry) {
  if (DenseElementsAttr constant = getDenseConstant(indices)) {
    int64_t value = *toInteger(constant.getValues<Attribute>()[entry]);
    return {value, value};
  }
  auto parts = indices.getDefiningOp<ConcatenateOp>();
  auto holdsOne = [](Value part) { return isAll(shapeOf(part), 1); };
  if (parts && llvm::all_of(parts.getInputs(), holdsOne))
    return getRange(parts.getOperand(entry));
  return getRange(indices);
}

/// A scatter of one window is a dynamic update. That clamps where a scatter
/// drops, so a window that may lie outside is guarded, and one that may be
/// partly written is left alone.
static SmallVector<Value> scatterOneWindow(GraphBuilder &b, ScatterOp op) {
  Value indices = op.getScatterIndices();
  ArrayRef<int64_t> indexMap = op.getScatterDimsToOperandDims();
  if (countOf(indices) != int64_t(indexMap.size()) ||
      !isElementwise(op.getCombiner()))
    return {};
  ArrayRef<int64_t> whole = shapeOf(op.getInputs()[0]);
  Sizes sizes(whole.size(), 1);
  for (auto [d, from] :
       llvm::zip_equal(otherDimensions(whole.size(), op.getInsertedWindowDims(),
                                       op.getInputBatchingDims()),
                       op.getUpdateWindowDims()))
    sizes[d] = shapeOf(op.getUpdates()[0])[from];

  Sizes guarded;
  for (auto [entry, d] : llvm::enumerate(indexMap)) {
    if (getEntryRange(indices, entry).isWithin({0, whole[d] - sizes[d]}))
      continue;
    if (sizes[d] != 1 && !op.getWholeWindows())
      return {};
    guarded.push_back(d);
  }

  SmallVector<Value> corner = getCorner(b, indices, indexMap, whole.size());
  SmallVector<Value> arguments;
  for (Value input : op.getInputs())
    arguments.push_back(b.make<DynamicSliceOp>(input, corner, sizes));
  for (Value update : op.getUpdates())
    arguments.push_back(b.reshape(update, sizes));
  SmallVector<Value> windows = b.apply(op.getCombiner(), arguments);

  for (int64_t d : guarded) {
    // As a ui64, a negative index is above every size.
    Value index = b.make<ConvertOp>(
        corner[d], b.rewriter.getIntegerType(64, /*isSigned=*/false));
    Value limit = b.splat(index, whole[d] - sizes[d] + 1);
    Value isInside =
        b.broadcast(b.make<CompareOp>(Comparison::LT, index, limit), sizes);
    for (auto [window, old] : llvm::zip(windows, arguments))
      window = b.make<SelectOp>(isInside, window, old);
  }
  for (auto [window, input] : llvm::zip(windows, op.getInputs()))
    window = b.make<DynamicUpdateSliceOp>(input, window, corner);
  return windows;
}

//===----------------------------------------------------------------------===//
// Evenly spaced windows
//===----------------------------------------------------------------------===//

/// A gather whose indices step evenly along one dimension is a strided slice.
/// If they step along two, as in JAX's `diagonal`, it is a diagonal of one.
static Value gatherEvenlySpaced(GraphBuilder &b, GatherOp op) {
  Value x = op.getOperand(), indices = op.getStartIndices();
  int64_t vectorDim = op.getIndexVectorDim();
  Sizes positionDims = otherDimensions(rankOf(indices), vectorDim);
  auto isLong = [&](int64_t d) { return shapeOf(indices)[d] > 1; };
  if (!op.getOperandBatchingDims().empty() ||
      llvm::count_if(positionDims, isLong) != 1)
    return nullptr;
  int64_t along = *llvm::find_if(positionDims, isLong);
  int64_t count = shapeOf(indices)[along];

  Sizes start(rankOf(x), 0), sizes(op.getSliceSizes()), strides(rankOf(x), 1);
  Sizes stepping, falling;
  for (auto [entry, d] : llvm::enumerate(op.getStartIndexMap())) {
    MaybeForm index = getEntryForm(indices, vectorDim, entry);
    Interval range = index ? index->getRange(shapeOf(indices)) : Interval();
    if (!range.isWithin({0, shapeOf(x)[d] - sizes[d]}))
      return nullptr;
    start[d] = range.low;
    int64_t step = index->factors[along];
    if (step == 0)
      continue;
    if (!llvm::is_contained(op.getCollapsedSliceDims(), d))
      return nullptr;
    sizes[d] = count;
    strides[d] = std::abs(step);
    stepping.push_back(d);
    if (step < 0)
      falling.push_back(d);
  }
  if (stepping.empty() || stepping.size() > 2)
    return nullptr;

  Value picked = b.slice(x, start, sizes, strides);
  if (!falling.empty())
    picked = b.make<ReverseOp>(picked, falling);
  // Put first the dimensions of a window, then those that step.
  Sizes order = otherDimensions(rankOf(x), op.getCollapsedSliceDims());
  int64_t windowRank = order.size();
  llvm::sort(stepping);
  order.append(stepping);
  Sizes shape = entriesAt(sizes, order);
  order.append(otherDimensions(rankOf(x), order));
  picked = b.reshape(b.transpose(picked, order), shape);
  if (stepping.size() == 2)
    picked = b.make<DiagPartOp>(picked, windowRank, 0);

  Sizes placement(op.getOffsetDims());
  placement.push_back(otherDimensions(
      rankOf(op), op.getOffsetDims())[positionIn(positionDims, along)]);
  return b.broadcast(picked, shapeOf(op), placement);
}

void addIndexingRules(Rules &rules) {
  rules.add(gatherOneWindow);
  rules.add(scatterOneWindow);
  rules.add(gatherEvenlySpaced);
}

} // namespace mlir::topt
