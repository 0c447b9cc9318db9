//===- IndexingRules.cpp - Gathers and scatters without indices -----------===//

#include "Transforms/Ranges.h"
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
static IntRange getEntryRange(Value indices, int64_t entry) {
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

namespace {
/// The `count` integers that go from `first` by `step`.
struct Progression {
  IntRange::Bound first, step;

  IntRange getRange(int64_t count) const {
    return IntRange::between(first, first + step * (count - 1));
  }
};

/// `count` elements of a tensor: from `origin` along dimension `along`, or the
/// one at `origin` repeated if there is no such dimension.
struct Line {
  Sizes origin;
  int64_t along, count;
};
} // namespace

static std::optional<Progression> readLine(Value tensor, const Line &line,
                                           int depth = 0);

static std::optional<Progression> readConstantLine(DenseElementsAttr constant,
                                                   const Line &line) {
  int64_t position = 0, stride = 0;
  for (auto [d, size] : llvm::enumerate(constant.getType().getShape())) {
    position = position * size + line.origin[d];
    stride = stride * size + (int64_t(d) == line.along);
  }
  auto at = [&](int64_t i) -> IntRange::Bound {
    APInt value = constant.getValues<APInt>()[position + i * stride];
    if (hasSign(constant.getElementType()))
      return value.getSExtValue();
    return value.getZExtValue();
  };
  Progression found{at(0), at(1) - at(0)};
  for (int64_t i = 2; !constant.isSplat() && i < line.count; ++i)
    if (at(i) != found.first + found.step * i)
      return std::nullopt;
  return found;
}

static std::optional<Progression>
readArithmeticLine(Operation *op, const Line &line, int depth) {
  std::optional<Progression> x = readLine(op->getOperand(0), line, depth);
  std::optional<Progression> y = readLine(op->getOperand(1), line, depth);
  if (!x || !y)
    return std::nullopt;
  if (isa<AddOp>(op))
    return Progression{x->first + y->first, x->step + y->step};
  if (isa<SubOp>(op))
    return Progression{x->first - y->first, x->step - y->step};
  if (y->step != 0)
    return std::nullopt;
  return Progression{x->first * y->first, x->step * y->first};
}

/// As readLine, but the values may be more than the type holds.
static std::optional<Progression> readExactLine(Value tensor, Line line,
                                                int depth) {
  Operation *op = tensor.getDefiningOp();
  if (DenseElementsAttr constant = getDenseConstant(tensor))
    return readConstantLine(constant, line);
  if (auto iota = dyn_cast_if_present<IotaOp>(op))
    return Progression{line.origin[iota.getDimension()],
                       iota.getDimension() == line.along};
  if (isa_and_present<ConvertOp>(op))
    return readLine(op->getOperand(0), line, depth);
  if (isa_and_present<AddOp, SubOp, MulOp>(op))
    return readArithmeticLine(op, line, depth);

  if (auto broadcast = dyn_cast_if_present<BroadcastOp>(op)) {
    Line inner{{}, /*along=*/-1, line.count};
    for (auto [from, d] : llvm::enumerate(broadcast.getDimensions())) {
      bool isRepeated = shapeOf(broadcast.getOperand())[from] == 1;
      inner.origin.push_back(isRepeated ? 0 : line.origin[d]);
      if (d == line.along && !isRepeated)
        inner.along = from;
    }
    return readLine(broadcast.getOperand(), inner, depth);
  }
  auto parts = dyn_cast_if_present<ConcatenateOp>(op);
  if (!parts || parts.getDimension() == line.along)
    return std::nullopt;
  int64_t d = parts.getDimension();
  for (Value input : parts.getInputs()) {
    if (!typeOf(input).hasStaticShape())
      break;
    if (line.origin[d] < shapeOf(input)[d])
      return readLine(input, line, depth);
    line.origin[d] -= shapeOf(input)[d];
  }
  return std::nullopt;
}

/// The values on a line of two or more elements, if they are evenly spaced.
static std::optional<Progression> readLine(Value tensor, const Line &line,
                                           int depth) {
  constexpr int MaxDepth = 8;
  if (depth > MaxDepth || !isTensorOf(tensor.getType(), IntegerKind) ||
      !typeOf(tensor).hasStaticShape())
    return std::nullopt;
  std::optional<Progression> found = readExactLine(tensor, line, depth + 1);
  // The second test keeps products of progressions from overflowing.
  if (!found ||
      !found->getRange(line.count).isWithin(IntRange::of(elementOf(tensor))) ||
      !found->getRange(line.count).isWithin({-INT64_MAX / 2, INT64_MAX / 2}))
    return std::nullopt;
  return found;
}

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
    Line line{Sizes(rankOf(indices), 0), along, count};
    if (vectorDim < rankOf(indices))
      line.origin[vectorDim] = entry;
    std::optional<Progression> index = readLine(indices, line);
    if (!index ||
        !index->getRange(count).isWithin({0, shapeOf(x)[d] - sizes[d]}))
      return nullptr;
    start[d] = int64_t(index->getRange(count).low);
    if (index->step == 0)
      continue;
    if (!llvm::is_contained(op.getCollapsedSliceDims(), d))
      return nullptr;
    sizes[d] = count;
    strides[d] = std::abs(int64_t(index->step));
    stepping.push_back(d);
    if (index->step < 0)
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
