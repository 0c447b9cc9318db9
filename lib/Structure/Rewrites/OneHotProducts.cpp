//===- OneHotProducts.cpp - Products that pick or total rows --------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"
#include "Transforms/Analysis/IndexForms.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::topt::structure {

namespace {
/// 1 where a label is the index along `dimension`, and 0 elsewhere.
struct OneHot {
  Value labels;
  /// Where each dimension of the labels lies.
  Sizes places;
  int64_t dimension;
};
} // namespace

static std::optional<OneHot> matchComparison(Value labels, Value classes) {
  auto repeated = labels.getDefiningOp<BroadcastOp>();
  auto count = classes.getDefiningOp<IotaOp>();
  if (!repeated || !count || !holdsIndices(elementOf(classes)))
    return std::nullopt;
  OneHot found{repeated.getOperand(), Sizes(repeated.getDimensions()),
               static_cast<int64_t>(count.getDimension())};
  for (auto [size, place] :
       llvm::zip_equal(shapeOf(found.labels), found.places))
    place = size == 1 ? -1 : place;
  if (llvm::is_contained(found.places, found.dimension))
    return std::nullopt;
  return found;
}

static std::optional<OneHot> matchOneHot(Value x, int depth = 0) {
  constexpr int kMostDepth = 6;
  Operation *op = x.getDefiningOp();
  if (auto test = dyn_cast_if_present<CompareOp>(op);
      test && test.getDirection() == Comparison::EQ) {
    std::optional<OneHot> found = matchComparison(test.getLhs(), test.getRhs());
    return found ? found : matchComparison(test.getRhs(), test.getLhs());
  }
  if (!isa_and_present<ConvertOp, TransposeOp>(op) || depth == kMostDepth ||
      !hasPlainShapes(op))
    return std::nullopt;
  std::optional<OneHot> found = matchOneHot(op->getOperand(0), depth + 1);
  if (auto transpose = dyn_cast<TransposeOp>(op); transpose && found) {
    auto moved = invertPermutationVector(transpose.getPermutation());
    for (int64_t &place : found->places)
      place = place < 0 ? place : moved[place];
    found->dimension = moved[found->dimension];
  }
  return found;
}

/// As i32 in the shape of `factor`, with a single class. All labels that name
/// no class are just outside the range.
static Value getLabels(BandBuilder &b, const OneHot &hot, Value factor) {
  Value labels = hot.labels;
  labels = b.make<ClampOp>(b.splat(labels, -1), labels,
                           b.splat(labels, shapeOf(factor)[hot.dimension]));
  return b.spread(b.convert(labels, b.rewriter.getI32Type()),
                  withSize(shapeOf(factor), hot.dimension, 1), hot.places);
}

/// `x`, whose dimensions lie at `places` in the result.
static Value arrange(BandBuilder &b, Value x, ArrayRef<int64_t> places) {
  return b.transpose(x, invertPermutationVector(places));
}

/// A zero has met a value that is not finite, unless all of those have the
/// label `own`.
static Value restoreNans(BandBuilder &b, Value result, const Span &labels,
                         const Factor &dense, Value own) {
  auto spread = [&](Value end) {
    return b.spread(end, shapeOf(result), dense.places);
  };
  Value isBefore = b.compare(Comparison::LT, spread(labels.first), own);
  Value isAfter = b.compare(Comparison::GT, spread(labels.last), own);
  return b.spoil(result, b.either(isBefore, isAfter));
}

static bool checksNans(BandBuilder &b, DotGeneralOp op) {
  return isInexact(elementOf(op)) && !b.known.assumeFinite;
}

/// The sum runs over the classes.
static Value pickRows(BandBuilder &b, DotGeneralOp op, const Factor &sparse,
                      const Factor &dense, Value labels) {
  int64_t terms = dense.contracting[0], vector = sparse.contracting[0];
  Value table = b.convert(dense.value, elementOf(op));
  Sizes box(shapeOf(table)), places;
  for (int64_t dimension :
       llvm::concat<const int64_t>(dense.batching, dense.contracting))
    box[dimension] = 1;
  llvm::copy_if(sparse.places, std::back_inserter(places),
                [](int64_t place) { return place >= 0; });
  auto listed = std::ssize(places);
  places.append(dense.getFreePlaces());
  // A gather lists the dimensions of its operand in order.
  Sizes batching = dense.batching;
  llvm::sort(batching);
  Sizes partners = llvm::map_to_vector(batching, [&](int64_t dimension) {
    return sparse.batching[dense.places[dimension]];
  });
  Value rows = b.make<GatherOp>(
      table, labels, llvm::to_vector(llvm::seq(listed, rankOf(op))),
      ArrayRef(terms), batching, partners, ArrayRef(terms), vector, box);

  Value own = b.spread(labels, shapeOf(op), sparse.places);
  Value isNegative = b.compare(Comparison::LT, own, 0);
  Value isBeyond = b.compare(Comparison::GE, own, shapeOf(table)[terms]);
  Value picksNone = b.either(isNegative, isBeyond);
  rows = arrange(b, rows, places);
  rows = b.make<SelectOp>(picksNone, b.splat(rows, 0), rows);
  if (!checksNans(b, op))
    return rows;
  Span span = findSpan(b, b.isNotFinite(table), terms, {.low = 0, .high = 0});
  return restoreNans(b, rows, span, dense, own);
}

/// The sum runs over the labels.
static Value totalRows(BandBuilder &b, DotGeneralOp op, const Factor &sparse,
                       const Factor &dense, Value labels, int64_t classes) {
  // The labels, and the rows, get the batch first and then the terms.
  Sizes inLabels = sparse.batching, inRows = dense.batching;
  inLabels.append(sparse.contracting);
  inRows.append(dense.contracting);
  Sizes toDense(rankOf(labels), -1), order = inRows;
  for (auto [from, to] : llvm::zip_equal(inLabels, inRows))
    toDense[from] = to;
  order.append(dense.getFreeDimensions());
  inLabels.push_back(classes);

  Value terms = b.convert(dense.value, elementOf(op));
  Type wide = getArithmeticType(elementOf(op));
  Value rows = b.transpose(b.convert(terms, wide), order);
  auto batch = llvm::to_vector(llvm::seq(std::ssize(sparse.batching)));
  Sizes places(batch);
  places.push_back(sparse.places[classes]);
  places.append(dense.getFreePlaces());
  int64_t along = std::ssize(batch), listed = std::ssize(inRows);
  Value zeros = b.constant(entriesAt(shapeOf(op), places), wide);
  auto scatter =
      b.make<ScatterOp>(zeros, b.transpose(labels, inLabels), rows,
                        llvm::to_vector(llvm::seq(listed, rankOf(rows))),
                        ArrayRef(along), batch, batch, ArrayRef(along), listed);
  Block *body = b.rewriter.createBlock(&scatter.getCombiner());
  auto scalar = RankedTensorType::get({}, wide);
  body->addArguments({scalar, scalar}, {op.getLoc(), op.getLoc()});
  b.make<YieldOp>(
      b.combine(Combine::Add, body->getArgument(0), body->getArgument(1)));
  b.rewriter.setInsertionPointAfter(scatter);

  Value totals =
      b.convert(arrange(b, scatter.getResult(0), places), elementOf(op));
  if (!checksNans(b, op))
    return totals;
  Value flags = b.isNotFinite(terms);
  labels = b.spread(labels, shapeOf(terms), toDense);
  auto keepFlagged = [&](Combine kind) -> Value {
    return b.make<SelectOp>(
        flags, labels, b.splat(labels, getNeutral(kind, elementOf(labels))));
  };
  SmallVector<Value> ends =
      b.reduceEach({keepFlagged(Combine::Min), keepFlagged(Combine::Max)},
                   {Combine::Min, Combine::Max}, dense.contracting);
  return restoreNans(b, totals, {ends[0], ends[1]}, dense,
                     b.iota(shapeOf(op), sparse.places[classes]));
}

Value multiplyOneHot(BandBuilder &b, DotGeneralOp op) {
  // A product does some dozens of terms in the time of one of these moves, and
  // the check for NaNs takes as long as a few rows of it.
  constexpr int64_t kLeastClasses = 64, kLeastLabels = 16;
  std::array<Factor, 2> factors = Factor::of(op);
  if (elementOf(op).isInteger(1) || isa<ComplexType>(elementOf(op)))
    return {};
  for (auto [side, sparse] : llvm::enumerate(factors)) {
    std::optional<OneHot> hot = matchOneHot(sparse.value);
    if (!hot)
      continue;
    int64_t classes = shapeOf(sparse.value)[hot->dimension];
    int64_t batch = ShapedType::getNumElements(
        entriesAt(shapeOf(sparse.value), sparse.batching));
    bool picks = sparse.contracting == Sizes{hot->dimension};
    bool totals = sparse.getFreeDimensions() == Sizes{hot->dimension};
    if (!(picks || totals) || classes < kLeastClasses ||
        countOf(sparse.value) < kLeastLabels * classes * batch)
      continue;
    explain(op.getLoc(),
            "the {0} factor is one-hot in {1} classes: rows are {2}",
            side == 0 ? "left" : "right", classes,
            picks ? "picked" : "added by class");
    Value labels = getLabels(b, *hot, sparse.value);
    const Factor &dense = factors[1 - side];
    return picks ? pickRows(b, op, sparse, dense, labels)
                 : totalRows(b, op, sparse, dense, labels, hot->dimension);
  }
  return {};
}

} // namespace mlir::topt::structure
