//===- Pivots.cpp - Recognises the permutation that pivots stand for ------===//
//
// JAX has no op for it. It prints a loop that exchanges the elements of a
// count, and gathers rows by the result. Every op on the way is checked, so
// that a program that only looks alike keeps its meaning.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Analysis/IndexForms.h"
#include "Transforms/Analysis/Ranges.h"
#include "Transforms/Idioms/Idioms.h"

namespace mlir::topt {

static bool keepsIndices(ConvertOp op) {
  return op && holdsIndices(elementOf(op)) &&
         holdsIndices(elementOf(op.getOperand()));
}

Value getIndexSource(Value x) {
  while (onlyReshapes(x.getDefiningOp()) ||
         keepsIndices(x.getDefiningOp<ConvertOp>()))
    x = x.getDefiningOp()->getOperand(0);
  return x;
}

/// Whether a gather or a scatter has one index into each row of `rows`.
static bool indexesEachRow(Value rows, Value indices,
                           ArrayRef<int64_t> indexMap,
                           ArrayRef<int64_t> batching,
                           ArrayRef<int64_t> indexBatching) {
  int64_t last = rankOf(rows) - 1;
  return indexMap == ArrayRef(last) && std::ssize(batching) == last &&
         countsFromZero(batching) && countsFromZero(indexBatching) &&
         countOf(indices) * shapeOf(rows).back() == countOf(rows);
}

static Sizes getColumnShape(Value rows) {
  return withSize(shapeOf(rows), rankOf(rows) - 1, 1);
}

/// The `index` for which `x` is `rows[..., index]`, or null.
static Value matchRead(Value x, Value rows) {
  x = getIndexSource(x);
  if (auto slice = x.getDefiningOp<DynamicSliceOp>())
    return slice.getOperand() == rows &&
                   shapeOf(slice) == ArrayRef(getColumnShape(rows))
               ? getIndexSource(slice.getStartIndices().back())
               : Value();
  auto gather = x.getDefiningOp<GatherOp>();
  if (!gather || !hasKnownSizes(gather) || gather.getOperand() != rows ||
      !isAll(gather.getSliceSizes(), 1) ||
      !indexesEachRow(rows, gather.getStartIndices(), gather.getStartIndexMap(),
                      gather.getOperandBatchingDims(),
                      gather.getStartIndicesBatchingDims()))
    return {};
  return getIndexSource(gather.getStartIndices());
}

namespace {
/// `rows`, with `rows[..., index] = element`.
struct Write {
  Value rows, index, element;
};
} // namespace

static std::optional<Write> matchWrite(Value x) {
  if (auto update = x.getDefiningOp<DynamicUpdateSliceOp>()) {
    if (shapeOf(update.getUpdate()) != ArrayRef(getColumnShape(x)))
      return std::nullopt;
    return Write{update.getOperand(),
                 getIndexSource(update.getStartIndices().back()),
                 update.getUpdate()};
  }
  auto scatter = x.getDefiningOp<ScatterOp>();
  if (!scatter || scatter.getNumResults() != 1 || !hasKnownSizes(scatter))
    return std::nullopt;
  Block &combiner = scatter.getCombiner().front();
  Value indices = scatter.getScatterIndices(),
        element = scatter.getUpdates()[0];
  if (combiner.back().getOperand(0) != combiner.getArgument(1) ||
      countOf(element) != countOf(indices) ||
      !indexesEachRow(x, indices, scatter.getScatterDimsToOperandDims(),
                      scatter.getInputBatchingDims(),
                      scatter.getScatterIndicesBatchingDims()))
    return std::nullopt;
  return Write{scatter.getInputs()[0], getIndexSource(indices), element};
}

/// `next` is `rows` with the elements at `step` and at its pivot exchanged.
static bool exchangesElements(Value next, Value rows, Value step,
                              Value pivots) {
  std::optional<Write> second = matchWrite(next);
  std::optional<Write> first = second ? matchWrite(second->rows) : std::nullopt;
  return first && first->rows == rows && first->index == step &&
         matchRead(second->index, pivots) == step &&
         matchRead(first->element, rows) == second->index &&
         matchRead(second->element, rows) == step;
}

/// `next` is `rows` with the values `step` and its pivot exchanged, as the
/// importer writes CUDA's call.
static bool exchangesValues(Value next, Value rows, Value step, Value pivots) {
  // The value that `op` replaces.
  auto getReplaced = [&](SelectOp op) {
    auto test = op ? op.getPredicate().getDefiningOp<CompareOp>() : nullptr;
    return test && test.getDirection() == Comparison::EQ &&
                   test.getLhs() == rows
               ? test.getRhs()
               : Value();
  };
  auto outer = next.getDefiningOp<SelectOp>();
  auto inner = outer ? outer.getOnFalse().getDefiningOp<SelectOp>() : nullptr;
  if (!inner || inner.getOnFalse() != rows ||
      getReplaced(outer) != inner.getOnTrue() ||
      getReplaced(inner) != outer.getOnTrue())
    return false;
  auto steps = inner.getOnTrue().getDefiningOp<BroadcastOp>();
  auto partners = outer.getOnTrue().getDefiningOp<BroadcastOp>();
  return steps && steps.getOperand() == step && partners &&
         countsFromZero(partners.getDimensions()) &&
         shapeOf(partners.getOperand()) == ArrayRef(getColumnShape(rows)) &&
         matchRead(partners.getOperand(), pivots) == step;
}

static bool countsAlong(Value x, int64_t dimension) {
  auto count = x.getDefiningOp<IotaOp>();
  return count && count.getDimension() == dimension &&
         holdsIndices(elementOf(x));
}

/// The `lu` whose permutation `x` is, or null.
static LuOp matchPivotLoop(Value x) {
  auto loop = x.getDefiningOp<WhileOp>();
  if (!loop || loop.getNumResults() != 2)
    return {};
  unsigned carry = cast<OpResult>(x).getResultNumber(), counter = 1 - carry;
  Block &body = loop.getBody().front();
  LuOp lu;
  for (auto slice : body.getOps<DynamicSliceOp>())
    lu = lu ? lu : slice.getOperand().getDefiningOp<LuOp>();
  if (!lu || !hasPlainShapes(lu) || shapeOf(x) != shapeOf(lu.getPivots()) ||
      !countsAlong(loop.getInits()[carry], rankOf(x) - 1))
    return {};
  int64_t size = shapeOf(x).back();
  std::optional<int64_t> start = getSplatInteger(loop.getInits()[counter]);
  std::optional<int64_t> stride = toInteger(getCarryStep(loop, counter));
  if (getTripCount(loop) != size ||
      !holdsIndices(elementOf(loop.getInits()[counter])))
    return {};
  Value rows = body.getArgument(carry), next = body.back().getOperand(carry);
  bool matches =
      start == 0 && stride == 1
          ? exchangesElements(next, rows, body.getArgument(counter),
                              lu.getPivots())
          : start == size && stride == -1 &&
                exchangesValues(next, rows, body.back().getOperand(counter),
                                lu.getPivots());
  return matches ? lu : nullptr;
}

/// The keys whose `argsort` is `x`, or null.
static Value matchArgsort(Value x) {
  auto sort = x.getDefiningOp<SortOp>();
  if (!sort || sort.getNumResults() != 2 || x != sort.getResult(1) ||
      sort.getDimension() != rankOf(x) - 1 ||
      !countsAlong(sort.getInputs()[1], rankOf(x) - 1))
    return {};
  Block &comparator = sort.getComparator().front();
  auto less = comparator.back().getOperand(0).getDefiningOp<CompareOp>();
  return less && less.getDirection() == Comparison::LT &&
                 less.getLhs() == comparator.getArgument(0) &&
                 less.getRhs() == comparator.getArgument(1)
             ? sort.getInputs()[0]
             : Value();
}

/// What `x` is unless that is negative, as no permutation is; or null.
static Value matchWrapping(Value x) {
  auto choice = x.getDefiningOp<SelectOp>();
  auto test =
      choice ? choice.getPredicate().getDefiningOp<CompareOp>() : nullptr;
  return test && test.getDirection() == Comparison::LT &&
                 getSplatInteger(test.getRhs()) == 0 &&
                 test.getLhs() == choice.getOnFalse()
             ? test.getLhs()
             : Value();
}

/// With `inResult` in the dimensions of `x`.
static std::optional<Reordering> matchIndices(Value x, int depth = 0) {
  constexpr int kMostDepth = 8;
  Operation *op = x.getDefiningOp();
  if (!op || depth > kMostDepth || !hasPlainShapes(op))
    return std::nullopt;
  if (Value plain = matchWrapping(x))
    return matchIndices(plain, depth + 1);
  if (keepsIndices(dyn_cast<ConvertOp>(op)))
    return matchIndices(op->getOperand(0), depth + 1);
  if (isRearrangement(op)) {
    std::optional<Reordering> order =
        matchIndices(op->getOperand(0), depth + 1);
    if (!order)
      return std::nullopt;
    for (int64_t &dimension : order->inResult) {
      std::optional<int64_t> place =
          dimension < 0 ? dimension : toResultDimension(op, dimension);
      if (!place)
        return std::nullopt;
      dimension = *place;
    }
    return order;
  }
  Value keys = matchArgsort(x);
  Reordering order{matchPivotLoop(keys ? keys : x), bool(keys)};
  if (!order.lu)
    return std::nullopt;
  for (auto [dimension, size] : llvm::enumerate(shapeOf(x)))
    order.inResult.push_back(size == 1 ? -1 : static_cast<int64_t>(dimension));
  return order;
}

std::optional<Reordering> Reordering::of(GatherOp op) {
  Value x = op.getOperand(), indices = op.getStartIndices();
  std::optional<Reordering> order = matchIndices(indices);
  if (!order || !hasPlainShapes(op) || op.getStartIndexMap().size() != 1 ||
      order->inResult.back() < 0)
    return std::nullopt;
  int64_t rows = op.getStartIndexMap()[0];
  Sizes offsets = otherDimensions(rankOf(x), op.getCollapsedSliceDims(),
                                  op.getOperandBatchingDims());
  if (!llvm::is_contained(op.getCollapsedSliceDims(), rows) ||
      shapeOf(x)[rows] != shapeOf(order->lu.getPivots()).back())
    return std::nullopt;

  Sizes listed = otherDimensions(rankOf(indices), op.getIndexVectorDim());
  Sizes batch = otherDimensions(rankOf(op), op.getOffsetDims());
  auto toResult = [&](int64_t dimension) {
    return batch[positionIn(listed, dimension)];
  };
  order->places.assign(rankOf(x), -1);
  for (auto [from, to] : llvm::zip_equal(offsets, op.getOffsetDims()))
    order->places[from] = to;
  for (auto [from, to] : llvm::zip_equal(op.getOperandBatchingDims(),
                                         op.getStartIndicesBatchingDims()))
    order->places[from] = toResult(to);
  for (int64_t &dimension : order->inResult)
    dimension = dimension < 0 ? dimension : toResult(dimension);
  if (llvm::is_contained(order->places, order->inResult.back()))
    return std::nullopt;
  order->places[rows] = order->inResult.back();
  // It must take all of the operand.
  for (auto [size, place] : llvm::zip_equal(shapeOf(x), order->places))
    if (size != (place < 0 ? 1 : shapeOf(op)[place]))
      return std::nullopt;
  for (int64_t dimension : order->inResult) {
    int64_t source = positionIn(order->places, dimension);
    order->inOperand.push_back(dimension < 0 || source == rankOf(x) ? -1
                                                                    : source);
  }
  return order;
}

} // namespace mlir::topt
