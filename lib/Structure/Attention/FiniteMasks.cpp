//===- FiniteMasks.cpp - Masks that hide an element only while it is small ===//
//
// A score of -1e9 counts for nothing in a softmax unless its row has none much
// larger, and `mask * x` is zero unless `x` overflows. A cheap test at run time
// rules that out, and opens the band to the whole matrix if it cannot. So the
// same code serves both cases. Inputs that are not finite leave the band as it
// is, and put NaN in the results that they would have reached.
//
//===----------------------------------------------------------------------===//

#include "Structure/Attention/Attention.h"
#include "Support/Remarks.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::topt::structure {

/// `band` if `guard` holds, and else the whole matrix.
static Band guardBand(BandBuilder &b, const Band &band, Value guard) {
  Band guarded{band.row, band.column};
  for (bool above : {false, true}) {
    if (!band.isLimited(above))
      continue;
    Value edge = b.getEdge(band, above);
    guarded.limits.push_back(
        {above,
         b.make<SelectOp>(guard, edge, b.index({}, above ? kFar : -kFar))});
  }
  return guarded;
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

namespace {
/// Scores that are at most `floor` plus the magnitudes of the `addends` outside
/// a band, or else tainted.
struct MaskedScores {
  KnownBand band;
  double floor;
  SmallVector<Value> addends = {};
  /// Whether a `max` or a `min` may hide an infinity of theirs.
  bool isClipped = false;
};
} // namespace

static std::optional<MaskedScores> findMask(BandBuilder &b, Value x,
                                            int depth = 0) {
  constexpr int kMostDepth = 5;
  constexpr double kHighestFloor = -1000;
  for (const Piece &piece : b.known.getOuterPieces(x)) {
    double floor = cast<FloatAttr>(piece.value).getValueAsDouble();
    if (!(floor <= kHighestFloor))
      continue;
    KnownBand band = *b.known.findBand(x, piece.value);
    if (!band.hasDenseTaint())
      return MaskedScores{band, floor};
  }
  Operation *op = x.getDefiningOp();
  if (!op || depth == kMostDepth)
    return std::nullopt;
  auto least =
      isa<MaxOp>(op)
          ? cast_if_present<FloatAttr>(getSplatElement(op->getOperand(1)))
          : nullptr;
  if (double scale = getScale(op); scale > 0 || least) {
    std::optional<MaskedScores> mask =
        findMask(b, op->getOperand(0), depth + 1);
    if (!mask)
      return std::nullopt;
    double floor = least ? std::max(least.getValueAsDouble(), mask->floor)
                         : mask->floor * scale;
    if (!(floor <= kHighestFloor) ||
        (std::isinf(floor) && !std::isinf(mask->floor)))
      return std::nullopt;
    mask->floor = floor;
    mask->isClipped |= bool(least);
    SmallVector<Value> operands(op->getOperands());
    for (Value &addend : mask->addends) {
      operands[0] = addend;
      addend = least ? addend : b.repeat(op, operands);
    }
    return mask;
  }
  if (!isa<AddOp, MinOp, SubOp>(op))
    return std::nullopt;
  std::array<Value, 2> terms{op->getOperand(0), op->getOperand(1)};
  if (isa<SubOp>(op))
    terms[1] = b.make<NegOp>(terms[1]);
  for (unsigned side : {0, 1})
    if (auto mask = findMask(b, terms[side], depth + 1)) {
      mask->addends.push_back(terms[1 - side]);
      mask->isClipped |= isa<MinOp>(op);
      return mask;
    }
  return std::nullopt;
}

/// Flags the rows in which `x` has a NaN or plus infinity. Null if it cannot.
static Value findLostRows(BandBuilder &b, Value x, int64_t column) {
  Value extremes = findExtremes(b, x, column);
  if (!extremes)
    return {};
  Value infinity = b.splat(extremes, makeInexact(elementOf(x), INFINITY));
  Value isBelow = b.compare(Comparison::LT, extremes, infinity);
  return b.reduce(b.make<NotOp>(isBelow), Combine::Max, column);
}

/// Flags the rows that may have no score above `ceiling`, by those on a
/// diagonal that meets every row.
static Value findLowRows(BandBuilder &b, Value x, const MaskedScores &mask,
                         int64_t offset, Value ceiling) {
  // An infinite key takes one score of a row down with it.
  bool needsTwo = !mask.addends.empty();
  Band witnesses{mask.band.row, mask.band.column, offset - needsTwo, offset};
  // Its last bits do not matter, so it never has to be read from the scores.
  Derivatives apart;
  BandBuilder rough(b.rewriter, &*b.rewriter.getInsertionPoint(), b.known,
                    apart);
  Value least = reduceLines(rough, x, witnesses, Combine::Max);
  ceiling = b.broadcast(b.convert(ceiling, elementOf(x)), shapeOf(least));
  return b.compare(Comparison::LE, least, ceiling);
}

void guardSoftmax(BandBuilder &b, ReduceOp op) {
  std::optional<Softmax> softmax = Softmax::of(op);
  Value x = op.getInputs()[0];
  std::optional<MaskedScores> mask = softmax ? findMask(b, x) : std::nullopt;
  if (!mask || !mask->band.spans(op.getDimensions()[0]) ||
      !mask->band.isWorthSkipping(x))
    return;
  ArrayRef<int64_t> shape = shapeOf(x);
  int64_t column = op.getDimensions()[0];
  const KnownBand &band = mask->band = mask->band.along(column);
  Band usual = band.getUsual();
  int64_t witness = std::min(usual.high, shape[column] - shape[band.row]);
  bool isAbsolute = std::isinf(mask->floor);
  if (isAbsolute ? mask->addends.empty()
                 : witness < std::max<int64_t>(usual.low, 0))
    return;

  // Where the maximum is not finite, another shift may be as low as 0.
  bool mustUnderflow = !softmax->shiftsByMaximum && !isAbsolute;
  bool mayLoseRows = softmax->isOnlyNormalized && !mask->isClipped;
  if ((band.isTainted() && !mayLoseRows) ||
      (mustUnderflow && mask->floor + softmax->underflow > 0) ||
      !llvm::all_of(mask->addends, [&](Value addend) {
        return canEstimate(addend, band.row, column);
      }))
    return;

  // The factors of 2 leave room for rounding.
  Value ceiling = b.real(mask->floor / 2 + softmax->underflow);
  Value lost = findTaintedLines(b, x, band);
  for (Value addend : mask->addends) {
    Value rows = mayLoseRows && !b.known.assumeFinite
                     ? findLostRows(b, addend, column)
                     : Value();
    Value bound = boundMagnitude(b, addend, /*skipsNonFinite=*/bool(rows));
    ceiling = b.make<AddOp>(ceiling, b.make<AddOp>(bound, bound));
    if (rows)
      lost = b.either(lost, b.make<AndOp>(rows, b.broadcast(b.isFinite(bound),
                                                            shapeOf(rows))));
  }
  Value guard;
  if (isAbsolute) {
    guard = b.compare(Comparison::EQ, ceiling, b.real(-INFINITY));
  } else {
    Value isLow = findLowRows(b, x, *mask, witness, ceiling);
    if (lost)
      isLow = b.make<AndOp>(isLow, b.make<NotOp>(lost));
    guard = b.make<NotOp>(b.reduceAll(isLow, Combine::Max));
    // A masked NaN is not low either, and only the ceiling shows it.
    guard = b.make<AndOp>(guard, b.isFinite(ceiling));
  }
  if (mustUnderflow && !mask->addends.empty())
    guard = b.make<AndOp>(guard, b.compare(Comparison::LE, ceiling, b.real(0)));
  explain(op.getLoc(),
          "the mask of this softmax is {0}: scores outside it are skipped "
          "unless a check finds that they may count",
          band.describe(shape));
  Value masked = b.keepBand(x, guardBand(b, band, guard),
                            makeInexact(elementOf(x), -INFINITY));
  op->setOperand(0, masked);

  OpBuilder::InsertionGuard restore(b.rewriter);
  if (Value maximum = op.getResult(0); lost) {
    OpOperand &use = *maximum.use_begin();
    b.rewriter.setInsertionPoint(use.getOwner());
    use.set(b.spoil(maximum, b.reshape(lost, shapeOf(maximum))));
  }
  for (ArrayRef<Operation *> path : softmax->paths) {
    b.rewriter.setInsertionPoint(path.back());
    IRMapping copies;
    copies.map(x, masked);
    for (Operation *step : path.drop_back())
      b.rewriter.clone(*step, copies);
    path.back()->setOperand(0, copies.lookup(path.back()->getOperand(0)));
  }
}

//===----------------------------------------------------------------------===//
// Products times masks
//===----------------------------------------------------------------------===//

/// Whether `x` is read only through selects that keep no more than `band`.
static bool isMaskedAgain(BandBuilder &b, Value x, const Band &band) {
  return llvm::all_of(x.getUses(), [&](OpOperand &use) {
    auto select = dyn_cast<SelectOp>(use.getOwner());
    // A mask that comes later has yet to be rewritten, so is not looked at.
    Operation *mask = select ? select.getPredicate().getDefiningOp() : nullptr;
    if (!mask || mask->getBlock() != x.getParentBlock() ||
        !mask->isBeforeInBlock(x.getDefiningOp()))
      return false;
    std::optional<KnownBand> kept =
        b.known.findBand(select.getPredicate(),
                         b.rewriter.getBoolAttr(use.getOperandNumber() == 2));
    Band usual = band.getUsual();
    return kept && kept->row == band.row && kept->column == band.column &&
           kept->low >= usual.low && kept->high <= usual.high &&
           kept->limits.size() >= usual.limits.size();
  });
}

Value guardMaskedProduct(BandBuilder &b, MulOp op) {
  if (!isa<FloatType>(elementOf(op)))
    return {};
  for (unsigned side : {0, 1}) {
    std::optional<KnownBand> band = b.known.findZeroBand(op->getOperand(side));
    Value scores = op->getOperand(1 - side);
    if (!band || !band->getCommonTaints() || band->hasDenseTaint() ||
        !band->isWorthSkipping(op) || b.known.lookup(scores) ||
        !findProduct(scores, band->row, band->column) ||
        isMaskedAgain(b, op, *band) ||
        !(b.known.assumeFinite || canEstimate(scores, band->row, band->column)))
      continue;
    Band kept = *band;
    Piece outside{zeroOf(op), *band->getCommonTaints()};
    if (!b.known.assumeFinite) {
      std::optional<Taints> causes = findNonFiniteCauses(scores);
      outside.taints.append(causes.value_or(Taints()));
      Value bound = boundMagnitude(b, scores, /*skipsNonFinite=*/bool(causes));
      kept = guardBand(b, kept, b.isFinite(bound));
    }
    Value zeros = b.splat(op, outside.value);
    for (const Taint &taint : outside.taints)
      zeros = b.spoil(zeros, findTainted(b, taint, rankOf(op)));
    Value mask = b.getMask(kept, shapeOf(op));
    Value result =
        b.make<SelectOp>(mask, b.repeat(op, op->getOperands()), zeros);
    b.known.record(result, Profile::around(kept, outside));
    return result;
  }
  return {};
}

} // namespace mlir::topt::structure
