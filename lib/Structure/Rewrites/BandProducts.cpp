//===- BandProducts.cpp - Products with a banded factor -------------------===//
//
// A term that is left out is zero times an element of the other factor, so it
// matters only if that element is not finite, and then the sum is NaN. One pass
// finds the first and last such element in each line of the other factor. The
// results whose band does not hold both are NaN.
//
//===----------------------------------------------------------------------===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

static bool isNarrow(const BandedFactor &factor) {
  return factor.band && isNarrow(factor.value, *factor.band);
}

static bool isWorthSkipping(const BandedFactor &factor) {
  return factor.band && factor.band->isWorthSkipping(factor.value);
}

/// The sum of what `getTerm` makes of each diagonal of `narrow` at `offsets`,
/// and of the part of `other` that it meets, in the dimensions of the result.
static Value sumDiagonals(BandBuilder &b, DotGeneralOp op,
                          const BandedFactor &narrow, const BandedFactor &other,
                          ArrayRef<int64_t> offsets,
                          function_ref<Value(const Run &, Value)> getTerm) {
  int64_t row = narrow.getResultRow(), terms = other.getTermDimension();
  Value sum;
  for (int64_t offset : offsets) {
    Run run = Run::of(*narrow.band, shapeOf(narrow.value), offset);
    Value term =
        getTerm(run, b.broadcast(b.sliceAlong(other.value, terms,
                                              run.firstColumn, run.length),
                                 withSize(shapeOf(op), row, run.length),
                                 withSize(other.places, terms, row)));
    sum = b.combine(Combine::Add, sum,
                    b.padAlong(term, row, run.firstRow, shapeOf(op)[row]));
  }
  return sum;
}

static Value multiplyDiagonals(BandBuilder &b, DotGeneralOp op,
                               const BandedFactor &narrow,
                               const BandedFactor &other,
                               ArrayRef<int64_t> offsets) {
  Type wide = getArithmeticType(elementOf(op));
  Value sum = sumDiagonals(
      b, op, narrow, other, offsets, [&](const Run &run, Value shifted) {
        Value diagonal = b.spread(b.convert(b.getRun(narrow.value, run), wide),
                                  shapeOf(shifted), narrow.places);
        return b.make<MulOp>(diagonal, b.convert(shifted, wide));
      });
  return sum ? b.convert(sum, elementOf(op)) : b.splat(op, 0);
}

/// The diagonals of `factor` that may not be zero, if they are few and there
/// are zeros between them, as in a stencil of two dimensions. Sets its band's
/// axes.
static Sizes findScatteredDiagonals(KnownElements &known,
                                    BandedFactor &factor) {
  constexpr size_t kMostListed = 64;
  const Profile *found = known.lookup(factor.value);
  int64_t terms = factor.getTermDimension();
  if (!found || !Band{found->row, found->column}.spans(terms))
    return {};
  Profile profile = found->along(terms);
  Band axes{profile.row, profile.column};
  Piece zero{zeroOf(factor.value)};
  Sizes offsets, firsts = profile.getFirsts();
  firsts.push_back(kFar);
  for (auto [segment, end] :
       llvm::zip(profile.segments, llvm::drop_begin(firsts)))
    for (int64_t offset :
         Band{axes.row, axes.column, segment.first, end - 1}.getOffsets(
             shapeOf(factor.value))) {
      if (segment.piece == zero || offsets.size() == kMostListed)
        break;
      offsets.push_back(offset);
    }
  if (offsets.empty() ||
      offsets.back() - offsets.front() < 2 * std::ssize(offsets) ||
      !factor.isFree(axes.row) ||
      !isWorthUnrolling(factor.value, axes, std::ssize(offsets)))
    return {};
  factor.band = KnownBand{axes};
  return offsets;
}

/// A result is NaN if its line of `other` has more elements that are not finite
/// than the diagonals meet.
static Value multiplyScattered(BandBuilder &b, DotGeneralOp op,
                               const BandedFactor &sparse, BandedFactor other,
                               ArrayRef<int64_t> offsets) {
  Value result = multiplyDiagonals(b, op, sparse, other, offsets);
  if (!isInexact(elementOf(op)) || b.known.assumeFinite)
    return result;
  other.value = b.convert(b.isNotFinite(other.value), b.rewriter.getI32Type());
  Value met = sumDiagonals(b, op, sparse, other, offsets,
                           [](const Run &, Value flags) { return flags; });
  Value all = b.reduce(other.value, Combine::Add, other.getTermDimension());
  return b.spoil(
      result,
      b.compare(Comparison::GT, b.spread(all, shapeOf(op), other.places), met));
}

static Value rewriteScattered(BandBuilder &b, DotGeneralOp op,
                              std::array<BandedFactor, 2> factors) {
  for (unsigned side : {0, 1}) {
    BandedFactor &factor = factors[side], &other = factors[1 - side];
    if (isNarrow(factor) || other.band)
      continue;
    Sizes offsets = findScatteredDiagonals(b.known, factor);
    if (offsets.empty())
      continue;
    explain(op.getLoc(),
            "the {0} factor is zero but for {1} diagonals: only they are "
            "multiplied",
            side == 0 ? "left" : "right", offsets.size());
    return multiplyScattered(b, op, factor, other, offsets);
  }
  return {};
}

/// With both bands packed, and the result too: c[i, t] is the sum over s of
/// a[i, s] b[i + s, t - s].
static Value multiplyPacked(BandBuilder &b, DotGeneralOp op, BandedFactor lhs,
                            BandedFactor rhs) {
  Band left = *lhs.band, right = rhs.band->along(rhs.band->row);
  Band result{lhs.getResultRow(), rhs.getResultRow()};
  int64_t leftLow = *left.getOffsets(shapeOf(lhs.value)).begin();
  int64_t rightLow = *right.getOffsets(shapeOf(rhs.value)).begin();
  lhs.value = packBand(b, lhs.value, left);
  rhs.value = packBand(b, rhs.value, right);
  int64_t terms = shapeOf(lhs.value)[left.column];
  int64_t width = terms + shapeOf(rhs.value)[right.column] - 1;

  // The right factor gets `i` as a last dimension.
  int64_t i = rankOf(rhs.value);
  Sizes shape(shapeOf(rhs.value));
  shape.push_back(shapeOf(lhs.value)[left.row]);
  rhs.value = b.stretch(rhs.value, shape);
  rhs.value = b.shear(rhs.value, {i, right.row}, terms, 1, leftLow);
  rhs.value = b.shear(rhs.value, right, width, -1, 0);

  Sizes places = llvm::to_vector(llvm::seq(std::ssize(lhs.batching)));
  places.push_back(result.row);
  lhs.batching.push_back(left.row);
  rhs.batching.push_back(i);
  places.append(lhs.getFreePlaces());
  places.append(rhs.getFreePlaces());
  Value packed =
      b.broadcast(b.multiply(elementOf(op), lhs, rhs),
                  withSize(shapeOf(op), result.column, width), places);
  return b.shear(packed, result, shapeOf(op)[result.column], -1,
                 -(leftLow + rightLow));
}

/// On the product kernel, which skips the tiles outside the bands.
static Value multiplyTiles(BandBuilder &b, DotGeneralOp op, BandedFactor lhs,
                           BandedFactor rhs) {
  for (BandedFactor *factor : {&lhs, &rhs}) {
    if (!isWorthSkipping(*factor))
      continue;
    Value &x = factor->value;
    if (isWorthPacking(x, *factor->band)) {
      Value packed;
      {
        // There it is computed once, although the product is in a loop.
        OpBuilder::InsertionGuard guard(b.rewriter);
        b.rewriter.setInsertionPointAfterValue(x);
        packed = b.pack(x, *factor->band);
      }
      x = b.unpack(packed, *factor->band, shapeOf(x));
    }
    x = b.mark<TermsOp>(x, *factor->band, zeroOf(x));
  }
  Value result = b.multiply(elementOf(op), lhs, rhs);
  if (!lhs.band || !rhs.band)
    return result;
  return b.keepBand(result, getProductBand(lhs, rhs));
}

/// The results in which a skipped zero of `banded` meets what is not finite.
static Value findLostNans(BandBuilder &b, DotGeneralOp op,
                          const BandedFactor &banded,
                          const BandedFactor &other) {
  Band band = *banded.band;
  Span span = findSpan(b, b.isNotFinite(other.value), other.getTermDimension(),
                       band, other.band ? &*other.band : nullptr);
  for (Value *end : {&span.first, &span.last})
    *end = b.spread(*end, shapeOf(op), other.places);
  band.row = banded.getResultRow();
  return reachesOutside(b, span, band, shapeOf(op));
}

Value sumProductsOver(BandBuilder &b, DotGeneralOp op, size_t kept) {
  std::array<Factor, 2> factors = Factor::of(op);
  if (elementOf(op.getLhs()) != elementOf(op.getRhs()) ||
      elementOf(op).isInteger(1))
    return {};
  // The products are stored, so must not outgrow their factors.
  int64_t products = factors[0].countTerms() /
                     shapeOf(op.getLhs())[factors[0].contracting[kept]];
  if (countOf(op) > (countOf(op.getLhs()) + countOf(op.getRhs())) / products)
    return {};
  int64_t batch = std::ssize(factors[0].batching);
  for (Factor &factor : factors) {
    int64_t terms = factor.contracting[kept];
    llvm::erase(factor.contracting, terms);
    factor.batching.append(std::exchange(factor.contracting, {terms}));
  }
  Value each =
      b.multiply(getArithmeticType(elementOf(op)), factors[0], factors[1]);
  if (Value banded = rewriteProduct(b, each.getDefiningOp<DotGeneralOp>()))
    each = banded;
  Value sum = b.reduce(
      each, Combine::Add,
      llvm::to_vector(llvm::seq(batch, std::ssize(factors[0].batching))));
  return b.convert(b.reshape(sum, shapeOf(op)), elementOf(op));
}

/// For a product over several dimensions, of which a band has one: a sum of
/// products over that one.
static Value sumProducts(BandBuilder &b, DotGeneralOp op) {
  std::array<Factor, 2> factors = Factor::of(op);
  std::optional<size_t> kept;
  for (const Factor &factor : factors) {
    std::optional<KnownBand> band = b.known.findZeroBand(factor.value);
    if (!band || !band->isWorthSkipping(factor.value) ||
        elementOf(factor.value) != elementOf(op))
      continue;
    for (auto [i, terms] : llvm::enumerate(factor.contracting))
      if (band->spans(terms) && factor.isFree(band->along(terms).row))
        kept = i;
  }
  return kept ? sumProductsOver(b, op, *kept) : Value();
}

/// Whether the result has a slim band, of too many diagonals to unroll.
static bool areWorthPacking(const BandedFactor &lhs, const BandedFactor &rhs) {
  int64_t diagonals = -1;
  for (const BandedFactor *factor : {&lhs, &rhs}) {
    ArrayRef<int64_t> shape = shapeOf(factor->value);
    // A single diagonal only scales the other factor.
    if (!factor->band || !factor->band->isSlim(shape) ||
        factor->band->getOffsets(shape).size() < 2)
      return false;
    diagonals += std::ssize(factor->band->getOffsets(shape));
  }
  return diagonals > kFewDiagonals;
}

Value rewriteProduct(BandBuilder &b, DotGeneralOp op) {
  if (op.getLhsContractingDimensions().size() > 1)
    return sumProducts(b, op);
  auto factors = b.known.findFactorBands(op);
  if (!factors)
    return {};
  if (Value result = rewriteScattered(b, op, *factors))
    return result;
  const auto &[lhs, rhs] = *factors;
  // Whether the terms outside the band of each factor are left out.
  std::array<bool, 2> skips{isWorthSkipping(lhs), isWorthSkipping(rhs)};
  Value result;
  if (areWorthPacking(lhs, rhs)) {
    skips = {true, true};
    result = multiplyPacked(b, op, lhs, rhs);
  } else if (isNarrow(lhs) || isNarrow(rhs)) {
    bool isLeft = isNarrow(lhs);
    skips = {isLeft, !isLeft};
    const BandedFactor &narrow = isLeft ? lhs : rhs;
    result = multiplyDiagonals(
        b, op, narrow, isLeft ? rhs : lhs,
        llvm::to_vector(narrow.band->getOffsets(shapeOf(narrow.value))));
  } else if (skips[0] || skips[1]) {
    result = multiplyTiles(b, op, lhs, rhs);
  } else {
    return multiplyBlocks(b, op);
  }

  Value nans;
  for (unsigned side : {0, 1}) {
    const BandedFactor &factor = (*factors)[side],
                       &other = (*factors)[1 - side];
    if (!factor.band)
      continue;
    if (skips[side])
      explain(op.getLoc(), "the {0} factor is {1} are multiplied",
              side == 0 ? "left" : "right",
              factor.band->describeWithCount(shapeOf(factor.value)));
    Value tainted = findTaintedLines(b, factor.value, *factor.band);
    nans = b.either(nans, b.spread(tainted, shapeOf(op), factor.places));
    if ((skips[side] || !isNarrow(other)) && isInexact(elementOf(op)) &&
        !b.known.assumeFinite)
      nans = b.either(nans, findLostNans(b, op, factor, other));
  }
  result = b.spoil(result, nans);
  if (const Profile *profile = b.known.lookup(op))
    b.known.record(result, *profile);
  return result;
}

} // namespace mlir::topt::structure
