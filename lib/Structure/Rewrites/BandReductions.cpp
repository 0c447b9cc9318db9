//===- BandReductions.cpp - Reductions over a band, and over its taints ---===//

#include "Structure/Rewrites/Rewrites.h"
#include "Support/Remarks.h"

namespace mlir::topt::structure {

/// Up to `most`.
static int64_t countAddends(Value x, int64_t most) {
  SmallVector<Value> pending{x};
  int64_t count = 1;
  while (!pending.empty() && count < most) {
    Operation *op = pending.pop_back_val().getDefiningOp();
    if (isa_and_present<AddOp, SubOp>(op))
      ++count;
    else if (!isa_and_present<DivOp, MulOp, NegOp, TransposeOp>(op) ||
             --most == 0)
      continue;
    pending.append(op->operand_begin(), op->operand_end());
  }
  return count;
}

bool isWorthUnrolling(Value x, const Band &axes, int64_t diagonals) {
  // Each diagonal takes code of its own. Only a huge matrix repays that, or one
  // that has been written a diagonal at a time.
  constexpr int64_t kMost = 33, kHugeElements = int64_t{1} << 26;
  return diagonals <= kFewDiagonals ||
         (diagonals <= kMost &&
          (shapeOf(x)[axes.row] * shapeOf(x)[axes.column] >= kHugeElements ||
           countAddends(x, 4 * kMost) >= diagonals));
}

bool isNarrow(Value x, const Band &band) {
  return isWorthUnrolling(x, band, std::ssize(band.getOffsets(shapeOf(x))));
}

bool isWorthPacking(Value x, const Band &band) {
  // Scores are streamed instead.
  if (!band.isSlim(shapeOf(x)) || findProduct(x, band.row, band.column))
    return false;
  // A masked argument is read where it lies.
  while (auto select = x.getDefiningOp<SelectOp>()) {
    bool masksIfTrue = bool(getSplatElement(select.getOnTrue()));
    if (!masksIfTrue && !getSplatElement(select.getOnFalse()))
      break;
    x = masksIfTrue ? select.getOnFalse() : select.getOnTrue();
  }
  if (auto part = x.getDefiningOp<BandPartOp>())
    x = part.getInput();
  return !isa<BlockArgument>(x);
}

Value packBand(BandBuilder &b, Value x, const Band &band, Attribute padding) {
  if (!isNarrow(x, band))
    return b.pack(x, band, padding);
  SmallVector<Value> diagonals;
  for (int64_t offset : band.getOffsets(shapeOf(x)))
    diagonals.push_back(b.getDiagonal(x, band, offset, padding));
  return b.make<ConcatenateOp>(diagonals, band.column);
}

Value reduceLines(BandBuilder &b, Value x, const Band &band, Combine kind) {
  ArrayRef<int64_t> shape = shapeOf(x);
  Attribute neutral = getNeutral(kind, elementOf(x));
  bool isUnrolled = isNarrow(x, band);
  if (!isUnrolled && !isWorthPacking(x, band))
    return b.reduce(band.isWorthSkipping(x) ? b.mark<TermsOp>(x, band, neutral)
                                            : b.keepBand(x, band, neutral),
                    kind, band.column);
  if (!band.limits.empty())
    x = b.keepBand(x, band, neutral);
  if (!isUnrolled)
    return b.reduce(b.pack(x, band, neutral), kind, band.column);
  Value total;
  for (int64_t offset : band.getOffsets(shape))
    total = b.combine(kind, total, b.getDiagonal(x, band, offset, neutral));
  return total ? total
               : b.constant(withSize(shape, band.column, 1), elementOf(x),
                            neutral);
}

Span findSpan(BandBuilder &b, Value flags, int64_t dimension,
              const Band &wanted, const Band *within) {
  ArrayRef<int64_t> shape = shapeOf(flags);
  SmallVector<Combine> kinds;
  if (wanted.isLimited(false))
    kinds.push_back(Combine::Min);
  if (wanted.isLimited(true))
    kinds.push_back(Combine::Max);
  Value positions = b.iota(shape, dimension);
  SmallVector<Value> ends;
  for (Combine kind : kinds)
    ends.push_back(b.make<SelectOp>(
        flags, positions,
        b.splat(positions, getNeutral(kind, elementOf(positions)))));
  // One pass finds both, but only lines side by side fill its lanes.
  constexpr int64_t kLeastLines = 8;
  if (!within && kinds.size() == 2 &&
      countOf(flags) / shape[dimension] >= kLeastLines)
    ends = b.reduceEach(ends, kinds, dimension);
  else
    for (auto [end, kind] : llvm::zip(ends, kinds))
      end = within ? reduceLines(b, end, within->along(dimension), kind)
                   : b.reduce(end, kind, dimension);
  return {wanted.isLimited(false) ? ends.front() : Value(),
          wanted.isLimited(true) ? ends.back() : Value()};
}

Value reachesOutside(BandBuilder &b, const Span &span, const Band &band,
                     ArrayRef<int64_t> shape) {
  Value flags;
  for (bool above : {false, true}) {
    Value end = above ? span.last : span.first;
    if (!end || !band.isLimited(above))
      continue;
    Value edge = b.broadcast(b.getEdge(band, above), shape);
    edge = b.make<AddOp>(b.iota(shape, band.row), edge);
    flags = b.either(flags, b.compare(above ? Comparison::GT : Comparison::LT,
                                      b.stretch(end, shape), edge));
  }
  return flags;
}

Value findNonFiniteLines(BandBuilder &b, Value x, int64_t dimension) {
  Value earlier = b.made.nonFiniteLines.lookup({x, dimension});
  if (earlier && earlier.getParentBlock() == b.rewriter.getInsertionBlock() &&
      earlier.getDefiningOp()->isBeforeInBlock(
          &*b.rewriter.getInsertionPoint()))
    return earlier;
  std::optional<KnownBand> band = b.known.findZeroBand(x);
  if (band && !band->spans(dimension))
    band.reset();
  // A product asks the same, and a position fills the lanes of a float.
  Value last = findSpan(b, b.isNotFinite(x), dimension, Band{.high = 0},
                        band ? &*band : nullptr)
                   .last;
  Value lines = b.compare(Comparison::GE, last, 0);
  if (band)
    lines = b.either(lines, findTaintedLines(b, x, band->along(dimension)));
  return b.made.nonFiniteLines[{x, dimension}] = lines;
}

static Value testElements(BandBuilder &b, const Taint &taint, Value x) {
  switch (taint.kind) {
  case Taint::Kind::NotFinite:
    return b.isNotFinite(x);
  case Taint::Kind::True:
    return x;
  case Taint::Kind::False:
    return b.make<NotOp>(x);
  case Taint::Kind::NanOrEqual:
    Value isEqual = b.compare(Comparison::EQ, x, b.splat(x, taint.equal));
    return b.either(isEqual, b.compare(Comparison::NE, x, x));
  }
  llvm_unreachable("unknown kind of taint");
}

Value findTainted(BandBuilder &b, const Taint &taint, int64_t rank) {
  ArrayRef<int64_t> terms = taint.terms;
  Value flags = terms.empty() ? testElements(b, taint, taint.source)
                              : findNonFiniteLines(b, taint.source, terms[0]);
  if (terms.size() > 1)
    flags = b.reduce(flags, Combine::Max, terms.drop_front());
  flags = b.slice(flags, taint.start, taint.sizes);
  for (const auto &[places, from, to] : taint.regroupings)
    flags = b.reshape(b.spread(flags, from, places), to);
  Sizes shape(rank, 1);
  for (auto [place, size] : llvm::zip(taint.places, shapeOf(flags)))
    if (place >= 0)
      shape[place] = size;
  return b.spread(flags, shape, taint.places);
}

Value findTaintedLines(BandBuilder &b, Value x, const KnownBand &band) {
  Sizes lines = withSize(shapeOf(x), band.column, 1);
  Taints all = band.below;
  for (const Taint &taint : band.above)
    if (!llvm::is_contained(all, taint))
      all.push_back(taint);
  Value result;
  for (const Taint &taint : all) {
    Band sides{band.row, band.column,
               llvm::is_contained(band.below, taint) ? 0 : -kFar,
               llvm::is_contained(band.above, taint) ? 0 : kFar};
    Value flags = findTainted(b, taint, rankOf(x));
    if (taint.variesAlong(band.column)) {
      Span span = findSpan(b, flags, band.column, sides);
      result = b.either(result, reachesOutside(b, span, band, lines));
      continue;
    }
    Span whole;
    if (sides.isLimited(false))
      whole.first = b.index(lines, 0);
    if (sides.isLimited(true))
      whole.last = b.index(lines, shapeOf(x)[band.column] - 1);
    Value hasOutside = reachesOutside(b, whole, band, lines);
    result =
        b.either(result, b.make<AndOp>(b.stretch(flags, lines), hasOutside));
  }
  return result;
}

Value rewriteReduction(BandBuilder &b, ReduceOp op) {
  Value x = op.getInputs()[0];
  std::optional<Combine> kind =
      b.known.lookup(x) ? getCombine(op) : std::nullopt;
  std::optional<KnownBand> band =
      kind ? b.known.findBand(x, getNeutral(*kind, elementOf(x)))
           : std::nullopt;
  if (!band || band->hasDenseTaint() ||
      !(isNarrow(x, *band) || band->isWorthSkipping(x)))
    return {};
  if (!llvm::is_contained(op.getDimensions(), band->column))
    band = band->along(band->row);
  if (!llvm::is_contained(op.getDimensions(), band->column))
    return {};
  explain(op.getLoc(), "what is reduced is {0} are read",
          band->describeWithCount(shapeOf(x)));
  Value lines = reduceLines(b, x, *band, *kind);
  lines = b.spoil(lines, findTaintedLines(b, x, *band));
  return b.reduceLike(op, lines, op.getDimensions());
}

} // namespace mlir::topt::structure
