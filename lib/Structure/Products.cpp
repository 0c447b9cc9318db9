//===- Products.cpp - Products with a banded factor -----------------------===//
//
// A term that is left out is zero times an element of the other factor, so it
// matters only if that element is not finite, and then the sum is NaN. One pass
// finds the first and last such element in each line of the other factor. The
// results whose band does not hold both are NaN.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

std::array<Factor, 2> Factor::of(DotGeneralOp op) {
  std::array<Factor, 2> factors{
      Factor{op.getLhs(), Sizes(op.getLhsBatchingDimensions()),
             Sizes(op.getLhsContractingDimensions())},
      Factor{op.getRhs(), Sizes(op.getRhsBatchingDimensions()),
             Sizes(op.getRhsContractingDimensions())}};
  int64_t next = std::ssize(factors[0].batching);
  for (Factor &factor : factors) {
    int64_t rank = rankOf(factor.value);
    factor.places.assign(rank, -1);
    for (auto [place, dimension] : llvm::enumerate(factor.batching))
      factor.places[dimension] = static_cast<int64_t>(place);
    for (int64_t dimension :
         otherDimensions(rank, factor.batching, factor.contracting))
      factor.places[dimension] = next++;
  }
  return factors;
}

Value multiply(BandBuilder &b, Type element, const Factor &lhs,
               const Factor &rhs) {
  Sizes shape = entriesAt(shapeOf(lhs.value), lhs.batching);
  for (const Factor *factor : {&lhs, &rhs})
    shape.append(
        entriesAt(shapeOf(factor->value),
                  otherDimensions(rankOf(factor->value), factor->batching,
                                  factor->contracting)));
  return b.make<DotGeneralOp>(RankedTensorType::get(shape, element), lhs.value,
                              rhs.value, lhs.batching, rhs.batching,
                              lhs.contracting, rhs.contracting);
}

namespace {
struct BandedFactor : Factor {
  /// Its column is the contracted dimension, and its row a free one.
  std::optional<KnownBand> band;
  /// Whether the terms outside the band are left out.
  bool skips = false;

  int64_t getTermDimension() const { return contracting[0]; }
  int64_t getResultRow() const { return places[band->row]; }
  bool isNarrow() const { return band && band->isNarrow(shapeOf(value)); }
};
} // namespace

static BandedFactor findBand(BandBuilder &b, const Factor &factor) {
  BandedFactor result{factor, b.known.findZeroBand(factor.value)};
  int64_t terms = result.getTermDimension();
  if (result.band && result.band->spans(terms))
    static_cast<Band &>(*result.band) = result.band->along(terms);
  if (result.band &&
      (result.band->column != terms || !factor.isFree(result.band->row)))
    result.band.reset();
  return result;
}

/// The sum, over the diagonals of `narrow`, of each times a shifted `other`.
static Value multiplyDiagonals(BandBuilder &b, DotGeneralOp op,
                               const BandedFactor &narrow,
                               const BandedFactor &other) {
  Type element = elementOf(op), wide = element;
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32)
    wide = b.rewriter.getF32Type();
  int64_t row = narrow.getResultRow(), terms = other.getTermDimension();
  Value sum;
  for (int64_t offset : narrow.band->getOffsets(shapeOf(narrow.value))) {
    Run run = Run::of(*narrow.band, shapeOf(narrow.value), offset);
    Sizes shape = withSize(shapeOf(op), row, run.length);
    Value diagonal = b.spread(b.convert(b.getRun(narrow.value, run), wide),
                              shape, narrow.places);
    Value shifted =
        b.sliceAlong(other.value, terms, run.firstColumn, run.length);
    shifted = b.broadcast(b.convert(shifted, wide), shape,
                          withSize(other.places, terms, row));
    sum = b.combine(Combine::Add, sum,
                    b.padAlong(b.make<MulOp>(diagonal, shifted), row,
                               run.firstRow, shapeOf(op)[row],
                               makeElement(wide, 0)));
  }
  return sum ? b.convert(sum, element) : b.splat(op, 0);
}

/// The product with the dimensions of `rows` first and in their order, so that
/// it can share its loops with what computes `rows`, as in attention.
static Value multiplyByRows(BandBuilder &b, DotGeneralOp op, Factor rows,
                            Factor other) {
  int64_t leading = rankOf(rows.value) - 2;
  Sizes places(ArrayRef(rows.places).drop_back());
  Sizes shape(shapeOf(rows.value).take_front(leading)), moved;
  for (auto [size, place] : llvm::zip(shapeOf(other.value), other.places)) {
    if (place >= 0 && place < std::ssize(other.batching)) {
      moved.push_back(positionIn(places, place));
      continue;
    }
    moved.push_back(std::ssize(shape));
    shape.push_back(size);
    if (place >= 0)
      places.push_back(place);
  }
  rows.batching = llvm::to_vector(llvm::seq(leading));
  other = {b.broadcast(other.value, shape, moved), rows.batching,
           entriesAt(moved, other.contracting)};
  return b.broadcast(multiply(b, elementOf(op), rows, other), shapeOf(op),
                     places);
}

static Value multiplyBands(BandBuilder &b, DotGeneralOp op, BandedFactor lhs,
                           BandedFactor rhs) {
  for (BandedFactor *factor : {&lhs, &rhs})
    if (factor->skips)
      factor->value = b.mark<TermsOp>(factor->value, *factor->band,
                                      makeElement(elementOf(factor->value), 0));
  const BandedFactor &banded = lhs.skips ? lhs : rhs;
  int64_t last = rankOf(banded.value) - 1;
  if (lhs.skips != rhs.skips && banded.band->column == last &&
      banded.band->row == last - 1)
    return multiplyByRows(b, op, banded, lhs.skips ? rhs : lhs);
  return multiply(b, elementOf(op), lhs, rhs);
}

/// `lines`, which has an element for each line of `factor`, in the result.
static Value toResult(BandBuilder &b, DotGeneralOp op, const Factor &factor,
                      Value lines) {
  return b.spread(lines, shapeOf(op), factor.places);
}

static Value findTainted(BandBuilder &b, const BandedFactor &factor) {
  return factor.band ? findTaintedLines(b, factor.value, *factor.band,
                                        factor.getTermDimension())
                     : Value();
}

static Span findNonFinite(BandBuilder &b, const BandedFactor &factor,
                          bool wantsFirst, bool wantsLast) {
  return findNonFinite(b, factor.value, factor.getTermDimension(),
                       factor.band ? &*factor.band : nullptr, wantsFirst,
                       wantsLast);
}

/// The results in which a skipped zero of `banded` meets what is not finite.
static Value findLostNans(BandBuilder &b, DotGeneralOp op,
                          const BandedFactor &banded,
                          const BandedFactor &other) {
  Band band = *banded.band;
  Span span =
      findNonFinite(b, other, band.isLimited(false), band.isLimited(true));
  band.row = banded.getResultRow();
  return reachesOutside(
      b,
      {toResult(b, op, other, span.first), toResult(b, op, other, span.last)},
      band, shapeOf(op));
}

/// Outside the product of two bands, each element of either factor meets a
/// zero.
static Piece getOutside(BandBuilder &b, DotGeneralOp op,
                        ArrayRef<BandedFactor> factors) {
  Piece outside{makeElement(elementOf(op), 0)};
  if (!isInexact(elementOf(op)))
    return outside;
  for (const BandedFactor &factor : factors) {
    Value flags = findTainted(b, factor);
    if (!b.known.assumeFinite) {
      Value last = findNonFinite(b, factor, false, true).last;
      flags =
          b.either(flags, b.compare(Comparison::GE, last, b.splat(last, 0)));
    }
    if (!flags)
      continue;
    Taint &taint = outside.taints.emplace_back(
        Taint{Taint::Kind::Flag, flags, factor.places});
    for (auto [place, size] : llvm::zip(taint.dimensions, shapeOf(flags)))
      place = size == 1 ? -1 : place;
  }
  return outside;
}

static Band getResultBand(const BandedFactor &lhs, const BandedFactor &rhs) {
  auto add = [](int64_t first, int64_t second, int64_t none) {
    return first == none || second == none
               ? none
               : std::clamp(first + second, -kFar, kFar);
  };
  return {lhs.getResultRow(), rhs.getResultRow(),
          add(lhs.band->low, -rhs.band->high, -kFar),
          add(lhs.band->high, -rhs.band->low, kFar)};
}

static bool keepsValues(Type from, Type to) {
  return from == to ||
         (isa<FloatType>(from) && (to.isF32() || to.isF64()) &&
          from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth());
}

static void explainSaving(DotGeneralOp op, const BandedFactor &factor,
                          bool isLeft) {
  ArrayRef<int64_t> shape = shapeOf(factor.value);
  Band band =
      factor.band->along(std::max(factor.band->row, factor.band->column));
  explain(op.getLoc(),
          "the {0} factor is {1}: {2} of its {3} elements are multiplied",
          isLeft ? "left" : "right", band.describe(shape),
          band.countElements(shape), shape[band.row] * shape[band.column]);
}

Value rewriteProduct(BandBuilder &b, DotGeneralOp op) {
  Type element = elementOf(op);
  if (op.getLhsContractingDimensions().size() != 1 || element.isInteger(1) ||
      !(b.known.lookup(op.getLhs()) || b.known.lookup(op.getRhs())) ||
      !llvm::all_of(op->getOperands(), [&](Value x) {
        return keepsValues(elementOf(x), element) &&
               !x.getDefiningOp<TermsOp>();
      }))
    return {};
  std::array<Factor, 2> plain = Factor::of(op);
  BandedFactor lhs = findBand(b, plain[0]), rhs = findBand(b, plain[1]);
  Value result;
  if (lhs.isNarrow() || rhs.isNarrow()) {
    bool isLeft = lhs.isNarrow();
    BandedFactor &narrow = isLeft ? lhs : rhs;
    narrow.skips = true;
    result = multiplyDiagonals(b, op, narrow, isLeft ? rhs : lhs);
  } else {
    for (BandedFactor *factor : {&lhs, &rhs})
      factor->skips =
          factor->band && factor->band->isWorthSkipping(factor->value);
    if (!lhs.skips && !rhs.skips)
      return {};
    result = multiplyBands(b, op, lhs, rhs);
    if (lhs.band && rhs.band)
      result =
          b.keepBand(result, getResultBand(lhs, rhs), makeElement(element, 0));
  }

  Value nans;
  for (auto [factor, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)}) {
    if (factor->skips)
      explainSaving(op, *factor, factor == &lhs);
    nans = b.either(nans, toResult(b, op, *factor, findTainted(b, *factor)));
    if (factor->band && (factor->skips || !other->isNarrow()) &&
        isInexact(element) && !b.known.assumeFinite)
      nans = b.either(nans, findLostNans(b, op, *factor, *other));
  }
  result = b.spoil(result, nans);
  if (lhs.band && rhs.band) {
    Band band = getResultBand(lhs, rhs);
    Piece outside = getOutside(b, op, {lhs, rhs});
    b.known.record(result, Profile::tabulate(
                               band.row, band.column, {band.low, band.high + 1},
                               [&](int64_t offset) {
                                 return offset < band.low || offset > band.high
                                            ? outside
                                            : Piece();
                               }));
  }
  return result;
}

} // namespace mlir::topt::structure
